// The objects of tombac/render.h, as the files here share them.
#ifndef TBC_RENDER_ENCODER_H
#define TBC_RENDER_ENCODER_H

#include "render/program.h"
#include "runtime/bindings.h"

enum { TBC_MOST_CORNERS = 3 };
#define TBC_MOST_PRIMITIVES (UINT64_C(1) << 32) // In one draw.

struct tbc_render_pipeline {
    tbc_object object;
    tbc_device *device;
    tbc_program program;                                // Holds references to its functions.
    pthread_mutex_t lock;                               // For the kernels.
    tbc_compute_pipeline *kernels[TBC_MOST_CORNERS][2]; // Set-up and tiles, for each kind of primitive.
};

struct tbc_depth_stencil_state {
    tbc_object object;
    tbc_device *device;
    uint32_t depth_passes, writes_depth;
    tbc_stencil_face faces[2];
};

typedef struct tbc_target {
    tbc_pixel_format format; // TBC_FORMAT_DEFAULT for none.
    tbc_buffer_binding memory;
} tbc_target;

struct tbc_render_encoder {
    tbc_encoder base;
    uint32_t width, height;
    uint64_t max_indirect_primitives;
    tbc_target targets[TBC_TARGETS];
    tbc_render_pipeline *pipeline;
    const tbc_depth_stencil_state *depth_stencil;
    uint32_t stencil_references[2]; // Back, then front.
    tbc_viewport viewport;
    tbc_scissor scissor;
    tbc_raster_state state; // What setters can fill in at once. A draw adds the rest.
    tbc_slot_table vertex, fragment;
};

// pipeline.c. Borrowed; built when first asked for.
tbc_compute_pipeline *tbc_render_pipeline_kernel(tbc_render_pipeline *pipeline, tbc_stage stage, uint32_t corners,
                                                 tbc_error **err);

// state.c
void tbc_complete_raster_state(tbc_render_encoder *encoder);

// pass.c
bool tbc_pass_open(tbc_render_encoder *encoder, const tbc_render_pass_desc *desc, tbc_error **err);
const char *tbc_target_name(uint32_t number);

// workshop.c. These record their own failure.
typedef enum tbc_chore { TBC_CLEAR, TBC_PLAN_BATCHES, TBC_FIND_RESTARTS, TBC_CARRY_RESTARTS, TBC_CHORES } tbc_chore;
void tbc_run_chore(tbc_encoder *encoder, tbc_chore chore, const tbc_buffer_binding *buffers, size_t count,
                   tbc_launch launch);
tbc_buffer_binding tbc_bind_bytes(tbc_encoder *encoder, const void *bytes, size_t length);
tbc_buffer *tbc_hold_scratch(tbc_encoder *encoder, size_t length); // Its contents are anything.

static inline tbc_buffer_binding tbc_bind_range(tbc_buffer *buffer, size_t offset, size_t length)
{
    return (tbc_buffer_binding){buffer, tbc_buffer_gpu_address(buffer), offset + length, offset};
}

#endif
