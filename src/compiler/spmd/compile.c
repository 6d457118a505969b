#include <llvm-c/Target.h>
#include <string.h>

#include "base/numbers.h"
#include "compiler/analysis/flow.h"
#include "compiler/spmd/emit/emit.h"
#include "compiler/spmd/finish/finish.h"
#include "compiler/spmd/prepare/prepare.h"
#include "compiler/support/report.h"

static const char triple[] = "x86_64-unknown-linux-gnu";

static const tbc_isa isas[] = {
    {"avx512", "x86-64-v4", "-prefer-256-bit", 64},
    {"avx2", "x86-64-v3", "+fast-gather", 32},
    {"x86-64", "x86-64", "", 16},
};

static const tbc_isa *find_isa(const char *name)
{
    for (size_t i = 0; i < TBC_COUNT(isas); i++)
        if (!strcmp(isas[i].name, name))
            return &isas[i];
    tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "there is no CPU target '%s'; there are avx512, avx2 and x86-64", name);
}

static void declare_pure(LLVMModuleRef module)
{
    static const char *const names[] = {TBC_CPU_INDEX, TBC_CPU_FROM_HALF, TBC_CPU_TO_HALF, TBC_CPU_LANE};
    for (size_t i = 0; i < TBC_COUNT(names); i++) {
        LLVMValueRef function = LLVMGetNamedFunction(module, names[i]);
        if (!function)
            continue;
        tbc_add_attribute(function, LLVMAttributeFunctionIndex, "memory", 0);
        tbc_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
        tbc_add_attribute(function, LLVMAttributeFunctionIndex, "willreturn", 0);
    }
}

static void prepare(tbc_kernel *kernel, const tbc_isa *isa)
{
    tbc_scalarise(kernel->function);
    tbc_flatten_addresses(kernel->function, kernel->variant.small_buffers);
    tbc_place_private_memory(kernel->function);
    tbc_expand_arithmetic(kernel->function, isa);
    tbc_place_threads(kernel);
    declare_pure(kernel->module);
    tbc_run_passes(kernel->module, "function(early-cse,adce)", NULL);
    tbc_flow_normalise(kernel->function);
    tbc_yield_in_polling_loops(kernel->function);
}

static void retarget(tbc_kernel *kernel, const tbc_isa *isa, LLVMTargetMachineRef machine)
{
    LLVMSetTarget(kernel->module, triple);
    LLVMSetModuleDataLayout(kernel->module, LLVMCreateTargetDataLayout(machine));
    LLVMAddTargetDependentFunctionAttr(kernel->function, "target-cpu", isa->cpu);
    LLVMAddTargetDependentFunctionAttr(kernel->function, "target-features", isa->features);
    LLVMAddTargetDependentFunctionAttr(kernel->function, "prefer-vector-width", "512");
    LLVMAddTargetDependentFunctionAttr(kernel->function, "probe-stack", "inline-asm"); // So that an overflow faults.
    LLVMAddTargetDependentFunctionAttr(kernel->function, "no-builtins", "");           // A kernel imports nothing.
    tbc_add_attribute(kernel->function, LLVMAttributeFunctionIndex, "nounwind", 0);
    tbc_add_attribute(kernel->function, 1, "noalias", 0);
    tbc_add_attribute(kernel->function, 1, "dereferenceable",
                      offsetof(tbc_kernel_block, words) + 8 * (size_t)kernel->word_count);
    tbc_add_attribute(kernel->function, 1, "align", 8);
    tbc_add_attribute(kernel->function, 4, "noalias", 0);
    tbc_add_attribute(kernel->function, 4, "align", 64);
}

void tbc_spmd_compile(tbc_kernel *kernel, tbc_text *shared_object)
{
    const tbc_isa *isa = find_isa(kernel->variant.target);
    LLVMTargetMachineRef machine = tbc_target_machine(triple, isa->cpu, isa->features);
    prepare(kernel, isa);
    tbc_stage_done(kernel->module, "spmd-prepare");
    tbc_emit_kernel(kernel, isa);
    retarget(kernel, isa, machine);
    tbc_stage_done(kernel->module, "spmd-emit");

    // No CSE yet: it would keep vectors alive across barriers that are cheaper to make again.
    tbc_run_passes(kernel->module, "function(mem2reg,sccp,instsimplify,adce,simplifycfg<no-speculate-blocks>)",
                   machine);
    tbc_loop_over_simdgroups(kernel->function, tbc_most_simdgroups(kernel));
    tbc_loop_over_threadgroups(kernel->function);
    tbc_stage_done(kernel->module, "spmd-loops");
    tbc_tidy(kernel->function, isa, machine);
    if (isa->vector_bytes == 64)
        tbc_settle_mask_logic(kernel->function);
    tbc_stage_done(kernel->module, "spmd-tidy");
    tbc_link_shared_object(kernel->module, machine, shared_object);
    tbc_stage_done(kernel->module, "spmd-link");
}
