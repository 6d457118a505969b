#include "runtime/bell.h"

#include <immintrin.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"
#include "tombac/timing.h"

static const double BUSY_SECONDS = 3e-6; // After this the spin yields, in case the other thread needs this core.
static const double SPIN_SECONDS = 100e-6;
static const double LONGEST_SLEEP = 3600;

void tbc_bell_ring(tbc_bell *bell)
{
    atomic_store_explicit(&bell->rung_on, sched_getcpu(), memory_order_relaxed);
    atomic_fetch_add(&bell->rings, 1);
    if (atomic_load(&bell->sleepers))
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void sleep_on(tbc_bell *bell, unsigned seen, double seconds)
{
    struct timespec limit = {.tv_sec = (time_t)seconds};
    limit.tv_nsec = (long)((seconds - (double)limit.tv_sec) * 1e9);
    atomic_fetch_add(&bell->sleepers, 1);
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, seen, seconds < LONGEST_SLEEP ? &limit : NULL, NULL, 0);
    atomic_fetch_sub(&bell->sleepers, 1);
}

bool tbc_bell_wait(tbc_bell *bell, unsigned seen, double deadline)
{
    double start = tbc_now();
    bool shares_core = atomic_load_explicit(&bell->rung_on, memory_order_relaxed) == sched_getcpu();
    while (tbc_bell_peek(bell) == seen) {
        double now = tbc_now();
        if (now >= deadline)
            return false;
        if (now - start < BUSY_SECONDS && !shares_core)
            _mm_pause();
        else if (now - start < SPIN_SECONDS)
            sched_yield();
        else
            sleep_on(bell, seen, isinf(deadline) ? LONGEST_SLEEP : TBC_MIN(deadline - now, LONGEST_SLEEP / 2));
    }
    return true;
}

double tbc_deadline(double seconds)
{
    return seconds >= 0 ? tbc_now() + seconds : INFINITY;
}
