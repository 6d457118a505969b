#include "compiler/support/module.h"

#include <dlfcn.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/report.h"

LLVMModuleRef tbc_read_module(const char *bitcode, size_t size, bool lazily)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode, size, "", false);
    LLVMModuleRef module = NULL;
    if (lazily ? LLVMGetBitcodeModule2(buffer, &module) : LLVMParseBitcode2(buffer, &module))
        tbc_give_up(TBC_ERROR_COMPILER, "LLVM cannot read the bitcode that clang-19 or Tombac wrote");
    return module;
}

tbc_values tbc_module_symbols(LLVMModuleRef module)
{
    tbc_values symbols = {0};
    TBC_EACH_FUNCTION (function, module)
        TBC_PUSH(symbols, function);
    TBC_EACH_GLOBAL (variable, module)
        TBC_PUSH(symbols, variable);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias; alias = LLVMGetNextGlobalAlias(alias))
        TBC_PUSH(symbols, alias);
    return symbols;
}

void tbc_internalise(LLVMModuleRef module)
{
    tbc_values symbols = tbc_module_symbols(module);
    TBC_EACH (each, symbols) {
        const char *name = tbc_value_name(*each);
        if (LLVMIsDeclaration(*each) || strcmp(name, TBC_CONSTRUCTORS) == 0)
            continue;
        if (tbc_starts_with(name, "llvm.")) {
            LLVMDeleteGlobal(*each);
            continue;
        }
        if (LLVMIsAGlobalObject(*each))
            LLVMSetComdat(*each, NULL);
        if (LLVMGetLinkage(*each) != LLVMPrivateLinkage)
            LLVMSetLinkage(*each, LLVMInternalLinkage);
    }
}

void tbc_set_constructors(LLVMModuleRef module, tbc_values functions)
{
    if (!functions.count)
        return;
    LLVMValueRef *entries = TBC_NEW(LLVMValueRef, functions.count);
    for (size_t i = 0; i < functions.count; i++) {
        LLVMValueRef priority = tbc_i32((int64_t)i), no_data = LLVMConstNull(tbc_pointer_in(TBC_IR_PRIVATE));
        entries[i] = LLVMConstStruct(TBC_VALUES(priority, functions.items[i], no_data), false);
    }
    LLVMValueRef list = LLVMConstArray2(LLVMTypeOf(entries[0]), entries, functions.count);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(list), TBC_CONSTRUCTORS);
    LLVMSetInitializer(global, list);
    LLVMSetLinkage(global, LLVMAppendingLinkage);
}

// The names that a mangled function starts with. A demangler would give up on parameters of type bfloat.
static const char *function_name(const char *symbol)
{
    const char *name = NULL;
    char *at = (char *)symbol + strspn(symbol, "_ZNKL");
    for (size_t length; (length = strtoul(at, &at, 10)) && length <= strlen(at); at += length) {
        if (!tbc_starts_with(at, "_GLOBAL__N"))
            name = tbc_format("%s%s%.*s", name ? name : "", name ? "::" : "", (int)length, at);
        if (!tbc_starts_with(symbol, "_ZN"))
            break;
    }
    return name;
}

// LLVM has brought the C++ run-time library, and with it a demangler.
static const char *demangled(const char *symbol)
{
    char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
    void *address = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    memcpy((void *)&demangle, (const void *)&address, sizeof address);
    return demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
}

const char *tbc_demangled_name(LLVMValueRef global)
{
    const char *symbol = tbc_value_name(global);
    if (!tbc_starts_with(symbol, "_Z"))
        return symbol;
    const char *name = LLVMIsAFunction(global) ? function_name(symbol) : NULL;
    name = name ? name : demangled(symbol);
    return name ? name : symbol;
}
