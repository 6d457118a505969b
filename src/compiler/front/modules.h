// From the bitcode of whole files to one module with just what some functions need.
#ifndef TBC_FRONT_MODULES_H
#define TBC_FRONT_MODULES_H

#include "compiler/front/front.h"
#include "compiler/support/module.h"

// A function's name in the source, from its debug info.
const char *tbc_source_name(LLVMValueRef function);

// Links in the entry points of these functions, and sets their `value`.
void tbc_link_entries(tbc_front_program *program, const char *bitcode, size_t size, tbc_front_function **functions,
                      size_t count);

// Links in what the program lacks and the bitcode defines. False when that is nothing.
bool tbc_link_definitions(tbc_front_program *program, const char *bitcode, size_t size);
bool tbc_lacks_definitions(const tbc_front_program *program);

// Fills the program's lists, drops what its functions cannot reach, and gives an error to those that need
// something undefined.
void tbc_finish_program(tbc_front_program *program, size_t function_count);

bool tbc_is_undefined(LLVMValueRef global); // Declared, and not an intrinsic of LLVM's or ours.

#endif
