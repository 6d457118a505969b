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

// Where a channel lies in a texel, in bits. A channel that the format lacks has no width.
struct field {
    uint offset, width;
};

inline field field_of(uint layout, uint channel)
{
    // A byte for each channel, red lowest.
    const uint channels = TBC_LAYOUT_CHANNELS(layout), each = 8 * TBC_LAYOUT_BYTES(layout) >> channels / 2;
    uint offsets = each * 0x03020100, widths = each * (0x01010101 & low_bits(8 * channels));
    switch (TBC_LAYOUT_PACKING(layout)) {
    case TBC_PACKING_BGRA: offsets = 0x18000810; break;
    case TBC_PACKING_A: offsets = 0, widths = 0x08000000; break;
    case TBC_PACKING_RGB10A2: offsets = 0x1E140A00, widths = 0x020A0A0A; break;
    case TBC_PACKING_BGR10A2: offsets = 0x1E000A14, widths = 0x020A0A0A; break;
    case TBC_PACKING_B5G6R5: offsets = 0x0000050B, widths = 0x00050605; break;
    case TBC_PACKING_A1BGR5: offsets = 0x0001060B, widths = 0x01050505; break;
    case TBC_PACKING_BGR5A1: offsets = 0x0F00050A, widths = 0x01050505; break;
    case TBC_PACKING_ABGR4: offsets = 0x0004080C, widths = 0x04040404; break;
    case TBC_PACKING_RG11B10: offsets = 0x00160B00, widths = 0x000A0B0B; break;
    case TBC_PACKING_RGB9E5: offsets = 0x00120900, widths = 0x00090909; break;
    case TBC_PACKING_DEPTH_STENCIL:
        offsets = TBC_LAYOUT_ENCODING(layout) == TBC_ENCODING_UINT ? 32 : 0, widths = offsets ? 8 : 32;
        break;
    }
    return {offsets >> 8 * channel & 0xFF, widths >> 8 * channel & 0xFF};
}

// S is float, or uint for the integer formats.
template <class S> inline S decode_channel(uint layout, const texel &stored, uint channel)
{
    const auto [offset, width] = field_of(layout, channel);
    if (width == 0)
        return channel == 3;
    const uint word = offset < 32 ? stored.words[0] : offset < 64 ? stored.words[1] : stored.words[channel];
    const uint bits = word >> offset % 32 & low_bits(width), encoding = TBC_LAYOUT_ENCODING(layout);
    if constexpr (__is_same(S, uint)) {
        return encoding == TBC_ENCODING_SINT ? extend_sign(bits, width) : bits;
    } else {
        if (encoding == TBC_ENCODING_FLOAT)
            return width == 32  ? from_bits(bits)
                   : width == 9 ? float(int(bits)) * power_of_two(int(word >> 27) - 24)
                                : from_small_float(bits, width);
        if (encoding == TBC_ENCODING_SNORM)
            return from_snorm(bits, width);
        const float value = from_unorm(bits, width);
        return encoding == TBC_ENCODING_SRGB && channel < 3 ? from_srgb(value) : value;
    }
}

template <class S> inline void encode_channel(uint layout, texel &stored, uint channel, S value)
{
    const auto [offset, width] = field_of(layout, channel);
    if (width == 0)
        return;
    const uint encoding = TBC_LAYOUT_ENCODING(layout);
    uint bits;
    if constexpr (__is_same(S, uint))
        bits = to_saturated(value, width, encoding == TBC_ENCODING_SINT);
    else if (encoding == TBC_ENCODING_FLOAT)
        bits = width == 32 ? bits_of(value) : to_small_float(value, width);
    else if (encoding == TBC_ENCODING_SNORM)
        bits = to_snorm(value, width);
    else
        bits = to_unorm(encoding == TBC_ENCODING_SRGB && channel < 3 ? to_srgb(value) : value, width);
    bits <<= offset % 32;
    stored.words[0] |= offset < 32 ? bits : 0;
    stored.words[1] |= offset / 32 == 1 ? bits : 0;
    stored.words[channel] |= offset >= 64 ? bits : 0;
}

template <class S> inline vec<S, 4> decode(uint layout, texel stored)
{
    return vec<S, 4>(decode_channel<S>(layout, stored, 0), decode_channel<S>(layout, stored, 1),
                     decode_channel<S>(layout, stored, 2), decode_channel<S>(layout, stored, 3));
}

template <class S> inline texel encode(uint layout, vec<S, 4> color)
{
    texel stored = {};
    if constexpr (__is_same(S, float))
        if (TBC_LAYOUT_PACKING(layout) == TBC_PACKING_RGB9E5)
            return {to_shared_exponent(color)};
    encode_channel(layout, stored, 0, color.x);
    encode_channel(layout, stored, 1, color.y);
    encode_channel(layout, stored, 2, color.z);
    encode_channel(layout, stored, 3, color.w);
    return stored;
}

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

typedef uint two_words __attribute__((ext_vector_type(2)));
typedef uint four_words __attribute__((ext_vector_type(4)));

inline texel load_texel(uint layout, place at)
{
    switch (TBC_LAYOUT_BYTES(layout)) {
    case 1: return {at.as<uchar>()};
    case 2: return {at.as<ushort>()};
    case 4: return {at.as<uint>()};
    case 8: {
        const two_words both = at.as<two_words>();
        return {both[0], both[1]};
    }
    default: {
        const four_words all = at.as<four_words>();
        return {all[0], all[1], all[2], all[3]};
    }
    }
}

inline void store_texel(uint layout, place at, texel stored)
{
    switch (TBC_LAYOUT_BYTES(layout)) {
    case 1: at.as<uchar>() = stored.words[0]; break;
    case 2: at.as<ushort>() = stored.words[0]; break;
    case 4: at.as<uint>() = stored.words[0]; break;
    case 8: at.as<two_words>() = two_words{stored.words[0], stored.words[1]}; break;
    default: at.as<four_words>() = four_words{stored.words[0], stored.words[1], stored.words[2], stored.words[3]};
    }
}

} // namespace __tbc
