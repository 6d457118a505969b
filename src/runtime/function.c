// Functions: a library, a name and constants; and their machine code.
#include "runtime/archive.h"
#include "runtime/constants.h"
#include "runtime/library.h"
#include "runtime/object.h"
#include "runtime/targets.h"

static void destroy(void *object)
{
    tbc_function *function = object;
    tbc_bundle_free(&function->reply);
    tbc_bundle_free(&function->compiled);
    tbc_arena_free(&function->arena);
    json_decref(function->constants);
    pthread_mutex_destroy(&function->lock);
    tbc_release(function->library);
}

// Makes what the compiler reads as the function, unless that is done.
static bool lower(tbc_function *function, tbc_error **err)
{
    if (function->input.part)
        return true;
    tbc_request request = {.operation = "function", .subject = function->object.label, .expected = "function"};
    if (!tbc_library_input(function->library, &request.input, err))
        return false;
    request.fields = json_pack("{so so}", "name", tbc_json_from_bytes(function->object.label), "constants",
                               json_deep_copy(function->constants));
    if (!tbc_compiler_ask(request, &function->reply, err))
        return false;
    function->input = tbc_input_from(tbc_bundle_find(&function->reply, "function"));
    return true;
}

static bool lower_shared(tbc_function *function, tbc_error **err)
{
    pthread_mutex_lock(&function->lock);
    bool lowered = lower(function, err);
    pthread_mutex_unlock(&function->lock);
    return lowered;
}

static tbc_function *allocate(tbc_library *library, const char *name, tbc_error **err)
{
    tbc_function *function = tbc_object_create(sizeof *function, name, destroy, err);
    if (function) {
        pthread_mutex_init(&function->lock, NULL);
        function->library = tbc_retain(library);
    }
    return function;
}

static bool read_description(tbc_function *function, const json_t *json, tbc_error **err)
{
    function->reflection =
        tbc_archive_parse_reflection(function->library, json_object_get(json, "reflection"), &function->arena);
    return (function->reflection && tbc_traits_from_json(json_object_get(json, "traits"), &function->traits)) ||
           tbc_fail(err, TBC_ERROR_COMPILER, "the description of '%s' is malformed", function->object.label);
}

tbc_function *tbc_function_create(tbc_library *library, const char *name, const tbc_constants *constants,
                                  tbc_error **err)
{
    if (!tbc_library_check_name(library, name, err))
        return NULL;
    tbc_function *function = allocate(library, name, err);
    if (!function)
        return NULL;
    function->constants = tbc_constants_to_json(constants, err);
    if (!function->constants || !tbc_archive_resolve(function, err))
        return tbc_object_finish(function, false);
    return tbc_object_finish(
        function, (function->built || lower(function, err)) &&
                      read_description(function, function->built ? function->built : function->reply.json, err));
}

tbc_function *tbc_function_join(tbc_function *kernel, tbc_function *stage, const json_t *links, tbc_error **err)
{
    tbc_function *function = lower_shared(kernel, err) && lower_shared(stage, err)
                                 ? allocate(kernel->library, stage->object.label, err)
                                 : NULL;
    if (!function)
        return NULL;
    function->is_joined = true;
    tbc_part inner = {"stage", stage->input.part->bytes, stage->input.part->size, NULL};
    tbc_part outer = {"kernel", kernel->input.part->bytes, kernel->input.part->size, &inner};
    tbc_bundle both = {.json = json_object(), .parts = &outer};
    tbc_text bytes = {0};
    bool ok = tbc_bundle_encode(&both, &bytes, err);
    tbc_part part = {"functions", bytes.data, bytes.size, NULL};
    ok = ok &&
         tbc_compiler_ask(
             (tbc_request){"join", function->object.label, json_deep_copy(links), tbc_input_from(&part), "function"},
             &function->reply, err) &&
         read_description(function, function->reply.json, err);
    if (ok)
        function->input = tbc_input_from(tbc_bundle_find(&function->reply, "function"));
    json_decref(both.json);
    tbc_text_free(&bytes);
    return tbc_object_finish(function, ok);
}

TBC_DEFINE_REFERENCES(tbc_function)

const char *tbc_function_name(const tbc_function *function)
{
    return function ? function->object.label : "";
}

const tbc_reflection *tbc_function_reflection(const tbc_function *function)
{
    return function ? function->reflection : NULL;
}

bool tbc_function_check_memory(const tbc_function *function, tbc_error **err)
{
    return function->reflection->threadgroup_bytes <= TBC_MAX_THREADGROUP_BYTES ||
           tbc_fail(err, TBC_ERROR_LIMIT,
                    "kernel '%s' needs %zu bytes of threadgroup memory but Metal allows %d; shrink its threadgroup "
                    "arrays or move one into a device buffer",
                    function->object.label, function->reflection->threadgroup_bytes, TBC_MAX_THREADGROUP_BYTES);
}

bool tbc_function_code(tbc_function *function, const tbc_variant *variant, tbc_bundle *code, tbc_error **err)
{
    const tbc_part *stored = tbc_archive_code(function, variant);
    if (stored) {
        tbc_bundle_add(code, "code", stored->bytes, stored->size);
        return !code->arena.failed || tbc_fail_memory(err);
    }
    if (!lower_shared(function, err))
        return false;
    json_t *fields = json_pack("{so}", "variant", tbc_variant_to_json(variant));
    return tbc_compiler_ask((tbc_request){"kernel", function->object.label, fields, function->input, "code"}, code,
                            err);
}

// The part of `compiled` for a target. With `fresh`, adds it if it is missing.
static const tbc_part *keep_compiled(tbc_function *function, const char *target, const tbc_part *fresh)
{
    pthread_mutex_lock(&function->lock);
    if (fresh && !tbc_bundle_find(&function->compiled, target))
        tbc_bundle_add(&function->compiled, target, fresh->bytes, fresh->size);
    const tbc_part *kept = tbc_bundle_find(&function->compiled, target);
    pthread_mutex_unlock(&function->lock);
    return kept;
}

const void *tbc_function_compile_for(tbc_function *keeper, tbc_function *compiled, const char *target, size_t *size,
                                     tbc_error **err)
{
    tbc_variant variant;
    if (!tbc_require(compiled, "the function", err) || !tbc_variant_for_target(target, &variant, err))
        return NULL;
    const tbc_part *kept = keep_compiled(keeper, variant.target, NULL);
    tbc_bundle code = {0};
    if (!kept && tbc_function_code(compiled, &variant, &code, err)) {
        kept = keep_compiled(keeper, variant.target, tbc_bundle_find(&code, "code"));
        if (!kept)
            tbc_fail_memory(err);
    }
    tbc_bundle_free(&code);
    if (kept && size)
        *size = kept->size;
    return kept ? kept->bytes : NULL;
}

const void *tbc_function_compile(tbc_function *function, const char *target, size_t *size, tbc_error **err)
{
    return tbc_function_compile_for(function, function, target, size, err);
}
