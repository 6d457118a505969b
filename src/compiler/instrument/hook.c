// Passing lanes to the checker and back. A lane's slot follows its neighbour's, so these become whole-vector moves.
#include "compiler/instrument/steps.h"

static LLVMValueRef load_word(LLVMBuilderRef builder, LLVMValueRef address, size_t offset)
{
    LLVMValueRef pointer = LLVMBuildIntToPtr(builder, address, tbc_pointer_in(TBC_IR_DEVICE), "");
    LLVMValueRef word =
        tbc_build_load(builder, LLVMInt64Type(), tbc_offset_pointer(builder, pointer, offset), sizeof(uint64_t));
    tbc_set_invariant(word);
    return word;
}

void tbc_find_hook(tbc_instrumenter *in)
{
    LLVMBuilderRef builder = tbc_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(in->kernel->function)));
    LLVMValueRef context = tbc_build_call(builder, "__tbc_context", LLVMInt64Type(), NULL, 0);
    in->lanes = load_word(builder, context, offsetof(tbc_kernel_context, checker));
    in->hook = load_word(builder, in->lanes, TBC_LANES_AT(hook));
    in->simdgroup = tbc_build_builtin(builder, TBC_BUILTIN_SIMDGROUP);
    LLVMValueRef lane = tbc_build_builtin(builder, TBC_BUILTIN_LANE);
    in->lane = LLVMBuildZExt(builder, lane, LLVMInt64Type(), "");
}

static LLVMValueRef slot(const tbc_instrumenter *in, LLVMBuilderRef builder, size_t offset, LLVMTypeRef type)
{
    LLVMValueRef lanes = LLVMBuildIntToPtr(builder, in->lanes, tbc_pointer_in(TBC_IR_DEVICE), "");
    LLVMValueRef lane = in->lane;
    return LLVMBuildInBoundsGEP2(builder, type, tbc_offset_pointer(builder, lanes, offset), &lane, 1, "");
}

void tbc_put_lanes(const tbc_instrumenter *in, LLVMBuilderRef builder, size_t offset, LLVMValueRef value)
{
    LLVMBuildStore(builder, value, slot(in, builder, offset, LLVMTypeOf(value)));
}

LLVMValueRef tbc_get_lanes(const tbc_instrumenter *in, LLVMBuilderRef builder, size_t offset, LLVMTypeRef type)
{
    return LLVMBuildLoad2(builder, type, slot(in, builder, offset, type), "");
}

LLVMValueRef tbc_build_convergent(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                                  unsigned count)
{
    LLVMValueRef call = tbc_build_call(builder, name, result, arguments, count);
    tbc_add_attribute(LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, "convergent", 0);
    return call;
}

LLVMValueRef tbc_build_ballot(LLVMBuilderRef builder, LLVMValueRef condition)
{
    condition = condition ? condition : LLVMConstAllOnes(LLVMInt1Type());
    return tbc_build_convergent(builder, "__tbc_simd_ballot", LLVMInt32Type(), &condition, 1);
}

void tbc_call_hook(const tbc_instrumenter *in, LLVMBuilderRef builder, uint32_t site, LLVMValueRef condition)
{
    LLVMValueRef mask = tbc_build_ballot(builder, condition);
    tbc_build_convergent(builder, "__tbc_call_once", LLVMVoidType(),
                         TBC_VALUES(in->hook, in->lanes, tbc_i32(site), mask, in->simdgroup));
}
