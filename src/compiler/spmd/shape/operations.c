// Integer operations on known numbers, and on ranges of them.
#include "base/numbers.h"
#include "compiler/spmd/shape/shape.h"

static bool is_word(LLVMTypeRef type)
{
    return tbc_is_pointer(type) || (tbc_is_integer(type) && LLVMGetIntTypeWidth(type) <= 64);
}

static tbc_operation operation_of_call(LLVMValueRef call)
{
    return tbc_calls_prefix(call, "llvm.umin.")   ? TBC_OP_UMIN
           : tbc_calls_prefix(call, "llvm.umax.") ? TBC_OP_UMAX
           : tbc_calls_prefix(call, "llvm.smin.") ? TBC_OP_SMIN
           : tbc_calls_prefix(call, "llvm.smax.") ? TBC_OP_SMAX
           : tbc_calls(call, TBC_CPU_INDEX)       ? TBC_OP_SEXT
           : tbc_calls(call, TBC_CPU_SOME)        ? TBC_OP_COPY
                                                  : TBC_OP_OTHER;
}

tbc_operation tbc_operation_of(LLVMValueRef instruction)
{
    if (!is_word(LLVMTypeOf(instruction)) || !tbc_argument_count(instruction) ||
        !is_word(LLVMTypeOf(LLVMGetOperand(instruction, 0))))
        return TBC_OP_OTHER;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd: return TBC_OP_ADD;
    case LLVMSub: return TBC_OP_SUB;
    case LLVMMul: return TBC_OP_MUL;
    case LLVMShl: return TBC_OP_SHL;
    case LLVMGetElementPtr: return TBC_OP_STEP;
    case LLVMFreeze:
    case LLVMAddrSpaceCast: return TBC_OP_COPY;
    case LLVMIntToPtr:
        return tbc_integer_bits(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == 64 ? TBC_OP_COPY : TBC_OP_OTHER;
    case LLVMPtrToInt:
    case LLVMTrunc: return TBC_OP_TRUNC;
    case LLVMZExt: return TBC_OP_ZEXT;
    case LLVMSExt: return TBC_OP_SEXT;
    case LLVMAnd: return TBC_OP_AND;
    case LLVMOr: return LLVMGetIsDisjoint(instruction) ? TBC_OP_ADD : TBC_OP_OR;
    case LLVMXor: return TBC_OP_XOR;
    case LLVMLShr: return TBC_OP_LSHR;
    case LLVMAShr: return TBC_OP_ASHR;
    case LLVMUDiv: return TBC_OP_UDIV;
    case LLVMURem: return TBC_OP_UREM;
    case LLVMSDiv: return TBC_OP_SDIV;
    case LLVMSRem: return TBC_OP_SREM;
    case LLVMICmp: return TBC_OP_COMPARE;
    case LLVMSelect: return TBC_OP_SELECT;
    case LLVMCall: return operation_of_call(instruction);
    default: return TBC_OP_OTHER;
    }
}

static uint64_t low_bits(int64_t value, unsigned bits)
{
    return (uint64_t)value & (UINT64_MAX >> (64 - bits));
}

int64_t tbc_sign_extend(int64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)((low_bits(value, bits) ^ sign) - sign);
}

static bool compare(LLVMIntPredicate predicate, int64_t a, int64_t b)
{
    switch (predicate) {
    case LLVMIntEQ: return a == b;
    case LLVMIntNE: return a != b;
    case LLVMIntUGT: return (uint64_t)a > (uint64_t)b;
    case LLVMIntUGE: return (uint64_t)a >= (uint64_t)b;
    case LLVMIntULT: return (uint64_t)a < (uint64_t)b;
    case LLVMIntULE: return (uint64_t)a <= (uint64_t)b;
    case LLVMIntSGT: return a > b;
    case LLVMIntSGE: return a >= b;
    case LLVMIntSLT: return a < b;
    default: return a <= b;
    }
}

