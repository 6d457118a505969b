// What a queue keeps for the primitives: pipelines and scratch memory. A queue runs its commands in order, so they can
// all share it. Any thread may call these.
#ifndef TBC_PARALLEL_TOOLBOX_H
#define TBC_PARALLEL_TOOLBOX_H

#include "parallel/kernels.h"
#include "runtime/object.h"
#include "runtime/resource.h"

typedef enum tbc_scratch_slot {
    TBC_SCRATCH_SPARE, // Stands in for what is absent.
    TBC_SCRATCH_TICKETS,
    TBC_SCRATCH_NOTES, // Holds nothing but tagged notes.
    TBC_SCRATCH_ARRAYS,
    TBC_SCRATCH_SLOTS = TBC_SCRATCH_ARRAYS + 6,
} tbc_scratch_slot;

typedef struct tbc_toolbox tbc_toolbox;

tbc_toolbox *tbc_toolbox_of(tbc_queue *queue, tbc_error **err); // Borrowed, as are its pipelines.
tbc_compute_pipeline *tbc_toolbox_pipeline(tbc_toolbox *toolbox, const tbc_kernel_choice *kernel, tbc_error **err);

// The caller releases these. The second also gives a tag that no note in that buffer bears.
tbc_buffer *tbc_toolbox_scratch(tbc_toolbox *toolbox, tbc_scratch_slot slot, size_t length, tbc_error **err);
tbc_buffer *tbc_toolbox_notes(tbc_toolbox *toolbox, size_t length, uint32_t *tag, tbc_error **err);

// Exchanges the one object that the blur keeps between calls, with its reference.
void *tbc_toolbox_swap_plan(tbc_toolbox *toolbox, void *plan);

#endif
