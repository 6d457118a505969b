// The built-ins of Apple's compiler that programs call to add overloads of their own.
#pragma once

#include "math.h"
#include "simdgroup.h"

// The last argument of a maths built-in.
#define __METAL_PRECISE_MATH__ 0
#define __METAL_FAST_MATH__ 1
#define __METAL_MAYBE_FAST_MATH__ (!__tbc_precise_functions())

#define __TBC_MATH_BUILTIN(f, parameters, arguments)                                                                   \
    template <class T> __TBC_INLINE T __metal_##f parameters                                                           \
    {                                                                                                                  \
        return fast ? T(metal::fast::f arguments) : T(metal::precise::f arguments);                                    \
    }
#define __TBC_MATH_1(f) __TBC_MATH_BUILTIN(f, (T a, bool fast = false), (a))
#define __TBC_MATH_2(f) __TBC_MATH_BUILTIN(f, (T a, T b, bool fast = false), (a, b))
#define __TBC_MATH_3(f) __TBC_MATH_BUILTIN(f, (T a, T b, T c, bool fast = false), (a, b, c))

#define __TBC_SIMD_BUILTIN(f)                                                                                          \
    template <class T, class... Rest> __TBC_INLINE T __metal_simd_##f(T data, Rest... rest)                            \
    {                                                                                                                  \
        return metal::simd_##f(data, rest...);                                                                         \
    }

// clang-format off
__TBC_MATH_1(acos) __TBC_MATH_1(acosh) __TBC_MATH_1(asin) __TBC_MATH_1(asinh) __TBC_MATH_1(atan) __TBC_MATH_1(atanh)
__TBC_MATH_1(ceil) __TBC_MATH_1(cos) __TBC_MATH_1(cosh) __TBC_MATH_1(cospi) __TBC_MATH_1(exp) __TBC_MATH_1(exp10)
__TBC_MATH_1(exp2) __TBC_MATH_1(fabs) __TBC_MATH_1(floor) __TBC_MATH_1(fract) __TBC_MATH_1(log) __TBC_MATH_1(log10)
__TBC_MATH_1(log2) __TBC_MATH_1(rint) __TBC_MATH_1(round) __TBC_MATH_1(rsqrt) __TBC_MATH_1(saturate) __TBC_MATH_1(sign)
__TBC_MATH_1(sin) __TBC_MATH_1(sinh) __TBC_MATH_1(sinpi) __TBC_MATH_1(sqrt) __TBC_MATH_1(tan) __TBC_MATH_1(tanh)
__TBC_MATH_1(tanpi) __TBC_MATH_1(trunc)
__TBC_MATH_2(atan2) __TBC_MATH_2(copysign) __TBC_MATH_2(divide) __TBC_MATH_2(fmax) __TBC_MATH_2(fmin) __TBC_MATH_2(fmod)
__TBC_MATH_2(nextafter) __TBC_MATH_2(pow) __TBC_MATH_2(powr)
__TBC_MATH_3(fma) __TBC_MATH_3(fmax3) __TBC_MATH_3(fmedian3) __TBC_MATH_3(fmin3)
__TBC_MATH_BUILTIN(frexp, (T a, int *exponent, bool fast = false), (a, *exponent))
__TBC_MATH_BUILTIN(ldexp, (T a, int exponent, bool fast = false), (a, exponent))

__TBC_SIMD_BUILTIN(broadcast) __TBC_SIMD_BUILTIN(broadcast_first) __TBC_SIMD_BUILTIN(shuffle)
__TBC_SIMD_BUILTIN(shuffle_xor) __TBC_SIMD_BUILTIN(shuffle_down) __TBC_SIMD_BUILTIN(shuffle_up)
__TBC_SIMD_BUILTIN(shuffle_rotate_down) __TBC_SIMD_BUILTIN(shuffle_rotate_up)
__TBC_SIMD_BUILTIN(shuffle_and_fill_down) __TBC_SIMD_BUILTIN(shuffle_and_fill_up)
__TBC_SIMD_BUILTIN(sum) __TBC_SIMD_BUILTIN(product) __TBC_SIMD_BUILTIN(min) __TBC_SIMD_BUILTIN(max)
__TBC_SIMD_BUILTIN(and) __TBC_SIMD_BUILTIN(or) __TBC_SIMD_BUILTIN(xor)
__TBC_SIMD_BUILTIN(prefix_inclusive_sum) __TBC_SIMD_BUILTIN(prefix_exclusive_sum)
__TBC_SIMD_BUILTIN(prefix_inclusive_product) __TBC_SIMD_BUILTIN(prefix_exclusive_product)
// clang-format on

__TBC_INLINE inline float __metal_simd_xor(float data)
{
    return as_type<float>(metal::simd_xor(as_type<uint>(data)));
}

#undef __TBC_SIMD_BUILTIN
#undef __TBC_MATH_3
#undef __TBC_MATH_2
#undef __TBC_MATH_1
#undef __TBC_MATH_BUILTIN

namespace metal
{
template <class T> struct __is_valid_simdgroup_type : bool_constant<__tbc::shareable<T>> {
};
} // namespace metal

// The argument only gives the result's type.
template <class T> __TBC_INLINE constexpr T __metal_get_simdgroup_size(T)
{
    return TBC_SIMD_WIDTH;
}

template <class T> __TBC_INLINE T __metal_get_thread_index_in_simdgroup(T)
{
    return __tbc::own_lane();
}
