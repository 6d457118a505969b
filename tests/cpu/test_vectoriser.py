"""What the vectoriser does differently for each instruction set, and its bets on addresses."""

import numpy as np
import pytest
from driver import close, same


@pytest.fixture(params=["avx512", "avx2", "x86-64"])
def cpu(tombac_cpu, request):
    needed = {"avx512": "avx512vl", "avx2": "avx2", "x86-64": "sse2"}[request.param]
    with open("/proc/cpuinfo") as info:
        if needed not in info.read().split():
            pytest.skip(f"this processor lacks {request.param}")
    tombac_cpu.environment["TOMBAC_CPU"] = request.param
    return tombac_cpu


def test_every_half_converts_both_ways(cpu):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore", over="ignore"):
        ties = (halves.astype(np.float32) + np.roll(halves, -1).astype(np.float32)) / 2
        floats = np.stack([ties, np.nextafter(ties, np.float32(0)), ties * np.float32(1.0003)], -1)
        want = floats.astype(np.float16)
    got = cpu.run(
        """kernel void k(const device half *halves, const device packed_float3 *floats, device float *wide,
                         device packed_half3 *narrow, uint i [[thread_position_in_grid]]) {
            wide[i] = halves[i];
            narrow[i] = half3(float3(floats[i]));
        }""",
        "wide=zeros:65536 narrow=zeros:65536 -fno-fast-math",
        save="wide narrow",
        halves=halves,
        floats=floats,
    )
    same(got["wide"], halves.astype(np.float32))
    same(got["narrow"], want)


def test_rounding_fma_and_saturation(cpu):
    edges = [0.5, 1.5, 2.5, 0.49999997, 0, 2**23 - 0.5, 2**23 + 1, 2**31, 2**32, 1e30, np.inf, np.nan, 255.9, 4097]
    x = np.concatenate([edges, np.negative(edges), cpu.floats(100, low=-300, high=300)]).astype(np.float32)
    got = cpu.run(
        """kernel void k(const device float *x, device float4 *rounded, device long4 *whole, device float2 *fused,
                         uint i [[thread_position_in_grid]]) {
            const float v = x[i], square = v * v;
            rounded[i] = float4(floor(v), ceil(v), trunc(v), rint(v));
            whole[i] = long4(int(v), uint(v), char(v), ushort(v));
            fused[i] = float2(fma(v, v, -square), fast::rsqrt(v));
        }""",
        f"rounded=zeros:{x.size} whole=zeros:{x.size} fused=zeros:{x.size} -fno-fast-math",
        save="rounded whole fused",
        x=x,
    )
    want = np.stack([np.floor(x), np.ceil(x), np.trunc(x), np.rint(x)], -1)
    same(got["rounded"], want)
    same(np.signbit(got["rounded"])[~np.isnan(x)], np.signbit(want)[~np.isnan(x)])
    wide = np.nan_to_num(np.trunc(x).astype(np.float64))
    limits = [np.iinfo(kind) for kind in (np.int32, np.uint32, np.int8, np.uint16)]
    same(got["whole"], np.stack([np.clip(wide, limit.min, limit.max) for limit in limits], -1))
    small = np.abs(x) < 1e10
    same(got["fused"][small, 0], x[small].astype(np.float64) ** 2 - x[small] * x[small])
    with np.errstate(invalid="ignore", divide="ignore"):
        close(got["fused"][:, 1], 1 / np.sqrt(x.astype(np.float64)), rtol=2.4e-7, atol=0)


def test_minimum_and_maximum_drop_nan(cpu):
    values = np.array([np.nan, -np.inf, -2, -1, 0.5, 3, np.inf, np.nan], np.float32)
    a, b = np.repeat(values, 8), np.tile(values, 8)
    got = cpu.run(
        """kernel void k(const device float *a, const device float *b, device float4 *out,
                         uint i [[thread_position_in_grid]]) {
            out[i] = float4(min(a[i], b[i]), max(a[i], b[i]), simd_min(a[i]), simd_max(a[i]));
        }""",
        "out=zeros:64 --group-size 32",
        save="out",
        a=a,
        b=b,
    )
    same(
        got["out"],
        np.stack([np.fmin(a, b), np.fmax(a, b), np.repeat([-np.inf, 0.5], 32), np.repeat([-1, np.inf], 32)], -1),
    )


