// A kernel's shared object, loaded.
#ifndef TBC_CPU_MODULE_H
#define TBC_CPU_MODULE_H

#include <stdatomic.h>

#include "base/text.h"
#include "format/kernel_abi.h"

typedef struct tbc_module {
    tbc_cpu_kernel *entry;
    void *handle;
    uintptr_t base, end;       // Of its mapping.
    _Atomic float thread_cost; // Seconds for one thread in the last dispatch; 0 before the first.
    struct tbc_plan *plan;     // The checker's, for a checked kernel.
    size_t size;
    char bytes[]; // The file, for its line table.
} tbc_module;

tbc_module *tbc_module_load(const char *bytes, size_t size, tbc_error **err);
void tbc_module_unload(tbc_module *module);

// Appends " at FILE:LINE" for an instruction, if that can be found.
void tbc_module_locate(const tbc_module *module, uintptr_t instruction, tbc_text *out);

#endif
