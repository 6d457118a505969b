#include "parallel/toolbox.h"

#include <stdlib.h>
#include <string.h>

#include "parallel/library.h"
#include "runtime/archive.h"
#include "runtime/queue.h"
#include "tombac/parallel.h"

typedef struct kept_pipeline {
    struct kept_pipeline *next;
    tbc_kernel_choice kernel;
    tbc_compute_pipeline *pipeline;
} kept_pipeline;

struct tbc_toolbox {
    tbc_object object;
    tbc_device *device; // The queue keeps it.
    _Atomic(void *) plan;
    pthread_mutex_t lock; // For the rest.
    tbc_library *libraries[TBC_KERNEL_FILE_COUNT];
    kept_pipeline *pipelines[TBC_KERNEL_FILE_COUNT];
    tbc_buffer *scratch[TBC_SCRATCH_SLOTS];
    uint32_t last_tag;
};

static void drop_scratch(tbc_toolbox *toolbox, tbc_scratch_slot slot)
{
    tbc_release(toolbox->scratch[slot]);
    toolbox->scratch[slot] = NULL;
}

static void empty(tbc_toolbox *toolbox)
{
    pthread_mutex_lock(&toolbox->lock);
    for (int slot = 0; slot < TBC_SCRATCH_SLOTS; slot++)
        drop_scratch(toolbox, slot);
    pthread_mutex_unlock(&toolbox->lock);
    tbc_release(tbc_toolbox_swap_plan(toolbox, NULL));
}

static void destroy(void *object)
{
    tbc_toolbox *toolbox = object;
    empty(toolbox);
    for (int file = 0; file < TBC_KERNEL_FILE_COUNT; file++) {
        for (kept_pipeline *kept = toolbox->pipelines[file], *next; kept; kept = next) {
            next = kept->next;
            tbc_release(kept->pipeline);
            free(kept);
        }
        tbc_release(toolbox->libraries[file]);
    }
    pthread_mutex_destroy(&toolbox->lock);
}

tbc_toolbox *tbc_toolbox_of(tbc_queue *queue, tbc_error **err)
{
    if (queue->toolbox)
        return queue->toolbox;
    tbc_toolbox *toolbox = tbc_object_create(sizeof *toolbox, NULL, destroy, err), *none = NULL;
    if (!toolbox)
        return NULL;
    toolbox->device = queue->device;
    pthread_mutex_init(&toolbox->lock, NULL);
    if (!atomic_compare_exchange_strong(&queue->toolbox, &none, toolbox))
        tbc_release(toolbox);
    return queue->toolbox;
}

void tbc_queue_release_scratch(tbc_queue *queue)
{
    if (queue && queue->toolbox)
        empty(queue->toolbox);
    if (queue)
        tbc_release(atomic_exchange(&queue->render_scratch, NULL));
}

static tbc_compute_pipeline *build(tbc_toolbox *toolbox, const tbc_kernel_choice *kernel, tbc_error **err)
{
    tbc_library **library = &toolbox->libraries[kernel->file];
    *library = *library ? *library : tbc_kernel_file_open(kernel->file, err);
    const tbc_compute_pipeline_desc desc = {.function = *library ? tbc_kernel_function(*library, kernel, err) : NULL};
    tbc_compute_pipeline *pipeline = desc.function ? tbc_compute_pipeline_create(toolbox->device, &desc, err) : NULL;
    tbc_release(desc.function);
    kept_pipeline *kept = pipeline ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return tbc_object_finish(pipeline, tbc_fail_memory(err));
    pipeline->built_ahead = tbc_archive_variant(pipeline->function, toolbox->device);
    *kept = (kept_pipeline){toolbox->pipelines[kernel->file], *kernel, pipeline};
    toolbox->pipelines[kernel->file] = kept;
    return pipeline;
}

tbc_compute_pipeline *tbc_toolbox_pipeline(tbc_toolbox *toolbox, const tbc_kernel_choice *kernel, tbc_error **err)
{
    pthread_mutex_lock(&toolbox->lock);
    const kept_pipeline *kept = toolbox->pipelines[kernel->file];
    while (kept && memcmp(&kept->kernel, kernel, sizeof *kernel) != 0)
        kept = kept->next;
    tbc_compute_pipeline *pipeline = kept ? kept->pipeline : build(toolbox, kernel, err);
    pthread_mutex_unlock(&toolbox->lock);
    return pipeline;
}

static tbc_buffer *scratch_locked(tbc_toolbox *toolbox, tbc_scratch_slot slot, size_t length, tbc_error **err)
{
    if (tbc_buffer_length(toolbox->scratch[slot]) < length) {
        drop_scratch(toolbox, slot);
        toolbox->scratch[slot] = tbc_own_buffer(toolbox->device, length, "scratch", err);
    }
    return tbc_retain(toolbox->scratch[slot]);
}

tbc_buffer *tbc_toolbox_scratch(tbc_toolbox *toolbox, tbc_scratch_slot slot, size_t length, tbc_error **err)
{
    pthread_mutex_lock(&toolbox->lock);
    tbc_buffer *buffer = scratch_locked(toolbox, slot, length, err);
    pthread_mutex_unlock(&toolbox->lock);
    return buffer;
}

tbc_buffer *tbc_toolbox_notes(tbc_toolbox *toolbox, size_t length, uint32_t *tag, tbc_error **err)
{
    pthread_mutex_lock(&toolbox->lock);
    if (toolbox->last_tag == UINT32_MAX) {
        drop_scratch(toolbox, TBC_SCRATCH_NOTES);
        toolbox->last_tag = 0;
    }
    *tag = ++toolbox->last_tag;
    tbc_buffer *buffer = scratch_locked(toolbox, TBC_SCRATCH_NOTES, length, err);
    pthread_mutex_unlock(&toolbox->lock);
    return buffer;
}

void *tbc_toolbox_swap_plan(tbc_toolbox *toolbox, void *plan)
{
    return atomic_exchange(&toolbox->plan, plan);
}
