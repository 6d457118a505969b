// Making a library from sources, and listing what it holds.
#include "runtime/library.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "base/numbers.h"
#include "runtime/archive.h"
#include "runtime/object.h"

enum { DEFAULT_LANGUAGE = 320 };

static const char *const math_modes[] = {"fast", "relaxed", "safe"};

static void destroy(void *object)
{
    tbc_library *library = object;
    tbc_bundle_free(&library->contents);
    tbc_bundle_free(&library->rebuilt);
    tbc_arena_free(&library->arena);
    pthread_mutex_destroy(&library->lock);
}

static bool check_strings(const char *const *strings, size_t count, const char *field, tbc_error **err)
{
    for (size_t i = 0; i < count; i++)
        if (!strings || !strings[i])
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the library has %zu %s, but number %zu is NULL", count,
                            field, i);
    return true;
}

static bool check_desc(const tbc_library_desc *desc, tbc_error **err)
{
    if (!desc->source && !desc->path_count && !desc->archive)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "a library needs `source`, or `paths` with `path_count`");
    if ((unsigned)desc->math_mode >= TBC_COUNT(math_modes))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the library has the unknown math mode %d", desc->math_mode);
    return check_strings(desc->paths, desc->path_count, "paths", err) &&
           check_strings(desc->include_directories, desc->include_directory_count, "include directories", err) &&
           check_strings(desc->defines, desc->define_count, "defines", err);
}

static json_t *string_list(const char *const *strings, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, tbc_json_from_bytes(strings[i]));
    return list;
}

static json_t *request_fields(const tbc_library_desc *desc, const char *source_name)
{
    json_t *sources = json_array();
    if (desc->source)
        json_array_append_new(sources,
                              json_pack("{so ss}", "name", tbc_json_from_bytes(source_name), "part", "source"));
    for (size_t i = 0; i < desc->path_count; i++)
        json_array_append_new(sources, json_pack("{so}", "path", tbc_json_from_bytes(desc->paths[i])));
    char *directory = getcwd(NULL, 0);
    json_t *fields =
        json_pack("{so so so si ss sb sb so}", "sources", sources, "include",
                  string_list(desc->include_directories, desc->include_directory_count), "define",
                  string_list(desc->defines, desc->define_count), "language",
                  desc->language_version ? desc->language_version : DEFAULT_LANGUAGE, "math_mode",
                  math_modes[desc->math_mode], "precise_functions", desc->precise_functions, "round_texture_writes",
                  desc->round_texture_writes, "directory", tbc_json_from_bytes(directory ? directory : "/"));
    free(directory);
    return fields;
}

static const char *source_name(const tbc_library_desc *desc)
{
    if (desc->archive)
        return "the built library";
    return !desc->source ? desc->paths[0] : desc->source_name ? desc->source_name : "program_source";
}

static bool compile(tbc_library *library, const tbc_library_desc *desc, tbc_error **err)
{
    tbc_part source = {.name = "source", .bytes = desc->source, .size = desc->source ? strlen(desc->source) : 0};
    tbc_request request = {
        .operation = "library",
        .subject = library->object.label,
        .fields = request_fields(desc, source_name(desc)),
        .input = desc->source ? tbc_input_from(&source) : (tbc_input){0},
        .expected = "library",
    };
    if (!tbc_compiler_ask(request, &library->contents, err))
        return false;
    library->input = tbc_input_from(tbc_bundle_find(&library->contents, "library"));
    return true;
}

static bool fill(tbc_library *library, const tbc_library_desc *desc, tbc_error **err)
{
    const char *built = desc->archive ? source_name(desc) : NULL;
    for (size_t i = 0; i < desc->path_count; i++)
        built = tbc_archive_is_path(desc->paths[i]) ? desc->paths[i] : built;
    if (!built)
        return compile(library, desc, err);
    if (desc->path_count + !!desc->source + !!desc->archive > 1)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' cannot be linked with anything else; build them together", built);
    if (desc->define_count)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' is already built, so '%s' cannot be defined; build it again", built, desc->defines[0]);
    return desc->archive ? tbc_archive_decode(library, desc->archive, desc->archive_size, err)
                         : tbc_archive_read(library, built, err);
}

static const json_t *list_of(const tbc_library *library, const char *key)
{
    return library ? json_object_get(library->contents.json, key) : NULL;
}

