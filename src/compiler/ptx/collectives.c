// Barriers and SIMD-group functions as PTX. All 32 lanes make each call, so every mask is full, and a lane that is not
// active contributes the operation's identity.
#include <math.h>

#include "compiler/ptx/ptx.h"
#include "compiler/support/report.h"

bool tbc_ptx_is_barrier(LLVMValueRef instruction)
{
    return tbc_calls(instruction, "__tbc_barrier");
}

bool tbc_ptx_is_matrix_call(LLVMValueRef instruction)
{
    return tbc_calls_prefix(instruction, "__tbc_tensor_");
}

bool tbc_ptx_is_collective(LLVMValueRef instruction)
{
    return tbc_calls_prefix(instruction, "__tbc_simd_") || tbc_ptx_is_barrier(instruction) ||
           tbc_ptx_is_matrix_call(instruction);
}

static LLVMValueRef all_lanes(void)
{
    return tbc_i32(-1);
}

LLVMValueRef tbc_ptx_any_lane(LLVMBuilderRef builder, LLVMValueRef vote)
{
    return tbc_build_call(builder, "llvm.nvvm.vote.any.sync", LLVMInt1Type(), TBC_VALUES(all_lanes(), vote));
}

LLVMValueRef tbc_ptx_count_working(LLVMBuilderRef builder, bool working)
{
    LLVMValueRef any = tbc_build_call(builder, "llvm.nvvm.barrier0.or", LLVMInt32Type(), TBC_VALUES(tbc_i32(working)));
    return LLVMBuildICmp(builder, LLVMIntNE, any, tbc_i32(0), "");
}

static LLVMValueRef masked(LLVMBuilderRef builder, LLVMValueRef value, int32_t bits)
{
    return LLVMBuildAnd(builder, value, tbc_i32(bits), "");
}

// Metal's matrices take their row from lane bits 4, 2 and 1, and their column from 3 and 0. The hardware's take them
// from 4, 3 and 2, and from 1 and 0.
LLVMValueRef tbc_ptx_metal_thread(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef thread)
{
    if (!ptx->renumbered)
        return thread;
    LLVMValueRef row = LLVMBuildLShr(builder, masked(builder, thread, 12), tbc_i32(1), "");
    LLVMValueRef column = LLVMBuildShl(builder, masked(builder, thread, 2), tbc_i32(2), "");
    return LLVMBuildOr(builder, masked(builder, thread, ~14), LLVMBuildOr(builder, row, column, ""), "");
}

static LLVMValueRef hardware_lane(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef lane)
{
    if (!ptx->renumbered)
        return lane;
    LLVMValueRef row = LLVMBuildShl(builder, masked(builder, lane, 6), tbc_i32(1), "");
    LLVMValueRef column = LLVMBuildLShr(builder, masked(builder, lane, 8), tbc_i32(2), "");
    return LLVMBuildOr(builder, masked(builder, lane, 17), LLVMBuildOr(builder, row, column, ""), "");
}

static bool is_float(LLVMValueRef value)
{
    return LLVMTypeOf(value) == LLVMFloatType();
}

// `mode` is "idx", "bfly" or "up".
static LLVMValueRef shuffle(LLVMBuilderRef builder, const char *mode, LLVMValueRef value, LLVMValueRef lane)
{
    const char *name = tbc_format("llvm.nvvm.shfl.sync.%s.%s", mode, is_float(value) ? "f32" : "i32");
    LLVMValueRef limit = tbc_i32(mode[0] == 'u' ? 0 : TBC_SIMD_WIDTH - 1);
    return tbc_build_call(builder, name, LLVMTypeOf(value), TBC_VALUES(all_lanes(), value, lane, limit));
}

// Lanes with nothing that far below them get an unspecified value.
static LLVMValueRef from_below(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef value, int distance)
{
    if (!ptx->renumbered)
        return shuffle(builder, "up", value, tbc_i32(distance));
    LLVMValueRef lane = LLVMBuildSub(builder, tbc_build_builtin(builder, TBC_BUILTIN_LANE), tbc_i32(distance), "");
    return shuffle(builder, "idx", value, hardware_lane(ptx, builder, lane));
}

