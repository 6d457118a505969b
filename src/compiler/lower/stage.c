// Spells out the rasteriser's intrinsics, once the vertex or fragment function has been inlined into its kernel: stage
// words and the helper flag become variables, derivatives become shuffles, helpers are kept from storing, and a
// vertex function from reading outside its buffers.
#include "compiler/lower/passes.h"

static bool may_reach_device(LLVMValueRef pointer, tbc_map *visited)
{
    if (tbc_space_of(pointer) == TBC_IR_DEVICE)
        return true;
    if (tbc_map_get(visited, pointer))
        return false;
    tbc_map_put(visited, pointer, pointer);
    if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))
        return tbc_base_pointer(pointer) != pointer && may_reach_device(LLVMGetOperand(pointer, 0), visited);
    for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
        if (may_reach_device(LLVMGetOperand(pointer, i), visited))
            return true;
    return false;
}

bool tbc_may_store_to_device(LLVMValueRef instruction)
{
    bool is_store = LLVMIsAStoreInst(instruction);
    return (is_store || tbc_is_atomic_update(instruction) || LLVMIsAMemIntrinsic(instruction)) &&
           may_reach_device(LLVMGetOperand(instruction, is_store), &(tbc_map){0});
}

// A helper's exchange seems to succeed, so that a loop around it ends.
static LLVMValueRef skipped_result(LLVMBuilderRef builder, LLVMValueRef atomic)
{
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(atomic));
    if (!LLVMIsAAtomicCmpXchgInst(atomic))
        return result;
    result = LLVMBuildInsertValue(builder, result, LLVMGetOperand(atomic, 1), 0, "");
    return LLVMBuildInsertValue(builder, result, tbc_i1(true), 1, "");
}

static void skip_in_helpers(LLVMValueRef store, LLVMValueRef helper)
{
    LLVMValueRef next = LLVMGetNextInstruction(store);
    LLVMBasicBlockRef head = tbc_split_before(store), guarded = tbc_split_before(next);
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(head);
    LLVMBuilderRef builder = tbc_before(jump);
    LLVMValueRef skipped = LLVMGetFirstUse(store) ? skipped_result(builder, store) : NULL;
    LLVMBuildCondBr(builder, LLVMBuildLoad2(builder, LLVMInt1Type(), helper, ""), LLVMGetInstructionParent(next),
                    guarded);
    LLVMInstructionEraseFromParent(jump);
    if (!skipped)
        return;
    LLVMValueRef result = LLVMBuildPhi(tbc_before(next), LLVMTypeOf(store), "");
    LLVMReplaceAllUsesWith(store, result);
    LLVMAddIncoming(result, (LLVMValueRef[]){skipped, store}, (LLVMBasicBlockRef[]){head, guarded}, 2);
}

// Pixels lie in the lanes as threads do in the threadgroup, so the one below is a threadgroup's width away.
static LLVMValueRef build_derivative(LLVMBuilderRef builder, LLVMValueRef value, bool down)
{
    LLVMTypeRef word = LLVMInt32Type();
    LLVMValueRef lane = tbc_build_builtin(builder, TBC_BUILTIN_LANE);
    LLVMValueRef bit = down ? tbc_build_builtin(builder, TBC_BUILTIN_DISPATCH_GROUP_SIZE) : tbc_i32(1);
    LLVMValueRef ends[] = {LLVMBuildOr(builder, lane, bit, ""),
                           LLVMBuildAnd(builder, lane, LLVMBuildNot(builder, bit, ""), "")};
    value = LLVMBuildBitCast(builder, value, word, "");
    for (int i = 0; i < 2; i++) {
        ends[i] = tbc_build_call(builder, "__tbc_simd_shuffle", word, TBC_VALUES(value, ends[i]));
        tbc_add_attribute(LLVMGetCalledValue(ends[i]), LLVMAttributeFunctionIndex, "convergent", 0);
        ends[i] = LLVMBuildBitCast(builder, ends[i], LLVMFloatType(), "");
    }
    return LLVMBuildFSub(builder, ends[0], ends[1], "");
}