// Idle lanes may divide by zero or shift too far, so those have results too.
static uint64_t evaluate(LLVMValueRef instruction, const int64_t *operands, unsigned bits)
{
    int64_t a = operands[0], b = operands[1];
    uint64_t ua = low_bits(a, bits), ub = low_bits(b, bits);
    switch (tbc_operation_of(instruction)) {
    case TBC_OP_ADD: return ua + ub;
    case TBC_OP_SUB: return ua - ub;
    case TBC_OP_MUL: return ua * ub;
    case TBC_OP_STEP: return ua + ub * (uint64_t)tbc_step_stride(instruction);
    case TBC_OP_SHL: return ua << ub % bits;
    case TBC_OP_LSHR: return ua >> ub % bits;
    case TBC_OP_ASHR: return (uint64_t)(a >> ub % bits);
    case TBC_OP_ZEXT: return ua;
    case TBC_OP_AND: return ua & ub;
    case TBC_OP_OR: return ua | ub;
    case TBC_OP_XOR: return ua ^ ub;
    case TBC_OP_UDIV: return ub ? ua / ub : 0;
    case TBC_OP_UREM: return ub ? ua % ub : 0;
    case TBC_OP_SDIV: return b == -1 ? 0 - ua : b ? (uint64_t)(a / b) : 0;
    case TBC_OP_SREM: return b == -1 || !b ? 0 : (uint64_t)(a % b);
    case TBC_OP_UMIN: return TBC_MIN(ua, ub);
    case TBC_OP_UMAX: return TBC_MAX(ua, ub);
    case TBC_OP_SMIN: return (uint64_t)TBC_MIN(a, b);
    case TBC_OP_SMAX: return (uint64_t)TBC_MAX(a, b);
    case TBC_OP_COMPARE: return compare(LLVMGetICmpPredicate(instruction), a, b);
    case TBC_OP_SELECT: return (uint64_t)(a ? b : operands[2]);
    default: return (uint64_t)a;
    }
}

int64_t tbc_evaluate(LLVMValueRef instruction, const int64_t *operands)
{
    uint64_t result = evaluate(instruction, operands, tbc_integer_bits(LLVMTypeOf(LLVMGetOperand(instruction, 0))));
    return tbc_sign_extend((int64_t)result, tbc_integer_bits(LLVMTypeOf(instruction)));
}

tbc_facts tbc_facts_unknown(unsigned bits)
{
    int64_t high = (int64_t)(UINT64_MAX >> (64 - bits) >> 1);
    return (tbc_facts){-high - 1, high, 0};
}

tbc_facts tbc_facts_exactly(int64_t value)
{
    return (tbc_facts){value, value, value ? (unsigned)__builtin_ctzll((uint64_t)value) : 64};
}

tbc_facts tbc_facts_either(tbc_facts a, tbc_facts b)
{
    return (tbc_facts){TBC_MIN(a.low, b.low), TBC_MAX(a.high, b.high), TBC_MIN(a.zeros, b.zeros)};
}

// A range that does not fit the type has wrapped, and says nothing.
static tbc_facts fitted(bool overflowed, int64_t low, int64_t high, unsigned zeros, unsigned bits)
{
    if (!overflowed && low == high)
        return tbc_facts_exactly(tbc_sign_extend(low, bits));
    tbc_facts facts = tbc_facts_unknown(bits);
    if (!overflowed && low >= facts.low && high <= facts.high)
        facts = (tbc_facts){low, high, 0};
    facts.zeros = TBC_MIN(zeros, 64);
    return facts;
}

tbc_facts tbc_facts_sum(tbc_facts a, tbc_facts b, unsigned bits)
{
    int64_t low = 0, high = 0;
    bool overflowed = __builtin_add_overflow(a.low, b.low, &low) || __builtin_add_overflow(a.high, b.high, &high);
    return fitted(overflowed, low, high, TBC_MIN(a.zeros, b.zeros), bits);
}

static tbc_facts product(tbc_facts a, tbc_facts b, unsigned bits)
{
    int64_t low = INT64_MAX, high = INT64_MIN;
    bool overflowed = false;
    for (unsigned corner = 0; corner < 4; corner++) {
        int64_t value;
        overflowed |= __builtin_mul_overflow(corner & 1 ? a.low : a.high, corner & 2 ? b.low : b.high, &value);
        low = TBC_MIN(low, value);
        high = TBC_MAX(high, value);
    }
    return fitted(overflowed, low, high, a.zeros + b.zeros, bits);
}

