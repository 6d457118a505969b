// <metal_relational>. The tests are exact in every maths mode.
#pragma once

#include "lanewise.h"
#include "scalar/bits.h"

namespace metal
{

// clang-format off
#define __TBC_TESTS(T, least_normal)                                                                                   \
    __TBC_FUNCTION_1(T, bool, isfinite, __tbc::isfinite(a))                                                            \
    __TBC_FUNCTION_1(T, bool, isinf, __tbc::isinf(a))                                                                  \
    __TBC_FUNCTION_1(T, bool, isnan, __tbc::isnan(a))                                                                  \
    __TBC_FUNCTION_1(T, bool, isnormal, isfinite(a) & (__builtin_fabsf(a) >= least_normal))                            \
    __TBC_FUNCTION_1(T, bool, signbit, as_type<__tbc::unsigned_of_size<sizeof a>>(a) >> (8 * sizeof a - 1))            \
    __TBC_FUNCTION_2(T, bool, isunordered, int(isnan(a)) | isnan(b))                                                   \
    __TBC_FUNCTION_2(T, bool, isordered, !isunordered(a, b))

__TBC_TESTS(float, 0x1p-126f)
__TBC_TESTS(half, 0x1p-14f)
__TBC_TESTS(bfloat, 0x1p-126f)
#undef __TBC_TESTS

__TBC_LANEWISE_1_TO(bool, floats | __tbc::bfloats, isfinite)
__TBC_LANEWISE_1_TO(bool, floats | __tbc::bfloats, isinf)
__TBC_LANEWISE_1_TO(bool, floats | __tbc::bfloats, isnan)
__TBC_LANEWISE_1_TO(bool, floats | __tbc::bfloats, isnormal)
__TBC_LANEWISE_1_TO(bool, floats | __tbc::bfloats, signbit)
__TBC_LANEWISE_2_TO(bool, floats | __tbc::bfloats, isunordered)
__TBC_LANEWISE_2_TO(bool, floats | __tbc::bfloats, isordered)
// clang-format on

#define __TBC_FOLD_TRUTHS(f, op)                                                                                       \
    __TBC_FUNCTION_1(bool, bool, f, a)                                                                                 \
    template <class A, class = __TBC_VECTOR(booleans)> __TBC_PREFERRED constexpr bool f(A a)                           \
    {                                                                                                                  \
        bool result = a.x op a.y;                                                                                      \
        if constexpr (__tbc::lanes_of<A> > 2)                                                                          \
            result = result op a.z;                                                                                    \
        if constexpr (__tbc::lanes_of<A> > 3)                                                                          \
            result = result op a.w;                                                                                    \
        return result;                                                                                                 \
    }
__TBC_FOLD_TRUTHS(all, &)
__TBC_FOLD_TRUTHS(any, |)
#undef __TBC_FOLD_TRUTHS

#define __TBC_SELECT(T)                                                                                                \
    __TBC_INLINE constexpr T select(T a, T b, bool c)                                                                  \
    {                                                                                                                  \
        return c ? b : a;                                                                                              \
    }
__TBC_EACH_SCALAR(__TBC_SELECT)
#undef __TBC_SELECT

template <__TBC_DEDUCE_A, class R = __TBC_VECTOR(all_scalars)>
__TBC_PREFERRED constexpr R select(Kind<Lanes> a, __TBC_VECTOR(all_scalars) b, __tbc::lanes_like<bool, A> c)
{
    __TBC_RETURN_LANES(R, __TBC_CALL_3, select);
}

template <class A> __TBC_PREFERRED constexpr auto select(__TBC_SCALAR(all_scalars) a, A b, __tbc::lanes_like<bool, A> c)
{
    return select(__TBC_VECTOR(all_scalars)(a), b, c);
}

template <class T, size_t N>
    requires(__tbc::set_of<T> != 0)
__TBC_PREFERRED constexpr vec<T, N> select(T a, T b, vec<bool, N> c)
{
    return select(vec<T, N>(a), b, c);
}

} // namespace metal
