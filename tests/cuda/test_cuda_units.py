"""What CUDA hands to tensor cores and texture units, against NumPy."""

import numpy as np
import pytest
from driver import close, same

# Four tiles of c = a * b + c, by way of threadgroup memory. SHIFT spoils the alignment of its rows.
PRODUCT = """
kernel void k(const device float *a, const device float *b, device float *c, uint lane [[thread_index_in_simdgroup]])
{
    alignas(16) threadgroup T memory[2 * 16 * 24 + 8];
    threadgroup T *left = memory + SHIFT, *right = left + 16 * 24;
    for (uint i = lane; i < 16 * 24; i += 32) {
        left[i] = T(a[i]);
        right[i] = T(b[i]);
    }
    simdgroup_barrier(mem_flags::mem_threadgroup);
    simdgroup_float8x8 sums[4];
    for (uint t = 0; t < 4; t++)
        simdgroup_load(sums[t], c, 16, ulong2(t % 2 * 8, t / 2 * 8));
    for (uint k = 0; k < 24; k += 8) {
        simdgroup_matrix<T, 8, 8> rows[2], columns[2];
        for (uint t = 0; t < 2; t++)
            simdgroup_load(rows[t], left, 24, ulong2(k, 8 * t));
        simdgroup_load(columns[0], right, 16, ulong2(0, k));
        simdgroup_load(columns[1], right, 24, ulong2(k, 8), true);
        for (uint t = 0; t < 4; t++)
            simdgroup_multiply_accumulate(sums[t], rows[t / 2], columns[t % 2], sums[t]);
    }
    for (uint t = 0; t < 4; t++)
        simdgroup_store(sums[t], c, 16, ulong2(t % 2 * 8, t / 2 * 8));
}"""


def product(tombac, element, shift, a, b, c):
    line = f"-D T={element} -D SHIFT={shift} --groups 1 --group-size 32"
    got = tombac.run(PRODUCT, line, save="c", a=a, b=b, c=c)["c"]
    right = np.hstack([b.reshape(24, 16)[:, :8], b.reshape(16, 24)[8:].T])
    return got, a.astype(np.float64) @ right + c


@pytest.mark.parametrize(("element", "shift"), [("half", 0), ("half", 1), ("bfloat", 0)])
def test_narrow_matrices_multiply_exactly(tombac, element, shift):
    a, b, c = (tombac.ints(31, *shape, dtype=np.float32) - 15 for shape in ((16, 24), (384,), (16, 16)))
    same(*product(tombac, element, shift, a, b, c))


def test_float_matrices_keep_float_accuracy_and_infinities(tombac):
    a, b, c = tombac.floats(16, 24, low=0), tombac.floats(384, low=0.5), tombac.floats(16, 16, low=0)
    a[3, 5] = np.inf
    a[4, 6] = np.finfo(np.float32).min
    close(*product(tombac, "float", 0, a, b, c), rtol=6e-7, atol=0)


def test_lanes_keep_their_numbers_beside_matrices(tombac):
    source = """
    kernel void k(const device half *in, device uint *out, uint i [[thread_position_in_grid]],
                  uint lane [[thread_index_in_simdgroup]])
    {
        simdgroup_half8x8 m;
        simdgroup_load(m, in);
        simdgroup_multiply(m, m, simdgroup_half8x8(2.0h));
        out += 7 * i;
        out[0] = m.thread_elements()[0];
        out[1] = simd_shuffle_xor(i, 6);
        out[2] = simd_shuffle_down(i, 3);
        out[3] = simd_prefix_exclusive_sum(float(i));
        out[4] = uint(simd_vote::vote_t(simd_ballot(lane % 5 == 1)));
        out[5] = quad_sum(i);
        if (lane % 3 == 1)
            out[6] = simd_prefix_inclusive_sum(i) + 10000 * simd_broadcast_first(lane);
    }"""
    line = "out=zeros:448 --threads 64 --group-size 64"
    got = tombac.run(source, line, save="out", in_=np.arange(64, dtype=np.float16))["out"]
    i = np.arange(64).reshape(2, 32)
    lane = i % 32
    row, column = 4 * (lane >> 4) + (lane >> 1 & 3), 4 * (lane >> 3 & 1) + 2 * (lane & 1)
    chosen = lane % 3 == 1
    want = [
        2 * (8 * row + column),
        i ^ 6,
        np.where(lane < 29, i + 3, i),
        i.cumsum(1) - i,
        0 * i + sum(1 << k for k in range(1, 32, 5)),
        i // 4 * 16 + 6,
        chosen * ((i * chosen).cumsum(1) + 10000),
    ]
    same(got, np.stack(want, -1))


LOOKUPS = """
kernel void k(texture2d<float> image, sampler given, const device float2 *at, device float4 *out,
              uint i [[thread_position_in_grid]])
{
    const float2 size(image.get_width(), image.get_height());
    out += 5 * i;
    out[0] = image.sample(sampler(filter::linear), at[i] / size, int2(2, -1));
    out[1] = image.sample(sampler(filter::linear, address::clamp_to_zero), at[i] / size);
    out[2] = image.sample(sampler(filter::linear, address::repeat), at[i] / size);
    out[3] = image.sample(sampler(filter::linear, coord::pixel), at[i]);
    out[4] = image.sample(given, at[i] / size);
}"""


