// Adding to a command buffer: what all encoders share, and what comes between them.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "runtime/command_buffer.h"
#include "runtime/devices.h"
#include "runtime/object.h"
#include "runtime/trace.h"

enum { BYTES_PADDING = 512 }; // Kernels may read a little past what they were given.

static bool check_memory(tbc_command_buffer *commands, bool ok)
{
    tbc_error *error = NULL;
    if (!ok)
        tbc_fail_memory(&error);
    return tbc_commands_keep_error(commands, error);
}

// Once committed, a command buffer belongs to its queue. A late call is then an error, if it can still be reported.
static bool is_uncommitted(tbc_command_buffer *commands, const char *action)
{
    if (!commands || commands->status < TBC_STATUS_COMMITTED)
        return commands != NULL;
    tbc_commands_fail(commands, TBC_ERROR_INVALID_STATE, "cannot %s: %s is already committed", action,
                      tbc_object_title("command buffer", commands).text);
    return false;
}

static bool is_between_encoders(tbc_command_buffer *commands, const char *action)
{
    if (commands->open_encoder)
        tbc_commands_fail(commands, TBC_ERROR_INVALID_STATE, "cannot %s: %s has a %s encoder open; end that first",
                          action, tbc_object_title("command buffer", commands).text,
                          commands->open_encoder->timing.category);
    return !commands->open_encoder;
}

bool tbc_commands_read_desc(tbc_command_buffer *commands, void *desc, size_t size, const void *given, size_t given_size)
{
    tbc_error *error = NULL;
    bool read = tbc_desc_read(desc, size, given, given_size, commands ? &error : NULL);
    tbc_commands_keep_error(commands, error);
    return read;
}

void *tbc_commands_allocate(tbc_command_buffer *commands, size_t size)
{
    void *memory = tbc_arena_array(&commands->arena, 1, size);
    check_memory(commands, memory != NULL);
    return memory;
}

static const char *copy_name(tbc_command_buffer *commands, const char *name)
{
    const char *copy = tbc_arena_string(&commands->arena, name);
    return check_memory(commands, copy != NULL) ? copy : "";
}

bool tbc_commands_hold(tbc_command_buffer *commands, void *object)
{
    void **recent = &commands->recently_held[((uintptr_t)object * 0x9E3779B97F4A7C15 >> 32) % TBC_RECENTLY_HELD];
    if (!object || *recent == object)
        return true;
    tbc_text_append(&commands->held, (const void *)&object, sizeof object);
    if (!check_memory(commands, !commands->held.failed))
        return false;
    *recent = tbc_retain(object);
    return true;
}

bool tbc_commands_add_bytes(tbc_command_buffer *commands, const void *bytes, size_t length, size_t *offset)
{
    size_t padded = tbc_round_up(length, TBC_BYTES_ALIGNMENT), end = commands->byte_count + padded;
    if (end + BYTES_PADDING > commands->byte_capacity) {
        size_t capacity = 2 * end + BYTES_PADDING;
        char *grown = aligned_alloc(TBC_BYTES_ALIGNMENT, capacity);
        if (!check_memory(commands, grown != NULL) || !grown)
            return false;
        if (commands->bytes)
            memcpy(grown, commands->bytes, commands->byte_count);
        free(commands->bytes);
        commands->bytes = grown;
        commands->byte_capacity = capacity;
    }
    *offset = commands->byte_count;
    memcpy(commands->bytes + *offset, bytes, length);
    memset(commands->bytes + *offset + length, 0, padded - length);
    commands->byte_count = end;
    return true;
}

static tbc_step *add_step(tbc_command_buffer *commands, tbc_step_kind kind)
{
    tbc_step *step = tbc_commands_allocate(commands, sizeof *step);
    if (!step)
        return NULL;
    step->kind = kind;
    step->owner = commands;
    commands->last_step->next = step;
    commands->last_step = step;
    return step;
}

void *tbc_encoder_begin(tbc_command_buffer *commands, size_t size, const char *category, const char *label)
{
    tbc_encoder *encoder = is_uncommitted(commands, "begin an encoder") ? tbc_commands_allocate(commands, size) : NULL;
    if (!encoder)
        return NULL;
    is_between_encoders(commands, "begin an encoder");
    *encoder = (tbc_encoder){
        .commands = commands,
        .previous = commands->last_encoder,
        .timing = {.name = label ? copy_name(commands, label) : category,
                   .category = category,
                   .encoder = commands->encoder_count++},
        .opened_at = tbc_trace_clock(),
    };
    commands->last_encoder = commands->open_encoder = encoder;
    return encoder;
}

bool tbc_encoder_is_recording(tbc_encoder *encoder)
{
    if (!encoder || atomic_load_explicit(&encoder->commands->error, memory_order_relaxed))
        return false;
    if (encoder->commands->open_encoder == encoder)
        return true;
    tbc_commands_fail(encoder->commands, TBC_ERROR_INVALID_STATE,
                      "encoder '%s' was used after its end; begin a new one", encoder->timing.name);
    return false;
}

