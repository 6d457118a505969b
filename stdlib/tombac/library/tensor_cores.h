// SIMD-group matrices on a GPU's tensor cores. Each value is one lane's pair of elements.
#pragma once

#include "simdgroup.h"

namespace __tbc
{

// Whether this device multiplies matrices of A by matrices of B there.
template <class A, class B> __TBC_INLINE bool has_tensor_cores()
{
    return __tbc_gpu_generation() >= (__is_same(A, half) && __is_same(B, half) ? 75 : 80);
}

// The cores read only the leading 11 bits of a float, so it takes two to stand for one.
struct split_float {
    uint high, low;

    __TBC_INLINE explicit split_float(uint bits)
    {
        const bool may_round_up = (bits & 0x7FFFFFFF) < 0x7F7FF000;
        high = (bits + (may_round_up ? 0x1000 : 0)) & 0xFFFFE000;
        low = as_type<uint>(as_type<float>(bits) - as_type<float>(high));
    }
};

__TBC_INLINE inline float2 multiply_floats_on_tensor_cores(uint2 a, uint2 b, float2 c)
{
    const uint upper = __tbc_tensor_transpose(b.x >> 16 | (b.y & 0xFFFF0000));
    const uint lower = __tbc_tensor_transpose((b.x & 0xFFFF) | b.y << 16);
    const split_float a0(a.x), a1(a.y), b0(upper << 16 | (lower & 0xFFFF)), b1((upper & 0xFFFF0000) | lower >> 16);
    const __tbc_floats2 most = __tbc_tensor_multiply(TBC_TENSOR_TF32, a0.high, a1.high, b0.high, b1.high, 0, 0);
    __tbc_floats2 rest = __tbc_tensor_multiply(TBC_TENSOR_TF32, a0.low, a1.low, b0.high, b1.high, 0, 0);
    rest = __tbc_tensor_multiply(TBC_TENSOR_TF32, a0.high, a1.high, b0.low, b1.low, rest.x, rest.y);
    // An infinite element has no low part, only a NaN. `c` is added here because the cores round toward zero, which
    // would build up over a long sum.
    const auto total = [](float high, float low) { return __builtin_isfinite(low) ? high + low : high; };
    return float2(c.x + total(most.x, rest.x), c.y + total(most.y, rest.y));
}

// a * b + c.
template <class A, class B> __TBC_INLINE float2 multiply_on_tensor_cores(vec<A, 2> a, vec<B, 2> b, float2 c)
{
    if constexpr (__is_same(A, B) && sizeof(A) == 2) {
        const __tbc_floats2 d =
            __tbc_tensor_multiply(__is_same(A, half) ? TBC_TENSOR_HALF : TBC_TENSOR_BFLOAT, as_type<uint>(a), 0,
                                  __tbc_tensor_transpose(as_type<uint>(b)), 0, c.x, c.y);
        return float2(d.x, d.y);
    } else {
        return multiply_floats_on_tensor_cores(as_type<uint2>(float2(a)), as_type<uint2>(float2(b)), c);
    }
}

// The lane's pair of 2-byte elements in threadgroup memory, which lies `own` elements past the matrix's first.
template <class P> __TBC_INLINE uint load_for_tensor_cores(const P *corner, ulong stride, ulong own)
{
    const uint hardware_lane = (own_lane() & 1) | (own_lane() >> 2 & 2) | (own_lane() << 1 & 4); // Its low three bits.
    return __tbc_tensor_load(corner + own, corner + hardware_lane * stride);
}

} // namespace __tbc
