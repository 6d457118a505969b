// Memory for kernels: zeroed, padded against small over-reads, and between regions that fault.
#ifndef TBC_CPU_MEMORY_H
#define TBC_CPU_MEMORY_H

#include <stddef.h>

void *tbc_cpu_allocate(size_t length); // Aligned to 256 bytes; NULL when memory runs out.
void tbc_cpu_free(void *memory, size_t length);

#endif
