// The circular functions and their inverses. The polynomials are minimax fits.
#pragma once

#include "arithmetic.h"

namespace __tbc
{

inline constexpr float pi = 3.14159265f, half_pi = 1.57079633f, half_pi_low = -0x1.777a5cp-25f;

// quarters * pi/2 + rest, with |rest| <= pi/4. Only the low two bits of `quarters` count.
struct angle {
    unsigned quarters;
    float rest;
};

// The bits of 2/pi, after a word of zeros.
inline constexpr unsigned two_over_pi[] = {0,          0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                           0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};

inline unsigned long word_of_two_over_pi(unsigned first_bit)
{
    const unsigned *words = two_over_pi + first_bit / 32;
    return ((unsigned long)words[0] << 32 | words[1]) << first_bit % 32 >> 32;
}

// Multiplies by just the 96 bits of 2/pi that matter: earlier ones give whole turns, and later ones too little.
inline angle reduce_large(float a)
{
    const unsigned first_bit = (bits_of(a) >> 23) - 120;
    const unsigned long digits = (bits_of(a) & 0x7FFFFF) | 0x800000;
    const unsigned long turns = (digits * word_of_two_over_pi(first_bit) << 32) +
                                digits * word_of_two_over_pi(first_bit + 32) +
                                (digits * word_of_two_over_pi(first_bit + 64) >> 32);
    const float high = float(int(turns >> 30)), low = float(int(turns & 0x3FFFFFFF));
    const float rest = mad(low, 0x1p-30f, high) * (half_pi * 0x1p-32f);
    return {unsigned((turns + (1ul << 61)) >> 62), a < infinity ? rest : not_a_number};
}

// For a >= 0. pi/2 is taken off in pieces so short that their products are exact without a fused multiply-add.
inline angle reduce(float a)
{
    const float rounded = mad(a, 0.636619772f, rounder), n = rounder - rounded;
    const float rest = mad(n, 0x1.444p-24f, mad(n, 0x1.fb4p-12f, mad(n, 0x1.92p0f, a)));
    angle reduced = {bits_of(rounded), mad(n, 0x1.68c234p-39f, rest)};
    if (__builtin_expect(a > 0x1p13f, false))
        reduced = reduce_large(a);
    return reduced;
}

// The angle a * pi.
inline angle reduce_half_turns(float a)
{
    a = mad(-2, __builtin_floorf(0.5f * a), a);
    const float rounded = mad(a, 2, rounder);
    return {bits_of(rounded), mad(rounded - rounder, -0.5f, a) * pi};
}

inline float near_sine(float r)
{
    const float z = r * r;
    return mad(r * z, polynomial(z, -0.00019507846f, 0.008332106f, -0.16666654f), r);
}

inline float near_cosine(float r)
{
    return polynomial(r * r, 2.4431201e-05f, -0.0013887304f, 0.041666646f, -0.5f, 1.0f);
}

inline float sine(angle a, unsigned more_quarters = 0)
{
    const unsigned quarters = a.quarters + more_quarters;
    const float s = near_sine(a.rest), c = near_cosine(a.rest);
    return flip_sign(quarters & 1 ? c : s, quarters << 30) + 0.0f; // The sum makes an exact zero positive.
}

inline float tangent(angle a)
{
    return sine(a) / sine(a, 1);
}

// For the GPU's instructions, whose error grows with the argument.
inline float within_one_turn(float x)
{
    const float n = mad(x, 0.159154943f, rounder) - rounder;
    return mad(n, -4 * half_pi_low, mad(n, -4 * half_pi, x));
}

// sin(x - half_turns * pi), negated if `parity` is odd. It stays within [-1, 1] where x has no accuracy left.
inline float fast_sine(float x, float half_turns, unsigned parity)
{
    const float rest = mad(half_turns, -0x1.fb4p-11f, mad(half_turns, -0x1.92p1f, x));
    const float r = flip_sign(confine(mad(half_turns, -0x1.4442d2p-23f, rest), -half_pi, half_pi), parity << 31);
    const float z = r * r;
    return confine(mad(r * z, polynomial(z, 2.6061027e-06f, -0.00019809778f, 0.008333069f, -0.1666666f), r), -1, 1);
}

template <bool Precise> inline float sin(float x)
{
    if constexpr (Precise)
        return flip_sign(sine(reduce(__builtin_fabsf(x))), bits_of(x));
    if (__tbc_on_gpu())
        return __tbc_gpu_sin(within_one_turn(x));
    const float rounded = mad(x, 1 / pi, rounder);
    return fast_sine(x, rounded - rounder, bits_of(rounded));
}

template <bool Precise> inline float cos(float x)
{
    if constexpr (Precise)
        return sine(reduce(__builtin_fabsf(x)), 1);
    if (__tbc_on_gpu())
        return __tbc_gpu_cos(within_one_turn(x));
    const float rounded = mad(x, 1 / pi, 0.5f) + rounder;
    return fast_sine(x, rounded - rounder - 0.5f, bits_of(rounded));
}

template <bool Precise> inline float tan(float x)
{
    if constexpr (Precise)
        return flip_sign(tangent(reduce(__builtin_fabsf(x))), bits_of(x));
    return divide<false>(sin<false>(x), cos<false>(x));
}

template <bool Precise> inline float sinpi(float x)
{
    return flip_sign(sine(reduce_half_turns(__builtin_fabsf(x))), bits_of(x));
}

template <bool Precise> inline float cospi(float x)
{
    return sine(reduce_half_turns(__builtin_fabsf(x)), 1);
}

template <bool Precise> inline float tanpi(float x)
{
    return flip_sign(tangent(reduce_half_turns(__builtin_fabsf(x))), bits_of(x));
}

// asin(a) up to a = 1/2, and acos(a) / 2 beyond.
template <bool Precise> inline float short_arc(float a)
{
    const float square = a * a, gap = mad(a, -0.5f, 0.5f), root = sqrt<Precise>(gap);
    const float z = a > 0.5f ? gap : square, s = a > 0.5f ? root : a;
    return mad(s * z, polynomial(z, 0.042211797f, 0.024152093f, 0.04547604f, 0.07495252f, 0.16666754f), s);
}

template <bool Precise> inline float asin(float x)
{
    const float a = __builtin_fabsf(x), arc = short_arc<Precise>(a), far = mad(-2, arc, half_pi);
    return __builtin_copysignf(a > 0.5f ? far : arc, x);
}

template <bool Precise> inline float acos(float x)
{
    const float a = __builtin_fabsf(x), arc = flip_sign(short_arc<Precise>(a), bits_of(x));
    const float near = half_pi - arc, far = mad(2, arc, x < 0 ? pi : 0);
    return a > 0.5f ? far : near;
}

// atan(t) for t in [0, 1], or the angle from there to pi/2.
inline float octant_arc(float t, bool steep)
{
    const float z = t * t;
    const float tail = polynomial(z, 0.0029203598f, -0.01636652f, 0.043209426f, -0.075519934f, 0.10665893f,
                                  -0.14211024f, 0.19993769f, -0.33333153f);
    const float arc = mad(t * z, tail, t), complement = half_pi - arc;
    return steep ? complement : arc;
}

template <bool Precise> inline float atan(float x)
{
    const float a = __builtin_fabsf(x), inverse = divide<Precise>(1, a);
    return __builtin_copysignf(octant_arc(a > 1 ? inverse : a, a > 1), x);
}

template <bool Precise> inline float atan2(float y, float x)
{
    const float across = __builtin_fabsf(x), up = __builtin_fabsf(y);
    const bool steep = up > across;
    const float ratio = divide<Precise>(steep ? across : up, steep ? up : across), diagonal = up == 0 ? 0 : 1;
    const float arc = octant_arc(up == across ? diagonal : ratio, steep), mirrored = pi - arc;
    return __builtin_copysignf(signbit(x) ? mirrored : arc, y);
}

} // namespace __tbc
