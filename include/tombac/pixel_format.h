// Pixel formats, with the numbers of MTLPixelFormat.
#ifndef TOMBAC_PIXEL_FORMAT_H
#define TOMBAC_PIXEL_FORMAT_H

#include "reflection.h"

typedef enum tbc_pixel_format {
    TBC_FORMAT_DEFAULT = 0, // In a descriptor; elsewhere, no format.
    TBC_FORMAT_A8_UNORM = 1,
    TBC_FORMAT_R8_UNORM = 10,
    TBC_FORMAT_R8_UNORM_SRGB = 11,
    TBC_FORMAT_R8_SNORM = 12,
    TBC_FORMAT_R8_UINT = 13,
    TBC_FORMAT_R8_SINT = 14,
    TBC_FORMAT_R16_UNORM = 20,
    TBC_FORMAT_R16_SNORM = 22,
    TBC_FORMAT_R16_UINT = 23,
    TBC_FORMAT_R16_SINT = 24,
    TBC_FORMAT_R16_FLOAT = 25,
    TBC_FORMAT_RG8_UNORM = 30,
    TBC_FORMAT_RG8_UNORM_SRGB = 31,
    TBC_FORMAT_RG8_SNORM = 32,
    TBC_FORMAT_RG8_UINT = 33,
    TBC_FORMAT_RG8_SINT = 34,
    TBC_FORMAT_B5G6R5_UNORM = 40,
    TBC_FORMAT_A1BGR5_UNORM = 41,
    TBC_FORMAT_ABGR4_UNORM = 42,
    TBC_FORMAT_BGR5A1_UNORM = 43,
    TBC_FORMAT_R32_UINT = 53,
    TBC_FORMAT_R32_SINT = 54,
    TBC_FORMAT_R32_FLOAT = 55,
    TBC_FORMAT_RG16_UNORM = 60,
    TBC_FORMAT_RG16_SNORM = 62,
    TBC_FORMAT_RG16_UINT = 63,
    TBC_FORMAT_RG16_SINT = 64,
    TBC_FORMAT_RG16_FLOAT = 65,
    TBC_FORMAT_RGBA8_UNORM = 70,
    TBC_FORMAT_RGBA8_UNORM_SRGB = 71,
    TBC_FORMAT_RGBA8_SNORM = 72,
    TBC_FORMAT_RGBA8_UINT = 73,
    TBC_FORMAT_RGBA8_SINT = 74,
    TBC_FORMAT_BGRA8_UNORM = 80,
    TBC_FORMAT_BGRA8_UNORM_SRGB = 81,
    TBC_FORMAT_RGB10A2_UNORM = 90,
    TBC_FORMAT_RGB10A2_UINT = 91,
    TBC_FORMAT_RG11B10_FLOAT = 92,
    TBC_FORMAT_RGB9E5_FLOAT = 93,
    TBC_FORMAT_BGR10A2_UNORM = 94,
    TBC_FORMAT_RG32_UINT = 103,
    TBC_FORMAT_RG32_SINT = 104,
    TBC_FORMAT_RG32_FLOAT = 105,
    TBC_FORMAT_RGBA16_UNORM = 110,
    TBC_FORMAT_RGBA16_SNORM = 112,
    TBC_FORMAT_RGBA16_UINT = 113,
    TBC_FORMAT_RGBA16_SINT = 114,
    TBC_FORMAT_RGBA16_FLOAT = 115,
    TBC_FORMAT_RGBA32_UINT = 123,
    TBC_FORMAT_RGBA32_SINT = 124,
    TBC_FORMAT_RGBA32_FLOAT = 125,
    TBC_FORMAT_DEPTH16_UNORM = 250,
    TBC_FORMAT_DEPTH32_FLOAT = 252,
    TBC_FORMAT_STENCIL8 = 253,
    TBC_FORMAT_DEPTH32_FLOAT_STENCIL8 = 260,
} tbc_pixel_format;

// Static; later releases may append fields.
typedef struct tbc_pixel_format_info {
    tbc_pixel_format format;
    const char *name; // Metal's, in lower case: "rgba8unorm_srgb".
    uint32_t bytes;   // Of one texel.
    uint32_t channels;
    tbc_scalar stored; // The type of one channel in memory; TBC_SCALAR_NONE when channels share a word.
    tbc_scalar shaded; // What kernels see: TBC_SCALAR_FLOAT (or half), _UINT or _INT (or their short forms).
    bool normalized;   // Stored integers stand for 0 to 1, or -1 to 1.
    bool srgb;
    bool bgra; // Blue comes first in memory.
    bool depth, stencil;
} tbc_pixel_format_info;

// Each gives NULL when there is no such format.
TBC_API const tbc_pixel_format_info *tbc_pixel_format_get_info(tbc_pixel_format format);
TBC_API const tbc_pixel_format_info *tbc_pixel_format_find(const char *name); // In any case.
TBC_API const tbc_pixel_format_info *tbc_pixel_format_at(size_t index);       // Lists them, from 0.

#endif
