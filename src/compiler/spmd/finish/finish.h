// From code for one SIMD-group to a shared object.
#ifndef TBC_COMPILER_SPMD_FINISH_H
#define TBC_COMPILER_SPMD_FINISH_H

#include "compiler/analysis/divergence.h"
#include "compiler/spmd/spmd.h"

// Makes the function run all the SIMD-groups of a threadgroup, from each barrier to the next.
void tbc_loop_over_simdgroups(LLVMValueRef function, unsigned most_simdgroups);

// Makes it run its range of threadgroups.
void tbc_loop_over_threadgroups(LLVMValueRef function);

void tbc_tidy(LLVMValueRef function, const tbc_isa *isa, LLVMTargetMachineRef machine);
void tbc_settle_mask_logic(LLVMValueRef function);
void tbc_link_shared_object(LLVMModuleRef module, LLVMTargetMachineRef machine, tbc_text *shared_object);

// Between simdgroups.c and frames.c.

typedef struct tbc_barrier {
    LLVMBasicBlockRef resume; // Its one predecessor ends at the barrier.
    bool is_yield;
} tbc_barrier;
typedef TBC_LIST(tbc_barrier) tbc_barriers;

// Moves every value that leaves its block into memory, so that blocks can be copied and entered freely. A value that
// outlives a barrier gets a place for each SIMD-group, unless `between_simdgroups` (which may be NULL) finds it the
// same in all. Returns the variables of those.
tbc_map tbc_build_frames(const tbc_flow *flow, const tbc_barriers *barriers, const tbc_divergence *between_simdgroups,
                         unsigned most_simdgroups);

// The current SIMD-group's element of a new array.
LLVMValueRef tbc_build_frame_array(LLVMValueRef function, LLVMTypeRef element, unsigned most_simdgroups);
LLVMValueRef tbc_build_frame_place(LLVMBuilderRef builder, LLVMValueRef array);

#endif
