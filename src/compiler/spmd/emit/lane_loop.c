#include "compiler/spmd/emit/emit.h"

enum { SCRATCH_BYTES = 8 * TBC_LANES, SCRATCH_ALIGNMENT = 64, HOT_UNROLLING = 8 };

LLVMValueRef tbc_scratch(tbc_emitter *e)
{
    if (e->scratch_used == e->scratch.count) {
        LLVMValueRef memory = tbc_build_variable(e->function, LLVMArrayType2(LLVMInt8Type(), SCRATCH_BYTES));
        LLVMSetAlignment(memory, SCRATCH_ALIGNMENT);
        TBC_PUSH(e->scratch, memory);
    }
    return e->scratch.items[e->scratch_used++];
}

LLVMValueRef tbc_spill(tbc_emitter *e, LLVMValueRef vector)
{
    LLVMValueRef scratch = tbc_scratch(e);
    tbc_build_store(e->b, vector, scratch, SCRATCH_ALIGNMENT);
    return scratch;
}

LLVMValueRef tbc_reload(tbc_emitter *e, LLVMValueRef scratch, LLVMTypeRef element)
{
    return tbc_build_load(e->b, tbc_lanes_type(element), scratch, SCRATCH_ALIGNMENT);
}

LLVMValueRef tbc_read_lane(tbc_emitter *e, LLVMValueRef scratch, LLVMTypeRef element, LLVMValueRef lane)
{
    unsigned bytes = tbc_element_bytes(element);
    return tbc_build_load(e->b, tbc_emitted_type(element), tbc_build_step(e->b, scratch, lane, bytes), bytes);
}

void tbc_write_lane(tbc_emitter *e, LLVMValueRef scratch, LLVMValueRef value, LLVMValueRef lane)
{
    unsigned bytes = tbc_element_bytes(LLVMTypeOf(value));
    tbc_build_store(e->b, value, tbc_build_step(e->b, scratch, lane, bytes), bytes);
}

// The state is a count where all lanes run, and otherwise the lanes that remain.
static void begin(tbc_emitter *e, tbc_lane_loop *loop)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->b);
    loop->header = tbc_new_block(e);
    LLVMBuildBr(e->b, loop->header);
    LLVMPositionBuilderAtEnd(e->b, loop->header);
    loop->lane = loop->state = tbc_build_phi(e->b, loop->counts ? tbc_i64(0) : e->mask, before);
    if (!loop->counts) {
        loop->lane = tbc_build_intrinsic(e->b, "llvm.cttz", TBC_VALUES(loop->state, tbc_i1(true)));
        loop->lane = LLVMBuildZExt(e->b, loop->lane, LLVMInt64Type(), "");
    }
}

static void end(tbc_emitter *e, const tbc_lane_loop *loop)
{
    LLVMValueRef next = tbc_add_constant(e, loop->state, loop->counts ? 1 : -1);
    if (!loop->counts)
        next = LLVMBuildAnd(e->b, next, loop->state, "");
    LLVMValueRef goes_on = LLVMBuildICmp(e->b, LLVMIntNE, next, loop->counts ? tbc_i64(TBC_LANES) : tbc_i32(0), "");
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(e->b), after = tbc_new_block(e);
    LLVMAddIncoming(loop->state, &next, &latch, 1);
    tbc_set_unrolling(LLVMBuildCondBr(e->b, goes_on, loop->header, after),
                      loop->counts && loop->is_hot ? HOT_UNROLLING : 1);
    LLVMPositionBuilderAtEnd(e->b, after);
}

// A hot loop under a mask gets a second form, unrolled, for when the mask turns out to be full.
bool tbc_lane_loop_step(tbc_emitter *e, tbc_lane_loop *loop)
{
    bool has_two_forms = loop->is_hot && !LLVMIsAConstant(e->mask);
    if (!loop->header) {
        if (has_two_forms)
            loop->fork = tbc_fork_evenly(e, tbc_mask_is_full(e, e->mask));
        loop->counts = has_two_forms || tbc_all_lanes_run(e);
        begin(e, loop);
        return true;
    }
    end(e, loop);
    if (has_two_forms && loop->counts) {
        tbc_fork_otherwise(e, &loop->fork);
        loop->counts = false;
        begin(e, loop);
        return true;
    }
    if (has_two_forms)
        tbc_fork_join(e, &loop->fork, NULL, NULL, 0);
    return false;
}
