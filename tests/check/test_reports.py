"""What a finding says, where it goes, and how it is accepted."""

import json

import pytest
from driver import BAD_INPUT, DEVICE_FAULT, FOUND, close, same

SHIFT = """#include <metal_stdlib>
void put(device float4 *to, uint at) { to[at] = 7; }
kernel void shift(device float4 *out, device float *after, uint i [[thread_position_in_grid]]) {
    put(out, i + 2);
    after[i] = metal::tanh(i * 50.0f);
}"""
LINE = "out=zeros:8 after=zeros:8"


def test_a_finding_reads_like_a_compile_error_and_the_run_goes_on(tombac_cpu):
    result = tombac_cpu(f"check {tombac_cpu.source(SHIFT)} {LINE} --json", save="out after", status=FOUND)
    result.says("test.metal:2:", "to[at] = 7;", "^", "element 8", "'out' (8 elements, 128 bytes)", "element 9")
    result.says("test.metal:4:5: note: in 'put', called here", "thread (6, 0, 0); 2 times", "help:")
    stray, fast = result.json["findings"]
    assert (stray["thread"], stray["count"], fast["thread"], fast["count"]) == ([6, 0, 0], 2, [1, 0, 0], 7)
    same(result["out"][:, 0], [0, 0, 7, 7, 7, 7, 7, 7])
    same(result["after"], [0, 1, 1, 1, 1, 1, 1, 1])


def test_a_misaligned_access_is_suppressed_until_it_is_accepted(tombac_cpu):
    source = tombac_cpu.source("""kernel void k(device float *x) {
        *(device float2 *)(x + 1) = 7;
        x[0] = length(*(device float2 *)(x + 3));
    }""")
    line = f"check {source} x=1,1,1,3,4 --threads 1"
    result = tombac_cpu(f"{line} --json", save="x", status=FOUND)
    same(result["x"], [0, 1, 1, 3, 4])
    (tombac_cpu.scratch / "known.json").write_text(json.dumps({"findings": result.json["findings"][:1]}))
    same(tombac_cpu(f"{line} --baseline known.json", save="x", status=FOUND)["x"], [0, 7, 7, 3, 4])
    close(tombac_cpu(f"{line} --ignore misaligned", save="x")["x"], [5, 7, 7, 3, 4])


# Neighbouring threads touch neighbouring items, or items far apart, whose stamps have little in common.
@pytest.mark.parametrize("step", [1, 40503])
@pytest.mark.parametrize("item", ["uchar", "half", "ulong4"])
def test_a_race_names_its_other_party_whatever_the_width(tombac_cpu, item, step):
    source = tombac_cpu.source(f"""
    kernel void k(device {item} *items, device uchar *seen, uint i [[thread_position_in_grid]]) {{
        items[i * {step} % 65536] += 1;
        if (i == 60000)
            *seen = *((device uchar *)(items + 12345u * {step} % 65536 + 1) - 1);
    }}""")
    result = tombac_cpu(f"check {source} items=zeros:65536 seen=0 --group-size 32 --json", status=FOUND)
    (finding,) = result.says("the other write, by thread (12345, 0, 0)").json["findings"]
    assert (finding["thread"], finding["count"]) == ([60000, 0, 0], 1)


@pytest.mark.parametrize("statement", ["*sum = i;", "*sum += 1;"])
def test_a_race_on_one_line_stands_at_the_lower_party(tombac_cpu, statement):
    source = tombac_cpu.source(f"kernel void k(device uint *sum, uint i [[thread_position_in_grid]]) {{ {statement} }}")
    result = tombac_cpu(f"check {source} sum=9 --groups 3 --group-size 1 --json", status=FOUND)
    (finding,) = result.says("by thread (1, 0, 0)").json["findings"]
    assert finding["thread"] == [0, 0, 0]


def test_kinds_can_be_ignored_and_warnings_pass_unless_strict(tombac_cpu):
    line = f"check {tombac_cpu.source(SHIFT)} {LINE} --ignore out-of-bounds"
    tombac_cpu(line).says("warning", "precise::tanh")
    tombac_cpu(f"{line} --strict", status=FOUND)
    tombac_cpu(f"{line} --strict --ignore race,fast-math").says("no findings")
    tombac_cpu(f"{line} --ignore raec", status=BAD_INPUT).says("did you mean 'race'")


