// A threadgroup runs on one core, its SIMD-groups taking turns from barrier to barrier.
//
// Where all of them are sure to meet the same barriers, the code from each barrier to the next is copied into a plain
// loop, and what they have in common stays in registers. Otherwise each notes where it stopped, and is resumed there.
#include "compiler/spmd/finish/finish.h"

enum { MOST_GROWTH = 3, FREE_GROWTH = 2000 }; // What copying may cost: a factor, and instructions.

enum { MOST_UNROLLED = 640 }; // Instructions, before they are tidied.

typedef struct driver {
    LLVMValueRef function;
    LLVMBuilderRef b;
    unsigned most_simdgroups;
    unsigned fixed_count;        // Of SIMD-groups, or 0.
    LLVMValueRef current, count; // Variables.
    tbc_barriers barriers;
    tbc_map barrier_after; // From the block that ends at a barrier to the barrier.
    LLVMBasicBlockRef entry, body, end;
} driver;

static LLVMValueRef read_number(const driver *d, LLVMValueRef variable)
{
    return LLVMBuildLoad2(d->b, LLVMInt32Type(), variable, "");
}

static LLVMBasicBlockRef new_block(const driver *d)
{
    return LLVMInsertBasicBlock(d->end, "");
}

// Steps to the next SIMD-group.
static LLVMValueRef loop_back(const driver *d, LLVMBasicBlockRef again, LLVMBasicBlockRef done)
{
    LLVMValueRef next = LLVMBuildNUWAdd(d->b, read_number(d, d->current), tbc_i32(1), "");
    LLVMBuildStore(d->b, next, d->current);
    return LLVMBuildCondBr(d->b, LLVMBuildICmp(d->b, LLVMIntULT, next, read_number(d, d->count), ""), again, done);
}

// Ends `block` with a note of why it stops: the barrier's number from 1, or 0 for a return.
static bool cut(const driver *d, LLVMBasicBlockRef original, LLVMBasicBlockRef block, LLVMValueRef reason,
                LLVMBasicBlockRef next)
{
    const tbc_barrier *barrier = tbc_map_get(&d->barrier_after, original);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    if (!barrier && !LLVMIsAReturnInst(terminator))
        return false;
    LLVMInstructionEraseFromParent(terminator);
    LLVMPositionBuilderAtEnd(d->b, block);
    LLVMBuildStore(d->b, tbc_i32(barrier ? barrier - d->barriers.items + 1 : 0), reason);
    LLVMBuildBr(d->b, next);
    return true;
}

static tbc_blocks region_from(const driver *d, const tbc_flow *flow, LLVMBasicBlockRef start)
{
    tbc_blocks region = {0};
    bool *seen = TBC_NEW(bool, flow->blocks.count);
    seen[tbc_flow_block(flow, start)->index] = true;
    for (bool grew = true; grew;) {
        grew = false;
        TBC_EACH (block, flow->blocks) {
            if (!seen[(*block)->index] || tbc_map_get(&d->barrier_after, (*block)->ref))
                continue;
            TBC_EACH (next, (*block)->successors) {
                grew |= !seen[(*next)->index] && (*next)->index < (*block)->index;
                seen[(*next)->index] = true;
            }
        }
    }
    TBC_EACH (block, flow->blocks)
        if (seen[(*block)->index])
            TBC_PUSH(region, *block);
    return region;
}

static size_t size_of(const tbc_blocks *blocks)
{
    size_t size = 0;
    TBC_EACH (block, *blocks)
        TBC_EACH_INSTRUCTION (instruction, (*block)->ref)
            size++;
    return size;
}

static LLVMBasicBlockRef region_start(const driver *d, size_t region)
{
    return region ? d->barriers.items[region - 1].resume : d->body;
}

// Maps the blocks and instructions of a region to their copies.
static tbc_map copy_region(const driver *d, const tbc_blocks *region)
{
    tbc_map copies = {0};
    TBC_EACH (block, *region)
        tbc_map_put(&copies, LLVMBasicBlockAsValue((*block)->ref), LLVMBasicBlockAsValue(new_block(d)));
    TBC_EACH (block, *region) {
        LLVMPositionBuilderAtEnd(d->b,
                                 LLVMValueAsBasicBlock(tbc_map_get(&copies, LLVMBasicBlockAsValue((*block)->ref))));
        TBC_EACH_INSTRUCTION (instruction, (*block)->ref) {
            LLVMValueRef copy = LLVMInstructionClone(instruction);
            for (int i = 0; i < LLVMGetNumOperands(copy); i++)
                if (tbc_map_get(&copies, LLVMGetOperand(copy, i)))
                    LLVMSetOperand(copy, i, tbc_map_get(&copies, LLVMGetOperand(copy, i)));
            LLVMInsertIntoBuilder(d->b, copy);
            tbc_map_put(&copies, instruction, copy);
        }
    }
    return copies;
}