void tbc_encoder_end(tbc_encoder *encoder)
{
    if (!tbc_encoder_is_recording(encoder))
        return;
    encoder->commands->open_encoder = NULL;
    tbc_trace_host(encoder->opened_at, "encode %s", encoder->timing.name);
}

bool tbc_encoder_hold(tbc_encoder *encoder, const char *kind, void *object, const tbc_device *owner)
{
    tbc_error *error = NULL;
    tbc_device_owns(encoder->commands->device, owner, kind, object, &error);
    return tbc_commands_keep_error(encoder->commands, error) && tbc_commands_hold(encoder->commands, object);
}

tbc_command *tbc_encoder_add(tbc_encoder *encoder, tbc_command_kind kind, const char *name)
{
    tbc_command_buffer *commands = encoder->commands;
    tbc_command *command = tbc_commands_allocate(commands, sizeof *command);
    if (!command || (commands->last_step->kind != TBC_STEP_BATCH && !add_step(commands, TBC_STEP_BATCH)))
        return NULL;
    command->kind = kind;
    command->timing =
        (tbc_timing){.name = name, .category = encoder->timing.category, .encoder = encoder->timing.encoder};
    if (commands->debug_group)
        command->timing.name = commands->debug_group->name;
    else if (commands->timed) // Timings outlive the pipeline that owns the name.
        command->timing.name = copy_name(commands, name);
    tbc_batch *batch = &commands->last_step->batch;
    *(batch->command_count++ ? &commands->last_command->next : &batch->commands) = command;
    commands->last_command = command;
    commands->command_count++;
    return command;
}

static void add_handler(tbc_step *step, tbc_handler *handler, void *user)
{
    if (!is_uncommitted(step->owner, "add a handler"))
        return;
    if (!handler)
        tbc_commands_fail(step->owner, TBC_ERROR_INVALID_ARGUMENT, "the handler is NULL");
    tbc_callback *callback = handler ? tbc_commands_allocate(step->owner, sizeof *callback) : NULL;
    if (!callback)
        return;
    *callback = (tbc_callback){.handler = handler, .user = user};
    tbc_callback **end = &step->callbacks;
    while (*end)
        end = &(*end)->next;
    *end = callback;
}

void tbc_command_buffer_add_scheduled_handler(tbc_command_buffer *commands, tbc_handler *handler, void *user)
{
    if (commands)
        add_handler(&commands->schedule, handler, user);
}

void tbc_command_buffer_add_completed_handler(tbc_command_buffer *commands, tbc_handler *handler, void *user)
{
    if (commands)
        add_handler(&commands->complete, handler, user);
}

void tbc_command_buffer_set_log_handler(tbc_command_buffer *commands, tbc_log_handler *handler, void *user)
{
    if (!commands || !is_uncommitted(commands, "set a log handler"))
        return;
    commands->log_handler = handler;
    commands->log_user = user;
}

// Recorded even after an error, so that whoever waits for the signal is not left waiting.
static void add_event(tbc_command_buffer *commands, tbc_step_kind kind, tbc_event *event, uint64_t value)
{
    const char *action = kind == TBC_STEP_WAIT ? "wait for an event" : "signal an event";
    if (!is_uncommitted(commands, action))
        return;
    is_between_encoders(commands, action);
    if (!event)
        tbc_commands_fail(commands, TBC_ERROR_INVALID_ARGUMENT, "cannot %s: it is NULL", action);
    tbc_step *step = event && tbc_commands_hold(commands, event) ? add_step(commands, kind) : NULL;
    if (!step)
        return;
    step->event = event;
    step->value = value;
    commands->waits_for_events |= kind == TBC_STEP_WAIT;
}

void tbc_command_buffer_signal_event(tbc_command_buffer *commands, tbc_event *event, uint64_t value)
{
    add_event(commands, TBC_STEP_SIGNAL, event, value);
}

void tbc_command_buffer_wait_for_event(tbc_command_buffer *commands, tbc_event *event, uint64_t value)
{
    add_event(commands, TBC_STEP_WAIT, event, value);
}

void tbc_command_buffer_push_debug_group(tbc_command_buffer *commands, const char *name)
{
    tbc_debug_group *group =
        is_uncommitted(commands, "push a debug group") ? tbc_commands_allocate(commands, sizeof *group) : NULL;
    if (!group)
        return;
    *group = (tbc_debug_group){commands->debug_group, copy_name(commands, name)};
    commands->debug_group = group;
}

void tbc_command_buffer_pop_debug_group(tbc_command_buffer *commands)
{
    if (!is_uncommitted(commands, "pop a debug group"))
        return;
    if (commands->debug_group)
        commands->debug_group = commands->debug_group->outer;
    else
        tbc_commands_fail(commands, TBC_ERROR_INVALID_STATE, "%s has no debug group to pop",
                          tbc_object_title("command buffer", commands).text);
}
