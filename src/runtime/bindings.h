// What an encoder has bound, and how that becomes a kernel's argument words.
#ifndef TBC_RUNTIME_BINDINGS_H
#define TBC_RUNTIME_BINDINGS_H

#include "runtime/command_buffer.h"

typedef struct tbc_buffer_binding {
    tbc_buffer *buffer; // NULL for bytes.
    size_t base;        // For bytes, their place among the command buffer's.
    size_t length;      // Of the whole; 0 when unbound.
    size_t offset;
} tbc_buffer_binding;

// The command buffer holds the references.
typedef struct tbc_slot_table {
    tbc_buffer_binding buffers[TBC_ALL_BUFFER_SLOTS];
    tbc_texture *textures[TBC_TEXTURE_SLOTS];
    tbc_sampler *samplers[TBC_SAMPLER_SLOTS];
    uint32_t threadgroup_lengths[TBC_THREADGROUP_SLOTS];
    uint32_t threadgroups_unset; // A bit for each.
} tbc_slot_table;

// A set of an encoder's bindings. Both are NULL when it is not recording; the setters then do nothing.
typedef struct tbc_slots {
    tbc_encoder *encoder;
    tbc_slot_table *bindings;
} tbc_slots;

#define TBC_HOLD(encoder, kind, object) (!(object) || tbc_encoder_hold(encoder, kind, object, (object)->device))

tbc_slot_table *tbc_slots_check(tbc_slots slots, const char *kind, uint32_t index, uint32_t count); // Or NULL.
void tbc_slots_set_buffer(tbc_slots slots, tbc_buffer *buffer, size_t offset, uint32_t index);
void tbc_slots_set_buffer_offset(tbc_slots slots, size_t offset, uint32_t index);
void tbc_slots_set_bytes(tbc_slots slots, const void *bytes, size_t length, uint32_t index);
void tbc_slots_set_texture(tbc_slots slots, tbc_texture *texture, uint32_t index);
void tbc_slots_set_sampler(tbc_slots slots, tbc_sampler *sampler, uint32_t index);

// Checks the bindings against the pipeline's function. Sets the dispatch's words and the variant's states.
bool tbc_slot_table_apply(const tbc_slot_table *bindings, tbc_command_buffer *commands, tbc_dispatch *dispatch,
                          tbc_variant *variant, tbc_error **err);

// `size` counts threads or threadgroups, as `kind` says; `indirect` is the address of the counts.
typedef struct tbc_launch {
    enum { TBC_LAUNCH_THREADS, TBC_LAUNCH_GROUPS, TBC_LAUNCH_INDIRECT } kind;
    tbc_size size, group_size;
    uint64_t indirect;
} tbc_launch;

// Records one dispatch. NULL after an error, and for an empty grid.
tbc_command *tbc_encoder_dispatch(tbc_encoder *encoder, tbc_compute_pipeline *pipeline, const tbc_slot_table *bindings,
                                  const tbc_launch *launch);

const tbc_compute_pipeline *tbc_compute_encoder_pipeline(tbc_compute_encoder *encoder); // NULL if it has none.

#endif
