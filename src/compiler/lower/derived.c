// Works out the program-scope constants that need code, and the attribute values that do. It optimises a copy of the
// module and reads the answers there, because the checker needs the original as the user wrote it.
// Needs:  function constants set.
// Leaves: derived constants with their values, constant operands in markers, and no llvm.global_ctors.
#include <llvm-c/DebugInfo.h>

#include "compiler/front/reach.h"
#include "compiler/lower/passes.h"
#include "compiler/reflect/markers.h"

static LLVMValueRef counterpart(LLVMModuleRef module, LLVMValueRef global)
{
    const char *name = tbc_value_name(global);
    return LLVMIsAFunction(global) ? LLVMGetNamedFunction(module, name) : LLVMGetNamedGlobal(module, name);
}

static bool has_open_marker(LLVMValueRef function)
{
    tbc_values markers = tbc_markers(function);
    TBC_EACH (marker, markers)
        if (!LLVMIsAConstantInt(LLVMGetOperand(*marker, TBC_MARKER_VALUE)))
            return true;
    return false;
}

static void end_after_markers(LLVMValueRef function)
{
    tbc_values markers = tbc_markers(function);
    LLVMBasicBlockRef head = tbc_split_before(LLVMGetNextInstruction(markers.items[markers.count - 1]));
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(head);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMBuildRet(tbc_before(branch), LLVMGetTypeKind(result) == LLVMVoidTypeKind ? NULL : LLVMGetUndef(result));
    LLVMInstructionEraseFromParent(branch);
}

static void list_constructors(LLVMModuleRef copy, const tbc_front_program *program)
{
    tbc_values initialisers = {0};
    TBC_EACH (derived, program->derived) {
        LLVMSetLinkage(counterpart(copy, derived->variable), LLVMExternalLinkage);
        TBC_PUSH(initialisers, counterpart(copy, derived->initialiser));
    }
    tbc_set_constructors(copy, initialisers);
}

static LLVMModuleRef make_copy(const tbc_front_program *program, tbc_values open)
{
    LLVMModuleRef copy = LLVMCloneModule(program->module);
    LLVMStripModuleDebugInfo(copy);
    tbc_internalise(copy);
    TBC_EACH (function, open) {
        LLVMSetLinkage(counterpart(copy, *function), LLVMExternalLinkage);
        end_after_markers(counterpart(copy, *function));
    }
    list_constructors(copy, program);
    tbc_erase_calls(copy, "__tbc_constant_defined", NULL);
    tbc_erase_calls(copy, "llvm.invariant.start.p0", NULL);
    tbc_erase_calls(copy, "llvm.invariant.start.p1", NULL);
    tbc_run_passes(copy, "globaldce", NULL);
    return copy;
}

static void evaluate(LLVMModuleRef copy, const json_t *options)
{
    tbc_apply_options(copy, options, TBC_STAGE_KERNEL);
    tbc_define_behaviour(copy);
    tbc_flatten(copy, false);
    tbc_values roots = tbc_calls_to(copy, "__tbc_fast_rsqrt");
    TBC_EACH (call, roots) {
        LLVMValueRef root = tbc_build_intrinsic(tbc_before(*call), "llvm.sqrt", TBC_VALUES(LLVMGetOperand(*call, 0)));
        tbc_replace(*call, LLVMBuildFDiv(tbc_before(*call), LLVMConstReal(LLVMFloatType(), 1), root, ""));
    }
    tbc_optimise(copy, &(tbc_variant){.target = "x86-64"}, NULL);
}

static size_t constructors_left(LLVMModuleRef copy)
{
    LLVMValueRef list = LLVMGetNamedGlobal(copy, TBC_CONSTRUCTORS);
    return list ? LLVMGetArrayLength2(LLVMGlobalGetValueType(list)) : 0;
}

// globalopt stops at an intrinsic, such as `min`. That folds once the constants before it are known to be final.
static void run_constructors(LLVMModuleRef copy, const tbc_front_program *program)
{
    for (size_t before = SIZE_MAX;;) {
        tbc_run_passes(copy, "globalopt", NULL);
        size_t left = constructors_left(copy);
        if (!left || left == before)
            return;
        before = left;
        for (size_t i = 0; i < program->derived.count - left; i++)
            LLVMSetGlobalConstant(counterpart(copy, program->derived.items[i].variable), true);
        tbc_run_passes(copy, "function(sccp,instsimplify,simplifycfg)", NULL);
    }
}

