// What a thread can go on to do.
#include "compiler/instrument/steps.h"

bool tbc_is_barrier(LLVMValueRef instruction)
{
    return tbc_calls(instruction, "__tbc_barrier") || tbc_calls(instruction, "__tbc_simd_barrier");
}

bool tbc_search_after(LLVMValueRef start, tbc_verdict (*judge)(LLVMValueRef start, LLVMValueRef instruction))
{
    tbc_values work = {0};
    tbc_map seen = {0};
    TBC_PUSH(work, LLVMGetNextInstruction(start));
    while (work.count) {
        LLVMValueRef at = work.items[--work.count];
        tbc_verdict verdict = judge(start, at);
        if (verdict == TBC_FOUND)
            return true;
        if (verdict == TBC_TURN_BACK)
            continue;
        if (!LLVMIsATerminatorInst(at)) {
            TBC_PUSH(work, LLVMGetNextInstruction(at));
            continue;
        }
        for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(at, i);
            if (!tbc_map_get(&seen, next))
                TBC_PUSH(work, LLVMGetFirstInstruction(next));
            tbc_map_put(&seen, next, next);
        }
    }
    return false;
}
