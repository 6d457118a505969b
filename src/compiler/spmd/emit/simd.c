// SIMD-group functions, over the lanes in the mask.
#include <math.h>

#include "compiler/spmd/emit/emit.h"

static bool holds_floats(LLVMValueRef lanes)
{
    return !tbc_is_integer(LLVMGetElementType(LLVMTypeOf(lanes)));
}

static LLVMValueRef identity(LLVMValueRef lanes, enum tbc_simd_operation operation)
{
    LLVMTypeRef type = LLVMTypeOf(lanes);
    if (holds_floats(lanes)) // The minimum and maximum drop a NaN.
        return tbc_real(type, operation == TBC_SIMD_SUM ? -0.0 : operation == TBC_SIMD_PRODUCT ? 1 : NAN);
    tbc_facts range = tbc_facts_unknown(tbc_integer_bits(LLVMGetElementType(type)));
    switch (operation) {
    case TBC_SIMD_PRODUCT: return tbc_integer(type, 1);
    case TBC_SIMD_MIN: return tbc_integer(type, range.high);
    case TBC_SIMD_MAX: return tbc_integer(type, range.low);
    case TBC_SIMD_UNSIGNED_MIN:
    case TBC_SIMD_AND: return tbc_integer(type, -1);
    default: return tbc_integer(type, 0);
    }
}

static LLVMValueRef combine(tbc_emitter *e, enum tbc_simd_operation operation, LLVMValueRef a, LLVMValueRef b)
{
    bool real = holds_floats(a);
    switch (operation) {
    case TBC_SIMD_SUM: return LLVMBuildBinOp(e->b, real ? LLVMFAdd : LLVMAdd, a, b, "");
    case TBC_SIMD_PRODUCT: return LLVMBuildBinOp(e->b, real ? LLVMFMul : LLVMMul, a, b, "");
    case TBC_SIMD_MIN:
        return real ? tbc_emit_extreme(e, false, a, b) : tbc_build_intrinsic(e->b, "llvm.smin", TBC_VALUES(a, b));
    case TBC_SIMD_MAX:
        return real ? tbc_emit_extreme(e, true, a, b) : tbc_build_intrinsic(e->b, "llvm.smax", TBC_VALUES(a, b));
    case TBC_SIMD_UNSIGNED_MIN: return tbc_build_intrinsic(e->b, "llvm.umin", TBC_VALUES(a, b));
    case TBC_SIMD_UNSIGNED_MAX: return tbc_build_intrinsic(e->b, "llvm.umax", TBC_VALUES(a, b));
    case TBC_SIMD_AND: return LLVMBuildAnd(e->b, a, b, "");
    case TBC_SIMD_OR: return LLVMBuildOr(e->b, a, b, "");
    default: return LLVMBuildXor(e->b, a, b, "");
    }
}

LLVMValueRef tbc_reduce(tbc_emitter *e, LLVMValueRef lanes, enum tbc_simd_operation operation)
{
    lanes = tbc_blend(e, e->mask, lanes, identity(lanes, operation));
    for (unsigned half = TBC_LANES / 2; half; half /= 2) {
        unsigned kept = half < 4 ? 4 : half; // Shorter vectors are not registers.
        LLVMValueRef low = tbc_slice(e, lanes, 0, kept);
        lanes = combine(e, operation, low, tbc_slice(e, lanes, half, kept));
    }
    return LLVMBuildExtractElement(e->b, lanes, tbc_i64(0), "");
}

static LLVMValueRef moved_up(tbc_emitter *e, LLVMValueRef lanes, LLVMValueRef fill, int distance, int within)
{
    int picks[TBC_LANES];
    for (int lane = 0; lane < TBC_LANES; lane++)
        picks[lane] = lane % within >= distance ? lane - distance : TBC_LANES + lane;
    return tbc_shuffle(e, lanes, fill, picks, TBC_LANES);
}

// Scans runs of eight, then passes each run's total on. The order is the same for every instruction set.
LLVMValueRef tbc_scan(tbc_emitter *e, LLVMValueRef lanes, enum tbc_simd_operation operation, bool inclusive)
{
    enum { RUN = 8 };
    LLVMValueRef nothing = identity(lanes, operation);
    LLVMValueRef own = tbc_blend(e, e->mask, lanes, nothing);
    lanes = own;
    for (int distance = 1; distance < RUN; distance *= 2)
        lanes = combine(e, operation, moved_up(e, lanes, nothing, distance, RUN), lanes);
    for (int run = RUN; run < TBC_LANES; run *= 2) {
        int picks[TBC_LANES];
        for (int lane = 0; lane < TBC_LANES; lane++)
            picks[lane] = lane & run ? lane / run * run - 1 : TBC_LANES + lane;
        lanes = combine(e, operation, tbc_shuffle(e, lanes, nothing, picks, TBC_LANES), lanes);
    }
    if (inclusive)
        return lanes;
    if (operation != TBC_SIMD_SUM)
        return moved_up(e, lanes, nothing, 1, TBC_LANES);
    if (!holds_floats(lanes))
        return LLVMBuildSub(e->b, lanes, own, "");
    return combine(e, operation, moved_up(e, lanes, nothing, 1, TBC_LANES),
                   LLVMConstNull(LLVMTypeOf(lanes))); // Not -0.
}

static LLVMValueRef shuffle(tbc_emitter *e, LLVMValueRef value, LLVMValueRef lane)
{
    if (tbc_is_uniform(e, value))
        return tbc_scalar_of(e, value);
    LLVMValueRef values = tbc_vector_of(e, value);
    if (tbc_is_uniform(e, lane))
        return LLVMBuildExtractElement(e->b, values,
                                       LLVMBuildAnd(e->b, tbc_scalar_of(e, lane), tbc_i32(TBC_LANES - 1), ""), "");
    const tbc_shape *shape = tbc_shape_in(e, lane);
    if (!tbc_shape_is_constant(shape))
        return tbc_permute(e, values, tbc_vector_of(e, lane));
    int picks[TBC_LANES];
    for (unsigned i = 0; i < TBC_LANES; i++)
        picks[i] = (int)((shape->base.low + shape->offsets[i]) & (TBC_LANES - 1));
    return tbc_shuffle(e, values, NULL, picks, TBC_LANES);
}

LLVMValueRef tbc_emit_simd(tbc_emitter *e, LLVMValueRef call)
{
    if (tbc_calls(call, "__tbc_simd_matrix_product"))
        return tbc_emit_matrix_product(e, call);
    if (tbc_calls(call, "__tbc_simd_shuffle"))
        return shuffle(e, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1));
    LLVMValueRef lanes = tbc_vector_of(e, LLVMGetOperand(call, 0));
    if (tbc_calls(call, "__tbc_simd_ballot"))
        return LLVMBuildAnd(e->b, tbc_lanes_mask(e, lanes), e->mask, "");
    enum tbc_simd_operation operation = tbc_constant_operand(call, 1);
    if (tbc_calls_prefix(call, "__tbc_simd_reduce_"))
        return tbc_reduce(e, lanes, operation);
    return tbc_scan(e, lanes, operation, tbc_constant_operand(call, 2));
}
