// Chooses how each instruction is emitted, and emits those that act on each lane alone.
#include "base/numbers.h"
#include "compiler/spmd/emit/emit.h"
#include "compiler/support/report.h"

static bool is_lanewise_intrinsic(LLVMValueRef call)
{
    static const char *const names[] = {
        "fma.",      "fmuladd.",    "sqrt.",     "fabs.",      "copysign.",   "floor.",       "ceil.",
        "trunc.",    "rint.",       "round.",    "roundeven.", "nearbyint.",  "minnum.",      "maxnum.",
        "minimum.",  "maximum.",    "smin.",     "smax.",      "umin.",       "umax.",        "sadd.sat.",
        "uadd.sat.", "ssub.sat.",   "usub.sat.", "abs.",       "ctlz.",       "cttz.",        "ctpop.",
        "bswap.",    "bitreverse.", "fshl.",     "fshr.",      "is.fpclass.", "canonicalize."};
    for (size_t i = 0; i < TBC_COUNT(names); i++)
        if (tbc_calls_prefix(call, tbc_format("llvm.%s", names[i])))
            return true;
    return false;
}

// These take an option as their last argument, which stays a scalar.
static bool has_poison_option(LLVMValueRef call)
{
    return tbc_calls_prefix(call, "llvm.abs.") || tbc_calls_prefix(call, "llvm.ctlz.") ||
           tbc_calls_prefix(call, "llvm.cttz.");
}

static LLVMValueRef rebuild_call(tbc_emitter *e, LLVMValueRef call, LLVMValueRef *operands)
{
    if (tbc_calls(call, TBC_CPU_SOME))
        return operands[0];
    if (tbc_calls(call, TBC_CPU_INDEX))
        return LLVMBuildSExt(e->b, operands[0], tbc_shaped_like(LLVMInt64Type(), operands[0]), "");
    if (tbc_calls(call, "llvm.minnum.f32") || tbc_calls(call, "llvm.maxnum.f32"))
        return tbc_emit_extreme(e, tbc_calls(call, "llvm.maxnum.f32"), operands[0], operands[1]);
    LLVMValueRef native = tbc_emit_x86(e, call, operands[0]);
    if (native)
        return native;
    if (!is_lanewise_intrinsic(call))
        tbc_refuse(call, "the CPU device cannot run a call to '%s'", tbc_callee_name(call));
    if (has_poison_option(call))
        operands[1] = tbc_i1(false);
    if (tbc_calls_prefix(call, "llvm.is.fpclass."))
        operands[1] = LLVMGetOperand(call, 1);
    size_t length;
    const char *name = LLVMIntrinsicGetName(LLVMGetIntrinsicID(LLVMGetCalledValue(call)), &length);
    return tbc_build_intrinsic(e->b, tbc_copy(name, length), operands, tbc_argument_count(call));
}

// A count that is in range for active lanes need not be for idle ones.
static LLVMValueRef shift_count(tbc_emitter *e, LLVMValueRef shift, LLVMValueRef count)
{
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(shift));
    if (LLVMIsAConstant(LLVMGetOperand(shift, 1)))
        return count;
    return LLVMBuildURem(e->b, count, tbc_integer(LLVMTypeOf(count), bits), "");
}

static LLVMValueRef rebuild(tbc_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef a = operands[0], b = operands[1];
    switch (opcode) {
    case LLVMCall: return rebuild_call(e, instruction, operands);
    case LLVMFNeg: return LLVMBuildFNeg(e->b, a, "");
    case LLVMFreeze: return LLVMBuildFreeze(e->b, a, "");
    case LLVMExtractValue: // Of a cmpxchg, which is emitted as just that part.
    case LLVMAddrSpaceCast: return a;
    case LLVMGetElementPtr: return tbc_build_step(e->b, a, b, (uint64_t)tbc_step_stride(instruction));
    case LLVMSelect: return LLVMBuildSelect(e->b, a, b, operands[2], "");
    case LLVMICmp: return LLVMBuildICmp(e->b, LLVMGetICmpPredicate(instruction), a, b, "");
    case LLVMFCmp: return LLVMBuildFCmp(e->b, LLVMGetFCmpPredicate(instruction), a, b, "");
    case LLVMOr: return LLVMBuildBinOp(e->b, LLVMGetIsDisjoint(instruction) ? LLVMAdd : LLVMOr, a, b, "");
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr: return LLVMBuildBinOp(e->b, opcode, a, shift_count(e, instruction, b), "");
    default: break;
    }
    if (LLVMIsACastInst(instruction))
        return LLVMBuildCast(e->b, opcode, a, tbc_shaped_like(tbc_emitted_type(LLVMTypeOf(instruction)), a), "");
    if (!LLVMIsABinaryOperator(instruction) || opcode == LLVMFRem)
        tbc_refuse(instruction, "the CPU device cannot run '%s'", LLVMPrintValueToString(instruction));
    return LLVMBuildBinOp(e->b, opcode, a, b, "");
}

