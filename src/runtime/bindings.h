// What an encoder has bound, and how that becomes a kernel's argument words.
#ifndef TBC_RUNTIME_BINDINGS_H
#define TBC_RUNTIME_BINDINGS_H

#include "runtime/command_buffer.h"

typedef struct tbc_buffer_binding {
    tbc_buffer *buffer; // NULL for bytes.
    size_t base,
        length; // Of the whole; for bytes, `base` is their place among the command buffer's. Length 0 is unbound.
    size_t offset;
} tbc_buffer_binding;

// The command buffer holds the references.
typedef struct tbc_bindings {
    tbc_buffer_binding buffers[TBC_BUFFER_SLOTS];
    tbc_texture *textures[TBC_TEXTURE_SLOTS];
    tbc_sampler *samplers[TBC_SAMPLER_SLOTS];
    uint32_t threadgroup_lengths[TBC_THREADGROUP_SLOTS];
    uint32_t threadgroups_unset; // A bit for each.
} tbc_bindings;

// Checks the bindings against the pipeline's function. Sets the dispatch's words and the variant's states.
bool tbc_bindings_apply(const tbc_bindings *bindings, tbc_command_buffer *commands, tbc_dispatch *dispatch,
                        tbc_variant *variant, tbc_error **err);

// `size` counts threads or threadgroups, as `kind` says; `indirect` is the address of the counts.
typedef struct tbc_launch {
    enum { TBC_LAUNCH_THREADS, TBC_LAUNCH_GROUPS, TBC_LAUNCH_INDIRECT } kind;
    tbc_size size, group_size;
    uint64_t indirect;
} tbc_launch;

// Records one dispatch. NULL after an error, and for an empty grid.
tbc_command *tbc_encoder_dispatch(tbc_encoder *encoder, tbc_compute_pipeline *pipeline, const tbc_bindings *bindings,
                                  const tbc_launch *launch);

#endif
