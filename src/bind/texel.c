#include "bind/texel.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "format/pixel_format.h"

enum { ALPHA = 3, EXPONENT_BIAS = 15, EXPONENT_BITS = 5, SHARED_DIGITS = 9 };

// Of red, green, blue and alpha, in formats whose channels share a word.
static const struct fields {
    int shift[4], bits[4];
} packings[] = {
    [TBC_PACKING_RGB10A2] = {{0, 10, 20, 30}, {10, 10, 10, 2}},
    [TBC_PACKING_BGR10A2] = {{20, 10, 0, 30}, {10, 10, 10, 2}},
    [TBC_PACKING_B5G6R5] = {{11, 5, 0}, {5, 6, 5}},
    [TBC_PACKING_A1BGR5] = {{11, 6, 1, 0}, {5, 5, 5, 1}},
    [TBC_PACKING_BGR5A1] = {{10, 5, 0, 15}, {5, 5, 5, 1}},
    [TBC_PACKING_ABGR4] = {{12, 8, 4, 0}, {4, 4, 4, 4}},
    [TBC_PACKING_RG11B10] = {{0, 11, 22}, {11, 11, 10}},
    [TBC_PACKING_RGB9E5] = {{0, 9, 18, 27}, {9, 9, 9, 5}},
    [TBC_PACKING_DEPTH_STENCIL] = {{0}, {0}},
};

typedef struct codec {
    const tbc_pixel_format_info *format;
    enum tbc_packing packing;
    const struct fields *fields; // NULL when each channel is a whole number of `stored`.
    tbc_number stored;
    tbc_channels host;
    long double host_one, stored_one[4]; // What stands for 1 on each side.
    bool scaled;
} codec;

tbc_channels tbc_texel_channels(const tbc_pixel_format_info *format)
{
    bool floating = !format->normalized && format->shaded == TBC_SCALAR_FLOAT;
    tbc_number unpacked = floating ? TBC_SCALAR_FLOAT : format->bytes == 2 ? TBC_SCALAR_UCHAR : TBC_SCALAR_USHORT;
    return (tbc_channels){format->stored ? (tbc_number)format->stored : unpacked, format->channels, false};
}

static codec make_codec(const tbc_pixel_format_info *format, tbc_channels host)
{
    codec c = {.format = format, .host = host, .stored = tbc_texel_channels(format).number};
    c.packing = TBC_LAYOUT_PACKING(tbc_pixel_format_layout(format->format));
    c.fields = packings[c.packing].bits[0] ? &packings[c.packing] : NULL;
    c.host_one = host.picture ? tbc_numbers[host.number].highest : 1;
    c.scaled = host.picture ? format->shaded == TBC_SCALAR_FLOAT && (c.fields || host.number != c.stored)
                            : format->normalized && tbc_numbers[host.number].floating;
    for (int i = 0; i < 4; i++)
        c.stored_one[i] = !format->normalized ? 1
                          : c.fields          ? (1 << c.fields->bits[i]) - 1
                                              : tbc_numbers[c.stored].highest;
    return c;
}

bool tbc_texel_is_same(const tbc_pixel_format_info *format, tbc_channels channels)
{
    return (tbc_number)format->stored == channels.number && format->channels == channels.count && !format->bgra;
}

static size_t channel_offset(const codec *c, size_t channel)
{
    return (c->format->bgra && channel < ALPHA ? 2 - channel : channel) * tbc_numbers[c->stored].size;
}

// Unsigned, with a 5-bit exponent.
static uint32_t to_small_float(double value, int digits)
{
    uint32_t infinity = 31u << digits;
    if (!isfinite(value) || value <= 0)
        return isnan(value) ? infinity | 1 : value > 0 ? infinity : 0;
    int exponent = TBC_MAX(ilogb(value), 1 - EXPONENT_BIAS);
    double code = ldexp(exponent + EXPONENT_BIAS - 1, digits) + rint(ldexp(value, digits - exponent));
    return (uint32_t)fmin(code, infinity - 1);
}

static double from_small_float(uint32_t code, int digits)
{
    int exponent = (int)(code >> digits);
    uint32_t fraction = code & ((1u << digits) - 1);
    if (exponent == 31)
        return fraction ? NAN : INFINITY;
    return ldexp(fraction | (uint32_t)(exponent > 0) << digits, TBC_MAX(exponent, 1) - EXPONENT_BIAS - digits);
}

// Turns three floats into their digits, and the fourth into the exponent that they share.
static void share_exponent(long double texel[4])
{
    const double largest = ldexp((1 << SHARED_DIGITS) - 1, 31 - EXPONENT_BIAS - SHARED_DIGITS);
    double top = ldexp(1, -EXPONENT_BIAS - 1);
    for (int i = 0; i < ALPHA; i++) {
        texel[i] = fmin(fmax((double)texel[i], 0), largest);
        top = fmax(top, (double)texel[i]);
    }
    int exponent = ilogb(top) + 1;
    exponent += rint(ldexp(top, SHARED_DIGITS - exponent)) == 1 << SHARED_DIGITS;
    for (int i = 0; i < ALPHA; i++)
        texel[i] = rint(ldexp((double)texel[i], SHARED_DIGITS - exponent));
    texel[ALPHA] = exponent + EXPONENT_BIAS;
}

