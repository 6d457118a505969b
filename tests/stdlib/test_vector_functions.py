"""Vector forms, overload resolution, geometry, packing and limits."""

import numpy as np
from driver import COMPILE_ERROR, close, same
from expressions import check


def dot(a, b):
    return (a * b).sum(-1, keepdims=True)


def test_scalars_and_packed_vectors_convert_in_any_position(tombac):
    a, b = tombac.floats(50, 3, low=0.1, high=2), tombac.floats(50, 3)
    t = np.clip(a / 1.5, 0, 1)
    cases = {
        "max(0, b)": np.maximum(b, 0),
        "pow(a, 2.2)": a**2.2,
        "pow(a, -1.5) + pow(b, 3)": a**-1.5 + b**3,
        "clamp(b, -0.5, packed)": np.clip(b, -0.5, a),
        "mix(1, b, 0.25)": 1 + (b - 1) / 4,
        "smoothstep(0, 1.5, packed)": t * t * (3 - 2 * t),
        "precise::atan2(packed, b)": np.arctan2(a, b),
        "select(a, 7, b > 0)": np.where(b > 0, 7, a),
        "select(1.0, 2.0, b > 0)": 1 + (b > 0),
        "select(a, b, true)": b,
        "sincos(a, second)": np.sin(a),
        "second": np.cos(a),
        "ldexp(a, 3)": 8 * a,
        "min(int3(a * 9), 4)": np.minimum((a * 9).astype(int), 4),
        "absdiff(int3(a * 9), 4)": abs((a * 9).astype(int) - 4),
        "all(b > -0.5) + 2 * any(signbit(b))": (b > -0.5).all(1)[:, None] + 2 * (b < 0).any(1)[:, None],
        "abs(bfloat(-1.5)) + max(bfloat(2), bfloat(3)) + sqrt(bfloat(4))": 6.5,
    }
    setup = "const packed_float3 packed = a; float3 second;"
    check(tombac, cases, np.float32, lanes=3, setup=setup, rtol=1e-5, atol=1e-6, a=a, b=b)


def test_geometry(tombac):
    a, b = tombac.floats(50, 3), tombac.floats(50, 3)
    n, v = a / np.sqrt(dot(a, a)), b / np.sqrt(dot(b, b))
    k = 1 - 1.5**2 * (1 - dot(n, v) ** 2)
    cases = {
        "dot(a, b)": dot(a, b),
        "dot(1, float4(a, 2))": dot(a, 1) + 2,
        "cross(packed_float3(a), b)": np.cross(a, b),
        "length(a.xy)": np.hypot(a[:, :1], a[:, 1:2]),
        "length(half2(300, 400))": 500,
        "precise::distance(a, b)": np.sqrt(dot(a - b, a - b)),
        "distance_squared(a, b) + length_squared(b)": dot(a - b, a - b) + dot(b, b),
        "normalize(a)": n,
        "faceforward(a, b, a)": np.where(dot(a, b) < 0, a, -a),
        "reflect(b, normalize(a))": b - 2 * dot(n, b) * n,
        "refract(normalize(b), normalize(a), 1.5)": (k >= 0) * (1.5 * v - (1.5 * dot(n, v) + np.sqrt(abs(k))) * n),
    }
    check(tombac, cases, np.float32, lanes=3, rtol=1e-5, atol=1e-5, a=a, b=b)


def test_overloads_rank_against_a_programs_own_as_in_metal(tombac_cpu):
    source = """
        template <class T> T saturate(T) { return 10; }
        template <class T> T mix(T, T, T) { return 20; }
        int2 rotate(int2, uint) { return 30; }
        kernel void choose(device int *out)
        {
            out[0] = saturate(float2(3)).x;
            out[1] = saturate(int2(3)).x;
            out[2] = mix(float2(0), float2(8), float2(0.25)).x;
            out[3] = rotate(int2(1), ushort(1)).x;
        }"""
    same(tombac_cpu.run(source, "out=zeros:4", save="out")["out"], [1, 10, 2, 30])


def test_vectors_of_different_types_do_not_mix(tombac_cpu):
    source = "kernel void bad(device float3 *a, device half3 *b) { *a = max(*a, *b); }"
    tombac_cpu(f"info {tombac_cpu.source(source)}", status=COMPILE_ERROR).says("max", "test.metal:")


def test_packing(tombac):
    v = np.append(tombac.floats(99, 4, low=-1.2, high=1.2), np.float32([[np.nan, np.inf, -np.inf, 1]]), 0)
    signed = np.clip(np.nan_to_num(v.astype(np.float64)), -1, 1)
    unit = np.maximum(signed, 0)

    def packed(values, widths, sign=0):
        codes = np.rint(values[:, : len(widths)] * (2 ** (np.array(widths) - sign) - 1)).astype(int)
        return (codes % 2 ** np.array(widths) << np.cumsum([0, *widths[:-1]])).sum(1)

    cases = {
        "pack_float_to_unorm4x8(v)": packed(unit, [8] * 4),
        "pack_float_to_snorm4x8(v)": packed(signed, [8] * 4, 1),
        "pack_float_to_unorm2x16(v.xy)": packed(unit, [16] * 2),
        "pack_float_to_snorm2x16(v.xy)": packed(signed, [16] * 2, 1),
        "pack_float_to_unorm10a2(v)": packed(unit, [10, 10, 10, 2]),
        "pack_float_to_unorm565(v.xyz)": packed(unit, [5, 6, 5]),
        "as_type<uint>(rgba8unorm<float4>(v))": packed(unit, [8] * 4),
    }
    check(tombac, cases, np.uint32, v=v)


