// Small pieces of IR that several steps build.
#include "compiler/ptx/ptx.h"

LLVMValueRef tbc_ptx_special_register(LLVMBuilderRef builder, const char *name)
{
    return tbc_build_call(builder, tbc_format("llvm.nvvm.read.ptx.sreg.%s", name), LLVMInt32Type(), NULL, 0);
}

LLVMValueRef tbc_ptx_parameter(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMTypeRef type, size_t offset)
{
    return LLVMBuildLoad2(builder, type, tbc_offset_pointer(builder, LLVMGetParam(ptx->function, 0), offset), "");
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
    LLVMValueRef call = tbc_build_assembly(builder, result, text, constraints, true, arguments, count);
    tbc_add_attribute(call, LLVMAttributeFunctionIndex, "convergent", 0);
    return call;
}
