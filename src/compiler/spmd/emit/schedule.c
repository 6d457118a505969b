#include "compiler/spmd/emit/schedule.h"

#include <string.h>

#include "base/numbers.h"

enum { MOST_UNCHECKED_INSTRUCTIONS = 12 };

typedef struct scheduler {
    tbc_shapes *shapes;
    const tbc_blocks *blocks;
    tbc_visit *visits;
    size_t words;      // In a set of blocks.
    uint64_t *waiting; // For each block, the set of later blocks that may hold lanes when it starts.
    bool *may_be_empty;
    bool changed;
} scheduler;

static void add(uint64_t *set, const tbc_block *block)
{
    set[block->index / 64] |= UINT64_C(1) << block->index % 64;
}

static const tbc_block *first_of(const scheduler *s, const uint64_t *set)
{
    for (size_t i = 0; i < s->words; i++)
        if (set[i])
            return s->blocks->items[64 * i + (size_t)__builtin_ctzll(set[i])];
    return NULL;
}

// Moves on to the first block of `set`, which it uses up. `certain` is a block that is known to have lanes, or NULL.
static const tbc_block *proceed(scheduler *s, uint64_t *set, const tbc_block *certain)
{
    const tbc_block *next = first_of(s, set);
    if (!next)
        return NULL;
    set[next->index / 64] &= set[next->index / 64] - 1;
    uint64_t *waiting = &s->waiting[next->index * s->words];
    for (size_t i = 0; i < s->words; i++) {
        s->changed |= (set[i] & ~waiting[i]) != 0;
        waiting[i] |= set[i];
    }
    bool may_be_empty = next != certain && first_of(s, set) && !s->visits[next->index].same_lanes_as;
    s->changed |= may_be_empty && !s->may_be_empty[next->index];
    s->may_be_empty[next->index] |= may_be_empty;
    return next;
}

// A few harmless instructions cost less than a branch that is hard to predict.
static bool can_run_empty(const scheduler *s, const tbc_block *block)
{
    if (block->successors.count != 1 || !s->shapes->divergence->mixes_paths[block->successors.items[0]->index])
        return false;
    unsigned count = 0;
    TBC_EACH_INSTRUCTION (instruction, block->ref) {
        tbc_operation operation = tbc_operation_of(instruction);
        bool is_harmless = LLVMIsAPHINode(instruction) || LLVMIsABranchInst(instruction) ||
                           LLVMIsACastInst(instruction) || LLVMIsABinaryOperator(instruction) ||
                           LLVMIsACmpInst(instruction) || LLVMIsASelectInst(instruction) ||
                           LLVMIsAGetElementPtrInst(instruction) || tbc_calls_prefix(instruction, "llvm.") ||
                           tbc_calls(instruction, TBC_CPU_INDEX);
        count += !LLVMIsAPHINode(instruction);
        if (!is_harmless || tbc_is_division(operation) || count > MOST_UNCHECKED_INSTRUCTIONS)
            return false;
    }
    return true;
}

static const tbc_block *certain_successor(const scheduler *s, const tbc_block *block)
{
    LLVMValueRef condition = LLVMGetCondition(LLVMGetBasicBlockTerminator(block->ref));
    const tbc_shape *shape = tbc_shape_of(s->shapes, condition);
    bool is_known =
        tbc_shape_is_constant(shape) && tbc_shape_span(shape) && !s->shapes->divergence->regions_of[block->index].count;
    if (is_known)
        return block->successors.items[block->successors.items[1]->index < block->successors.items[0]->index];
    return tbc_calls(condition, TBC_CPU_SOME) ? block->successors.items[0] : NULL;
}

static void plan_visit(scheduler *s, const tbc_block *block, uint64_t *set)
{
    tbc_visit *visit = &s->visits[block->index];
    const uint64_t *waiting = &s->waiting[block->index * s->words];
    size_t size = s->words * sizeof *set;
    bool runs_empty = s->may_be_empty[block->index] && can_run_empty(s, block);
    if (s->may_be_empty[block->index] && !runs_empty)
        visit->skip_to = proceed(s, memcpy(set, waiting, size), NULL);

    bool diverges = tbc_branch_diverges(s->shapes->divergence, block);
    if (diverges || !block->successors.count) {
        memcpy(set, waiting, size);
        TBC_EACH (successor, block->successors)
            add(set, *successor);
        visit->next[0] = visit->next[1] = proceed(s, set, diverges ? certain_successor(s, block) : NULL);
        return;
    }
    for (size_t i = 0; i < block->successors.count; i++) {
        add(memcpy(set, waiting, size), block->successors.items[i]);
        visit->next[i] = proceed(s, set, runs_empty ? NULL : block->successors.items[i]);
    }
}

tbc_visit *tbc_schedule(tbc_shapes *shapes)
{
    const tbc_blocks *blocks = &shapes->divergence->flow->blocks;
    size_t words = tbc_divide_up(blocks->count, 64);
    scheduler s = {shapes,
                   blocks,
                   TBC_NEW(tbc_visit, blocks->count),
                   words,
                   TBC_NEW(uint64_t, blocks->count *words),
                   TBC_NEW(bool, blocks->count),
                   true};
    TBC_EACH (block, *blocks)
        s.visits[(*block)->index].same_lanes_as = tbc_same_threads_as(shapes->divergence, *block);
    uint64_t *set = TBC_NEW(uint64_t, words);
    while (s.changed) {
        s.changed = false;
        TBC_EACH (block, *blocks)
            plan_visit(&s, *block, set);
    }
    return s.visits;
}
