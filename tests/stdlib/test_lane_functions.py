"""SIMD-group and quad functions, SIMD-group matrices and atomics."""

import numpy as np
import pytest
from driver import close, same
from expressions import check, evaluate


@pytest.mark.parametrize(("group", "width"), [("simd", 32), ("quad", 4)])
def test_shuffles(tombac, group, width):
    v = tombac.ints(1000, 64, 2, dtype=np.int16) - 500
    i = np.arange(64)
    lane = i % width

    def wrapped(step, size=width):
        return v[i - i % size + (i + step) % size]

    def filled(step, size, beyond):
        inside = (i % size + step >= 0) & (i % size + step < size)
        return np.where(inside[:, None], wrapped(step, size), beyond)

    cases = {
        f"{group}_shuffle(v, i * 7 % {width})": v[i - lane + i * 7 % width],
        f"{group}_broadcast(half2(v), 2)": v[i - lane + 2],
        f"{group}_shuffle_xor(float2(v), 3)": v[i ^ 3],
        f"{group}_shuffle_down(v, 3)": filled(3, width, v),
        f"{group}_shuffle_up(v, 1)": filled(-1, width, v),
        f"{group}_shuffle_rotate_down(v, 3)": wrapped(3),
        f"{group}_shuffle_rotate_up(v, 3)": wrapped(-3),
        f"{group}_shuffle_and_fill_down(v, -v, 3)": filled(3, width, -wrapped(3)),
        f"{group}_shuffle_and_fill_up(v, -v, 1, 2)": filled(-1, 2, -wrapped(-1, 2)),
        f"__metal_simd_shuffle_xor(v, ushort({width - 1}))": v[i ^ width - 1],
    }
    check(tombac, cases, np.int16, "--group-size 64", lanes=2, v=v)