// Each SIMD-group must find the shared variables as they were before the first one ran.
static void restore_shared(const driver *d, const tbc_blocks *region, const tbc_map *shared, LLVMBasicBlockRef start,
                           LLVMBasicBlockRef header)
{
    TBC_EACH (block, *region) {
        TBC_EACH_INSTRUCTION (store, (*block)->ref) {
            LLVMValueRef variable = LLVMIsAStoreInst(store) ? tbc_map_get(shared, LLVMGetOperand(store, 1)) : NULL;
            if (!variable)
                continue;
            LLVMPositionBuilderAtEnd(d->b, start);
            LLVMValueRef before = LLVMBuildLoad2(d->b, LLVMGetAllocatedType(variable), variable, "");
            LLVMPositionBuilderAtEnd(d->b, header);
            LLVMBuildStore(d->b, before, variable);
        }
    }
}

static void loop_over_region(const driver *d, const tbc_blocks *region, size_t number, const tbc_map *shared,
                             const LLVMBasicBlockRef *starts)
{
    LLVMBasicBlockRef header = new_block(d);
    tbc_map copies = copy_region(d, region);
    LLVMBasicBlockRef latch = new_block(d), done = new_block(d);
    restore_shared(d, region, shared, starts[number], header);
    LLVMPositionBuilderAtEnd(d->b, starts[number]);
    LLVMBuildStore(d->b, tbc_i32(0), d->current);
    LLVMBuildBr(d->b, header);
    LLVMPositionBuilderAtEnd(d->b, header);
    LLVMBuildBr(d->b, LLVMValueAsBasicBlock(tbc_map_get(&copies, LLVMBasicBlockAsValue(region_start(d, number)))));
    LLVMPositionBuilderAtEnd(d->b, latch);
    // Unrolling is decided here, since LLVM cannot tell that most masks will then be all or nothing.
    unsigned count = d->fixed_count;
    tbc_set_unrolling(loop_back(d, header, done), count && count * size_of(region) <= MOST_UNROLLED ? count : 1);

    LLVMValueRef reason = tbc_build_variable(d->function, LLVMInt32Type());
    LLVMPositionBuilderAtEnd(d->b, done);
    LLVMValueRef choice = LLVMBuildSwitch(d->b, read_number(d, reason), d->end, 0);
    TBC_EACH (block, *region) {
        cut(d, (*block)->ref, LLVMValueAsBasicBlock(tbc_map_get(&copies, LLVMBasicBlockAsValue((*block)->ref))), reason,
            latch);
        const tbc_barrier *barrier = tbc_map_get(&d->barrier_after, (*block)->ref);
        if (barrier)
            LLVMAddCase(choice, tbc_i32(barrier - d->barriers.items + 1), starts[barrier - d->barriers.items + 1]);
    }
}

static LLVMBasicBlockRef drive_in_step(const driver *d, const tbc_flow *flow, const tbc_map *shared)
{
    LLVMBasicBlockRef *starts = TBC_NEW(LLVMBasicBlockRef, d->barriers.count + 1);
    for (size_t i = 0; i <= d->barriers.count; i++)
        starts[i] = new_block(d);
    for (size_t i = 0; i <= d->barriers.count; i++) {
        tbc_blocks region = region_from(d, flow, region_start(d, i));
        loop_over_region(d, &region, i, shared, starts);
    }
    return starts[0];
}

