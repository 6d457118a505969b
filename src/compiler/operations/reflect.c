#include "compiler/reflect/reflect.h"
#include "base/diagnostic.h"
#include "base/spawn.h"
#include "compiler/operations/built_function.h"
#include "compiler/operations/operations.h"
#include "compiler/support/ir.h"
#include "compiler/support/report.h"
#include "format/protocol.h"
#include "format/reflection.h"

enum { TRIAL_SECONDS = 60 };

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

// Whether it reaches recursion or a call through a pointer. `verdicts` remembers the functions seen.
static bool has_doubtful_calls(LLVMValueRef function, tbc_map *verdicts)
{
    static char sound, doubtful;
    if (!tbc_map_get(verdicts, function)) {
        tbc_map_put(verdicts, function, &doubtful); // So it is, if it is met again on the way down.
        TBC_EACH_BLOCK (block, function)
            TBC_EACH_INSTRUCTION (call, block)
                if (LLVMIsACallInst(call) && (!tbc_callee(call) || has_doubtful_calls(tbc_callee(call), verdicts)))
                    return true;
        tbc_map_put(verdicts, function, &sound);
    }
    return tbc_map_get(verdicts, function) == &doubtful;
}

// Only building a function shows whether such calls go away. A refusal ends the process, so another one builds it.
static json_t *refusal_when_built(const tbc_part *library, const char *name)
{
    tbc_bundle request = {.json = json_pack("{si ss so}", "version", TBC_PROTOCOL_VERSION, "operation", "function",
                                            "name", tbc_json_from_bytes(name))},
               reply = {0};
    tbc_bundle_add(&request, "library", library->bytes, library->size);
    tbc_text input = {0};
    if (!tbc_bundle_encode(&request, &input, NULL))
        tbc_out_of_memory();
    tbc_spawn trial = {(const char *[]){"/proc/self/exe", NULL}, input.data, input.size, .timeout = TRIAL_SECONDS,
                       .tied = true};
    bool answered =
        tbc_spawn_run(&trial, NULL) && tbc_bundle_decode(&reply, trial.output.data, trial.output.size, name, NULL);
    tbc_bundle_free(&request);
    tbc_text_free(&input);
    const json_t *code = json_object_get(json_object_get(reply.json, "error"), "code");
    if (!answered || json_integer_value(code) != TBC_ERROR_COMPILE)
        return NULL;
    const json_t *diagnostics = json_object_get(reply.json, "diagnostics");
    return failure(name, TBC_ERROR_COMPILE, "", tbc_diagnostics_from_json(diagnostics, &reply.arena),
                   json_array_size(diagnostics));
}

static json_t *describe(const tbc_part *library, const tbc_front_program *program, const tbc_front_function *function)
{
    if (!function->value) {
        size_t count = function->error == TBC_ERROR_COMPILE ? function->diagnostics.count : 0;
        return failure(function->name, function->error, function->message, function->diagnostics.items, count);
    }
    tbc_diagnostic mistake;
    const tbc_reflection *reflection = tbc_reflect(program, function, &mistake);
    if (!reflection)
        return failure(function->name, TBC_ERROR_COMPILE, NULL, &mistake, 1);
    static tbc_map verdicts;
    // With function constants, the answer may depend on their values.
    bool needs_trial =
        !function->error && !reflection->constant_count && has_doubtful_calls(function->value, &verdicts);
    json_t *refusal = needs_trial ? refusal_when_built(library, function->name) : NULL;
    return refusal ? refusal : tbc_reflection_to_json(reflection);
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
    const tbc_part *library = tbc_required_part(request, "library");
    tbc_front_program program = tbc_front_build(tbc_front_open(library), names, count);
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(functions, describe(library, &program, &program.functions[i])) != 0)
            tbc_out_of_memory();
}
