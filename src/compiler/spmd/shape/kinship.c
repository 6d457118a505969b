#include "compiler/spmd/shape/kinship.h"

#include <stdlib.h>

enum { LARGEST_OFFSET = 1 << 24 };

tbc_kinship tbc_kinship_of_rows(unsigned row, const int64_t *offsets)
{
    tbc_kinship kinship = {0};
    for (unsigned lane = 0; lane < TBC_LANES; lane++) {
        kinship.eldest[lane] = lane - lane % row;
        kinship.offsets[lane] = offsets ? offsets[lane] - offsets[kinship.eldest[lane]] : 0;
    }
    return kinship;
}

unsigned tbc_family_count(const tbc_kinship *kinship)
{
    unsigned count = 0;
    for (unsigned lane = 0; lane < TBC_LANES; lane++)
        count += kinship->eldest[lane] == lane;
    return count;
}

static bool are_kin(const tbc_kinship *const *operands, unsigned count, unsigned a, unsigned b, bool must_be_equal)
{
    for (unsigned i = 0; i < count; i++)
        if (operands[i]->eldest[a] != operands[i]->eldest[b] ||
            (must_be_equal && operands[i]->offsets[a] != operands[i]->offsets[b]))
            return false;
    return true;
}

// A linear operation keeps its operands' families. Any other gives equal results only for equal operands.
static tbc_kinship of_operation(tbc_shapes *shapes, LLVMValueRef instruction)
{
    unsigned count = tbc_argument_count(instruction);
    const tbc_kinship *operands[3];
    const tbc_shape *operand_shapes[3];
    for (unsigned i = 0; i < count; i++) {
        operands[i] = tbc_kinship_of(shapes, LLVMGetOperand(instruction, i));
        operand_shapes[i] = tbc_shape_of(shapes, LLVMGetOperand(instruction, i));
    }
    int64_t factors[3] = {1};
    bool is_linear = tbc_calls(instruction, TBC_CPU_INDEX) || tbc_linear_factors(instruction, operand_shapes, factors);
    tbc_kinship result = {0};
    for (unsigned lane = 0; lane < TBC_LANES; lane++) {
        unsigned eldest = 0;
        while (!are_kin(operands, count, eldest, lane, !is_linear))
            eldest++;
        result.eldest[lane] = eldest;
        for (unsigned i = 0; i < count && is_linear; i++)
            result.offsets[lane] += factors[i] * (operands[i]->offsets[lane] - operands[i]->offsets[eldest]);
        if (llabs(result.offsets[lane]) > LARGEST_OFFSET)
            return tbc_kinship_of_rows(1, NULL);
    }
    return result;
}

static LLVMValueRef without_uniform_steps(tbc_shapes *shapes, LLVMValueRef value)
{
    while (LLVMIsAInstruction(value) &&
           (tbc_operation_of(value) == TBC_OP_STEP || tbc_operation_of(value) == TBC_OP_ADD) &&
           tbc_shape_is_uniform(tbc_shape_of(shapes, LLVMGetOperand(value, 1))))
        value = LLVMGetOperand(value, 0);
    return value;
}

// The value that a phi starts from, if all lanes then move on by the same amounts.
static LLVMValueRef start_of(tbc_shapes *shapes, LLVMValueRef phi)
{
    if (shapes->divergence->mixes_paths[tbc_flow_block_of(shapes->divergence->flow, phi)->index])
        return NULL;
    LLVMValueRef start = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef source = without_uniform_steps(shapes, LLVMGetIncomingValue(phi, i));
        if (source != phi && start && source != start)
            return NULL;
        start = source == phi ? start : source;
    }
    return start;
}

const tbc_kinship *tbc_kinship_of(tbc_shapes *shapes, LLVMValueRef value)
{
    tbc_kinship *kinship = tbc_map_get(&shapes->kinships, value);
    if (kinship)
        return kinship;
    tbc_map_put(&shapes->kinships, value, kinship = TBC_NEW(tbc_kinship, 1));
    *kinship = tbc_kinship_of_rows(1, NULL); // This also ends any cycle.
    const tbc_shape *shape = tbc_shape_of(shapes, value);
    if (shape->row && !shape->guarded)
        *kinship = tbc_kinship_of_rows(shape->row, shape->offsets);
    else if (LLVMIsAPHINode(value) && start_of(shapes, value))
        *kinship = *tbc_kinship_of(shapes, start_of(shapes, value));
    else if (tbc_operation_of(value) != TBC_OP_OTHER)
        *kinship = of_operation(shapes, value);
    return kinship;
}
