// Inlining and scalar optimisation. Both run with the NVPTX target, so that LLVM respects divergence and convergence.
// The lists are short because cold compile time matters, and each target optimises again. Nothing here may merge or
// duplicate control flow around SIMD-group calls (no jump threading, unswitching, hoisting or sinking of common code)
// or infer an alignment.
#include "base/numbers.h"
#include "compiler/lower/passes.h"

// In instructions. The CPU's code grows with its lanes, and its arrays are nearly as fast in memory.
enum { SHARED_UNROLL_LIMIT = 300, CPU_UNROLL_LIMIT = 800, GPU_UNROLL_LIMIT = 16384 };

void tbc_run_scalar_passes(LLVMModuleRef module, const char *passes)
{
    static LLVMTargetMachineRef machine;
    if (!machine)
        machine = tbc_target_machine(LLVMGetTarget(module), "sm_80", "+ptx78");
    tbc_run_passes(module, passes, machine);
}

// clang has already copied what it passes `byval`. The rest would let LLVM read through a reference that the user only
// formed, or forget that other threads write through a `restrict` pointer.
static void relax_parameters(LLVMValueRef function_or_call, unsigned count)
{
    static const char *const names[] = {"byval", "dereferenceable", "nonnull", "noalias"};
    for (size_t i = 0; i < TBC_COUNT(names); i++)
        for (unsigned index = 0; index <= count; index++)
            tbc_remove_attribute(function_or_call, index, names[i]);
    tbc_remove_attribute(function_or_call, LLVMAttributeFunctionIndex, "noinline");
}

static void prepare_to_inline(LLVMModuleRef module)
{
    tbc_values functions = tbc_definitions(module), instructions = tbc_module_instructions(module);
    TBC_EACH (function, functions) {
        tbc_remove_attribute(*function, LLVMAttributeFunctionIndex, "optnone");
        relax_parameters(*function, LLVMCountParams(*function));
        if (LLVMGetLinkage(*function) != LLVMExternalLinkage)
            tbc_add_attribute(*function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    }
    TBC_EACH (call, instructions)
        if (LLVMIsACallInst(*call) && !tbc_calls_prefix(*call, "llvm.") && !tbc_calls_prefix(*call, "__tbc_"))
            relax_parameters(*call, LLVMGetNumArgOperands(*call));
}

// Callees first, so that each is simplified once however often it is called.
static void inline_all(LLVMModuleRef module)
{
    tbc_run_scalar_passes(
        module, "cgscc(devirt<4>(inline<only-mandatory>,function(sroa,early-cse,simplifycfg,loop(loop-unroll-full),"
                "sroa))),globaldce");
}

static bool calls_remain(LLVMModuleRef module)
{
    tbc_values functions = tbc_definitions(module);
    TBC_EACH (function, functions)
        if (LLVMGetLinkage(*function) != LLVMExternalLinkage && LLVMGetFirstUse(*function))
            return true;
    return false;
}

void tbc_flatten(LLVMModuleRef module, bool for_checker)
{
    if (!for_checker) {
        tbc_erase_calls(module, TBC_NOTE_TEXEL, NULL);
        tbc_zero_variables(module);
    }
    tbc_set_unroll_limit(SHARED_UNROLL_LIMIT);
    tbc_describe_intrinsics(module);
    tbc_soften_unroll_pragmas(module);
    tbc_split_copies(module);
    prepare_to_inline(module);
    tbc_run_scalar_passes(module, "function(sroa,early-cse,simplifycfg),globaldce");
    tbc_drop_converge(module);
    tbc_stage_done(module, "simplified");
    inline_all(module);
    if (calls_remain(module)) { // Function pointers that take more work to resolve, and recursion that is a loop.
        tbc_run_scalar_passes(module, "function(" TBC_COMBINE ",sroa,gvn,sccp,simplifycfg,tailcallelim)");
        inline_all(module);
    }
    tbc_split_copies(module);
    if (!for_checker)
        tbc_lower_alignments(module);
    tbc_run_scalar_passes(module, "function(sroa,infer-address-spaces,early-cse,simplifycfg,adce),globaldce");
    tbc_lower_stage(module, for_checker);
    tbc_stage_done(module, "flat");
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
