#include "format/pixel_format.h"

#include <strings.h>

#include "base/numbers.h"

#define IS_SIGNED(encoding) ((encoding) == TBC_ENCODING_SNORM || (encoding) == TBC_ENCODING_SINT)
#define INTEGER_OF(bytes, prefix) ((bytes) == 1 ? prefix##CHAR : (bytes) == 2 ? prefix##SHORT : prefix##INT)
#define CHANNEL_OF(bytes, encoding)                                                                                    \
    ((encoding) == TBC_ENCODING_FLOAT ? ((bytes) == 2 ? TBC_SCALAR_HALF : TBC_SCALAR_FLOAT)                            \
     : IS_SIGNED(encoding)            ? INTEGER_OF(bytes, TBC_SCALAR_)                                                 \
                                      : INTEGER_OF(bytes, TBC_SCALAR_U))
#define ROW(id, text, size, count, encoding, packing)                                                                  \
    {.info = {.format = (id),                                                                                          \
              .name = (text),                                                                                          \
              .bytes = (size),                                                                                         \
              .channels = (count),                                                                                     \
              .stored = (packing) <= TBC_PACKING_A ? CHANNEL_OF((size) / (count), encoding) : TBC_SCALAR_NONE,         \
              .shaded = (encoding) == TBC_ENCODING_UINT   ? TBC_SCALAR_UINT                                            \
                        : (encoding) == TBC_ENCODING_SINT ? TBC_SCALAR_INT                                             \
                                                          : TBC_SCALAR_FLOAT,                                          \
              .normalized = (encoding) <= TBC_ENCODING_SNORM,                                                          \
              .srgb = (encoding) == TBC_ENCODING_SRGB,                                                                 \
              .bgra = (packing) == TBC_PACKING_BGRA,                                                                   \
              .depth = (id) >= TBC_FORMAT_DEPTH16_UNORM && (id) != TBC_FORMAT_STENCIL8,                                \
              .stencil = (id) >= TBC_FORMAT_STENCIL8},                                                                 \
     .layout = TBC_LAYOUT(size, count, encoding, packing)}

