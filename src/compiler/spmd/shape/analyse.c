// Shapes start hopeful at each loop's header, and weaken until they hold all the way round.
#include <string.h>

#include "base/numbers.h"
#include "compiler/spmd/shape/shape.h"

typedef struct analysis {
    const tbc_kernel *kernel;
    const tbc_flow *flow;
    tbc_shapes *shapes;
    tbc_shapes *earlier; // From the round before, if any.
} analysis;

static unsigned bits_of(LLVMValueRef value)
{
    return tbc_is_integer(LLVMTypeOf(value)) ? TBC_MIN(LLVMGetIntTypeWidth(LLVMTypeOf(value)), 64) : 64;
}

static tbc_shape uniform(LLVMValueRef value)
{
    tbc_shape shape = {.row = TBC_LANES, .base = tbc_facts_unknown(bits_of(value))};
    if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64)
        shape.base = tbc_facts_exactly(LLVMConstIntGetSExtValue(value));
    return shape;
}

// NULL for an instruction that has not been reached yet.
const tbc_shape *tbc_shape_of(tbc_shapes *shapes, LLVMValueRef value)
{
    tbc_shape *shape = tbc_map_get(&shapes->by_value, value);
    if (!shape && !LLVMIsAInstruction(value)) {
        shape = TBC_NEW(tbc_shape, 1);
        *shape = uniform(value);
        tbc_map_put(&shapes->by_value, value, shape);
    }
    return shape;
}

static tbc_variance variance(LLVMValueRef instruction, const void *context)
{
    const analysis *a = context;
    if (a->earlier && !LLVMIsATerminatorInst(instruction) &&
        tbc_shape_is_uniform(tbc_shape_of(a->earlier, instruction)))
        return TBC_ALWAYS_UNIFORM;
    return tbc_calls(instruction, TBC_CPU_LANE) ? TBC_ALWAYS_VARYING : tbc_lane_variance(instruction, a->kernel);
}

static bool merge(tbc_shape *merged, const tbc_shape *other, unsigned bits)
{
    for (unsigned row = TBC_MIN(merged->row, other->row); row >= TBC_SHORTEST_ROW; row /= 2) {
        tbc_shape left = tbc_shape_with_row(merged, row, bits), right = tbc_shape_with_row(other, row, bits);
        if (memcmp(left.offsets, right.offsets, sizeof left.offsets) != 0)
            continue;
        left.base = tbc_facts_either(left.base, right.base);
        left.exact_bits = TBC_MIN(left.guarded ? left.exact_bits : 64, right.guarded ? right.exact_bits : 64);
        left.guarded |= right.guarded;
        left.guard = TBC_GUARD_NONE;
        *merged = left;
        return true;
    }
    return false;
}

static tbc_shape phi_shape(const analysis *a, LLVMValueRef phi, const tbc_block *block)
{
    if (a->shapes->divergence->mixes_paths[block->index])
        return (tbc_shape){0};
    bool is_header = tbc_is_loop_header(block);
    const tbc_shape *before = is_header ? tbc_shape_of(a->shapes, phi) : NULL;
    tbc_shape merged = before ? *before : uniform(phi);
    bool started = before != NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const tbc_shape *incoming = tbc_shape_of(a->shapes, LLVMGetIncomingValue(phi, i));
        if (!incoming || LLVMIsUndef(LLVMGetIncomingValue(phi, i)))
            continue;
        if (!started)
            merged = *incoming;
        if (!merge(&merged, incoming, bits_of(phi)))
            return (tbc_shape){0};
        started = true;
    }
    if (bits_of(phi) == 1 && !tbc_shape_is_uniform(&merged))
        return (tbc_shape){0};
    if (is_header) {
        // A range would grow with each pass, and a halved value would lose its zeros one by one.
        unsigned zeros = merged.base.zeros;
        bool dwindles = before && zeros + 1 == before->base.zeros && zeros > 5;
        merged.base = tbc_facts_unknown(bits_of(phi));
        merged.base.zeros = dwindles ? 5 : TBC_MIN(zeros, bits_of(phi) - 1);
    }
    return merged;
}

