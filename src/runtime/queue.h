// Queues, as command buffers see them.
#ifndef TBC_RUNTIME_QUEUE_H
#define TBC_RUNTIME_QUEUE_H

#include "runtime/bell.h"
#include "runtime/command_buffer.h"
#include "runtime/trace.h"

typedef struct tbc_queue_thread {
    pthread_t id;
    bool started;
    tbc_bell work;
} tbc_queue_thread;

enum { TBC_QUEUE_PIPELINES = 2 };

struct tbc_queue {
    tbc_object object;
    tbc_device *device;
    void *stream;
    size_t max_unfinished;
    atomic_uint generation;
    atomic_bool running, closing;
    tbc_bell progress; // A command buffer was scheduled or has finished.
    tbc_track track;
    _Atomic(tbc_compute_pipeline *) mipmap_pipelines[TBC_QUEUE_PIPELINES]; // For layers and for volumes.
    _Atomic(struct tbc_workshop *) workshop;                               // What drawing keeps.
    _Atomic(tbc_buffer *) render_scratch;
    _Atomic(struct tbc_toolbox *) toolbox; // What the parallel primitives keep.

    pthread_mutex_t lock; // For the rest.
    tbc_queue_thread starter, finisher;
    tbc_command_buffer *first, *last; // Enqueued and not yet started. The queue has a reference to each committed one.
    bool starting;                    // Some thread is starting a command buffer.
    bool finishing;                   // Some thread is doing a pending step.
    tbc_step *first_pending, *last_pending;
    atomic_size_t pending;    // Steps that the finisher has been given and has not done.
    atomic_size_t unfinished; // Committed command buffers.
};

bool tbc_queue_admit(tbc_queue *queue, tbc_error **err); // Starts its threads, and waits while it is full.
void tbc_queue_forget(tbc_queue *queue, tbc_command_buffer *commands); // That one is being destroyed.
bool tbc_queue_is_current(const tbc_queue *queue);                     // Whether this is one of its threads.
// Does pending steps up to the end of `commands`, which the caller holds, for as long as the finisher is not needed.
void tbc_queue_help_finish(tbc_queue *queue, const tbc_command_buffer *commands);

#endif
