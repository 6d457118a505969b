// Memory, random numbers and threads, for references and for peers in plain C.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "harness/bench.h"

void *bench_allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        bench_die("out of memory for %zu bytes", size);
    return memory;
}

uint32_t bench_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

unsigned bench_usable_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (unsigned)CPU_COUNT(&allowed);
}

typedef struct team {
    bench_work *work;
    const void *state;
    uint32_t count, chunk;
    size_t repeats, threads;
    double start; // Set by the last to arrive: any other may not run again until the work is done.
    _Alignas(64) atomic_size_t next_item;
    _Alignas(64) atomic_size_t arrivals, meetings;
} team;

// Spins, since sleeping would cost more than a short kernel does.
static void meet(team *t)
{
    const size_t meeting = atomic_load(&t->meetings);
    if (atomic_fetch_add(&t->arrivals, 1) + 1 == (meeting + 1) * t->threads) {
        t->start = meeting ? t->start : tbc_now();
        atomic_store(&t->next_item, 0);
        atomic_store(&t->meetings, meeting + 1);
    }
    while (atomic_load(&t->meetings) == meeting)
        sched_yield();
}

static void take_chunks(team *t)
{
    for (size_t repeat = 0; repeat < t->repeats; repeat++) {
        for (size_t begin; (begin = atomic_fetch_add(&t->next_item, t->chunk)) < t->count;)
            t->work(t->state, (uint32_t)begin, (uint32_t)TBC_MIN(begin + t->chunk, t->count));
        meet(t);
    }
}

static void *member(void *argument)
{
    meet(argument);
    take_chunks(argument);
    return NULL;
}

double bench_threads(unsigned threads, bench_work *work, const void *state, uint32_t count, size_t repeats)
{
    const uint32_t chunk = threads == 1 ? count : (uint32_t)tbc_divide_up(count, 32 * threads);
    team t = {.work = work, .state = state, .count = count, .chunk = chunk, .repeats = repeats, .threads = threads};
    pthread_t *others = bench_allocate(threads * sizeof *others);
    for (unsigned i = 1; i < threads; i++)
        if (pthread_create(&others[i], NULL, member, &t))
            bench_die("cannot start %u threads", threads);
    meet(&t);
    take_chunks(&t);
    const double seconds = tbc_now() - t.start;
    for (unsigned i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    free(others);
    return seconds;
}
