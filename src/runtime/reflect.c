// Describing a library's functions before their constants are set.
#include <string.h>

#include "runtime/archive.h"
#include "runtime/library.h"
#include "runtime/object.h"

struct tbc_described {
    tbc_described *next;
    const char *name;
    const tbc_reflection *reflection; // Or else:
    const char *refusal;
    tbc_error_code code;
};

static const tbc_described *find(const tbc_library *library, const char *name)
{
    const tbc_described *described = library->described;
    while (described && strcmp(described->name, name) != 0)
        described = described->next;
    return described;
}

static bool remember(tbc_library *library, const char *name, const json_t *json, tbc_error **err)
{
    tbc_described *described = tbc_arena_array(&library->arena, 1, sizeof *described);
    if (!described)
        return tbc_fail_memory(err);
    described->name = tbc_arena_string(&library->arena, name);
    described->refusal = tbc_json_to_bytes(json_object_get(json, "error"), &library->arena);
    described->code = (tbc_error_code)json_integer_value(json_object_get(json, "code"));
    described->reflection = described->refusal ? NULL : tbc_archive_parse_reflection(library, json, &library->arena);
    if (library->arena.failed)
        return tbc_fail_memory(err);
    if (!described->refusal && !described->reflection)
        return tbc_fail(err, TBC_ERROR_COMPILER, "the description of '%s' is malformed", name);
    described->next = library->described;
    library->described = described;
    return true;
}

json_t *tbc_library_describe_locked(tbc_library *library, const char *const *names, size_t count, tbc_error **err)
{
    tbc_request request = {.operation = "reflect", .subject = count == 1 ? names[0] : library->object.label};
    if (!tbc_library_input_locked(library, &request.input, err))
        return NULL;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, tbc_json_from_bytes(names[i]));
    request.fields = json_pack("{so}", "names", list);
    tbc_bundle reply = {0};
    json_t *functions =
        tbc_compiler_ask(request, &reply, err) ? json_incref(json_object_get(reply.json, "functions")) : NULL;
    tbc_bundle_free(&reply);
    if (!functions)
        tbc_fail(err, TBC_ERROR_COMPILER, "the compiler described nothing of '%s'", library->object.label);
    return functions;
}

static bool describe(tbc_library *library, const char *const *names, size_t count, tbc_error **err)
{
    bool stored = tbc_archive_reflection(library, names[0]) != NULL;
    json_t *fresh = stored ? NULL : tbc_library_describe_locked(library, names, count, err);
    bool ok = stored || fresh;
    for (size_t i = 0; ok && i < count; i++)
        ok = remember(library, names[i], stored ? tbc_archive_reflection(library, names[i]) : json_array_get(fresh, i),
                      err);
    json_decref(fresh);
    return ok;
}

const tbc_reflection *tbc_library_reflect(tbc_library *library, const char *name, tbc_error **err)
{
    if (!tbc_library_check_name(library, name, err))
        return NULL;
    pthread_mutex_lock(&library->lock);
    const tbc_described *described = find(library, name);
    if (!described && describe(library, &name, 1, err))
        described = library->described;
    pthread_mutex_unlock(&library->lock);
    if (described && described->refusal)
        tbc_fail(err, described->code, "%s", described->refusal);
    return described ? described->reflection : NULL;
}

bool tbc_library_reflect_all(tbc_library *library, tbc_error **err)
{
    if (!tbc_require(library, "the library", err))
        return false;
    size_t count = tbc_library_function_count(library);
    pthread_mutex_lock(&library->lock);
    bool ok = !count || library->all_described || describe(library, library->function_names, count, err);
    library->all_described = ok;
    pthread_mutex_unlock(&library->lock);
    return ok;
}
