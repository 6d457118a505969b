// Encoders record commands. A command buffer has one open at a time, and owns it: there is nothing to release unless
// you retain it, which retains the command buffer. It follows the command buffer's rule for threads.
//
// The first mistake sticks to the command buffer, and later calls do nothing; so do calls on a NULL encoder. Recorded
// resources stay alive until the work ends, and their contents are read when it runs.
#ifndef TOMBAC_ENCODER_H
#define TOMBAC_ENCODER_H

#include "pipeline.h"
#include "queue.h"
#include "sampler.h"
#include "texture.h"

typedef struct tbc_compute_encoder tbc_compute_encoder;
typedef struct tbc_blit_encoder tbc_blit_encoder;

enum {
    TBC_BUFFER_SLOTS = 31,
    TBC_TEXTURE_SLOTS = 128,
    TBC_SAMPLER_SLOTS = 16,
    TBC_THREADGROUP_SLOTS = 31,
    TBC_MAX_SET_BYTES = 4096,
};

typedef struct tbc_compute_encoder_desc {
    bool concurrent; // Dispatches are ordered only by tbc_compute_encoder_memory_barrier.
    const char *label;
} tbc_compute_encoder_desc;

TBC_API tbc_compute_encoder *tbc_compute_encoder_begin_sized(tbc_command_buffer *commands,
                                                             const tbc_compute_encoder_desc *desc, size_t desc_size);
static inline tbc_compute_encoder *tbc_compute_encoder_begin(tbc_command_buffer *commands,
                                                             const tbc_compute_encoder_desc *desc)
{
    return tbc_compute_encoder_begin_sized(commands, desc, sizeof *desc);
}
TBC_API void tbc_compute_encoder_end(tbc_compute_encoder *encoder);
TBC_API tbc_compute_encoder *tbc_compute_encoder_retain(tbc_compute_encoder *encoder);
TBC_API void tbc_compute_encoder_release(tbc_compute_encoder *encoder);
TBC_API tbc_command_buffer *tbc_compute_encoder_command_buffer(const tbc_compute_encoder *encoder);

// State for later dispatches, in Metal's order of arguments. A NULL resource empties the slot.
TBC_API void tbc_compute_encoder_set_pipeline(tbc_compute_encoder *encoder, tbc_compute_pipeline *pipeline);
TBC_API void tbc_compute_encoder_set_buffer(tbc_compute_encoder *encoder, tbc_buffer *buffer, size_t offset,
                                            uint32_t index);
TBC_API void tbc_compute_encoder_set_buffer_offset(tbc_compute_encoder *encoder, size_t offset, uint32_t index);
TBC_API void tbc_compute_encoder_set_bytes(tbc_compute_encoder *encoder, const void *bytes, size_t length,
                                           uint32_t index); // Copies them.
TBC_API void tbc_compute_encoder_set_texture(tbc_compute_encoder *encoder, tbc_texture *texture, uint32_t index);
TBC_API void tbc_compute_encoder_set_sampler(tbc_compute_encoder *encoder, tbc_sampler *sampler, uint32_t index);
TBC_API void tbc_compute_encoder_set_threadgroup_memory_length(tbc_compute_encoder *encoder, size_t length,
                                                               uint32_t index); // Rounded up to a multiple of 16.

// Declares what kernels reach through argument buffers, which keeps it alive. `access` holds tbc_access bits.
TBC_API void tbc_compute_encoder_use_buffer(tbc_compute_encoder *encoder, tbc_buffer *buffer, uint32_t access);
TBC_API void tbc_compute_encoder_use_texture(tbc_compute_encoder *encoder, tbc_texture *texture, uint32_t access);
TBC_API void tbc_compute_encoder_use_sampler(tbc_compute_encoder *encoder, tbc_sampler *sampler);

// As in Metal, a grid with 0 on any axis runs nothing, so write {n, 1, 1}. `dispatch_threads` cuts edge groups short,
// and chooses a `group_size` that is all zeros. The indirect form reads three uint32_t counts when it runs.
TBC_API void tbc_compute_encoder_dispatch_threads(tbc_compute_encoder *encoder, tbc_size threads, tbc_size group_size);
TBC_API void tbc_compute_encoder_dispatch_threadgroups(tbc_compute_encoder *encoder, tbc_size groups,
                                                       tbc_size group_size);
TBC_API void tbc_compute_encoder_dispatch_indirect(tbc_compute_encoder *encoder, tbc_buffer *groups, size_t offset,
                                                   tbc_size group_size);
TBC_API void tbc_compute_encoder_memory_barrier(tbc_compute_encoder *encoder);

typedef struct tbc_blit_encoder_desc {
    const char *label;
} tbc_blit_encoder_desc;

TBC_API tbc_blit_encoder *tbc_blit_encoder_begin_sized(tbc_command_buffer *commands, const tbc_blit_encoder_desc *desc,
                                                       size_t desc_size);
static inline tbc_blit_encoder *tbc_blit_encoder_begin(tbc_command_buffer *commands, const tbc_blit_encoder_desc *desc)
{
    return tbc_blit_encoder_begin_sized(commands, desc, sizeof *desc);
}
TBC_API void tbc_blit_encoder_end(tbc_blit_encoder *encoder);
TBC_API tbc_blit_encoder *tbc_blit_encoder_retain(tbc_blit_encoder *encoder);
TBC_API void tbc_blit_encoder_release(tbc_blit_encoder *encoder);
TBC_API tbc_command_buffer *tbc_blit_encoder_command_buffer(const tbc_blit_encoder *encoder);

// The source comes first, and must not overlap the destination. A pitch of 0 means tightly packed.
TBC_API void tbc_blit_encoder_copy_buffer(tbc_blit_encoder *encoder, tbc_buffer *source, size_t source_offset,
                                          tbc_buffer *destination, size_t destination_offset, size_t length);
TBC_API void tbc_blit_encoder_copy_buffer_to_texture(tbc_blit_encoder *encoder, tbc_buffer *source, size_t offset,
                                                     size_t bytes_per_row, size_t bytes_per_image,
                                                     tbc_texture *destination, const tbc_region *region);
TBC_API void tbc_blit_encoder_copy_texture_to_buffer(tbc_blit_encoder *encoder, tbc_texture *source,
                                                     const tbc_region *region, tbc_buffer *destination, size_t offset,
                                                     size_t bytes_per_row, size_t bytes_per_image);

// The formats must be equal, but for sRGB. The first copies every level that both have, and needs equal sizes.
TBC_API void tbc_blit_encoder_copy_texture(tbc_blit_encoder *encoder, tbc_texture *source, tbc_texture *destination);
TBC_API void tbc_blit_encoder_copy_texture_region(tbc_blit_encoder *encoder, tbc_texture *source,
                                                  const tbc_region *region, tbc_texture *destination,
                                                  tbc_origin destination_origin, size_t destination_level);

TBC_API void tbc_blit_encoder_fill_buffer(tbc_blit_encoder *encoder, tbc_buffer *buffer, size_t offset, size_t length,
                                          uint8_t value);
TBC_API void tbc_blit_encoder_clear_texture(tbc_blit_encoder *encoder, tbc_texture *texture); // Zeroes every level.

// Fills each level from the one before, with a box filter. Integer and depth formats are refused.
TBC_API void tbc_blit_encoder_generate_mipmaps(tbc_blit_encoder *encoder, tbc_texture *texture);

// Brings the device's changes to a managed buffer over to the host. Other buffers need nothing, and get nothing.
TBC_API void tbc_blit_encoder_synchronize_buffer(tbc_blit_encoder *encoder, tbc_buffer *buffer);

#endif
