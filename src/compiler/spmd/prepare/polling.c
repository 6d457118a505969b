// A loop that waits for another SIMD-group of its threadgroup would wait for ever, as they share one core.
#include "compiler/analysis/flow.h"
#include "compiler/spmd/prepare/prepare.h"

static bool watches_memory(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction))
        return tbc_is_volatile_or_atomic(instruction);
    return tbc_is_atomic_update(instruction);
}

// Marks the loops around `read` in which what it found decides a branch.
static void mark_loops(const tbc_flow *flow, LLVMValueRef read, tbc_map *polling)
{
    tbc_values work = {0};
    tbc_map seen = {0};
    TBC_PUSH(work, read);
    while (work.count) {
        LLVMValueRef value = work.items[--work.count];
        if (LLVMIsABranchInst(value))
            for (tbc_loop *loop = tbc_flow_block_of(flow, read)->loop; loop; loop = loop->parent)
                if (tbc_loop_contains(loop, tbc_flow_block_of(flow, value)))
                    tbc_map_put(polling, loop, loop);
        TBC_EACH_USE (use, value) {
            if (!tbc_map_get(&seen, LLVMGetUser(use)))
                TBC_PUSH(work, LLVMGetUser(use));
            tbc_map_put(&seen, LLVMGetUser(use), read);
        }
    }
}

void tbc_yield_in_polling_loops(LLVMValueRef function)
{
    const tbc_flow *flow = tbc_flow_analyse(function);
    tbc_map polling = {0};
    TBC_EACH (block, flow->blocks)
        TBC_EACH_INSTRUCTION (instruction, (*block)->ref)
            if ((*block)->loop && watches_memory(instruction))
                mark_loops(flow, instruction, &polling);
    TBC_EACH (block, flow->blocks) {
        const tbc_loop *loop = (*block)->loop;
        if (loop && loop->last == (*block)->index && tbc_map_get(&polling, loop))
            tbc_build_call(tbc_before(LLVMGetBasicBlockTerminator((*block)->ref)), TBC_CPU_YIELD, LLVMVoidType(), NULL,
                           0);
    }
}
