// A command buffer's life, from creation to its handlers. recording.c fills it and queue.c runs it.
#include "runtime/command_buffer.h"

#include <stdlib.h>

#include "runtime/log.h"
#include "runtime/object.h"
#include "runtime/process.h"
#include "runtime/queue.h"
#include "runtime/trace.h"

static void drop_held(tbc_command_buffer *commands)
{
    void **held = (void **)commands->held.data;
    for (size_t i = 0; i < commands->held.size / sizeof *held; i++)
        tbc_release(held[i]);
    tbc_text_free(&commands->held);
    tbc_release(commands->log);
    commands->log = NULL;
    free(commands->bytes);
    commands->bytes = NULL;
}

static void destroy(void *object)
{
    tbc_command_buffer *commands = object;
    tbc_queue_forget(commands->queue, commands);
    drop_held(commands);
    tbc_arena_free(&commands->arena);
    tbc_error_release(commands->error);
    tbc_release(commands->queue);
}

tbc_command_buffer *tbc_command_buffer_create_sized(tbc_queue *queue, const tbc_command_buffer_desc *given,
                                                    size_t given_size, tbc_error **err)
{
    tbc_command_buffer_desc desc;
    if (!tbc_require(queue, "the command buffer's queue", err) ||
        !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    if (!(desc.timeout >= 0)) {
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the time-out is %g seconds; give 0 for none", desc.timeout);
        return NULL;
    }
    tbc_command_buffer *commands =
        tbc_queue_admit(queue, err) ? tbc_object_create(sizeof *commands, desc.label, destroy, err) : NULL;
    if (!commands)
        return NULL;
    commands->queue = tbc_retain(queue);
    commands->device = queue->device;
    commands->generation = tbc_process_generation();
    commands->timeout = isinf(desc.timeout) ? 0 : desc.timeout;
    commands->timed = desc.time_commands || tbc_tracing();
    commands->schedule = (tbc_step){.kind = TBC_STEP_SCHEDULE, .owner = commands};
    commands->complete = (tbc_step){.kind = TBC_STEP_COMPLETE, .owner = commands};
    commands->last_step = &commands->schedule;
    return commands;
}

TBC_DEFINE_REFERENCES(tbc_command_buffer)

tbc_queue *tbc_command_buffer_queue(const tbc_command_buffer *commands)
{
    return commands ? commands->queue : NULL;
}

tbc_status tbc_command_buffer_status(const tbc_command_buffer *commands)
{
    return commands ? atomic_load(&commands->status) : TBC_STATUS_ERROR;
}

tbc_error *tbc_command_buffer_error(const tbc_command_buffer *commands)
{
    return commands ? atomic_load(&commands->error) : NULL;
}

bool tbc_commands_keep_error(tbc_command_buffer *commands, tbc_error *error)
{
    tbc_error *none = NULL;
    if (error && !atomic_compare_exchange_strong(&commands->error, &none, error))
        tbc_error_release(error);
    return !error;
}

void tbc_commands_fail(tbc_command_buffer *commands, tbc_error_code code, const char *format, ...)
{
    tbc_error *error = NULL;
    va_list arguments;
    va_start(arguments, format);
    tbc_fail_va(&error, code, format, arguments);
    va_end(arguments);
    tbc_commands_keep_error(commands, error);
}

bool tbc_commands_seal(tbc_command_buffer *commands)
{
    if (commands->status >= TBC_STATUS_COMMITTED)
        return false;
    if (commands->open_encoder)
        tbc_commands_fail(commands, TBC_ERROR_INVALID_STATE, "%s was committed with a %s encoder open; end that first",
                          tbc_object_title("command buffer", commands).text, commands->open_encoder->timing.category);
    commands->open_encoder = NULL;
    for (tbc_step *step = &commands->schedule; step; step = step->next) {
        step->batch.bytes = commands->bytes;
        step->batch.byte_count = commands->byte_count;
        step->batch.log = commands->log ? commands->log->memory.address : 0;
        step->batch.cancelled = &commands->cancelled;
        step->batch.timed = commands->timed;
        step->batch.timeout = commands->timeout;
    }
    commands->last_step->next = &commands->complete;
    return true;
}

void tbc_commands_run_handlers(const tbc_step *step)
{
    for (const tbc_callback *callback = step->callbacks; callback; callback = callback->next)
        callback->handler(step->owner, callback->user);
}

void tbc_commands_conclude(tbc_command_buffer *commands)
{
    tbc_commands_gather_times(commands);
    if (commands->log)
        tbc_log_deliver(commands->log->memory.host, commands->log_handler, commands->log_user);
    if (commands->judge)
        commands->judge(commands);
    commands->status = commands->error ? TBC_STATUS_ERROR : TBC_STATUS_COMPLETED;
    tbc_commands_run_handlers(&commands->complete);
    drop_held(commands);
}

// Why waiting could never end, or NULL.
static const char *endless_wait(const tbc_command_buffer *commands)
{
    if (commands->status == TBC_STATUS_NOT_ENQUEUED)
        return "it has not been committed";
    if (commands->generation != tbc_process_generation())
        return "it belongs to the process that forked this one";
    return tbc_queue_is_current(commands->queue) ? "this is a handler of its own queue" : NULL;
}

static bool wait_until(tbc_command_buffer *commands, const atomic_bool *flag, double deadline)
{
    if (*flag || endless_wait(commands))
        return *flag;
    tbc_bell *bell = &commands->queue->progress;
    double start = tbc_trace_clock();
    if (flag == &commands->finished && isinf(deadline))
        tbc_queue_help_finish(commands->queue, commands);
    for (unsigned seen = tbc_bell_peek(bell); !*flag && tbc_bell_wait(bell, seen, deadline);)
        seen = tbc_bell_peek(bell);
    tbc_trace_host(start, "wait %s", commands->object.label);
    return *flag;
}

bool tbc_command_buffer_wait(tbc_command_buffer *commands, tbc_error **err)
{
    if (!tbc_require(commands, "the command buffer", err))
        return false;
    const char *reason = commands->finished ? NULL : endless_wait(commands);
    if (reason)
        return tbc_fail(err, TBC_ERROR_INVALID_STATE, "cannot wait for %s: %s",
                        tbc_object_title("command buffer", commands).text, reason);
    wait_until(commands, &commands->finished, INFINITY);
    return !commands->error || tbc_fail_with(err, tbc_error_retain(commands->error));
}

bool tbc_command_buffer_wait_for(tbc_command_buffer *commands, double seconds)
{
    return commands && wait_until(commands, &commands->finished, tbc_deadline(seconds));
}

void tbc_command_buffer_wait_until_scheduled(tbc_command_buffer *commands)
{
    if (commands)
        wait_until(commands, &commands->scheduled, INFINITY);
}
