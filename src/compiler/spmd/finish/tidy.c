// The scalar code was optimised already. This only tidies what the loops and masks added.
#include "compiler/spmd/finish/finish.h"

// The length of the shortest prefix, a power of two, that holds all of a constant mask; 0 for any other mask.
static unsigned prefix_of(LLVMValueRef mask, bool *is_solid)
{
    if (!LLVMIsAConstant(mask) || LLVMIsAConstantExpr(mask))
        return 0;
    unsigned length = 1, count = 0;
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(mask)); i++) {
        bool is_on = LLVMGetAggregateElement(mask, i) == tbc_i1(true);
        count += is_on;
        while (is_on && length <= i)
            length *= 2;
    }
    *is_solid = count == length;
    return length;
}

static LLVMValueRef resized(LLVMBuilderRef b, LLVMValueRef vector, unsigned count)
{
    LLVMValueRef picks[TBC_LANES];
    unsigned size = LLVMGetVectorSize(LLVMTypeOf(vector));
    for (unsigned i = 0; i < count; i++)
        picks[i] = tbc_i32(i < size ? i : size);
    return LLVMBuildShuffleVector(b, vector, LLVMConstNull(LLVMTypeOf(vector)), LLVMConstVector(picks, count), "");
}

// Unrolling makes many masks constant. Plain accesses in their place can pass values on without going through memory,
// as in the last steps of a reduction.
static void drop_mask(LLVMValueRef call, bool is_store, const tbc_isa *isa)
{
    LLVMValueRef pointer = LLVMGetOperand(call, is_store), mask = LLVMGetOperand(call, 2 + is_store);
    LLVMValueRef data = is_store ? LLVMGetOperand(call, 0) : call;
    bool is_solid = false, is_own = tbc_has_flag(call, TBC_CPU_OWN_MEMORY);
    unsigned size = LLVMGetVectorSize(LLVMTypeOf(data)), length = prefix_of(mask, &is_solid);
    if (!is_solid && (!is_own || (is_store && isa->vector_bytes == 64)))
        return;
    length = length ? length : size;
    LLVMBuilderRef b = tbc_before(call);
    LLVMValueRef old = tbc_build_load(b, LLVMVectorType(LLVMGetElementType(LLVMTypeOf(data)), length), pointer, 1);
    if (!is_store) {
        tbc_replace(call, resized(b, old, size));
        return;
    }
    tbc_build_store(b, LLVMBuildSelect(b, resized(b, mask, length), resized(b, data, length), old, ""), pointer, 1);
    LLVMInstructionEraseFromParent(call);
}

void tbc_tidy(LLVMValueRef function, const tbc_isa *isa, LLVMTargetMachineRef machine)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    tbc_run_passes(module,
                   "globaldce,function(sroa,early-cse<memssa>,sccp," TBC_COMBINE
                   ",simplifycfg,loop-mssa(licm<allowspeculation>),"
                   "loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,sroa,instsimplify,simplifycfg)",
                   machine);
    tbc_values all = tbc_instructions(function);
    TBC_EACH (call, all)
        if (tbc_calls_prefix(*call, "llvm.masked.store.") || tbc_calls_prefix(*call, "llvm.masked.load."))
            drop_mask(*call, tbc_calls_prefix(*call, "llvm.masked.store."), isa);
    tbc_run_passes(module, "function(gvn," TBC_COMBINE ",dse,adce,simplifycfg)", machine);
    tbc_erase_calls(module, "llvm.lifetime.end.p0", NULL);
}
