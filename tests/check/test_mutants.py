"""The benchmark kernels are clean, and stop being so when a barrier or a bounds test is taken out."""

import re

import pytest
from driver import FOUND, ROOT

SOURCE = (ROOT / "bench" / "kernels" / "kernels.metal").read_text()
LAUNCHES = {
    "stencil": "in=random:1024 out=zeros:1024 p.n=32 --threads 32x32",
    "matmul": "a=random:1024 b=random:1024 c=zeros:1024 p.n=32 --threads 32x32 --group-size 16x16",
    "reduction": "in=random:512 sums=zeros:2 --threads 512 --group-size 256",
    "scan": "in=random:512 out=zeros:512 --threads 512 --group-size 256",
    "softmax": "in=random:600 out=zeros:600 p.n=300 --groups 2 --group-size 256",
    "histogram": "bytes=random:1000 bins=zeros:256 p.n=1000 --threads 512 --group-size 256",
    "transpose": "in=random:1024 out=zeros:1024 p.n=32 --threads 32x32 --group-size 16x16",
    "filter": "source=random:20x10 result=zeros:20x10",
}
# What to take out, what takes its place, and the kinds that may then be reported.
MUTATIONS = [
    (r"threadgroup_barrier\(.*\);", ";", {"race", "uninitialized"}),
    (r"at\.y == (0|p\.n - 1)", "false", {"out-of-bounds"}),
    (r"lane < GROUP / 32", "true", {"out-of-bounds"}),
    (r"clamp\(int2\(at\) \+ int2\(dx, dy\), int2\(0\), last\)", "int2(at) + int2(dx, dy)", {"out-of-bounds"}),
]


def body(kernel):
    return re.search(rf"^kernel void {kernel}\(.*?^}}$", SOURCE, re.MULTILINE | re.DOTALL)


def mutants():
    for kernel in LAUNCHES:
        for pattern, replacement, kinds in MUTATIONS:
            for found in re.compile(pattern).finditer(SOURCE, *body(kernel).span()):
                line = SOURCE.count("\n", 0, found.start()) + 1
                mutant = SOURCE[: found.start()] + replacement + SOURCE[found.end() :]
                yield pytest.param(kernel, mutant, line, kinds, id=f"{kernel}-{line}-{found.start()}")


@pytest.mark.parametrize("kernel", LAUNCHES)
def test_the_kernel_is_clean(tombac_cpu, kernel):
    tombac_cpu(f"check {tombac_cpu.source(SOURCE)} {kernel} {LAUNCHES[kernel]} --strict").says("no findings")


@pytest.mark.parametrize(("kernel", "mutant", "line", "kinds"), mutants())
def test_the_mutant_is_reported_beside_its_change(tombac_cpu, kernel, mutant, line, kinds):
    result = tombac_cpu(f"check {tombac_cpu.source(mutant)} {kernel} {LAUNCHES[kernel]} --json", status=FOUND)
    findings = result.json["findings"]
    assert {finding["kind"] for finding in findings} <= kinds, result.stderr
    lines = {place["line"] for finding in findings for place in [finding, *finding["notes"]]}
    assert lines & set(range(line - 1, line + 5)), result.stderr
