#include "compiler/spmd/emit/emit.h"
#include "compiler/spmd/prepare/narrow_floats.h"

unsigned tbc_element_bytes(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind: return tbc_element_bytes(LLVMGetElementType(type));
    case LLVMIntegerTypeKind: return (LLVMGetIntTypeWidth(type) + 7) / 8;
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind: return 2;
    case LLVMFloatTypeKind: return 4;
    default: return 8;
    }
}

LLVMTypeRef tbc_emitted_type(LLVMTypeRef scalar)
{
    return tbc_is_pointer(scalar) ? tbc_pointer_type() : tbc_is_narrow_float(scalar) ? LLVMInt16Type() : scalar;
}

LLVMTypeRef tbc_lanes_type(LLVMTypeRef scalar)
{
    return LLVMVectorType(tbc_emitted_type(scalar), TBC_LANES);
}

LLVMTypeRef tbc_shaped_like(LLVMTypeRef element, LLVMValueRef model)
{
    return tbc_is_vector(LLVMTypeOf(model)) ? LLVMVectorType(element, LLVMGetVectorSize(LLVMTypeOf(model))) : element;
}

LLVMValueRef tbc_splat(tbc_emitter *e, LLVMValueRef scalar, unsigned count)
{
    LLVMValueRef any = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), count));
    return LLVMBuildShuffleVector(e->b, LLVMBuildInsertElement(e->b, any, scalar, tbc_i64(0), ""), any,
                                  LLVMConstNull(LLVMVectorType(LLVMInt32Type(), count)), "");
}

LLVMValueRef tbc_shuffle(tbc_emitter *e, LLVMValueRef a, LLVMValueRef b, const int *picks, unsigned count)
{
    LLVMValueRef indices[TBC_LANES];
    bool is_a = count == LLVMGetVectorSize(LLVMTypeOf(a));
    for (unsigned i = 0; i < count; i++) {
        indices[i] = picks[i] < 0 ? LLVMGetPoison(LLVMInt32Type()) : tbc_i32(picks[i]);
        is_a &= picks[i] < 0 || picks[i] == (int)i;
    }
    return is_a ? a
                : LLVMBuildShuffleVector(e->b, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)), LLVMConstVector(indices, count),
                                         "");
}

LLVMValueRef tbc_slice(tbc_emitter *e, LLVMValueRef vector, unsigned first, unsigned count)
{
    int picks[TBC_LANES];
    for (unsigned i = 0; i < count; i++)
        picks[i] = first + i < LLVMGetVectorSize(LLVMTypeOf(vector)) ? (int)(first + i) : -1;
    return tbc_shuffle(e, vector, NULL, picks, count);
}

LLVMValueRef tbc_concatenate(tbc_emitter *e, LLVMValueRef *parts, unsigned count)
{
    int picks[TBC_LANES];
    for (int i = 0; i < TBC_LANES; i++)
        picks[i] = i;
    for (; count > 1; count /= 2)
        for (unsigned i = 0; i < count; i += 2)
            parts[i / 2] = tbc_shuffle(e, parts[i], parts[i + 1], picks, 2 * LLVMGetVectorSize(LLVMTypeOf(parts[i])));
    return parts[0];
}

// Without mask registers, LLVM would expand a bit cast through bytes. Most lanes are words.
static LLVMValueRef spread_bits(tbc_emitter *e, LLVMValueRef mask)
{
    LLVMValueRef bits[TBC_LANES];
    for (unsigned lane = 0; lane < TBC_LANES; lane++)
        bits[lane] = tbc_i32(INT64_C(1) << lane);
    LLVMValueRef own_bit = LLVMConstVector(bits, TBC_LANES);
    return LLVMBuildICmp(e->b, LLVMIntEQ, LLVMBuildAnd(e->b, tbc_splat(e, mask, TBC_LANES), own_bit, ""), own_bit, "");
}

LLVMValueRef tbc_mask_lanes(tbc_emitter *e, LLVMValueRef mask)
{
    bool casts = e->isa->vector_bytes == 64 && !LLVMIsAConstant(mask);
    LLVMValueRef lanes =
        casts ? LLVMBuildBitCast(e->b, mask, tbc_lanes_type(LLVMInt1Type()), "") : spread_bits(e, mask);
    tbc_map_put(&e->mask_of_lanes, lanes, mask);
    return lanes;
}

LLVMValueRef tbc_lanes_mask(tbc_emitter *e, LLVMValueRef lanes)
{
    if (tbc_map_get(&e->mask_of_lanes, lanes))
        return tbc_map_get(&e->mask_of_lanes, lanes);
    if (!LLVMIsAConstant(lanes) || LLVMIsAConstantExpr(lanes))
        return LLVMBuildBitCast(e->b, lanes, LLVMInt32Type(), "");
    int64_t mask = 0;
    for (unsigned lane = 0; lane < TBC_LANES; lane++)
        mask |= (int64_t)(LLVMGetAggregateElement(lanes, lane) == tbc_i1(true)) << lane;
    return tbc_i32(mask);
}

