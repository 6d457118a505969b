// A queue has two threads. The starter takes committed command buffers in order, waits for their events and submits
// their batches. The finisher follows it: it waits for the device, signals events and runs handlers, so a slow handler
// never holds up the device. Three short cuts save a hand-over each: a small command buffer for an idle GPU is started
// by the thread that commits it, a step that cannot block is done on the spot when the finisher has nothing left, and a
// thread that waits for a GPU does the finisher's work itself, short of handlers.
#include "runtime/queue.h"

#include "runtime/object.h"
#include "runtime/process.h"

enum {
    DEFAULT_COMMAND_BUFFERS = 64,
    // Together far below what fills a driver's launch queue, so that commit never waits.
    INLINE_COMMANDS = 16,
    INLINE_UNFINISHED = 8,
};

static const double CANCEL_INTERVAL = 0.05, INTERRUPT_INTERVAL = 1e-3;
static const double WAITER_HEAD_START = 3e-6; // Less than any work takes on a GPU.

// Becomes NULL when this thread itself destroys its queue.
static _Thread_local tbc_queue *current;

bool tbc_queue_is_current(const tbc_queue *queue)
{
    return current == queue;
}

static void stop_thread(tbc_queue_thread *thread)
{
    if (!thread->started)
        return;
    tbc_bell_ring(&thread->work);
    if (pthread_equal(thread->id, pthread_self())) {
        current = NULL;
        pthread_detach(thread->id);
    } else {
        pthread_join(thread->id, NULL);
    }
}

static void destroy(void *object)
{
    tbc_queue *queue = object;
    queue->closing = true;
    if (queue->generation == tbc_process_generation()) {
        stop_thread(&queue->starter);
        stop_thread(&queue->finisher);
        pthread_mutex_destroy(&queue->lock);
    }
    for (int i = 0; i < TBC_QUEUE_PIPELINES; i++)
        tbc_release(queue->mipmap_pipelines[i]);
    tbc_release(queue->toolbox);
    tbc_release(queue->workshop);
    tbc_release(queue->render_scratch);
    if (queue->stream)
        queue->device->backend->stream_destroy(queue->device, queue->stream);
    tbc_release(queue->device);
}

