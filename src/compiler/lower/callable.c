#include <llvm-c/Comdat.h>
#include <string.h>

#include "base/numbers.h"
#include "compiler/lower/passes.h"
#include "compiler/reflect/markers.h"

void tbc_internalise(LLVMModuleRef module)
{
    static const char *const lists[] = {"llvm.used", "llvm.compiler.used", "llvm.global.annotations"};
    for (size_t i = 0; i < TBC_COUNT(lists); i++)
        if (LLVMGetNamedGlobal(module, lists[i]))
            LLVMDeleteGlobal(LLVMGetNamedGlobal(module, lists[i]));
    tbc_values functions = tbc_definitions(module);
    TBC_EACH (function, functions) {
        LLVMSetComdat(*function, NULL);
        LLVMSetLinkage(*function, LLVMInternalLinkage);
    }
    TBC_EACH_GLOBAL (global, module) {
        LLVMSetComdat(global, NULL);
        if (!LLVMIsDeclaration(global))
            LLVMSetLinkage(global, LLVMInternalLinkage);
    }
}

void tbc_lower_callable(const tbc_front_program *program, const tbc_front_function *function, const json_t *options)
{
    LLVMModuleRef module = program->module;
    tbc_drop_markers(module);
    tbc_erase_calls(module, "__tbc_constant_defined", NULL);
    tbc_lower_global_builtins(program);
    tbc_apply_options(module, options, function->stage);
    tbc_internalise(module);
    LLVMSetLinkage(function->value, LLVMExternalLinkage);
    tbc_run_passes(module, "globaldce", NULL);
    LLVMSetValueName2(function->value, TBC_CALLABLE_SYMBOL, strlen(TBC_CALLABLE_SYMBOL));
    tbc_define_behaviour(module);
    tbc_set_fast_math(program, options);
    tbc_keep_user_lines(module);
    tbc_stage_done(module, "callable");
}
