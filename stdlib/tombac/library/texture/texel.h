// Converts between colours and the bytes of a texel, and moves those bytes.
//
// A specialised variant knows `layout`, and every test here folds away. In the generic one the tests are uniform.
#pragma once

#include "channel.h"

namespace __tbc
{

struct texel {
    uint words[4];
};

// Where the channels lie in a texel, in bits: a byte for each, red lowest. A channel that is missing has no width.
struct fields {
    uint offsets, widths;

    uint offset(uint channel) const
    {
        return offsets >> 8 * channel & 0xFF;
    }
    uint width(uint channel) const
    {
        return widths >> 8 * channel & 0xFF;
    }
};

// In the order of tbc_packing.
inline constexpr fields packed_fields[] = {
    {},                       // RGBA
    {0x18000810, 0x08080808}, // BGRA
    {0, 0x08000000},          // A
    {0x1E140A00, 0x020A0A0A}, // RGB10A2
    {0x1E000A14, 0x020A0A0A}, // BGR10A2
    {0x0000050B, 0x00050605}, // B5G6R5
    {0x0001060B, 0x01050505}, // A1BGR5
    {0x0F00050A, 0x01050505}, // BGR5A1
    {0x0004080C, 0x04040404}, // ABGR4
    {0x00160B00, 0x000A0B0B}, // RG11B10
    {0x00120900, 0x00090909}, // RGB9E5
    {0, 32},                  // DEPTH_STENCIL
};

// S is float, or uint for the integer formats.
template <class S> inline fields fields_of(uint layout)
{
    const uint packing = TBC_LAYOUT_PACKING(layout), channels = TBC_LAYOUT_CHANNELS(layout);
    const uint each = 8 * TBC_LAYOUT_BYTES(layout) >> channels / 2;
    const fields equal = {each * 0x03020100, each * (0x01010101 & low_bits(8 * channels))}, stencil = {32, 8};
    const fields packed = __is_same(S, uint) && packing == TBC_PACKING_DEPTH_STENCIL ? stencil : packed_fields[packing];
    return packing == TBC_PACKING_RGBA ? equal : packed;
}

inline uint extract_channel(const texel &stored, fields where, uint channel)
{
    const uint offset = where.offset(channel), first = stored.words[0], second = stored.words[1];
    const uint own = stored.words[channel], word = offset < 32 ? first : offset < 64 ? second : own;
    return word >> offset % 32 & low_bits(where.width(channel));
}

inline void insert_channel(texel &stored, fields where, uint channel, uint bits)
{
    const uint offset = where.offset(channel), placed = bits << offset % 32 & (where.width(channel) ? ~0u : 0);
    stored.words[0] |= offset < 32 ? placed : 0;
    stored.words[1] |= offset / 32 == 1 ? placed : 0;
    stored.words[channel] |= offset >= 64 ? placed : 0;
}

// A vector of f(bits or value, width) for each channel.
#define __TBC_CHANNELS(S, f, v)                                                                                        \
    vec<S, 4>(f(v.x, where.width(0)), f(v.y, where.width(1)), f(v.z, where.width(2)), f(v.w, where.width(3)))

inline float4 values_of(uint layout, fields where, uint4 bits, const texel &stored)
{
    const uint encoding = TBC_LAYOUT_ENCODING(layout);
    if (TBC_LAYOUT_PACKING(layout) == TBC_PACKING_RGB9E5)
        return from_shared_exponent(stored.words[0]);
    if (encoding == TBC_ENCODING_FLOAT)
        return where.width(0) == 32 ? as_type<float4>(bits) : __TBC_CHANNELS(float, from_small_float, bits);
    if (encoding == TBC_ENCODING_SNORM)
        return __TBC_CHANNELS(float, from_snorm, bits);
    const float4 c = __TBC_CHANNELS(float, from_unorm, bits);
    return encoding == TBC_ENCODING_SRGB ? float4(from_srgb(c.x), from_srgb(c.y), from_srgb(c.z), c.w) : c;
}

inline uint4 bits_for(uint layout, fields where, float4 c)
{
    const uint encoding = TBC_LAYOUT_ENCODING(layout);
    if (encoding == TBC_ENCODING_FLOAT)
        return where.width(0) == 32 ? as_type<uint4>(c) : __TBC_CHANNELS(uint, to_small_float, c);
    if (encoding == TBC_ENCODING_SNORM)
        return __TBC_CHANNELS(uint, to_snorm, c);
    if (encoding == TBC_ENCODING_SRGB)
        c = float4(to_srgb(c.x), to_srgb(c.y), to_srgb(c.z), c.w);
    return __TBC_CHANNELS(uint, to_unorm, c);
}

inline uint4 bits_for(uint layout, fields where, uint4 c)
{
    return TBC_LAYOUT_ENCODING(layout) == TBC_ENCODING_SINT ? __TBC_CHANNELS(uint, to_sint, c)
                                                            : __TBC_CHANNELS(uint, to_uint, c);
}

template <class S> inline vec<S, 4> decode(uint layout, texel stored)
{
    const fields where = fields_of<S>(layout);
    const uint4 bits(extract_channel(stored, where, 0), extract_channel(stored, where, 1),
                     extract_channel(stored, where, 2), extract_channel(stored, where, 3));
    vec<S, 4> c;
    if constexpr (__is_same(S, uint))
        c = TBC_LAYOUT_ENCODING(layout) == TBC_ENCODING_SINT ? __TBC_CHANNELS(uint, extend_sign, bits) : bits;
    else
        c = values_of(layout, where, bits, stored);
    return vec<S, 4>(where.width(0) ? c.x : 0, where.width(1) ? c.y : 0, where.width(2) ? c.z : 0,
                     where.width(3) ? c.w : 1);
}

template <class S> inline texel encode(uint layout, vec<S, 4> color)
{
    if constexpr (__is_same(S, float))
        if (TBC_LAYOUT_PACKING(layout) == TBC_PACKING_RGB9E5)
            return {to_shared_exponent(color)};
    const fields where = fields_of<S>(layout);
    const uint4 bits = bits_for(layout, where, color);
    texel stored = {};
    insert_channel(stored, where, 0, bits.x);
    insert_channel(stored, where, 1, bits.y);
    insert_channel(stored, where, 2, bits.z);
    insert_channel(stored, where, 3, bits.w);
    return stored;
}

#undef __TBC_CHANNELS

// A texel of a 2-D slice. Its index always fits 31 bits, which spares the CPU 64-bit gathers.
struct place {
    device uchar *slice;
    uint row_bytes;
    int column, row;

    template <class T> device T &as() const
    {
        return ((device T *)slice)[row * int(row_bytes / sizeof(T)) + column];
    }
};

inline texel load_texel(uint layout, place at)
{
    switch (TBC_LAYOUT_BYTES(layout)) {
    case 1: return {at.as<uchar>()};
    case 2: return {at.as<ushort>()};
    case 4: return {at.as<uint>()};
    case 8: {
        const uint2 both = at.as<uint2>();
        return {both.x, both.y};
    }
    default: {
        const uint4 all = at.as<uint4>();
        return {all.x, all.y, all.z, all.w};
    }
    }
}

inline void store_texel(uint layout, place at, texel stored)
{
    switch (TBC_LAYOUT_BYTES(layout)) {
    case 1: at.as<uchar>() = stored.words[0]; break;
    case 2: at.as<ushort>() = stored.words[0]; break;
    case 4: at.as<uint>() = stored.words[0]; break;
    case 8: at.as<uint2>() = uint2(stored.words[0], stored.words[1]); break;
    default: at.as<uint4>() = as_type<uint4>(stored);
    }
}

} // namespace __tbc
