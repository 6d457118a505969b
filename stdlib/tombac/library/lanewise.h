// Extends scalar functions to vectors.
//
// Metal has an overload for every vector type. Here a few templates stand for them, which is much quicker to compile,
// and they accept the same calls: one argument, packed or not, gives the type, and the others convert to it.
#pragma once

#include "../core.h"

namespace __tbc
{

// Sets of scalar types.
enum : unsigned {
    floats = 1, // half and float
    bfloats = 2,
    short_integers = 4,
    word_integers = 8,
    long_integers = 16,
    booleans = 32,
    integers = short_integers | word_integers | long_integers,
    all_scalars = floats | bfloats | integers | booleans,
};

template <class T>
constexpr unsigned set_of = __is_same(T, bool)       ? booleans
                            : __is_same(T, bfloat)   ? bfloats
                            : __is_floating_point(T) ? floats
                            : !__is_integral(T)      ? 0
                            : sizeof(T) < 4          ? short_integers
                            : sizeof(T) == 4         ? word_integers
                                                     : long_integers;

// Has members only when A is a vector, packed or not, of one of the scalar types in `Set`.
template <unsigned Set, class A> struct vector_in {
};
template <unsigned Set, class T, size_t N>
    requires((set_of<T> & Set) != 0)
struct vector_in<Set, __tbc_types::vector<T[N]>> {
    using vector = __tbc_types::vector<T[N]>;
    using scalar = T;
    template <class U> using with = __tbc_types::vector<U[N]>;
};
template <unsigned Set, class V> struct vector_in<Set, __tbc_types::packed_vector<V>> : vector_in<Set, V> {
};

template <unsigned Set, class A> using vector_for = typename vector_in<Set, A>::vector;
template <unsigned Set, class A> using scalar_for = typename vector_in<Set, A>::scalar;
template <class U, class A> using lanes_like = typename vector_in<all_scalars, A>::template with<U>;

} // namespace __tbc

// Metal's overloads are not templates, so they win over a program's template of the same name. This does the same.
#define __TBC_PREFERRED __TBC_INLINE __attribute__((enable_if(true, "")))

// A first parameter of type Kind<Lanes>, unlike one of type A, is no less specialised than a program's f(T, T).
#define __TBC_DEDUCE_A template <class> class Kind, class Lanes, class A = Kind<Lanes>

// Returns a `Result` whose lanes are CALL(f, .x), CALL(f, .y) and so on.
#define __TBC_RETURN_LANES(Result, CALL, f)                                                                            \
    if constexpr (__tbc::lanes_of<Result> == 2)                                                                        \
        return Result(CALL(f, .x), CALL(f, .y));                                                                       \
    else if constexpr (__tbc::lanes_of<Result> == 3)                                                                   \
        return Result(CALL(f, .x), CALL(f, .y), CALL(f, .z));                                                          \
    else if constexpr (__tbc::lanes_of<Result> == 4)                                                                   \
        return Result(CALL(f, .x), CALL(f, .y), CALL(f, .z), CALL(f, .w));                                             \
    else                                                                                                               \
        return Result::__generate([&](size_t i) __TBC_INLINE { return CALL(f, [i]); })

// The parentheses keep the lookup in the function's own namespace.
#define __TBC_CALL_1(f, lane) (f)(a lane)
#define __TBC_CALL_2(f, lane) (f)(a lane, b lane)
#define __TBC_CALL_3(f, lane) (f)(a lane, b lane, c lane)
#define __TBC_CALL_WITH(f, lane) f(a lane, b) // The same `b` for every lane.

#define __TBC_VECTOR(set) __tbc::vector_for<__tbc::set, A>
#define __TBC_SCALAR(set) __tbc::scalar_for<__tbc::set, A>

// The forms of a function whose first arguments are scalars.
#define __TBC_SCALAR_FIRST_2(set, f)                                                                                   \
    template <class A> __TBC_PREFERRED auto f(__TBC_SCALAR(set) a, A b)                                                \
    {                                                                                                                  \
        return (f)(__TBC_VECTOR(set)(a), b);                                                                           \
    }
#define __TBC_SCALAR_FIRST_3(set, f)                                                                                   \
    template <class A> __TBC_PREFERRED auto f(__TBC_SCALAR(set) a, A b, __TBC_VECTOR(set) c)                           \
    {                                                                                                                  \
        return (f)(__TBC_VECTOR(set)(a), b, c);                                                                        \
    }                                                                                                                  \
    template <class A> __TBC_PREFERRED auto f(__TBC_SCALAR(set) a, __TBC_SCALAR(set) b, A c)                           \
    {                                                                                                                  \
        return (f)(__TBC_VECTOR(set)(a), b, c);                                                                        \
    }

// The vector forms of `f`, whose lanes become `Result`s. The scalar forms must be declared first.
#define __TBC_LANEWISE_1_TO(Result, set, f)                                                                            \
    template <class A, class T = __TBC_SCALAR(set), class R = __tbc::lanes_like<Result, A>>                            \
    __TBC_PREFERRED __tbc::lanes_like<Result, __TBC_VECTOR(set)> f(A a)                                                \
    {                                                                                                                  \
        __TBC_RETURN_LANES(R, __TBC_CALL_1, f);                                                                        \
    }
#define __TBC_LANEWISE_2_TO(Result, set, f)                                                                            \
    template <__TBC_DEDUCE_A, class T = __TBC_SCALAR(set), class R = __tbc::lanes_like<Result, A>>                     \
    __TBC_PREFERRED R f(Kind<Lanes> a, __TBC_VECTOR(set) b)                                                            \
    {                                                                                                                  \
        __TBC_RETURN_LANES(R, __TBC_CALL_2, f);                                                                        \
    }                                                                                                                  \
    __TBC_SCALAR_FIRST_2(set, f)

#define __TBC_LANEWISE_1(set, f) __TBC_LANEWISE_1_TO(T, set, f)
#define __TBC_LANEWISE_2(set, f) __TBC_LANEWISE_2_TO(T, set, f)
#define __TBC_LANEWISE_3(set, f)                                                                                       \
    template <__TBC_DEDUCE_A, class R = __TBC_VECTOR(set)>                                                             \
    __TBC_PREFERRED R f(Kind<Lanes> a, __TBC_VECTOR(set) b, __TBC_VECTOR(set) c)                                       \
    {                                                                                                                  \
        __TBC_RETURN_LANES(R, __TBC_CALL_3, f);                                                                        \
    }                                                                                                                  \
    __TBC_SCALAR_FIRST_3(set, f)

// Scalar functions of a, b and c.
#define __TBC_FUNCTION_1(T, Result, f, ...)                                                                            \
    __TBC_INLINE constexpr Result f(T a)                                                                               \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
#define __TBC_FUNCTION_2(T, Result, f, ...)                                                                            \
    __TBC_INLINE constexpr Result f(T a, T b)                                                                          \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
#define __TBC_FUNCTION_3(T, Result, f, ...)                                                                            \
    __TBC_INLINE constexpr Result f(T a, T b, T c)                                                                     \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
