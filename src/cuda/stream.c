// Runs batches, and finds out how they went.
#include <stdlib.h>
#include <string.h>

#include "cuda/gpu.h"

enum { NAMED_KERNELS = 4, KEPT_EVENTS = 4096, BYTES_SLACK = 256 };

// Device memory that a stream's batches use one after another.
typedef struct scratch {
    tbc_cuda_watch watch;
    uint32_t counts[4];
} scratch;

// Pinned memory of one batch.
typedef struct mailbox {
    tbc_kernel_context context;
    tbc_cuda_watch watch;
} mailbox;

// A batch between `submit` and `finish`.
typedef struct flight {
    struct flight *next_spare;
    cu_event **events; // At the start, after each command if it is timed, and at the end.
    size_t event_count, events_recorded;
    mailbox *mailbox;
    void *staged_bytes;
    double submitted;
    cu_result result;          // Of starting it,
    const tbc_command *failed; // and the command at fault, if any.
} flight;

typedef struct stream {
    cu_stream *handle;
    cu_address scratch;
    double last_end;
    pthread_mutex_t lock;
    flight *spares;
} stream;

static void destroy_flight(tbc_gpu *gpu, flight *f)
{
    for (size_t i = 0; i < f->event_count; i++)
        tbc_cu.event_destroy(f->events[i]);
    if (f->mailbox)
        tbc_cuda_pin_free(gpu, f->mailbox, sizeof *f->mailbox);
    free((void *)f->events);
    free(f);
}

static cu_result equip(tbc_gpu *gpu, flight *f, size_t event_count)
{
    if (f->event_count < event_count) {
        cu_event **events = (cu_event **)realloc((void *)f->events, event_count * sizeof(cu_event *));
        if (!events)
            return CU_OUT_OF_MEMORY;
        f->events = events;
    }
    for (; f->event_count < event_count; f->event_count++) {
        cu_result result = tbc_cu.event_create(&f->events[f->event_count], 0);
        if (result)
            return result;
    }
    return f->mailbox ? 0 : tbc_cuda_pin_new(gpu, (void **)&f->mailbox, sizeof *f->mailbox);
}

static cu_result take_flight(tbc_gpu *gpu, stream *s, tbc_batch *batch)
{
    pthread_mutex_lock(&s->lock);
    flight *f = s->spares;
    s->spares = f ? f->next_spare : NULL;
    pthread_mutex_unlock(&s->lock);
    f = f ? f : calloc(1, sizeof *f);
    cu_result result = f ? equip(gpu, f, 1 + (batch->timed ? batch->command_count : 1)) : CU_OUT_OF_MEMORY;
    if (result && f)
        destroy_flight(gpu, f);
    if (result)
        return result;
    *f = (flight){.events = f->events, .event_count = f->event_count, .mailbox = f->mailbox, .submitted = tbc_now()};
    *f->mailbox = (mailbox){0};
    batch->state = f;
    return 0;
}

static void land(tbc_gpu *gpu, stream *s, const tbc_batch *batch)
{
    flight *f = batch->state;
    if (f->staged_bytes)
        tbc_cuda_pin_free(gpu, f->staged_bytes, batch->byte_count);
    if (f->event_count > KEPT_EVENTS) {
        destroy_flight(gpu, f);
        return;
    }
    pthread_mutex_lock(&s->lock);
    f->next_spare = s->spares;
    s->spares = f;
    pthread_mutex_unlock(&s->lock);
}

static cu_result upload_bytes(tbc_cuda_pass *pass, const tbc_batch *batch, flight *f)
{
    const tbc_command *command = batch->commands;
    while (command && (command->kind != TBC_COMMAND_DISPATCH || !tbc_cuda_needs_bytes_on_device(&command->dispatch)))
        command = command->next;
    if (!command)
        return 0;
    cu_result result = tbc_cuda_pin_new(pass->gpu, &f->staged_bytes, batch->byte_count);
    result = result ? result
                    : tbc_cuda_allocate(pass->gpu, &pass->bytes_address, batch->byte_count + BYTES_SLACK, pass->stream);
    if (result)
        return result;
    memcpy(f->staged_bytes, batch->bytes, batch->byte_count);
    return tbc_cu.copy(pass->bytes_address, (uintptr_t)f->staged_bytes, batch->byte_count, pass->stream);
}