static tbc_facts shifted_down(tbc_facts a, unsigned count, unsigned bits, bool is_signed)
{
    unsigned zeros = a.zeros > count ? a.zeros - count : 0;
    if (is_signed || a.low >= 0 || !count)
        return fitted(false, a.low >> count, a.high >> count, zeros, bits);
    return fitted(false, 0, (int64_t)(low_bits(-1, bits) >> count), zeros, bits);
}

// For a result that is no larger, unsigned, than either operand.
static tbc_facts at_most_both(tbc_facts a, tbc_facts b, unsigned zeros, unsigned bits)
{
    int64_t high = TBC_MIN(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX);
    return fitted(a.low < 0 && b.low < 0, 0, high, zeros, bits);
}

static tbc_facts divided(tbc_operation operation, tbc_facts a, tbc_facts b, unsigned bits)
{
    bool is_remainder = operation == TBC_OP_UREM || operation == TBC_OP_SREM;
    if (a.low < 0 && operation != TBC_OP_UREM)
        return tbc_facts_unknown(bits);
    if (is_remainder)
        return at_most_both(a, b, TBC_MIN(a.zeros, b.zeros), bits);
    return fitted(b.low < 0, 0, a.high / TBC_MAX(b.low, 1), 0, bits);
}

tbc_facts tbc_facts_of_result(LLVMValueRef instruction, const tbc_facts *operands)
{
    tbc_operation operation = tbc_operation_of(instruction);
    if (operation == TBC_OP_OTHER || tbc_is_pointer(LLVMTypeOf(instruction)))
        return tbc_facts_unknown(
            tbc_is_integer(LLVMTypeOf(instruction)) ? TBC_MIN(tbc_integer_bits(LLVMTypeOf(instruction)), 64) : 64);
    unsigned bits = tbc_integer_bits(LLVMTypeOf(instruction));
    tbc_facts a = operands[0], b = operands[1];
    bool known_count = b.low == b.high && b.low >= 0 && b.low < TBC_MIN(bits, 63);
    if (a.low == a.high && b.low == b.high && operands[2].low == operands[2].high)
        return tbc_facts_exactly(tbc_evaluate(instruction, (int64_t[]){a.low, b.low, operands[2].low}));
    switch (operation) {
    case TBC_OP_ADD: return tbc_facts_sum(a, b, bits);
    case TBC_OP_SUB: return tbc_facts_sum(a, product(b, tbc_facts_exactly(-1), bits), bits);
    case TBC_OP_MUL: return product(a, b, bits);
    case TBC_OP_SHL:
        return known_count ? product(a, tbc_facts_exactly(INT64_C(1) << b.low), bits)
                           : fitted(true, 0, 0, a.zeros, bits);
    case TBC_OP_LSHR:
    case TBC_OP_ASHR:
        return known_count ? shifted_down(a, (unsigned)b.low, bits, operation == TBC_OP_ASHR)
                           : fitted(a.low < 0, 0, a.high, 0, bits);
    case TBC_OP_COPY:
    case TBC_OP_SEXT:
    case TBC_OP_TRUNC: return fitted(false, a.low, a.high, a.zeros, bits);
    case TBC_OP_ZEXT:
        return a.low >= 0
                   ? a
                   : (tbc_facts){0, (int64_t)low_bits(-1, tbc_integer_bits(LLVMTypeOf(LLVMGetOperand(instruction, 0)))),
                                 a.zeros};
    case TBC_OP_AND: return at_most_both(a, b, TBC_MAX(a.zeros, b.zeros), bits);
    case TBC_OP_UMIN: return at_most_both(a, b, TBC_MIN(a.zeros, b.zeros), bits);
    case TBC_OP_OR:
    case TBC_OP_XOR: {
        tbc_facts sum = tbc_facts_sum(a, b, bits);
        return fitted(a.low < 0 || b.low < 0 || sum.low < 0, 0, sum.high, sum.zeros, bits);
    }
    case TBC_OP_UDIV:
    case TBC_OP_UREM:
    case TBC_OP_SDIV:
    case TBC_OP_SREM: return divided(operation, a, b, bits);
    case TBC_OP_UMAX:
    case TBC_OP_SMIN:
    case TBC_OP_SMAX: return tbc_facts_either(a, b);
    case TBC_OP_SELECT: return tbc_facts_either(b, operands[2]);
    default: return tbc_facts_unknown(bits);
    }
}
