// How a value varies across the lanes. Most indices and addresses are a scalar base for each row of lanes plus a
// constant offset for each lane, and that is what turns their loads into vector loads.
#ifndef TBC_COMPILER_SPMD_SHAPE_H
#define TBC_COMPILER_SPMD_SHAPE_H

#include "compiler/analysis/divergence.h"
#include "compiler/spmd/spmd.h"

enum { TBC_SHORTEST_ROW = 4, TBC_MOST_ROWS = TBC_LANES / TBC_SHORTEST_ROW };

// What is known of an integer, read as signed.
typedef struct tbc_facts {
    int64_t low, high;
    unsigned zeros; // Low bits that are zero.
} tbc_facts;

// What must be tested at run time before a shape can be trusted, beyond the guards of its operands.
typedef enum tbc_guard {
    TBC_GUARD_NONE,
    TBC_GUARD_NO_WRAP,     // An extension: no row of its operand wraps around.
    TBC_GUARD_UNCLAMPED,   // A minimum or maximum: operand `chosen` wins in every lane.
    TBC_GUARD_ONE_CHOICE,  // A select: every lane takes operand `chosen`.
    TBC_GUARD_ONE_QUOTIENT // A division or remainder: no row crosses a multiple of the divisor.
} tbc_guard;

// In each active lane, value = base[lane / row] + offsets[lane], wrapping as the type does.
// An instruction's bases are its own operation on its operands' bases, or the bases of operand `chosen`; plus `fixes`.
typedef struct tbc_shape {
    unsigned row;               // 32, 16, 8 or 4; 0 when nothing is known.
    int64_t offsets[TBC_LANES]; // The least in each row is 0.
    tbc_facts base;
    bool guarded;        // The shape holds only where a flag computed at run time says so.
    unsigned exact_bits; // If guarded: the low bits that are right whatever the flag says.
    tbc_guard guard;
    unsigned chosen;
    int64_t fixes[TBC_MOST_ROWS];
} tbc_shape;

typedef struct tbc_shapes {
    tbc_map by_value, kinships;
    const tbc_divergence *divergence;
} tbc_shapes;

// Also decides which branches diverge, since shapes and divergence each sharpen the other.
tbc_shapes *tbc_shapes_analyse(const tbc_kernel *kernel, const tbc_flow *flow);
const tbc_shape *tbc_shape_of(tbc_shapes *shapes, LLVMValueRef value);

// For TOMBAC_DUMP: names each value after its shape, as in `varying`, or `row16_step4_guarded`.
void tbc_shapes_name_values(tbc_shapes *shapes);

// The rest is arithmetic on shapes.

bool tbc_shape_is_uniform(const tbc_shape *shape);
bool tbc_shape_is_constant(const tbc_shape *shape);
int64_t tbc_shape_span(const tbc_shape *shape); // The largest offset.

// The same value with shorter rows. `fixes` then holds what each new base adds to the old base of its lanes.
tbc_shape tbc_shape_with_row(const tbc_shape *shape, unsigned row, unsigned bits);

// The longest row in which each lane is `step` past the one before, or 0.
unsigned tbc_shape_row_with_step(const tbc_shape *shape, int64_t step);

// Whether base + offset is sure to stay within the range of a signed or unsigned integer of this width.
bool tbc_shape_cannot_wrap(const tbc_shape *shape, unsigned bits, bool is_signed);

// Makes the least offset in each row 0, and moves the difference into `fixes` and `base`.
void tbc_shape_normalise(tbc_shape *shape, unsigned bits);

// Finds the shape of an instruction that is no phi, from those of its operands.
tbc_shape tbc_shape_derive(LLVMValueRef instruction, const tbc_shape *const *operands);

// Finds the factor of each operand in the result, if the operation is a sum of such multiples.
bool tbc_linear_factors(LLVMValueRef instruction, const tbc_shape *const *operands, int64_t factors[3]);

// Integer operations, under one name for instructions and intrinsics.
typedef enum tbc_operation {
    TBC_OP_OTHER,
    TBC_OP_ADD,
    TBC_OP_SUB,
    TBC_OP_MUL,
    TBC_OP_SHL,
    TBC_OP_STEP,
    TBC_OP_COPY,
    TBC_OP_TRUNC,
    TBC_OP_ZEXT,
    TBC_OP_SEXT,
    TBC_OP_AND,
    TBC_OP_OR,
    TBC_OP_XOR,
    TBC_OP_LSHR,
    TBC_OP_ASHR,
    TBC_OP_UDIV,
    TBC_OP_UREM,
    TBC_OP_SDIV,
    TBC_OP_SREM,
    TBC_OP_UMIN,
    TBC_OP_UMAX,
    TBC_OP_SMIN,
    TBC_OP_SMAX,
    TBC_OP_COMPARE,
    TBC_OP_SELECT,
} tbc_operation;

static inline bool tbc_is_division(tbc_operation operation)
{
    return operation >= TBC_OP_UDIV && operation <= TBC_OP_SREM;
}

tbc_operation tbc_operation_of(LLVMValueRef instruction);
int64_t tbc_sign_extend(int64_t value, unsigned bits);
int64_t tbc_evaluate(LLVMValueRef instruction, const int64_t *operands);

tbc_facts tbc_facts_unknown(unsigned bits);
tbc_facts tbc_facts_exactly(int64_t value);
tbc_facts tbc_facts_either(tbc_facts a, tbc_facts b);
tbc_facts tbc_facts_sum(tbc_facts a, tbc_facts b, unsigned bits);
tbc_facts tbc_facts_of_result(LLVMValueRef instruction, const tbc_facts *operands);

#endif