def test_a_baseline_follows_its_line_but_not_a_change_to_it(tombac_cpu):
    line = f"check {tombac_cpu.source(SHIFT)} {LINE} --strict"
    (tombac_cpu.scratch / "known.json").write_text(tombac_cpu(f"{line} --json", status=FOUND).stdout)
    tombac_cpu.source("\n\n" + SHIFT.replace("50.0f", "60.0f"))
    findings = tombac_cpu(f"{line} --baseline known.json --json", status=FOUND).json["findings"]
    assert [finding["kind"] for finding in findings] == ["fast-math"]
    (tombac_cpu.scratch / "known.json").write_text("[")
    tombac_cpu(f"{line} --baseline known.json", status=BAD_INPUT).says("known.json is not a baseline")


def test_an_overshoot_in_depth_names_its_edge(tombac_cpu):
    source = tombac_cpu.source("""
    kernel void k(texture3d<float, access::write> t, uint3 at [[thread_position_in_grid]]) { t.write(1, at); }""")
    result = tombac_cpu(f"check {source} t=zeros:4x4x3 --groups 1 --group-size 4x4x5", status=FOUND)
    result.says("'t' (4x4x3), past the back edge by 2", "4x4x5 threads overshoots", "dispatchThreads")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("out[i + 1] = in[i + 1];", ["end of buffer 'in'", "strays outside buffer 'out' (4 elements, 16 bytes) too"]),
        ("out[i] = in[i - 1];", ["gone below 0 and wrapped"]),
        ("threadgroup float tile[3]; tile[i] = 0;", ["element 3", "'tile' (3 elements, 12 bytes)"]),
        ("out[i] = *(device float *)(ulong(i + 1) << 40);", ["read through a pointer that is in no buffer"]),
        ("out[i] = layers.read(uint2(0), i).x;", ["texel (0, 0, 2)", "past the last layer"]),
    ],
)
def test_a_stray_access_is_explained(tombac_cpu, statement, words):
    source = tombac_cpu.source(f"""kernel void k(const device float *in, device float *out,
        texture2d_array<float> layers, uint i [[thread_position_in_grid]]) {{ {statement} }}""")
    tombac_cpu(f"check {source} in=zeros:4 out=zeros:4 layers=zeros:1x1x2 --threads 4", status=FOUND).says(*words)


def test_a_draws_findings_stand_in_the_users_functions(tombac_cpu):
    source = tombac_cpu.source("""vertex float4 v(uint i [[vertex_id]], constant float2 *at) {
        return float4(at[i], 0, 1); }
    fragment float4 f(device uint *count) {
        float4 colour;
        *count += 1;
        return colour; }""")
    line = f"draw {source} v f at=-1,-1,3,-1,-1,3 count=0 color0=zeros:8x8 --vertices 6 --check --json"
    findings = tombac_cpu(line, status=FOUND).json["findings"]
    assert [(each["file"], each["line"], each["kind"], each["severity"]) for each in findings] == [
        (source, 2, "out-of-bounds", "error"),
        (source, 4, "uninitialized", "error"),
        (source, 5, "race", "error"),
    ]
    assert findings[0]["notes"] == []


def test_the_rasteriser_is_clean_where_helpers_read_the_target(tombac_cpu):
    source = tombac_cpu.source("""
    vertex float4 v(uint i [[vertex_id]]) { return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); }
    fragment float4 f(float4 old [[color(0)]]) { return dfdx(old) + 0.5; }""")
    tombac_cpu(f"draw {source} v f color0=zeros:7x5 --vertices 3 --check").says("no findings")