def bilinear(image, at, address):
    size = np.array(image.shape[1::-1])
    corner = np.floor(at - 0.5).astype(int)
    fraction = at - 0.5 - corner
    total = 0
    for step in ([0, 0], [1, 0], [0, 1], [1, 1]):
        place = address(corner + step, size)
        weight = np.where(step, fraction, 1 - fraction).prod(1) * ((place >= 0) & (place < size)).all(1)
        total = total + weight[:, None] * image[place[:, 1] % size[1], place[:, 0] % size[0]]
    return total


def clamp(place, size):
    return np.clip(place, 0, size - 1)


def mirror(place, size):
    return np.minimum(place % (2 * size), ~place % (2 * size))


@pytest.mark.parametrize(
    ("name", "dtype", "channels", "slack"),
    [("bgra8unorm", np.uint8, 4, 1e-4), ("rg16float", np.float16, 2, 1e-3), ("r32float", np.float32, 1, 1e-5)],
)
def test_bilinear_lookups_in_every_address_mode(tombac, name, dtype, channels, slack):
    scale = 255 if dtype == np.uint8 else 1
    stored = (tombac.floats(7, 13, channels, low=0) * scale).astype(dtype)
    np.save(tombac.scratch / "image.npy", stored)
    # Odd sixteenths, whose products the hardware's 8-bit weights hold exactly.
    at = (tombac.rng.integers(-150, 250, (300, 2)) * 2 + 1) / 16
    line = f"image=image.npy:{name} given=linear,mirrored_repeat out=zeros:1500 --threads 300"
    got = tombac.run(LOOKUPS, line, save="out", at=at.astype(np.float32))["out"]

    image = stored.astype(np.float64) / scale
    want = np.tile([0.0, 0, 0, 1], (300, 5, 1))
    lookups = [(at + [2, -1], clamp), (at, lambda place, size: place), (at, np.mod), (at, clamp), (at, mirror)]
    want[..., :channels] = np.stack([bilinear(image, *lookup) for lookup in lookups], 1)
    close(got, want, rtol=0, atol=slack)


def test_every_byte_and_short_converts_to_float(tombac):
    source = """
    kernel void k(const device uint *in, const device char *bytes, const device ushort *shorts, device float *out,
                  uint i [[thread_position_in_grid]])
    {
        const uint word = in[i];
        const uchar4 u = as_type<uchar4>(word);
        const char4 s = as_type<char4>(word);
        const float results[] = {float(u.x), u.y * 0.3f, float(u.z), float(u.w), float(s.x), s.y * 0.3f, float(s.w),
                                 float(word >> 16), float(short(word >> 8)), float(short(word >> 16)),
                                 float(short(word >> 24)), float(word >> 4 & 255), float(int(word >> 8 & 0xFFFF)),
                                 float(bytes[i]), shorts[i] * -2.0f};
        for (uint k = 0; k < 15; k++)
            out[15 * i + k] = results[k];
    }"""
    word = tombac.ints(2**32, 1024)
    word[:256] = np.arange(256) * 0x01010101
    u, s = word.view(np.uint8).reshape(-1, 4).T, word.view(np.int8).reshape(-1, 4).T
    shorts = word.astype(np.uint16)
    got = tombac.run(source, "out=zeros:15360 --threads 1024", save="out", in_=word, bytes=s[0].copy(), shorts=shorts)
    scaled = [row.astype(np.float32) * np.float32(0.3) for row in (u[1], s[1])]
    signed = [(word >> shift).astype(np.int16) for shift in (8, 16, 24)]
    want = [u[0], scaled[0], u[2], u[3], s[0], scaled[1], s[3], word >> 16, *signed, word >> 4 & 255]
    same(got["out"], np.stack([*want, word >> 8 & 0xFFFF, s[0], shorts * -2.0], -1))


def test_long_runs_load_at_any_alignment(tombac):
    source = """
    kernel void k(const device half4 *halves, const device float *floats, device float *out,
                  uint i [[thread_position_in_grid]])
    {
        const half4x4 m = *(const device half4x4 *)(halves + i);
        const device float *run = floats + i;
        float sum = 0;
        for (uint k = 0; k < 16; k++)
            sum += (k + 1) * (m[k / 4][k % 4] + (k < 11 ? run[k] : 0));
        out[i] = sum;
    }"""
    halves, floats = tombac.ints(100, 4 * 68, dtype=np.float16), tombac.ints(100, 76, dtype=np.float32)
    got = tombac.run(source, "out=zeros:64", save="out", halves=halves, floats=floats)["out"]
    weights = np.arange(1.0, 17)
    same(got, [halves[4 * i : 4 * i + 16] @ weights + floats[i : i + 11] @ weights[:11] for i in range(64)])
