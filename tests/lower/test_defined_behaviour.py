"""What Metal defines and C++ leaves open, and the maths modes."""

import numpy as np
from driver import same

INT_MIN, INT_MAX = -(2**31), 2**31 - 1


def test_shifts_use_the_low_bits_of_their_count(tombac):
    source = """
    kernel void k(const device uint *count, device ulong *out, uint i [[thread_position_in_grid]]) {
        const uint n = count[i];
        uint known = 33;
        const ulong all[] = {0x80000001u << n, 0x80000001u >> n, uint(int(0x80000001u) >> n), 1ul << n, 1u << known};
        for (int k = 0; k < 5; k++) out[5 * i + k] = all[k];
    }"""
    counts = [0, 1, 31, 32, 33, 63, 64, 2**32 - 1]
    got = tombac.run(source, "out=zeros:40 --threads 8", save="out", count=np.array(counts, np.uint32))
    value = 0x80000001
    want = [
        [(value << n % 32) % 2**32, value >> n % 32, (value - 2**32 >> n % 32) % 2**32, 1 << n % 64, 2] for n in counts
    ]
    same(got["out"], np.array(want, np.uint64))


def test_division_is_right_beside_the_cases_that_would_trap(tombac):
    source = """
    kernel void k(const device int2 *in, device int4 *out, uint i [[thread_position_in_grid]]) {
        const int a = in[i].x, b = in[i].y;
        out[i] = int4(a / b, a % b, uint(a) / uint(b), long(a) / long(b));
    }"""
    pairs = np.array([[7, -1], [-7, 2], [7, -2], [INT_MIN, 1], [INT_MAX, -1], [5, 0], [INT_MIN, -1]], np.int32)
    got = tombac.run(source, "out=zeros:7", save="out", in_=pairs)["out"]
    same(got[:5], [[-7, 0, 0, -7], [-3, -1, 2147483644, -3], [-3, 1, 0, -3], [INT_MIN, 0, INT_MIN, INT_MIN],
                   [-INT_MAX, 0, 0, -INT_MAX]])  # fmt: skip


def test_conversions_to_integers_saturate(tombac):
    source = """
    kernel void k(const device float *in, device long *out, uint i [[thread_position_in_grid]]) {
        const float x = in[i];
        const long all[] = {int(x), uint(x), uchar(x), short(half(x)), char4(float4(x)).z};
        for (int k = 0; k < 5; k++) out[5 * i + k] = all[k];
    }"""
    values = np.array([np.nan, np.inf, -np.inf, 300.7, -300.7, 3e9], np.float32)
    got = tombac.run(source, "out=zeros:30 --threads 6", save="out", in_=values)["out"]
    same(
        got,
        [
            [0, 0, 0, 0, 0],
            [INT_MAX, 2**32 - 1, 255, 32767, 127],
            [INT_MIN, 0, 0, -32768, -128],
            [300, 300, 255, 300, 127],
            [-300, 0, 0, -300, -128],
            [INT_MAX, 3000000000, 255, 32767, 127],
        ],
    )


def test_fast_maths_keeps_infinity_nan_and_the_order_of_sums(tombac):
    source = """
    kernel void k(const device float *in, device float *out) {
        out[0] = in[0] == -INFINITY;
        out[1] = isnan(in[1] * 0);
        out[2] = in[1] != in[1];
        out[3] = (in[2] + 1e8f) - 1e8f;
    }"""
    got = tombac.run(source, "out=zeros:4", save="out", in_=np.array([-np.inf, np.nan, 1], np.float32))
    same(got["out"], [1, 1, 1, 0])


def test_a_pragma_makes_vector_operators_exact_for_its_lines_alone(tombac):
    source = """
    float2 loose(float2 v) { return v / 3.0f; }
    float2 exact(float2 v) {
    #pragma METAL fp math_mode(safe)
        return v / 3.0f;
    }
    kernel void k(const device float2 *in, device float2 *a, device float2 *b, uint i [[thread_position_in_grid]]) {
        a[i] = loose(in[i]);
        b[i] = exact(in[i]);
    }"""
    values = tombac.floats(100, 2)
    got = tombac.run(source, "a=zeros:100 b=zeros:100", save="a b", in_=values)
    same(got["b"], values / np.float32(3))
    np.testing.assert_array_max_ulp(got["a"], got["b"], 2)
    same(tombac.run(source, "a=zeros:100 b=zeros:100 -fno-fast-math", save="a", in_=values)["a"], got["b"])


def test_a_small_variable_that_is_never_set_reads_as_zero(tombac):
    source = """
    kernel void k(device float *out) {
        float2 sum;
        bool never;
        for (int k = 0; k < 2; k++) sum += out[k];
        if (never) out[1] = 0;
        out[0] = sum.y;
    }"""
    same(tombac.run(source, "out=1,2", save="out")["out"], [3, 2])


def test_a_word_is_read_from_the_middle_of_a_quantised_block(tombac):
    source = """
    struct block { half scale; uchar high[4]; uchar low[16]; };
    uint word(const device uint *p) { return *p; }
    kernel void k(const device block *in, device uint2 *out, uint i [[thread_position_in_grid]]) {
        out[i] = uint2(*(const device uint *)in[i].high, word((const device uint *)in[i].low));
    }"""
    blocks = tombac.ints(256, 5, 22, dtype=np.uint8)
    got = tombac.run(source, "out=zeros:5", save="out", in_=blocks)
    same(got["out"], blocks[:, 2:10].copy().view(np.uint32))


def test_structs_unions_and_large_arrays_are_copied_whole(tombac):
    source = """
    union both { struct { uchar tag; float value; } loose; uint2 dense; };
    struct large { uint words[100]; };
    uint changed(large copy, uint at) { copy.words[at] = 7; return copy.words[at] + copy.words[99]; }
    kernel void k(device both *small, device large *big, device uint *out) {
        small[1] = small[0];
        large held = big[0], zeros = {};
        zeros.words[out[0]] = changed(held, out[0]);
        big[1] = held;
        big[0] = zeros;
    }"""
    small, big = tombac.ints(2**32, 4), tombac.ints(1000, 200)
    got = tombac.run(source, "out=3", save="small big", small=small, big=big)
    same(got["small"].view(np.uint32), np.tile(small[:2], 2))
    same(got["big"].view(np.uint32), np.append(np.where(np.arange(100) == 3, 7 + big[99], 0), big[:100]))


def test_lanes_that_leave_a_loop_together_meet_in_its_last_call(tombac):
    source = """
    uint company() { return simd_sum(1u); }
    uint first_factor(uint n) { for (uint k = 2;; k++) if (n % k == 0) return k; }
    kernel void k(device uint *out, uint i [[thread_position_in_grid]]) {
        for (uint turn = 0; turn < 40; turn++) {
            if (turn == first_factor(i + 2)) { out[i] = company(); break; }
        }
        out[i] += 100 * company();
    }"""
    factors = [next(k for k in range(2, 40) if n % k == 0) for n in range(2, 34)]
    same(tombac.run(source, "out=zeros:32", save="out")["out"], [3200 + factors.count(k) for k in factors])
