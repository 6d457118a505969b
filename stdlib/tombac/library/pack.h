// <metal_pack>. A packed word is a texel.
#pragma once

#include "lanewise.h"
#include "texture/texel.h"

namespace __tbc
{

// 565 packs its first component lowest, where the pixel format has blue.
template <uint Layout> __TBC_INLINE float4 in_packed_order(float4 color)
{
    return TBC_LAYOUT_PACKING(Layout) == TBC_PACKING_B5G6R5 ? float4(color.z, color.y, color.x, 0) : color;
}

template <class V, uint Layout> __TBC_INLINE V unpack(ulong word)
{
    const float4 color = in_packed_order<Layout>(decode<float>(Layout, {uint(word), uint(word >> 32)}));
    if constexpr (lanes_of<V> == 1)
        return color.x;
    else if constexpr (lanes_of<V> == 2)
        return V(color.x, color.y);
    else if constexpr (lanes_of<V> == 3)
        return V(color.x, color.y, color.z);
    else
        return V(color);
}

template <uint Layout, class V> __TBC_INLINE ulong pack(V value)
{
    float4 color;
    if constexpr (lanes_of<V> == 2)
        color = float4(value, 0, 0);
    else if constexpr (lanes_of<V> == 3)
        color = float4(value, 0);
    else
        color = float4(value);
    const texel stored = encode(Layout, in_packed_order<Layout>(color));
    return ulong(stored.words[1]) << 32 | stored.words[0];
}

} // namespace __tbc

namespace metal
{

#define __TBC_PACK_AS(T, unpacked, packed, Word, lanes, layout)                                                        \
    __TBC_FUNCTION_1(Word, T##lanes, unpack_##unpacked##_to_##T, __tbc::unpack<T##lanes, layout>(a))                   \
    __TBC_FUNCTION_1(T##lanes, Word, pack_##T##_to_##packed, __tbc::pack<layout>(a))
#define __TBC_PACK(unpacked, packed, Word, lanes, encoding, packing)                                                   \
    __TBC_PACK_AS(float, unpacked, packed, Word, lanes,                                                                \
                  TBC_LAYOUT(sizeof(Word), lanes, TBC_ENCODING_##encoding, TBC_PACKING_##packing))                     \
    __TBC_PACK_AS(half, unpacked, packed, Word, lanes,                                                                 \
                  TBC_LAYOUT(sizeof(Word), lanes, TBC_ENCODING_##encoding, TBC_PACKING_##packing))

__TBC_PACK(unorm4x8, unorm4x8, uint, 4, UNORM, RGBA)
__TBC_PACK(snorm4x8, snorm4x8, uint, 4, SNORM, RGBA)
__TBC_PACK(unorm4x8_srgb, srgb_unorm4x8, uint, 4, SRGB, RGBA)
__TBC_PACK(unorm2x16, unorm2x16, uint, 2, UNORM, RGBA)
__TBC_PACK(snorm2x16, snorm2x16, uint, 2, SNORM, RGBA)
__TBC_PACK(unorm10a2, unorm10a2, uint, 4, UNORM, RGB10A2)
__TBC_PACK(snorm10a2, snorm10a2, uint, 4, SNORM, RGB10A2)
__TBC_PACK(unorm565, unorm565, ushort, 3, UNORM, B5G6R5)

#undef __TBC_PACK
#undef __TBC_PACK_AS

// The pixel data types: a word in memory that reads and writes as a colour.
#define __TBC_PIXEL(name, Word, channels, encoding, packing)                                                           \
    template <class T> struct name {                                                                                   \
        static constexpr uint __layout =                                                                               \
            TBC_LAYOUT(sizeof(Word), channels, TBC_ENCODING_##encoding, TBC_PACKING_##packing);                        \
        Word __word;                                                                                                   \
        name() = default;                                                                                              \
        __TBC_INLINE name(T color) : __word(__tbc::pack<__layout>(color))                                              \
        {                                                                                                              \
        }                                                                                                              \
        __TBC_INLINE operator T() const                                                                                \
        {                                                                                                              \
            return __tbc::unpack<T, __layout>(__word);                                                                 \
        }                                                                                                              \
    }

__TBC_PIXEL(r8unorm, uchar, 1, UNORM, RGBA);
__TBC_PIXEL(r8snorm, uchar, 1, SNORM, RGBA);
__TBC_PIXEL(r16unorm, ushort, 1, UNORM, RGBA);
__TBC_PIXEL(r16snorm, ushort, 1, SNORM, RGBA);
__TBC_PIXEL(rg8unorm, ushort, 2, UNORM, RGBA);
__TBC_PIXEL(rg8snorm, ushort, 2, SNORM, RGBA);
__TBC_PIXEL(rg16unorm, uint, 2, UNORM, RGBA);
__TBC_PIXEL(rg16snorm, uint, 2, SNORM, RGBA);
__TBC_PIXEL(rgba8unorm, uint, 4, UNORM, RGBA);
__TBC_PIXEL(srgba8unorm, uint, 4, SRGB, RGBA);
__TBC_PIXEL(rgba8snorm, uint, 4, SNORM, RGBA);
__TBC_PIXEL(rgba16unorm, ulong, 4, UNORM, RGBA);
__TBC_PIXEL(rgba16snorm, ulong, 4, SNORM, RGBA);
__TBC_PIXEL(rgb10a2, uint, 4, UNORM, RGB10A2);
__TBC_PIXEL(rg11b10f, uint, 3, FLOAT, RG11B10);
__TBC_PIXEL(rgb9e5, uint, 3, FLOAT, RGB9E5);
#undef __TBC_PIXEL

} // namespace metal
