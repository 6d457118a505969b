#include "runtime/archive.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "format/reflection.h"
#include "runtime/constants.h"
#include "runtime/targets.h"

static const size_t LARGEST_ARCHIVE = (size_t)4 << 30;

bool tbc_archive_is_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension + 1, TBC_ARCHIVE_FORMAT) == 0;
}

static bool has_string(const json_t *object, const char *key, const char *wanted)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string && strcmp(string, wanted) == 0;
}

bool tbc_archive_decode(tbc_library *library, const void *bytes, size_t size, tbc_error **err)
{
    const char *name = library->object.label;
    if (!tbc_bundle_decode(&library->contents, bytes, size, name, err))
        return false;
    const json_t *json = library->contents.json;
    if (!has_string(json, "format", TBC_ARCHIVE_FORMAT) || !tbc_bundle_find(&library->contents, "snapshot"))
        return tbc_fail(err, TBC_ERROR_FILE, "%s is not a .tbclib", name);
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    if (version > TBC_ARCHIVE_VERSION)
        return tbc_fail(err, TBC_ERROR_UNSUPPORTED,
                        "%s has format version %lld, but Tombac %s reads up to %d; use a later release", name, version,
                        TBC_VERSION, TBC_ARCHIVE_VERSION);
    library->prebuilt =
        has_string(json, "release", TBC_VERSION) && json_integer_value(json_object_get(json, "abi")) == TBC_ABI_VERSION;
    return true;
}

bool tbc_archive_read(tbc_library *library, const char *path, tbc_error **err)
{
    tbc_text bytes = {0};
    bool ok =
        tbc_file_read(path, LARGEST_ARCHIVE, &bytes, err) && tbc_archive_decode(library, bytes.data, bytes.size, err);
    tbc_text_free(&bytes);
    return ok;
}

json_t *tbc_archive_entry(const json_t *archive, const char *name)
{
    json_t *wanted = tbc_json_from_bytes(name), *found = NULL;
    const json_t *lists[] = {json_object_get(archive, "functions"), json_object_get(archive, "instances")};
    for (size_t k = 0; k < 2; k++)
        for (size_t i = 0; !found && i < json_array_size(lists[k]); i++)
            if (json_equal(json_object_get(json_array_get(lists[k], i), "name"), wanted))
                found = json_array_get(lists[k], i);
    json_decref(wanted);
    return found;
}

static const json_t *stored(const tbc_library *library, const char *name, const char *key)
{
    return library->prebuilt ? json_object_get(tbc_archive_entry(library->contents.json, name), key) : NULL;
}

const json_t *tbc_archive_reflection(const tbc_library *library, const char *name)
{
    return stored(library, name, "reflection");
}

static json_t *defaults_of(const tbc_library *library)
{
    return json_object_get(library->contents.json, "constants");
}

const tbc_reflection *tbc_archive_parse_reflection(const tbc_library *library, const json_t *json, tbc_arena *arena)
{
    const tbc_reflection *reflection = tbc_reflection_from_json(json, arena);
    for (size_t i = 0; reflection && i < reflection->constant_count; i++)
        if (tbc_constants_find(defaults_of(library), reflection->constants[i]))
            ((tbc_constant_info *)reflection->constants[i])->required = false;
    return reflection;
}

static const json_t *built_with(const json_t *built, const json_t *constants)
{
    for (size_t i = 0; i < json_array_size(built); i++)
        if (json_equal(json_object_get(json_array_get(built, i), "constants"), constants))
            return json_array_get(built, i);
    return NULL;
}

bool tbc_archive_resolve(tbc_function *function, tbc_error **err)
{
    tbc_library *library = function->library;
    const json_t *built = stored(library, function->object.label, "built");
    function->built = built_with(built, function->constants);
    if (function->built || (!json_array_size(built) && !json_array_size(defaults_of(library))))
        return true;
    const tbc_reflection *open = tbc_library_reflect(library, function->object.label, err);
    if (!open)
        return false;
    json_t *all = tbc_constants_join(defaults_of(library), function->constants);
    json_t *reached = all ? tbc_constants_reached(all, open) : NULL;
    json_decref(all);
    json_decref(function->constants);
    function->constants = reached;
    function->built = built_with(built, reached);
    return reached || tbc_fail_memory(err);
}

// The function's highest-ranking code that runs on `target`, and its variant. `exactly`, if given, is the one wanted.
static const json_t *best_code(const tbc_function *function, const char *target, const tbc_variant *exactly,
                               tbc_variant *variant)
{
    const json_t *list = json_object_get(function->built, "code"), *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        tbc_variant offered;
        if (!tbc_variant_from_json(json_object_get(json_array_get(list, i), "variant"), &offered))
            continue;
        const int rank = tbc_target_rank(offered.target);
        const bool was_cuda = tbc_variant_is_cuda(&offered);
        memcpy(offered.target, target, sizeof offered.target);
        if (was_cuda == tbc_variant_is_cuda(&offered) && rank <= tbc_target_rank(target) && rank > best_rank &&
            (!exactly || memcmp(&offered, exactly, sizeof offered) == 0)) {
            best = json_array_get(list, i);
            best_rank = rank;
            *variant = offered;
        }
    }
    return best;
}

const tbc_part *tbc_archive_code(const tbc_function *function, const tbc_variant *variant)
{
    tbc_variant same;
    const char *part = json_string_value(json_object_get(best_code(function, variant->target, variant, &same), "part"));
    return part ? tbc_bundle_find(&function->library->contents, part) : NULL;
}

tbc_variant tbc_archive_variant(const tbc_function *function, const tbc_device *device)
{
    tbc_variant variant = {0};
    best_code(function, device->target, NULL, &variant);
    return variant;
}
