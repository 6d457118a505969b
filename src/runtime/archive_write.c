// Writing a .tbclib, whose layout is in docs/formats.md.
#include <string.h>

#include "base/file.h"
#include "format/reflection.h"
#include "runtime/archive.h"
#include "runtime/constants.h"
#include "runtime/object.h"
#include "runtime/targets.h"

enum { MAX_TARGETS = 32 };

typedef struct writer {
    tbc_library *library;
    tbc_archive_desc desc;
    tbc_variant variants[MAX_TARGETS];
    size_t variant_count;
    json_t *constants;
    tbc_bundle archive;
} writer;

static bool add_target(writer *out, const char *target, tbc_error **err)
{
    tbc_variant variant;
    if (!tbc_variant_for_target(target, &variant, err))
        return false;
    for (size_t i = 0; i < out->variant_count; i++)
        if (strcmp(out->variants[i].target, variant.target) == 0)
            return true;
    if (out->variant_count == MAX_TARGETS)
        return tbc_fail(err, TBC_ERROR_LIMIT, "a .tbclib takes at most %d targets", MAX_TARGETS);
    out->variants[out->variant_count++] = variant;
    return true;
}

static bool add_family(writer *out, const char *name, tbc_error **err)
{
    if (name && strcmp(name, "cpu") == 0)
        return add_target(out, "avx512", err) && add_target(out, "avx2", err) && add_target(out, "x86-64", err);
    if (name && strcmp(name, "cuda") == 0) // The second has more of the tensor cores' instructions.
        return add_target(out, "sm_75", err) && add_target(out, "sm_80", err);
    return add_target(out, name, err);
}

static bool choose_targets(writer *out, tbc_error **err)
{
    if (!out->desc.target_count)
        return add_family(out, "cpu", err) && add_family(out, "cuda", err);
    bool ok = tbc_require(out->desc.targets, "the list of targets", err);
    for (size_t i = 0; ok && i < out->desc.target_count; i++)
        ok = add_family(out, out->desc.targets[i], err);
    return ok;
}

// Parts are named by their contents, so equal code is stored once.
static bool add_code(writer *out, tbc_function *function, const tbc_variant *variant, json_t *list, tbc_error **err)
{
    tbc_bundle reply = {0};
    bool ok = tbc_function_code(function, variant, &reply, err);
    if (ok) {
        tbc_input code = tbc_input_from(tbc_bundle_find(&reply, "code"));
        if (!tbc_bundle_find(&out->archive, code.hash.hex))
            tbc_bundle_add(&out->archive, code.hash.hex, code.part->bytes, code.part->size);
        json_t *entry = json_pack("{so ss}", "variant", tbc_variant_to_json(variant), "part", code.hash.hex);
        ok = json_array_append_new(list, entry) == 0 || tbc_fail_memory(err);
    }
    tbc_bundle_free(&reply);
    return ok;
}

// TBC_ERROR_INVALID_STATE stands for a function that is left to be compiled when it is used.
static bool can_build(const tbc_reflection *open, const json_t *values, tbc_error **err)
{
    if (open->stage != TBC_STAGE_KERNEL)
        return tbc_fail(err, TBC_ERROR_INVALID_STATE, "it is not a kernel");
    for (size_t i = 0; i < open->constant_count; i++)
        if (open->constants[i]->required && !tbc_constants_find(values, open->constants[i]))
            return tbc_fail(err, TBC_ERROR_INVALID_STATE, "its constant '%s' is left open", open->constants[i]->name);
    return true;
}

static bool add_built(writer *out, json_t *entry, tbc_specialised kernel, json_t *constants, tbc_error **err)
{
    json_t *code = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < kernel.variant_count; i++)
        ok = add_code(out, kernel.function, &kernel.variants[i], code, err);
    if (ok) {
        json_t *built = json_pack("{sO so so sO}", "constants", constants, "reflection",
                                  tbc_reflection_to_json(kernel.function->reflection), "traits",
                                  tbc_traits_to_json(&kernel.function->traits), "code", code);
        ok = json_array_append_new(json_object_get(entry, "built"), built) == 0 || tbc_fail_memory(err);
    }
    json_decref(code);
    return ok;
}

static bool build(writer *out, const char *name, const json_t *values, json_t *entry, tbc_error **err)
{
    const tbc_reflection *open = tbc_library_reflect(out->library, name, err);
    if (!open || !can_build(open, values, err))
        return false;
    json_t *reached = tbc_constants_reached(values, open);
    tbc_constants *constants = tbc_constants_from_json(reached);
    tbc_function *function = tbc_function_create(out->library, name, constants, err);
    bool ok = function && tbc_function_check_memory(function, err) &&
              add_built(out, entry, (tbc_specialised){function, out->variants, out->variant_count}, reached, err);
    tbc_release(function);
    tbc_release(constants);
    json_decref(reached);
    return ok;
}

static json_t *add_entry(writer *out, const char *list, const char *name, tbc_stage stage, json_t *reflection,
                         tbc_error **err)
{
    json_t *entry = json_pack("{so si sO* s[]}", "name", tbc_json_from_bytes(name), "stage", stage, "reflection",
                              reflection, "built");
    if (json_array_append_new(json_object_get(out->archive.json, list), entry) == 0)
        return entry;
    tbc_fail_memory(err);
    return NULL;
}