LLVMValueRef tbc_blend(tbc_emitter *e, LLVMValueRef mask, LLVMValueRef active, LLVMValueRef idle)
{
    return mask == tbc_i32(-1) ? active : LLVMBuildSelect(e->b, tbc_mask_lanes(e, mask), active, idle, "");
}

LLVMValueRef tbc_mask_is_full(tbc_emitter *e, LLVMValueRef mask)
{
    return LLVMBuildICmp(e->b, LLVMIntEQ, mask, tbc_i32(-1), "");
}

bool tbc_all_lanes_run(const tbc_emitter *e)
{
    return e->mask == tbc_i32(-1);
}

static LLVMValueRef count_zeros(tbc_emitter *e, const char *intrinsic)
{
    return tbc_build_intrinsic(e->b, intrinsic, TBC_VALUES(e->mask, tbc_i1(true)));
}

LLVMValueRef tbc_first_active(tbc_emitter *e, LLVMValueRef vector)
{
    return LLVMBuildExtractElement(e->b, vector, count_zeros(e, "llvm.cttz"), "");
}

LLVMValueRef tbc_last_active(tbc_emitter *e, LLVMValueRef vector)
{
    return LLVMBuildExtractElement(e->b, vector, LLVMBuildXor(e->b, count_zeros(e, "llvm.ctlz"), tbc_i32(31), ""), "");
}

static const char *masked_name(const char *verb, LLVMTypeRef type)
{
    return tbc_format("llvm.masked.%s.v%ui%u.p0", verb, LLVMGetVectorSize(type), 8 * tbc_element_bytes(type));
}

LLVMValueRef tbc_load_masked(tbc_emitter *e, LLVMTypeRef type, LLVMValueRef pointer, LLVMValueRef lanes)
{
    return tbc_build_call(e->b, masked_name("load", type), type,
                          TBC_VALUES(pointer, tbc_i32(1), lanes, LLVMConstNull(type)));
}

LLVMValueRef tbc_store_masked(tbc_emitter *e, LLVMValueRef value, LLVMValueRef pointer, LLVMValueRef lanes)
{
    return tbc_build_call(e->b, masked_name("store", LLVMTypeOf(value)), LLVMVoidType(),
                          TBC_VALUES(value, pointer, tbc_i32(1), lanes));
}

LLVMValueRef tbc_both(tbc_emitter *e, LLVMValueRef a, LLVMValueRef b)
{
    return a && b && a != b ? LLVMBuildAnd(e->b, a, b, "") : a ? a : b;
}

LLVMBasicBlockRef tbc_new_block(tbc_emitter *e)
{
    LLVMBasicBlockRef block = LLVMAppendBasicBlock(e->function, "");
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(e->b));
    return block;
}

tbc_fork tbc_fork_evenly(tbc_emitter *e, LLVMValueRef usual)
{
    tbc_fork fork = {.end = tbc_new_block(e)};
    fork.rare = tbc_new_block(e);
    LLVMBasicBlockRef first = tbc_new_block(e);
    LLVMBuildCondBr(e->b, usual, first, fork.rare);
    LLVMPositionBuilderAtEnd(e->b, first);
    return fork;
}

tbc_fork tbc_fork_on(tbc_emitter *e, LLVMValueRef usual)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->b);
    tbc_fork fork = tbc_fork_evenly(e, usual);
    LLVMValueRef weights[] = {LLVMMDString("branch_weights", 14), tbc_i32(200), tbc_i32(1)};
    LLVMSetMetadata(LLVMGetBasicBlockTerminator(before), tbc_metadata_kind("prof"), LLVMMDNode(weights, 3));
    return fork;
}

void tbc_fork_otherwise(tbc_emitter *e, tbc_fork *fork)
{
    fork->usual_end = LLVMGetInsertBlock(e->b);
    LLVMBuildBr(e->b, fork->end);
    LLVMPositionBuilderAtEnd(e->b, fork->rare);
}

void tbc_fork_join(tbc_emitter *e, tbc_fork *fork, LLVMValueRef *usual, LLVMValueRef *rare, unsigned count)
{
    LLVMBasicBlockRef rare_end = LLVMGetInsertBlock(e->b);
    LLVMBuildBr(e->b, fork->end);
    LLVMPositionBuilderAtEnd(e->b, fork->end);
    for (unsigned i = 0; i < count; i++) {
        usual[i] = tbc_build_phi(e->b, usual[i], fork->usual_end);
        LLVMAddIncoming(usual[i], &rare[i], &rare_end, 1);
    }
}
