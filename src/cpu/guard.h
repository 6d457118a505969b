// Running code that may fault or never end, and coming back from it.
#ifndef TBC_CPU_GUARD_H
#define TBC_CPU_GUARD_H

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "base/error.h"

typedef struct tbc_fault {
    tbc_error_code code; // TBC_ERROR_PAGE_FAULT, _STACK_OVERFLOW, _TIMEOUT; or _DEVICE for a trap.
    int signal;
    bool has_address; // False for an access that is misaligned or outside the address space.
    uintptr_t address, instruction;
} tbc_fault;

// Shared by the threads that do one job. Start from the first three fields.
typedef struct tbc_guard {
    uintptr_t code_start, code_end; // A thread is stopped only here, where it holds no lock.
    const atomic_bool *cancelled;   // Once set, an interrupt stops the job as a time-out would. May be NULL.
    atomic_bool stopped;
    tbc_fault fault; // Written by the thread that set `stopped`.
} tbc_guard;

// Readies this thread, once. Returns its threadgroup memory, or NULL when memory runs out.
void *tbc_guard_enter_thread(void);

// Calls `body` with float subnormals flushed to zero. False if it was cut short.
bool tbc_guard_run(tbc_guard *guard, void (*body)(void *), void *argument);

// Ends the job with a time-out, unless it has ended in another way.
void tbc_guard_time_out(tbc_guard *guard);

// Gets a thread out of a stopped job's code if it is there now. Repeat until it has left.
void tbc_guard_interrupt(pthread_t thread);

// Times out whatever this thread runs from `seconds` from now until the timer is deleted.
bool tbc_guard_start_timer(double seconds, timer_t *timer, tbc_error **err);

#endif
