// The scalar code behind shaped values: their bases, their guards, and comparisons that need no vector.
#include "compiler/spmd/emit/emit.h"

static LLVMValueRef compare(tbc_emitter *e, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b)
{
    return LLVMBuildICmp(e->b, predicate, a, b, "");
}

static LLVMValueRef stays_in_range(tbc_emitter *e, LLVMValueRef base, int64_t span, bool is_signed)
{
    LLVMTypeRef type = LLVMTypeOf(base);
    int64_t largest = is_signed ? tbc_facts_unknown(LLVMGetIntTypeWidth(type)).high : -1;
    return compare(e, is_signed ? LLVMIntSLE : LLVMIntULE, base, tbc_integer(type, largest - span));
}

static LLVMValueRef row_guard(tbc_emitter *e, LLVMValueRef instruction, const tbc_shape *shape, LLVMValueRef *operands)
{
    tbc_operation operation = tbc_operation_of(instruction);
    bool is_signed = operation == TBC_OP_SEXT || operation == TBC_OP_SMIN || operation == TBC_OP_SMAX ||
                     operation == TBC_OP_SDIV || operation == TBC_OP_SREM;
    const tbc_shape *source = tbc_shape_in(e, LLVMGetOperand(instruction, shape->chosen));
    LLVMValueRef first = operands[shape->chosen], other = operands[!shape->chosen];
    int64_t span = tbc_shape_span(source);
    LLVMValueRef guard = NULL;
    if (!tbc_shape_cannot_wrap(source, tbc_integer_bits(LLVMTypeOf(first)), is_signed))
        guard = stays_in_range(e, first, span, is_signed);
    if (shape->guard == TBC_GUARD_NO_WRAP)
        return guard;
    if (operation == TBC_OP_UMIN || operation == TBC_OP_SMIN)
        return tbc_both(e, guard,
                        compare(e, is_signed ? LLVMIntSLE : LLVMIntULE, tbc_add_constant(e, first, span), other));
    if (shape->guard == TBC_GUARD_UNCLAMPED)
        return tbc_both(e, guard, compare(e, is_signed ? LLVMIntSGE : LLVMIntUGE, first, other));

    // The unsigned remainder is no larger than the base, so adding the span to it cannot wrap either.
    LLVMValueRef last = tbc_add_constant(e, LLVMBuildURem(e->b, first, other, ""), span);
    guard = tbc_both(e, guard, compare(e, LLVMIntULT, last, other));
    if (is_signed)
        guard = tbc_both(e, guard,
                         compare(e, LLVMIntSGE, LLVMBuildOr(e->b, first, other, ""), LLVMConstNull(LLVMTypeOf(first))));
    return guard;
}

static LLVMValueRef one_choice(tbc_emitter *e, LLVMValueRef select, unsigned chosen)
{
    LLVMValueRef yes = tbc_lanes_mask(e, tbc_vector_of(e, LLVMGetOperand(select, 0)));
    return compare(e, LLVMIntEQ, yes, tbc_i32(chosen == 1 ? -1 : 0));
}

static LLVMValueRef row_base(tbc_emitter *e, LLVMValueRef instruction, const tbc_shape *shape, LLVMValueRef *operands)
{
    if (shape->guard == TBC_GUARD_UNCLAMPED || shape->guard == TBC_GUARD_ONE_CHOICE)
        return operands[shape->chosen];
    if (shape->guard != TBC_GUARD_ONE_QUOTIENT)
        return tbc_rebuild(e, instruction, operands);
    // The guard passes no negative operand, and an unsigned division cannot overflow.
    tbc_operation operation = tbc_operation_of(instruction);
    bool is_quotient = operation == TBC_OP_UDIV || operation == TBC_OP_SDIV;
    return LLVMBuildBinOp(e->b, is_quotient ? LLVMUDiv : LLVMURem, operands[0], operands[1], "");
}

void tbc_emit_bases(tbc_emitter *e, LLVMValueRef instruction)
{
    const tbc_shape *shape = tbc_shape_in(e, instruction);
    tbc_value *value = tbc_value_of(e, instruction);
    if (tbc_shape_is_constant(shape)) {
        value->bases[0] = tbc_integer(LLVMTypeOf(instruction), shape->base.low);
        return;
    }
    LLVMValueRef bases[3][TBC_MOST_ROWS] = {0};
    for (unsigned i = shape->guard == TBC_GUARD_ONE_CHOICE; i < tbc_argument_count(instruction); i++) {
        tbc_bases_of(e, LLVMGetOperand(instruction, i), shape->row, bases[i]);
        value->guard = tbc_both(e, value->guard, tbc_guard_of(e, LLVMGetOperand(instruction, i)));
    }
    for (unsigned r = 0; r < TBC_LANES / shape->row; r++) {
        LLVMValueRef operands[] = {bases[0][r], bases[1][r], bases[2][r]};
        value->bases[r] = tbc_add_constant(e, row_base(e, instruction, shape, operands), shape->fixes[r]);
        if (shape->guard != TBC_GUARD_NONE && shape->guard != TBC_GUARD_ONE_CHOICE)
            value->guard = tbc_both(e, value->guard, row_guard(e, instruction, shape, operands));
    }
    if (shape->guard == TBC_GUARD_ONE_CHOICE)
        value->guard = tbc_both(e, value->guard, one_choice(e, instruction, shape->chosen));
    if (!value->guard)
        value->guard = tbc_i1(true);
}