static const struct {
    tbc_pixel_format_info info;
    uint32_t layout;
} formats[] = {
    // format, name, bytes, channels, encoding, packing
    ROW(TBC_FORMAT_A8_UNORM, "a8unorm", 1, 1, TBC_ENCODING_UNORM, TBC_PACKING_A),
    ROW(TBC_FORMAT_R8_UNORM, "r8unorm", 1, 1, TBC_ENCODING_UNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R8_UNORM_SRGB, "r8unorm_srgb", 1, 1, TBC_ENCODING_SRGB, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R8_SNORM, "r8snorm", 1, 1, TBC_ENCODING_SNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R8_UINT, "r8uint", 1, 1, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R8_SINT, "r8sint", 1, 1, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R16_UNORM, "r16unorm", 2, 1, TBC_ENCODING_UNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R16_SNORM, "r16snorm", 2, 1, TBC_ENCODING_SNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R16_UINT, "r16uint", 2, 1, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R16_SINT, "r16sint", 2, 1, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R16_FLOAT, "r16float", 2, 1, TBC_ENCODING_FLOAT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG8_UNORM, "rg8unorm", 2, 2, TBC_ENCODING_UNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG8_UNORM_SRGB, "rg8unorm_srgb", 2, 2, TBC_ENCODING_SRGB, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG8_SNORM, "rg8snorm", 2, 2, TBC_ENCODING_SNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG8_UINT, "rg8uint", 2, 2, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG8_SINT, "rg8sint", 2, 2, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_B5G6R5_UNORM, "b5g6r5unorm", 2, 3, TBC_ENCODING_UNORM, TBC_PACKING_B5G6R5),
    ROW(TBC_FORMAT_A1BGR5_UNORM, "a1bgr5unorm", 2, 4, TBC_ENCODING_UNORM, TBC_PACKING_A1BGR5),
    ROW(TBC_FORMAT_ABGR4_UNORM, "abgr4unorm", 2, 4, TBC_ENCODING_UNORM, TBC_PACKING_ABGR4),
    ROW(TBC_FORMAT_BGR5A1_UNORM, "bgr5a1unorm", 2, 4, TBC_ENCODING_UNORM, TBC_PACKING_BGR5A1),
    ROW(TBC_FORMAT_R32_UINT, "r32uint", 4, 1, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R32_SINT, "r32sint", 4, 1, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_R32_FLOAT, "r32float", 4, 1, TBC_ENCODING_FLOAT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG16_UNORM, "rg16unorm", 4, 2, TBC_ENCODING_UNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG16_SNORM, "rg16snorm", 4, 2, TBC_ENCODING_SNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG16_UINT, "rg16uint", 4, 2, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG16_SINT, "rg16sint", 4, 2, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG16_FLOAT, "rg16float", 4, 2, TBC_ENCODING_FLOAT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA8_UNORM, "rgba8unorm", 4, 4, TBC_ENCODING_UNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA8_UNORM_SRGB, "rgba8unorm_srgb", 4, 4, TBC_ENCODING_SRGB, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA8_SNORM, "rgba8snorm", 4, 4, TBC_ENCODING_SNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA8_UINT, "rgba8uint", 4, 4, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA8_SINT, "rgba8sint", 4, 4, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_BGRA8_UNORM, "bgra8unorm", 4, 4, TBC_ENCODING_UNORM, TBC_PACKING_BGRA),
    ROW(TBC_FORMAT_BGRA8_UNORM_SRGB, "bgra8unorm_srgb", 4, 4, TBC_ENCODING_SRGB, TBC_PACKING_BGRA),
    ROW(TBC_FORMAT_RGB10A2_UNORM, "rgb10a2unorm", 4, 4, TBC_ENCODING_UNORM, TBC_PACKING_RGB10A2),
    ROW(TBC_FORMAT_RGB10A2_UINT, "rgb10a2uint", 4, 4, TBC_ENCODING_UINT, TBC_PACKING_RGB10A2),
    ROW(TBC_FORMAT_RG11B10_FLOAT, "rg11b10float", 4, 3, TBC_ENCODING_FLOAT, TBC_PACKING_RG11B10),
    ROW(TBC_FORMAT_RGB9E5_FLOAT, "rgb9e5float", 4, 3, TBC_ENCODING_FLOAT, TBC_PACKING_RGB9E5),
    ROW(TBC_FORMAT_BGR10A2_UNORM, "bgr10a2unorm", 4, 4, TBC_ENCODING_UNORM, TBC_PACKING_BGR10A2),
    ROW(TBC_FORMAT_RG32_UINT, "rg32uint", 8, 2, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG32_SINT, "rg32sint", 8, 2, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RG32_FLOAT, "rg32float", 8, 2, TBC_ENCODING_FLOAT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA16_UNORM, "rgba16unorm", 8, 4, TBC_ENCODING_UNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA16_SNORM, "rgba16snorm", 8, 4, TBC_ENCODING_SNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA16_UINT, "rgba16uint", 8, 4, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA16_SINT, "rgba16sint", 8, 4, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA16_FLOAT, "rgba16float", 8, 4, TBC_ENCODING_FLOAT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA32_UINT, "rgba32uint", 16, 4, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA32_SINT, "rgba32sint", 16, 4, TBC_ENCODING_SINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_RGBA32_FLOAT, "rgba32float", 16, 4, TBC_ENCODING_FLOAT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_DEPTH16_UNORM, "depth16unorm", 2, 1, TBC_ENCODING_UNORM, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_DEPTH32_FLOAT, "depth32float", 4, 1, TBC_ENCODING_FLOAT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_STENCIL8, "stencil8", 1, 1, TBC_ENCODING_UINT, TBC_PACKING_RGBA),
    ROW(TBC_FORMAT_DEPTH32_FLOAT_STENCIL8, "depth32float_stencil8", 8, 1, TBC_ENCODING_FLOAT,
        TBC_PACKING_DEPTH_STENCIL),
};

static size_t index_of(tbc_pixel_format format)
{
    size_t index = 0;
    while (index < TBC_COUNT(formats) && formats[index].info.format != format)
        index++;
    return index;
}

const tbc_pixel_format_info *tbc_pixel_format_at(size_t index)
{
    return index < TBC_COUNT(formats) ? &formats[index].info : NULL;
}

const tbc_pixel_format_info *tbc_pixel_format_get_info(tbc_pixel_format format)
{
    return tbc_pixel_format_at(index_of(format));
}

const tbc_pixel_format_info *tbc_pixel_format_find(const char *name)
{
    for (size_t i = 0; name && i < TBC_COUNT(formats); i++)
        if (strcasecmp(formats[i].info.name, name) == 0)
            return &formats[i].info;
    return NULL;
}

uint32_t tbc_pixel_format_layout(tbc_pixel_format format)
{
    size_t index = index_of(format);
    return index < TBC_COUNT(formats) ? formats[index].layout : 0;
}
