// <metal_integer>
#pragma once

#include "lanewise.h"
#include "scalar/bits.h"

namespace __tbc
{

template <class T> constexpr uint width_of = 8 * sizeof(T);
template <class T> using unsigned_of = unsigned_of_size<sizeof(T)>;
template <class T> constexpr T highest = T(unsigned_of<T>(-1) >> __is_signed(T));
template <class T> constexpr T lowest = T(~highest<T>);

template <class T> constexpr T saturate_to(long value)
{
    return T(value < long(lowest<T>) ? lowest<T> : value > long(highest<T>) ? highest<T> : value);
}

template <class T> inline T addsat(T a, T b)
{
    if constexpr (sizeof(T) < 4)
        return saturate_to<T>(a + b);
    else
        return __builtin_elementwise_add_sat(a, b);
}

template <class T> inline T subsat(T a, T b)
{
    if constexpr (sizeof(T) < 4)
        return saturate_to<T>(a - b);
    else
        return __builtin_elementwise_sub_sat(a, b);
}

template <class T> inline T mulhi(T a, T b)
{
    if constexpr (sizeof(T) < 8) {
        using Wide = unsigned_of_size<sizeof(T) < 4 ? 4 : 8>;
        return T(Wide(a) * Wide(b) >> width_of<T>);
    } else {
        const ulong a0 = uint(a), a1 = ulong(a) >> 32, b0 = uint(b), b1 = ulong(b) >> 32;
        const ulong middle = a1 * b0 + (a0 * b0 >> 32), other = a0 * b1 + uint(middle);
        const ulong high = a1 * b1 + (middle >> 32) + (other >> 32);
        return T(high - ulong(a < 0 ? b : 0) - ulong(b < 0 ? a : 0));
    }
}

template <class T> inline T madsat(T a, T b, T c)
{
    using U = unsigned_of<T>;
    if constexpr (sizeof(T) < 4) {
        return saturate_to<T>(long(a) * b + c);
    } else {
        const U low = U(a) * U(b) + U(c);
        const T high = T(U(mulhi(a, b)) + (low < U(c)) - (c < 0));
        return high == (T(low) < 0 ? T(-1) : 0) ? T(low) : high < 0 ? lowest<T> : highest<T>;
    }
}

template <class T> inline T reverse_bits(T a)
{
    using Wide = unsigned_of_size<sizeof(T) < 8 ? 4 : 8>;
    return T(__builtin_elementwise_bitreverse(Wide(a)) >> (width_of<Wide> - width_of<T>));
}

template <class T> inline T rotate(T a, T count)
{
    const unsigned_of<T> bits = a;
    return T(bits << (count & (width_of<T> - 1)) | bits >> (-uint(count) & (width_of<T> - 1)));
}

template <class T> inline T extract_bits(T a, uint offset, uint count)
{
    const T top = T(unsigned_of<T>(a) << (-(offset + count) & (width_of<T> - 1)));
    return count ? T(top >> (-count & (width_of<T> - 1))) : 0;
}

template <class T> inline T insert_bits(T base, T insert, uint offset, uint count)
{
    using U = unsigned_of<T>;
    offset &= width_of<T> - 1;
    const U mask = count ? U(U(-1) >> (-count & (width_of<T> - 1)) << offset) : 0;
    return T((base & ~mask) | (U(insert) << offset & mask));
}

} // namespace __tbc