static const char **read_names(tbc_library *library, const char *key)
{
    const json_t *list = list_of(library, key);
    const char **names = tbc_arena_array(&library->arena, json_array_size(list), sizeof *names);
    for (size_t i = 0; names && i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *name =
            tbc_json_to_bytes(json_is_object(entry) ? json_object_get(entry, "name") : entry, &library->arena);
        names[i] = name ? name : "";
    }
    return names;
}

tbc_library *tbc_library_create_sized(const tbc_library_desc *given, size_t given_size, tbc_error **err)
{
    tbc_library_desc desc;
    if (!tbc_desc_read(&desc, sizeof desc, given, given_size, err) || !check_desc(&desc, err))
        return NULL;
    tbc_library *library =
        tbc_object_create(sizeof *library, desc.label ? desc.label : source_name(&desc), destroy, err);
    if (!library)
        return NULL;
    pthread_mutex_init(&library->lock, NULL);
    if (!fill(library, &desc, err))
        return tbc_object_finish(library, false);
    library->function_names = read_names(library, "functions");
    library->template_names = read_names(library, "templates");
    library->diagnostics = tbc_diagnostics_from_json(list_of(library, "diagnostics"), &library->arena);
    return tbc_object_finish(library, !library->arena.failed || tbc_fail_memory(err));
}

TBC_DEFINE_REFERENCES(tbc_library)

bool tbc_library_input_locked(tbc_library *library, tbc_input *input, tbc_error **err)
{
    if (!library->input.part) {
        tbc_request request = {"library", library->object.label, json_object(),
                               tbc_input_from(tbc_bundle_find(&library->contents, "snapshot")), "library"};
        if (!tbc_compiler_ask(request, &library->rebuilt, err))
            return false;
        library->input = tbc_input_from(tbc_bundle_find(&library->rebuilt, "library"));
    }
    *input = library->input;
    return true;
}

bool tbc_library_input(tbc_library *library, tbc_input *input, tbc_error **err)
{
    pthread_mutex_lock(&library->lock);
    bool ok = tbc_library_input_locked(library, input, err);
    pthread_mutex_unlock(&library->lock);
    return ok;
}

size_t tbc_library_function_count(const tbc_library *library)
{
    return json_array_size(list_of(library, "functions"));
}

const char *tbc_library_function_name(const tbc_library *library, size_t index)
{
    return index < tbc_library_function_count(library) ? library->function_names[index] : NULL;
}

tbc_stage tbc_library_function_stage(const tbc_library *library, size_t index)
{
    const json_t *stage = json_object_get(json_array_get(list_of(library, "functions"), index), "stage");
    return stage ? (tbc_stage)json_integer_value(stage) : TBC_STAGE_OTHER;
}

size_t tbc_library_template_count(const tbc_library *library)
{
    return json_array_size(list_of(library, "templates"));
}

const char *tbc_library_template_name(const tbc_library *library, size_t index)
{
    return index < tbc_library_template_count(library) ? library->template_names[index] : NULL;
}

size_t tbc_library_diagnostic_count(const tbc_library *library)
{
    return json_array_size(list_of(library, "diagnostics"));
}

const tbc_diagnostic *tbc_library_diagnostic(const tbc_library *library, size_t index)
{
    return index < tbc_library_diagnostic_count(library) ? &library->diagnostics[index] : NULL;
}

bool tbc_library_check_name(const tbc_library *library, const char *name, tbc_error **err)
{
    if (!tbc_require(library, "the library", err) || !tbc_require(name, "the function's name", err))
        return false;
    if (strchr(name, '<'))
        return true;
    for (size_t i = 0; i < tbc_library_function_count(library); i++)
        if (strcmp(library->function_names[i], name) == 0)
            return true;
    for (size_t i = 0; i < tbc_library_template_count(library); i++)
        if (strcmp(library->template_names[i], name) == 0)
            return tbc_fail(err, TBC_ERROR_NOT_FOUND, "'%s' is a template; give its arguments, as in '%s<float>'", name,
                            name);
    tbc_names names = {.wanted = name};
    for (size_t i = 0; i < tbc_library_function_count(library); i++)
        tbc_names_offer(&names, library->function_names[i]);
    return tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "'%s' has no function '%s'", library->object.label, name);
}