@pytest.mark.parametrize("kind", ["uint", "int", "short", "ulong", "long"])
def test_division_is_exact(cpu, kind):
    dtype = {"uint": np.uint32, "int": np.int32, "short": np.int16, "ulong": np.uint64, "long": np.int64}[kind]
    limits = np.iinfo(dtype)

    def numbers(count):
        values = cpu.rng.integers(limits.min, limits.max, count, dtype, endpoint=True)
        shifts = np.repeat(cpu.rng.integers(0, limits.bits, count // 32), 32).astype(dtype)
        return values >> shifts

    a, b = numbers(4096), numbers(4096)
    b[(b == 0) | (b.astype(np.int64) == -1)] = 7
    a[:64], a[64:128] = limits.max, (a[64:128] // b[64:128]) * b[64:128]
    got = cpu.run(
        f"""kernel void k(const device {kind} *a, const device {kind} *b, device {kind}4 *out,
                          uint i [[thread_position_in_grid]]) {{
            out[i] = {kind}4(a[i] / b[i], a[i] % b[i], a[i] / b[0], a[i] % b[0]);
        }}""",
        "out=zeros:4096",
        save="out",
        a=a,
        b=b,
    )

    def divide(top, bottom):
        quotient = abs(top) // abs(bottom) * (1 if (top < 0) == (bottom < 0) else -1)
        return [quotient, top - quotient * bottom]

    want = [divide(int(top), int(bottom)) + divide(int(top), int(b[0])) for top, bottom in zip(a, b, strict=True)]
    assert got["out"].tolist() == want


def test_indices_that_clamp_or_wrap_at_an_edge(cpu):
    table = cpu.ints(2**31, 65536)
    got = cpu.run(
        """kernel void k(const device uint *table, device uint *out, constant int &n, constant uint &start,
                         uint i [[thread_position_in_grid]]) {
            const int at = int(i) - 40;
            const uint found[] = {
                table[clamp(at, 0, n - 1)], table[(i + 5) % n], table[i / n], table[ushort(start + i)],
                table[uchar(i + 7)], table[at < n ? at + 40 : 3], i > 0 ? table[i - 1] : 0, table[int(i + 9) % n],
            };
            for (int k = 0; k < 8; k++)
                out[8 * i + k] = found[k];
        }""",
        "out=zeros:4000 n=150 start=65500 --threads 500",
        save="out",
        table=table,
    )
    i = np.arange(500)
    indices = [np.clip(i - 40, 0, 149), (i + 5) % 150, i // 150, (65500 + i) % 65536, (i + 7) % 256]
    columns = [table[index] for index in [*indices, np.where(i < 190, i, 3)]]
    same(got["out"], np.stack([*columns, np.where(i > 0, table[i - 1], 0), table[(i + 9) % 150]], -1))


@pytest.mark.parametrize("start", [5, 2**31 - 45, 2**32 - 45])
def test_comparisons_of_an_index_that_wraps(cpu, start):
    bounds = np.array([0, 3, 40, 2**31 - 20, 2**31 - 1, 2**31, 2**31 + 9, 2**32 - 20, 2**32 - 1], np.uint32)
    tests = [f"{a} {op} {b}" for a, b in [("at", "bound"), ("int(bound)", "int(at)")] for op in ("<", "<=", ">", ">=")]
    body = "".join(f"if ({test}) out[(b * 8 + {n}) * 96 + i] = 1;" for n, test in enumerate(tests))
    got = cpu.run(
        f"""kernel void k(constant uint *bounds, device uint *out, constant uint &start,
                          uint i [[thread_position_in_grid]]) {{
            for (uint b = 0; b < 9; b++) {{
                const uint at = start + i, bound = bounds[b];
                {body}
            }}
        }}""",
        f"out=zeros:9x8x96 start={start} --threads 96",
        save="out",
        bounds=bounds,
    )
    at, bound = (start + np.arange(96)).astype(np.uint32)[None], bounds[:, None]
    pairs = [(at, bound), (bound.view(np.int32), at.view(np.int32))]
    comparisons = [np.less, np.less_equal, np.greater, np.greater_equal]
    same(got["out"], np.stack([compare(*pair) for pair in pairs for compare in comparisons], 1).astype(np.uint32))


def test_indices_past_two_to_the_31(tombac_cpu):
    got = tombac_cpu.run(
        """kernel void k(device uchar *large, device uint *out, constant uint &start, constant ulong &far,
                         uint i [[thread_position_in_grid]]) {
            large[start + i] = i;
            threadgroup_barrier(mem_flags::mem_device);
            out[i] = large[far + 63 - i];
        }""",
        f"large=zeros:{2**31 + 64} out=zeros:64 start={2**31 - 20} far={2**31 - 20} --groups 1 --group-size 64",
        save="out",
    )
    same(got["out"], np.arange(64)[::-1])


def test_a_simdgroup_can_wait_for_a_later_one(tombac_cpu):
    got = tombac_cpu.run(
        """kernel void k(device uint *out, uint i [[thread_position_in_grid]]) {
            threadgroup atomic_uint turn;
            if (i == 0)
                atomic_store_explicit(&turn, 3, memory_order_relaxed);
            threadgroup_barrier(mem_flags::mem_threadgroup);
            while (atomic_load_explicit(&turn, memory_order_relaxed) != i / 32) {}
            out[i] = i < 96 ? out[i + 32] + 1 : 10;
            if (i % 32 == 0)
                atomic_store_explicit(&turn, i / 32 - 1, memory_order_relaxed);
            threadgroup_barrier(mem_flags::mem_device);
            out[128 + i] = out[127 - i];
        }""",
        "out=zeros:256 --groups 1 --group-size 128 --timeout 20",
        save="out",
    )
    same(got["out"], np.repeat([13, 12, 11, 10, 10, 11, 12, 13], 32))


def test_private_arrays_of_mixed_sizes_and_escaping_addresses(cpu):
    picks = cpu.ints(2**16, 100)
    got = cpu.run(
        """struct Cell { uchar tag; short level; ulong total; };
        kernel void k(const device uint *picks, device ulong *out, constant uint &n,
                      uint i [[thread_position_in_grid]]) {
            Cell cells[9];
            uint left[9], right[9];
            for (uint k = 0; k < n; k++) {
                cells[k] = {uchar(i + k), short(-k), ulong(i) << 33 | k};
                left[k] = i + k;
                right[k] = i * k;
            }
            thread uint *sides[] = {left, right};
            const uint k = picks[i] % n;
            out[i] = cells[k].tag + cells[k].level + cells[k].total + sides[picks[i] >> 15][k];
        }""",
        "out=zeros:100 n=9",
        save="out",
        picks=picks,
    )
    i, k = np.arange(100), picks.astype(np.int64) % 9
    same(got["out"], i + (i << 33 | k) + np.where(picks >> 15, i * k, i + k))


def test_values_merged_from_nested_branches(cpu):
    x = cpu.floats(64, 3)
    got = cpu.run(
        """kernel void k(device packed_float3 *x, uint i [[thread_position_in_grid]]) {
            float3 c = x[i];
            if (c.x < c.y) {
                if (c.z > c.x) {
                    c.y = (c.y - c.x) * c.z / (c.z - c.x + 1);
                    c.z = 2;
                } else {
                    c.y = c.z = 0;
                }
                c.x = 0;
            }
            x[i] = c;
        }""",
        save="x",
        x=x,
    )
    a, b, c = x.T
    inner = np.where(c > a, [0 * a, (b - a) * c / (c - a + 1), 0 * a + 2], 0)
    close(got["x"], np.where(a < b, inner, x.T).T)
