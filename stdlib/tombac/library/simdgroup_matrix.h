// <metal_simdgroup_matrix>. Each lane holds two neighbours in one row, in the layout that programs rely on: bits 1, 2
// and 4 of the lane give the row, and bits 0 and 3 the pair of columns.
#pragma once

#include "simdgroup.h"
#include "tensor_cores.h"

namespace __tbc
{

inline constexpr uint lane_row_bits = 0b10110, lane_column_bits = 0b01001;

__TBC_INLINE inline uint fragment_row()
{
    return (own_lane() >> 1 & 3) | (own_lane() >> 2 & 4);
}

__TBC_INLINE inline uint fragment_column()
{
    return (own_lane() << 1 & 2) | (own_lane() >> 1 & 4);
}

__TBC_INLINE constexpr uint lane_holding(uint row, uint column)
{
    return (row & 3) << 1 | (row & 4) << 2 | (column >> 1 & 1) | (column & 4) << 1;
}

// a * b + c, summed in float.
template <class A, class B> __TBC_INLINE float2 multiply_fragments(vec<A, 2> a, vec<B, 2> b, float2 c)
{
    if (has_tensor_cores<A, B>())
        return multiply_on_tensor_cores(a, b, c);
    const float a0 = a.x, a1 = a.y, b0 = b.x, b1 = b.y;
    if (!__tbc_on_gpu()) // As one call, it leaves the loops around it short enough to unroll.
        return float2(__tbc_simd_matrix_product(a0, a1, b0, b1, c.x, 0),
                      __tbc_simd_matrix_product(a0, a1, b0, b1, c.y, 1));
    const uint row = own_lane() & lane_row_bits, column = own_lane() & lane_column_bits;
#pragma unroll
    for (uint k = 0; k < 8; k++) {
        const float left = shuffle(k % 2 ? a1 : a0, row | lane_holding(0, k));
        c.x = mad(left, shuffle(b0, column | lane_holding(k, 0)), c.x);
        c.y = mad(left, shuffle(b1, column | lane_holding(k, 0)), c.y);
    }
    return c;
}

template <class T> __TBC_INLINE vec<T, 2> transpose_fragment(vec<T, 2> pair)
{
    if (__tbc_on_gpu())
        return as_type<vec<T, 2>>(__tbc_tensor_transpose(as_type<uint>(pair)));
    const uint row = fragment_row(), source = lane_holding(fragment_column(), row), word = as_type<uint>(pair);
    const uint first = shuffle(word, source) >> row % 2 * 16, second = shuffle(word, source + 2) >> row % 2 * 16;
    return as_type<vec<T, 2>>((first & 0xFFFF) | second << 16);
}

// P is an element in its address space, and `corner` the matrix's first.
template <class P> __TBC_INLINE vec<plain<P>, 2> load_fragment(const P *corner, ulong stride, bool transposed)
{
    using Pair = vec<plain<P>, 2>;
    const uint row = fragment_row(), column = fragment_column();
    if constexpr (sizeof(P) == 2) {
        // One word for both, since a CPU cannot gather anything shorter.
        uint word;
        __builtin_memcpy(&word, corner + row * stride + column, sizeof word);
        if constexpr (space_of<P> == space_of<threadgroup int>)
            word = __tbc_on_gpu() ? load_for_tensor_cores(corner, stride, row * stride + column) : word;
        return transposed ? transpose_fragment(as_type<Pair>(word)) : as_type<Pair>(word);
    } else {
        const P *first = transposed ? corner + column * stride + row : corner + row * stride + column;
        return Pair(first[0], first[transposed ? stride : 1]);
    }
}

template <class P> __TBC_INLINE void store_fragment(vec<plain<P>, 2> pair, P *corner, ulong stride, bool transposed)
{
    const uint row = fragment_row(), column = fragment_column();
    P *first = transposed ? corner + column * stride + row : corner + row * stride + column;
    first[0] = pair.x;
    first[transposed ? stride : 1] = pair.y;
}

template <class P, class T>
concept element_in_memory =
    __is_same(plain<P>, T) && (space_of<P> == space_of<device T> || space_of<P> == space_of<threadgroup T>);

} // namespace __tbc

namespace metal
{

template <class T, int Cols, int Rows = Cols> struct simdgroup_matrix {
    static_assert(Cols == 8 && Rows == 8, "a SIMD-group matrix is 8 by 8");
    static_assert(__tbc::set_of<T> & (__tbc::floats | __tbc::bfloats),
                  "a SIMD-group matrix holds half, bfloat or float");

    typedef vec<T, 2> storage_type;
    storage_type __pair;

    simdgroup_matrix() = default;

    template <class U>
        requires(__tbc::set_of<U> != 0)
    __TBC_INLINE simdgroup_matrix(U diagonal)
    {
        const uint row = __tbc::fragment_row(), column = __tbc::fragment_column();
        const T value = __tbc::convert<T>(diagonal);
        __pair = storage_type(row == column ? value : T(), row == column + 1 ? value : T());
    }

    __TBC_INLINE storage_type &thread_elements()
    {
        return __pair;
    }
    __TBC_INLINE const storage_type &thread_elements() const
    {
        return __pair;
    }
};

typedef simdgroup_matrix<half, 8> simdgroup_half8x8;
typedef simdgroup_matrix<bfloat, 8> simdgroup_bfloat8x8;
typedef simdgroup_matrix<float, 8> simdgroup_float8x8;

template <class T, int Cols, int Rows = Cols, class U>
__TBC_INLINE simdgroup_matrix<T, Cols, Rows> make_filled_simdgroup_matrix(U value)
{
    simdgroup_matrix<T, Cols, Rows> filled;
    filled.__pair = __tbc::convert<T>(value);
    return filled;
}

template <class T, __tbc::element_in_memory<T> P>
__TBC_INLINE void simdgroup_load(simdgroup_matrix<T, 8> &d, const P *source, ulong elements_per_row = 8,
                                 ulong2 origin = 0, bool transpose = false)
{
    d.__pair = __tbc::load_fragment(source + origin.y * elements_per_row + origin.x, elements_per_row, transpose);
}

template <class T, __tbc::element_in_memory<T> P>
    requires(!__is_const(P))
__TBC_INLINE void simdgroup_store(simdgroup_matrix<T, 8> a, P *target, ulong elements_per_row = 8, ulong2 origin = 0,
                                  bool transpose = false)
{
    __tbc::store_fragment(a.__pair, target + origin.y * elements_per_row + origin.x, elements_per_row, transpose);
}

template <class D, class A, class B, class C>
__TBC_INLINE void simdgroup_multiply_accumulate(simdgroup_matrix<D, 8> &d, simdgroup_matrix<A, 8> a,
                                                simdgroup_matrix<B, 8> b, simdgroup_matrix<C, 8> c)
{
    d.__pair = vec<D, 2>(__tbc::multiply_fragments(a.__pair, b.__pair, float2(c.__pair)));
}

template <class D, class A, class B>
__TBC_INLINE void simdgroup_multiply(simdgroup_matrix<D, 8> &d, simdgroup_matrix<A, 8> a, simdgroup_matrix<B, 8> b)
{
    d.__pair = vec<D, 2>(__tbc::multiply_fragments(a.__pair, b.__pair, float2(0)));
}

template <class T> __TBC_INLINE simdgroup_matrix<T, 8> operator*(simdgroup_matrix<T, 8> a, simdgroup_matrix<T, 8> b)
{
    metal::simdgroup_multiply(a, a, b);
    return a;
}

} // namespace metal