// A round resumes every SIMD-group once. While some only yielded, those at barriers sit the next round out.
static LLVMBasicBlockRef drive_by_resuming(const driver *d, const tbc_flow *flow)
{
    enum { FINISHED = 0, NOT_STARTED = -1, SOME_WAIT = 1, SOME_YIELDED = 2 };
    LLVMTypeRef i32 = LLVMInt32Type(), all_states = LLVMVectorType(i32, d->most_simdgroups);
    LLVMValueRef states = tbc_build_frame_array(d->function, i32, d->most_simdgroups),
                 reason = tbc_build_variable(d->function, i32);
    LLVMValueRef seen = tbc_build_variable(d->function, i32), seen_before = tbc_build_variable(d->function, i32);
    LLVMBasicBlockRef start = new_block(d), round = new_block(d), turn = new_block(d), waits = new_block(d);
    LLVMBasicBlockRef stopped = new_block(d), next = new_block(d), done = new_block(d);

    LLVMPositionBuilderAtEnd(d->b, start);
    tbc_build_store(d->b, tbc_integer(all_states, NOT_STARTED), states, 4);
    LLVMBuildStore(d->b, tbc_i32(0), seen);
    LLVMBuildBr(d->b, round);
    LLVMPositionBuilderAtEnd(d->b, round);
    LLVMBuildStore(d->b, read_number(d, seen), seen_before);
    LLVMBuildStore(d->b, tbc_i32(0), seen);
    LLVMBuildStore(d->b, tbc_i32(0), d->current);
    LLVMBuildBr(d->b, turn);

    LLVMPositionBuilderAtEnd(d->b, turn);
    LLVMValueRef state = read_number(d, tbc_build_frame_place(d->b, states));
    LLVMValueRef resume_now = LLVMBuildSwitch(d->b, state, waits, 0);
    LLVMAddCase(resume_now, tbc_i32(NOT_STARTED), d->body);
    LLVMAddCase(resume_now, tbc_i32(FINISHED), next);
    LLVMPositionBuilderAtEnd(d->b, waits);
    LLVMBuildStore(d->b, state, reason);
    LLVMValueRef held = LLVMBuildICmp(d->b, LLVMIntUGE, read_number(d, seen_before), tbc_i32(SOME_YIELDED), "");
    LLVMValueRef resume_later =
        LLVMBuildSwitch(d->b, LLVMBuildSelect(d->b, held, tbc_i32(FINISHED), state, ""), stopped, 0);

    LLVMPositionBuilderAtEnd(d->b, stopped);
    state = read_number(d, reason);
    LLVMBuildStore(d->b, state, tbc_build_frame_place(d->b, states));
    LLVMValueRef kind = LLVMBuildSelect(d->b, LLVMBuildIsNull(d->b, state, ""), tbc_i32(0), tbc_i32(SOME_WAIT), "");
    TBC_EACH (barrier, d->barriers) {
        LLVMValueRef number = tbc_i32(barrier - d->barriers.items + 1);
        LLVMAddCase(barrier->is_yield ? resume_now : resume_later, number, barrier->resume);
        if (barrier->is_yield)
            kind = LLVMBuildSelect(d->b, LLVMBuildICmp(d->b, LLVMIntEQ, state, number, ""), tbc_i32(SOME_YIELDED), kind,
                                   "");
    }
    LLVMBuildStore(d->b, LLVMBuildOr(d->b, read_number(d, seen), kind, ""), seen);
    LLVMBuildBr(d->b, next);
    LLVMPositionBuilderAtEnd(d->b, next);
    loop_back(d, turn, done);
    LLVMPositionBuilderAtEnd(d->b, done);
    LLVMBuildCondBr(d->b, LLVMBuildIsNull(d->b, read_number(d, seen), ""), d->end, round);
    TBC_EACH (block, flow->blocks)
        cut(d, (*block)->ref, (*block)->ref, reason, stopped);
    return start;
}

static LLVMBasicBlockRef drive_without_barriers(const driver *d, const tbc_flow *flow)
{
    LLVMBasicBlockRef start = new_block(d), latch = new_block(d);
    LLVMValueRef unused = tbc_build_variable(d->function, LLVMInt32Type());
    LLVMPositionBuilderAtEnd(d->b, start);
    LLVMBuildStore(d->b, tbc_i32(0), d->current);
    LLVMBuildBr(d->b, d->body);
    LLVMPositionBuilderAtEnd(d->b, latch);
    loop_back(d, d->body, d->end);
    TBC_EACH (block, flow->blocks)
        cut(d, (*block)->ref, (*block)->ref, unused, latch);
    return start;
}

static tbc_variance simdgroup_variance(LLVMValueRef instruction, const void *context)
{
    (void)context;
    bool reads = LLVMIsALoadInst(instruction) || tbc_is_atomic_update(instruction) ||
                 tbc_calls_prefix(instruction, "llvm.masked.");
    bool is_foreign = LLVMIsACallInst(instruction) && !tbc_calls_prefix(instruction, "llvm.") &&
                      !tbc_calls(instruction, TBC_CPU_GROUP);
    return (reads && !tbc_is_invariant(instruction)) || is_foreign ? TBC_ALWAYS_VARYING : TBC_FOLLOWS_OPERANDS;
}

