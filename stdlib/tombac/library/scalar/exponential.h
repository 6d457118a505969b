// Exponentials, logarithms, powers and the hyperbolic functions. The polynomials are minimax fits.
//
// The fast forms count subnormals as zero. Where Metal leaves them undefined they still give the true value.
#pragma once

#include "arithmetic.h"

namespace __tbc
{

inline constexpr float ln_2 = 0.693147181f, log2_e = 1.44269504f, log2_10 = 3.32192809f;

// e^r * 2^n for |r| <= 0.35, given n + rounder.
inline float scaled_exp(float r, float rounded)
{
    const float tail = polynomial(r, 0.0013820787f, 0.008369248f, 0.04166828f, 0.16666517f, 0.49999994f);
    return scale(1 + mad(r * r, tail, r), int(bits_of(rounded) - bits_of(rounder)));
}

template <bool Precise> inline float exp2(float x)
{
    if constexpr (Precise) {
        x = confine(x, -160, 130);
        const float rounded = x + rounder;
        return scaled_exp((x - (rounded - rounder)) * ln_2, rounded);
    }
    if (__tbc_on_gpu())
        return __tbc_gpu_exp2(x);
    x = confine(x, -127, 128);
    const float whole = __builtin_floorf(x);
    const float power = from_bits(bits_of(whole + (rounder + 127)) << 23);
    return power * polynomial(x - whole, 0.0018669525f, 0.009017481f, 0.055799514f, 0.2401646f, 0.6931513f, 1.0f);
}

template <bool Precise> inline float exp(float x)
{
    if constexpr (!Precise)
        return exp2<false>(x * log2_e);
    x = confine(x, -110, 90);
    const float rounded = mad(x, log2_e, rounder), n = rounded - rounder;
    return scaled_exp(mad(n, -0x1.7f7d1cp-20f, mad(n, -0x1.62e4p-1f, x)), rounded);
}

template <bool Precise> inline float exp10(float x)
{
    if constexpr (!Precise)
        return exp2<false>(x * log2_10);
    x = confine(x, -48, 39);
    const float rounded = mad(x, log2_10, rounder), n = rounded - rounder;
    return scaled_exp(mad(n, -0x1.3509f8p-18f, mad(n, -0x1.344p-2f, x)) * 2.30258509f, rounded);
}

// Returns f, where x = (1 + f) * 2^exponent and 1 + f lies between the roots of 1/2 and 2.
template <bool Precise> inline float split_for_log(float x, float &exponent)
{
    const unsigned root_of_half = 0x3F3504F3;
    const bool tiny = Precise && x < least_normal;
    const float raised = x * 0x1p24f;
    const unsigned bits = bits_of(tiny ? raised : x) - root_of_half;
    exponent = float((int(bits) >> 23) - (tiny ? 24 : 0));
    return from_bits((bits & 0x7FFFFF) + root_of_half) - 1;
}

// `value` where x is positive and finite, and otherwise what every logarithm gives.
template <bool Precise> inline float log_cases(float x, float value)
{
    const bool zero = Precise ? x == 0 : x < least_normal;
    value = x < infinity ? value : x;
    value = zero ? -infinity : value;
    return x < 0 ? not_a_number : value;
}

// The logarithm to the base in which log(2) is `of_two` and log(e) is `of_e`.
inline float precise_log(float x, float of_two, float of_e)
{
    float exponent;
    const float f = split_for_log<true>(x, exponent);
    const float tail = polynomial(f, 0.087394305f, -0.1430936f, 0.14916925f, -0.16570109f, 0.19962151f, -0.25001782f,
                                  0.33333948f, -0.4999999f);
    return log_cases<true>(x, mad(exponent, of_two, mad(f * f, tail, f) * of_e));
}

// For positive, normal x.
inline float unchecked_log2(float x)
{
    float exponent;
    const float f = split_for_log<false>(x, exponent);
    const float slope = polynomial(f, -0.14570002f, 0.23684199f, -0.2500668f, 0.28671625f, -0.36008823f, 0.4809389f,
                                   -0.7213571f, 1.4426948f);
    return mad(f, slope, exponent);
}

template <bool Precise> inline float log2(float x)
{
    if constexpr (Precise)
        return precise_log(x, 1, log2_e);
    return log_cases<false>(x, unchecked_log2(x));
}

// A GPU's own logarithm misses the bound of fast::log2 by a hair, but meets those of the functions built on it.
inline float rough_log2(float x)
{
    return __tbc_on_gpu() ? __tbc_gpu_log2(x) : log2<false>(x);
}

template <bool Precise> inline float log(float x)
{
    return Precise ? precise_log(x, ln_2, 1) : rough_log2(x) * ln_2;
}

template <bool Precise> inline float log10(float x)
{
    return Precise ? precise_log(x, 0.301029996f, 0.434294482f) : rough_log2(x) * 0.301029996f;
}

// log2(x) as the sum of the result and `low`, good to 29 bits, from the series in s = f / (2 + f).
inline float long_log2(float x, float &low)
{
    const float slope = 0x1.715476p1f, slope_low = 0x1.4ae0cp-25f; // 2 / ln 2
    float exponent;
    const float f = split_for_log<true>(x, exponent), inverse = divide<false>(1, 2 + f);
    const float s = f * inverse, s_low = __builtin_fmaf(-s, f, mad(-2, s, f)) * inverse, z = s * s;
    const float head = s * slope;
    float tail = s * mad(z, polynomial(z, 0.33661857f, 0.41192162f, 0.5770789f, 0.9617967f), slope_low);
    tail += mad(s_low, mad(z, slope, slope), __builtin_fmaf(s, slope, -head));
    const float sum = exponent + head;
    tail += head - (sum - exponent);
    const float high = sum + tail;
    low = tail - (high - sum);
    return log_cases<true>(x, high);
}

// 2^(y * log2(x)), which is NaN for negative x, 0^0, 1^infinity and infinity^0.
template <bool Precise> inline float powr(float x, float y)
{
    if constexpr (!Precise)
        return exp2<false>(y * rough_log2(x));
    float low;
    const float high = long_log2(x, low), product = y * high, bounded = confine(product, -160, 130);
    const float error = mad(y, low, __builtin_fmaf(y, high, -product)), rounded = bounded + rounder;
    return scaled_exp((bounded - (rounded - rounder) + (bounded == product ? error : 0)) * ln_2, rounded);
}

// x^n for n from 0 to 15.
inline float small_power(float x, int n)
{
    const float x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (n & 1 ? x : 1) * (n & 2 ? x2 : 1) * (n & 4 ? x4 : 1) * (n & 8 ? x8 : 1);
}

template <bool Precise> inline float pow(float x, float y)
{
    const bool whole = __builtin_truncf(y) == y, odd = whole & (__builtin_truncf(0.5f * y) != 0.5f * y);
    const float size = __builtin_fabsf(y);
    if (__builtin_constant_p(y) && size <= 12 && (Precise ? whole && y >= 0 : __builtin_truncf(2 * y) == 2 * y)) {
        const float power = small_power(x, int(size)) * (whole ? 1 : sqrt<false>(x));
        return y < 0 ? divide<false>(1, power) : power;
    }
    const float base = __builtin_fabsf(x), magnitude = powr<Precise>(base, y),
                negated = flip_sign(magnitude, bits_of(x));
    float value = odd ? negated : magnitude;
    value = ((x < 0) & (x > -infinity) & !whole) ? not_a_number : value;
    return ((y == 0) | (x == 1) | ((base == 1) & isinf(y))) ? 1 : value;
}

// e^a / 2 for a >= 0, finite as long as that is.
template <bool Precise> inline float half_exp(float a)
{
    const bool huge = a > 64;
    return exp<Precise>(a - (huge ? 2 : 0)) * (huge ? 3.69452805f : 0.5f);
}

template <bool Precise> inline float cosh(float x)
{
    const float e = half_exp<Precise>(__builtin_fabsf(x));
    return e + divide<Precise>(0.25f, e);
}

template <bool Precise> inline float sinh(float x)
{
    const float a = __builtin_fabsf(x), z = a * a, e = half_exp<Precise>(a);
    const float near = mad(a * z, polynomial(z, 0.00020376634f, 0.008330223f, 0.16666718f), a);
    const float far = e - divide<Precise>(0.25f, e);
    return __builtin_copysignf(a < 1 ? near : far, x);
}

template <bool Precise> inline float tanh(float x)
{
    const float a = __builtin_fabsf(x), z = a * a;
    const float near = mad(a * z, polynomial(z, 0.016437892f, -0.052672014f, 0.13320729f, -0.33332947f), a);
    const float far = 1 - divide<Precise>(2, exp2<false>(a * (2 * log2_e)) + 1);
    return __builtin_copysignf(a < 0.55f ? near : far, x);
}

// log(1 + u), with what the addition rounds away put back.
inline float log1p(float u)
{
    const float sum = 1 + u, lost = divide<false>(u - (sum - 1), sum);
    return log<true>(sum) + (u < 4 ? lost : 0);
}

// log(2a) for large a, where the inverse hyperbolic sine and cosine meet, and otherwise log(1 + u).
inline float area_log(float a, float u)
{
    const bool large = a > 0x1p24f;
    return log1p(large ? a : u) + (large ? ln_2 : 0);
}

template <bool Precise> inline float asinh(float x)
{
    const float a = __builtin_fabsf(x), z = a * a;
    return __builtin_copysignf(area_log(a, a + divide<Precise>(z, 1 + sqrt<Precise>(1 + z))), x);
}

template <bool Precise> inline float acosh(float x)
{
    const float u = x - 1, value = area_log(x, u + sqrt<Precise>(u * (x + 1)));
    return x < 1 ? not_a_number : value;
}

template <bool Precise> inline float atanh(float x)
{
    const float a = __builtin_fabsf(x);
    return flip_sign(0.5f * log1p(divide<Precise>(a + a, 1 - a)), bits_of(x));
}

} // namespace __tbc
