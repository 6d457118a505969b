// Running a batch on the queue's thread and the pool.
#ifndef TBC_CPU_EXECUTE_H
#define TBC_CPU_EXECUTE_H

#include "runtime/commands.h"

bool tbc_cpu_execute(tbc_batch *batch, tbc_error **err);

#endif
