// The times of a finished command buffer.
#include "base/numbers.h"
#include "runtime/command_buffer.h"
#include "runtime/queue.h"

static void widen(double *start, double *end, double from, double to)
{
    if (to == 0) // It never ran.
        return;
    *start = *start == 0 ? from : TBC_MIN(*start, from);
    *end = TBC_MAX(*end, to);
}

static void list_timings(tbc_command_buffer *commands)
{
    size_t count = 0;
    tbc_timing **timings =
        tbc_arena_array(&commands->arena, commands->command_count + commands->encoder_count, sizeof(tbc_timing *));
    if (!timings)
        return;
    tbc_timing **encoders = timings + commands->command_count;
    for (tbc_encoder *encoder = commands->last_encoder; encoder; encoder = encoder->previous)
        encoders[encoder->timing.encoder] = &encoder->timing;
    for (tbc_step *step = &commands->schedule; step; step = step->next) {
        for (tbc_command *command = step->batch.commands; command; command = command->next) {
            tbc_timing *encoder = encoders[command->timing.encoder];
            widen(&encoder->start, &encoder->end, command->timing.start, command->timing.end);
            encoder->bytes += command->timing.bytes;
            timings[count++] = &command->timing;
        }
    }
    commands->timings = (const tbc_timing **)timings;
}

static void trace_span(tbc_command_buffer *commands, tbc_timing timing, const char *category)
{
    timing.category = category;
    if (timing.end != 0)
        tbc_trace_device(&commands->queue->track, &timing);
}

// Outer spans first, so that viewers nest those that start together.
static void trace(tbc_command_buffer *commands)
{
    const char *name = *commands->object.label ? commands->object.label : "command buffer";
    trace_span(commands, (tbc_timing){.name = name, .start = commands->start, .end = commands->end}, "command buffer");
    for (size_t i = 0; i < commands->encoder_count; i++)
        trace_span(commands, *commands->timings[commands->command_count + i], "encoder");
    for (size_t i = 0; i < commands->command_count; i++)
        trace_span(commands, *commands->timings[i], commands->timings[i]->category);
}

void tbc_commands_gather_times(tbc_command_buffer *commands)
{
    for (const tbc_step *step = &commands->schedule; step; step = step->next)
        widen(&commands->start, &commands->end, step->batch.start, step->batch.end);
    if (commands->end == 0)
        commands->start = commands->end = tbc_now();
    if (commands->timed)
        list_timings(commands);
    if (commands->timings && tbc_tracing())
        trace(commands);
}

static bool has_finished(const tbc_command_buffer *commands)
{
    return commands && commands->status >= TBC_STATUS_COMPLETED;
}

double tbc_command_buffer_start_time(const tbc_command_buffer *commands)
{
    return has_finished(commands) ? commands->start : 0;
}

double tbc_command_buffer_end_time(const tbc_command_buffer *commands)
{
    return has_finished(commands) ? commands->end : 0;
}

size_t tbc_command_buffer_timing_count(const tbc_command_buffer *commands)
{
    return has_finished(commands) && commands->timings ? commands->command_count : 0;
}

const tbc_timing *tbc_command_buffer_timing(const tbc_command_buffer *commands, size_t index)
{
    return index < tbc_command_buffer_timing_count(commands) ? commands->timings[index] : NULL;
}

size_t tbc_command_buffer_encoder_timing_count(const tbc_command_buffer *commands)
{
    return has_finished(commands) && commands->timings ? commands->encoder_count : 0;
}

const tbc_timing *tbc_command_buffer_encoder_timing(const tbc_command_buffer *commands, size_t index)
{
    return index < tbc_command_buffer_encoder_timing_count(commands)
               ? commands->timings[commands->command_count + index]
               : NULL;
}
