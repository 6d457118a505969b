// The CPU target turns what one thread does into vector code for a SIMD-group of 32 lanes:
//
//   prepare/   reduces the scalar kernel to a small set of operations
//   shape/     finds how each value varies across the lanes
//   emit/      writes the vector code, with masks for divergent control flow
//   finish/    wraps it in loops over SIMD-groups and threadgroups, and links it
#ifndef TBC_COMPILER_SPMD_H
#define TBC_COMPILER_SPMD_H

#include "compiler/kernel.h"
#include "compiler/support/ir.h"

enum { TBC_LANES = TBC_SIMD_WIDTH };

typedef struct tbc_isa {
    const char *name, *cpu, *features;
    unsigned vector_bytes; // 16 for SSE2; 32 for AVX2 with FMA and F16C; 64 for AVX-512.
} tbc_isa;

// Calls that stand for what a later stage supplies.
#define TBC_CPU_BLOCK "__tbc_cpu_block"              // ptr (): the tbc_kernel_block.
#define TBC_CPU_THREADGROUP "__tbc_cpu_threadgroup"  // ptr addrspace(3) (): this threadgroup's memory.
#define TBC_CPU_PRIVATE "__tbc_cpu_private"          // ptr (i64 bytes): memory of this SIMD-group's own.
#define TBC_CPU_LANE "__tbc_cpu_lane"                // i32 ()
#define TBC_CPU_SIMDGROUP "__tbc_cpu_simdgroup"      // i32 ()
#define TBC_CPU_GROUP "__tbc_cpu_group"              // i32 (i32 axis): the threadgroup's position.
#define TBC_CPU_SET_SIMDGROUPS "__tbc_cpu_set_count" // void (i32): how many this threadgroup has.
#define TBC_CPU_SOME "__tbc_cpu_some"                // i1 (i1): its argument, which is true in some lane.
#define TBC_CPU_INDEX "__tbc_cpu_index"              // i64 (i32): sext, for an index far too small to have wrapped.
#define TBC_CPU_YIELD "__tbc_cpu_yield"              // void (): lets the other SIMD-groups run.
#define TBC_CPU_FROM_HALF "__tbc_cpu_from_half"      // float (i16)
#define TBC_CPU_TO_HALF "__tbc_cpu_to_half"          // i16 (float)

// Metadata on a masked access: the idle lanes, too, point to memory that only this core uses.
#define TBC_CPU_OWN_MEMORY "tombac.own"

static inline unsigned tbc_integer_bits(LLVMTypeRef type)
{
    return tbc_is_pointer(type) ? 64 : LLVMGetIntTypeWidth(type);
}

// Helpers that every stage uses; in common.c.

LLVMTypeRef tbc_pointer_type(void);
LLVMValueRef tbc_integer(LLVMTypeRef type, int64_t value); // For a vector type, in each element.
LLVMValueRef tbc_real(LLVMTypeRef type, double value);     // The same.

// `pointer + index * stride`. After prepare/ every getelementptr has this form, with a 64-bit index.
LLVMValueRef tbc_build_step(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef index, uint64_t stride);
LLVMValueRef tbc_build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t bytes);
int64_t tbc_step_stride(LLVMValueRef step);

bool tbc_is_plain_access(LLVMValueRef instruction); // A load or store that no other core is meant to watch.

#endif
