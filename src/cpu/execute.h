// Running a batch on the queue's thread and the pool.
#ifndef TBC_CPU_EXECUTE_H
#define TBC_CPU_EXECUTE_H

#include "cpu/pool.h"
#include "runtime/commands.h"

// Runs each dispatch's job in place of tbc_pool_run.
typedef struct tbc_supervisor {
    bool (*run)(void *state, const tbc_command *command, tbc_job *job);
    void *state;
} tbc_supervisor;

// `supervisor` may be NULL.
bool tbc_cpu_execute(tbc_batch *batch, const tbc_supervisor *supervisor, tbc_error **err);

#endif
