// Textures. Any thread may use one; as with buffers, wait for a command buffer before touching what it touches.
#ifndef TOMBAC_TEXTURE_H
#define TOMBAC_TEXTURE_H

#include "buffer.h"
#include "pixel_format.h"

typedef struct tbc_texture tbc_texture;

// Bits, as in MTLTextureUsage. None at all allows every use.
typedef enum tbc_texture_usage {
    TBC_USAGE_SHADER_READ = 1,
    TBC_USAGE_SHADER_WRITE = 2,
    TBC_USAGE_RENDER_TARGET = 4,
    TBC_USAGE_PIXEL_FORMAT_VIEW = 16,
} tbc_texture_usage;

#define TBC_ALL_MIP_LEVELS UINT32_MAX

typedef struct tbc_texture_desc {
    tbc_texture_type type;   // Default: 2-D.
    tbc_pixel_format format; // Default: TBC_FORMAT_RGBA8_UNORM.
    size_t width;            // Required.
    size_t height, depth;    // Default: 1; a cube's height is its width.
    size_t array_length;     // Layers, or whole cubes. Default: 1.
    uint32_t mip_levels;     // Or TBC_ALL_MIP_LEVELS. Default: 1.
    uint32_t usage;          // tbc_texture_usage bits.
    tbc_storage storage;     // Private only forbids the host's access: on a GPU all three are device memory.
    const void *contents;    // Level 0, tightly packed, to copy in whatever the storage. Default: zeros.
    // Makes a 2-D or buffer texture of one level over a buffer's memory, with its storage. The offset and the pitch are
    // multiples of the texel's size.
    tbc_buffer *buffer;
    size_t buffer_offset;
    size_t bytes_per_row; // Default: tightly packed.
    const char *label;
} tbc_texture_desc;

// The same memory under another format of the same texel size, another type, or fewer levels and slices.
typedef struct tbc_texture_view_desc {
    tbc_pixel_format format; // Default: the texture's.
    bool change_type;        // Otherwise `type` is ignored.
    tbc_texture_type type;
    uint32_t first_level, level_count; // A count of 0 means the rest.
    size_t first_slice, slice_count;   // A cube has 6 slices.
    const char *label;
} tbc_texture_view_desc;

// Owned by the texture, with defaults filled in; later releases may append fields.
typedef struct tbc_texture_info {
    tbc_texture_type type;
    tbc_pixel_format format;
    size_t width, height, depth, array_length;
    uint32_t mip_levels;
    uint32_t usage;
    tbc_storage storage;
    const char *label;
} tbc_texture_info;

// Texels of one level. In an array or a cube, z and depth count slices: 6 * layer + face. A size of all zeros reaches
// to the level's far corner, so a zeroed region, like NULL, is the whole of level 0.
typedef struct tbc_region {
    tbc_origin origin;
    tbc_size size;
    size_t level;
} tbc_region;

TBC_API tbc_texture *tbc_texture_create_sized(tbc_device *device, const tbc_texture_desc *desc, size_t desc_size,
                                              tbc_error **err);
static inline tbc_texture *tbc_texture_create(tbc_device *device, const tbc_texture_desc *desc, tbc_error **err)
{
    return tbc_texture_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_texture *tbc_texture_create_view_sized(tbc_texture *texture, const tbc_texture_view_desc *desc,
                                                   size_t desc_size, tbc_error **err);
static inline tbc_texture *tbc_texture_create_view(tbc_texture *texture, const tbc_texture_view_desc *desc,
                                                   tbc_error **err)
{
    return tbc_texture_create_view_sized(texture, desc, sizeof *desc, err);
}
TBC_API tbc_texture *tbc_texture_retain(tbc_texture *texture);
TBC_API void tbc_texture_release(tbc_texture *texture);

TBC_API tbc_device *tbc_texture_device(const tbc_texture *texture);
TBC_API const tbc_texture_info *tbc_texture_get_info(const tbc_texture *texture);
TBC_API uint64_t tbc_texture_resource_id(const tbc_texture *texture); // What an argument buffer holds for it.

// As a region counts; 0 past the end.
TBC_API tbc_size tbc_texture_level_size(const tbc_texture *texture, size_t level);

// Copy at once, without waiting for command buffers. Private textures refuse. A pitch of 0 means tightly packed.
TBC_API bool tbc_texture_write(tbc_texture *texture, const tbc_region *region, const void *bytes, size_t bytes_per_row,
                               size_t bytes_per_image, tbc_error **err);
TBC_API bool tbc_texture_read(const tbc_texture *texture, const tbc_region *region, void *bytes, size_t bytes_per_row,
                              size_t bytes_per_image, tbc_error **err);

#endif
