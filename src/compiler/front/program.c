// Sorts out a linked module's initialisers, and cuts it down to what its functions reach.
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/front/modules.h"
#include "compiler/support/debug_info.h"

typedef struct survey {
    tbc_front_program *program;
    tbc_map initialiser_of;  // From variables.
    tbc_values initialisers; // In the order in which they run.
} survey;

typedef struct reach {
    tbc_map seen;
    tbc_values symbols;
    LLVMValueRef undefined, undefined_user;
} reach;

static void note_constant(reach *found, LLVMValueRef value, LLVMValueRef user)
{
    if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || tbc_map_get(&found->seen, value))
        return;
    tbc_map_put(&found->seen, value, value);
    if (!LLVMIsAGlobalValue(value)) {
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            note_constant(found, LLVMGetOperand(value, (unsigned)i), user);
        return;
    }
    TBC_PUSH(found->symbols, value);
    if (!found->undefined && tbc_is_undefined(value)) {
        found->undefined = value;
        found->undefined_user = user;
    }
}

static void note_operands(reach *found, LLVMValueRef symbol)
{
    if (!LLVMIsAFunction(symbol)) {
        if (!LLVMIsDeclaration(symbol))
            note_constant(found, LLVMGetOperand(symbol, 0), NULL);
        return;
    }
    TBC_EACH_BLOCK (block, symbol)
        TBC_EACH_INSTRUCTION (instruction, block)
            for (int i = 0, count = LLVMGetNumOperands(instruction); i < count; i++)
                note_constant(found, LLVMGetOperand(instruction, (unsigned)i), instruction);
}

static void extend(const survey *whole, reach *found, LLVMValueRef root)
{
    size_t next = found->symbols.count;
    note_constant(found, root, NULL);
    for (; next < found->symbols.count; next++) {
        LLVMValueRef symbol = found->symbols.items[next], initialiser = tbc_map_get(&whole->initialiser_of, symbol);
        note_operands(found, symbol);
        if (initialiser)
            note_constant(found, initialiser, NULL);
    }
}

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
    reach mentioned = {0};
    note_operands(&mentioned, initialiser);
    TBC_EACH (each, mentioned.symbols) {
        LLVMValueRef variable = *each;
        if (!LLVMIsAGlobalVariable(variable) || LLVMIsGlobalConstant(variable) || tbc_map_get(claimed, variable))
            continue;
        tbc_map_put(claimed, variable, variable);
        if (is_derived) {
            tbc_map_put(&whole->initialiser_of, variable, initialiser);
            TBC_PUSH(whole->program->derived, (tbc_front_derived){variable, initialiser});
        }
    }
    if (is_derived)
        TBC_PUSH(whole->initialisers, initialiser);
}

// clang lists a template's initialisers one by one, and calls the others from one function.
static void take_initialisers(survey *whole)
{
    LLVMValueRef constructors = LLVMGetNamedGlobal(whole->program->module, "llvm.global_ctors");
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

static void list_initialisers(const survey *whole, const reach *needed)
{
    LLVMTypeRef pointer = tbc_pointer_in(TBC_IR_PRIVATE);
    tbc_values entries = {0};
    TBC_EACH (initialiser, whole->initialisers)
        if (tbc_map_get(&needed->seen, *initialiser))
            TBC_PUSH(entries,
                     LLVMConstStruct(TBC_VALUES(tbc_i32(UINT16_MAX), *initialiser, LLVMConstNull(pointer)), false));
    if (!entries.count)
        return;
    LLVMValueRef list = LLVMConstArray2(LLVMTypeOf(entries.items[0]), entries.items, entries.count);
    LLVMValueRef constructors = LLVMAddGlobal(whole->program->module, LLVMTypeOf(list), "llvm.global_ctors");
    LLVMSetLinkage(constructors, LLVMAppendingLinkage);
    LLVMSetInitializer(constructors, list);
}

// The name that a mangled one ends in, which is enough to find it by.
static const char *plain_name(const char *symbol)
{
    const char *name = symbol;
    if (strncmp(symbol, "_Z", 2) != 0)
        return name;
    char *at = (char *)symbol + 2 + strspn(symbol + 2, "NKL");
    for (size_t length; (length = strtoul(at, &at, 10)) && length <= strlen(at); at += length) {
        name = tbc_copy(at, length);
        if (symbol[2] != 'N')
            break;
    }
    return name;
}

static void fail_for_undefined(tbc_front_function *function, const reach *found)
{
    LLVMValueRef where =
        found->undefined_user && LLVMGetDebugLocLine(found->undefined_user) ? found->undefined_user : function->value;
    function->message = tbc_format("'%s' needs '%s', which is declared but not defined; add the file that defines it",
                                   function->name, plain_name(tbc_value_name(found->undefined)));
    TBC_PUSH(
        function->diagnostics,
        (tbc_diagnostic){.file = tbc_file_of(where), .line = LLVMGetDebugLocLine(where), .message = function->message});
    function->error = TBC_ERROR_COMPILE;
}

static void list_structs(const survey *whole, reach *needed, tbc_map *external)
{
    LLVMModuleRef module = whole->program->module;
    TBC_EACH_FUNCTION (function, module) {
        if (!strstr(tbc_value_name(function), "__tbc_markers") || !LLVMGetSubprogram(function))
            continue;
        TBC_PUSH(whole->program->structs,
                 (tbc_front_struct){tbc_di_node(LLVMGetSubprogram(function), TBC_DI_SCOPE), function});
        tbc_map_put(external, function, function);
        extend(whole, needed, function);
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
            if (tbc_map_get(&(needed).seen, item->variable))                                                           \
                (list).items[kept++] = *item;                                                                          \
        (list).count = kept;                                                                                           \
    } while (0)

void tbc_finish_program(tbc_front_program *program, size_t function_count)
{
    survey whole = {.program = program};
    resolve_aliases(program->module);
    take_initialisers(&whole);
    bool may_lack = tbc_lacks_definitions(program);
    reach needed = {0};
    tbc_map external = {0};
    for (tbc_front_function *function = program->functions; function < program->functions + function_count;
         function++) {
        reach own = {0};
        if (function->value && may_lack)
            extend(&whole, &own, function->value);
        if (own.undefined)
            fail_for_undefined(function, &own);
        if (function->value) {
            tbc_map_put(&external, function->value, function);
            extend(&whole, &needed, function->value);
        }
    }
    list_structs(&whole, &needed, &external);
    KEEP_NEEDED(program->globals, needed);
    KEEP_NEEDED(program->derived, needed);
    tbc_values symbols = tbc_module_symbols(program->module);
    TBC_EACH (symbol, symbols)
        if (!LLVMIsDeclaration(*symbol) && !tbc_map_get(&external, *symbol) &&
            LLVMGetLinkage(*symbol) != LLVMPrivateLinkage)
            LLVMSetLinkage(*symbol, LLVMInternalLinkage);
    list_initialisers(&whole, &needed);
    unsaturate_variable_casts(program->module);
    tbc_run_passes(program->module, "globaldce", NULL);
}
