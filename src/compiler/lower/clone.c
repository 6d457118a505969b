// Copies a function within its module, which LLVM's C API cannot do. The copy has no debug info.
#include <llvm-c/DebugInfo.h>

#include "compiler/lower/passes.h"

static LLVMValueRef mapped(const tbc_map *copies, LLVMValueRef value)
{
    LLVMValueRef copy = tbc_map_get(copies, value);
    return copy ? copy : value;
}

static LLVMBasicBlockRef mapped_block(const tbc_map *copies, LLVMBasicBlockRef block)
{
    return LLVMValueAsBasicBlock(mapped(copies, LLVMBasicBlockAsValue(block)));
}

static void connect(const tbc_map *copies, LLVMValueRef original)
{
    LLVMValueRef copy = mapped(copies, original);
    for (int i = 0; i < LLVMGetNumOperands(original); i++) {
        LLVMValueRef operand = mapped(copies, LLVMGetOperand(original, i));
        if (LLVMIsAPHINode(original))
            LLVMAddIncoming(copy, &operand,
                            &(LLVMBasicBlockRef){mapped_block(copies, LLVMGetIncomingBlock(original, i))}, 1);
        else
            LLVMSetOperand(copy, i, operand);
    }
}

LLVMValueRef tbc_clone_function(LLVMValueRef function)
{
    LLVMValueRef twin =
        LLVMAddFunction(LLVMGetGlobalParent(function), tbc_value_name(function), LLVMGlobalGetValueType(function));
    LLVMSetLinkage(twin, LLVMInternalLinkage);
    tbc_add_attribute(twin, LLVMAttributeFunctionIndex, "convergent", 0);
    tbc_map copies = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        tbc_map_put(&copies, LLVMGetParam(function, i), LLVMGetParam(twin, i));
    LLVMBuilderRef builder = LLVMCreateBuilder();
    TBC_EACH_BLOCK (block, function) {
        LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(twin, ""));
        tbc_map_put(&copies, LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(LLVMGetInsertBlock(builder)));
        TBC_EACH_INSTRUCTION (original, block) {
            bool is_phi = LLVMIsAPHINode(original); // A phi's blocks cannot be changed, so it is made anew.
            LLVMValueRef copy =
                is_phi ? LLVMBuildPhi(builder, LLVMTypeOf(original), "") : LLVMInstructionClone(original);
            if (!is_phi)
                LLVMInsertIntoBuilder(builder, copy);
            LLVMInstructionSetDebugLoc(copy, NULL);
            tbc_map_put(&copies, original, copy);
        }
    }
    LLVMDisposeBuilder(builder);
    tbc_values originals = tbc_instructions(function);
    TBC_EACH (original, originals)
        connect(&copies, *original);
    return twin;
}
