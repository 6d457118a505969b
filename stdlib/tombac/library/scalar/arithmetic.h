// Division, roots, rounding and remainders. `Precise` chooses between metal::precise and metal::fast.
#pragma once

#include "bits.h"

namespace __tbc
{

template <bool Precise> inline float divide(float x, float y)
{
    if (!Precise && __tbc_on_gpu())
        return __nvvm_div_approx_ftz_f(x, y);
    return x / y;
}

template <bool Precise> inline float sqrt(float x)
{
    if (!Precise && __tbc_on_gpu())
        return __nvvm_sqrt_approx_ftz_f(x);
    return __builtin_sqrtf(x);
}

template <bool Precise> inline float rsqrt(float x)
{
    if constexpr (!Precise)
        return __tbc_fast_rsqrt(x);

    // One second-order step on an exact residual rounds correctly.
    const float guess = 1 / __builtin_sqrtf(x);
    const float root = x * guess, root_error = __builtin_fmaf(x, guess, -root);
    const float residual = __builtin_fmaf(-root_error, guess, __builtin_fmaf(-root, guess, 1));
    const float refined = __builtin_fmaf(guess, __builtin_fmaf(0.375f * residual, residual, 0.5f * residual), guess);
    return isnan(refined) ? guess : refined;
}

inline float round(float x)
{
    return __builtin_truncf(x + __builtin_copysignf(0x1.fffffep-2f, x));
}

inline float fract(float x, float below_one)
{
    const float fraction = x - __builtin_floorf(x);
    return fraction > below_one ? below_one : fraction;
}

inline float after_point(float x)
{
    const float fraction = x - __builtin_truncf(x);
    return __builtin_copysignf(isinf(x) ? 0 : fraction, x);
}

inline float fdim(float x, float y)
{
    const float difference = x - y;
    return x <= y ? 0 : difference;
}

inline float sign(float x)
{
    const float one = __builtin_copysignf(1, x), zero = x == 0 ? x : 0;
    return __builtin_fabsf(x) > 0 ? one : zero;
}

inline float hermite(float t)
{
    return t * t * mad(t, -2, 3);
}

// a mod b for positive numbers. Exact while the quotient is below 2^23.
template <bool Precise> inline float short_remainder(float a, float b)
{
    const float quotient = __builtin_truncf(a / b);
    // The division may have rounded up. The sign says so even if the rest is flushed to zero.
    if constexpr (Precise)
        return __builtin_fmaf(signbit(__builtin_fmaf(-quotient, b, a)) - quotient, b, a);
    const float rest = mad(-quotient, b, a), wrapped = rest + b;
    return rest < 0 ? wrapped : rest;
}

template <bool Precise> inline float fmod(float x, float y)
{
    float a = __builtin_fabsf(x);
    const float b = __builtin_fabsf(y);
    if constexpr (Precise) {
        // Long division, 20 bits at a time.
#pragma nounroll
        while (__builtin_expect((a > b * 0x1p22f) & (a < infinity) & (b > 0), false)) {
            int unused, exponent;
            frexp(a, exponent);
            a = short_remainder<true>(a, scale(frexp(b, unused), exponent - 20));
        }
    }
    const float rest = short_remainder<Precise>(a, b);
    return __builtin_copysignf(a < b ? a : rest, x);
}

} // namespace __tbc