// It is held only for moments, and sleeping on it would cost more than a launch.
static void init_lock(tbc_queue *queue)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
    pthread_mutex_init(&queue->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

tbc_queue *tbc_queue_create_sized(tbc_device *device, const tbc_queue_desc *given, size_t given_size, tbc_error **err)
{
    tbc_queue_desc desc;
    if (!tbc_require(device, "the queue's device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_queue *queue = tbc_object_create(sizeof *queue, desc.label ? desc.label : device->info.id, destroy, err);
    if (!queue)
        return NULL;
    init_lock(queue);
    queue->device = tbc_retain(device);
    queue->generation = tbc_process_generation();
    queue->max_unfinished = desc.max_command_buffers ? desc.max_command_buffers : DEFAULT_COMMAND_BUFFERS;
    queue->progress.has_core_to_spare = queue->finisher.work.has_core_to_spare = device->info.is_gpu;
    queue->track.name = queue->object.label;
    if (!device->backend->stream_create)
        return queue;
    queue->stream = device->backend->stream_create(device, err);
    return tbc_object_finish(queue, queue->stream != NULL);
}

TBC_DEFINE_REFERENCES(tbc_queue)

tbc_device *tbc_queue_device(const tbc_queue *queue)
{
    return queue ? queue->device : NULL;
}

// The queue's reference goes before a waiter can wake, so that a program that waits and then releases everything has
// freed it all itself. tbc_queue_forget takes the lock, which keeps the command buffer alive until we are done with it.
static void complete(tbc_queue *queue, tbc_command_buffer *commands)
{
    tbc_commands_conclude(commands);
    pthread_mutex_lock(&queue->lock);
    bool last = tbc_object_drop(commands);
    commands->finished = true;
    queue->unfinished--;
    pthread_mutex_unlock(&queue->lock);
    tbc_bell_ring(&queue->progress);
    if (last)
        tbc_object_free(commands);
}

static void finish_step(tbc_queue *queue, tbc_step *step)
{
    tbc_error *error = NULL;
    switch (step->kind) {
    case TBC_STEP_SCHEDULE:
        tbc_commands_run_handlers(step);
        step->owner->scheduled = true;
        tbc_bell_ring(&queue->progress);
        break;
    case TBC_STEP_BATCH:
        queue->device->backend->finish(queue->device, queue->stream, &step->batch, &error);
        tbc_commands_keep_error(step->owner, error);
        break;
    case TBC_STEP_SIGNAL: tbc_event_signal(step->event, step->value); break;
    case TBC_STEP_COMPLETE: complete(queue, step->owner); break;
    case TBC_STEP_WAIT: break;
    }
}

static void hand_over(tbc_queue *queue, tbc_step *step)
{
    bool blocks = step->callbacks || step->kind == TBC_STEP_BATCH;
    bool in_order =
        step->kind == TBC_STEP_COMPLETE || (step->kind == TBC_STEP_SIGNAL && queue->device->backend->finish);
    if (!blocks && !(in_order && queue->pending)) {
        finish_step(queue, step);
        return;
    }
    pthread_mutex_lock(&queue->lock);
    *(queue->first_pending ? &queue->last_pending->next_pending : &queue->first_pending) = step;
    queue->last_pending = step;
    queue->pending++;
    pthread_mutex_unlock(&queue->lock);
    tbc_bell_ring(&queue->finisher.work);
}

static void fail_cancelled(tbc_command_buffer *commands)
{
    tbc_commands_fail(commands, TBC_ERROR_CANCELLED, "%s was cancelled",
                      tbc_object_title("command buffer", commands).text);
}

// Whether the finisher must wait for it.
static bool submit(tbc_queue *queue, tbc_step *step)
{
    const tbc_backend *backend = queue->device->backend;
    tbc_command_buffer *commands = step->owner;
    tbc_error *error = NULL;
    commands->submitting = true;
    bool started =
        !commands->error && !commands->cancelled && backend->submit(queue->device, queue->stream, &step->batch, &error);
    commands->submitting = false;
    if (!started && commands->cancelled)
        fail_cancelled(commands);
    tbc_commands_keep_error(commands, error);
    return started && backend->finish;
}

static void wait_for_event(const tbc_step *step)
{
    while (!tbc_event_wait(step->event, step->value, CANCEL_INTERVAL)) {
        if (step->owner->cancelled) {
            fail_cancelled(step->owner);
            return;
        }
    }
}

// Afterwards the command buffer may be gone, and with it the queue.
static void start(tbc_queue *queue, tbc_command_buffer *commands)
{
    commands->status = TBC_STATUS_SCHEDULED;
    for (tbc_step *step = &commands->schedule, *next; step; step = next) {
        next = step->next;
        if (step->kind == TBC_STEP_WAIT)
            wait_for_event(step);
        else if (step->kind != TBC_STEP_BATCH || submit(queue, step))
            hand_over(queue, step);
    }
}

static bool can_start(const tbc_queue *queue)
{
    return !queue->starting && queue->first && queue->first->status == TBC_STATUS_COMMITTED;
}

static tbc_command_buffer *take_first(tbc_queue *queue)
{
    tbc_command_buffer *commands = queue->first;
    queue->first = commands->next;
    queue->starting = true;
    return commands;
}

static void *run_starter(void *argument)
{
    current = argument;
    for (bool started = false; current && !current->closing;) {
        tbc_queue *queue = current;
        unsigned seen = tbc_bell_peek(&queue->starter.work);
        pthread_mutex_lock(&queue->lock);
        queue->starting &= !started;
        tbc_command_buffer *commands = can_start(queue) ? take_first(queue) : NULL;
        pthread_mutex_unlock(&queue->lock);
        started = commands != NULL;
        if (commands)
            start(queue, commands);
        else if (!queue->closing)
            tbc_bell_wait(&queue->starter.work, seen, INFINITY);
    }
    return NULL;
}

// Needs the lock. Whoever gets a step clears `finishing` when it is done.
static tbc_step *take_pending(tbc_queue *queue)
{
    tbc_step *step = queue->finishing ? NULL : queue->first_pending;
    if (step) {
        queue->first_pending = step->next_pending;
        queue->finishing = true;
    }
    return step;
}

static void await_work(tbc_queue *queue, unsigned seen)
{
    tbc_bell_wait(&queue->finisher.work, seen, INFINITY);
    double until = queue->device->backend->finish ? tbc_deadline(WAITER_HEAD_START) : 0;
    while (tbc_now() < until) {
    }
}

static void *run_finisher(void *argument)
{
    current = argument;
    for (tbc_step *step = NULL; current && !current->closing;) {
        tbc_queue *queue = current;
        unsigned seen = tbc_bell_peek(&queue->finisher.work);
        pthread_mutex_lock(&queue->lock);
        queue->finishing &= !step;
        step = take_pending(queue);
        pthread_mutex_unlock(&queue->lock);
        if (step)
            finish_step(queue, step);
        else if (!queue->closing)
            await_work(queue, seen);
        if (step && current)
            queue->pending--;
    }
    return NULL;
}

void tbc_queue_help_finish(tbc_queue *queue, const tbc_command_buffer *commands)
{
    if (!queue->device->backend->finish)
        return;
    bool helped = false;
    pthread_mutex_lock(&queue->lock);
    while (!commands->finished && !queue->finishing && queue->first_pending && !queue->first_pending->callbacks) {
        tbc_step *step = take_pending(queue);
        pthread_mutex_unlock(&queue->lock);
        finish_step(queue, step);
        queue->pending--;
        pthread_mutex_lock(&queue->lock);
        queue->finishing = false;
        helped = true;
    }
    bool more = helped && queue->first_pending;
    pthread_mutex_unlock(&queue->lock);
    if (more)
        tbc_bell_ring(&queue->finisher.work);
}

// The child of a fork has none of the threads, and none of the work that was in flight.
static void restart_after_fork(tbc_queue *queue)
{
    tbc_lock(TBC_LOCK_WORKERS);
    if (queue->generation != tbc_process_generation()) {
        init_lock(queue);
        queue->starter = queue->finisher = (tbc_queue_thread){0};
        queue->first = NULL;
        queue->first_pending = NULL;
        queue->starting = queue->finishing = queue->running = false;
        queue->pending = queue->unfinished = 0;
        queue->generation = tbc_process_generation();
    }
    tbc_unlock(TBC_LOCK_WORKERS);
}

static bool start_threads(tbc_queue *queue, tbc_error **err)
{
    tbc_queue_thread *starter = &queue->starter, *finisher = &queue->finisher;
    pthread_mutex_lock(&queue->lock);
    starter->started =
        starter->started || tbc_thread_start(&starter->id, "tombac-queue", queue->device->backend->execution_stack,
                                             run_starter, queue, err);
    finisher->started =
        finisher->started || tbc_thread_start(&finisher->id, "tombac-handlers", 0, run_finisher, queue, err);
    queue->running = starter->started && finisher->started;
    pthread_mutex_unlock(&queue->lock);
    return queue->running;
}

bool tbc_queue_admit(tbc_queue *queue, tbc_error **err)
{
    if (queue->generation != tbc_process_generation())
        restart_after_fork(queue);
    if (!queue->running && !start_threads(queue, err))
        return false;
    if (current || queue->unfinished < queue->max_unfinished)
        return true;
    double waited_from = tbc_trace_clock();
    for (unsigned seen = tbc_bell_peek(&queue->progress); queue->unfinished >= queue->max_unfinished;
         seen = tbc_bell_peek(&queue->progress))
        tbc_bell_wait(&queue->progress, seen, INFINITY);
    tbc_trace_host(waited_from, "wait for room in %s", queue->object.label);
    return true;
}

static bool is_of_this_process(const tbc_command_buffer *commands)
{
    return commands && commands->generation == tbc_process_generation();
}

void tbc_queue_forget(tbc_queue *queue, tbc_command_buffer *commands)
{
    if (!is_of_this_process(commands))
        return;
    pthread_mutex_lock(&queue->lock);
    bool listed = commands->status == TBC_STATUS_ENQUEUED;
    if (listed) {
        tbc_command_buffer *before = NULL, **link = &queue->first;
        for (; *link != commands; link = &before->next)
            before = *link;
        *link = commands->next;
        queue->last = commands->next ? queue->last : before;
    }
    pthread_mutex_unlock(&queue->lock);
    if (listed)
        tbc_bell_ring(&queue->starter.work);
}

static void enqueue_locked(tbc_queue *queue, tbc_command_buffer *commands)
{
    if (commands->status != TBC_STATUS_NOT_ENQUEUED)
        return;
    *(queue->first ? &queue->last->next : &queue->first) = commands;
    queue->last = commands;
    commands->status = TBC_STATUS_ENQUEUED;
}

void tbc_command_buffer_enqueue(tbc_command_buffer *commands)
{
    if (!is_of_this_process(commands))
        return;
    pthread_mutex_lock(&commands->queue->lock);
    enqueue_locked(commands->queue, commands);
    pthread_mutex_unlock(&commands->queue->lock);
}

static bool can_start_inline(const tbc_queue *queue, const tbc_command_buffer *commands)
{
    return queue->device->backend->finish && can_start(queue) && queue->first == commands &&
           !commands->waits_for_events && commands->command_count <= INLINE_COMMANDS &&
           queue->unfinished <= INLINE_UNFINISHED;
}

void tbc_command_buffer_commit(tbc_command_buffer *commands)
{
    if (!is_of_this_process(commands) || !tbc_commands_seal(commands))
        return;
    tbc_queue *queue = tbc_retain(commands->queue); // A handler may release the caller's last reference at any moment.
    tbc_retain(commands);
    pthread_mutex_lock(&queue->lock);
    enqueue_locked(queue, commands);
    commands->status = TBC_STATUS_COMMITTED;
    queue->unfinished++;
    if (can_start_inline(queue, commands)) {
        take_first(queue);
        pthread_mutex_unlock(&queue->lock);
        start(queue, commands);
        pthread_mutex_lock(&queue->lock);
        queue->starting = false;
    }
    bool more = can_start(queue);
    pthread_mutex_unlock(&queue->lock);
    if (more)
        tbc_bell_ring(&queue->starter.work);
    tbc_release(queue);
}

void tbc_command_buffer_cancel(tbc_command_buffer *commands)
{
    if (!is_of_this_process(commands))
        return;
    tbc_queue *queue = commands->queue;
    commands->cancelled = true;
    while (queue->device->backend->interrupt && commands->submitting) {
        queue->device->backend->interrupt(queue->starter.id);
        tbc_bell_wait(&queue->progress, tbc_bell_peek(&queue->progress), tbc_deadline(INTERRUPT_INTERVAL));
    }
}
