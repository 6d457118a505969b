// One draw whose resources are two sets of bindings: what `tombac draw` and Python do, for any program. The rules of
// bind.h hold.
#ifndef TOMBAC_DRAWING_H
#define TOMBAC_DRAWING_H

#include "bind.h"
#include "render.h"

typedef struct tbc_drawing tbc_drawing;

typedef enum tbc_blend_mode {
    TBC_BLEND_MODE_NONE = 0,
    TBC_BLEND_MODE_ALPHA = 1, // Source * its alpha + destination * (1 - that alpha), in all four channels.
    TBC_BLEND_MODE_ADD = 2,
} tbc_blend_mode;

typedef struct tbc_drawing_desc {
    tbc_bindings *vertex, *fragment; // Uploaded. The fragment function's "colorN" are the targets, and are loaded.
    tbc_primitive primitive;
    // The names of buffers that tbc_bindings_add_buffer added to `vertex`. Indices are ushort or uint.
    const char *indices, *indirect;
    size_t count;          // Of vertices or indices. Default: every index, else the rows of the shortest attribute.
    size_t instance_count; // Default: 1.
    tbc_cull_mode cull;
    tbc_compare depth; // Adds a depth target, cleared to 1 and written. Default: none.
    tbc_blend_mode blend;
} tbc_drawing_desc;

// Makes the pipeline, with a buffer slot for each attribute, and the depth target.
TBC_API tbc_drawing *tbc_drawing_create_sized(const tbc_drawing_desc *desc, size_t desc_size, tbc_error **err);
static inline tbc_drawing *tbc_drawing_create(const tbc_drawing_desc *desc, tbc_error **err)
{
    return tbc_drawing_create_sized(desc, sizeof *desc, err);
}
TBC_API tbc_drawing *tbc_drawing_retain(tbc_drawing *drawing);
TBC_API void tbc_drawing_release(tbc_drawing *drawing);

// Records a render pass with the bindings' present resources.
TBC_API void tbc_drawing_encode(const tbc_drawing *drawing, tbc_command_buffer *commands);

// The set that `*name` belongs to. "vertex." or "fragment." in front settles a clash, and `*name` moves past it.
TBC_API tbc_bindings *tbc_drawing_find_bindings(tbc_bindings *vertex, tbc_bindings *fragment, const char **name,
                                                tbc_error **err);

#endif
