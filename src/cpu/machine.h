// What this machine offers.
#ifndef TBC_CPU_MACHINE_H
#define TBC_CPU_MACHINE_H

#include "base/error.h"

// "avx512", "avx2" or "x86-64": the best, or the one that TOMBAC_CPU names.
const char *tbc_machine_target(tbc_error **err);

// The cores that affinity and the container's quota allow, or TOMBAC_THREADS.
unsigned tbc_machine_threads(void);

size_t tbc_machine_memory(void);
void tbc_machine_name(char *name, size_t size);

#endif
