"""info, compile, devices and the help."""

import re

from driver import BAD_INPUT, COMPILE_ERROR, ROOT

MANY = """
constant int n [[function_constant(0)]];
template <int N> kernel void k(device int *out) { static_assert(N != 3, "not three"); *out = N / n; }
#define K(N) template [[host_name("k" #N)]] kernel void k<N>(device int *);
K(1) K(2) K(3) K(4)
"""


def test_info_gives_layouts_and_constants(tombac_cpu):
    functions = {function["name"]: function for function in tombac_cpu("info kernels.metal --json").json["functions"]}
    table, extra = functions["follow"]["arguments"]
    assert (table["kind"], table["size"], extra["kind"], extra["count"]) == ("buffer", 40, "texture", 2)
    inner = functions["read_params"]["arguments"][0]["members"][2]
    assert (inner["offset"], [member["offset"] for member in inner["members"]]) == (32, [0, 4])
    assert {(c["name"], c["index"]) for c in functions["switched"]["constants"]} == {("use_bias", 0), ("scale", 4)}
    text = tombac_cpu("info kernels.metal read_params").stdout
    assert re.search(r"at 36 +half2 pair", text) and "follow" not in text


def test_info_lists_a_refused_function_beside_the_others(tombac_cpu):
    source = "kernel void fine(device int *out) {}\n"
    source += "kernel void later(texture2d_ms<float> t, device float4 *out) { *out = t.read(uint2(0), 0); }"
    fine, later = tombac_cpu(f"info {tombac_cpu.source(source)} --json").json["functions"]
    assert (fine["name"], len(fine["arguments"]), later["name"]) == ("fine", 1, "later")


def test_compile_tallies_files_and_functions(tombac_cpu):
    many, broken = tombac_cpu.source(MANY, "many.metal"), tombac_cpu.source("oops", "broken.metal")
    fine = tombac_cpu.source("kernel void k(device int *out) { *out = 1; }", "fine.metal")
    report = tombac_cpu(f"compile {many} {broken} {fine} --json", status=COMPILE_ERROR).json
    assert [report[key] for key in ("files", "files_ok", "functions", "functions_ok")] == [3, 1, 5, 4]
    assert [(failure["file"], failure["function"]) for failure in report["failures"]] == [(many, "k3"), (broken, None)]
    assert "not three" in report["failures"][0]["message"]


def test_compile_selects_and_samples_for_an_absent_device(tombac_cpu):
    line = f"compile {tombac_cpu.source(MANY, 'many.metal')} --device sm_80 --only 'k[124]' --sample 2"
    chosen = []
    for folder in ("first", "again"):
        assert tombac_cpu(f"{line} -o {folder}").stdout.startswith("2 of 2 functions")
        chosen.append({file.name for file in (tombac_cpu.scratch / folder).iterdir()})
    assert chosen[0] == chosen[1] < {"k1.ptx", "k2.ptx", "k4.ptx"} and len(chosen[0]) == 2
    tombac_cpu("compile many.metal --only none", status=BAD_INPUT).says("none")


def test_devices_lists_the_cpu_first(tombac_cpu):
    first = tombac_cpu("devices --json").json["devices"][0]
    assert (first["id"], first["default"], first["simd_width"]) == ("cpu", True, 32)
    assert tombac_cpu("devices").stdout.startswith("cpu ")


def test_the_manual_has_every_verb_and_option(tombac_cpu):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    verbs = re.findall(r"^  (\w+)  +[A-Z]", tombac_cpu("--help").stdout, re.MULTILINE)
    assert "run" in verbs
    for verb in verbs:
        options = re.findall(r"^  (-[-\w]+)", tombac_cpu(f"{verb} --help").stdout, re.MULTILINE)
        assert [word for word in [f"tombac {verb}", *options] if word not in manual] == []
    tombac_cpu("rnu", status=BAD_INPUT).says("'run'")
