// Each file keeps its own copy of all that it defines, so two files may each have a helper of one name.
#include "compiler/front/modules.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>

#include "compiler/front/unit.h"
#include "compiler/support/debug_info.h"
#include "compiler/support/report.h"

const char *tbc_source_name(LLVMValueRef function)
{
    return tbc_di_string(LLVMGetSubprogram(function), TBC_DI_NAME);
}

static bool has_prefix(LLVMValueRef symbol, const char *prefix)
{
    return tbc_starts_with(tbc_value_name(symbol), prefix);
}

bool tbc_is_undefined(LLVMValueRef global)
{
    return LLVMIsDeclaration(global) && !has_prefix(global, "llvm.") && !has_prefix(global, "__tbc_");
}

// Gives it external linkage under a name that nothing else has.
static const char *expose(LLVMValueRef function)
{
    static unsigned exposed;
    const char *name = tbc_format("%s.%u", tbc_value_name(function), exposed++);
    LLVMSetValueName2(function, name, strlen(name));
    LLVMSetLinkage(function, LLVMExternalLinkage);
    return name;
}

static void link_into(tbc_front_program *program, LLVMModuleRef module)
{
    if (!program->module)
        program->module = LLVMModuleCreateWithName("program");
    if (LLVMLinkModules2(program->module, module))
        tbc_give_up(TBC_ERROR_COMPILER, "LLVM cannot link the library's files");
}

static tbc_map annotated_entries(LLVMModuleRef module)
{
    tbc_map entries = {0};
    LLVMValueRef annotations = LLVMGetNamedGlobal(module, "llvm.global.annotations");
    LLVMValueRef list = annotations ? LLVMGetInitializer(annotations) : NULL;
    for (int i = 0; list && i < LLVMGetNumOperands(list); i++) {
        LLVMValueRef annotation = LLVMGetOperand(list, (unsigned)i),
                     function = tbc_strip_casts(LLVMGetOperand(annotation, 0));
        tbc_map_put(&entries, tbc_word_of(tbc_constant_string(LLVMGetOperand(annotation, 1))), function);
    }
    return entries;
}

void tbc_link_entries(tbc_front_program *program, const char *bitcode, size_t size, tbc_front_function **functions,
                      size_t count)
{
    LLVMModuleRef module = tbc_read_module(bitcode, size, true);
    tbc_map entries = annotated_entries(module);
    tbc_internalise(module); // The linker then takes only what is external, and what that refers to.
    const char **symbols = TBC_NEW(const char *, count);
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef entry =
            tbc_map_get(&entries, tbc_word_of(tbc_format(TBC_ENTRY_ANNOTATION "%s", functions[i]->name)));
        if (!entry || LLVMIsDeclaration(entry))
            tbc_give_up(TBC_ERROR_COMPILER, "clang-19 made no code for '%s'", functions[i]->name);
        symbols[i] =
            LLVMGetLinkage(entry) == LLVMExternalLinkage ? tbc_format("%s", tbc_value_name(entry)) : expose(entry);
    }
    TBC_EACH_FUNCTION (function, module)
        if (strstr(tbc_value_name(function), TBC_MARKERS_METHOD))
            expose(function);
    link_into(program, module);
    for (size_t i = 0; i < count; i++)
        functions[i]->value = LLVMGetNamedFunction(program->module, symbols[i]);
}

bool tbc_lacks_definitions(const tbc_front_program *program)
{
    tbc_values symbols = tbc_module_symbols(program->module);
    TBC_EACH (symbol, symbols)
        if (tbc_is_undefined(*symbol))
            return true;
    return false;
}

static LLVMValueRef symbol_named(LLVMModuleRef module, const char *name)
{
    LLVMValueRef symbol = LLVMGetNamedFunction(module, name);
    symbol = symbol ? symbol : LLVMGetNamedGlobal(module, name);
    return symbol ? symbol : LLVMGetNamedGlobalAlias(module, name, strlen(name));
}

bool tbc_link_definitions(tbc_front_program *program, const char *bitcode, size_t size)
{
    LLVMModuleRef module = tbc_read_module(bitcode, size, true);
    tbc_values symbols = tbc_module_symbols(program->module), wanted = {0};
    TBC_EACH (symbol, symbols) {
        LLVMValueRef found = tbc_is_undefined(*symbol) ? symbol_named(module, tbc_value_name(*symbol)) : NULL;
        if (found && !LLVMIsDeclaration(found) && LLVMGetLinkage(found) != LLVMInternalLinkage)
            TBC_PUSH(wanted, found);
    }
    if (!wanted.count) {
        LLVMDisposeModule(module);
        return false;
    }
    tbc_internalise(module);
    TBC_EACH (symbol, wanted)
        LLVMSetLinkage(*symbol, LLVMExternalLinkage);
    link_into(program, module);
    return true;
}
