// <metal_graphics>.
#pragma once

#include "math.h"
#include "simdgroup.h"

namespace __tbc
{

template <class T> __TBC_INLINE T derivative(T a, uint b)
{
    if constexpr (shape<T>::is_vector) {
        __TBC_RETURN_LANES(T, __TBC_CALL_WITH, __tbc::derivative);
    } else {
        return T(__tbc_derivative(a, b));
    }
}

} // namespace __tbc

#define __TBC_FRAGMENT_ONLY(name)                                                                                      \
    if (!__tbc_in_fragment())                                                                                          \
    __tbc_unsupported(name " outside a fragment function")

namespace metal
{

#define __TBC_DERIVATIVE(T, f, axis)                                                                                   \
    __TBC_INLINE inline T f(T value)                                                                                   \
    {                                                                                                                  \
        __TBC_FRAGMENT_ONLY(#f);                                                                                       \
        return __tbc::derivative(value, axis);                                                                         \
    }

// clang-format off
#define __TBC_DERIVATIVES(T)                                                                                           \
    __TBC_DERIVATIVE(T, dfdx, 0) __TBC_DERIVATIVE(T, dfdy, 1)                                                          \
    __TBC_FUNCTION_1(T, T, fwidth, fabs(dfdx(a)) + fabs(dfdy(a)))

__TBC_DERIVATIVES(float)
__TBC_DERIVATIVES(half)
__TBC_LANEWISE_1(floats, dfdx)
__TBC_LANEWISE_1(floats, dfdy)
__TBC_LANEWISE_1(floats, fwidth)
// clang-format on

#undef __TBC_DERIVATIVES
#undef __TBC_DERIVATIVE

__TBC_INLINE inline void discard_fragment()
{
    __TBC_FRAGMENT_ONLY("discard_fragment");
    else __tbc_discard();
}

// Every render target has one sample, at the pixel's centre.
__TBC_INLINE inline uint get_num_samples()
{
    return 1;
}

__TBC_INLINE inline float2 get_sample_position(uint)
{
    return 0.5f;
}

} // namespace metal
