// The floating-point functions. math.h includes this once for each of metal, metal::fast and metal::precise.

// A function of `count` arguments that is the same in every mode. Halves go through float.
#define __TBC_EXACT(count, f, ...)                                                                                     \
    __TBC_FUNCTION_##count(float, float, f, __VA_ARGS__)                                                               \
        __TBC_HALF(__TBC_FUNCTION_##count(half, half, f, __VA_ARGS__)) __TBC_LANEWISE_##count(floats, f)

// `precise` tells whether halves need the precise form to be within their one ulp.
#define __TBC_APPROXIMATE(count, f, precise, ...)                                                                      \
    __TBC_FUNCTION_##count(float, float, f, __TBC_CHOOSE(f, __VA_ARGS__))                                              \
        __TBC_HALF(__TBC_FUNCTION_##count(half, half, f, __tbc::f<precise>(__VA_ARGS__)))                              \
            __TBC_LANEWISE_##count(floats, f)

// clang-format off
__TBC_APPROXIMATE(1, acos, false, a)
__TBC_APPROXIMATE(1, acosh, false, a)
__TBC_APPROXIMATE(1, asin, false, a)
__TBC_APPROXIMATE(1, asinh, false, a)
__TBC_APPROXIMATE(1, atan, false, a)
__TBC_APPROXIMATE(2, atan2, false, a, b)
__TBC_APPROXIMATE(1, atanh, false, a)
__TBC_APPROXIMATE(1, cos, true, a)
__TBC_APPROXIMATE(1, cosh, false, a)
__TBC_APPROXIMATE(1, cospi, false, a)
__TBC_APPROXIMATE(2, divide, true, a, b)
__TBC_APPROXIMATE(1, exp, false, a)
__TBC_APPROXIMATE(1, exp10, false, a)
__TBC_APPROXIMATE(1, exp2, false, a)
__TBC_APPROXIMATE(2, fmod, true, a, b)
__TBC_APPROXIMATE(1, log, true, a)
__TBC_APPROXIMATE(1, log10, true, a)
__TBC_APPROXIMATE(1, log2, true, a)
__TBC_APPROXIMATE(2, pow, true, a, b)
__TBC_APPROXIMATE(2, powr, true, a, b)
__TBC_APPROXIMATE(1, rsqrt, true, a)
__TBC_APPROXIMATE(1, sin, true, a)
__TBC_APPROXIMATE(1, sinh, false, a)
__TBC_APPROXIMATE(1, sinpi, false, a)
__TBC_APPROXIMATE(1, sqrt, true, a)
__TBC_APPROXIMATE(1, tan, true, a)
__TBC_APPROXIMATE(1, tanh, false, a)
__TBC_APPROXIMATE(1, tanpi, false, a)

__TBC_EXACT(1, abs, __builtin_elementwise_abs(a))
__TBC_EXACT(1, fabs, __builtin_elementwise_abs(a))
__TBC_EXACT(1, ceil, __builtin_ceilf(a))
__TBC_EXACT(1, floor, __builtin_floorf(a))
__TBC_EXACT(1, rint, __builtin_rintf(a))
__TBC_EXACT(1, round, __tbc::round(a))
__TBC_EXACT(1, trunc, __builtin_truncf(a))
__TBC_EXACT(1, fract, __tbc::fract(a, sizeof a == 4 ? 0x1.fffffep-1f : 0x1.ffcp-1f))
__TBC_EXACT(1, sign, __tbc::sign(a))
__TBC_EXACT(2, copysign, __tbc::copysign(a, b))
__TBC_EXACT(2, fdim, __tbc::fdim(a, b))
__TBC_EXACT(2, nextafter, __tbc::nextafter(a, b))
__TBC_EXACT(3, fma, __builtin_elementwise_fma(a, b, c))

__TBC_EXACT(2, fmax, __builtin_fmaxf(a, b))
__TBC_EXACT(2, fmin, __builtin_fminf(a, b))
__TBC_EXACT(3, fmax3, fmax(a, fmax(b, c)))
__TBC_EXACT(3, fmin3, fmin(a, fmin(b, c)))
__TBC_EXACT(3, fmedian3, fmax(fmin(a, b), fmin(fmax(a, b), c)))
__TBC_EXACT(2, max, fmax(a, b))
__TBC_EXACT(2, min, fmin(a, b))
__TBC_EXACT(3, max3, fmax3(a, b, c))
__TBC_EXACT(3, min3, fmin3(a, b, c))
__TBC_EXACT(3, median3, fmedian3(a, b, c))
__TBC_EXACT(3, clamp, fmin(fmax(a, b), c))
__TBC_EXACT(1, saturate, __builtin_fminf(__builtin_fmaxf(a, 0), 1))

__TBC_EXACT(2, step, b < a ? 0.0f : 1.0f)
__TBC_EXACT(3, mix, __tbc::mad(float(b) - a, c, a))
__TBC_EXACT(3, smoothstep, __tbc::hermite(saturate((float(c) - a) / (float(b) - a))))

__TBC_FUNCTION_1(float, int, ilogb, __tbc::ilogb(a))
__TBC_HALF(__TBC_FUNCTION_1(half, int, ilogb, __tbc::ilogb(a)))
__TBC_LANEWISE_1_TO(int, floats, ilogb)
// clang-format on

// The functions whose second argument is an exponent or a second result.
#define __TBC_PAIRED(T)                                                                                                \
    __TBC_INLINE inline T ldexp(T a, int b)                                                                            \
    {                                                                                                                  \
        return __tbc::ldexp(a, b);                                                                                     \
    }                                                                                                                  \
    __TBC_INLINE inline T frexp(T a, int &b)                                                                           \
    {                                                                                                                  \
        return __tbc::frexp(a, b);                                                                                     \
    }                                                                                                                  \
    __TBC_INLINE inline T modf(T a, T &b)                                                                              \
    {                                                                                                                  \
        b = trunc(a);                                                                                                  \
        return __tbc::after_point(a);                                                                                  \
    }                                                                                                                  \
    __TBC_INLINE inline T sincos(T a, T &b)                                                                            \
    {                                                                                                                  \
        b = cos(a);                                                                                                    \
        return sin(a);                                                                                                 \
    }
#define __TBC_PAIRED_LANEWISE(f, ...)                                                                                  \
    template <__TBC_DEDUCE_A, class R = __TBC_VECTOR(floats)> __TBC_PREFERRED R f(Kind<Lanes> a, __VA_ARGS__ b)        \
    {                                                                                                                  \
        __TBC_RETURN_LANES(R, __TBC_CALL_2, f);                                                                        \
    }

// clang-format off
__TBC_PAIRED(float)
__TBC_HALF(__TBC_PAIRED(half))
__TBC_PAIRED_LANEWISE(ldexp, __tbc::lanes_like<int, A>)
__TBC_PAIRED_LANEWISE(frexp, __tbc::lanes_like<int, A> &)
__TBC_PAIRED_LANEWISE(modf, __TBC_VECTOR(floats) &)
__TBC_PAIRED_LANEWISE(sincos, __TBC_VECTOR(floats) &)
// clang-format on

#undef __TBC_EXACT
#undef __TBC_APPROXIMATE
#undef __TBC_PAIRED
#undef __TBC_PAIRED_LANEWISE
