// How kernels see textures and samplers. Private, and valid as both C and Metal, like kernel_abi.h.
#ifndef TBC_FORMAT_TEXTURE_ABI_H
#define TBC_FORMAT_TEXTURE_ABI_H

#include "kernel_abi.h"

enum tbc_encoding {
    TBC_ENCODING_UNORM,
    TBC_ENCODING_SRGB,
    TBC_ENCODING_SNORM,
    TBC_ENCODING_UINT,
    TBC_ENCODING_SINT,
    TBC_ENCODING_FLOAT,
};

// Where the channels lie in a texel.
enum tbc_packing {
    TBC_PACKING_RGBA, // Equal channels in order.
    TBC_PACKING_BGRA,
    TBC_PACKING_A, // Alpha alone.
    TBC_PACKING_RGB10A2,
    TBC_PACKING_BGR10A2,
    TBC_PACKING_B5G6R5,
    TBC_PACKING_A1BGR5,
    TBC_PACKING_BGR5A1,
    TBC_PACKING_ABGR4,
    TBC_PACKING_RG11B10,
    TBC_PACKING_RGB9E5,
    TBC_PACKING_DEPTH_STENCIL, // A float, a stencil byte and three bytes of padding.
};

// A pixel format as one word, which is never 0. A specialised variant knows it at compile time.
#define TBC_LAYOUT(bytes, channels, encoding, packing) ((bytes) | (channels) << 8 | (encoding) << 12 | (packing) << 16)
#define TBC_LAYOUT_BYTES(layout) ((layout) & 0xFF)
#define TBC_LAYOUT_CHANNELS(layout) ((layout) >> 8 & 0xF)
#define TBC_LAYOUT_ENCODING(layout) ((layout) >> 12 & 0xF)
#define TBC_LAYOUT_PACKING(layout) ((layout) >> 16 & 0xF)
#define TBC_LAYOUT_HAS_HARDWARE (1 << 20) // In a record only: its `hardware` is set.

// Texel (x, y, z) lies at address + z * slice_bytes + y * row_bytes + x * bytes, where z is a volume's depth, an
// array's layer, or 6 * layer + face in a cube. `address` and both pitches are multiples of the texel's size.
typedef struct tbc_level_record {
    uint64_t address;
    uint64_t slice_bytes;
    uint32_t row_bytes;
    uint32_t width, height, depth; // `depth` is the range of z.
} tbc_level_record;

// A GPU's own sampling objects for a texture, in order. Each filters its one level linearly at normalised coordinates.
enum tbc_hardware_sampler {
    TBC_HARDWARE_CLAMP,
    TBC_HARDWARE_ZERO,
    TBC_HARDWARE_REPEAT,
    TBC_HARDWARE_MIRROR,
    TBC_HARDWARE_SAMPLERS,
};

typedef struct tbc_texture_record {
    uint32_t layout;
    uint32_t level_count;
    uint64_t hardware[TBC_HARDWARE_SAMPLERS];
    tbc_level_record levels[TBC_MAX_MIP_LEVELS];
} tbc_texture_record;

enum tbc_sampler_address {
    TBC_SAMPLER_CLAMP_TO_EDGE,
    TBC_SAMPLER_MIRROR_CLAMP_TO_EDGE,
    TBC_SAMPLER_REPEAT,
    TBC_SAMPLER_MIRRORED_REPEAT,
    TBC_SAMPLER_CLAMP_TO_ZERO,
    TBC_SAMPLER_CLAMP_TO_BORDER,
};

// The first bit of each field of a sampler's state. Zero is Metal's default in all of them.
enum tbc_sampler_field {
    TBC_SAMPLER_ADDRESS_S = 0, // 3 bits each: a tbc_sampler_address.
    TBC_SAMPLER_ADDRESS_T = 3,
    TBC_SAMPLER_ADDRESS_R = 6,
    TBC_SAMPLER_MAG_LINEAR = 9,
    TBC_SAMPLER_MIN_LINEAR = 10,
    TBC_SAMPLER_MIP_FILTER = 11, // 2 bits: none, nearest, linear.
    TBC_SAMPLER_PIXEL_COORDINATES = 13,
    TBC_SAMPLER_COMPARE = 14,    // 3 bits: passes when less (1), equal (2), greater (4).
    TBC_SAMPLER_BORDER = 17,     // 2 bits: transparent black, opaque black, opaque white.
    TBC_SAMPLER_ANISOTROPY = 19, // 4 bits: the maximum, less one.
};

typedef struct tbc_sampler_record {
    uint32_t state;
    float lod_min, lod_max;
} tbc_sampler_record;

#endif