def test_sarif(tombac_cpu):
    tombac_cpu(f"check '{tombac_cpu.source(SHIFT, 'a b.metal')}' {LINE} --sarif out.sarif", status=FOUND)
    log = json.loads((tombac_cpu.scratch / "out.sarif").read_text())
    results = log["runs"][0]["results"]
    assert log["version"] == "2.1.0"
    assert [(each["ruleId"], each["level"]) for each in results] == [
        ("out-of-bounds", "error"),
        ("fast-math", "warning"),
    ]
    place = results[0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("a%20b.metal", 2)


def test_the_environment_checks_any_program(tombac_cpu):
    line = f"{tombac_cpu.source(SHIFT)} {LINE}"
    tombac_cpu.environment |= {"TOMBAC_CHECK": "1", "TOMBAC_DEVICE": "cuda", "TOMBAC_CHECK_REPORT": "known.json"}
    assert tombac_cpu(f"run {line}", status=FOUND).stderr.count("to[at] = 7;") == 1
    tombac_cpu.environment["TOMBAC_CHECK_REPORT"] = "latest.sarif"
    tombac_cpu.environment["TOMBAC_CHECK_IGNORE"] = "out-of-bounds"
    tombac_cpu(f"run {line} --steps 3").says("fast-math")
    tombac_cpu.environment["TOMBAC_CHECK"] = "strict"
    tombac_cpu(f"run {line}", status=FOUND)
    del tombac_cpu.environment["TOMBAC_CHECK_IGNORE"]
    tombac_cpu.environment["TOMBAC_CHECK_BASELINE"] = "known.json"
    tombac_cpu(f"run {line}")
    assert json.loads((tombac_cpu.scratch / "latest.sarif").read_text())["runs"][0]["results"] == []


def test_one_buffer_under_two_names_races_and_a_bad_offset_is_a_binding_fault(tombac_cpu):
    source = tombac_cpu.source("""
    kernel void k(const device float *in, device float *out, uint i [[thread_position_in_grid]])
    { out[i] = in[i] + 1; }""")
    line = f"check {source} in=zeros:200 --threads 128 --group-size 32 --json"
    assert tombac_cpu(f"{line} out=@in").json["findings"] == []
    tombac_cpu(f"{line} out=@in+4", status=FOUND).says("is the same memory")
    for offset, kind in ((4, "race"), (2, "binding")):
        (finding,) = tombac_cpu(f"{line} out=@in+{offset}", status=FOUND).json["findings"]
        assert (finding["kind"], finding["severity"]) == (kind, "error")
    assert finding["source"][finding["column"] - 1 :].startswith("k(const device")


def test_a_kernel_that_is_stopped_still_has_its_findings_endless(tombac_cpu):
    source = tombac_cpu.source("kernel void k(device uint *out) { while (out[0] == 0) out[1] += 1; }")
    tombac_cpu(f"check {source} out=0 --timeout 0.2", status=DEVICE_FAULT).says("out-of-bounds", "timed out")


def test_a_checked_kernel_gives_the_results_of_a_plain_one(tombac_cpu):
    source = tombac_cpu.source("""
    struct __attribute__((packed)) odd { uint low : 11, high : 13; };
    struct wide { ulong a : 40, b : 24; ulong2 both; };
    constant ushort table[2][3] = {{1, 2, 3}, {4, 5, 6}};
    constexpr sampler smooth(filter::linear, address::repeat, lod_clamp(0, 3));
    struct scene { texture2d<float> image; sampler how; const device half *gains; };
    kernel void k(device odd *odds, device wide *wides, constant scene &s, device float4 *out,
                  uint i [[thread_position_in_grid]]) {
        odds[i].high += odds[i].low + table[i % 2][i % 3];
        wides[i].b ^= wides[i].a;
        wides[i].both = as_type<ulong2>(as_type<uint4>(wides[i].both).wzyx);
        const device half *gain = (const device half *)((ulong)s.gains + 2 * i);
        out[i] = s.image.sample(smooth, i / 7.0f) * *gain + s.image.sample(s.how, i / 9.0f) + (gain - s.gains);
    }""")
    line = f"{source} s.image=random:8x8:rgba32float s.how=nearest s.gains=random:40 out=zeros:40 --threads 40"
    inputs = {"odds": tombac_cpu.ints(256, 120, dtype="u1"), "wides": tombac_cpu.ints(256, 40 * 32, dtype="u1")}
    plain = tombac_cpu(f"run {line}", save="odds wides out", **inputs)
    checked = tombac_cpu(f"check {line} --strict", save="odds wides out", **inputs)
    same(checked["odds"], plain["odds"])
    same(checked["wides"], plain["wides"])
    close(checked["out"], plain["out"])
