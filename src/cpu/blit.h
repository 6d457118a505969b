// Copies and fills, cut into pieces that threads can share.
#ifndef TBC_CPU_BLIT_H
#define TBC_CPU_BLIT_H

#include "cpu/pool.h"
#include "runtime/commands.h"

// The command must outlive the job.
tbc_job tbc_blit_job(const tbc_command *command);

void tbc_blit_copy_now(const tbc_copy *copy); // On this thread alone.

#endif
