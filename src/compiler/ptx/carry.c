// A launch's parameter lies in the GPU's constant bank, where an operand costs no instruction and needs no copy first.
// So `set_bytes` data and the heads of texture records travel there, and the loads that can are pointed at them.
#include "compiler/ptx/ptx.h"
#include "compiler/support/layout.h"

typedef struct carried {
    const tbc_divergence *divergence;
    LLVMTargetDataRef layout;
    size_t size;
    tbc_values loads; // Those that the parameter can serve.
    bool followed;    // Something else uses the address.
    bool written;     // And that may be a store.
} carried;

// `reachable` is false past an index that may lead out of the carried bytes, or that differs between lanes: the
// constant bank serves one address at a time.
static void follow(carried *c, LLVMValueRef pointer, int64_t offset, bool reachable, bool whole)
{
    TBC_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user)) {
            bool steady = tbc_has_constant_indices(user) || (whole && !tbc_is_varying(c->divergence, user));
            follow(c, user, offset + (int64_t)tbc_constant_offset(c->layout, user), reachable && steady, whole);
        } else if (!tbc_is_plain_load(user)) {
            c->followed = c->written = true;
        } else if (reachable && offset >= 0 && offset + LLVMStoreSizeOfType(c->layout, LLVMTypeOf(user)) <= c->size) {
            TBC_PUSH(c->loads, user);
        } else {
            c->followed = true;
        }
    }
}

static LLVMValueRef rebase(LLVMBuilderRef builder, LLVMValueRef pointer, size_t start)
{
    if (!LLVMIsAGetElementPtrInst(pointer)) {
        LLVMValueRef parameter = tbc_build_call(builder, TBC_PTX_PARAMETER, tbc_pointer_in(TBC_IR_PRIVATE), NULL, 0);
        return tbc_offset_pointer(builder, parameter, start);
    }
    unsigned count = LLVMGetNumOperands(pointer) - 1;
    LLVMValueRef *indices = TBC_NEW(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = LLVMGetOperand(pointer, i + 1);
    LLVMValueRef base = rebase(builder, LLVMGetOperand(pointer, 0), start);
    return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(pointer), base, indices, count, "");
}

// A record has a state, and only its head is carried.
static bool is_record(const tbc_variant *variant, uint32_t word)
{
    for (uint32_t i = 0; i < variant->state_count; i++)
        if (variant->states[i].word == word)
            return true;
    return false;
}

// Returns whether the kernel needs bytes at the address that would not be there otherwise.
static bool carry(const tbc_ptx *ptx, const tbc_divergence *divergence, uint32_t entry)
{
    uint32_t word = ptx->variant->carried[entry].word;
    bool record = is_record(ptx->variant, word);
    carried c = {divergence, LLVMGetModuleDataLayout(ptx->module), .size = ptx->variant->carried[entry].size};
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (call, instructions) {
        if (tbc_calls(*call, TBC_ARGUMENT_ADDRESS) && tbc_constant_operand(*call, 0) == word)
            follow(&c, *call, 0, true, !record);
        if (tbc_calls(*call, TBC_ARGUMENT_VALUE) && tbc_constant_operand(*call, 0) == word)
            c.followed = c.written = true;
    }

    size_t start = tbc_cuda_carried_offset(ptx->variant, ptx->kernel->word_count, entry);
    TBC_EACH (load, c.loads) {
        if (c.written && !record && !tbc_is_invariant(*load))
            continue;
        LLVMSetOperand(*load, 0, rebase(tbc_before(*load), LLVMGetOperand(*load, 0), start));
        LLVMSetAlignment(*load, TBC_MIN(LLVMGetAlignment(*load), (unsigned)TBC_CUDA_CARRIED_ALIGNMENT));
    }
    return c.followed && !record;
}

void tbc_ptx_carry_arguments(const tbc_ptx *ptx, const tbc_divergence *divergence)
{
    bool follows = false;
    for (uint32_t entry = 0; entry < ptx->variant->carried_count; entry++)
        follows |= carry(ptx, divergence, entry);
    if (follows)
        LLVMSetInitializer(
            LLVMAddGlobalInAddressSpace(ptx->module, LLVMInt32Type(), TBC_CUDA_FOLLOWS_SYMBOL, TBC_IR_DEVICE),
            tbc_i32(1));
}
