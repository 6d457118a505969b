"""Our own kernels are clean, and are reported at the right line when a barrier or a bounds test is taken out."""

import re

import pytest
from driver import FOUND, ROOT, TOOL

BENCH = "bench/kernels/kernels.metal"
SORT = "src/parallel/parameters.h src/parallel/common.metal src/parallel/sort.metal"
LAUNCHES = {
    "count_digits": (
        SORT,
        "p.count.most=300 p.tiles=1 p.mask=15 found=0 keys=iota:300 counts=zeros:16 --groups 1 --group-size 256"
        " --constant options=0 --constant rows=2",
    ),
    "stencil": (BENCH, "in=random:1024 out=zeros:1024 p.n=32 --threads 32x32"),
    "matmul": (BENCH, "a=random:1024 b=random:1024 c=zeros:1024 p.n=32 --threads 32x32 --group-size 16x16"),
    "reduction": (BENCH, "in=random:512 sums=zeros:2 --threads 512 --group-size 256"),
    "scan": (BENCH, "in=random:512 out=zeros:512 --threads 512 --group-size 256"),
    "softmax": (BENCH, "in=random:600 out=zeros:600 p.n=300 --groups 2 --group-size 256"),
    "histogram": (BENCH, "bytes=random:1000 bins=zeros:256 p.n=1000 --threads 512 --group-size 256"),
    "transpose": (BENCH, "in=random:1024 out=zeros:1024 p.n=32 --threads 32x32 --group-size 16x16"),
    "filter": (BENCH, "source=random:20x10 result=zeros:20x10"),
    "guarded": ("examples/gradient.metal", "image=zeros:20x10 --groups 2x1 --group-size 16x16"),
    "diffuse": ("examples/ping_pong.metal", "now=zeros:20x10 next=zeros:20x10 rate=1"),
    "advance": ("examples/particles.metal", "particles=zeros:9 copies=zeros:9 count=9 step=0 --threads 32"),
}
# The kernel, its test, what takes the test's place, and the access that it guards.
BOUNDS_TESTS = [
    ("count_digits", "row * threads < left", "true", "(keys + first)"),
    ("count_digits", "thread_index <= p.mask", "true", "counts["),
    ("stencil", "at.y == 0", "false", "in[i - p.n]"),
    ("stencil", "at.y == p.n - 1", "false", "in[i + p.n]"),
    ("reduction", "local < stride", "true", "partial[local + stride]"),
    ("scan", "lane < simdgroup", "true", "totals[lane]"),
    ("softmax", "lane < GROUP / 32 ? maxima", "true ? maxima", "maxima[lane]"),
    ("softmax", "lane < GROUP / 32 ? sums", "true ? sums", "sums[lane]"),
    ("filter", "clamp(int2(at) + int2(dx, dy), int2(0), last)", "int2(at) + int2(dx, dy)", "source.read"),
    ("guarded", "all(at < size)", "true", "image.write"),
    ("diffuse", "max(at, 1u)", "at", "before.x"),
    ("diffuse", "min(at + 1, last)", "at + 1", "after.y"),
    ("advance", "i >= count", "false", "particles[i]"),
]


def source_of(kernel):
    """Its files' text, and where the kernel starts and ends in it."""
    text = "".join((ROOT / file).read_text() for file in LAUNCHES[kernel][0].split())
    return text, *re.search(rf"^kernel void {kernel}\(.*?^}}$", text, re.MULTILINE | re.DOTALL).span()


def line_at(text, place):
    return text.count("\n", 0, place) + 1


def findings_of(tool, kernel, text):
    return tool(f"check {tool.source(text)} {kernel} {LAUNCHES[kernel][1]} --json", status=FOUND).json["findings"]


def barriers():
    for kernel in LAUNCHES:
        text, start, end = source_of(kernel)
        for found in re.compile(r"threadgroup_barrier\(.*\)").finditer(text, start, end):
            line = line_at(text, found.start())
            yield pytest.param(kernel, text[: found.start()] + text[found.end() :], line, id=f"{kernel}-{line}")


@pytest.mark.parametrize("kernel", LAUNCHES)
def test_the_kernel_is_clean(tombac_cpu, kernel):
    source = tombac_cpu.source(source_of(kernel)[0])
    tombac_cpu(f"check {source} {kernel} {LAUNCHES[kernel][1]} --strict").says("no findings")


@pytest.mark.parametrize(("kernel", "mutant", "line"), barriers())
def test_a_lost_barrier_is_a_race_with_the_access_before_it(tombac_cpu, kernel, mutant, line):
    findings = findings_of(tombac_cpu, kernel, mutant)
    races = [each for each in findings if (each["kind"], each["severity"]) == ("race", "error")]
    assert line - 1 in {place["line"] for race in races for place in [race, *race["notes"]]}, findings


@pytest.mark.parametrize(("kernel", "test", "replacement", "access"), BOUNDS_TESTS)
def test_a_lost_bounds_test_is_reported_at_its_access(tombac_cpu, kernel, test, replacement, access):
    text, start, _ = source_of(kernel)
    mutant = text[:start] + text[start:].replace(test, replacement, 1)
    stray = {each["line"] for each in findings_of(tombac_cpu, kernel, mutant) if each["kind"] == "out-of-bounds"}
    assert line_at(mutant, mutant.index(access, start)) in stray


def test_a_lost_barrier_of_the_rasteriser_is_a_race(tombac_cpu):
    """The library holds those kernels as text, so the mutant is a copy of it with as many bytes replaced."""
    text, barrier = (ROOT / "src/render/setup.metal").read_bytes(), b"threadgroup_barrier(mem_flags::mem_threadgroup)"
    library = (TOOL.parent / "libtombac.so").read_bytes().replace(text, text.replace(barrier, b" " * len(barrier)))
    (tombac_cpu.scratch / "mutant.so").write_bytes(library)
    tombac_cpu.environment |= {"LD_PRELOAD": "./mutant.so", "TOMBAC_COMPILER": f"{TOOL}-cc"}
    source = tombac_cpu.source("""vertex float4 v(uint i [[vertex_id]]) { return float4(i & 1, i & 2, 0, 1); }
    fragment float4 f() { return 1; }""")
    result = tombac_cpu(f"draw {source} v f color0=zeros:9x9 --vertices 3 --check", status=FOUND)
    result.says("[race]", "parts[simdgroup] = part", "parts[i].x")
