// Nothing can stop a GPU kernel from outside and leave the device usable. So threads look at the clock when they start
// and now and then in their loops, and exit once the command buffer's time is up.
#include "compiler/ptx/ptx.h"

enum { TURNS_BETWEEN_LOOKS = 256 };

// $1 is a tbc_cuda_watch or 0, and $2 the time-out. The first threads may race to set it, with much the same time.
static const char find_deadline[] = "{ .reg .pred watched, first;\n"
                                    "mov.u64 $0, -1;\n"
                                    "setp.ne.u64 watched, $1, 0;\n"
                                    "@watched ld.relaxed.gpu.global.u64 $0, [$1];\n"
                                    "setp.eq.u64 first, $0, 0;\n"
                                    "@first mov.u64 $0, %globaltimer;\n"
                                    "@first add.u64 $0, $0, $2;\n"
                                    "@first st.relaxed.gpu.global.u64 [$1], $0; }";

// Looks if $0 is zero. $1 is the deadline, $2 the watch and $3 the stop code.
static const char stop_if_late[] = "{ .reg .pred late; .reg .u64 now;\n"
                                   "setp.ne.u32 late, $0, 0;\n"
                                   "@late bra carry_on;\n"
                                   "mov.u64 now, %globaltimer;\n"
                                   "setp.gt.u64 late, now, $1;\n"
                                   "@late red.global.max.u32 [$2+8], $3;\n"
                                   "@late exit;\n"
                                   "carry_on: }";
_Static_assert(offsetof(tbc_cuda_watch, deadline) == 0 && offsetof(tbc_cuda_watch, stopped) == 8, "see the PTX");

// Every cycle has an edge that does not lead forward in the function's list of blocks.
static tbc_values backward_branches(LLVMValueRef function)
{
    tbc_values branches = {0};
    tbc_map passed = {0};
    TBC_EACH_BLOCK (block, function) {
        tbc_map_put(&passed, block, block);
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        bool backward = false;
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            backward |= tbc_map_get(&passed, LLVMGetSuccessor(terminator, i)) != NULL;
        if (backward)
            TBC_PUSH(branches, terminator);
    }
    return branches;
}

void tbc_ptx_watch_deadline(const tbc_ptx *ptx)
{
    if (!tbc_cuda_variant_stops(ptx->variant))
        return;
    LLVMTypeRef i32 = LLVMInt32Type(), i64 = LLVMInt64Type();
    LLVMValueRef turns = tbc_build_variable(ptx->function, i32);
    LLVMBuilderRef builder = tbc_before(LLVMGetNextInstruction(turns));
    LLVMValueRef watch = tbc_ptx_parameter(ptx, builder, i64, offsetof(tbc_cuda_launch, watch));
    LLVMValueRef timeout = tbc_ptx_parameter(ptx, builder, i64, offsetof(tbc_cuda_launch, timeout_nanoseconds));
    LLVMValueRef code = tbc_ptx_parameter(ptx, builder, i32, offsetof(tbc_cuda_launch, stop_code));
    LLVMValueRef deadline = tbc_ptx_assembly(builder, i64, find_deadline, "=&l,l,l", TBC_VALUES(watch, timeout));
    LLVMValueRef unwatched = LLVMBuildZExt(builder, LLVMBuildIsNull(builder, watch, ""), i32, "");
    tbc_ptx_assembly(builder, LLVMVoidType(), stop_if_late, "r,l,l,r", TBC_VALUES(unwatched, deadline, watch, code));
    LLVMBuildStore(builder, tbc_i32(0), turns);

    tbc_values branches = backward_branches(ptx->function);
    TBC_EACH (branch, branches) {
        builder = tbc_before(*branch);
        LLVMValueRef step = tbc_i32((INT64_C(1) << 32) / TURNS_BETWEEN_LOOKS);
        LLVMValueRef count = LLVMBuildAdd(builder, LLVMBuildLoad2(builder, i32, turns, ""), step, "");
        LLVMBuildStore(builder, count, turns);
        tbc_ptx_assembly(builder, LLVMVoidType(), stop_if_late, "r,l,l,r", TBC_VALUES(count, deadline, watch, code));
    }
    tbc_run_passes(ptx->module, "function(mem2reg)", NULL);
}