static json_t *describe(tbc_library *library, const char *const *names, size_t count, tbc_error **err)
{
    pthread_mutex_lock(&library->lock);
    json_t *reflections = tbc_library_describe_locked(library, names, count, err);
    pthread_mutex_unlock(&library->lock);
    return reflections;
}

static bool add_function(writer *out, size_t index, json_t *reflection, tbc_error **err)
{
    const char *name = tbc_library_function_name(out->library, index);
    tbc_stage stage = tbc_library_function_stage(out->library, index);
    json_t *entry = add_entry(out, "functions", name, stage, reflection, err);
    if (!entry)
        return false;
    tbc_error *why_not = NULL;
    bool built = build(out, name, out->constants, entry, &why_not);
    tbc_error_code code = tbc_error_get_code(why_not);
    bool refused = code == TBC_ERROR_COMPILE || code == TBC_ERROR_UNSUPPORTED || code == TBC_ERROR_LIMIT;
    if (!built && code != TBC_ERROR_INVALID_STATE && !(refused && (out->desc.keep_going || stage == TBC_STAGE_OTHER)))
        return tbc_fail_with(err, why_not);
    if (out->desc.progress)
        out->desc.progress(name, why_not, out->desc.user);
    tbc_error_release(why_not);
    return true;
}

static bool add_functions(writer *out, tbc_error **err)
{
    tbc_library *library = out->library;
    size_t count = tbc_library_function_count(library);
    if (!count)
        return true;
    json_t *reflections = describe(library, library->function_names, count, err);
    bool ok = reflections && tbc_library_reflect_all(library, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_function(out, i, json_array_get(reflections, i), err);
    json_decref(reflections);
    return ok;
}

static bool add_extra(writer *out, const tbc_function *function, tbc_error **err)
{
    if (!function || function->library != out->library)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the archive's function '%s' is not of its library",
                        tbc_function_name(function));
    const char *name = function->object.label;
    json_t *entry = tbc_archive_entry(out->archive.json, name);
    json_t *reflections = entry ? NULL : describe(out->library, &name, 1, err);
    if (reflections)
        entry = add_entry(out, "instances", name, function->reflection->stage, json_array_get(reflections, 0), err);
    json_t *values = tbc_constants_join(out->constants, function->constants);
    bool ok = entry && (values || tbc_fail_memory(err)) && build(out, name, values, entry, err);
    json_decref(values);
    json_decref(reflections);
    return ok;
}

static bool add_extras(writer *out, tbc_error **err)
{
    bool ok = !out->desc.function_count || tbc_require(out->desc.functions, "the archive's list of functions", err);
    for (size_t i = 0; ok && i < out->desc.function_count; i++)
        ok = add_extra(out, out->desc.functions[i], err);
    return ok;
}

// A library that is itself built keeps its defaults, under the new ones.
static bool begin(writer *out, tbc_error **err)
{
    const tbc_bundle *contents = &out->library->contents;
    const tbc_part *snapshot = tbc_bundle_find(contents, "snapshot");
    if (!snapshot)
        return tbc_fail(err, TBC_ERROR_COMPILER, "the compiler kept no sources of '%s'", out->library->object.label);
    json_t *given = tbc_constants_to_json(out->desc.constants, err);
    if (!given)
        return false;
    out->constants = tbc_constants_join(json_object_get(contents->json, "constants"), given);
    out->archive.json =
        json_pack("{ss si ss si s[] s[] so* sO}", "format", TBC_ARCHIVE_FORMAT, "version", TBC_ARCHIVE_VERSION,
                  "release", TBC_VERSION, "abi", TBC_ABI_VERSION, "functions", "instances", "templates",
                  json_deep_copy(json_object_get(contents->json, "templates")), "constants", out->constants);
    json_decref(given);
    tbc_bundle_add(&out->archive, "snapshot", snapshot->bytes, snapshot->size);
    return out->archive.json || tbc_fail_memory(err);
}

static bool finish(writer *out, bool ok, const char *path, tbc_error **err)
{
    tbc_text bytes = {0};
    ok = ok && tbc_bundle_encode(&out->archive, &bytes, err) && tbc_file_replace(path, bytes.data, bytes.size, err);
    tbc_text_free(&bytes);
    tbc_bundle_free(&out->archive);
    json_decref(out->constants);
    return ok;
}

bool tbc_library_write_archive_sized(tbc_library *library, const char *path, const tbc_archive_desc *given,
                                     size_t given_size, tbc_error **err)
{
    writer out = {.library = library};
    bool ok = tbc_require(library, "the library", err) && tbc_require(path, "the archive's path", err) &&
              tbc_desc_read(&out.desc, sizeof out.desc, given, given_size, err) && choose_targets(&out, err) &&
              begin(&out, err) && add_functions(&out, err) && add_extras(&out, err);
    return finish(&out, ok, path, err);
}

bool tbc_archive_write_specialised(tbc_library *library, const char *path, const tbc_specialised *kernels, size_t count,
                                   tbc_error **err)
{
    writer out = {.library = library};
    bool ok = begin(&out, err);
    for (const tbc_specialised *kernel = kernels; ok && kernel < kernels + count; kernel++) {
        const char *name = kernel->function->object.label;
        json_t *entry = tbc_archive_entry(out.archive.json, name);
        entry = entry ? entry : add_entry(&out, "functions", name, TBC_STAGE_KERNEL, NULL, err);
        ok = entry && add_built(&out, entry, *kernel, kernel->function->constants, err);
    }
    return finish(&out, ok, path, err);
}
