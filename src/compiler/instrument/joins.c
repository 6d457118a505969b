// Marks where a path with a barrier meets one without. A thread that skips a barrier comes to such a place, and one
// that returns does not, or has nothing left to do there. This needs the flow as it was written, where a `return`
// within a loop is still part of the loop.
#include <llvm-c/DebugInfo.h>

#include "compiler/instrument/steps.h"

static tbc_values neighbours(LLVMValueRef block, bool forwards)
{
    tbc_values found = {0};
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(block));
    for (unsigned i = 0; forwards && i < LLVMGetNumSuccessors(end); i++)
        TBC_PUSH(found, LLVMBasicBlockAsValue(LLVMGetSuccessor(end, i)));
    for (LLVMUseRef use = forwards ? NULL : LLVMGetFirstUse(block); use; use = LLVMGetNextUse(use))
        TBC_PUSH(found, LLVMBasicBlockAsValue(LLVMGetInstructionParent(LLVMGetUser(use))));
    return found;
}

static void add_reachable(tbc_map *reached, LLVMValueRef block, bool forwards)
{
    if (tbc_map_get(reached, block))
        return;
    tbc_map_put(reached, block, block);
    tbc_values next = neighbours(block, forwards);
    TBC_EACH (each, next)
        add_reachable(reached, *each, forwards);
}

// An edge bypasses a block if it enters what follows that block from elsewhere, or leaves a loop around it.
static void note_joins_after(LLVMBasicBlockRef waiting, tbc_site_kind kind, tbc_map *noted)
{
    tbc_map before = {0}, after = {0};
    add_reachable(&before, LLVMBasicBlockAsValue(waiting), false);
    add_reachable(&after, LLVMBasicBlockAsValue(waiting), true);
    bool loops = false;
    tbc_values next = neighbours(LLVMBasicBlockAsValue(waiting), true);
    TBC_EACH (each, next)
        loops |= tbc_map_get(&before, *each) != NULL;
    TBC_EACH_BLOCK (block, LLVMGetBasicBlockParent(waiting)) {
        LLVMValueRef to = LLVMBasicBlockAsValue(block);
        if (block == waiting || !tbc_map_get(&after, to) || tbc_map_get(noted, to))
            continue;
        bool is_join = false, is_past_loop = loops && !tbc_map_get(&before, to);
        tbc_values sources = neighbours(to, false);
        TBC_EACH (from, sources)
            is_join |= !tbc_map_get(&after, *from) || (is_past_loop && tbc_map_get(&before, *from));
        if (!is_join)
            continue;
        tbc_map_put(noted, to, to);
        tbc_build_convergent(tbc_before(tbc_after_phis(LLVMGetFirstInstruction(block))), TBC_NOTE_JOIN, LLVMVoidType(),
                             TBC_VALUES(tbc_i32(kind)));
    }
}

// For each call to a function that waits, and so for each call to its caller.
static void note_callers(LLVMValueRef waiting, tbc_site_kind kind, tbc_map *noted)
{
    if (!waiting || tbc_map_get(noted, waiting))
        return;
    tbc_map_put(noted, waiting, waiting);
    tbc_values calls = tbc_users(waiting);
    TBC_EACH (call, calls) {
        if (!LLVMIsACallInst(*call))
            continue;
        if (LLVMGetSubprogram(tbc_function_of(*call)))
            note_joins_after(LLVMGetInstructionParent(*call), kind, noted);
        note_callers(tbc_function_of(*call), kind, noted);
    }
}

void tbc_note_joins(LLVMModuleRef callable)
{
    note_callers(LLVMGetNamedFunction(callable, "__tbc_barrier"), TBC_SITE_JOIN, &(tbc_map){0});
    note_callers(LLVMGetNamedFunction(callable, "__tbc_simd_barrier"), TBC_SITE_SIMD_JOIN, &(tbc_map){0});
}

static tbc_verdict judge_work(LLVMValueRef start, LLVMValueRef next)
{
    (void)start;
    return tbc_is_barrier(next) || LLVMIsAStoreInst(next) || tbc_is_atomic_update(next) ? TBC_FOUND : TBC_GO_ON;
}

// A thread that has nothing left to do has as good as returned.
void tbc_drop_idle_joins(LLVMModuleRef module)
{
    tbc_values joins = tbc_calls_to(module, TBC_NOTE_JOIN);
    TBC_EACH (join, joins)
        if (!tbc_search_after(*join, judge_work))
            LLVMInstructionEraseFromParent(*join);
}
