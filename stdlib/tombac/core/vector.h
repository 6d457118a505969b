// Vectors are classes, so that casts convert values and overloads behave as in C++.
#pragma once

#include "shapes.h"

// The compound assignments and steps of something that converts to, and is assigned from, a `__value`.
#define __TBC_UPDATE(op, qualifier)                                                                                    \
    __TBC_INLINE constexpr decltype(auto) operator op##=(__value other) qualifier                                      \
    {                                                                                                                  \
        return *this = __value(*this) op other;                                                                        \
    }
#define __TBC_UPDATE_STEP(op, qualifier)                                                                               \
    __TBC_INLINE constexpr decltype(auto) operator op##op() qualifier                                                  \
    {                                                                                                                  \
        return *this = __value(*this) op __value(1);                                                                   \
    }                                                                                                                  \
    __TBC_INLINE constexpr __value operator op##op(int) qualifier                                                      \
    {                                                                                                                  \
        __value before = *this;                                                                                        \
        *this = __value(*this) op __value(1);                                                                          \
        return before;                                                                                                 \
    }
// clang-format off
#define __TBC_UPDATES(q)                                                                                               \
    __TBC_UPDATE(+, q) __TBC_UPDATE(-, q) __TBC_UPDATE(*, q) __TBC_UPDATE(/, q) __TBC_UPDATE(%, q) __TBC_UPDATE(&, q)  \
    __TBC_UPDATE(|, q) __TBC_UPDATE(^, q) __TBC_UPDATE(<<, q) __TBC_UPDATE(>>, q)                                      \
    __TBC_UPDATE_STEP(+, q) __TBC_UPDATE_STEP(-, q)
// clang-format on

namespace __tbc_types
{
#define __TBC_AS(value) __tbc::convert<T>(value)
#define __TBC_PART(Name, lanes) __tbc::vector_of<lanes> Name = vector<T[lanes]>
#define __TBC_FROM(...) template <__VA_ARGS__> __TBC_INLINE constexpr __TBC_SELF

#define __TBC_LANES 2
#define __TBC_MAKE(Result, F, op) Result(F(x, op), F(y, op))
#include "vector_class.h"

#define __TBC_LANES 3
#define __TBC_MAKE(Result, F, op) Result(F(x, op), F(y, op), F(z, op))
#include "vector_class.h"

#define __TBC_LANES 4
#define __TBC_MAKE(Result, F, op) Result(F(x, op), F(y, op), F(z, op), F(w, op))
#include "vector_class.h"

// Other lengths have no names for their lanes.
template <class T, size_t N> struct alignas(sizeof(T) << (63 - __builtin_clzl(2 * N - 1))) vector<T[N]> {
    T __lanes[N];

    template <class F> __TBC_INLINE static constexpr vector __generate(F lane)
    {
        vector result;
#pragma unroll
        for (size_t i = 0; i < N; i++)
            result.__lanes[i] = lane(i);
        return result;
    }

    vector() = default;
    __TBC_INLINE constexpr vector(T all) : vector(__generate([&](size_t) __TBC_INLINE { return all; }))
    {
    }
    template <class... Lanes>
        requires(N > 1 && sizeof...(Lanes) == N)
    __TBC_INLINE constexpr vector(Lanes... lanes) : __lanes{__TBC_AS(lanes)...}
    {
    }
    __TBC_INLINE constexpr vector(std::initializer_list<T> list)
        : vector(__generate([&](size_t i) __TBC_INLINE { return list.__or_zero(i); }))
    {
    }
    template <class U>
    __TBC_INLINE constexpr explicit vector(vector<U[N]> other)
        : vector(__generate([&](size_t i) __TBC_INLINE { return __TBC_AS(other[i]); }))
    {
    }

    template <class Self> __TBC_INLINE constexpr auto &operator[](this Self &&self, int i)
    {
        return self.__lanes[i];
    }

#define __TBC_LANES N
#define __TBC_MAKE(Result, F, op) Result::__generate([&](size_t i) __TBC_INLINE { return F(__lanes[i], op); })
#include "vector_operators.h"
#undef __TBC_LANES
#undef __TBC_MAKE
};

#undef __TBC_AS
#undef __TBC_PART
#undef __TBC_FROM
} // namespace __tbc_types

namespace __tbc
{
// Some lanes of a vector, as the target of an assignment.
template <class V, int... Lanes> struct swizzle {
    static_assert(((1 << Lanes) + ...) == ((1 << Lanes) | ...), "a swizzle that is assigned repeats a component");
    using __value = metal::vec<scalar_of<plain<V>>, sizeof...(Lanes)>;
    V &whole;

    __TBC_INLINE constexpr operator __value() const
    {
        return __value(whole[Lanes]...);
    }
    // It gives a vector, so that the result of an assignment serves wherever one does.
    __TBC_INLINE constexpr __value operator=(__value value) const
    {
        int i = 0;
        ((whole[Lanes] = value[i++]), ...);
        return value;
    }
    __TBC_INLINE constexpr __value operator=(const swizzle &other) const
    {
        return *this = __value(other);
    }
    __TBC_INLINE constexpr auto &operator[](int i) const
    {
        return whole[metal::vec<int, sizeof...(Lanes)>(Lanes...)[i]];
    }
    template <int Columns> __TBC_INLINE constexpr __value operator*=(metal::matrix<scalar_of<__value>, Columns> m) const
    {
        return *this = __value(*this) * m;
    }
    __TBC_UPDATES(const)
};
} // namespace __tbc

#define __TBC_VECTOR_NAME(name, T, N)                                                                                  \
    typedef __tbc_types::vector<T[N]> name##N;                                                                         \
    typedef __tbc_types::packed_vector<name##N> packed_##name##N;                                                      \
    namespace metal                                                                                                    \
    {                                                                                                                  \
    using ::name##N, ::packed_##name##N;                                                                               \
    }                                                                                                                  \
    static_assert(sizeof(name##N) >= sizeof(T[N])); /* Instantiates it once, in the precompiled header. */
#define __TBC_VECTOR_NAMES(T) __TBC_VECTOR_NAME(T, T, 2) __TBC_VECTOR_NAME(T, T, 3) __TBC_VECTOR_NAME(T, T, 4)

// Applies a macro to each scalar type.
// clang-format off
#define __TBC_EACH_SCALAR(F)                                                                                           \
    F(bool) F(char) F(uchar) F(short) F(ushort) F(int) F(uint) F(long) F(ulong) F(half) F(bfloat) F(float)
// clang-format on

__TBC_EACH_SCALAR(__TBC_VECTOR_NAMES)
