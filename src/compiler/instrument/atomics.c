// Tells the ways of using an atomic apart. A plain read of one wants its final value, so it needs a barrier. A peek
// is content with any.
#include "compiler/instrument/steps.h"

static bool follows_phi(LLVMValueRef value, tbc_map *seen)
{
    if (!LLVMIsAInstruction(value) || LLVMIsAPHINode(value) || tbc_map_get(seen, value))
        return LLVMIsAPHINode(value);
    tbc_map_put(seen, value, value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (follows_phi(LLVMGetOperand(value, i), seen))
            return true;
    return false;
}

static tbc_verdict judge_peek(LLVMValueRef load, LLVMValueRef next)
{
    LLVMValueRef pointer = tbc_accessed_pointer(load);
    if (tbc_is_barrier(next))
        return TBC_TURN_BACK;
    if (next == load)
        return follows_phi(pointer, &(tbc_map){0}) ? TBC_TURN_BACK : TBC_FOUND;
    bool writes = tbc_is_atomic_update(next) || (LLVMIsAStoreInst(next) && LLVMGetOrdering(next));
    return writes && tbc_base_pointer(tbc_accessed_pointer(next)) == tbc_base_pointer(pointer) ? TBC_FOUND : TBC_GO_ON;
}

tbc_site_kind tbc_access_kind(LLVMValueRef access)
{
    if (LLVMIsAStoreInst(access))
        return LLVMGetOrdering(access) ? TBC_SITE_ATOMIC_STORE : TBC_SITE_STORE;
    if (LLVMIsALoadInst(access) && !LLVMGetOrdering(access))
        return TBC_SITE_LOAD;
    if (LLVMIsALoadInst(access))
        return tbc_search_after(access, judge_peek) ? TBC_SITE_ATOMIC_PEEK : TBC_SITE_ATOMIC_LOAD;
    bool exchanges = LLVMIsAAtomicCmpXchgInst(access) || LLVMGetAtomicRMWBinOp(access) == LLVMAtomicRMWBinOpXchg;
    return exchanges ? TBC_SITE_ATOMIC_EXCHANGE : TBC_SITE_ATOMIC_UPDATE;
}
