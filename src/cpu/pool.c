// One job at a time is open to the workers. They join it if they wake in time, so the caller never waits for a thread
// that is asleep. A job that should be over before a worker could help is opened only if it proves longer.
#include "cpu/pool.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "cpu/machine.h"
#include "runtime/bell.h"
#include "runtime/process.h"
#include "tombac/timing.h"

enum { CACHE_LINE = 64, OPEN = 1 << 30 };

static const double WORTH_SHARING = 4e-6;  // Seconds of work.
static const double SHORTEST_CHUNK = 1e-6; // Taking one costs about a tenth of this when threads contend.
static const double INTERRUPT_INTERVAL = 1e-3;

typedef struct work {
    tbc_job *job;
    uint64_t smallest, largest; // Chunks.
    pthread_t owner;
    double started;
    bool shared;
    atomic_bool owner_is_running;
    alignas(CACHE_LINE) _Atomic uint64_t next;
} work;

static struct {
    atomic_uint threads;
    atomic_uint started_in; // One more than the generation of the process that has the workers.
    pthread_t *workers;
    unsigned worker_count;
    alignas(CACHE_LINE) _Atomic(work *) current;
    atomic_uint members; // Workers inside `current`, plus OPEN while more may join.
    tbc_bell opened;
    alignas(CACHE_LINE) tbc_bell left;
} pool;

unsigned tbc_pool_threads(void)
{
    unsigned unknown = 0;
    if (!pool.threads)
        atomic_compare_exchange_strong(&pool.threads, &unknown, tbc_machine_threads());
    return pool.threads;
}

// Chunks shrink toward the end, so that threads finish together.
static bool run_chunk(work *shift, void *memory)
{
    const tbc_job *job = shift->job;
    uint64_t first = atomic_load_explicit(&shift->next, memory_order_relaxed);
    if (first >= job->count || job->guard.stopped)
        return false;
    uint64_t share = (job->count - first) / (2 * (uint64_t)pool.threads);
    uint64_t size = TBC_MAX(shift->smallest, TBC_MIN(share, shift->largest));
    first = atomic_fetch_add_explicit(&shift->next, size, memory_order_relaxed);
    if (first < job->count)
        job->run(job->argument, first, TBC_MIN(first + size, job->count), memory);
    return first + size < job->count;
}

static void help(void *argument)
{
    void *memory = tbc_guard_enter_thread();
    while (run_chunk(argument, memory)) {
    }
}

static bool join(void)
{
    unsigned members = atomic_load(&pool.members);
    while ((members & OPEN) && !atomic_compare_exchange_weak(&pool.members, &members, members + 1)) {
    }
    return (members & OPEN) != 0;
}

static void *run_worker(void *unused)
{
    (void)unused;
    while (tbc_guard_enter_thread()) {
        unsigned seen = tbc_bell_peek(&pool.opened);
        if (join()) {
            work *shift = pool.current;
            bool stopped = !tbc_guard_run(&shift->job->guard, help, shift);
            while (stopped && shift->owner_is_running) { // It may be spinning on something that we never finished.
                tbc_guard_interrupt(shift->owner);
                tbc_bell_wait(&pool.opened, tbc_bell_peek(&pool.opened), tbc_deadline(INTERRUPT_INTERVAL));
            }
            if (atomic_fetch_sub(&pool.members, 1) == 1)
                tbc_bell_ring(&pool.left);
        }
        tbc_bell_wait(&pool.opened, seen, INFINITY);
    }
    return NULL;
}

// With fewer workers than wanted, or none, jobs only take longer.
static void start_workers(void)
{
    unsigned generation = tbc_process_generation() + 1;
    if (pool.started_in == generation)
        return;
    tbc_lock(TBC_LOCK_WORKERS);
    if (pool.started_in != generation) {
        pool.current = NULL;
        pool.members = pool.worker_count = 0;
        pool.opened.sleepers = pool.left.sleepers = 0;
        free(pool.workers);
        pool.workers = calloc(pool.threads, sizeof *pool.workers);
        while (pool.workers && pool.worker_count + 1 < pool.threads &&
               tbc_thread_start(&pool.workers[pool.worker_count], "tombac-worker", TBC_WORKER_STACK, run_worker, NULL,
                                NULL))
            pool.worker_count++;
        pool.started_in = generation;
    }
    tbc_unlock(TBC_LOCK_WORKERS);
}

static void share(work *shift)
{
    start_workers();
    work *none = NULL;
    shift->shared = atomic_compare_exchange_strong(&pool.current, &none, shift);
    if (!shift->shared)
        return;
    pool.members = OPEN;
    tbc_bell_ring(&pool.opened);
}

static void lead(void *argument)
{
    work *shift = argument;
    const tbc_job *job = shift->job;
    void *memory = tbc_guard_enter_thread();
    bool divisible = pool.threads > 1 && job->count > 1;
    if (divisible && (job->item_cost == 0 || job->item_cost * (double)job->count > WORTH_SHARING))
        share(shift);
    while (run_chunk(shift, memory))
        if (divisible && !shift->shared && tbc_now() - shift->started > WORTH_SHARING)
            share(shift);
}

static void wait_for_workers(tbc_job *job)
{
    atomic_fetch_sub(&pool.members, OPEN);
    for (unsigned seen = tbc_bell_peek(&pool.left); pool.members; seen = tbc_bell_peek(&pool.left)) {
        if (tbc_now() >= job->deadline || (job->guard.cancelled && *job->guard.cancelled))
            tbc_guard_time_out(&job->guard);
        for (unsigned i = 0; job->guard.stopped && i < pool.worker_count; i++)
            tbc_guard_interrupt(pool.workers[i]);
        tbc_bell_wait(&pool.left, seen, tbc_deadline(INTERRUPT_INTERVAL)); // A worker may fault while we sleep.
    }
    pool.current = NULL;
}

bool tbc_pool_run(tbc_job *job)
{
    uint64_t threads = tbc_pool_threads();
    work shift = {.job = job, .owner = pthread_self(), .started = tbc_now(), .owner_is_running = true};
    shift.largest = tbc_divide_up(job->count, threads > 1 ? 4 * threads : 1);
    double worthwhile = job->item_cost > 0 ? SHORTEST_CHUNK / job->item_cost : 1;
    shift.smallest =
        threads == 1 || worthwhile >= (double)shift.largest ? shift.largest : TBC_MAX((uint64_t)worthwhile, 1);
    tbc_guard_run(&job->guard, lead, &shift);
    shift.owner_is_running = false;
    if (shift.shared)
        wait_for_workers(job);
    job->item_cost =
        (tbc_now() - shift.started) * (double)(shift.shared ? TBC_MIN(threads, job->count) : 1) / (double)job->count;
    return !job->guard.stopped;
}
