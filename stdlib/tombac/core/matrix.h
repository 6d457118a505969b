// Matrices: columns of vectors.
#pragma once

#include "vector.h"

#define __TBC_EACH_COLUMN(c, count) _Pragma("unroll") for (int c = 0; c < (count); c++)

namespace metal
{
template <class T, int Columns, int Rows> struct matrix {
    using __column = vec<T, Rows>;
    using __row = vec<T, Columns>;
    __column columns[Columns];

    matrix() = default;

    __TBC_INLINE constexpr matrix(T diagonal) : columns{}
    {
        __TBC_EACH_COLUMN (c, Columns < Rows ? Columns : Rows)
            columns[c][c] = diagonal;
    }

    // clang-format off
    __TBC_INLINE constexpr matrix(__column a, __column b) requires(Columns == 2) : columns{a, b} {}
    __TBC_INLINE constexpr matrix(__column a, __column b, __column c) requires(Columns == 3) : columns{a, b, c} {}
    __TBC_INLINE constexpr matrix(__column a, __column b, __column c, __column d) requires(Columns == 4)
        : columns{a, b, c, d} {}
    // clang-format on

    template <class... Values>
        requires(sizeof...(Values) == Columns * Rows && (!__tbc::shape<Values>::is_vector && ...))
    __TBC_INLINE constexpr matrix(Values... values) : columns{}
    {
        int i = 0;
        ((columns[i / Rows][i % Rows] = __tbc::convert<T>(values), i++), ...);
    }

    template <class U> __TBC_INLINE constexpr explicit matrix(matrix<U, Columns, Rows> other) : columns{}
    {
        __TBC_EACH_COLUMN (c, Columns)
            columns[c] = __column(other.columns[c]);
    }

    template <class Self> __TBC_INLINE constexpr auto &operator[](this Self &&self, int c)
    {
        return self.columns[c];
    }

#define __TBC_BY_COLUMN(expression)                                                                                    \
    {                                                                                                                  \
        __TBC_EACH_COLUMN (c, Columns)                                                                                 \
            m.columns[c] = expression;                                                                                 \
        return m;                                                                                                      \
    }
#define __TBC_MATRIX_UPDATE(op, Operand)                                                                               \
    __TBC_INLINE constexpr matrix &operator op##=(Operand other)                                                       \
    {                                                                                                                  \
        return *this = *this op other;                                                                                 \
    }
    // clang-format off
    __TBC_INLINE friend constexpr matrix operator+(matrix m, matrix n) __TBC_BY_COLUMN(m.columns[c] + n.columns[c])
    __TBC_INLINE friend constexpr matrix operator-(matrix m, matrix n) __TBC_BY_COLUMN(m.columns[c] - n.columns[c])
    __TBC_INLINE friend constexpr matrix operator-(matrix m) __TBC_BY_COLUMN(-m.columns[c])
    __TBC_INLINE friend constexpr matrix operator*(matrix m, T s) __TBC_BY_COLUMN(m.columns[c] * s)
    __TBC_INLINE friend constexpr matrix operator*(T s, matrix m) __TBC_BY_COLUMN(s * m.columns[c])
    __TBC_INLINE friend constexpr matrix operator/(matrix m, T s) __TBC_BY_COLUMN(m.columns[c] / s)
    __TBC_MATRIX_UPDATE(+, matrix)
    __TBC_MATRIX_UPDATE(-, matrix)
    __TBC_MATRIX_UPDATE(*, T)
    __TBC_MATRIX_UPDATE(/, T)
    using __square = matrix<T, Columns, Columns>;
    __TBC_MATRIX_UPDATE(*, const __square &)
    // clang-format on
#undef __TBC_BY_COLUMN
#undef __TBC_MATRIX_UPDATE

    __TBC_INLINE friend constexpr __column operator*(matrix m, __row v)
    {
        __column sum = m.columns[0] * v[0];
        __TBC_EACH_COLUMN (c, Columns - 1)
            sum += m.columns[c + 1] * v[c + 1];
        return sum;
    }

    __TBC_INLINE friend constexpr __row operator*(__column v, matrix m)
    {
        __row result{};
        __TBC_EACH_COLUMN (c, Columns) {
            __column products = v * m.columns[c];
            result[c] = products[0];
            __TBC_EACH_COLUMN (r, Rows - 1)
                result[c] += products[r + 1];
        }
        return result;
    }

    template <int K> __TBC_INLINE friend constexpr matrix<T, K, Rows> operator*(matrix m, matrix<T, K, Columns> n)
    {
        matrix<T, K, Rows> result{};
        __TBC_EACH_COLUMN (c, K)
            result.columns[c] = m * n.columns[c];
        return result;
    }
};

template <class V, class T, int N>
    requires(__tbc::vector_of<__tbc::plain<V>, N>)
__TBC_INLINE constexpr V &operator*=(V &v, matrix<T, N, N> m)
{
    v = vec<T, N>(v) * m;
    return v;
}

template <class T, int Columns, int Rows>
__TBC_INLINE constexpr matrix<T, Rows, Columns> transpose(matrix<T, Columns, Rows> m)
{
    matrix<T, Rows, Columns> result{};
    __TBC_EACH_COLUMN (c, Columns)
        __TBC_EACH_COLUMN (r, Rows)
            result[r][c] = m[c][r];
    return result;
}

template <class T> __TBC_INLINE constexpr T determinant(matrix<T, 2, 2> m)
{
    return m[0].x * m[1].y - m[1].x * m[0].y;
}

template <class T> __TBC_INLINE constexpr T determinant(matrix<T, 3, 3> m)
{
    vec<T, 3> terms = m[0] * (m[1].yzx * m[2].zxy - m[1].zxy * m[2].yzx);
    return terms.x + terms.y + terms.z;
}

// By the 2x2 minors of the first two columns and their complements in the last two.
template <class T> __TBC_INLINE constexpr T determinant(matrix<T, 4, 4> m)
{
    vec<T, 3> left_with_x = m[0].x * m[1].yzw - m[1].x * m[0].yzw;
    vec<T, 3> right_with_x = m[2].x * m[3].yzw - m[3].x * m[2].yzw;
    vec<T, 3> left_rest = m[0].zwy * m[1].wyz - m[1].zwy * m[0].wyz;
    vec<T, 3> right_rest = m[2].zwy * m[3].wyz - m[3].zwy * m[2].wyz;
    vec<T, 3> terms = left_with_x * right_rest + right_with_x * left_rest;
    return terms.x + terms.y + terms.z;
}

#define __TBC_MATRIX_NAMES_OF(T, C)                                                                                    \
    typedef matrix<T, C, 2> T##C##x2;                                                                                  \
    typedef matrix<T, C, 3> T##C##x3;                                                                                  \
    typedef matrix<T, C, 4> T##C##x4;
#define __TBC_MATRIX_NAMES(T) __TBC_MATRIX_NAMES_OF(T, 2) __TBC_MATRIX_NAMES_OF(T, 3) __TBC_MATRIX_NAMES_OF(T, 4)
__TBC_MATRIX_NAMES(half)
__TBC_MATRIX_NAMES(float)
} // namespace metal
