#include "compiler/support/layout.h"

#include <string.h>

static bool is_struct(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind;
}

bool tbc_is_aggregate(LLVMTypeRef type)
{
    return is_struct(type) || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

bool tbc_is_byte_array(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetElementType(type) == LLVMInt8Type();
}

unsigned tbc_element_count(LLVMTypeRef aggregate)
{
    return is_struct(aggregate) ? LLVMCountStructElementTypes(aggregate) : (unsigned)LLVMGetArrayLength2(aggregate);
}

LLVMTypeRef tbc_element_type(LLVMTypeRef aggregate, unsigned index)
{
    return is_struct(aggregate) ? LLVMStructGetTypeAtIndex(aggregate, index) : LLVMGetElementType(aggregate);
}

uint64_t tbc_element_offset(LLVMTargetDataRef layout, LLVMTypeRef aggregate, uint64_t index)
{
    return is_struct(aggregate) ? LLVMOffsetOfElement(layout, aggregate, (unsigned)index)
                                : index * LLVMABISizeOfType(layout, LLVMGetElementType(aggregate));
}

static uint64_t constant_index(LLVMValueRef pointer, int operand)
{
    LLVMValueRef index = LLVMIsAConstantInt(LLVMGetOperand(pointer, operand));
    return index ? (uint64_t)LLVMConstIntGetSExtValue(index) : 0;
}

uint64_t tbc_constant_offset(LLVMTargetDataRef layout, LLVMValueRef pointer)
{
    if (tbc_opcode(pointer) != LLVMGetElementPtr || LLVMGetNumOperands(pointer) < 2)
        return 0;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
    uint64_t offset = constant_index(pointer, 1) * LLVMABISizeOfType(layout, type);
    for (int i = 2; i < LLVMGetNumOperands(pointer); i++) {
        offset += tbc_element_offset(layout, type, constant_index(pointer, i));
        type = tbc_element_type(type, (unsigned)constant_index(pointer, i));
    }
    return offset;
}

bool tbc_has_constant_indices(LLVMValueRef pointer)
{
    for (int i = 1; i < LLVMGetNumOperands(pointer); i++)
        if (!LLVMIsAConstantInt(LLVMGetOperand(pointer, i)))
            return false;
    return true;
}

LLVMValueRef tbc_strip_constant_offsets(LLVMTargetDataRef layout, LLVMValueRef pointer, uint64_t *offset)
{
    for (pointer = tbc_strip_casts(pointer);
         tbc_opcode(pointer) == LLVMGetElementPtr && tbc_has_constant_indices(pointer);
         pointer = tbc_strip_casts(LLVMGetOperand(pointer, 0)))
        *offset += tbc_constant_offset(layout, pointer);
    return pointer;
}

const char *tbc_library_struct_name(LLVMTypeRef type)
{
    const char *name = is_struct(type) ? LLVMGetStructName(type) : NULL, *scope = name ? strchr(name, '.') : NULL;
    bool in_library = scope && (tbc_starts_with(scope, ".metal::") || tbc_starts_with(scope, ".__tbc"));
    return in_library && strstr(scope, "::") ? strstr(scope, "::") + 2 : NULL;
}

bool tbc_may_be_padding(LLVMTypeRef aggregate, unsigned index)
{
    if (!is_struct(aggregate))
        return false;
    LLVMTypeRef type = tbc_element_type(aggregate, index);
    if (tbc_is_aggregate(type))
        return tbc_is_byte_array(type);
    const char *name = tbc_library_struct_name(aggregate); // The real lanes are unions.
    return index == 3 && name && tbc_starts_with(name, "vector");
}
