// From the front end's module to a tbc_kernel, in the order of these declarations.
#ifndef TBC_COMPILER_LOWER_H
#define TBC_COMPILER_LOWER_H

#include "compiler/front/front.h"
#include "compiler/kernel.h"

// The entry point of a callable. It keeps the signature that clang gave it.
#define TBC_CALLABLE_SYMBOL "tbc_callable"

// Gives function constants the values of a request's "constants", and works out what depends on them: derived
// constants and the values of attributes. Comes before reflection.
void tbc_apply_constants(tbc_front_program *program, const json_t *constants, const json_t *options);

// Leaves a callable: just the entry point and what it reaches, neither inlined nor optimised, with line tables, and
// with Metal's semantics and the library's options spelled out. It knows no stage's calling convention and no target.
void tbc_lower_callable(const tbc_front_program *program, const tbc_front_function *function, const json_t *options);

// Moves a vertex or fragment function's callable into a kernel's, as the "join" of format/protocol.h says. Its
// arguments are added to the kernel's reflection.
void tbc_join_stage(LLVMModuleRef kernel, tbc_reflection *kernel_reflection, LLVMModuleRef stage,
                    const tbc_reflection *stage_reflection, const json_t *links);

// Turns a callable into TBC_KERNEL_SYMBOL, which fetches its own arguments. A vertex or fragment function gets opaque
// inputs and outputs, which is good for tbc_inspect but for no target.
void tbc_wrap_kernel(LLVMModuleRef module, const tbc_reflection *reflection);

// Inlines everything into the kernel and does the optimisation that every variant shares.
// For the checker, accesses keep the alignment that the source claims.
void tbc_flatten(LLVMModuleRef module, bool for_checker);

// Refuses what no device can run, settles which arguments are used and the threadgroup bytes, and returns the traits.
tbc_kernel_traits tbc_inspect(LLVMModuleRef module, tbc_reflection *reflection);

// Specialises a flat kernel for its variant and optimises it, as kernel.h describes.
void tbc_finish_kernel(tbc_kernel *kernel, const tbc_reflection *reflection);

#endif
