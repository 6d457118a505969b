// Where a dispatch's buffers are known not to overlap, what the kernel only reads cannot change. Such loads may move
// past stores and barriers, and go through the read-only cache.
#include "compiler/ptx/ptx.h"

static bool derives_pointer(LLVMValueRef user)
{
    return LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
           LLVMIsAAddrSpaceCastInst(user) || LLVMIsAFreezeInst(user);
}

// Adds what is derived from `pointer` to `derived`. Fails if any of it is used for more than plain loads.
static bool only_read(LLVMValueRef pointer, tbc_map *seen, tbc_values *derived)
{
    if (tbc_map_get(seen, pointer))
        return true;
    tbc_map_put(seen, pointer, pointer);
    TBC_PUSH(*derived, pointer);
    TBC_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!tbc_is_plain_load(user) && !LLVMIsAICmpInst(user) &&
            !(derives_pointer(user) && only_read(user, seen, derived)))
            return false;
    }
    return true;
}

// Whether no other pointer is mixed in on the way.
static bool stands_alone(const tbc_map *seen, tbc_values derived)
{
    TBC_EACH (pointer, derived)
        for (int i = 0; derives_pointer(*pointer) && i < LLVMGetNumOperands(*pointer); i++) {
            LLVMValueRef operand = LLVMGetOperand(*pointer, i);
            if (tbc_is_pointer(LLVMTypeOf(operand)) && !tbc_map_get(seen, operand))
                return false;
        }
    return true;
}

static void mark_word(tbc_values addresses, uint64_t word)
{
    tbc_map seen = {0};
    tbc_values derived = {0};
    TBC_EACH (address, addresses)
        if (tbc_constant_operand(*address, 0) == word && !only_read(*address, &seen, &derived))
            return;
    if (!stands_alone(&seen, derived))
        return;
    TBC_EACH (pointer, derived)
        TBC_EACH_USE (use, *pointer)
            if (LLVMIsALoadInst(LLVMGetUser(use)))
                tbc_set_invariant(LLVMGetUser(use));
}

void tbc_ptx_mark_read_only(const tbc_ptx *ptx)
{
    tbc_values addresses = tbc_calls_to(ptx->module, TBC_ARGUMENT_ADDRESS);
    for (uint32_t word = 0; ptx->variant->disjoint && word < ptx->kernel->word_count; word++)
        mark_word(addresses, word);
}
