// Reads off a flat kernel what it really uses.
#include "compiler/front/reach.h"
#include "compiler/lower/passes.h"
#include "format/reflection.h"

static void note_builtin(tbc_kernel_traits *traits, uint64_t which)
{
    uint64_t triple = which - which % 3;
    traits->sees_lanes |= which == TBC_BUILTIN_LANE || which == TBC_BUILTIN_SIMDGROUP;
    traits->sees_groups |= triple != TBC_BUILTIN_GRID_POSITION && triple != TBC_BUILTIN_GRID_SIZE;
}

static void note_call(tbc_kernel_traits *traits, const tbc_reflection *reflection, LLVMValueRef call)
{
    if (tbc_calls(call, TBC_ARGUMENT_ADDRESS) || tbc_calls(call, TBC_THREADGROUP_ADDRESS)) {
        size_t argument = tbc_argument_at_word(reflection, (uint32_t)tbc_constant_operand(call, 0));
        ((tbc_argument *)reflection->arguments[argument])->used = true;
    }
    if (tbc_calls(call, "__tbc_builtin"))
        note_builtin(traits, tbc_constant_operand(call, 0));
    traits->has_barriers |= tbc_calls(call, "__tbc_barrier");
    traits->sees_groups |= traits->has_barriers || tbc_calls(call, TBC_THREADGROUP_ADDRESS);
    traits->sees_lanes |= tbc_calls_prefix(call, "__tbc_simd_") || tbc_calls_prefix(call, "__tbc_tensor_");
    traits->discards |= tbc_calls(call, "__tbc_discard");
    traits->derives |= tbc_calls(call, "__tbc_derivative");
    traits->logs |= tbc_calls(call, "__tbc_log_buffer");
}

tbc_kernel_traits tbc_inspect(LLVMModuleRef module, tbc_reflection *reflection)
{
    tbc_refuse_impossible(module);
    LLVMValueRef kernel = LLVMGetNamedFunction(module, TBC_KERNEL_SYMBOL);
    tbc_reach reach = {0};
    tbc_reach_add(&reach, kernel);
    reflection->threadgroup_bytes = tbc_threadgroup_bytes(&reach);
    for (size_t i = 0; i < reflection->argument_count; i++)
        ((tbc_argument *)reflection->arguments[i])->used = false;
    tbc_kernel_traits traits = {.sees_groups = reflection->threadgroup_bytes != 0};
    tbc_values instructions = tbc_instructions(kernel);
    TBC_EACH (instruction, instructions) {
        traits.stores |= reflection->stage == TBC_STAGE_FRAGMENT && tbc_may_store_to_device(*instruction);
        if (LLVMIsACallInst(*instruction))
            note_call(&traits, reflection, *instruction);
    }
    return traits;
}
