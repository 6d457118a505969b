// Living in someone else's process: forks, threads and the environment.
#ifndef TBC_RUNTIME_PROCESS_H
#define TBC_RUNTIME_PROCESS_H

#include <pthread.h>

#include "base/text.h"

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

const char *tbc_setting(const char *variable);                    // NULL when unset or empty.
double tbc_setting_number(const char *variable, double fallback); // `fallback` unless it is a positive number.

// Tombac's folder in the place that an XDG variable names. False when the user has no home.
bool tbc_user_folder(const char *variable, const char *under_home, tbc_text *path);
void tbc_make_folders(char *path); // Those up to its last slash, as far as it can.

#endif
