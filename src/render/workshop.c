// What a queue keeps for drawing. It runs its commands in order, so they can all share one scratch buffer.
#include <string.h>

#include "render/encoder.h"
#include "runtime/queue.h"

typedef struct tbc_workshop {
    tbc_object object;
    pthread_mutex_t lock; // For the rest.
    tbc_library *library;
    tbc_compute_pipeline *pipelines[TBC_CHORES];
} tbc_workshop;

static void destroy(void *object)
{
    tbc_workshop *workshop = object;
    for (int chore = 0; chore < TBC_CHORES; chore++)
        tbc_release(workshop->pipelines[chore]);
    tbc_release(workshop->library);
    pthread_mutex_destroy(&workshop->lock);
}

static tbc_workshop *workshop_of(tbc_queue *queue, tbc_error **err)
{
    tbc_workshop *none = NULL, *fresh = queue->workshop ? NULL : tbc_object_create(sizeof *fresh, NULL, destroy, err);
    if (fresh)
        pthread_mutex_init(&fresh->lock, NULL);
    if (fresh && !atomic_compare_exchange_strong(&queue->workshop, &none, fresh))
        tbc_release(fresh);
    return queue->workshop;
}

static tbc_compute_pipeline *pipeline_for(tbc_queue *queue, tbc_chore chore, tbc_error **err)
{
    static const char *const names[TBC_CHORES] = {"clear", "plan_batches", "find_restarts", "carry_restarts"};
    tbc_workshop *workshop = workshop_of(queue, err);
    if (!workshop)
        return NULL;
    pthread_mutex_lock(&workshop->lock);
    if (!workshop->library)
        workshop->library = tbc_workshop_library(err);
    const tbc_compute_pipeline_desc desc = {.library = workshop->library, .name = names[chore]};
    if (desc.library && !workshop->pipelines[chore])
        workshop->pipelines[chore] = tbc_compute_pipeline_create(queue->device, &desc, err);
    tbc_compute_pipeline *pipeline = workshop->pipelines[chore];
    pthread_mutex_unlock(&workshop->lock);
    return pipeline;
}

void tbc_run_chore(tbc_encoder *encoder, tbc_chore chore, const tbc_buffer_binding *buffers, size_t count,
                   tbc_launch launch)
{
    if (!tbc_encoder_is_recording(encoder))
        return;
    tbc_error *error = NULL;
    tbc_compute_pipeline *pipeline = pipeline_for(encoder->commands->queue, chore, &error);
    tbc_slot_table bindings = {0};
    memcpy(bindings.buffers, buffers, count * sizeof *buffers);
    if (tbc_commands_keep_error(encoder->commands, error))
        tbc_encoder_dispatch(encoder, pipeline, &bindings, &launch);
}

tbc_buffer_binding tbc_bind_bytes(tbc_encoder *encoder, const void *bytes, size_t length)
{
    tbc_buffer_binding binding = {.length = length};
    tbc_commands_add_bytes(encoder->commands, bytes, length, &binding.base);
    return binding;
}

// The queue's buffer is taken out meanwhile, so that no other thread can release it.
tbc_buffer *tbc_hold_scratch(tbc_encoder *encoder, size_t length)
{
    tbc_queue *queue = encoder->commands->queue;
    tbc_buffer *scratch = atomic_exchange(&queue->render_scratch, NULL);
    tbc_error *error = NULL;
    if (tbc_buffer_length(scratch) < length) {
        tbc_buffer_desc desc = {.length = 1 << 16, .storage = TBC_STORAGE_PRIVATE, .label = "render scratch"};
        while (desc.length < length) // Draws that keep growing must not each hold a buffer of their own.
            desc.length *= 2;
        tbc_release(scratch);
        scratch = tbc_buffer_create(queue->device, &desc, &error);
    }
    bool held = tbc_commands_keep_error(encoder->commands, error) && tbc_commands_hold(encoder->commands, scratch);
    tbc_release(atomic_exchange(&queue->render_scratch, scratch));
    return held ? scratch : NULL;
}
