#include "runtime/bell.h"

#include <immintrin.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"
#include "tombac/timing.h"

static const double BUSY_SECONDS = 3e-6; // After this the spin yields, in case the other thread needs this core.
static const double SPIN_SECONDS = 100e-6;
static const double LONGEST_SLEEP = 3600;

// -1 where asking might take a system call.
static int current_core(void)
{
    return __rseq_size ? sched_getcpu() : -1;
}

void tbc_bell_ring(tbc_bell *bell)
{
    atomic_store_explicit(&bell->rung_on, current_core(), memory_order_relaxed);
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
    int core = current_core();
    bool shares_core = core >= 0 && core == atomic_load_explicit(&bell->rung_on, memory_order_relaxed);
    double busy = shares_core ? 0 : bell->has_core_to_spare ? SPIN_SECONDS : BUSY_SECONDS;
    while (tbc_bell_peek(bell) == seen) {
        double now = tbc_now();
        if (now >= deadline)
            return false;
        if (now - start < busy)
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
