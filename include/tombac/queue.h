// Queues, command buffers and events. Any thread may use a queue or an event at any time. One thread at a time may
// record into a command buffer, add its handlers and commit it; any thread may wait for it or read its results.
#ifndef TOMBAC_QUEUE_H
#define TOMBAC_QUEUE_H

#include "device.h"

typedef struct tbc_queue tbc_queue;
typedef struct tbc_command_buffer tbc_command_buffer;
typedef struct tbc_event tbc_event;

#define TBC_FOREVER (-1.0) // As a time to wait.

typedef struct tbc_queue_desc {
    // Creating a command buffer waits while this many are committed and unfinished, except in a handler. Default: 64.
    size_t max_command_buffers;
    const char *label;
} tbc_queue_desc;

// A queue runs its command buffers in order, and independently of other queues.
TBC_API tbc_queue *tbc_queue_create_sized(tbc_device *device, const tbc_queue_desc *desc, size_t desc_size,
                                          tbc_error **err);
static inline tbc_queue *tbc_queue_create(tbc_device *device, const tbc_queue_desc *desc, tbc_error **err)
{
    return tbc_queue_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_queue *tbc_queue_retain(tbc_queue *queue);
TBC_API void tbc_queue_release(tbc_queue *queue);
TBC_API tbc_device *tbc_queue_device(const tbc_queue *queue);

typedef struct tbc_command_buffer_desc {
    double timeout;     // Its kernels are stopped once it has run this long since any event. Default: never.
    bool time_commands; // See timing.h.
    const char *label;
} tbc_command_buffer_desc;

typedef enum tbc_status {
    TBC_STATUS_NOT_ENQUEUED = 0,
    TBC_STATUS_ENQUEUED = 1,
    TBC_STATUS_COMMITTED = 2,
    TBC_STATUS_SCHEDULED = 3,
    TBC_STATUS_COMPLETED = 4,
    TBC_STATUS_ERROR = 5,
} tbc_status;

// Runs on one of the queue's threads. It may create and commit command buffers, but must not wait for one of its queue.
typedef void tbc_handler(tbc_command_buffer *commands, void *user);

TBC_API tbc_command_buffer *tbc_command_buffer_create_sized(tbc_queue *queue, const tbc_command_buffer_desc *desc,
                                                            size_t desc_size, tbc_error **err);
static inline tbc_command_buffer *tbc_command_buffer_create(tbc_queue *queue, const tbc_command_buffer_desc *desc,
                                                            tbc_error **err)
{
    return tbc_command_buffer_create_sized(queue, desc, sizeof *desc, err);
}
TBC_API tbc_command_buffer *tbc_command_buffer_retain(tbc_command_buffer *commands);
// One that was committed still runs. One that was only enqueued gives up its place with its last reference.
TBC_API void tbc_command_buffer_release(tbc_command_buffer *commands);
TBC_API tbc_queue *tbc_command_buffer_queue(const tbc_command_buffer *commands);

// Before commit. Handlers run in the order added, even when the command buffer fails.
TBC_API void tbc_command_buffer_add_scheduled_handler(tbc_command_buffer *commands, tbc_handler *handler, void *user);
TBC_API void tbc_command_buffer_add_completed_handler(tbc_command_buffer *commands, tbc_handler *handler, void *user);

// Between encoders. A signal follows all earlier work, and is given even if that work failed.
TBC_API void tbc_command_buffer_signal_event(tbc_command_buffer *commands, tbc_event *event, uint64_t value);
TBC_API void tbc_command_buffer_wait_for_event(tbc_command_buffer *commands, tbc_event *event, uint64_t value);

// The innermost group names the commands recorded inside it, in timings and traces. Allowed inside an encoder too.
TBC_API void tbc_command_buffer_push_debug_group(tbc_command_buffer *commands, const char *name);
TBC_API void tbc_command_buffer_pop_debug_group(tbc_command_buffer *commands);

// Neither waits. `enqueue` reserves a place in the queue, and `commit` does so if that has not happened. A command
// buffer that holds an error when committed runs nothing. A second commit is ignored.
TBC_API void tbc_command_buffer_enqueue(tbc_command_buffer *commands);
TBC_API void tbc_command_buffer_commit(tbc_command_buffer *commands);

// Returns once it has finished and its handlers have run: true, or false with its error. Waiting for one that is
// neither enqueued nor committed is an error.
TBC_API bool tbc_command_buffer_wait(tbc_command_buffer *commands, tbc_error **err);
TBC_API bool tbc_command_buffer_wait_for(tbc_command_buffer *commands, double seconds); // Whether it has finished.
TBC_API void tbc_command_buffer_wait_until_scheduled(tbc_command_buffer *commands);

// Any thread may call this. What has not started is skipped, event waits end, and on the CPU a running kernel is
// stopped too. The command buffer then finishes with TBC_ERROR_CANCELLED, unless all of it had run by then.
TBC_API void tbc_command_buffer_cancel(tbc_command_buffer *commands);

TBC_API tbc_status tbc_command_buffer_status(const tbc_command_buffer *commands);
TBC_API tbc_error *tbc_command_buffer_error(const tbc_command_buffer *commands); // The first so far, or NULL. Borrowed.

// An event holds a value that starts at 0 and never falls. It serves the host and the queues of any device.
TBC_API tbc_event *tbc_event_create(tbc_error **err);
TBC_API tbc_event *tbc_event_retain(tbc_event *event);
TBC_API void tbc_event_release(tbc_event *event);
TBC_API uint64_t tbc_event_value(const tbc_event *event);
TBC_API void tbc_event_signal(tbc_event *event, uint64_t value);
TBC_API bool tbc_event_wait(tbc_event *event, uint64_t value, double seconds); // Whether it reached `value`.

#endif
