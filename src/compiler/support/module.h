// Whole modules, and the names in them.
#ifndef TBC_COMPILER_MODULE_H
#define TBC_COMPILER_MODULE_H

#include "compiler/support/ir.h"

#define TBC_CONSTRUCTORS "llvm.global_ctors"

// A lazy module reads each function only when it is linked.
LLVMModuleRef tbc_read_module(const char *bitcode, size_t size, bool lazily);

tbc_values tbc_module_symbols(LLVMModuleRef module); // Every function, variable and alias.

// Leaves no definition that another module can see, and none of LLVM's lists but TBC_CONSTRUCTORS.
void tbc_internalise(LLVMModuleRef module);

// Makes that list, unless it would be empty. Each function runs only once those before it have.
void tbc_set_constructors(LLVMModuleRef module, tbc_values functions);

const char *tbc_demangled_name(LLVMValueRef global); // For a message.

#endif
