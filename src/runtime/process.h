// Living in someone else's process: forks and threads.
#ifndef TBC_RUNTIME_PROCESS_H
#define TBC_RUNTIME_PROCESS_H

#include <pthread.h>

#include "base/error.h"

// Rises in the child of a fork, where none of our threads exist.
unsigned tbc_process_generation(void);

// Locks on process-wide state, which a fork leaves unlocked. Take them in this order.
typedef enum tbc_lock_id {
    TBC_LOCK_DEVICES,
    TBC_LOCK_WORKERS,
    TBC_LOCK_MEMORY,
    TBC_LOCK_TRACE,
    TBC_LOCK_COUNT,
} tbc_lock_id;

void tbc_lock(tbc_lock_id id);
void tbc_unlock(tbc_lock_id id);

// Starts a thread that takes none of the program's signals. A `stack` of 0 is the default; any other gets a guard
// region too wide for a kernel's frame to step over.
bool tbc_thread_start(pthread_t *thread, const char *name, size_t stack, void *(*run)(void *), void *argument,
                      tbc_error **err);

#endif
