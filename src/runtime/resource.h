// Ranges of buffers and regions of textures, checked and turned into copies.
#ifndef TBC_RUNTIME_RESOURCE_H
#define TBC_RUNTIME_RESOURCE_H

#include "runtime/backend.h"

tbc_buffer *tbc_own_buffer(tbc_device *device, size_t length, const char *label, tbc_error **err); // Private.
bool tbc_buffer_check_range(const tbc_buffer *buffer, size_t offset, size_t length, tbc_error **err);
bool tbc_buffer_is_mirrored(const tbc_buffer *buffer); // Managed, with two copies that can differ.

static inline tbc_copy_side tbc_device_side(const tbc_buffer *buffer, size_t offset)
{
    return (tbc_copy_side){.address = buffer->memory.address + offset,
                           .shared = buffer->memory.storage == TBC_STORAGE_SHARED};
}

static inline tbc_copy_side tbc_host_side(const void *bytes)
{
    return (tbc_copy_side){.address = (uintptr_t)bytes, .host = true};
}

static inline tbc_copy tbc_copy_run(tbc_copy_side source, tbc_copy_side destination, size_t bytes)
{
    return (tbc_copy){.source = source, .destination = destination, .bytes = bytes, .rows = 1, .slices = 1};
}

// A box of texels in memory.
typedef struct tbc_box {
    tbc_copy_side side;
    tbc_size size;
    size_t texel_bytes;
} tbc_box;

const char *tbc_texture_type_name(tbc_texture_type type);
const char *tbc_texture_format_name(const tbc_texture *texture);
bool tbc_texture_box(const tbc_texture *texture, const tbc_region *region, tbc_box *box, tbc_error **err);

// Where one slice of a level lies in the texture's `memory`, up to its last texel.
typedef struct tbc_slice_bytes {
    size_t offset, length;
} tbc_slice_bytes;
tbc_slice_bytes tbc_texture_slice_bytes(const tbc_texture *texture, uint32_t level, size_t slice);

// One level under any type, with every usage. For the library's own kernels.
tbc_texture *tbc_texture_level_view(tbc_texture *texture, uint32_t level, tbc_texture_type type, tbc_error **err);

// Gives linear memory the pitches for `box`, where 0 means tightly packed, and says how many bytes it then spans.
bool tbc_box_linear(const tbc_box *box, size_t bytes_per_row, size_t bytes_per_image, tbc_copy_side *side, size_t *span,
                    tbc_error **err);

tbc_copy tbc_box_copy(const tbc_box *box, tbc_copy_side source, tbc_copy_side destination);

static inline bool tbc_copy_is_empty(const tbc_copy *copy)
{
    return !copy->bytes || !copy->rows || !copy->slices;
}

bool tbc_copy_now(tbc_device *device, tbc_copy copy, tbc_error **err);

// Fills `region` from host memory, whatever the storage.
bool tbc_texture_upload(tbc_texture *texture, const tbc_region *region, const void *bytes, size_t bytes_per_row,
                        size_t bytes_per_image, tbc_error **err);

#endif