static tbc_shape instruction_shape(const analysis *a, LLVMValueRef instruction)
{
    tbc_shape shape = uniform(instruction);
    if (tbc_calls(instruction, TBC_CPU_LANE)) {
        shape.base = tbc_facts_exactly(0);
        for (unsigned lane = 0; lane < TBC_LANES; lane++)
            shape.offsets[lane] = lane;
        return shape;
    }
    if (tbc_calls(instruction, TBC_CPU_SIMDGROUP)) {
        shape.base = (tbc_facts){0, 2 * TBC_MAX_GROUP_THREADS / TBC_LANES, 0};
        return shape;
    }
    const tbc_shape **operands = TBC_NEW(const tbc_shape *, tbc_argument_count(instruction));
    for (unsigned i = 0; i < tbc_argument_count(instruction); i++)
        operands[i] = tbc_shape_of(a->shapes, LLVMGetOperand(instruction, i));
    switch (tbc_lane_variance(instruction, a->kernel)) {
    case TBC_ALWAYS_UNIFORM: return shape;
    case TBC_ALWAYS_VARYING: return (tbc_shape){0};
    case TBC_FOLLOWS_BOTH_OPERANDS:
        return tbc_shape_is_uniform(operands[0]) || tbc_shape_is_uniform(operands[1]) ? shape : (tbc_shape){0};
    default: return tbc_shape_derive(instruction, operands);
    }
}

static bool same(const tbc_shape *a, const tbc_shape *b)
{
    return a->row == b->row && a->guarded == b->guarded && a->exact_bits == b->exact_bits &&
           a->base.low == b->base.low && a->base.high == b->base.high && a->base.zeros == b->base.zeros &&
           !memcmp(a->offsets, b->offsets, sizeof a->offsets);
}

// Returns whether a phi changed. Everything else follows from the phis within one pass.
static bool update(const analysis *a, const tbc_block *block)
{
    bool changed = false;
    TBC_EACH_INSTRUCTION (instruction, block->ref) {
        if (LLVMIsATerminatorInst(instruction))
            break;
        bool is_phi = LLVMIsAPHINode(instruction) != NULL;
        tbc_shape shape = is_phi ? phi_shape(a, instruction, block) : instruction_shape(a, instruction);
        tbc_shape *stored = tbc_map_get(&a->shapes->by_value, instruction);
        changed |= is_phi && (!stored || !same(stored, &shape));
        if (!stored)
            tbc_map_put(&a->shapes->by_value, instruction, stored = TBC_NEW(tbc_shape, 1));
        *stored = shape;
    }
    return changed;
}

static bool finds_uniform_branch(const analysis *a)
{
    TBC_EACH (block, a->flow->blocks)
        if (tbc_branch_diverges(a->shapes->divergence, *block) &&
            tbc_shape_is_uniform(tbc_shape_of(a->shapes, LLVMGetCondition(LLVMGetBasicBlockTerminator((*block)->ref)))))
            return true;
    return false;
}

tbc_shapes *tbc_shapes_analyse(const tbc_kernel *kernel, const tbc_flow *flow)
{
    enum { MOST_ROUNDS = 4 };
    analysis a = {.kernel = kernel, .flow = flow};
    for (unsigned round = 0; round == 0 || (round < MOST_ROUNDS && finds_uniform_branch(&a)); round++) {
        a.earlier = a.shapes;
        a.shapes = TBC_NEW(tbc_shapes, 1);
        a.shapes->divergence = tbc_divergence_analyse(flow, variance, &a);
        for (bool changed = true; changed;) {
            changed = false;
            TBC_EACH (block, flow->blocks)
                changed |= update(&a, *block);
        }
    }
    return a.shapes;
}

void tbc_shapes_name_values(tbc_shapes *shapes)
{
    LLVMContextSetDiscardValueNames(LLVMGetGlobalContext(), false);
    tbc_values all = tbc_instructions(shapes->divergence->flow->function);
    TBC_EACH (value, all) {
        const tbc_shape *shape = tbc_shape_of(shapes, *value);
        if (!shape || LLVMTypeOf(*value) == LLVMVoidType())
            continue;
        int64_t step = shape->offsets[1] - shape->offsets[0];
        const char *steps = tbc_shape_row_with_step(shape, step) == shape->row ? tbc_format("step%ld", step) : "uneven";
        const char *name = tbc_shape_is_uniform(shape) ? "uniform."
                           : shape->row ? tbc_format("row%u_%s%s.", shape->row, steps, shape->guarded ? "_guarded" : "")
                                        : "varying.";
        LLVMSetValueName2(*value, name, strlen(name));
    }
}
