#include "compiler/instrument/instrument.h"

#include "compiler/instrument/steps.h"

// Folds what the variant fixes, and nothing that would rely on the kernel being correct.
static void simplify(const tbc_instrumenter *in)
{
    const tbc_kernel *kernel = in->kernel;
    LLVMModuleRef module = kernel->module;
    tbc_release_known_loads(in);
    tbc_specialise(module, &kernel->variant);
    tbc_drop_absent_texels(module);
    tbc_check_record_states(module);
    tbc_load_record_states(module, &kernel->variant);
    tbc_run_scalar_passes(module,
                          "function(lower-expect,early-cse,sccp,simplifycfg,sroa,early-cse,lower-constant-intrinsics,"
                          "simplifycfg,infer-address-spaces,adce),globaldce");
    tbc_drop_converge(module);
    tbc_erase_hints(module);
    tbc_expand_copies(module);
    tbc_cut_wide_accesses(module);
    tbc_release_known_loads(in);
    tbc_stage_done(module, "noted");
}

// A faulty kernel breaks these promises, and must still run as written.
static void withdraw_promises(LLVMValueRef function)
{
    tbc_values instructions = tbc_instructions(function);
    TBC_EACH (each, instructions) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(*each);
        if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) {
            LLVMSetNSW(*each, false);
            LLVMSetNUW(*each, false);
        } else if (opcode == LLVMGetElementPtr) {
            LLVMGEPSetNoWrapFlags(*each, 0);
        }
    }
}

static void clean_up(const tbc_kernel *kernel)
{
    LLVMModuleRef module = kernel->module;
    tbc_erase_calls(module, TBC_NOTE_UNSET, tbc_i64(0));
    tbc_erase_calls(module, TBC_NOTE_BRANCH, NULL);
    tbc_erase_calls(module, TBC_NOTE_JOIN, NULL);
    tbc_erase_calls(module, TBC_NOTE_TEXEL, NULL);
    tbc_erase_calls(module, TBC_NOTE_FAST, NULL);
    tbc_values lanes = tbc_calls_to(module, TBC_NOTE_LANE);
    TBC_EACH (note, lanes)
        tbc_replace(*note, LLVMGetOperand(*note, 0));
    withdraw_promises(kernel->function);
    tbc_describe_intrinsics(module);
    tbc_stage_done(module, "instrumented");
    tbc_run_scalar_passes(module, "function(early-cse,instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce");
    tbc_clear_unroll_marks(module);
    tbc_stage_done(module, "optimised");
}

json_t *tbc_instrument(tbc_kernel *kernel, const tbc_reflection *reflection)
{
    tbc_instrumenter in = {.kernel = kernel,
                           .reflection = reflection,
                           .layout = LLVMGetModuleDataLayout(kernel->module),
                           .places = json_array(),
                           .objects = json_array(),
                           .sites = json_array()};
    tbc_add_notes(&in);
    tbc_wrap_kernel(kernel->module, reflection);
    tbc_flatten(kernel->module, true);
    kernel->function = LLVMGetNamedFunction(kernel->module, TBC_KERNEL_SYMBOL);
    simplify(&in);

    tbc_add_early_read(&in, NULL, 0, 0, sizeof(uint32_t[3]));
    tbc_drop_idle_joins(kernel->module);
    tbc_find_hook(&in);
    tbc_strip_tags(&in);
    tbc_values written = tbc_instructions(kernel->function);
    tbc_find_taints(&in);
    tbc_build_shadows(&in);
    tbc_instrument_events(&in, written);
    tbc_instrument_accesses(&in, written);
    tbc_tag_pointers(&in);
    clean_up(kernel);
    kernel->traits.sees_lanes = kernel->traits.sees_groups = true;
    return json_pack("{so so so}", "places", in.places, "objects", in.objects, "sites", in.sites);
}
