// The parts of structs and arrays, alike.
#ifndef TBC_COMPILER_LAYOUT_H
#define TBC_COMPILER_LAYOUT_H

#include <llvm-c/Target.h>

#include "compiler/support/ir.h"

bool tbc_is_aggregate(LLVMTypeRef type);
bool tbc_is_byte_array(LLVMTypeRef type);
unsigned tbc_element_count(LLVMTypeRef aggregate);
LLVMTypeRef tbc_element_type(LLVMTypeRef aggregate, unsigned index);
uint64_t tbc_element_offset(LLVMTargetDataRef layout, LLVMTypeRef aggregate, uint64_t index);

// The bytes that a getelementptr's constant indices add; 0 for any other value.
uint64_t tbc_constant_offset(LLVMTargetDataRef layout, LLVMValueRef pointer);

bool tbc_has_constant_indices(LLVMValueRef pointer); // Of a getelementptr.

// Looks through casts and constant offsets, and adds the latter to `offset`.
LLVMValueRef tbc_strip_constant_offsets(LLVMTargetDataRef layout, LLVMValueRef pointer, uint64_t *offset);

// The name of a struct that the standard library defines, less its namespace; else NULL.
const char *tbc_library_struct_name(LLVMTypeRef type);

// An array of bytes in a struct, as clang pads with, or the fourth lane of a vector of three.
bool tbc_may_be_padding(LLVMTypeRef aggregate, unsigned index);

#endif
