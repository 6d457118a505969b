// What the steps from a tbc_kernel to PTX share. compile.c runs them in the order declared here.
#ifndef TBC_COMPILER_PTX_H
#define TBC_COMPILER_PTX_H

#include "compiler/analysis/divergence.h"
#include "compiler/kernel.h"
#include "format/cuda_abi.h"

// Placeholders that the steps leave in the thread's function, for the entry point to fill in.
#define TBC_PTX_THREAD_EXISTS "__tbc_thread_exists" // i1 (): false in the lanes that only fill up a warp.
#define TBC_PTX_PARAMETER "__tbc_parameter"         // ptr (): the launch's parameter.

// Where a field of the tbc_kernel_block lies in that parameter.
#define TBC_PTX_BLOCK_FIELD(name) (sizeof(tbc_cuda_launch) + offsetof(tbc_kernel_block, name))

typedef struct tbc_ptx {
    const tbc_kernel *kernel;
    const tbc_variant *variant;
    LLVMModuleRef module;
    LLVMValueRef function;  // What one thread does, and later the entry point.
    unsigned generation;    // 75 for sm_75.
    unsigned group_threads; // 0 when the variant serves any size.
    bool loops;             // A block runs one threadgroup after another.
    bool thread_loops;      // A thread's own code has a loop.
    bool has_barriers;
    bool crosses_lanes; // It has collectives other than barriers.
    // Metal's lanes are the hardware's with their bits permuted, which makes its matrices tensor-core fragments.
    bool renumbered;
} tbc_ptx;

// read_only.c: marks the loads that no store can affect.
void tbc_ptx_mark_read_only(const tbc_ptx *ptx);

// carry.c: reads from the parameter what the launch carries there.
void tbc_ptx_carry_arguments(const tbc_ptx *ptx, const tbc_divergence *divergence);

// lockstep.c: makes every lane of a warp reach every collective, and lowers them. Each must have been isolated before
// the flow was analysed.
void tbc_ptx_isolate_collectives(const tbc_ptx *ptx);
void tbc_ptx_run_in_lockstep(const tbc_ptx *ptx, const tbc_divergence *divergence);

// entry.c: wraps the thread's function as the entry point, which replaces it.
void tbc_ptx_build_entry(tbc_ptx *ptx);

// instructions.c: rewrites what NVPTX cannot select, or would do more slowly than Metal allows.
void tbc_ptx_select_instructions(const tbc_ptx *ptx);

// These follow optimisation: matrix.c, wide_loads.c, misaligned.c, conversions.c and deadline.c.
void tbc_ptx_lower_matrices(const tbc_ptx *ptx);
tbc_map tbc_ptx_widen_loads(const tbc_ptx *ptx); // Returns the loads whose address it has tested.
void tbc_ptx_guard_wide_accesses(const tbc_ptx *ptx, LLVMTargetMachineRef machine, const tbc_map *tested);
void tbc_ptx_speed_up_conversions(const tbc_ptx *ptx);
void tbc_ptx_watch_deadline(const tbc_ptx *ptx);

// collectives.c: calls that the lanes of a warp make together.
bool tbc_ptx_is_collective(LLVMValueRef instruction);
bool tbc_ptx_is_barrier(LLVMValueRef instruction);
bool tbc_ptx_is_matrix_call(LLVMValueRef instruction);
// All 32 lanes make the call, and `active` says which take part. It is NULL for a barrier that only some reach.
void tbc_ptx_lower_collective(const tbc_ptx *ptx, LLVMValueRef call, LLVMValueRef active);
LLVMValueRef tbc_ptx_any_lane(LLVMBuilderRef builder, LLVMValueRef vote);
LLVMValueRef tbc_ptx_count_working(LLVMBuilderRef builder, bool working); // A barrier; whether any thread is working.
LLVMValueRef tbc_ptx_metal_thread(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef hardware_thread);

// positions.c: every built-in of one thread. Triples run x, y, z.
typedef struct tbc_ptx_positions {
    LLVMValueRef builtins[TBC_BUILTIN_COUNT];
    LLVMValueRef exists;
} tbc_ptx_positions;
// Given the grid's size, the group's position, count and requested size, finds the rest.
void tbc_ptx_locate_thread(const tbc_ptx *ptx, LLVMBuilderRef builder, tbc_ptx_positions *positions);

// groups.c: gives the entry point its body. Returns the built-ins as they are at the call of the thread's function.
tbc_ptx_positions tbc_ptx_run_groups(const tbc_ptx *ptx, LLVMValueRef thread_function);

// alignment.c. Valid for the instructions that there were when it was found.
typedef struct tbc_ptx_alignments {
    LLVMTargetDataRef layout;
    bool trusts_memory; // Pointers that are read from memory count as aligned for any use.
    tbc_map of_instruction;
} tbc_ptx_alignments;
tbc_ptx_alignments tbc_ptx_find_alignments(const tbc_ptx *ptx, bool trusts_memory);
uint64_t tbc_ptx_alignment(const tbc_ptx_alignments *known, LLVMValueRef value);

// build.c
LLVMValueRef tbc_ptx_special_register(LLVMBuilderRef builder, const char *name); // Such as "tid.x".
LLVMValueRef tbc_ptx_parameter(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMTypeRef type, size_t offset);
LLVMTypeRef tbc_ptx_floats(unsigned count); // A struct, as instructions with several results return.
// Forks before `instruction` into two empty blocks, the first for an aligned pointer. Returns where they must meet.
LLVMBasicBlockRef tbc_ptx_branch_on_alignment(LLVMValueRef instruction, LLVMValueRef pointer, unsigned alignment,
                                              LLVMBasicBlockRef paths[2]);
// Inline PTX, which is never moved, merged or dropped.
LLVMValueRef tbc_ptx_assembly(LLVMBuilderRef builder, LLVMTypeRef result, const char *text, const char *constraints,
                              LLVMValueRef *arguments, unsigned count);

#endif
