// Programs cast bytes to float4 at offsets that are only multiples of 4, as ggml does for views of tensors. Apple's
// GPUs tolerate that, but here a misaligned access would end CUDA for the whole process. So a wide access to device
// memory tests its address, unless its alignment follows from the binding's.
#include "compiler/ptx/ptx.h"

static unsigned pointer_operand(LLVMValueRef access)
{
    return LLVMIsAStoreInst(access) ? 1 : 0;
}

// The alignment at which the access can be done piece by piece, or 0 if it needs no test.
static unsigned piece_alignment(const tbc_ptx_alignments *known, LLVMValueRef access)
{
    if ((!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) || LLVMGetOrdering(access) || LLVMGetVolatile(access))
        return 0;
    LLVMValueRef pointer = LLVMGetOperand(access, pointer_operand(access));
    LLVMTypeRef type = LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
    unsigned needed = TBC_MIN(LLVMGetAlignment(access), (unsigned)LLVMStoreSizeOfType(known->layout, type));
    LLVMTypeRef element = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    unsigned piece = TBC_MIN((unsigned)LLVMStoreSizeOfType(known->layout, element), 4);
    bool suspect = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == TBC_IR_DEVICE && needed > piece &&
                   LLVMGetTypeKind(type) != LLVMPointerTypeKind && tbc_ptx_alignment(known, pointer) < needed;
    return suspect ? piece : 0;
}

static void guard(LLVMValueRef access, unsigned piece)
{
    LLVMValueRef pointer = LLVMGetOperand(access, pointer_operand(access));
    unsigned alignment = TBC_MIN(LLVMGetAlignment(access), 16);
    LLVMBasicBlockRef paths[2], join = tbc_ptx_branch_on_alignment(access, pointer, alignment, paths);
    LLVMValueRef phi = LLVMIsALoadInst(access) ? LLVMBuildPhi(tbc_before(access), LLVMTypeOf(access), "") : NULL;
    for (int path = 0; path < 2; path++) {
        LLVMBuilderRef builder = tbc_before(access);
        LLVMPositionBuilderAtEnd(builder, paths[path]);
        LLVMValueRef copy = LLVMInstructionClone(access);
        LLVMSetAlignment(copy, path ? piece : alignment);
        LLVMInsertIntoBuilder(builder, copy);
        LLVMBuildBr(builder, join);
        if (phi)
            LLVMAddIncoming(phi, &copy, &paths[path], 1);
    }
    if (phi)
        LLVMReplaceAllUsesWith(access, phi);
    LLVMInstructionEraseFromParent(access);
}

void tbc_ptx_guard_wide_accesses(const tbc_ptx *ptx, LLVMTargetMachineRef machine, const tbc_map *tested)
{
    tbc_run_passes(ptx->module, "function(load-store-vectorizer)", machine);
    tbc_ptx_alignments known = tbc_ptx_find_alignments(ptx, true);
    tbc_values accesses = tbc_instructions(ptx->function);
    unsigned *pieces = TBC_NEW(unsigned, accesses.count);
    for (size_t i = 0; i < accesses.count; i++)
        pieces[i] = tbc_map_get(tested, accesses.items[i]) ? 0 : piece_alignment(&known, accesses.items[i]);
    for (size_t i = 0; i < accesses.count; i++)
        if (pieces[i])
            guard(accesses.items[i], pieces[i]);
}
