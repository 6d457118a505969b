// The vector and matrix templates by name, and what generic code may ask about a type's shape.
#pragma once

#include "scalars.h"

// Metal's vectors are built in. Outside `metal`, ours cannot lead argument-dependent lookup past a user's own function.
namespace __tbc_types
{
// The length is an array bound, so that it deduces into a template parameter of any integer type.
template <class Lanes> struct vector;
// Having the vector as its argument lets a packed vector find that vector's operators.
template <class Vector> struct packed_vector;
} // namespace __tbc_types

namespace metal
{
template <class T, int Columns, int Rows = Columns> struct matrix;

template <class T, size_t N> using vec = __tbc_types::vector<T[N]>;
template <class T, size_t N> using packed_vec = __tbc_types::packed_vector<vec<T, N>>;
} // namespace metal

namespace __tbc
{
using metal::packed_vec, metal::vec;

template <class V, int... Lanes> struct swizzle;

template <class T> struct shape {
    using scalar = T;
    using unpacked = T;
    static constexpr int lanes = 1;
    static constexpr bool is_vector = false;
};

template <class T, size_t N> struct shape<__tbc_types::vector<T[N]>> {
    using scalar = T;
    using unpacked = __tbc_types::vector<T[N]>;
    static constexpr int lanes = N;
    static constexpr bool is_vector = true;
};

template <class V> struct shape<__tbc_types::packed_vector<V>> : shape<V> {
};

// These take scalars, vectors and packed vectors, without qualifiers.
template <class T> using scalar_of = typename shape<T>::scalar;
template <class T> using unpacked = typename shape<T>::unpacked;
template <class T> constexpr int lanes_of = shape<T>::lanes;

template <class V, int N>
concept vector_of = shape<V>::is_vector && shape<V>::lanes == N;

// A class that converts to a scalar, and so can fill a vector as the scalar would.
template <class S, class T>
concept stands_for_scalar = __is_class(S) && !shape<S>::is_vector && __is_convertible(const S &, T);

template <class T> struct without_space {
    using type = T;
    static constexpr int space = 0;
};
template <class T> struct without_space<device T> {
    using type = T;
    static constexpr int space = 1;
};
template <class T> struct without_space<__attribute__((opencl_global_host)) T> {
    using type = T;
    static constexpr int space = 2;
};
template <class T> struct without_space<threadgroup T> {
    using type = T;
    static constexpr int space = 3;
};

// A tbc_address_space.
template <class T> constexpr int space_of = without_space<T>::space;

// The type of a value read from a T: no reference, address space, const or volatile.
template <class T> using plain = __remove_cv(typename without_space<__remove_reference_t(T)>::type);
} // namespace __tbc

// clang builds a braced list only into a class of this name and form.
namespace std
{
template <class T> class initializer_list
{
    const T *first;
    size_t count;

  public:
    // clang-format off
    __TBC_INLINE constexpr size_t size() const { return count; }
    __TBC_INLINE constexpr T *begin() const { return const_cast<T *>(first); }
    __TBC_INLINE constexpr T *end() const { return begin() + count; }
    // clang-format on

    __TBC_INLINE constexpr T __or_zero(size_t i) const
    {
        return i < count ? first[i] : T();
    }
};
} // namespace std

namespace metal
{
using std::initializer_list;
}