namespace metal
{

// clang-format off
#define __TBC_INTEGER_FUNCTIONS(T, U)                                                                                  \
    __TBC_FUNCTION_1(T, T, abs, a < 0 ? T(-U(a)) : a)                                                                  \
    __TBC_FUNCTION_1(T, T, clz, __builtin_clzg(U(a), int(8 * sizeof a)))                                               \
    __TBC_FUNCTION_1(T, T, ctz, __builtin_ctzg(U(a), int(8 * sizeof a)))                                               \
    __TBC_FUNCTION_1(T, T, popcount, __builtin_popcountg(U(a)))                                                        \
    __TBC_FUNCTION_1(T, T, reverse_bits, __tbc::reverse_bits(a))                                                       \
    __TBC_FUNCTION_2(T, T, max, a < b ? b : a)                                                                         \
    __TBC_FUNCTION_2(T, T, min, b < a ? b : a)                                                                         \
    __TBC_FUNCTION_2(T, U, absdiff, U(max(a, b)) - U(min(a, b)))                                                       \
    __TBC_FUNCTION_2(T, T, addsat, __tbc::addsat(a, b))                                                                \
    __TBC_FUNCTION_2(T, T, subsat, __tbc::subsat(a, b))                                                                \
    __TBC_FUNCTION_2(T, T, hadd, (a & b) + ((a ^ b) >> 1))                                                             \
    __TBC_FUNCTION_2(T, T, rhadd, (a | b) - ((a ^ b) >> 1))                                                            \
    __TBC_FUNCTION_2(T, T, mulhi, __tbc::mulhi(a, b))                                                                  \
    __TBC_FUNCTION_2(T, T, rotate, __tbc::rotate(a, b))                                                                \
    __TBC_FUNCTION_3(T, T, clamp, min(max(a, b), c))                                                                   \
    __TBC_FUNCTION_3(T, T, max3, max(a, max(b, c)))                                                                    \
    __TBC_FUNCTION_3(T, T, min3, min(a, min(b, c)))                                                                    \
    __TBC_FUNCTION_3(T, T, median3, max(min(a, b), min(max(a, b), c)))                                                 \
    __TBC_FUNCTION_3(T, T, madhi, U(mulhi(a, b)) + U(c))                                                               \
    __TBC_FUNCTION_3(T, T, madsat, __tbc::madsat(a, b, c))                                                             \
    __TBC_INLINE inline T extract_bits(T a, uint offset, uint bits)                                                    \
    {                                                                                                                  \
        return __tbc::extract_bits(a, offset, bits);                                                                   \
    }                                                                                                                  \
    __TBC_INLINE inline T insert_bits(T a, T b, uint offset, uint bits)                                                \
    {                                                                                                                  \
        return __tbc::insert_bits(a, b, offset, bits);                                                                 \
    }

__TBC_INTEGER_FUNCTIONS(char, uchar)
__TBC_INTEGER_FUNCTIONS(uchar, uchar)
__TBC_INTEGER_FUNCTIONS(short, ushort)
__TBC_INTEGER_FUNCTIONS(ushort, ushort)
__TBC_INTEGER_FUNCTIONS(int, uint)
__TBC_INTEGER_FUNCTIONS(uint, uint)
__TBC_INTEGER_FUNCTIONS(long, ulong)
__TBC_INTEGER_FUNCTIONS(ulong, ulong)
#undef __TBC_INTEGER_FUNCTIONS

__TBC_FUNCTION_2(int, int, mul24, uint(a) * uint(b))
__TBC_FUNCTION_2(uint, uint, mul24, a * b)
__TBC_FUNCTION_3(int, int, mad24, uint(a) * uint(b) + uint(c))
__TBC_FUNCTION_3(uint, uint, mad24, a * b + c)

__TBC_LANEWISE_1(integers, abs)
__TBC_LANEWISE_1(integers, clz)
__TBC_LANEWISE_1(integers, ctz)
__TBC_LANEWISE_1(integers, popcount)
__TBC_LANEWISE_1(integers, reverse_bits)
__TBC_LANEWISE_2(integers, max)
__TBC_LANEWISE_2(integers, min)
__TBC_LANEWISE_2_TO(__tbc::unsigned_of<T>, integers, absdiff)
__TBC_LANEWISE_2(integers, addsat)
__TBC_LANEWISE_2(integers, subsat)
__TBC_LANEWISE_2(integers, hadd)
__TBC_LANEWISE_2(integers, rhadd)
__TBC_LANEWISE_2(integers, mulhi)
__TBC_LANEWISE_2(integers, rotate)
__TBC_LANEWISE_2(word_integers, mul24)
__TBC_LANEWISE_3(integers, clamp)
__TBC_LANEWISE_3(integers, max3)
__TBC_LANEWISE_3(integers, min3)
__TBC_LANEWISE_3(integers, median3)
__TBC_LANEWISE_3(integers, madhi)
__TBC_LANEWISE_3(integers, madsat)
__TBC_LANEWISE_3(word_integers, mad24)
// clang-format on

#define __TBC_CALL_EXTRACT(f, lane) f(a lane, offset, bits)
#define __TBC_CALL_INSERT(f, lane) f(a lane, b lane, offset, bits)

template <__TBC_DEDUCE_A, class R = __TBC_VECTOR(integers)>
__TBC_PREFERRED R extract_bits(Kind<Lanes> a, uint offset, uint bits)
{
    __TBC_RETURN_LANES(R, __TBC_CALL_EXTRACT, __tbc::extract_bits);
}

template <__TBC_DEDUCE_A, class R = __TBC_VECTOR(integers)>
__TBC_PREFERRED R insert_bits(Kind<Lanes> a, __TBC_VECTOR(integers) b, uint offset, uint bits)
{
    __TBC_RETURN_LANES(R, __TBC_CALL_INSERT, __tbc::insert_bits);
}

} // namespace metal
