// Metal's SIMD-group functions act on the lanes that are active in lock-step execution. A warp's lanes drift apart
// freely, and the hardware only knows which happen to be together. So where a collective lies under a divergent branch,
// the whole warp walks that region in one order, as a chain of steps:
//
//   - a step is one collective, or a piece of the flow with one entry and no collective, which runs as it is;
//   - each lane has a flag for each step, set when its own path leads there, and sits out the others;
//   - every lane makes each collective's call, with its flag as the active mask;
//   - a loop repeats while any lane waits at its header, and a collective that no lane wants is jumped over.
//
// Code outside such regions is left alone. Values cross between steps through variables, which SROA later removes.
#include "compiler/ptx/ptx.h"

typedef struct region {
    tbc_block *entry;   // Runs with all lanes.
    tbc_block *exit;    // Likewise, and is not a member. NULL for the function's end.
    tbc_blocks members; // In execution order, the entry first.
} region;

typedef TBC_LIST(region) regions;

typedef struct step {
    const tbc_block *entry;
    const tbc_loop *loop;    // The innermost that holds a collective.
    LLVMValueRef collective; // Or NULL.
    LLVMValueRef waiting;    // The flag's variable.
    LLVMBasicBlockRef guard, after;
} step;

typedef struct walk {
    const tbc_ptx *ptx;
    const tbc_flow *flow;
    LLVMBuilderRef builder;
    tbc_map walked_loops; // Those that hold a collective.
    tbc_map active;       // For each collective in a region, who takes part.
    tbc_map step_of;      // By LLVM block, for the current region.
    TBC_LIST(step *) steps;
} walk;

static LLVMValueRef collective_in(const tbc_block *block)
{
    LLVMValueRef last = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block->ref));
    return last && tbc_ptx_is_collective(last) ? last : NULL;
}

void tbc_ptx_isolate_collectives(const tbc_ptx *ptx)
{
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (instruction, instructions)
        if (tbc_ptx_is_collective(*instruction)) {
            tbc_split_before(*instruction);
            tbc_split_before(LLVMGetNextInstruction(*instruction));
        }
}

static bool has_all_lanes(const tbc_divergence *divergence, const tbc_block *block)
{
    return !divergence->regions_of[block->index].count;
}

// Whether the lanes that miss this block have only their return ahead of them once the paths meet.
static bool others_only_return(const tbc_divergence *divergence, const tbc_block *block)
{
    TBC_EACH (branch, divergence->regions_of[block->index]) {
        const tbc_block *join = (*branch)->post_dominator;
        if (join && !LLVMIsAReturnInst(LLVMGetFirstInstruction(join->ref)))
            return false;
    }
    return true;
}

static bool needs_lockstep(const tbc_ptx *ptx, const tbc_divergence *divergence, const tbc_block *block)
{
    LLVMValueRef call = collective_in(block);
    if (!call || has_all_lanes(divergence, block))
        return false;
    // A barrier does not wait for threads that have exited, but those of a looping block do not exit.
    return !tbc_ptx_is_barrier(call) || ptx->loops || !others_only_return(divergence, block);
}

// Fails when what lies between entry and exit can be entered some other way.
static bool gather_members(const tbc_flow *flow, region *r)
{
    bool *reached = TBC_NEW(bool, flow->blocks.count);
    reached[r->entry->index] = true;
    for (size_t i = r->entry->index; i < flow->blocks.count; i++) {
        tbc_block *block = flow->blocks.items[i];
        if (!reached[i] || block == r->exit)
            continue;
        if (!tbc_dominates(r->entry, block))
            return false;
        TBC_PUSH(r->members, block);
        TBC_EACH (next, block->successors) {
            if ((*next)->index <= r->entry->index)
                return false;
            reached[(*next)->index] = true;
        }
    }
    return true;
}

static region whole_function(const tbc_flow *flow)
{
    return (region){.entry = flow->blocks.items[0], .members = flow->blocks};
}

static region region_around(const tbc_divergence *divergence, const tbc_block *block)
{
    for (tbc_block *entry = block->dominator; entry; entry = entry->dominator) {
        if (!has_all_lanes(divergence, entry))
            continue;
        region r = {entry, entry->post_dominator, {0}};
        while (r.exit &&
               (r.exit->index < block->index || r.exit->loop != entry->loop || !has_all_lanes(divergence, r.exit)))
            r.exit = r.exit->post_dominator;
        if (gather_members(divergence->flow, &r))
            return r;
    }
    return whole_function(divergence->flow);
}

// They do not overlap, and come in execution order.
static regions find_regions(const tbc_ptx *ptx, const tbc_divergence *divergence)
{
    regions found = {0};
    bool *taken = TBC_NEW(bool, divergence->flow->blocks.count);
    TBC_EACH (block, divergence->flow->blocks) {
        if (taken[(*block)->index] || !needs_lockstep(ptx, divergence, *block))
            continue;
        region r = region_around(divergence, *block);
        bool overlaps = false;
        TBC_EACH (member, r.members) {
            overlaps |= taken[(*member)->index];
            taken[(*member)->index] = true;
        }
        if (overlaps || !taken[(*block)->index]) {
            regions whole = {0};
            TBC_PUSH(whole, whole_function(divergence->flow));
            return whole;
        }
        TBC_PUSH(found, r);
    }
    return found;
}

