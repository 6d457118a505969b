// The rules that give an instruction its shape. Exact rules come first; the guarded ones bet that a SIMD-group lies
// away from an edge, such as a clamp's bound or the end of a row.
#include <string.h>

#include "base/numbers.h"
#include "compiler/spmd/shape/shape.h"

// Offsets stay this small, so that sums and products of them cannot overflow.
#define LARGEST_OFFSET (INT64_C(1) << 31)

typedef struct derivation {
    LLVMValueRef instruction;
    tbc_operation operation;
    unsigned count, bits, operand_bits[3];
    const tbc_shape *const *operands;
    tbc_shape views[3]; // The operands, with the result's row.
    tbc_shape result;
} derivation;

static bool is_small(int64_t value)
{
    return -LARGEST_OFFSET < value && value < LARGEST_OFFSET;
}

static bool is_number(const tbc_shape *shape)
{
    return tbc_shape_is_constant(shape) && !tbc_shape_span(shape);
}

static void start(derivation *d, unsigned row)
{
    tbc_facts facts[3] = {0};
    d->result = (tbc_shape){.row = row, .exact_bits = 64};
    for (unsigned i = 0; i < d->count; i++) {
        if (!d->operands[i]->row)
            continue;
        d->views[i] = tbc_shape_with_row(d->operands[i], TBC_MIN(row, d->operands[i]->row), d->operand_bits[i]);
        facts[i] = d->views[i].base;
        d->result.guarded |= d->views[i].guarded;
        if (d->views[i].guarded)
            d->result.exact_bits = TBC_MIN(d->result.exact_bits, d->views[i].exact_bits);
    }
    d->result.base = tbc_facts_of_result(d->instruction, facts);
}

// Only linear operations keep the low bits of a value right when its high bits are wrong.
static bool finish(derivation *d, bool linear)
{
    tbc_shape *result = &d->result;
    for (unsigned lane = 0; lane < TBC_LANES; lane++)
        if (!is_small(result->offsets[lane]))
            return false;
    tbc_shape_normalise(result, d->bits);
    result->exact_bits = linear ? result->exact_bits : 0;
    result->guarded &= result->exact_bits < d->bits;
    return tbc_shape_span(result) >> TBC_MIN(d->bits - 1, 31) == 0 || tbc_shape_is_constant(result);
}

static bool bet(derivation *d, tbc_guard guard)
{
    d->result.guarded = true;
    d->result.guard = guard;
    return finish(d, false);
}

static bool fold_constants(derivation *d)
{
    for (unsigned i = 0; i < d->count; i++)
        if (!tbc_shape_is_constant(d->operands[i]))
            return false;
    d->result = (tbc_shape){.row = TBC_LANES, .base = tbc_facts_exactly(0)};
    for (unsigned lane = 0; lane < TBC_LANES; lane++) {
        int64_t values[3] = {0};
        for (unsigned i = 0; i < d->count; i++)
            values[i] =
                tbc_sign_extend((int64_t)((uint64_t)d->operands[i]->base.low + (uint64_t)d->operands[i]->offsets[lane]),
                                d->operand_bits[i]);
        d->result.offsets[lane] = tbc_evaluate(d->instruction, values);
    }
    return !tbc_is_pointer(LLVMTypeOf(d->instruction)) && finish(d, true);
}

bool tbc_linear_factors(LLVMValueRef instruction, const tbc_shape *const *operands, int64_t factors[3])
{
    bool by_number = tbc_argument_count(instruction) == 2 && is_number(operands[1]);
    int64_t number = by_number ? operands[1]->base.low : 0;
    factors[0] = 1;
    switch (tbc_operation_of(instruction)) {
    case TBC_OP_COPY:
    case TBC_OP_TRUNC: return true;
    case TBC_OP_ADD: factors[1] = 1; return true;
    case TBC_OP_SUB: factors[1] = -1; return true;
    case TBC_OP_STEP: factors[1] = tbc_step_stride(instruction); return is_small(factors[1]);
    case TBC_OP_XOR: factors[0] = -1; return by_number && number == -1;
    case TBC_OP_SHL:
        factors[0] = INT64_C(1) << (number & 31);
        return by_number && number >= 0 && number < TBC_MIN(tbc_integer_bits(LLVMTypeOf(instruction)), 31);
    case TBC_OP_MUL:
        if (!by_number && is_number(operands[0])) {
            factors[0] = 0;
            factors[1] = operands[0]->base.low;
            return is_small(factors[1]);
        }
        factors[0] = number;
        return by_number && is_small(number);
    default: return false;
    }
}

