#include <string.h>

#include "compiler/instrument/instrument.h"
#include "compiler/lower/passes.h"
#include "compiler/reflect/markers.h"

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
    tbc_mark_declarations(module);
    tbc_keep_user_lines(module);
    tbc_stage_done(module, "callable");
}
