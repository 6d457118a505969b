"""Each .metal file here is one kernel of many checks; see expect.h."""

import re

import pytest
from driver import same


@pytest.mark.parametrize("name", ["vectors", "spaces", "syntax"])
def test_checks_hold(tombac, name):
    lines = (tombac.folder / f"{name}.metal").read_text().splitlines()
    got = tombac(f"run {name}.metal checks report=zeros:1 one=1 memory=zeros:1024 --threads 1", save="report")[
        "report"
    ][0]
    assert not got["failed_line"], f"{name}.metal:{got['failed_line']}: {lines[got['failed_line'] - 1]}"
    assert got["checks"] == sum(bool(re.match(r"\s*EXPECT\(", line)) for line in lines)


def test_lanes_that_leave_a_loop_in_different_rounds_do_not_meet(tombac):
    source = """
    uint by_return(uint lane) {
        for (uint round = 0;; round++)
            if (lane % 4 == round) return simd_sum(1u);
    }
    kernel void leave(device uint2 *out, uint lane [[thread_position_in_grid]]) {
        for (uint round = 0;; round++)
            if (lane % 2 == round) { out[lane].x = simd_sum(1u); break; }
        out[lane].y = by_return(lane);
    }"""
    same(tombac.run(source, "out=zeros:32 --threads 32 --group-size 32", save="out")["out"], [16, 8] * 32)


def test_function_constants_in_every_spelling(tombac_cpu):
    source = """
    enum { FIRST = 10 };
    static constant constexpr const int steps [[function_constant(FIRST)]];
    namespace options { constant float2 shift [[function_constant(FIRST + 1)]]; }
    [[function_constant(12)]] constant bool absent;
    constant constexpr int doubled = 2 * steps;
    constant bool has_absent = metal::is_function_constant_defined(absent);
    kernel void k(device float *out) { out[0] = doubled; out[1] = options::shift.y; out[2] = has_absent; }"""
    line = "out=zeros:3 --threads 1 --constant steps=4 --constant 11=1,2.5"
    same(tombac_cpu.run(source, line, save="out")["out"], [8, 2.5, 0])


def test_a_maths_pragma_lasts_until_its_block_ends(tombac_cpu):
    file = tombac_cpu.source("""
    kernel void apart(device float2 *io) {
    #pragma METAL fp contract(off)
        io[0] = io[1] * io[2] + io[3];
    }
    kernel void fused(device float2 *io) {
        io[0] = io[1] * io[2] + io[3];
    }""")
    tombac_cpu(f"compile {file} --device cuda -o code")
    fuses = {code.stem: "fma" in code.read_text() for code in (tombac_cpu.scratch / "code").rglob("*.ptx")}
    assert fuses == {"apart": False, "fused": True}