static bool combine_linearly(derivation *d, unsigned row)
{
    int64_t factors[3] = {0};
    if (!tbc_linear_factors(d->instruction, d->operands, factors))
        return false;
    start(d, row);
    for (unsigned i = 0; i < d->count; i++)
        for (unsigned lane = 0; lane < TBC_LANES; lane++)
            d->result.offsets[lane] += factors[i] * d->views[i].offsets[lane];
    return finish(d, true);
}

// Operands that are the same along each row can be combined row by row.
static bool combine_rows(derivation *d, unsigned shortest)
{
    unsigned row = TBC_LANES;
    for (unsigned i = 0; i < d->count; i++)
        row = TBC_MIN(row, tbc_shape_row_with_step(d->operands[i], 0));
    bool divides = tbc_is_division(d->operation);
    bool is_signed = d->operation == TBC_OP_SDIV || d->operation == TBC_OP_SREM;
    // An idle row could make a division trap.
    if (row < shortest ||
        (divides && (!tbc_shape_is_uniform(d->operands[1]) || (is_signed && d->operands[1]->base.low < 0))))
        return false;
    start(d, row);
    return finish(d, false);
}

static bool extend(derivation *d, unsigned row)
{
    start(d, row);
    memcpy(d->result.offsets, d->views[0].offsets, sizeof d->result.offsets);
    bool is_small_index =
        tbc_calls(d->instruction, TBC_CPU_INDEX) && tbc_shape_span(&d->views[0]) < TBC_SMALL_BUFFER_BYTES;
    if (is_small_index || tbc_shape_cannot_wrap(&d->views[0], d->operand_bits[0], d->operation == TBC_OP_SEXT))
        return finish(d, true);
    tbc_shape guarded = d->result;
    if (combine_rows(d, 2 * TBC_SHORTEST_ROW))
        return true;
    d->result = guarded;
    d->result.guarded = true;
    d->result.guard = TBC_GUARD_NO_WRAP;
    d->result.exact_bits = TBC_MIN(d->result.exact_bits, d->operand_bits[0]);
    return finish(d, true);
}

static bool offsets_fit_low_zeros(const tbc_shape *shape, unsigned zeros, unsigned bits)
{
    return tbc_shape_span(shape) >> TBC_MIN(zeros, bits - 1) == 0;
}

static bool acts_on_bits(const derivation *d)
{
    int64_t number = d->operands[1]->base.low;
    bool power_of_two = number > 0 && !(number & (number - 1));
    switch (d->operation) {
    case TBC_OP_AND:
    case TBC_OP_OR:
    case TBC_OP_XOR: return true;
    case TBC_OP_LSHR:
    case TBC_OP_ASHR: return number >= 0 && number < d->bits;
    case TBC_OP_UDIV:
    case TBC_OP_UREM: return power_of_two;
    case TBC_OP_SDIV:
    case TBC_OP_SREM: return power_of_two && d->operands[0]->base.low >= 0;
    default: return false;
    }
}

// Where the offsets fill only bits that are zero in the base, a bitwise operation acts on the two apart.
static bool combine_bits(derivation *d, unsigned row)
{
    if (d->count != 2 || !is_number(d->operands[1]) || !acts_on_bits(d))
        return false;
    int64_t number = d->operands[1]->base.low;
    for (; row >= TBC_SHORTEST_ROW; row /= 2) {
        start(d, row);
        if (!offsets_fit_low_zeros(&d->views[0], d->views[0].base.zeros, d->bits))
            continue;
        for (unsigned lane = 0; lane < TBC_LANES; lane++)
            d->result.offsets[lane] = tbc_evaluate(d->instruction, (int64_t[]){d->views[0].offsets[lane], number}) -
                                      tbc_evaluate(d->instruction, (int64_t[]){0, number});
        return finish(d, false);
    }
    return false;
}

// `index < 64` is the same in all lanes of a SIMD-group.
static bool compare_whole(derivation *d)
{
    const tbc_shape *index = d->operands[0], *bound = d->operands[1];
    if (index->row != TBC_LANES || index->guarded || !tbc_shape_is_uniform(bound))
        return false;
    unsigned zeros;
    switch (LLVMGetICmpPredicate(d->instruction)) {
    case LLVMIntEQ:
    case LLVMIntNE: return false;
    case LLVMIntULT:
    case LLVMIntSLT:
    case LLVMIntUGE:
    case LLVMIntSGE: zeros = bound->base.zeros; break;
    default: zeros = tbc_facts_sum(bound->base, tbc_facts_exactly(1), d->operand_bits[0]).zeros;
    }
    start(d, TBC_LANES);
    return offsets_fit_low_zeros(index, TBC_MIN(zeros, index->base.zeros), d->operand_bits[0]);
}

