// Scalar optimisation of one variant. It runs with the NVPTX target, so that LLVM respects divergence and convergence.
// The lists are short because cold compile time matters, and each target optimises again. Nothing here may merge or
// duplicate control flow around SIMD-group calls (no jump threading, unswitching, hoisting or sinking of common code)
// or infer an alignment.
#include "compiler/lower/passes.h"

// In instructions. The CPU's code grows with its lanes, and its arrays are nearly as fast in memory.
enum { CPU_UNROLL_LIMIT = 800, GPU_UNROLL_LIMIT = 16384 };

void tbc_run_scalar_passes(LLVMModuleRef module, const char *passes)
{
    static LLVMTargetMachineRef machine;
    if (!machine)
        machine = tbc_target_machine(LLVMGetTarget(module), "sm_80", "+ptx78");
    tbc_run_passes(module, passes, machine);
}

// Hints that have served, and that a target would only have to skip.
void tbc_erase_hints(LLVMModuleRef module)
{
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (call, instructions)
        if (tbc_calls_prefix(*call, "llvm.lifetime.") || tbc_calls(*call, "llvm.assume"))
            LLVMInstructionEraseFromParent(*call);
}

static void unroll(LLVMModuleRef module)
{
    tbc_run_scalar_passes(
        module, "function(loop-mssa(loop-rotate,licm<allowspeculation>),loop(loop-deletion,loop-unroll-full),sroa)");
}

void tbc_optimise(LLVMModuleRef module, const tbc_variant *variant, const tbc_reflection *reflection)
{
    tbc_set_unroll_limit(tbc_variant_is_cuda(variant) ? GPU_UNROLL_LIMIT : CPU_UNROLL_LIMIT);
    tbc_specialise(module, variant);
    if (reflection)
        tbc_mark_invariant_loads(module, reflection);
    tbc_run_scalar_passes(module, "function(lower-expect,sccp,simplifycfg,sroa,early-cse," TBC_COMBINE ",simplifycfg)");
    tbc_drop_converge(module);
    tbc_stage_done(module, "specialised");

    bool has_array_loops = tbc_mark_array_loops(module);
    unroll(module);
    if (has_array_loops && tbc_mark_array_loops(module)) { // An inner loop's bounds may follow from an outer counter.
        tbc_run_scalar_passes(module, "function(" TBC_COMBINE ",simplifycfg)");
        unroll(module);
    }
    if (reflection)
        tbc_mark_invariant_loads(module, reflection);
    tbc_load_record_states(module, variant);
    tbc_stage_done(module, "unrolled");

    tbc_run_scalar_passes(module, "function(infer-address-spaces,early-cse," TBC_COMBINE
                                  ",lower-constant-intrinsics,simplifycfg,sroa,gvn<no-pre>,dse,"
                                  "loop-mssa(licm<allowspeculation>)," TBC_COMBINE ",adce,simplifycfg),globaldce");
    tbc_erase_hints(module);
    tbc_expand_copies(module);
    tbc_clear_unroll_marks(module);
    tbc_stage_done(module, "optimised");
}

void tbc_finish_kernel(tbc_kernel *kernel, const tbc_reflection *reflection)
{
    tbc_optimise(kernel->module, &kernel->variant, reflection);
    kernel->function = LLVMGetNamedFunction(kernel->module, TBC_KERNEL_SYMBOL);
}
