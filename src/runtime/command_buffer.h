// Command buffers, as encoders and queues see them.
#ifndef TBC_RUNTIME_COMMAND_BUFFER_H
#define TBC_RUNTIME_COMMAND_BUFFER_H

#include "runtime/backend.h"

typedef enum tbc_step_kind {
    TBC_STEP_SCHEDULE, // Runs the scheduled handlers.
    TBC_STEP_BATCH,
    TBC_STEP_WAIT,
    TBC_STEP_SIGNAL,
    TBC_STEP_COMPLETE,
} tbc_step_kind;

// A command buffer is a list of steps, from SCHEDULE to COMPLETE.
typedef struct tbc_step {
    tbc_step_kind kind;
    tbc_command_buffer *owner;
    struct tbc_step *next, *next_pending;
    tbc_batch batch;
    tbc_event *event;
    uint64_t value;
    struct tbc_callback *callbacks; // The handlers of SCHEDULE or COMPLETE.
} tbc_step;

typedef struct tbc_callback {
    struct tbc_callback *next;
    tbc_handler *handler;
    void *user;
} tbc_callback;

// What every kind of encoder starts with. It lives in its command buffer's arena.
typedef struct tbc_encoder {
    tbc_command_buffer *commands;
    struct tbc_encoder *previous;
    tbc_timing timing;
    double opened_at; // For the trace.
} tbc_encoder;

typedef struct tbc_debug_group {
    struct tbc_debug_group *outer;
    const char *name;
} tbc_debug_group;

enum { TBC_RECENTLY_HELD = 16, TBC_BYTES_ALIGNMENT = 64 };

struct tbc_command_buffer {
    tbc_object object;
    tbc_queue *queue;
    tbc_device *device;
    unsigned generation;
    double timeout;
    bool timed;

    // While recording.
    tbc_arena arena;
    tbc_step schedule, complete, *last_step;
    tbc_command *last_command;
    size_t command_count, encoder_count;
    bool waits_for_events;
    tbc_encoder *last_encoder, *open_encoder;
    struct tbc_compute_state *compute_state; // Each compute encoder uses it in turn.
    tbc_debug_group *debug_group;
    tbc_texture *blank_texture; // These two fill the gaps in arrays of resources.
    tbc_sampler *blank_sampler;
    tbc_buffer *log;     // Made for the first kernel that calls os_log.
    tbc_buffer *verdict; // Held. Once the work has ended, `judge` reads there whether it failed.
    void (*judge)(tbc_command_buffer *commands);
    tbc_log_handler *log_handler;
    void *log_user;
    char *bytes; // From set_bytes.
    size_t byte_count, byte_capacity;
    tbc_text held; // Pointers to the objects that it keeps alive until it ends.
    void *recently_held[TBC_RECENTLY_HELD];

    // Once enqueued.
    tbc_command_buffer *next; // In its queue, under the queue's lock.
    _Atomic(tbc_error *) error;
    _Atomic tbc_status status;
    atomic_bool scheduled, finished; // Each is set after its handlers have run.
    atomic_bool cancelled, submitting;
    double start, end;
    const tbc_timing **timings; // Of commands, and then of encoders.
};

// Takes over `error`, which may be NULL, and keeps it if it is the first. Returns whether it was NULL.
bool tbc_commands_keep_error(tbc_command_buffer *commands, tbc_error *error);
void tbc_commands_fail(tbc_command_buffer *commands, tbc_error_code code, const char *format, ...) TBC_PRINTF(3);

// These record their own failure, and return NULL or false.
void *tbc_commands_allocate(tbc_command_buffer *commands, size_t size); // Zeroed.
bool tbc_commands_read_desc(tbc_command_buffer *commands, void *desc, size_t size, const void *given,
                            size_t given_size);
bool tbc_commands_hold(tbc_command_buffer *commands, void *object);
bool tbc_commands_add_bytes(tbc_command_buffer *commands, const void *bytes, size_t length, size_t *offset);

// An encoder of `size` bytes, or NULL.
void *tbc_encoder_begin(tbc_command_buffer *commands, size_t size, const char *category, const char *label);
void tbc_encoder_end(tbc_encoder *encoder);
bool tbc_encoder_is_recording(tbc_encoder *encoder); // False for NULL, after an error, and after its end.
tbc_command *tbc_encoder_add(tbc_encoder *encoder, tbc_command_kind kind, const char *name);
// Checks that `object`, a `kind` of thing on the device `owner`, can be used here, and keeps it alive.
bool tbc_encoder_hold(tbc_encoder *encoder, const char *kind, void *object, const tbc_device *owner);

// For the queue.
bool tbc_commands_seal(tbc_command_buffer *commands);     // At commit. False if that has happened before.
void tbc_commands_conclude(tbc_command_buffer *commands); // Sets times and status, runs handlers, drops what it held.
void tbc_commands_run_handlers(const tbc_step *step);
void tbc_commands_gather_times(tbc_command_buffer *commands);

// The references of an encoder are those of its command buffer.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name, not an expression.
#define TBC_DEFINE_ENCODER(type)                                                                                       \
    tbc_command_buffer *type##_command_buffer(const type *encoder)                                                     \
    {                                                                                                                  \
        return encoder ? encoder->base.commands : NULL;                                                                \
    }                                                                                                                  \
    type *type##_retain(type *encoder)                                                                                 \
    {                                                                                                                  \
        tbc_command_buffer_retain(type##_command_buffer(encoder));                                                     \
        return encoder;                                                                                                \
    }                                                                                                                  \
    void type##_release(type *encoder)                                                                                 \
    {                                                                                                                  \
        tbc_command_buffer_release(type##_command_buffer(encoder));                                                    \
    }                                                                                                                  \
    void type##_end(type *encoder)                                                                                     \
    {                                                                                                                  \
        tbc_encoder_end((tbc_encoder *)encoder);                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