// The mask of the lanes in which `first + lane < bound`.
static LLVMValueRef lanes_below(tbc_emitter *e, LLVMValueRef first, LLVMValueRef bound)
{
    LLVMValueRef count = LLVMBuildSub(e->b, bound, first, "");
    count = tbc_build_intrinsic(e->b, "llvm.smax", TBC_VALUES(count, tbc_i64(0)));
    count = tbc_build_intrinsic(e->b, "llvm.umin", TBC_VALUES(count, tbc_i64(TBC_LANES)));
    return LLVMBuildTrunc(e->b, LLVMBuildNot(e->b, LLVMBuildShl(e->b, tbc_i64(-1), count, ""), ""), LLVMInt32Type(),
                          "");
}

// The mask of a comparison whose index may wrap around. Most are bounds tests that every lane passes, and then none has
// wrapped; `if_all_below` is their mask.
static LLVMValueRef compare_wrapping(tbc_emitter *e, LLVMValueRef comparison, LLVMValueRef first, LLVMValueRef bound,
                                     LLVMValueRef if_all_below)
{
    tbc_fork fork = tbc_fork_on(e, compare(e, LLVMIntSLE, tbc_add_constant(e, first, TBC_LANES), bound));
    tbc_fork_otherwise(e, &fork);
    LLVMValueRef operands[3] = {tbc_vector_of(e, LLVMGetOperand(comparison, 0)),
                                tbc_vector_of(e, LLVMGetOperand(comparison, 1))};
    LLVMValueRef mask = tbc_lanes_mask(e, tbc_rebuild(e, comparison, operands));
    tbc_fork_join(e, &fork, &if_all_below, &mask, 1);
    return if_all_below;
}

// Whether it chooses between vectors, which a comparison of vectors does with fewer instructions.
static bool only_selects(LLVMValueRef comparison)
{
    TBC_EACH_USE (use, comparison)
        if (!LLVMIsASelectInst(LLVMGetUser(use)) || LLVMTypeOf(LLVMGetUser(use)) == LLVMInt1Type())
            return false;
    return true;
}

// The mask of the lane in which `first + lane == wanted`, if any. Wrapping does no harm here.
static LLVMValueRef lane_equal_to(tbc_emitter *e, LLVMValueRef first, LLVMValueRef wanted)
{
    LLVMValueRef lane = LLVMBuildZExt(e->b, LLVMBuildSub(e->b, wanted, first, ""), LLVMInt64Type(), "");
    lane = tbc_build_intrinsic(e->b, "llvm.umin", TBC_VALUES(lane, tbc_i64(TBC_LANES)));
    return LLVMBuildTrunc(e->b, LLVMBuildShl(e->b, tbc_i64(1), lane, ""), LLVMInt32Type(), "");
}

static bool fits_with_room(const tbc_shape *shape, unsigned bits)
{
    return bits <= 32 || (shape->base.low >= 0 && shape->base.high < INT64_MAX / 2);
}

LLVMValueRef tbc_compare_by_bases(tbc_emitter *e, LLVMValueRef instruction)
{
    bool swapped = tbc_is_uniform(e, LLVMGetOperand(instruction, 0));
    LLVMValueRef index = LLVMGetOperand(instruction, swapped), bound = LLVMGetOperand(instruction, !swapped);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(instruction);
    const tbc_shape *shape = tbc_shape_in(e, index);
    bool is_signed = predicate >= LLVMIntSGT;
    unsigned bits = tbc_integer_bits(LLVMTypeOf(index));
    if (!tbc_is_integer(LLVMTypeOf(index)) || !tbc_is_uniform(e, bound) || shape->guarded ||
        tbc_shape_row_with_step(shape, 1) != TBC_LANES)
        return NULL;
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
        LLVMValueRef mask = lane_equal_to(e, tbc_value_of(e, index)->bases[0], tbc_scalar_of(e, bound));
        return tbc_mask_lanes(e, predicate == LLVMIntNE ? LLVMBuildNot(e->b, mask, "") : mask);
    }
    bool may_wrap = !tbc_shape_cannot_wrap(shape, bits, is_signed);
    if ((may_wrap && (tbc_shape_in(e, bound)->base.high < TBC_LANES || only_selects(instruction))) ||
        !fits_with_room(shape, bits) || !fits_with_room(tbc_shape_in(e, bound), bits))
        return NULL;

    LLVMValueRef first = LLVMBuildIntCast2(e->b, tbc_value_of(e, index)->bases[0], LLVMInt64Type(), is_signed, "");
    LLVMValueRef limit = LLVMBuildIntCast2(e->b, tbc_scalar_of(e, bound), LLVMInt64Type(), is_signed, "");
    bool greater =
        predicate == LLVMIntUGT || predicate == LLVMIntUGE || predicate == LLVMIntSGT || predicate == LLVMIntSGE;
    bool or_equal =
        predicate == LLVMIntUGE || predicate == LLVMIntULE || predicate == LLVMIntSGE || predicate == LLVMIntSLE;
    bool negated = greater != swapped;
    limit = tbc_add_constant(e, limit, or_equal != negated);
    if (may_wrap)
        return tbc_mask_lanes(e, compare_wrapping(e, instruction, first, limit, tbc_i32(negated ? 0 : -1)));
    LLVMValueRef mask = lanes_below(e, first, limit);
    return tbc_mask_lanes(e, negated ? LLVMBuildNot(e->b, mask, "") : mask);
}
