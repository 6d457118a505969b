// <metal_geometric>. Vectors of half are worked on as floats, and rounded once.
#pragma once

#include "math.h"

namespace metal
{

template <class A> __TBC_INLINE float __dot(A a, A b)
{
    float sum = float(a.x) * b.x;
    sum = __tbc::mad(a.y, b.y, sum);
    if constexpr (__tbc::lanes_of<A> > 2)
        sum = __tbc::mad(a.z, b.z, sum);
    if constexpr (__tbc::lanes_of<A> > 3)
        sum = __tbc::mad(a.w, b.w, sum);
    return sum;
}

template <__TBC_DEDUCE_A> __TBC_PREFERRED __TBC_SCALAR(floats) dot(Kind<Lanes> a, __TBC_VECTOR(floats) b)
{
    return __dot<decltype(b)>(a, b);
}

template <class A> __TBC_PREFERRED __TBC_SCALAR(floats) length_squared(A a)
{
    return __dot(a, a);
}

template <__TBC_DEDUCE_A> __TBC_PREFERRED __TBC_SCALAR(floats) distance_squared(Kind<Lanes> a, __TBC_VECTOR(floats) b)
{
    return metal::length_squared(a - b);
}

template <__tbc::vector_of<3> A> __TBC_PREFERRED __TBC_VECTOR(floats) cross(A a, __TBC_VECTOR(floats) b)
{
    return decltype(b)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

template <__TBC_DEDUCE_A>
__TBC_PREFERRED __TBC_VECTOR(floats)
    faceforward(Kind<Lanes> normal, __TBC_VECTOR(floats) incident, __TBC_VECTOR(floats) reference)
{
    return __dot(reference, incident) < 0 ? decltype(incident)(normal) : -normal;
}

template <__TBC_DEDUCE_A>
__TBC_PREFERRED __TBC_VECTOR(floats) reflect(Kind<Lanes> incident, __TBC_VECTOR(floats) normal)
{
    return incident - normal * (2 * __dot<decltype(normal)>(normal, incident));
}

template <__TBC_DEDUCE_A>
__TBC_PREFERRED __TBC_VECTOR(floats)
    refract(Kind<Lanes> incident, __TBC_VECTOR(floats) normal, __TBC_SCALAR(floats) eta)
{
    const float cosine = __dot<decltype(normal)>(normal, incident), k = 1 - float(eta) * eta * (1 - cosine * cosine);
    return k < 0 ? decltype(normal)(0) : incident * eta - normal * (eta * cosine + sqrt(k));
}

// clang-format off
__TBC_SCALAR_FIRST_2(floats, dot)
__TBC_SCALAR_FIRST_2(floats, distance_squared)
__TBC_SCALAR_FIRST_2(floats, cross)
// clang-format on

// These take sqrt and rsqrt from the namespace that they stand in.
#define __TBC_LENGTHS                                                                                                  \
    template <class A> __TBC_PREFERRED __TBC_SCALAR(floats) length(A a)                                                \
    {                                                                                                                  \
        return (sqrt)(__dot(a, a));                                                                                    \
    }                                                                                                                  \
    template <__TBC_DEDUCE_A> __TBC_PREFERRED __TBC_SCALAR(floats) distance(Kind<Lanes> a, __TBC_VECTOR(floats) b)     \
    {                                                                                                                  \
        return (length)(a - b);                                                                                        \
    }                                                                                                                  \
    __TBC_SCALAR_FIRST_2(floats, distance)                                                                             \
    template <class A> __TBC_PREFERRED __TBC_VECTOR(floats) normalize(A a)                                             \
    {                                                                                                                  \
        return __TBC_VECTOR(floats)(__tbc::lanes_like<float, A>(a) * (rsqrt)(__dot(a, a)));                            \
    }

__TBC_LENGTHS

namespace fast
{
__TBC_LENGTHS
}

namespace precise
{
__TBC_LENGTHS
}

#undef __TBC_LENGTHS

} // namespace metal
