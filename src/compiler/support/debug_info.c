#include "compiler/support/debug_info.h"

static LLVMValueRef as_value(LLVMMetadataRef node)
{
    return LLVMMetadataAsValue(LLVMGetGlobalContext(), node);
}

size_t tbc_di_count(LLVMMetadataRef node)
{
    return node ? LLVMGetMDNodeNumOperands(as_value(node)) : 0;
}

static LLVMValueRef operand_of(LLVMMetadataRef node, size_t operand)
{
    return operand < tbc_di_count(node) ? LLVMGetOperand(as_value(node), (unsigned)operand) : NULL;
}

LLVMMetadataRef tbc_di_node(LLVMMetadataRef node, size_t operand)
{
    LLVMValueRef value = operand_of(node, operand);
    return value ? LLVMValueAsMetadata(value) : NULL;
}

const char *tbc_di_string(LLVMMetadataRef node, size_t operand)
{
    LLVMValueRef value = operand_of(node, operand);
    unsigned length = 0;
    const char *text = value ? LLVMGetMDString(value, &length) : NULL;
    return tbc_copy(text, length);
}

uint64_t tbc_di_number(LLVMMetadataRef node, size_t operand)
{
    LLVMValueRef value = operand_of(node, operand);
    return LLVMIsAConstantInt(value) ? LLVMConstIntGetZExtValue(value) : 0;
}

const char *tbc_di_file(LLVMMetadataRef scope)
{
    LLVMMetadataRef file = scope ? LLVMDIScopeGetFile(scope) : NULL;
    unsigned length = 0;
    const char *name = file ? LLVMDIFileGetFilename(file, &length) : NULL;
    return tbc_copy(name, length);
}

LLVMMetadataRef tbc_di_variable(LLVMValueRef global)
{
    LLVMMetadataRef variable = NULL;
    size_t count = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    for (unsigned i = 0; i < count; i++) {
        LLVMMetadataRef node = LLVMValueMetadataEntriesGetMetadata(entries, i);
        if (LLVMGetMetadataKind(node) == LLVMDIGlobalVariableExpressionMetadataKind)
            variable = LLVMDIGlobalVariableExpressionGetVariable(node);
    }
    LLVMDisposeValueMetadataEntries(entries);
    return variable;
}