LLVMValueRef tbc_rebuild(tbc_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands)
{
    LLVMValueRef result = rebuild(e, instruction, operands);
    bool is_new =
        LLVMIsAInstruction(result) && LLVMGetInstructionOpcode(result) == LLVMGetInstructionOpcode(instruction);
    if (is_new && LLVMCanValueUseFastMathFlags(instruction) && LLVMCanValueUseFastMathFlags(result))
        LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(instruction) & ~(LLVMFastMathNoNaNs | LLVMFastMathNoInfs));
    return result;
}

static LLVMValueRef mask_of(tbc_emitter *e, LLVMValueRef source)
{
    LLVMValueRef value = tbc_operand_of(e, source);
    return tbc_is_vector(LLVMTypeOf(value)) ? tbc_lanes_mask(e, value)
                                            : LLVMBuildSExt(e->b, value, LLVMInt32Type(), "");
}

// Logic on bools is done on masks, which is where most of them come from and go to.
static LLVMValueRef combine_masks(tbc_emitter *e, LLVMValueRef instruction)
{
    LLVMValueRef a = mask_of(e, LLVMGetOperand(instruction, 0)), b = mask_of(e, LLVMGetOperand(instruction, 1));
    if (!LLVMIsASelectInst(instruction))
        return LLVMBuildBinOp(e->b, LLVMGetInstructionOpcode(instruction), a, b, "");
    LLVMValueRef otherwise = mask_of(e, LLVMGetOperand(instruction, 2));
    if (b == tbc_i32(-1))
        return LLVMBuildOr(e->b, a, otherwise, "");
    return LLVMBuildOr(e->b, LLVMBuildAnd(e->b, a, b, ""), LLVMBuildAnd(e->b, LLVMBuildNot(e->b, a, ""), otherwise, ""),
                       "");
}

LLVMValueRef tbc_widen(tbc_emitter *e, LLVMValueRef instruction)
{
    tbc_operation operation = tbc_operation_of(instruction);
    if (tbc_is_division(operation))
        return tbc_divide_lanes(e, instruction);
    bool is_logic = operation == TBC_OP_SELECT || (operation >= TBC_OP_AND && operation <= TBC_OP_XOR);
    if (is_logic && LLVMTypeOf(instruction) == LLVMInt1Type())
        return tbc_mask_lanes(e, combine_masks(e, instruction));
    LLVMValueRef operands[3] = {0}, mask = operation == TBC_OP_COMPARE ? tbc_compare_by_bases(e, instruction) : NULL;
    if (mask)
        return mask;
    for (unsigned i = 0; i < tbc_argument_count(instruction) && i < TBC_COUNT(operands); i++) {
        bool may_be_scalar = operation == TBC_OP_STEP || (i == 0 && LLVMIsASelectInst(instruction));
        operands[i] = (may_be_scalar ? tbc_operand_of : tbc_vector_of)(e, LLVMGetOperand(instruction, i));
    }
    return tbc_rebuild(e, instruction, operands);
}

static LLVMValueRef on_scalars(tbc_emitter *e, LLVMValueRef instruction)
{
    LLVMValueRef operands[3] = {0};
    for (unsigned i = 0; i < tbc_argument_count(instruction) && i < TBC_COUNT(operands); i++)
        operands[i] = tbc_scalar_of(e, LLVMGetOperand(instruction, i));
    return tbc_rebuild(e, instruction, operands);
}

// Leaves a call for finish/ to deal with.
static LLVMValueRef pass_on(tbc_emitter *e, LLVMValueRef call)
{
    LLVMValueRef argument = tbc_argument_count(call) ? tbc_scalar_of(e, LLVMGetOperand(call, 0)) : NULL;
    return tbc_build_call(e->b, tbc_callee_name(call), LLVMTypeOf(call), &argument, argument != NULL);
}

