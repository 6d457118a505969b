// Inlines everything into the kernel. The rules for passes in optimise.c hold here too.
#include "base/numbers.h"
#include "compiler/lower/passes.h"

enum { SHARED_UNROLL_LIMIT = 300 }; // In instructions.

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