// Returns the channel that does not fit, or -1.
static int put_texel(const codec *c, unsigned char *bytes, long double texel[4])
{
    uint32_t word = 0;
    if (c->packing == TBC_PACKING_RGB9E5)
        share_exponent(texel);
    for (int i = 0; c->fields && i < 4 && c->fields->bits[i]; i++) {
        uint32_t code = 0;
        if (c->packing == TBC_PACKING_RG11B10)
            code = to_small_float((double)texel[i], c->fields->bits[i] - EXPONENT_BITS);
        else if (!tbc_number_store(TBC_SCALAR_UINT, &code, texel[i]) || code >> c->fields->bits[i])
            return i;
        word |= code << c->fields->shift[i];
    }
    if (c->fields)
        memcpy(bytes, &word, c->format->bytes);
    for (uint32_t i = 0; !c->fields && i < c->format->channels; i++)
        if (!tbc_number_store(c->stored, bytes + channel_offset(c, i), texel[i]))
            return (int)i;
    return -1;
}

static long double get_channel(const codec *c, const unsigned char *bytes, size_t channel)
{
    if (!c->fields)
        return tbc_number_load(c->stored, bytes + channel_offset(c, channel));
    uint32_t word = 0;
    memcpy(&word, bytes, c->format->bytes);
    uint32_t code = word >> c->fields->shift[channel] & ((1u << c->fields->bits[channel]) - 1);
    if (c->packing == TBC_PACKING_RGB9E5)
        return ldexp(code, (int)(word >> c->fields->shift[ALPHA]) - EXPONENT_BIAS - SHARED_DIGITS);
    return c->packing == TBC_PACKING_RG11B10 ? from_small_float(code, c->fields->bits[channel] - EXPONENT_BITS) : code;
}

static bool only_moves_bytes(const codec *c)
{
    return !c->fields && !c->scaled && c->host.number == c->stored && c->packing != TBC_PACKING_A;
}

static void move_in(const codec *c, unsigned char *texels, const unsigned char *values, size_t count)
{
    size_t size = tbc_numbers[c->stored].size;
    for (size_t channel = 0; channel < c->format->channels; channel++) {
        unsigned char missing[sizeof(float)];
        tbc_number_store(c->stored, missing, channel == ALPHA ? c->stored_one[ALPHA] : 0);
        const unsigned char *from = channel < c->host.count ? values + channel * size : missing;
        size_t step = channel < c->host.count ? c->host.count * size : 0;
        unsigned char *to = texels + channel_offset(c, channel);
        for (size_t i = 0; i < count; i++, from += step, to += c->format->bytes)
            for (size_t byte = 0; byte < size; byte++)
                to[byte] = from[byte];
    }
}

static bool encode_texel(const codec *c, unsigned char *bytes, const unsigned char *values, const char *name,
                         tbc_error **err)
{
    size_t size = tbc_numbers[c->host.number].size;
    size_t first = c->packing == TBC_PACKING_A && c->host.picture ? c->host.count - 1 : 0;
    long double texel[4] = {0, 0, 0, c->stored_one[ALPHA]};
    for (size_t i = 0; first + i < c->host.count; i++) {
        texel[i] = tbc_number_load(c->host.number, values + (first + i) * size);
        if (c->scaled)
            texel[i] =
                c->format->normalized ? rintl(texel[i] * c->stored_one[i] / c->host_one) : texel[i] / c->host_one;
    }
    int misfit = put_texel(c, bytes, texel);
    return misfit < 0 ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': the value %s does not fit a channel of %s%s", name,
                    tbc_number_format(c->host.number, tbc_number_load(c->host.number, values + misfit * size)).text,
                    c->format->name, c->scaled ? ", where the float 1 is the largest" : "");
}

bool tbc_texels_encode(const tbc_pixel_format_info *format, unsigned char *texels, tbc_channels channels,
                       const unsigned char *values, size_t count, const char *name, tbc_error **err)
{
    codec c = make_codec(format, channels);
    if (only_moves_bytes(&c)) {
        move_in(&c, texels, values, count);
        return true;
    }
    size_t step = channels.count * tbc_numbers[channels.number].size;
    for (size_t i = 0; i < count; i++)
        if (!encode_texel(&c, texels + i * format->bytes, values + i * step, name, err))
            return false;
    return true;
}

bool tbc_texels_decode(const tbc_pixel_format_info *format, const unsigned char *texels, tbc_channels channels,
                       unsigned char *values, size_t count, const char *name, tbc_error **err)
{
    codec c = make_codec(format, channels);
    size_t size = tbc_numbers[channels.number].size;
    bool moves = only_moves_bytes(&c);
    for (size_t i = 0; i < count; i++, texels += format->bytes) {
        for (size_t channel = 0; channel < channels.count; channel++, values += size) {
            if (moves && channel < format->channels) {
                memcpy(values, texels + channel_offset(&c, channel), size);
                continue;
            }
            long double value = channel < format->channels ? get_channel(&c, texels, channel) : 0;
            if (c.scaled && channel < format->channels)
                value = fmaxl(value / c.stored_one[channel], -1);
            if (!tbc_number_store(channels.number, values, value))
                return tbc_fail_misfit(err, name, i, c.stored, value, channels.number);
        }
    }
    return true;
}
