#ifndef TBC_COMPILER_SPMD_NARROW_FLOATS_H
#define TBC_COMPILER_SPMD_NARROW_FLOATS_H

#include "compiler/spmd/spmd.h"

static inline bool tbc_is_narrow_float(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind || LLVMGetTypeKind(type) == LLVMBFloatTypeKind;
}

// Does each operation on half or bfloat in float, and rounds its result.
void tbc_widen_narrow_floats(LLVMValueRef function, const tbc_isa *isa);

#endif
