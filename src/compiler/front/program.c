// Sorts out a linked module's initialisers, and cuts it down to what its functions reach.
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/front/modules.h"
#include "compiler/front/reach.h"
#include "compiler/support/debug_info.h"

typedef struct survey {
    tbc_front_program *program;
    tbc_values initialisers; // In the order in which they run.
} survey;

static bool declares_global(survey *whole, LLVMValueRef initialiser)
{
    TBC_EACH_INSTRUCTION (call, LLVMGetEntryBasicBlock(initialiser)) {
        if (!tbc_calls(call, "__tbc_declare_global"))
            continue;
        TBC_PUSH(whole->program->globals, (tbc_front_global){.variable = tbc_strip_casts(LLVMGetOperand(call, 0)),
                                                             .name = tbc_constant_string(LLVMGetOperand(call, 1)),
                                                             .attribute = tbc_constant_string(LLVMGetOperand(call, 2)),
                                                             .index = (uint32_t)tbc_constant_operand(call, 3),
                                                             .optional = tbc_constant_operand(call, 4) != 0});
        return true;
    }
    return false;
}

// A variable belongs to the first initialiser that mentions it, since C++ declares before use.
static void add_initialiser(survey *whole, LLVMValueRef initialiser, tbc_map *claimed)
{
    bool is_derived = !declares_global(whole, initialiser);
    tbc_reach mentioned = {0};
    tbc_reach_add_named_by(&mentioned, initialiser);
    TBC_EACH (each, mentioned.globals) {
        LLVMValueRef variable = *each;
        if (!LLVMIsAGlobalVariable(variable) || LLVMIsGlobalConstant(variable) || tbc_map_get(claimed, variable))
            continue;
        tbc_map_put(claimed, variable, variable);
        if (is_derived)
            TBC_PUSH(whole->program->derived, (tbc_front_derived){variable, initialiser});
    }
    if (is_derived)
        TBC_PUSH(whole->initialisers, initialiser);
}

// clang lists a template's initialisers one by one, and calls the others from one function.
static void take_initialisers(survey *whole)
{
    LLVMValueRef constructors = LLVMGetNamedGlobal(whole->program->module, TBC_CONSTRUCTORS);
    LLVMValueRef list = constructors ? LLVMGetInitializer(constructors) : NULL;
    tbc_values found = {0};
    for (int i = 0; list && i < LLVMGetNumOperands(list); i++) {
        LLVMValueRef function = tbc_strip_casts(LLVMGetOperand(LLVMGetOperand(list, (unsigned)i), 1));
        if (!strstr(tbc_value_name(function), "_GLOBAL__")) {
            TBC_PUSH(found, function);
            continue;
        }
        TBC_EACH_INSTRUCTION (call, LLVMGetEntryBasicBlock(function))
            if (LLVMIsACallInst(call))
                TBC_PUSH(found, LLVMGetCalledValue(call));
    }
    tbc_map claimed = {0};
    TBC_EACH (initialiser, found)
        add_initialiser(whole, *initialiser, &claimed);
    if (constructors)
        LLVMDeleteGlobal(constructors);
}

static void keep_needed_initialisers(const survey *whole, const tbc_reach *needed)
{
    tbc_values kept = {0};
    TBC_EACH (initialiser, whole->initialisers)
        if (tbc_reaches(needed, *initialiser))
            TBC_PUSH(kept, *initialiser);
    tbc_set_constructors(whole->program->module, kept);
}

static void require_definitions(const tbc_front_program *program, tbc_front_function *function)
{
    tbc_reach reach = {.program = program};
    tbc_reach_add(&reach, function->value);
    TBC_EACH (global, reach.globals) {
        if (!tbc_is_undefined(*global))
            continue;
        LLVMValueRef user = LLVMIsAInstruction(tbc_map_get(&reach.first_user, *global));
        LLVMValueRef where = user && LLVMGetDebugLocLine(user) ? user : function->value;
        function->error = TBC_ERROR_COMPILE;
        function->message =
            tbc_format("'%s' needs '%s', which is declared but not defined; add the file that defines it",
                       function->name, tbc_demangled_name(*global));
        TBC_PUSH(function->diagnostics, (tbc_diagnostic){.file = tbc_file_of(where),
                                                         .line = LLVMGetDebugLocLine(where),
                                                         .message = function->message});
        return;
    }
}

static void list_structs(tbc_front_program *program, tbc_values *roots)
{
    TBC_EACH_FUNCTION (function, program->module) {
        if (!strstr(tbc_value_name(function), TBC_MARKERS_METHOD) || !LLVMGetSubprogram(function))
            continue;
        TBC_PUSH(program->structs,
                 (tbc_front_struct){tbc_di_node(LLVMGetSubprogram(function), TBC_DI_SCOPE), function});
        TBC_PUSH(*roots, function);
    }
}

// clang saturates every cast to an integer, or it would fold a constant that is out of range to poison. Lowering
// decides which of the others need it.
static void unsaturate_variable_casts(LLVMModuleRef module)
{
    TBC_EACH_FUNCTION (cast, module) {
        bool is_signed = tbc_starts_with(tbc_value_name(cast), "llvm.fptosi.sat");
        tbc_values calls =
            is_signed || tbc_starts_with(tbc_value_name(cast), "llvm.fptoui.sat") ? tbc_users(cast) : (tbc_values){0};
        TBC_EACH (call, calls)
            if (!LLVMIsAConstant(LLVMGetOperand(*call, 0)))
                tbc_replace(*call, LLVMBuildCast(tbc_before(*call), is_signed ? LLVMFPToSI : LLVMFPToUI,
                                                 LLVMGetOperand(*call, 0), LLVMTypeOf(*call), ""));
    }
}

// A constructor or destructor that is defined outside its class is called by an alias, which no pass would inline.
static void resolve_aliases(LLVMModuleRef module)
{
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias; alias = LLVMGetNextGlobalAlias(alias))
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
}

// Keeps the items of a list whose `variable` is needed.
#define KEEP_NEEDED(list, needed)                                                                                      \
    do {                                                                                                               \
        size_t kept = 0;                                                                                               \
        TBC_EACH (item, list)                                                                                          \
            if (tbc_reaches(&(needed), item->variable))                                                                \
                (list).items[kept++] = *item;                                                                          \
        (list).count = kept;                                                                                           \
    } while (0)

void tbc_finish_program(tbc_front_program *program, size_t function_count)
{
    survey whole = {.program = program};
    resolve_aliases(program->module);
    take_initialisers(&whole);
    bool may_lack = tbc_lacks_definitions(program);
    tbc_values roots = {0};
    for (size_t i = 0; i < function_count; i++) {
        if (!program->functions[i].value)
            continue;
        if (may_lack)
            require_definitions(program, &program->functions[i]);
        TBC_PUSH(roots, program->functions[i].value);
    }
    list_structs(program, &roots);
    tbc_internalise(program->module);
    tbc_reach needed = {.program = program};
    TBC_EACH (root, roots) {
        LLVMSetLinkage(*root, LLVMExternalLinkage);
        tbc_reach_add(&needed, *root);
    }
    KEEP_NEEDED(program->globals, needed);
    KEEP_NEEDED(program->derived, needed);
    keep_needed_initialisers(&whole, &needed);
    unsaturate_variable_casts(program->module);
    tbc_run_passes(program->module, "globaldce", NULL);
}
