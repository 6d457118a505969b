// Programs cast bytes to float4 at offsets that are only multiples of 4, as ggml does for views of tensors. Apple's
// GPUs tolerate that, but here a misaligned access would end CUDA for the whole process. So a wide access to device
// memory tests its address, unless its alignment follows from the binding's.
#include "compiler/ptx/ptx.h"

// The alignment at which the access can be done piece by piece, or 0 if it needs no test.
static unsigned piece_alignment(const tbc_ptx_alignments *known, LLVMValueRef access)
{
    if (!tbc_is_load_or_store(access) || tbc_is_volatile_or_atomic(access))
        return 0;
    LLVMValueRef pointer = tbc_accessed_pointer(access);
    LLVMTypeRef type = tbc_accessed_type(access);
    unsigned needed = TBC_MIN(LLVMGetAlignment(access), (unsigned)LLVMStoreSizeOfType(known->layout, type));
    LLVMTypeRef element = tbc_is_vector(type) ? LLVMGetElementType(type) : type;
    unsigned piece = TBC_MIN((unsigned)LLVMStoreSizeOfType(known->layout, element), 4);
    bool suspect = tbc_space_of(pointer) == TBC_IR_DEVICE && needed > piece && !tbc_is_pointer(type) &&
                   tbc_ptx_alignment(known, pointer) < needed;
    return suspect ? piece : 0;
}

static void guard(LLVMValueRef access, unsigned piece)
{
    LLVMValueRef pointer = tbc_accessed_pointer(access);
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
