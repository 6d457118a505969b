// Reading debug info. LLVM's C API shows most of it only as numbered operands.
#ifndef TBC_COMPILER_DEBUG_INFO_H
#define TBC_COMPILER_DEBUG_INFO_H

#include <llvm-c/DebugInfo.h>

#include "compiler/support/ir.h"

// Operand numbers in LLVM 19.
enum {
    TBC_DI_SCOPE = 1, // Of a type or subprogram.
    TBC_DI_NAME = 2,  // Of a type, namespace or subprogram.
    TBC_DI_BASE_TYPE = 3,
    TBC_DI_ELEMENTS = 4,
    TBC_DI_TEMPLATE_PARAMETERS = 6,
    TBC_DI_TEMPLATE_TYPE = 1,
    TBC_DI_TEMPLATE_VALUE = 2,
    TBC_DI_SUBRANGE_COUNT = 0,
    TBC_DI_SUBPROGRAM_TYPE = 4,
    TBC_DI_SUBPROGRAM_VARIABLES = 7, // Parameters first.
    TBC_DI_SUBROUTINE_TYPES = 3,     // The result first.
    TBC_DI_VARIABLE_NAME = 1,
    TBC_DI_VARIABLE_TYPE = 3,
};

// These take NULL, and give NULL, 0 or "" for what is absent.
size_t tbc_di_count(LLVMMetadataRef node);
LLVMMetadataRef tbc_di_node(LLVMMetadataRef node, size_t operand);
const char *tbc_di_string(LLVMMetadataRef node, size_t operand);
uint64_t tbc_di_number(LLVMMetadataRef node, size_t operand);
const char *tbc_di_file(LLVMMetadataRef scope);

// The DIGlobalVariable of a global.
LLVMMetadataRef tbc_di_variable(LLVMValueRef global);

#endif
