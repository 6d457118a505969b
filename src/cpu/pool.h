// The process's worker threads. The caller works too, so a job gets done even when another queue has the workers.
#ifndef TBC_CPU_POOL_H
#define TBC_CPU_POOL_H

#include "cpu/guard.h"

enum { TBC_WORKER_STACK = 128 << 20 }; // It holds a whole threadgroup's private memory.

// Start from the first five fields and the guard's bounds.
typedef struct tbc_job {
    void (*run)(const void *argument, uint64_t first, uint64_t end, void *threadgroup_memory);
    const void *argument;
    uint64_t count;   // Items, which start in ascending order.
    double item_cost; // Seconds, as a guess; 0 when unknown. Afterwards, as measured.
    double deadline;  // INFINITY for none. The caller's own time-out comes from tbc_guard_start_timer.
    tbc_guard guard;
} tbc_job;

unsigned tbc_pool_threads(void); // The caller included.

// Needs a thread that has a stack of TBC_WORKER_STACK and has passed tbc_guard_enter_thread. False if the guard stopped
// it.
bool tbc_pool_run(tbc_job *job);

#endif
