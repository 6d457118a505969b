#include "compiler/spmd/emit/emit.h"

enum { SCRATCH_BYTES = 8 * TBC_LANES, SCRATCH_ALIGNMENT = 64, HOT_UNROLLING = 4 };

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
tbc_lane_loop tbc_lane_loop_begin(tbc_emitter *e)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->b);
    tbc_lane_loop loop = {.header = tbc_new_block(e)};
    LLVMBuildBr(e->b, loop.header);
    LLVMPositionBuilderAtEnd(e->b, loop.header);
    loop.lane = loop.state = tbc_build_phi(e->b, tbc_all_lanes_run(e) ? tbc_i64(0) : e->mask, before);
    if (!tbc_all_lanes_run(e)) {
        loop.lane = tbc_build_intrinsic(e->b, "llvm.cttz", TBC_VALUES(loop.state, LLVMConstAllOnes(LLVMInt1Type())));
        loop.lane = LLVMBuildZExt(e->b, loop.lane, LLVMInt64Type(), "");
    }
    return loop;
}

void tbc_lane_loop_end(tbc_emitter *e, const tbc_lane_loop *loop, bool is_rare)
{
    bool counts = tbc_all_lanes_run(e);
    LLVMValueRef next = tbc_add_constant(e, loop->state, counts ? 1 : -1);
    if (!counts)
        next = LLVMBuildAnd(e->b, next, loop->state, "");
    LLVMValueRef goes_on = LLVMBuildICmp(e->b, LLVMIntNE, next, counts ? tbc_i64(TBC_LANES) : tbc_i32(0), "");
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(e->b), after = tbc_new_block(e);
    LLVMAddIncoming(loop->state, &next, &latch, 1);
    tbc_set_unrolling(LLVMBuildCondBr(e->b, goes_on, loop->header, after), counts && !is_rare ? HOT_UNROLLING : 1);
    LLVMPositionBuilderAtEnd(e->b, after);
}
