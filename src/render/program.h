// A render pipeline apart from its device: how the two functions, the vertex buffers and the targets fit together, and
// the kernels that this makes.
#ifndef TBC_RENDER_PROGRAM_H
#define TBC_RENDER_PROGRAM_H

#include "render/parameters.h"
#include "runtime/object.h"

// Start with just `desc`, whose functions are set. One of them may be missing.
typedef struct tbc_program {
    tbc_render_pipeline_desc desc; // Linking fills in the defaults.
    // Only to compile one function: formats are made up to suit it, and every output counts as read.
    bool stands_alone;
    json_t *vertex_links, *fragment_links; // For tbc_function_join.
    // Varyings lie in this order. Each of the first three counts includes those before it.
    uint32_t clip_distances, perspective_count, smooth_count, flat_count;
    uint32_t attributes, float_attributes, vertex_buffers, colors_read, colors_written; // A bit for each.
    bool writes_depth, writes_stencil, writes_sample_mask, writes_second_color, reads_primitive_id;
} tbc_program;

// link.c
bool tbc_program_link(tbc_program *program, tbc_error **err);
void tbc_program_free(tbc_program *program); // Not its functions.

// formats.c. Each checks one of the descriptor's formats against the member that uses it.
bool tbc_program_use_attribute(tbc_program *program, const tbc_member *member, int64_t number, tbc_error **err);
bool tbc_program_use_color(tbc_program *program, const tbc_member *member, int64_t number, tbc_error **err);
bool tbc_program_check_formats(tbc_program *program, tbc_error **err); // The rest of it, afterwards.
uint32_t tbc_attribute_size(const tbc_vertex_attribute *attribute);
bool tbc_program_fail(const tbc_function *function, tbc_error **err, tbc_error_code code, const char *format, ...)
    TBC_PRINTF(4);

// sources.c. The caller releases these.
tbc_function *tbc_program_kernel(const tbc_program *program, tbc_stage stage, uint32_t corners, tbc_error **err);
tbc_library *tbc_workshop_library(tbc_error **err);
uint32_t tbc_program_record_bytes(const tbc_program *program, uint32_t corners);

static inline uint32_t tbc_format_bytes(tbc_pixel_format format)
{
    return format ? tbc_pixel_format_get_info(format)->bytes : 0;
}

// Fails, naming `what`, unless `value` is at most `last`.
static inline bool tbc_check_enum(const char *what, uint32_t value, uint32_t last, tbc_error **err)
{
    return value <= last || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s is %d, but its values run from 0 to %u", what,
                                     (int)value, last);
}

#endif
