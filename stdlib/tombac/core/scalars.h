// The scalar types, which need no header in Metal.
#pragma once

// Without debug info, inlined code takes its caller's line, and with it the caller's maths mode.
#define __TBC_INLINE __attribute__((always_inline, nodebug))

#define NULL __null

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef _Float16 half;
typedef __bf16 bfloat;

typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
typedef ulong size_t;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef ulong uintptr_t;

template <class To, class From>
    requires(sizeof(To) == sizeof(From))
__TBC_INLINE constexpr To as_type(From value)
{
    return __builtin_bit_cast(To, value);
}

namespace metal
{
using ::as_type, ::bfloat, ::half, ::uchar, ::uint, ::ulong, ::ushort;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::intptr_t, ::ptrdiff_t, ::size_t, ::uintptr_t;
typedef decltype(nullptr) nullptr_t;
} // namespace metal

namespace __tbc
{
// clang has no conversion between half and bfloat, so casts that may need one pass their operand through this.
template <class T> __TBC_INLINE constexpr auto widen(T value)
{
    if constexpr (__is_same(T, half) || __is_same(T, bfloat))
        return float(value);
    else
        return value;
}

template <class To, class From> __TBC_INLINE constexpr To convert(From value)
{
    if constexpr (__is_same(To, half) && __is_same(From, bfloat) || __is_same(To, bfloat) && __is_same(From, half))
        return To(float(value));
    else
        return To(value);
}
} // namespace __tbc
