// Variance spreads along operands, and from a divergent branch to the phis where its paths meet again.
#include "compiler/analysis/divergence.h"

#include <string.h>

#include "base/numbers.h"
#include "compiler/kernel.h"

typedef struct solver {
    tbc_divergence *result;
    tbc_variance_rule *rule;
    const void *context;
    tbc_values work;
    // By block index, valid for the branch being followed.
    const tbc_block **reached_by, **path;
} solver;

static void mark_varying(solver *s, LLVMValueRef value)
{
    if (tbc_is_varying(s->result, value))
        return;
    tbc_map_put(&s->result->varying, value, value);
    TBC_PUSH(s->work, value);
}

static void mark_mixing(solver *s, const tbc_block *block)
{
    s->result->mixes_paths[block->index] = true;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block->ref); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
        if (s->rule(phi, s->context) != TBC_ALWAYS_UNIFORM)
            mark_varying(s, phi);
}

static void mark_region(solver *s, tbc_block *branch)
{
    tbc_blocks work = {0};
    TBC_PUSH(work, branch);
    while (work.count) {
        const tbc_block *block = work.items[--work.count];
        TBC_EACH (next, block->successors) {
            if (*next == branch->post_dominator || s->reached_by[(*next)->index] == branch)
                continue;
            s->reached_by[(*next)->index] = branch;
            TBC_PUSH(s->result->regions_of[(*next)->index], branch);
            TBC_PUSH(work, *next);
        }
    }
}

// Threads leave these loops in different iterations. Returns the outermost, or NULL.
static const tbc_loop *divergent_loops(const tbc_block *branch)
{
    const tbc_loop *found = NULL;
    for (const tbc_loop *loop = branch->loop; !tbc_loop_contains(loop, branch->post_dominator); loop = loop->parent)
        found = loop;
    return found;
}

static bool leaves_loop_of(const tbc_block *branch, const tbc_block *from, const tbc_block *to)
{
    for (const tbc_loop *loop = branch->loop; !tbc_loop_contains(loop, branch->post_dominator); loop = loop->parent)
        if (tbc_loop_contains(loop, from) && !tbc_loop_contains(loop, to))
            return true;
    return false;
}

// Each block takes the name of the path that reaches it. Where two names meet, a new path starts.
static void mark_joins(solver *s, const tbc_block *branch)
{
    const tbc_blocks *blocks = &s->result->flow->blocks;
    const tbc_loop *loop = divergent_loops(branch);
    size_t first = loop ? loop->first : branch->index;
    size_t end = branch->post_dominator ? branch->post_dominator->index + 1 : blocks->count;
    memset((void *)s->path, 0, blocks->count * sizeof(void *));
    for (size_t i = first; i < end; i++) {
        const tbc_block *block = blocks->items[i];
        bool mixes = false;
        TBC_EACH (from, block->predecessors) {
            const tbc_block *path = *from == branch ? block : s->path[(*from)->index];
            mixes |= leaves_loop_of(branch, *from, block) || (path && s->path[i] && path != s->path[i]);
            s->path[i] = path ? path : s->path[i];
        }
        if (mixes) {
            s->path[i] = block;
            mark_mixing(s, block);
        }
    }
}

static bool follows(const solver *s, LLVMValueRef user)
{
    tbc_variance variance = s->rule(user, s->context);
    if (variance == TBC_FOLLOWS_BOTH_OPERANDS)
        return tbc_is_varying(s->result, LLVMGetOperand(user, 0)) && tbc_is_varying(s->result, LLVMGetOperand(user, 1));
    return variance != TBC_ALWAYS_UNIFORM;
}