@pytest.mark.parametrize(("group", "width"), [("simd", 32), ("quad", 4)])
def test_reductions_see_only_active_lanes(tombac, group, width):
    v, on = tombac.ints(200, 90, dtype=np.int32) - 100, tombac.ints(3, 90)
    references = {
        "sum(v)": lambda values, own: values.sum(),
        "sum(v * 0.5) * 2": lambda values, own: values.sum(),
        "product(half(v % 2 ? -1 : 1))": lambda values, own: (-1) ** (values % 2).sum(),
        "min(char(v))": lambda values, own: values.min(),
        "max(uint(v))": lambda values, own: values.astype(np.uint32).max(),
        "max(float(v))": lambda values, own: values.max(),
        "and(v | 0x55)": lambda values, own: np.bitwise_and.reduce(values | 0x55),
        "or(v & 0x121)": lambda values, own: np.bitwise_or.reduce(values & 0x121),
        "xor(v)": lambda values, own: np.bitwise_xor.reduce(values),
        "prefix_inclusive_sum(float(v))": lambda values, own: values[: own + 1].sum(),
        "prefix_exclusive_sum(v)": lambda values, own: values[:own].sum(),
        "prefix_exclusive_product(1 + (v & 1))": lambda values, own: (1 + values[:own] % 2).prod(),
        "broadcast_first(v)": lambda values, own: values[0],
        "is_first()": lambda values, own: own == 0,
        "all(v > -90)": lambda values, own: (values > -90).all(),
        "any(v > 90)": lambda values, own: (values > 90).any(),
        "active_threads_mask().all()": lambda values, own: len(values) == width,
    }
    texts = [f"on ? long({group}_{text}) : 0" for text in references]
    got = evaluate(tombac, texts, np.int64, "--group-size 96", v=v, on=on)
    for reference, (text, values) in zip(references.values(), got.items()):
        for i in np.flatnonzero(on):
            peers = [j for j in np.flatnonzero(on) if j // width == i // width]
            assert values[i] == reference(v[peers], peers.index(i)), f"{text} in thread {i}"


@pytest.mark.parametrize(("kind", "bits"), [("float", 20), ("half", 5), ("bfloat", 3)])
def test_simdgroup_matrices(tombac, kind, bits):
    source = """
        kernel void tiles(const device float *in, device float *out, uint lane [[thread_index_in_simdgroup]])
        {
            threadgroup T held[16 * 21], stored[64];
            for (uint k = lane; k < 16 * 21; k += 32) held[k] = T(in[k]);
            simdgroup_barrier(mem_flags::mem_threadgroup);
            simdgroup_matrix<T, 8, 8> a, b;
            simdgroup_load(a, held, 21, ulong2(3, 1));
            simdgroup_load(b, held, 21, ulong2(12, 8), true);
            simdgroup_float8x8 d = make_filled_simdgroup_matrix<float, 8>(2.0);
            simdgroup_multiply_accumulate(d, a, b, d);
            simdgroup_store(d, out);
            simdgroup_store(a * simdgroup_matrix<T, 8>(2), stored, 8, 0, true);
            simdgroup_barrier(mem_flags::mem_threadgroup);
            for (uint k = 0; k < 2; k++) {
                out[64 + 2 * lane + k] = stored[2 * lane + k];
                out[128 + 2 * lane + k] = a.thread_elements()[k];
            }
        }"""
    data = tombac.ints(2**bits, 16, 21).astype(np.float32) / 2**bits
    line = f"-DT={kind} out=zeros:192 --groups 1 --group-size 32"
    product, doubled, elements = tombac.run(source, line, save="out", in_=data)["out"].reshape(3, 64)
    a, b, lane = data[1:9, 3:11].astype(np.float64), data[8:, 12:20].T, np.arange(32)[:, None]
    close(product, a @ b + 2, rtol=5e-7, atol=0)
    same(doubled, 2 * a.T)
    same(elements, a[4 * (lane >> 4) + (lane >> 1 & 3), 4 * (lane >> 3 & 1) + 2 * (lane & 1) + [0, 1]])


def test_atomics(tombac):
    source = """
        constant memory_order relaxed = memory_order_relaxed;
        kernel void meet(const device int *in, device atomic_int *ints, volatile device atomic_float *floats,
                         device atomic_ulong *wide, device int *old, uint i [[thread_position_in_grid]],
                         uint local [[thread_index_in_threadgroup]])
        {
            const int v = in[i];
            threadgroup atomic_uint largest;
            threadgroup atomic_bool taken;
            if (local == 0) atomic_store_explicit(&largest, 0, relaxed), atomic_store_explicit(&taken, false, relaxed);
            threadgroup_barrier(mem_flags::mem_threadgroup);
            atomic_fetch_max_explicit(&largest, v, relaxed);
            atomic_fetch_sub_explicit(&ints[0], v, relaxed);
            atomic_fetch_min_explicit(&ints[1], v, relaxed);
            atomic_fetch_or_explicit(&ints[2], v & 0x7070, relaxed);
            atomic_fetch_and_explicit(&ints[3], v | 0x0F0F, relaxed);
            atomic_fetch_xor_explicit(&ints[4], v, relaxed);
            old[i] = atomic_exchange_explicit(&ints[5], v, relaxed);
            atomic_fetch_add(&ints[6], !atomic_exchange_explicit(&taken, true, relaxed));
            atomic_fetch_sub_explicit(&floats[0], v, relaxed);
            float seen = atomic_load_explicit(&floats[1], relaxed);
            while (!atomic_compare_exchange_weak_explicit(&floats[1], &seen, seen + 0.5, relaxed, relaxed)) {}
            atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);
            threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
            atomic_max_explicit(wide, ulong(atomic_load_explicit(&largest, relaxed)) << 20, relaxed);
        }"""
    v = tombac.ints(20000, 320, dtype=np.int32) - 10000
    line = "ints=0,0,0,-1,0,0,0 floats=0,0 wide=0 old=zeros:320 --groups 5 --group-size 64"
    got = tombac.run(source, line, save="ints floats wide old", in_=v)
    bitwise = np.bitwise_or.reduce(v & 0x7070), np.bitwise_and.reduce(v | 0x0F0F), np.bitwise_xor.reduce(v)
    same(got["ints"][[0, 1, 2, 3, 4, 6]], [-v.sum(), v.min(), *bitwise, 5])
    same(np.sort(np.append(got["old"], got["ints"][5])), np.sort(np.append(v, 0)))
    same(got["floats"], [-v.sum(), 160])
    same(got["wide"], int(v.astype(np.uint32).max()) << 20)
