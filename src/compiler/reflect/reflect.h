// Describes an entry point, before any pass has changed it.
#ifndef TBC_COMPILER_REFLECT_H
#define TBC_COMPILER_REFLECT_H

#include "compiler/front/front.h"

// Every argument counts as used. On a mistake in the source, returns NULL and describes it in `mistake`.
tbc_reflection *tbc_reflect(const tbc_front_program *program, const tbc_front_function *function,
                            tbc_diagnostic *mistake);

// The type of a function constant or a program-scope built-in.
const tbc_type *tbc_global_type(const tbc_front_program *program, const tbc_front_global *global);

bool tbc_is_function_constant(const tbc_front_global *global);

// The IR parameter for the one at `position` in the source.
LLVMValueRef tbc_entry_parameter(LLVMValueRef entry, const tbc_reflection *reflection, size_t position);

#endif
