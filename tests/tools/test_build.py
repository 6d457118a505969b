"""`tombac build` and the libraries that it writes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from driver import BAD_INPUT, COMPILE_ERROR, Driver, same

SOURCE = """
#include "offset.h"
constant uint gain [[function_constant(0)]];
constant uint open_one [[function_constant(1)]];
kernel void paint(texture2d<uint, access::write> image, uint2 at [[thread_position_in_grid]],
                  uint2 group [[threadgroup_position_in_grid]]) { image.write(gain * group.x + OFFSET, at); }
kernel void later(device uint *out) { *out = gain + open_one; }
"""
HEADER = "#include <metal_stdlib>\nusing namespace metal;\n#define OFFSET 1\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    tool = Driver("cpu", tmp_path_factory.mktemp("build"), Path(__file__).parent)
    tool.source(HEADER, "offset.h")
    report = tool(f"build {tool.source(SOURCE)} -o lib.tbclib --constant gain=10 --json").json
    assert (report["functions"], report["functions_built"]) == (2, 1)
    assert "open_one" in report["not_built"][0]["message"]
    (tool.scratch / "offset.h").unlink()
    (tool.scratch / "test.metal").unlink()
    return tool.scratch / "lib.tbclib"


@pytest.fixture
def tool(tombac, built):
    shutil.copy(built, tombac.scratch)
    return tombac


def paint(tool, options="", form="r32uint"):
    return tool(f"run lib.tbclib paint image=zeros:7x2:{form} {options}", save="image")["image"][0].ravel()


def test_built_code_runs_with_no_compiler_at_any_size_and_format(tool):
    tool.environment |= {"TOMBAC_COMPILER": "/nowhere", "TOMBAC_NO_FALLBACK": ""}
    for width, form, target in [(2, "r32uint", ""), (3, "r8uint", ""), (5, "r16uint", "x86-64")]:
        tool.environment["TOMBAC_CPU"] = target
        same(paint(tool, f"--group-size {width}", form), 10 * (np.arange(7) // width) + 1)
    assert [function["name"] for function in tool("info lib.tbclib --json").json["functions"]] == ["paint", "later"]
    tool("run lib.tbclib later out=0 --constant open_one=1", status=COMPILE_ERROR).says("missing")


def test_the_sources_inside_serve_other_constants(tool):
    same(tool("run lib.tbclib later out=0 --constant open_one=5", save="out")["out"], 15)
    same(paint(tool, "--group-size 4 --constant gain=2"), [1, 1, 1, 1, 3, 3, 3])
    tool("run lib.tbclib later out=0", status=BAD_INPUT).says("open_one")


def test_a_library_of_the_first_format_still_opens(tombac):
    """format-1.tbclib names a release that never was, so its code is ignored and its sources are rebuilt."""
    stored = Path(__file__).parent / "format-1.tbclib"
    same(tombac(f"run {stored} out=zeros:3", save="out")["out"], [7, 14, 21])


def test_damage_and_misuse_are_refused(tombac_cpu, built):
    data = built.read_bytes()
    for bad in (data[:-1], data[:100] + b"?" + data[101:], b"", b"kernel void k() {}"):
        (tombac_cpu.scratch / "bad.tbclib").write_bytes(bad)
        tombac_cpu("info bad.tbclib", status=BAD_INPUT).says("bad.tbclib", "damaged")
    tombac_cpu(f"info {built} -D X=1", status=BAD_INPUT).says("already built")
    tombac_cpu(f"build {built} -o out.tbclib --for sm_50", status=BAD_INPUT).says("sm_75")
    tombac_cpu(f"build {built} -o out.tbclib --constant gian=1", status=BAD_INPUT).says("did you mean 'gain'")
    tombac_cpu(f"build {built} -o kernels.metal", status=BAD_INPUT).says(".tbclib")


def test_a_failed_build_keeps_the_old_file(tombac_cpu):
    (tombac_cpu.scratch / "old.tbclib").write_text("old")
    tombac_cpu(f"build {tombac_cpu.source('kernel void k() { oops; }')} -o old.tbclib", status=COMPILE_ERROR)
    assert (tombac_cpu.scratch / "old.tbclib").read_text() == "old"