static bool take_operand(derivation *d, unsigned chosen, tbc_guard guard)
{
    d->result.chosen = chosen;
    d->result.base = d->views[chosen].base;
    memcpy(d->result.offsets, d->views[chosen].offsets, sizeof d->result.offsets);
    return bet(d, guard);
}

static bool select_shape(derivation *d)
{
    const tbc_shape *yes = d->operands[1], *no = d->operands[2];
    if (!yes->row || !no->row)
        return false;
    if (tbc_shape_is_uniform(d->operands[0])) {
        for (unsigned row = TBC_MIN(yes->row, no->row); row >= TBC_SHORTEST_ROW; row /= 2) {
            start(d, row);
            memcpy(d->result.offsets, d->views[1].offsets, sizeof d->result.offsets);
            if (!memcmp(d->views[1].offsets, d->views[2].offsets, sizeof d->result.offsets))
                return finish(d, true);
        }
        return false;
    }
    if (tbc_shape_is_constant(d->operands[0]) || tbc_shape_is_uniform(yes) == tbc_shape_is_uniform(no))
        return false;
    unsigned chosen = tbc_shape_is_uniform(yes) ? 2 : 1;
    start(d, d->operands[chosen]->row);
    return take_operand(d, chosen, TBC_GUARD_ONE_CHOICE);
}

static bool bet_on_interior(derivation *d, unsigned row)
{
    if (d->count != 2 || !(tbc_shape_is_uniform(d->operands[0]) || tbc_shape_is_uniform(d->operands[1])))
        return false;
    start(d, row);
    if (d->operation >= TBC_OP_UMIN && d->operation <= TBC_OP_SMAX)
        return take_operand(d, tbc_shape_is_uniform(d->operands[0]), TBC_GUARD_UNCLAMPED);
    if (!tbc_is_division(d->operation) || !tbc_shape_is_uniform(d->operands[1]) ||
        d->operands[1]->base.high < 4 * tbc_shape_span(&d->views[0]))
        return false;
    if (d->operation == TBC_OP_UREM || d->operation == TBC_OP_SREM)
        memcpy(d->result.offsets, d->views[0].offsets, sizeof d->result.offsets);
    d->result.base = tbc_facts_unknown(d->bits);
    return bet(d, TBC_GUARD_ONE_QUOTIENT);
}

static bool derive(derivation *d)
{
    unsigned row = TBC_LANES;
    for (unsigned i = 0; i < d->count; i++)
        row = TBC_MIN(row, d->operands[i]->row);
    if (row && fold_constants(d))
        return true;
    if (d->bits == 1)
        return row && d->operation == TBC_OP_COMPARE && compare_whole(d);
    if (d->operation == TBC_OP_SELECT)
        return select_shape(d);
    if (!row)
        return false;
    if (d->operation == TBC_OP_ZEXT || d->operation == TBC_OP_SEXT)
        return extend(d, row);
    return combine_linearly(d, row) || combine_bits(d, row) || combine_rows(d, TBC_SHORTEST_ROW) ||
           bet_on_interior(d, row);
}

tbc_shape tbc_shape_derive(LLVMValueRef instruction, const tbc_shape *const *operands)
{
    derivation d = {instruction, tbc_operation_of(instruction), tbc_argument_count(instruction), .operands = operands};
    bool uniform = true;
    tbc_facts facts[3] = {0};
    for (unsigned i = 0; i < d.count; i++) {
        uniform &= tbc_shape_is_uniform(operands[i]);
        if (d.operation != TBC_OP_OTHER) {
            facts[i] = operands[i]->base;
            d.operand_bits[i] = tbc_integer_bits(LLVMTypeOf(LLVMGetOperand(instruction, i)));
        }
    }
    if (uniform)
        return (tbc_shape){.row = TBC_LANES, .base = tbc_facts_of_result(instruction, facts)};
    if (d.operation == TBC_OP_OTHER)
        return (tbc_shape){0};
    d.bits = tbc_integer_bits(LLVMTypeOf(instruction));
    return derive(&d) ? d.result : (tbc_shape){0};
}
