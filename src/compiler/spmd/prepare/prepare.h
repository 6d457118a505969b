// Passes over the scalar kernel, in the order in which they run.
#ifndef TBC_COMPILER_SPMD_PREPARE_H
#define TBC_COMPILER_SPMD_PREPARE_H

#include "compiler/spmd/spmd.h"

// Leaves no vector or aggregate value. A cmpxchg is read only through `extractvalue 0`.
void tbc_scalarise(LLVMValueRef function);

// Makes threadgroup variables offsets into TBC_CPU_THREADGROUP, and gives every address the form of tbc_build_step.
void tbc_flatten_addresses(LLVMValueRef function, bool small_buffers);

// Gives each lane its own copy of each private variable.
void tbc_place_private_memory(LLVMValueRef function);

// Replaces what the instruction set could do only lane by lane, or in a library. Halves are left only to be moved.
void tbc_expand_arithmetic(LLVMValueRef function, const tbc_isa *isa);

// Computes built-ins and arguments from the block and the lane, and lets lanes that are no thread return.
void tbc_place_threads(tbc_kernel *kernel);

// Makes loops that wait on memory yield. Needs a normalised flow.
void tbc_yield_in_polling_loops(LLVMValueRef function);

// The most SIMD-groups that a threadgroup of this variant can have.
unsigned tbc_most_simdgroups(const tbc_kernel *kernel);

#endif
