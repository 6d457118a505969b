// Converts one channel between its value and its `width` stored bits.
#pragma once

#include "../scalar/arithmetic.h"

namespace __tbc
{

inline uint low_bits(uint width)
{
    return ~0u >> (-width & 31);
}

inline int extend_sign(uint bits, uint width)
{
    return int(bits << (-width & 31)) >> (-width & 31);
}

// NaN gives 0.
inline float confine_to(float x, float high)
{
    return __builtin_fminf(__builtin_fmaxf(x, 0), high);
}

inline float from_unorm(uint bits, uint width)
{
    return float(int(bits)) * (1 / float(int(low_bits(width))));
}

inline uint to_unorm(float x, uint width)
{
    return bits_of(mad(confine_to(x, 1), float(int(low_bits(width))), rounder)) & low_bits(width);
}

inline float from_snorm(uint bits, uint width)
{
    return __builtin_fmaxf(from_unorm(extend_sign(bits, width), width - 1), -1);
}

inline uint to_snorm(float x, uint width)
{
    return bits_of(mad(isnan(x) ? 0 : confine(x, -1, 1), float(int(low_bits(width - 1))), rounder)) & low_bits(width);
}

// Both curves are powers, which short polynomials fit well in the fourth root.
inline float fourth_root(float x)
{
    return sqrt<false>(sqrt<false>(x));
}

inline float from_srgb(float c)
{
    const float u = mad(c - 1, 1 / 1.055f, 1), line = c * (1 / 12.92f);
    const float curve =
        u * u *
        polynomial(fourth_root(u) - 1, -0.027957594f, 0.011387903f, -0.066936016f, 0.47966528f, 1.5999875f, 1.0f);
    return c <= 0.04045f ? line : curve;
}

// Within 0.002 of an 8-bit step.
inline float to_srgb(float x)
{
    const float c = confine_to(x, 1), line = c * 12.92f;
    const float curve =
        polynomial(fourth_root(c), -0.06814712f, 0.2895324f, -0.577482f, 1.255404f, 0.16202638f, -0.061340228f);
    return c < 0.0031308f ? line : curve;
}

// Half, or the unsigned 10- and 11-bit floats, which are its high bits.
inline float from_small_float(uint bits, uint width)
{
    return __builtin_bit_cast(half, ushort(bits << (width == 16 ? 0 : (15 - width) % 32)));
}

// Rounds toward zero, as Apple's GPUs do, unless the library was compiled to round to nearest.
inline uint to_small_float(float x, uint width)
{
    x = ((width < 16) & (x < 0)) ? 0 : x;
    const half nearest = half(x);
    const bool overshot = __builtin_fabsf(nearest) > __builtin_fabsf(x);
    const uint bits = __builtin_bit_cast(ushort, nearest) - (overshot && !__tbc_round_texture_writes());
    return width == 16 ? bits : (bits & 0x7FFF) >> (15 - width) % 32;
}

inline uint to_uint(uint value, uint width)
{
    return __builtin_elementwise_min(value, low_bits(width));
}

inline uint to_sint(int value, uint width)
{
    const int limit = low_bits(width) >> 1;
    return __builtin_elementwise_max(__builtin_elementwise_min(value, limit), ~limit) & low_bits(width);
}

// RGB9E5: three 9-bit magnitudes, each to be multiplied by 2^(exponent - 24).
inline float4 from_shared_exponent(uint word)
{
    const float unit = power_of_two(int(word >> 27) - 24);
    return float4(int(word & 511) * unit, int(word >> 9 & 511) * unit, int(word >> 18 & 511) * unit, 1);
}

inline uint to_shared_exponent(float4 color)
{
    const float limit = 65408;
    const float r = confine_to(color.x, limit), g = confine_to(color.y, limit), b = confine_to(color.z, limit);
    const float largest = __builtin_fmaxf(__builtin_fmaxf(r, g), __builtin_fmaxf(b, 0x1p-16f));
    const int exponent = ((bits_of(largest) + 0x4000) >> 23) - 111; // Of the largest once it is rounded.
    const float unit = power_of_two(24 - exponent);
    return int(mad(r, unit, 0.5f)) | int(mad(g, unit, 0.5f)) << 9 | int(mad(b, unit, 0.5f)) << 18 |
           uint(exponent) << 27;
}

} // namespace __tbc
