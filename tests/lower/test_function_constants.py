"""Function constants, what derives from them, and the arguments that they switch."""

import numpy as np
from driver import BAD_INPUT, close, same

DERIVED = """
constant short base [[function_constant(0)]];
constant float3 axis [[function_constant(1)]];
constant half extra [[function_constant(2)]];
constant bool other [[function_constant(3)]];
constant int twice = 2 * base;
constant float3 unit = normalize(axis);
constant float table[3] = {exp(float(base)), twice / 4.0f, is_function_constant_defined(extra) ? float(extra) : -1.0f};
constant float unrelated = other ? 1 : 2;
kernel void k(device float *out, uint i [[thread_position_in_grid]]) { out[i] = i < 3 ? unit[i] : table[i - 3]; }
kernel void neighbour(device float *out) { *out = unrelated; }
"""

SWITCHED = """
constant bool wide [[function_constant(0)]];
constant int slot [[function_constant(1)]];
constant bool narrow = !wide;
kernel void k(const device uint *words [[buffer(0), function_constant(wide)]],
              const device uchar *bytes [[buffer(0), function_constant(narrow)]],
              const device uint *spare [[buffer(1)]],
              device uint *out [[buffer(slot + 2)]],
              uint i [[thread_position_in_grid]]) {
    out[i] = wide ? words[i] + spare[0] : bytes[i];
}
"""


def test_program_scope_constants_follow_from_function_constants(tombac):
    line = "k out=zeros:6 --constant base=-1 --constant axis=3,0,4"
    close(tombac.run(DERIVED, line, save="out")["out"], [0.6, 0, 0.8, np.exp(-1), -0.5, -1])
    close(tombac.run(DERIVED, line + " --constant extra=2.5", save="out")["out"][5], 2.5)


def test_only_the_constants_that_a_function_reaches_are_asked_for(tombac_cpu):
    result = tombac_cpu.run(DERIVED, "k out=zeros:6", status=BAD_INPUT).says("base", "axis")
    assert "other" not in result.stderr and "extra" not in result.stderr


def test_constants_choose_among_arguments_and_slots(tombac):
    wide = "buffer0=1,2 spare=10 buffer5=zeros:2 --constant wide=true --constant slot=3"
    same(tombac.run(SWITCHED, wide, save="out")["out"], [11, 12])
    narrow_and_without_the_unused = "buffer0=3,4 buffer2=zeros:2 --constant wide=false --constant slot=0"
    same(tombac.run(SWITCHED, narrow_and_without_the_unused, save="out")["out"], [3, 4])


def test_a_constant_may_follow_from_derived_ones_by_any_arithmetic(tombac_cpu):
    source = """
    constant uint given [[function_constant(0)]];
    constant uint whole = given + 1, part = given - 16;
    constant uint count = whole / part;
    constant uint doubled = 2 * count;
    constant uint least = min(doubled, whole);
    kernel void k(device uint3 *out) { *out = uint3(count, doubled, least); }
    """
    assert tombac_cpu.run(source, "out=zeros:1 --constant given=20", save="out")["out"].ravel().tolist() == [5, 10, 10]
