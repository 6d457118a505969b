// What the scalar maths is made from, and the functions that only take a float apart.
//
// Code in namespace __tbc is compiled as written, whatever the maths mode: it gets no fast-math flags, and no guards on
// its shifts, divisions and conversions.
#pragma once

#include "../../core.h"

namespace __tbc
{

inline constexpr float infinity = __builtin_inff();
inline constexpr float not_a_number = __builtin_nanf("");
inline constexpr float least_normal = 0x1p-126f;

// Adding this to a float below 2^22 rounds it to an integer, which then stands in the low bits of the sum.
inline constexpr float rounder = 0x1.8p23f;

template <size_t Bytes> using unsigned_of_size = __type_pack_element<__builtin_ctz(Bytes), uchar, ushort, uint, ulong>;

inline unsigned bits_of(float x)
{
    return __builtin_bit_cast(unsigned, x);
}

inline float from_bits(unsigned bits)
{
    return __builtin_bit_cast(float, bits);
}

// a * b + c, fused where the device can.
inline float mad(float a, float b, float c)
{
#pragma clang fp contract(on)
    return a * b + c;
}

// The highest power's coefficient comes first.
template <class... Lower> inline float polynomial(float x, float sum, Lower... lower)
{
#pragma clang fp contract(on)
    ((sum = sum * x + lower), ...);
    return sum;
}

// NaN passes through.
inline float confine(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

// Negates x if bit 31 of `sign` is set.
inline float flip_sign(float x, unsigned sign)
{
    return from_bits(bits_of(x) ^ (sign & 0x80000000u));
}

inline float power_of_two(int exponent)
{
    return from_bits(unsigned(exponent + 127) << 23);
}

// x * 2^exponent, for exponents up to twice a float's.
inline float scale(float x, int exponent)
{
    const int first = exponent >> 1;
    return x * power_of_two(first) * power_of_two(exponent - first);
}

inline bool isnan(float x)
{
    return x != x;
}

inline bool isinf(float x)
{
    return __builtin_fabsf(x) == infinity;
}

inline bool isfinite(float x)
{
    return __builtin_fabsf(x) < infinity;
}

inline bool signbit(float x)
{
    return int(bits_of(x)) < 0;
}

inline float copysign(float x, float y)
{
    return __builtin_copysignf(x, y);
}

inline float frexp(float x, int &exponent)
{
    const bool tiny = __builtin_fabsf(x) < least_normal, ordinary = isfinite(x) & (x != 0);
    const float raised = x * 0x1p24f;
    const unsigned bits = bits_of(tiny ? raised : x);
    const int found = int(bits >> 23 & 0xFF) - (tiny ? 150 : 126);
    const float fraction = from_bits((bits & 0x807FFFFFu) | 0x3F000000u);
    exponent = ordinary ? found : 0;
    return ordinary ? fraction : x;
}

inline int ilogb(float x)
{
    int exponent;
    frexp(x, exponent);
    const int special = isinf(x) ? 0x7FFFFFFF : -0x7FFFFFFF - 1;
    return isfinite(x) && x != 0 ? exponent - 1 : special;
}

inline float ldexp(float x, int k)
{
    // From a fraction in [0.5, 1), only the last of the multiplications can round.
    int exponent;
    const float fraction = frexp(x, exponent);
    exponent += __builtin_elementwise_min(__builtin_elementwise_max(k, -400), 400);
    return scale(fraction, __builtin_elementwise_min(__builtin_elementwise_max(exponent, -200), 200));
}

template <class T> inline T nextafter(T x, T y)
{
    using Bits = unsigned_of_size<sizeof(T)>;
    const Bits sign = Bits(1) << (8 * sizeof(T) - 1);
    const Bits from = __builtin_bit_cast(Bits, x), to = __builtin_bit_cast(Bits, y);
    const bool zero = Bits(from << 1) == 0, equal = (from == to) | (Bits((from | to) << 1) == 0);
    const bool outward = (((from ^ to) & sign) == 0) & (to > from);
    const Bits next = zero ? (to & sign) | 1 : outward ? from + 1 : from - 1;
    const T result = __builtin_bit_cast(T, equal ? to : next);
    return isnan(x) ? x : isnan(y) ? y : result;
}

} // namespace __tbc
