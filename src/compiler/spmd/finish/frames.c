#include "compiler/spmd/finish/finish.h"

enum { MOST_RECOMPUTED = 8, FRAME_ALIGNMENT = 64 };

typedef struct framer {
    const tbc_flow *flow;
    const tbc_divergence *divergence;
    bool *is_resume;        // By block index.
    LLVMValueRef *seen_for; // By block index: the last value found alive there.
} framer;

LLVMValueRef tbc_build_frame_array(LLVMValueRef function, LLVMTypeRef element, unsigned most_simdgroups)
{
    LLVMValueRef array = tbc_build_variable(function, LLVMArrayType2(element, most_simdgroups));
    LLVMSetAlignment(array, FRAME_ALIGNMENT);
    return array;
}

LLVMValueRef tbc_build_frame_place(LLVMBuilderRef builder, LLVMValueRef array)
{
    LLVMValueRef simdgroup = tbc_build_call(builder, TBC_CPU_SIMDGROUP, LLVMInt32Type(), NULL, 0);
    LLVMValueRef index = LLVMBuildZExt(builder, simdgroup, LLVMInt64Type(), "");
    return LLVMBuildInBoundsGEP2(builder, LLVMGetElementType(LLVMGetAllocatedType(array)), array, &index, 1, "");
}

typedef struct far_use {
    LLVMValueRef user, place;
    int index;
} far_use;
typedef TBC_LIST(far_use) far_uses;

static far_uses uses_in_other_blocks(LLVMValueRef value)
{
    far_uses uses = {0};
    TBC_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        int index = 0;
        while (LLVMGetOperandUse(user, (unsigned)index) != use)
            index++;
        if (LLVMGetInstructionParent(tbc_place_of_use(user, index)) != LLVMGetInstructionParent(value))
            TBC_PUSH(uses, (far_use){user, tbc_place_of_use(user, index), index});
    }
    return uses;
}

static bool outlives_barrier(const framer *f, LLVMValueRef value, const far_uses *uses)
{
    const tbc_block *home = tbc_flow_block_of(f->flow, value);
    tbc_blocks work = {0};
    TBC_EACH (use, *uses)
        TBC_PUSH(work, tbc_flow_block_of(f->flow, use->place));
    while (work.count) {
        const tbc_block *block = work.items[--work.count];
        if (block == home || f->seen_for[block->index] == value)
            continue;
        if (f->is_resume[block->index])
            return true;
        f->seen_for[block->index] = value;
        TBC_EACH (from, block->predecessors)
            TBC_PUSH(work, *from);
    }
    return false;
}

static bool differs(const framer *f, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && !LLVMIsAAllocaInst(value) &&
           (!f->divergence || tbc_is_varying(f->divergence, value));
}

// Indices made from the SIMD-group's number are better computed again, where LLVM can see their range.
static bool is_cheap(const framer *f, LLVMValueRef value, int *budget)
{
    if (!differs(f, value) || tbc_calls(value, TBC_CPU_SIMDGROUP) || tbc_calls(value, TBC_CPU_GROUP))
        return true;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    bool is_simple = opcode == LLVMAdd || opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMLShr ||
                     opcode == LLVMAnd || opcode == LLVMGetElementPtr || LLVMIsACastInst(value) ||
                     (opcode == LLVMLoad && tbc_is_invariant(value)) ||
                     ((opcode == LLVMUDiv || opcode == LLVMURem) && LLVMIsAConstantInt(LLVMGetOperand(value, 1)));
    if (!is_simple || tbc_is_vector(LLVMTypeOf(value)) || --*budget < 0)
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_cheap(f, LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

static LLVMValueRef recompute(const framer *f, LLVMValueRef value, LLVMValueRef place)
{
    if (!differs(f, value))
        return value;
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < tbc_argument_count(value); i++)
        LLVMSetOperand(copy, i, recompute(f, LLVMGetOperand(value, i), place));
    LLVMInsertIntoBuilder(tbc_before(place), copy);
    if (f->divergence)
        tbc_map_put((tbc_map *)&f->divergence->varying, copy, copy);
    return copy;
}

static void demote(LLVMValueRef value, const far_uses *uses, LLVMValueRef variable, bool is_framed)
{
    unsigned alignment = tbc_is_vector(LLVMTypeOf(value)) && !is_framed ? LLVMGetAlignment(variable) : 1;
    LLVMBuilderRef b = tbc_before(tbc_after_phis(LLVMGetNextInstruction(value)));
    tbc_build_store(b, value, is_framed ? tbc_build_frame_place(b, variable) : variable, alignment);
    TBC_EACH (use, *uses) {
        b = tbc_before(use->place);
        LLVMValueRef place = is_framed ? tbc_build_frame_place(b, variable) : variable;
        LLVMSetOperand(use->user, (unsigned)use->index, tbc_build_load(b, LLVMTypeOf(value), place, alignment));
    }
}

static void demote_phi(LLVMValueRef function, LLVMValueRef phi)
{
    LLVMValueRef variable = tbc_build_variable(function, LLVMTypeOf(phi));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        LLVMBuildStore(tbc_before(tbc_place_of_use(phi, i)), LLVMGetIncomingValue(phi, i), variable);
    tbc_replace(phi, LLVMBuildLoad2(tbc_before(tbc_after_phis(phi)), LLVMTypeOf(phi), variable, ""));
}

tbc_map tbc_build_frames(const tbc_flow *flow, const tbc_barriers *barriers, const tbc_divergence *between_simdgroups,
                         unsigned most_simdgroups)
{
    framer f = {flow, between_simdgroups, TBC_NEW(bool, flow->blocks.count), TBC_NEW(LLVMValueRef, flow->blocks.count)};
    TBC_EACH (barrier, *barriers)
        f.is_resume[tbc_flow_block(flow, barrier->resume)->index] = true;
    tbc_values all = tbc_instructions(flow->function);
    TBC_EACH (value, all) {
        far_uses uses = uses_in_other_blocks(*value);
        if (uses.count && differs(&f, *value) && is_cheap(&f, *value, &(int){MOST_RECOMPUTED}) &&
            outlives_barrier(&f, *value, &uses))
            TBC_EACH (use, uses)
                LLVMSetOperand(use->user, (unsigned)use->index, recompute(&f, *value, use->place));
    }

    f.seen_for = TBC_NEW(LLVMValueRef, flow->blocks.count);
    tbc_map shared = {0};
    all = tbc_instructions(flow->function);
    tbc_values phis = {0};
    TBC_EACH (value, all) {
        if (LLVMIsAPHINode(*value))
            TBC_PUSH(phis, *value);
        far_uses uses = LLVMIsAAllocaInst(*value) ? (far_uses){0} : uses_in_other_blocks(*value);
        if (!uses.count)
            continue;
        bool outlives = outlives_barrier(&f, *value, &uses), is_framed = outlives && differs(&f, *value);
        LLVMValueRef variable = is_framed ? tbc_build_frame_array(flow->function, LLVMTypeOf(*value), most_simdgroups)
                                          : tbc_build_variable(flow->function, LLVMTypeOf(*value));
        demote(*value, &uses, variable, is_framed);
        if (outlives && !is_framed)
            tbc_map_put(&shared, variable, variable);
    }
    TBC_EACH (phi, phis)
        demote_phi(flow->function, *phi);
    return shared;
}
