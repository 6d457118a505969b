// The hand-over from lower/ to a target.
//
// The module has the nvptx64 triple and defines one function, `void tbc_kernel()`: what one thread does. Everything is
// inlined and optimised as scalar code, with line tables for the user's source. What Metal defines is spelled out
// (shift counts, divisors, float to integer), and fast-math flags are set. Address spaces are inferred where they can
// be: 0 private or unknown, 1 device and constant, 3 threadgroup. Loads that cannot change carry !invariant.load.
// Its globals are constant tables, and threadgroup variables in space 3.
//
// It calls LLVM intrinsics, those of stdlib/tombac/intrinsics.h from __tbc_builtin on (but for __tbc_record_state),
// and:
//   ptr addrspace(1) @__tbc_argument_address(i32 word)      a word of tbc_kernel_block, as an address
//   i64              @__tbc_argument_value(i32 word)        the same, as a number
//   ptr addrspace(3) @__tbc_threadgroup_address(i32 word)   bound threadgroup memory at the offset in that word
// Built-ins that the variant fixes are already constants.
#ifndef TBC_COMPILER_KERNEL_H
#define TBC_COMPILER_KERNEL_H

#include <llvm-c/Core.h>

#include "base/text.h"
#include "format/variant.h"

#define TBC_ARGUMENT_ADDRESS "__tbc_argument_address"
#define TBC_ARGUMENT_VALUE "__tbc_argument_value"
#define TBC_THREADGROUP_ADDRESS "__tbc_threadgroup_address"

enum { TBC_SCOPE_THREAD = 0, TBC_SCOPE_DEVICE = 3 }; // Of __tbc_fence, as metal::thread_scope numbers them.

typedef struct tbc_kernel {
    const char *name; // The user's name for it.
    LLVMModuleRef module;
    LLVMValueRef function;
    tbc_variant variant;
    tbc_kernel_traits traits;
    const struct tbc_reflection *reflection;
    uint32_t word_count;
} tbc_kernel;

// Each consumes the module and appends the code. What a target cannot do, it refuses through tbc_refuse.
void tbc_spmd_compile(tbc_kernel *kernel, tbc_text *shared_object);
void tbc_ptx_compile(tbc_kernel *kernel, tbc_text *out);

#endif
