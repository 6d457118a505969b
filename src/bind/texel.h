// Texels to and from rows of channels in RGBA order, as they are stored: no colour is converted.
#ifndef TBC_BIND_TEXEL_H
#define TBC_BIND_TEXEL_H

#include "bind/array.h"

// How the host holds a texel. Against a normalised format, floats run from 0 (or -1) to 1.
typedef struct tbc_channels {
    tbc_number number;
    size_t count;
    bool picture; // The integers stand for 0 to 1.
} tbc_channels;

// What holds the format's channels exactly.
tbc_channels tbc_texel_channels(const tbc_pixel_format_info *format);
bool tbc_texel_is_same(const tbc_pixel_format_info *format, tbc_channels channels); // Byte for byte.

// Missing channels become 0, or 1 for alpha; extra ones are dropped. `name` is for messages.
bool tbc_texels_encode(const tbc_pixel_format_info *format, unsigned char *texels, tbc_channels channels,
                       const unsigned char *values, size_t count, const char *name, tbc_error **err);
bool tbc_texels_decode(const tbc_pixel_format_info *format, const unsigned char *texels, tbc_channels channels,
                       unsigned char *values, size_t count, const char *name, tbc_error **err);

#endif