// Constants belong to the context, so they can be shared unless they hold an address.
static LLVMValueRef import(LLVMModuleRef module, LLVMValueRef value)
{
    if (LLVMIsAGlobalValue(value))
        return counterpart(module, value);
    unsigned count = (unsigned)LLVMGetNumOperands(value);
    LLVMValueRef *parts = TBC_NEW(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        parts[i] = import(module, LLVMGetOperand(value, i));
        if (!parts[i])
            return NULL;
    }
    if (LLVMIsAConstantStruct(value))
        return LLVMConstNamedStruct(LLVMTypeOf(value), parts, count);
    if (LLVMIsAConstantArray(value))
        return LLVMConstArray2(LLVMGetElementType(LLVMTypeOf(value)), parts, count);
    if (tbc_opcode(value) == LLVMAddrSpaceCast)
        return LLVMConstAddrSpaceCast(parts[0], LLVMTypeOf(value));
    if (tbc_opcode(value) == LLVMGetElementPtr)
        return LLVMConstGEP2(LLVMGetGEPSourceElementType(value), parts[0], parts + 1, count - 1);
    return count ? NULL : value;
}

static void read_values(const tbc_front_program *program, LLVMModuleRef copy)
{
    tbc_reach unevaluated = {0};
    if (LLVMGetNamedGlobal(copy, TBC_CONSTRUCTORS))
        tbc_reach_add(&unevaluated, LLVMGetNamedGlobal(copy, TBC_CONSTRUCTORS));
    TBC_EACH (derived, program->derived) {
        LLVMValueRef variable = counterpart(copy, derived->variable),
                     initialiser = counterpart(copy, derived->initialiser);
        LLVMValueRef value = import(program->module, LLVMGetInitializer(variable));
        if (!value || (initialiser && tbc_reaches(&unevaluated, initialiser)))
            tbc_refuse(derived->variable, "cannot work out this program-scope constant at compile time; make its "
                                          "initialiser constexpr, or compute it inside the function");
        LLVMSetInitializer(derived->variable, value);
        LLVMSetGlobalConstant(derived->variable, true);
        LLVMSetGlobalConstant(variable, true);
    }
}

static void read_markers(LLVMValueRef function, LLVMModuleRef copy)
{
    tbc_values markers = tbc_markers(function), folded = tbc_markers(counterpart(copy, function));
    for (size_t i = 0; i < markers.count; i++) {
        LLVMValueRef value = i < folded.count ? LLVMGetOperand(folded.items[i], TBC_MARKER_VALUE) : NULL;
        if (!LLVMIsAConstantInt(value))
            tbc_refuse(markers.items[i], "the value of [[%s]] must be a constant, or follow from function constants",
                       tbc_constant_string(LLVMGetOperand(markers.items[i], TBC_MARKER_NAME)));
        LLVMSetOperand(markers.items[i], TBC_MARKER_VALUE, value);
    }
}

void tbc_fold_derived(tbc_front_program *program, const json_t *options)
{
    if (LLVMGetNamedGlobal(program->module, TBC_CONSTRUCTORS))
        LLVMDeleteGlobal(LLVMGetNamedGlobal(program->module, TBC_CONSTRUCTORS));
    tbc_values open = {0};
    if (has_open_marker(program->functions->value))
        TBC_PUSH(open, program->functions->value);
    TBC_EACH (entry, program->structs)
        if (has_open_marker(entry->markers))
            TBC_PUSH(open, entry->markers);
    if (!open.count && !program->derived.count)
        return;
    LLVMModuleRef copy = make_copy(program, open);
    evaluate(copy, options);
    run_constructors(copy, program);
    read_values(program, copy);
    if (open.count)
        tbc_run_passes(copy, "function(" TBC_COMBINE ",simplifycfg,instsimplify)", NULL);
    TBC_EACH (function, open)
        read_markers(*function, copy);
    LLVMDisposeModule(copy);
}