static const tbc_loop *walked_loop(const walk *w, const tbc_block *block)
{
    const tbc_loop *loop = block->loop;
    while (loop && !tbc_map_get(&w->walked_loops, loop))
        loop = loop->parent;
    return loop;
}

// The step that all ways into the block come from, if the block can be part of it.
static step *step_to_join(const walk *w, const tbc_block *block)
{
    const tbc_loop *loop = walked_loop(w, block);
    step *found = NULL;
    TBC_EACH (from, block->predecessors) {
        if ((*from)->index >= block->index)
            continue;
        step *other = tbc_map_get(&w->step_of, (*from)->ref);
        if (!other || other->collective || other->loop != loop || (found && other != found))
            return NULL;
        found = other;
    }
    return collective_in(block) ? NULL : found;
}

static void divide_into_steps(walk *w, const region *r)
{
    w->step_of = (tbc_map){0};
    w->steps.count = 0;
    TBC_EACH (member, r->members) {
        step *s = step_to_join(w, *member);
        if (!s) {
            s = TBC_NEW(step, 1);
            *s = (step){
                .entry = *member,
                .loop = walked_loop(w, *member),
                .collective = collective_in(*member),
                .waiting = tbc_build_variable(w->ptx->function, LLVMInt1Type()),
                .guard = LLVMAppendBasicBlock(w->ptx->function, ""),
                .after = LLVMAppendBasicBlock(w->ptx->function, ""),
            };
            TBC_PUSH(w->steps, s);
        }
        tbc_map_put(&w->step_of, (*member)->ref, s);
    }
}

static LLVMBuilderRef at_end(const walk *w, LLVMBasicBlockRef block)
{
    LLVMPositionBuilderAtEnd(w->builder, block);
    return w->builder;
}

// No lane needs what the variable held before. Saying so keeps it from being live around the enclosing loops.
static void forget(const walk *w, const step *s, LLVMValueRef variable)
{
    LLVMBuildStore(at_end(w, s->guard), LLVMGetUndef(LLVMGetAllocatedType(variable)), variable);
}

// `s` is the step that the block starts, or NULL for a region's exit.
static void demote_phis(const walk *w, LLVMBasicBlockRef block, const step *s)
{
    for (LLVMValueRef phi; LLVMIsAPHINode(phi = LLVMGetFirstInstruction(block));) {
        LLVMTypeRef type = LLVMTypeOf(phi);
        LLVMValueRef variable = tbc_build_variable(w->ptx->function, type);
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            LLVMBuildStore(tbc_before(tbc_place_of_use(phi, i)), LLVMGetIncomingValue(phi, i), variable);
        if (s) {
            LLVMValueRef incoming = variable;
            variable = tbc_build_variable(w->ptx->function, type);
            LLVMBuildStore(w->builder, LLVMBuildLoad2(at_end(w, s->guard), type, incoming, ""), variable);
            forget(w, s, incoming);
        }
        tbc_replace(phi, LLVMBuildLoad2(tbc_before(tbc_after_phis(phi)), type, variable, ""));
    }
}

static void demote_value(const walk *w, const step *s, LLVMValueRef value)
{
    LLVMValueRef variable = NULL;
    tbc_values users = tbc_users(value);
    TBC_EACH (user, users)
        for (int i = 0; i < LLVMGetNumOperands(*user); i++) {
            LLVMValueRef place = tbc_place_of_use(*user, i);
            if (LLVMGetOperand(*user, i) != value || tbc_map_get(&w->step_of, LLVMGetInstructionParent(place)) == s)
                continue;
            variable = variable ? variable : tbc_build_variable(w->ptx->function, LLVMTypeOf(value));
            LLVMSetOperand(*user, i, LLVMBuildLoad2(tbc_before(place), LLVMTypeOf(value), variable, ""));
        }
    if (variable) {
        LLVMBuildStore(tbc_before(tbc_after_phis(LLVMGetNextInstruction(value))), value, variable);
        forget(w, s, variable);
    }
}

// A lane that leaves its step notes where it goes, and rejoins the others after the step.
static void reroute_exits(const walk *w, const step *s, LLVMBasicBlockRef block)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsAReturnInst(terminator)) {
        LLVMInstructionEraseFromParent(terminator);
        LLVMBuildBr(at_end(w, block), s->after);
        return;
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        const step *target = tbc_map_get(&w->step_of, LLVMGetSuccessor(terminator, i));
        if (target == s)
            continue;
        LLVMBasicBlockRef edge = LLVMInsertBasicBlock(s->after, "");
        LLVMSetSuccessor(terminator, i, edge);
        at_end(w, edge);
        if (target)
            LLVMBuildStore(w->builder, s->collective ? tbc_map_get(&w->active, s->collective) : tbc_i1(true),
                           target->waiting);
        LLVMBuildBr(w->builder, s->after);
    }
}