static void lower_call(LLVMValueRef call, LLVMValueRef words, LLVMValueRef helper)
{
    LLVMBuilderRef builder = tbc_before(call);
    LLVMValueRef first = LLVMGetOperand(call, 0), result = NULL;
    if (tbc_calls(call, TBC_STAGE_GET))
        result =
            LLVMBuildLoad2(builder, LLVMInt32Type(), LLVMBuildGEP2(builder, LLVMInt32Type(), words, &first, 1, ""), "");
    else if (tbc_calls(call, TBC_STAGE_PUT))
        LLVMBuildStore(builder, LLVMGetOperand(call, 1), LLVMBuildGEP2(builder, LLVMInt32Type(), words, &first, 1, ""));
    else if (tbc_calls(call, "__tbc_is_helper"))
        result = LLVMBuildLoad2(builder, LLVMInt1Type(), helper, "");
    else if (tbc_calls(call, "__tbc_set_helper"))
        LLVMBuildStore(builder, first, helper);
    else if (tbc_calls(call, "__tbc_discard"))
        LLVMBuildStore(builder, tbc_i1(true), helper);
    else if (tbc_calls(call, "__tbc_derivative"))
        result = build_derivative(builder, first, tbc_constant_operand(call, 1));
    else
        return;
    if (result)
        LLVMReplaceAllUsesWith(call, result);
    LLVMInstructionEraseFromParent(call);
}

// A vertex function indexes its buffers by whatever an index buffer holds. Past the end, it reads the start instead.
static void confine_load(LLVMValueRef load, LLVMTargetDataRef layout)
{
    LLVMValueRef pointer = LLVMGetOperand(load, 0), base = tbc_base_pointer(pointer);
    uint64_t constant = 0;
    LLVMValueRef element = tbc_strip_constant_offsets(layout, pointer, &constant);
    if (element == base || !tbc_calls(base, TBC_ARGUMENT_ADDRESS) || !tbc_has_flag(base, TBC_CONFINED))
        return;
    LLVMBuilderRef builder = tbc_before(load);
    LLVMValueRef length = tbc_build_call(builder, TBC_ARGUMENT_VALUE, LLVMInt64Type(),
                                         TBC_VALUES(tbc_i32((int64_t)tbc_constant_operand(base, 0) + 1)));
    LLVMValueRef offset = LLVMBuildPtrDiff2(builder, LLVMInt8Type(),
                                            LLVMBuildPointerCast(builder, pointer, LLVMTypeOf(base), ""), base, "");
    offset = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, offset, length, ""), offset, tbc_i64(0), "");
    LLVMSetOperand(load, 0, LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), base, &offset, 1, ""));
}

void tbc_lower_stage(LLVMModuleRef module, bool for_checker)
{
    if (!LLVMGetNamedFunction(module, TBC_STAGE_PUT))
        return;
    bool has_helpers = tbc_calls_to(module, "__tbc_set_helper").count;
    tbc_values instructions = tbc_instructions(LLVMGetNamedFunction(module, TBC_KERNEL_SYMBOL));
    LLVMBuilderRef builder = tbc_before(instructions.items[0]);
    LLVMValueRef words = LLVMBuildAlloca(builder, LLVMArrayType2(LLVMInt32Type(), TBC_STAGE_WORDS), "");
    LLVMValueRef helper = LLVMBuildAlloca(builder, LLVMInt1Type(), "");
    LLVMBuildStore(builder, tbc_i1(false), helper);
    tbc_values stores = {0};
    TBC_EACH (each, instructions) {
        if (has_helpers && tbc_may_store_to_device(*each))
            TBC_PUSH(stores, *each);
        else if (LLVMIsALoadInst(*each) && !for_checker)
            confine_load(*each, LLVMGetModuleDataLayout(module));
        else if (LLVMIsACallInst(*each))
            lower_call(*each, words, helper);
    }
    TBC_EACH (store, stores)
        skip_in_helpers(*store, helper);
    tbc_describe_intrinsics(module);
    tbc_run_scalar_passes(module, "function(sroa,early-cse,simplifycfg,adce),globaldce");
}