static cu_result mark_time(flight *f, cu_stream *handle)
{
    return tbc_cu.event_record(f->events[f->events_recorded++], handle);
}

// The earliest command has the highest code.
static uint32_t stop_code_of(size_t command_index)
{
    return UINT32_MAX - (uint32_t)command_index;
}

static cu_result start_command(const tbc_cuda_pass *pass, tbc_command *command, size_t index)
{
    if (command->kind == TBC_COMMAND_DISPATCH)
        return tbc_cuda_launch_dispatch(pass, &command->dispatch, stop_code_of(index));
    if (command->kind == TBC_COMMAND_COPY)
        return tbc_cuda_copy(pass->gpu, &command->copy, pass->stream);
    return tbc_cuda_fill(&command->fill, pass->stream);
}

static cu_result start_commands(const tbc_cuda_pass *pass, tbc_batch *batch, flight *f)
{
    cu_result result = pass->watch ? tbc_cu.fill(pass->watch, 0, sizeof(tbc_cuda_watch), pass->stream) : 0;
    result = result ? result : mark_time(f, pass->stream);
    size_t index = 0;
    for (tbc_command *command = batch->commands; command && !result; command = command->next) {
        result = start_command(pass, command, index++);
        f->failed = result ? command : NULL;
        if (!result && !command->next && pass->watch)
            result = tbc_cu.copy((uintptr_t)&f->mailbox->watch, pass->watch, sizeof(tbc_cuda_watch), pass->stream);
        if (!result && (batch->timed || !command->next))
            result = mark_time(f, pass->stream);
    }
    return result;
}

// A failure to start a command waits for `finish`, which learns whether an earlier batch caused it.
bool tbc_cuda_submit(tbc_device *device, void *stream_state, tbc_batch *batch, tbc_error **err)
{
    stream *s = stream_state;
    tbc_gpu *gpu = tbc_cuda_enter(device);
    cu_result result = take_flight(gpu, s, batch);
    if (!result) {
        flight *f = batch->state;
        tbc_cuda_pass pass = {
            .gpu = gpu,
            .stream = s->handle,
            .bytes = batch->bytes,
            .context = (uintptr_t)&f->mailbox->context,
            .watch = batch->timeout > 0 ? s->scratch + offsetof(scratch, watch) : 0,
            .counts = s->scratch + offsetof(scratch, counts),
            .timeout = batch->timeout,
        };
        f->mailbox->context.log = batch->log;
        gpu->batches_in_flight++;
        f->result = upload_bytes(&pass, batch, f);
        f->result = f->result ? f->result : start_commands(&pass, batch, f);
        if (pass.bytes_address)
            tbc_cuda_free(gpu, pass.bytes_address, s->handle);
    }
    tbc_cuda_leave();
    return tbc_cuda_check(gpu, result, err, "start a command buffer");
}

static double seconds_between(const flight *f, size_t first_event, size_t last_event)
{
    float milliseconds = 0;
    tbc_cu.event_milliseconds(&milliseconds, f->events[first_event], f->events[last_event]);
    return milliseconds * 1e-3;
}

// Lengths are the device's own. The start is the earliest possible, which is a few microseconds before the true one.
static void set_times(stream *s, tbc_batch *batch)
{
    const flight *f = batch->state;
    batch->start = batch->end = TBC_MAX(f->submitted, s->last_end);
    size_t event = 0;
    for (tbc_command *command = batch->commands; batch->timed && command; command = command->next, event++) {
        command->timing.start = batch->end;
        command->timing.end = batch->end += seconds_between(f, event, event + 1);
    }
    s->last_end = batch->end += batch->timed ? 0 : seconds_between(f, 0, 1);
}

static const char *kernel_name(const tbc_command *command)
{
    return command->dispatch.pipeline->function->object.label;
}

