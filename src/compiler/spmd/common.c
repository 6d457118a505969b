#include "compiler/spmd/spmd.h"

LLVMTypeRef tbc_pointer_type(void)
{
    return tbc_pointer_in(TBC_IR_PRIVATE);
}

static LLVMValueRef repeated(LLVMValueRef element, unsigned count)
{
    LLVMValueRef *elements = TBC_NEW(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        elements[i] = element;
    return LLVMConstVector(elements, count);
}

LLVMValueRef tbc_integer(LLVMTypeRef type, int64_t value)
{
    if (tbc_is_vector(type))
        return repeated(tbc_integer(LLVMGetElementType(type), value), LLVMGetVectorSize(type));
    return LLVMConstInt(type, (uint64_t)value, true);
}

LLVMValueRef tbc_real(LLVMTypeRef type, double value)
{
    if (tbc_is_vector(type))
        return repeated(tbc_real(LLVMGetElementType(type), value), LLVMGetVectorSize(type));
    return LLVMConstReal(type, value);
}

LLVMValueRef tbc_build_step(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef index, uint64_t stride)
{
    LLVMTypeRef element = stride == 1 ? LLVMInt8Type() : LLVMArrayType2(LLVMInt8Type(), stride);
    return LLVMBuildGEP2(builder, element, pointer, &index, 1, "");
}

LLVMValueRef tbc_build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t bytes)
{
    return bytes ? tbc_build_step(builder, pointer, tbc_i64(bytes), 1) : pointer;
}

int64_t tbc_step_stride(LLVMValueRef step)
{
    LLVMTypeRef element = LLVMGetGEPSourceElementType(step);
    return tbc_is_integer(element) ? 1 : (int64_t)LLVMGetArrayLength2(element);
}

bool tbc_is_plain_access(LLVMValueRef instruction)
{
    // One core runs a whole threadgroup.
    return tbc_is_load_or_store(instruction) &&
           (tbc_space_of(tbc_accessed_pointer(instruction)) == TBC_IR_THREADGROUP ||
            !tbc_is_volatile_or_atomic(instruction));
}
