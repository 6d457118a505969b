// <metal_math> and <metal_common>, in their three namespaces.
#pragma once

#include "lanewise.h"
#include "scalar/exponential.h"
#include "scalar/trigonometric.h"

// __TBC_CHOOSE names the form of a function for floats, and __TBC_HALF keeps its argument where halves have forms too.
namespace metal::fast
{
#define __TBC_CHOOSE(f, ...) __tbc::f<false>(__VA_ARGS__)
#define __TBC_HALF(...)
#include "math_functions.h"
#undef __TBC_CHOOSE
} // namespace metal::fast

namespace metal::precise
{
#define __TBC_CHOOSE(f, ...) __tbc::f<true>(__VA_ARGS__)
#include "math_functions.h"
#undef __TBC_CHOOSE
#undef __TBC_HALF
} // namespace metal::precise

namespace metal
{
#define __TBC_CHOOSE(f, ...) (__tbc_precise_functions() ? __tbc::f<true>(__VA_ARGS__) : __tbc::f<false>(__VA_ARGS__))
#define __TBC_HALF(...) __VA_ARGS__
#include "math_functions.h"
#undef __TBC_CHOOSE
#undef __TBC_HALF

// A bfloat is promoted to float. clang would find the integer overloads of these just as good.
#define __TBC_PROMOTE_BFLOAT(f)                                                                                        \
    template <class... Rest>                                                                                           \
        requires(((__is_same(Rest, bfloat) || __is_same(Rest, float)) && ...) && (__is_same(Rest, bfloat) || ...))     \
    __TBC_INLINE float f(Rest... arguments)                                                                            \
    {                                                                                                                  \
        return (f)(float(arguments)...);                                                                               \
    }
// clang-format off
__TBC_PROMOTE_BFLOAT(abs) __TBC_PROMOTE_BFLOAT(min) __TBC_PROMOTE_BFLOAT(max) __TBC_PROMOTE_BFLOAT(clamp)
__TBC_PROMOTE_BFLOAT(min3) __TBC_PROMOTE_BFLOAT(max3) __TBC_PROMOTE_BFLOAT(median3)
// clang-format on
#undef __TBC_PROMOTE_BFLOAT
} // namespace metal