// Writes "kernel 'a'" or "one of the kernels 'a', 'b'".
static void name_kernels(const tbc_batch *batch, tbc_text *out)
{
    const char *names[NAMED_KERNELS + 1];
    size_t count = 0;
    for (const tbc_command *command = batch->commands; command && count <= NAMED_KERNELS; command = command->next) {
        bool known = command->kind != TBC_COMMAND_DISPATCH;
        for (size_t i = 0; !known && i < count; i++)
            known = strcmp(names[i], kernel_name(command)) == 0;
        if (!known)
            names[count++] = kernel_name(command);
    }
    tbc_text_add(out, count == 0 ? "a blit" : count == 1 ? "kernel" : "one of the kernels");
    for (size_t i = 0; i < count; i++)
        tbc_text_format(out, i == NAMED_KERNELS ? "%s ..." : "%s '%s'", i ? "," : "", names[i]);
}

// The driver says neither which kernel faulted nor where. Work on other queues may be the real cause.
static bool report_fault(const tbc_gpu *gpu, const tbc_batch *batch, cu_result result, tbc_error **err)
{
    tbc_text culprit = {0};
    name_kernels(batch, &culprit);
    tbc_fail(err, tbc_cuda_error_code(result),
             "%s faulted on device %s: %s. That ends CUDA for this process; to find the line, run it on the CPU",
             tbc_text_string(&culprit), gpu->id, tbc_cuda_describe(result).text);
    tbc_text_free(&culprit);
    return false;
}

static bool report(tbc_gpu *gpu, const tbc_batch *batch, cu_result result, tbc_error **err)
{
    const flight *f = batch->state;
    if (tbc_cuda_is_fatal(result) && !atomic_exchange(&gpu->fault_reported, true))
        return report_fault(gpu, batch, result, err);
    if (f->failed && f->failed->kind == TBC_COMMAND_DISPATCH)
        return tbc_cuda_check(gpu, result, err, "launch kernel '%s'", kernel_name(f->failed));
    if (!tbc_cuda_check(gpu, result, err, f->failed ? "run a blit" : "run a command buffer"))
        return false;
    if (!f->mailbox->watch.stopped)
        return true;
    const tbc_command *stopped = batch->commands;
    for (size_t i = 0; stopped && stop_code_of(i) != f->mailbox->watch.stopped; i++)
        stopped = stopped->next;
    return tbc_fail(err, TBC_ERROR_TIMEOUT, "kernel '%s' timed out after %g s and was stopped",
                    stopped ? kernel_name(stopped) : "?", batch->timeout);
}

bool tbc_cuda_finish(tbc_device *device, void *stream_state, tbc_batch *batch, tbc_error **err)
{
    stream *s = stream_state;
    const flight *f = batch->state;
    tbc_gpu *gpu = tbc_cuda_enter(device);
    cu_result result = f->result ? tbc_cu.stream_wait(s->handle) : tbc_cu.event_wait(f->events[f->events_recorded - 1]);
    result = result ? result : f->result;
    if (result)
        batch->start = batch->end = s->last_end = tbc_now();
    else
        set_times(s, batch);
    bool succeeded = report(gpu, batch, result, err);
    land(gpu, s, batch);
    if (!--gpu->batches_in_flight)
        tbc_cuda_free_retired(gpu);
    tbc_cuda_leave();
    return succeeded;
}

void tbc_cuda_stream_destroy(tbc_device *device, void *stream_state)
{
    stream *s = stream_state;
    tbc_gpu *gpu = tbc_cuda_enter(device);
    for (flight *f = s->spares, *next; f; f = next) {
        next = f->next_spare;
        destroy_flight(gpu, f);
    }
    if (s->scratch)
        tbc_cuda_free(gpu, s->scratch, s->handle);
    if (s->handle)
        tbc_cu.stream_destroy(s->handle);
    tbc_cuda_leave();
    pthread_mutex_destroy(&s->lock);
    free(s);
}

void *tbc_cuda_stream_create(tbc_device *device, tbc_error **err)
{
    stream *s = calloc(1, sizeof *s);
    if (!s) {
        tbc_fail_memory(err);
        return NULL;
    }
    pthread_mutex_init(&s->lock, NULL);
    tbc_gpu *gpu = tbc_cuda_enter(device);
    cu_result result = tbc_cu.stream_create(&s->handle, CU_STREAM_NON_BLOCKING);
    result = result ? result : tbc_cuda_allocate(gpu, &s->scratch, sizeof(scratch), s->handle);
    tbc_cuda_leave();
    if (tbc_cuda_check(gpu, result, err, "create a queue"))
        return s;
    tbc_cuda_stream_destroy(device, s);
    return NULL;
}
