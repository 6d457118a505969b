// x86 has no vector division of integers, but a double holds every 32-bit quotient.
#include "compiler/spmd/emit/emit.h"

typedef struct division {
    LLVMOpcode opcode;
    bool is_signed, is_remainder;
    LLVMValueRef dividend, divisor; // Vectors.
    LLVMValueRef common_divisor;    // A scalar, or NULL.
} division;

static LLVMValueRef to_real(tbc_emitter *e, LLVMValueRef value, LLVMTypeRef real, bool is_signed)
{
    value = LLVMBuildIntCast2(e->b, value, tbc_shaped_like(LLVMInt32Type(), value), is_signed, "");
    return LLVMBuildCast(e->b, is_signed ? LLVMSIToFP : LLVMUIToFP, value, tbc_shaped_like(real, value), "");
}

// Half a unit more keeps each quotient clear of the integers, by far more than the reciprocal's error.
static LLVMValueRef through_reals(tbc_emitter *e, const division *d, bool is_signed)
{
    LLVMTypeRef type = LLVMTypeOf(d->dividend);
    bool is_short = tbc_element_bytes(type) <= 2;
    LLVMTypeRef real = is_short ? LLVMFloatType() : LLVMDoubleType();
    LLVMValueRef dividend = to_real(e, d->dividend, real, is_signed), half = tbc_real(LLVMTypeOf(dividend), 0.5);
    if (is_signed)
        half = tbc_build_intrinsic(e->b, "llvm.copysign", TBC_VALUES(half, dividend));
    dividend = LLVMBuildFAdd(e->b, dividend, half, "");
    LLVMValueRef quotient;
    if (d->common_divisor) {
        LLVMValueRef reciprocal =
            LLVMBuildFDiv(e->b, tbc_real(real, 1), to_real(e, d->common_divisor, real, is_signed), "");
        quotient = LLVMBuildFMul(e->b, dividend, tbc_splat(e, reciprocal, TBC_LANES), "");
    } else {
        quotient = LLVMBuildFDiv(e->b, dividend, to_real(e, d->divisor, real, is_signed), "");
    }
    quotient = LLVMBuildCast(e->b, is_signed || is_short ? LLVMFPToSI : LLVMFPToUI, quotient,
                             tbc_lanes_type(LLVMInt32Type()), "");
    quotient = LLVMBuildIntCast2(e->b, LLVMBuildFreeze(e->b, quotient, ""), type, is_signed, "");
    return d->is_remainder ? LLVMBuildSub(e->b, d->dividend, LLVMBuildMul(e->b, quotient, d->divisor, ""), "")
                           : quotient;
}

static LLVMValueRef lane_by_lane(tbc_emitter *e, const division *d)
{
    LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(d->dividend));
    LLVMValueRef results = tbc_spill(e, d->dividend), divisors = tbc_spill(e, d->divisor);
    TBC_EACH_LANE (loop, e, false) {
        LLVMValueRef result = LLVMBuildBinOp(e->b, d->opcode, tbc_read_lane(e, results, type, loop.lane),
                                             tbc_read_lane(e, divisors, type, loop.lane), "");
        tbc_write_lane(e, results, result, loop.lane);
    }
    return tbc_reload(e, results, type);
}

// Most 64-bit operands are sizes and indices that fit in 32 bits.
static LLVMValueRef divide_long(tbc_emitter *e, const division *d)
{
    LLVMValueRef both = LLVMBuildOr(e->b, d->dividend, d->divisor, "");
    LLVMValueRef large = LLVMBuildICmp(e->b, LLVMIntUGT, both, tbc_integer(LLVMTypeOf(both), INT32_MAX), "");
    tbc_fork fork =
        tbc_fork_on(e, LLVMBuildIsNull(e->b, LLVMBuildAnd(e->b, tbc_lanes_mask(e, large), e->mask, ""), ""));
    LLVMValueRef usual = through_reals(e, d, true);
    tbc_fork_otherwise(e, &fork);
    LLVMValueRef rare = lane_by_lane(e, d);
    tbc_fork_join(e, &fork, &usual, &rare, 1);
    return usual;
}

LLVMValueRef tbc_divide_lanes(tbc_emitter *e, LLVMValueRef instruction)
{
    LLVMValueRef divisor = LLVMGetOperand(instruction, 1);
    division d = {.opcode = LLVMGetInstructionOpcode(instruction)};
    d.is_signed = d.opcode == LLVMSDiv || d.opcode == LLVMSRem;
    d.is_remainder = d.opcode == LLVMURem || d.opcode == LLVMSRem;
    d.dividend = tbc_vector_of(e, LLVMGetOperand(instruction, 0));
    d.divisor = tbc_vector_of(e, divisor);
    d.common_divisor = tbc_is_uniform(e, divisor) ? tbc_scalar_of(e, divisor) : NULL;
    bool is_long = tbc_integer_bits(LLVMTypeOf(instruction)) > 32;
    int64_t number = LLVMIsAConstantInt(divisor) ? LLVMConstIntGetSExtValue(divisor) : 0;
    if (number > 0 && (!is_long || !(number & (number - 1))))
        return LLVMBuildBinOp(e->b, d.opcode, d.dividend, d.divisor, "");
    return is_long ? divide_long(e, &d) : through_reals(e, &d, d.is_signed);
}