tbc_divergence *tbc_divergence_analyse(const tbc_flow *flow, tbc_variance_rule *rule, const void *context)
{
    size_t count = flow->blocks.count;
    tbc_divergence *result = TBC_NEW(tbc_divergence, 1);
    *result =
        (tbc_divergence){.flow = flow, .regions_of = TBC_NEW(tbc_blocks, count), .mixes_paths = TBC_NEW(bool, count)};
    solver s = {result, rule, context, {0}, TBC_NEW(const tbc_block *, count), TBC_NEW(const tbc_block *, count)};
    TBC_EACH (block, flow->blocks)
        TBC_EACH_INSTRUCTION (instruction, (*block)->ref)
            if (rule(instruction, context) == TBC_ALWAYS_VARYING)
                mark_varying(&s, instruction);

    while (s.work.count) {
        LLVMValueRef value = s.work.items[--s.work.count];
        tbc_block *block = tbc_flow_block_of(flow, value);
        if (block && LLVMIsATerminatorInst(value) && block->successors.count > 1) {
            mark_region(&s, block);
            mark_joins(&s, block);
        }
        TBC_EACH_USE (use, value)
            if (!tbc_is_varying(result, LLVMGetUser(use)) && follows(&s, LLVMGetUser(use)))
                mark_varying(&s, LLVMGetUser(use));
    }
    return result;
}

bool tbc_is_varying(const tbc_divergence *divergence, LLVMValueRef value)
{
    return tbc_map_get(&divergence->varying, value) != NULL;
}

bool tbc_branch_diverges(const tbc_divergence *divergence, const tbc_block *block)
{
    return block->successors.count > 1 && tbc_is_varying(divergence, LLVMGetBasicBlockTerminator(block->ref));
}

tbc_block *tbc_same_threads_as(const tbc_divergence *divergence, const tbc_block *block)
{
    const tbc_blocks *regions = &divergence->regions_of[block->index];
    for (tbc_block *above = block->dominator; above; above = above->dominator) {
        TBC_EACH (branch, *regions)
            if (tbc_dominates(above, *branch))
                return NULL;
        // Regions are recorded in one order for all blocks, so equal sets are equal lists.
        const tbc_blocks *others = &divergence->regions_of[above->index];
        if (tbc_loop_contains(above->loop, block) && others->count == regions->count &&
            (!regions->count ||
             !memcmp((void *)others->items, (void *)regions->items, regions->count * sizeof(void *))))
            return above;
    }
    return NULL;
}

static bool builtin_varies(const tbc_variant *variant, uint64_t which)
{
    if (which >= TBC_BUILTIN_GROUP_POSITION)
        return which == TBC_BUILTIN_LOCAL_INDEX || which == TBC_BUILTIN_LANE;
    unsigned axis = which % 3, threads_below = 1;
    for (unsigned below = 0; below < axis; below++)
        threads_below *= variant->group_size[below];
    bool fills_simdgroups = variant->whole_groups && threads_below && threads_below % TBC_SIMD_WIDTH == 0;
    return variant->group_size[axis] != 1 && !fills_simdgroups;
}

tbc_variance tbc_lane_variance(LLVMValueRef instruction, const void *kernel)
{
    const tbc_variant *variant = &((const tbc_kernel *)kernel)->variant;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return TBC_ALWAYS_VARYING;
    case LLVMLoad: {
        // The lanes of a warp need not read at the same moment.
        bool may_change = tbc_is_volatile_or_atomic(instruction);
        return may_change && tbc_variant_is_cuda(variant) ? TBC_ALWAYS_VARYING : TBC_FOLLOWS_OPERANDS;
    }
    case LLVMCall: break;
    default: return TBC_FOLLOWS_OPERANDS;
    }
    if (tbc_calls(instruction, "__tbc_builtin"))
        return builtin_varies(variant, tbc_constant_operand(instruction, 0)) ? TBC_ALWAYS_VARYING : TBC_ALWAYS_UNIFORM;
    if (tbc_calls(instruction, "__tbc_simd_ballot") || tbc_calls_prefix(instruction, "__tbc_simd_reduce_"))
        return TBC_ALWAYS_UNIFORM;
    if (tbc_calls(instruction, "__tbc_simd_shuffle"))
        return TBC_FOLLOWS_BOTH_OPERANDS;
    static const char *const pure[] = {"llvm.",          "__tbc_argument_", "__tbc_threadgroup_", "__tbc_context",
                                       "__tbc_converge", "__tbc_fast_",     "__tbc_gpu_",         "__tbc_cpu_"};
    for (size_t i = 0; i < TBC_COUNT(pure); i++)
        if (tbc_calls_prefix(instruction, pure[i]) && !tbc_calls_prefix(instruction, "llvm.nvvm."))
            return TBC_FOLLOWS_OPERANDS;
    return TBC_ALWAYS_VARYING;
}
