// Makes the checked variant of a kernel; format/check_abi.h says how it works.
#ifndef TBC_COMPILER_INSTRUMENT_H
#define TBC_COMPILER_INSTRUMENT_H

#include "compiler/kernel.h"
#include "tombac/reflection.h"

// Leaves a mark, which does nothing, where each of the user's variables is declared. It needs full debug info.
void tbc_mark_declarations(LLVMModuleRef module);

// Takes a kernel whose module is still a callable, and leaves it ready for the CPU target. Returns the plan.
json_t *tbc_instrument(tbc_kernel *kernel, const tbc_reflection *reflection);

#endif