static LLVMValueRef lower_shuffle(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef lane)
{
    bool flips = LLVMIsAInstruction(lane) && LLVMGetInstructionOpcode(lane) == LLVMXor;
    LLVMValueRef own = flips ? LLVMGetOperand(lane, 0) : NULL;
    if (own && tbc_calls(own, "__tbc_builtin") && tbc_constant_operand(own, 0) == TBC_BUILTIN_LANE)
        return shuffle(builder, "bfly", value, hardware_lane(ptx, builder, LLVMGetOperand(lane, 1)));
    return shuffle(builder, "idx", value, hardware_lane(ptx, builder, lane));
}

static LLVMValueRef lower_ballot(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef vote)
{
    if (ptx->renumbered) { // Each hardware lane casts the vote of Metal's lane of the same number.
        LLVMValueRef source = hardware_lane(ptx, builder, tbc_ptx_special_register(builder, "laneid"));
        vote = shuffle(builder, "idx", LLVMBuildZExt(builder, vote, LLVMInt32Type(), ""), source);
        vote = LLVMBuildICmp(builder, LLVMIntNE, vote, tbc_i32(0), "");
    }
    return tbc_build_call(builder, "llvm.nvvm.vote.ballot.sync", LLVMInt32Type(), TBC_VALUES(all_lanes(), vote));
}

typedef struct combiner {
    LLVMOpcode opcode; // Or else `intrinsic`.
    const char *intrinsic;
    double identity;
    const char *redux; // What does the whole reduction from sm_80 on, if anything.
} combiner;

static const combiner *combiner_of(LLVMValueRef call)
{
    static const combiner for_ints[] = {
        [TBC_SIMD_SUM] = {LLVMAdd, NULL, 0, "add"},
        [TBC_SIMD_PRODUCT] = {LLVMMul, NULL, 1, NULL},
        [TBC_SIMD_MIN] = {0, "llvm.smin", INT32_MAX, "min"},
        [TBC_SIMD_MAX] = {0, "llvm.smax", INT32_MIN, "max"},
        [TBC_SIMD_UNSIGNED_MIN] = {0, "llvm.umin", UINT32_MAX, "umin"},
        [TBC_SIMD_UNSIGNED_MAX] = {0, "llvm.umax", 0, "umax"},
        [TBC_SIMD_AND] = {LLVMAnd, NULL, UINT32_MAX, "and"},
        [TBC_SIMD_OR] = {LLVMOr, NULL, 0, "or"},
        [TBC_SIMD_XOR] = {LLVMXor, NULL, 0, "xor"},
    };
    static const combiner for_floats[] = {
        [TBC_SIMD_SUM] = {LLVMFAdd, NULL, -0.0, NULL},
        [TBC_SIMD_PRODUCT] = {LLVMFMul, NULL, 1, NULL},
        [TBC_SIMD_MIN] = {0, "llvm.minnum", NAN, NULL},
        [TBC_SIMD_MAX] = {0, "llvm.maxnum", NAN, NULL},
    };
    uint64_t operation = tbc_constant_operand(call, 1);
    if (operation >= (is_float(call) ? TBC_COUNT(for_floats) : TBC_COUNT(for_ints)))
        tbc_refuse(call, "%s has no operation %u", tbc_callee_name(call), (unsigned)operation);
    return is_float(call) ? &for_floats[operation] : &for_ints[operation];
}

static LLVMValueRef number_like(LLVMValueRef value, double number)
{
    return is_float(value) ? LLVMConstReal(LLVMFloatType(), number) : tbc_i32((int64_t)number);
}

static LLVMValueRef combine(LLVMBuilderRef builder, const combiner *how, LLVMValueRef a, LLVMValueRef b)
{
    return how->intrinsic ? tbc_build_intrinsic(builder, how->intrinsic, TBC_VALUES(a, b))
                          : LLVMBuildBinOp(builder, how->opcode, a, b, "");
}

