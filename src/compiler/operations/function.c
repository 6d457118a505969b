#include "compiler/lower/lower.h"
#include "compiler/operations/built_function.h"
#include "compiler/operations/operations.h"
#include "compiler/reflect/reflect.h"
#include "compiler/support/ir.h"
#include "compiler/support/report.h"

static tbc_front_program build(tbc_front_library *library, const char *name)
{
    tbc_front_program program = tbc_front_build(library, &name, 1);
    const tbc_front_function *function = program.functions;
    TBC_EACH (diagnostic, function->diagnostics)
        tbc_report(*diagnostic);
    if (function->error)
        tbc_give_up(function->error, "%s", function->message ? function->message : "the source has errors");
    tbc_stage_done(program.module, "front");
    return program;
}

static tbc_reflection *reflect(const tbc_front_program *program)
{
    tbc_diagnostic mistake;
    tbc_reflection *reflection = tbc_reflect(program, program->functions, &mistake);
    if (reflection)
        return reflection;
    tbc_report(mistake);
    tbc_send_reply();
}

void tbc_operate_function(const tbc_bundle *request)
{
    const char *name = tbc_json_string(json_object_get(request->json, "name"));
    if (!name)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler names no function");
    tbc_front_library *library = tbc_front_open(tbc_required_part(request, "library"));
    const json_t *options = tbc_front_options(library);
    LLVMContextSetDiscardValueNames(LLVMGetGlobalContext(), true); // They only cost time.
    tbc_front_program program = build(library, name);
    tbc_apply_constants(&program, json_object_get(request->json, "constants"), options);
    tbc_reflection *reflection = reflect(&program);
    tbc_lower_callable(&program, program.functions, options);
    tbc_reply_function(program.module, reflection);
}