// One call of the C function at the first argument, for the whole SIMD-group.
static void call_once(tbc_emitter *e, LLVMValueRef call)
{
    unsigned count = tbc_argument_count(call) - 1;
    LLVMValueRef *arguments = TBC_NEW(LLVMValueRef, count);
    LLVMTypeRef *types = TBC_NEW(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = tbc_scalar_of(e, LLVMGetOperand(call, i + 1));
        types[i] = LLVMTypeOf(arguments[i]);
    }
    LLVMValueRef callee = LLVMBuildIntToPtr(e->b, tbc_scalar_of(e, LLVMGetOperand(call, 0)), tbc_pointer_type(), "");
    LLVMBuildCall2(e->b, LLVMFunctionType(LLVMVoidType(), types, count, false), callee, arguments, count, "");
}

// Only a hint, so it is dropped unless the lanes agree on the address.
static void prefetch(tbc_emitter *e, LLVMValueRef call)
{
    LLVMValueRef address = LLVMGetOperand(call, 0);
    if (tbc_shape_is_uniform(tbc_shape_in(e, address)))
        tbc_build_call(e->b, "llvm.prefetch.p0", LLVMVoidType(),
                       TBC_VALUES(tbc_scalar_of(e, address), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2),
                                  LLVMGetOperand(call, 3)));
}

// The lanes of a SIMD-group run in step, and its threadgroup on one core: most ordering is there already.
static bool emit_runtime_call(tbc_emitter *e, LLVMValueRef call)
{
    if (tbc_calls(call, TBC_CPU_BLOCK)) {
        tbc_define(e, call, LLVMGetParam(e->function, 0));
    } else if (tbc_calls(call, TBC_CPU_THREADGROUP)) {
        tbc_define(e, call, LLVMGetParam(e->function, 3));
    } else if (tbc_calls(call, TBC_CPU_PRIVATE) || tbc_calls(call, TBC_CPU_SIMDGROUP) ||
               tbc_calls(call, TBC_CPU_GROUP) || tbc_calls(call, TBC_CPU_SET_SIMDGROUPS)) {
        tbc_define(e, call, pass_on(e, call));
    } else if (tbc_calls(call, "__tbc_barrier") || tbc_calls(call, TBC_CPU_YIELD)) {
        if (!e->one_simdgroup)
            pass_on(e, call);
    } else if (tbc_calls(call, "__tbc_converge")) {
        tbc_define(e, call, tbc_i1(true));
    } else if (tbc_calls(call, "__tbc_call_once")) {
        call_once(e, call);
    } else if (tbc_calls_prefix(call, "llvm.prefetch.")) {
        prefetch(e, call);
    } else if (tbc_calls(call, "__tbc_fence")) {
        if (tbc_constant_operand(call, 1) == TBC_SCOPE_DEVICE)
            LLVMBuildFence(e->b, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    } else if (!tbc_calls_prefix(call, "__tbc_simd_")) {
        return false;
    } else if (!tbc_calls(call, "__tbc_simd_barrier")) {
        tbc_define(e, call, tbc_emit_simd(e, call));
    }
    return true;
}

void tbc_emit_instruction(tbc_emitter *e, LLVMValueRef instruction)
{
    e->scratch_used = 0;
    const tbc_shape *shape = tbc_shape_in(e, instruction);
    if (tbc_is_plain_access(instruction))
        tbc_emit_access(e, instruction);
    else if (tbc_is_load_or_store(instruction) || tbc_is_atomic_update(instruction))
        tbc_emit_atomic(e, instruction);
    else if (LLVMIsAFenceInst(instruction))
        LLVMBuildFence(e->b, LLVMGetOrdering(instruction), false, "");
    else if (LLVMIsACallInst(instruction) && emit_runtime_call(e, instruction))
        return;
    else if (!shape->row)
        tbc_define(e, instruction, tbc_widen(e, instruction));
    else if (tbc_shape_is_constant(shape) || tbc_operation_of(instruction) != TBC_OP_OTHER)
        tbc_emit_bases(e, instruction);
    else
        tbc_define(e, instruction, on_scalars(e, instruction));
}
