#include "compiler/reflect/reflect.h"
#include "base/diagnostic.h"
#include "compiler/operations/built_function.h"
#include "compiler/operations/operations.h"
#include "compiler/support/report.h"
#include "format/reflection.h"

static json_t *failure(const char *name, tbc_error_code code, const char *message, const tbc_diagnostic *diagnostics,
                       size_t count)
{
    tbc_text text = {0};
    tbc_diagnostics_render(&text, diagnostics, count);
    json_t *json = json_pack("{so si so}", "name", tbc_json_from_bytes(name), "code", code, "error",
                             tbc_json_from_bytes(count ? tbc_text_string(&text) : message));
    tbc_text_free(&text);
    return json;
}

static json_t *describe(const tbc_front_program *program, const tbc_front_function *function)
{
    if (!function->value) {
        size_t count = function->error == TBC_ERROR_COMPILE ? function->diagnostics.count : 0;
        return failure(function->name, function->error, function->message, function->diagnostics.items, count);
    }
    tbc_diagnostic mistake;
    const tbc_reflection *reflection = tbc_reflect(program, function, &mistake);
    return reflection ? tbc_reflection_to_json(reflection)
                      : failure(function->name, TBC_ERROR_COMPILE, NULL, &mistake, 1);
}

void tbc_operate_reflect(const tbc_bundle *request)
{
    const json_t *listed = json_object_get(request->json, "names");
    size_t count = json_array_size(listed);
    const char **names = TBC_NEW(const char *, count);
    for (size_t i = 0; i < count; i++)
        if (!(names[i] = tbc_json_string(json_array_get(listed, i))))
            tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler has a malformed name");
    json_t *functions = json_array();
    json_object_set_new(tbc_reply()->json, "functions", functions);
    if (!count)
        return;
    tbc_front_program program = tbc_front_build(tbc_front_open(tbc_required_part(request, "library")), names, count);
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(functions, describe(&program, &program.functions[i])) != 0)
            tbc_out_of_memory();
}