static bool can_run_in_step(const driver *d, const tbc_flow *flow, const tbc_divergence *divergence)
{
    size_t copied = 0;
    for (size_t i = 0; i <= d->barriers.count; i++) {
        tbc_blocks region = region_from(d, flow, region_start(d, i));
        copied += size_of(&region);
    }
    TBC_EACH (barrier, d->barriers)
        if (barrier->is_yield || divergence->regions_of[tbc_flow_block(flow, barrier->resume)->index].count)
            return false;
    return copied <= MOST_GROWTH * size_of(&flow->blocks) + FREE_GROWTH;
}

static void split_at_barriers(driver *d)
{
    tbc_values all = tbc_instructions(d->function), calls = {0};
    TBC_EACH (call, all) {
        if (tbc_calls(*call, "__tbc_barrier") || tbc_calls(*call, TBC_CPU_YIELD)) {
            tbc_split_before(*call);
            TBC_PUSH(calls, *call);
        }
    }
    TBC_EACH (call, calls)
        TBC_PUSH(d->barriers, (tbc_barrier){LLVMGetInstructionParent(*call), tbc_calls(*call, TBC_CPU_YIELD)});
    TBC_EACH (barrier, d->barriers) {
        LLVMValueRef branch = LLVMGetUser(LLVMGetFirstUse(LLVMBasicBlockAsValue(barrier->resume)));
        tbc_map_put(&d->barrier_after, LLVMGetInstructionParent(branch), barrier);
    }
    TBC_EACH (call, calls)
        LLVMInstructionEraseFromParent(*call);
}

// Leaves only the variables in the entry block.
static void split_entry(driver *d)
{
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(d->function));
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    d->entry = tbc_split_before(first);
}

static void place_private_memory(const driver *d)
{
    tbc_values all = tbc_instructions(d->function);
    TBC_EACH (call, all) {
        if (!tbc_calls(*call, TBC_CPU_PRIVATE))
            continue;
        LLVMTypeRef bytes = LLVMArrayType2(LLVMInt8Type(), tbc_constant_operand(*call, 0));
        LLVMValueRef array = tbc_build_frame_array(d->function, bytes, d->barriers.count ? d->most_simdgroups : 1);
        tbc_replace(*call, d->barriers.count ? tbc_build_frame_place(tbc_before(*call), array) : array);
    }
}

static void replace_placeholders(const driver *d)
{
    tbc_values all = tbc_instructions(d->function);
    TBC_EACH (call, all) {
        if (tbc_calls(*call, TBC_CPU_SIMDGROUP)) {
            tbc_replace(*call, LLVMBuildLoad2(tbc_before(*call), LLVMInt32Type(), d->current, ""));
        } else if (tbc_calls(*call, TBC_CPU_SET_SIMDGROUPS)) {
            LLVMBuildStore(tbc_before(*call), LLVMGetOperand(*call, 0), d->count);
            LLVMInstructionEraseFromParent(*call);
        }
    }
}

void tbc_loop_over_simdgroups(LLVMValueRef function, unsigned most_simdgroups)
{
    driver d = {.function = function, .b = LLVMCreateBuilder(), .most_simdgroups = most_simdgroups};
    tbc_flow_normalise(function);
    tbc_values counts = tbc_calls_to(LLVMGetGlobalParent(function), TBC_CPU_SET_SIMDGROUPS);
    if (LLVMIsAConstantInt(LLVMGetOperand(counts.items[0], 0)))
        d.fixed_count = (unsigned)tbc_constant_operand(counts.items[0], 0);
    split_entry(&d);
    split_at_barriers(&d);
    place_private_memory(&d);
    d.body = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(d.entry), 0);
    const tbc_flow *flow = tbc_flow_analyse(function);
    d.current = tbc_build_variable(function, LLVMInt32Type());
    d.count = tbc_build_variable(function, LLVMInt32Type());
    d.end = LLVMAppendBasicBlock(function, "");
    LLVMPositionBuilderAtEnd(d.b, d.end);
    LLVMBuildRetVoid(d.b);

    LLVMBasicBlockRef start;
    if (d.barriers.count) {
        const tbc_divergence *divergence = tbc_divergence_analyse(flow, simdgroup_variance, NULL);
        bool in_step = can_run_in_step(&d, flow, divergence);
        tbc_map shared = tbc_build_frames(flow, &d.barriers, in_step ? divergence : NULL, most_simdgroups);
        start = in_step ? drive_in_step(&d, flow, &shared) : drive_by_resuming(&d, flow);
    } else {
        start = drive_without_barriers(&d, flow);
    }
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(d.entry), 0, start);
    tbc_run_passes(LLVMGetGlobalParent(function), "function(sccp)", NULL); // Deletes what was copied.
    replace_placeholders(&d);
}