static void close_guard(walk *w, const step *s)
{
    LLVMValueRef waiting = LLVMBuildLoad2(at_end(w, s->guard), LLVMInt1Type(), s->waiting, "");
    LLVMBuildStore(w->builder, tbc_i1(false), s->waiting);
    if (s->collective) {
        tbc_map_put(&w->active, s->collective, waiting);
        LLVMBuildBr(w->builder, s->entry->ref);
    } else {
        LLVMBuildCondBr(w->builder, waiting, s->entry->ref, s->after);
    }
}

static bool has_same_lanes(const tbc_block *earlier, const tbc_block *block)
{
    const tbc_block *below = earlier && earlier->loop == block->loop ? earlier : NULL;
    while (below && below != block)
        below = below->post_dominator;
    return below != NULL;
}

// Ends the current block with a vote on whether any lane waits for the step.
static void branch_on_any(const walk *w, const step *s, LLVMBasicBlockRef some, LLVMBasicBlockRef none)
{
    LLVMValueRef any = tbc_ptx_any_lane(w->builder, LLVMBuildLoad2(w->builder, LLVMInt1Type(), s->waiting, ""));
    LLVMBuildCondBr(w->builder, any, some, none);
    LLVMBuildStore(at_end(w, none), tbc_i1(false), s->waiting);
}

// Chains steps [first, end) after the current block. Some lane is known to pass `wanted`, which dominates them.
static void chain(const walk *w, size_t first, size_t end, const tbc_loop *loop, const tbc_block *wanted)
{
    for (size_t i = first, next; i < end; i = next) {
        const step *s = w->steps.items[i];
        next = i + 1;
        if (s->loop == loop && (!s->collective || has_same_lanes(wanted, s->entry))) {
            LLVMBuildBr(w->builder, s->guard);
            at_end(w, s->after);
            continue;
        }
        LLVMBasicBlockRef inside = LLVMInsertBasicBlock(s->guard, ""), past = LLVMInsertBasicBlock(s->after, "");
        if (s->loop != loop) {
            while (next < end && tbc_loop_contains(s->loop, w->steps.items[next]->entry))
                next++;
            LLVMBuildBr(w->builder, inside);
            at_end(w, inside);
            chain(w, i, next, s->loop, NULL);
            branch_on_any(w, s, inside, past);
        } else {
            while (next < end && tbc_dominates(s->entry, w->steps.items[next]->entry))
                next++;
            branch_on_any(w, s, inside, past);
            at_end(w, inside);
            chain(w, i, next, loop, s->entry);
            LLVMBuildBr(w->builder, past);
            at_end(w, past);
        }
    }
}

static void walk_region(walk *w, const region *r)
{
    // The entry's own instructions stay outside, and only its branch becomes the first step.
    LLVMBasicBlockRef head = tbc_split_before(LLVMGetBasicBlockTerminator(r->entry->ref));
    divide_into_steps(w, r);
    TBC_EACH (s, w->steps)
        demote_phis(w, (*s)->entry->ref, *s);
    if (r->exit)
        demote_phis(w, r->exit->ref, NULL);
    TBC_EACH (member, r->members)
        TBC_EACH_INSTRUCTION (instruction, (*member)->ref)
            demote_value(w, tbc_map_get(&w->step_of, (*member)->ref), instruction);
    TBC_EACH (s, w->steps)
        close_guard(w, *s);
    TBC_EACH (member, r->members)
        reroute_exits(w, tbc_map_get(&w->step_of, (*member)->ref), (*member)->ref);

    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
    TBC_EACH (s, w->steps)
        LLVMBuildStore(at_end(w, head), tbc_i1(s == w->steps.items), (*s)->waiting);
    chain(w, 0, w->steps.count, w->steps.items[0]->loop, NULL);
    if (r->exit)
        LLVMBuildBr(w->builder, r->exit->ref);
    else
        LLVMBuildRetVoid(w->builder);
}

void tbc_ptx_run_in_lockstep(const tbc_ptx *ptx, const tbc_divergence *divergence)
{
    walk w = {.ptx = ptx, .flow = divergence->flow, .builder = LLVMCreateBuilder()};
    tbc_values collectives = {0};
    TBC_EACH (block, w.flow->blocks) {
        LLVMValueRef call = collective_in(*block);
        if (!call)
            continue;
        TBC_PUSH(collectives, call);
        if (has_all_lanes(divergence, *block))
            tbc_map_put(&w.active, call, tbc_i1(true));
        for (tbc_loop *loop = (*block)->loop; loop; loop = loop->parent)
            tbc_map_put(&w.walked_loops, loop, loop);
    }
    regions found = find_regions(ptx, divergence);
    TBC_EACH (r, found)
        walk_region(&w, r);
    TBC_EACH (call, collectives)
        tbc_ptx_lower_collective(ptx, *call, tbc_map_get(&w.active, *call));
    LLVMDisposeBuilder(w.builder);
}