def test_unpacking_and_packing_again_keeps_every_code(tombac):
    word = np.arange(65536, dtype=np.uint32) * 0x10001
    cases = {
        "pack_half_to_unorm4x8(unpack_unorm4x8_to_half(word))": word,
        "pack_float_to_srgb_unorm4x8(unpack_unorm4x8_srgb_to_float(word))": word,
        "pack_float_to_unorm2x16(unpack_unorm2x16_to_float(word))": word,
        "pack_float_to_snorm2x16(unpack_snorm2x16_to_float(word))": np.where(word == 0x80008000, 0x80018001, word),
        "pack_float_to_unorm10a2(unpack_unorm10a2_to_float(word))": word,
        "pack_float_to_unorm565(unpack_unorm565_to_float(word))": word & 0xFFFF,
    }
    check(tombac, cases, np.uint32, word=word)


def test_limits(tombac_cpu):
    source = """
        template <class T> using L = numeric_limits<T>;
        static_assert(L<float>::max() == FLT_MAX && L<float>::min() == FLT_MIN && L<float>::lowest() == -MAXFLOAT, "");
        static_assert(L<float>::epsilon() == FLT_EPSILON && L<float>::infinity() == INFINITY, "");
        static_assert(L<float>::digits10 == 6 && L<float>::max_digits10 == 9 && L<float>::min_exponent10 == -37, "");
        static_assert(L<half>::max() == 65504 && L<half>::epsilon() == HALF_EPSILON && L<half>::digits == 11, "");
        static_assert(L<bfloat>::max() == BFLT_MAX && L<bfloat>::has_infinity && !L<int>::has_infinity, "");
        static_assert(L<char>::min() == -128 && L<ushort>::max() == 65535 && L<uint>::min() == 0, "");
        static_assert(L<long>::lowest() == LONG_MIN && L<ulong>::max() == ULONG_MAX && L<bool>::max(), "");
        static_assert(L<int>::digits == 31 && L<int>::is_signed && L<uint>::is_modulo && !L<float>::is_integer, "");
        struct Mine { int n; };
        template <> struct metal::_numeric_limits_impl<Mine> { static constexpr Mine max() { return {9}; } };
        static_assert(L<Mine>::max().n == 9 && !__is_valid_simdgroup_type<Mine>::value, "");
        kernel void limits(device float *out)
        {
            out[0] = L<half>::quiet_NaN(), out[1] = L<half>::denorm_min(), out[2] = M_PI_H, out[3] = M_LN2_F;
        }"""
    want = np.float32([np.nan, 2.0**-24, np.float16(np.pi), np.log(2)])
    same(tombac_cpu.run(source, "out=zeros:4", save="out")["out"], want)


def test_curves(tombac_cpu):
    source = """
        #include <metal_curves>
        using namespace metal;
        kernel void curves(constant float2 *p, device float2 *out)
        {
            const float t = 0.25;
            const float2 found[] = {
                bezier(t, p[0], p[1], p[2]), bezier_derivative(t, p[0], p[1], p[2], p[3]),
                bspline(t, p[0], p[1], p[2]), bspline(t, p[0], p[1], p[2], p[3]),
                hermite_second_derivative(t, p[0], p[1], p[2], p[3]), catmull_rom(t, p[0], p[1], p[2], p[3]),
            };
            for (int k = 0; k < 6; k++) out[k] = found[k];
        }"""
    weights = [
        np.array([9, 6, 1, 0]) / 16,
        np.array([-27, 9, 15, 3]) / 16,
        np.array([9, 22, 1, 0]) / 32,
        np.array([27, 235, 121, 1]) / 384,
        np.array([-6, 6, -5, -1]) / 2,
        np.array([-9, 111, 29, -3]) / 128,
    ]
    p = tombac_cpu.floats(4, 2)
    close(tombac_cpu.run(source, "out=zeros:6", save="out", p=p)["out"], weights @ p)


def test_pixel_types_and_textures_in_structs(tombac):
    source = """
        struct Material { texture2d<float> image; sampler how; };
        constant constexpr sampler fixed[] = {sampler(filter::nearest), sampler(filter::linear)};
        kernel void shade(constant Material &m, device rgba8unorm<half4> *pixels, device float *out,
                          uint i [[thread_position_in_grid]])
        {
            const sampler chosen = i < 2 ? fixed[i] : m.how;
            pixels[i] = half4(m.image.sample(chosen, 0.5));
            out[i] = half4(pixels[i]).x;
        }"""
    line = "m.how=linear pixels=zeros:3 out=zeros:3 --threads 3"
    close(tombac.run(source, line, save="out", m__image=np.float32([[0.2, 1]]))["out"], [1, 0.6, 0.6], atol=1e-3)
