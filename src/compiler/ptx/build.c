// Small pieces of IR that several steps build.
#include <string.h>

#include "compiler/ptx/ptx.h"

bool tbc_ptx_is_plain_load(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) && !LLVMGetVolatile(value) && LLVMGetOrdering(value) == LLVMAtomicOrderingNotAtomic;
}

bool tbc_ptx_has_constant_indices(LLVMValueRef pointer)
{
    for (int i = 1; i < LLVMGetNumOperands(pointer); i++)
        if (!LLVMIsAConstantInt(LLVMGetOperand(pointer, i)))
            return false;
    return true;
}

LLVMValueRef tbc_ptx_bool(bool value)
{
    return LLVMConstInt(LLVMInt1Type(), value, false);
}

LLVMValueRef tbc_ptx_special_register(LLVMBuilderRef builder, const char *name)
{
    return tbc_build_call(builder, tbc_format("llvm.nvvm.read.ptx.sreg.%s", name), LLVMInt32Type(), NULL, 0);
}

LLVMValueRef tbc_ptx_offset(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), pointer, &bytes, 1, "");
}

LLVMValueRef tbc_ptx_parameter(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMTypeRef type, size_t offset)
{
    return LLVMBuildLoad2(builder, type, tbc_ptx_offset(builder, LLVMGetParam(ptx->function, 0), tbc_i64(offset)), "");
}

LLVMValueRef tbc_ptx_variable(LLVMValueRef function, LLVMTypeRef type)
{
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    return variable;
}

LLVMTypeRef tbc_ptx_floats(unsigned count)
{
    LLVMTypeRef *members = TBC_NEW(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        members[i] = LLVMFloatType();
    return LLVMStructType(members, count, false);
}

LLVMBasicBlockRef tbc_ptx_branch_on_alignment(LLVMValueRef instruction, LLVMValueRef pointer, unsigned alignment,
                                              LLVMBasicBlockRef paths[2])
{
    LLVMBasicBlockRef join = LLVMGetInstructionParent(instruction);
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(tbc_split_before(instruction));
    for (int i = 0; i < 2; i++)
        paths[i] = LLVMInsertBasicBlock(join, "");
    LLVMBuilderRef builder = tbc_before(jump);
    LLVMValueRef low_bits = LLVMBuildPtrToInt(builder, pointer, LLVMInt32Type(), "");
    LLVMValueRef rest = LLVMBuildAnd(builder, low_bits, tbc_i32(alignment - 1), "");
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, rest, ""), paths[0], paths[1]);
    LLVMInstructionEraseFromParent(jump);
    return join;
}

LLVMValueRef tbc_ptx_assembly(LLVMBuilderRef builder, LLVMTypeRef result, const char *text, const char *constraints,
                              LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef *types = TBC_NEW(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true, false,
                                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(builder, type, code, arguments, count, "");
    unsigned convergent = tbc_attribute_kind("convergent");
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(LLVMGetGlobalContext(), convergent, 0));
    return call;
}