static LLVMValueRef contribution(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef active)
{
    return LLVMBuildSelect(builder, active, LLVMGetOperand(call, 0), number_like(call, combiner_of(call)->identity),
                           "");
}

static LLVMValueRef lower_reduce(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef active)
{
    const combiner *how = combiner_of(call);
    LLVMValueRef value = contribution(builder, call, active);
    if (how->redux && ptx->generation >= 80)
        return tbc_build_call(builder, tbc_format("llvm.nvvm.redux.sync.%s", how->redux), LLVMInt32Type(),
                              TBC_VALUES(value, all_lanes()));
    for (int bit = TBC_SIMD_WIDTH / 2; bit; bit /= 2)
        value =
            combine(builder, how, value, shuffle(builder, "bfly", value, hardware_lane(ptx, builder, tbc_i32(bit))));
    return value;
}

static LLVMValueRef lower_scan(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef active)
{
    const combiner *how = combiner_of(call);
    LLVMValueRef own = contribution(builder, call, active), lane = tbc_build_builtin(builder, TBC_BUILTIN_LANE),
                 inclusive = own;
    for (int distance = 1; distance < TBC_SIMD_WIDTH; distance *= 2) {
        LLVMValueRef reaches = LLVMBuildICmp(builder, LLVMIntUGE, lane, tbc_i32(distance), "");
        LLVMValueRef wider = combine(builder, how, from_below(ptx, builder, inclusive, distance), inclusive);
        inclusive = LLVMBuildSelect(builder, reaches, wider, inclusive, "");
    }
    if (tbc_constant_operand(call, 2))
        return inclusive;
    if (how->opcode == LLVMAdd)
        return LLVMBuildSub(builder, inclusive, own, "");
    LLVMValueRef start = number_like(call, fabs(how->identity));
    LLVMValueRef exclusive = combine(builder, how, start, from_below(ptx, builder, inclusive, 1));
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, lane, tbc_i32(0), ""), start, exclusive, "");
}

static void lower_barrier(const tbc_ptx *ptx, LLVMBuilderRef builder, bool whole_warp)
{
    if (ptx->loops) // See wait_for_group in entry.c.
        tbc_ptx_count_working(builder, true);
    else if (whole_warp)
        tbc_build_call(builder, "llvm.nvvm.barrier0", LLVMVoidType(), NULL, 0);
    else
        tbc_build_call(builder, "llvm.nvvm.barrier.sync", LLVMVoidType(), TBC_VALUES(tbc_i32(0)));
}

void tbc_ptx_lower_collective(const tbc_ptx *ptx, LLVMValueRef call, LLVMValueRef active)
{
    if (tbc_ptx_is_matrix_call(call))
        return;
    LLVMBuilderRef builder = tbc_before(call);
    LLVMValueRef first = LLVMGetOperand(call, 0), result = NULL;
    if (tbc_ptx_is_barrier(call))
        lower_barrier(ptx, builder, active != NULL);
    else if (tbc_calls(call, "__tbc_simd_barrier"))
        tbc_build_call(builder, "llvm.nvvm.bar.warp.sync", LLVMVoidType(), TBC_VALUES(all_lanes()));
    else if (tbc_calls(call, "__tbc_simd_ballot"))
        result = lower_ballot(ptx, builder, LLVMBuildSelect(builder, active, first, tbc_i1(false), ""));
    else if (tbc_calls(call, "__tbc_simd_shuffle"))
        result = lower_shuffle(ptx, builder, first, LLVMGetOperand(call, 1));
    else if (tbc_calls_prefix(call, "__tbc_simd_reduce_"))
        result = lower_reduce(ptx, builder, call, active);
    else if (tbc_calls_prefix(call, "__tbc_simd_scan_"))
        result = lower_scan(ptx, builder, call, active);
    else
        tbc_refuse(call, "the CUDA device has no %s", tbc_callee_name(call));
    if (result)
        LLVMReplaceAllUsesWith(call, result);
    LLVMInstructionEraseFromParent(call);
}
