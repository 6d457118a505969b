// The "library" operation. Its part "library" is a bundle of the snapshot, each file's bitcode without the explicit
// instantiations, and this JSON:
//   "functions", "templates"   [{"name", "stage", "unit", "lazy": needs clang, "refusal": diagnostics}]
//   "units"                    [{"mends", "math_regions"}], one for each source
//   "stdlib"                   a hash, so that what is cached under this library goes when the standard library changes
#include "base/file.h"
#include "base/hash.h"
#include "compiler/front/front.h"
#include "compiler/front/unit.h"
#include "compiler/support/report.h"
#include "format/protocol.h"

typedef struct builder {
    tbc_bundle library;
    tbc_map names; // To the tbc_entry that has each.
} builder;

static void report_all(const tbc_diagnostic *diagnostics, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tbc_report(diagnostics[i]);
}

static void claim_name(builder *to, tbc_unit *unit, tbc_entry *entry)
{
    const tbc_entry *earlier = tbc_map_get(&to->names, tbc_word_of(entry->name));
    tbc_map_put(&to->names, tbc_word_of(entry->name), entry);
    if (earlier)
        tbc_unit_error(unit, entry->where, "the library already has a function named '%s', at %s:%u", entry->name,
                       earlier->where->file->path, earlier->where->line);
}

static void list_entry(builder *to, tbc_unit *unit, tbc_entry *entry, size_t unit_index)
{
    json_t *name = tbc_json_from_bytes(entry->name);
    json_t *listed = json_pack("{so si sI sb}", "name", name, "stage", entry->stage, "unit", (json_int_t)unit_index,
                               "lazy", entry->is_template || entry->declaration->kind == TBC_DECLARE_INSTANTIATION);
    const tbc_token *feature = tbc_map_get(&unit->refusals, entry->declaration);
    if (feature || entry->stage == TBC_STAGE_OTHER) {
        const char *reason =
            tbc_format("'%s' is a visible or stitchable function, which Tombac cannot create; an entry "
                       "point can call it directly",
                       entry->name);
        tbc_diagnostic refusal =
            feature ? tbc_refusal(feature, entry->name) : tbc_diagnostic_at(entry->where, TBC_SEVERITY_ERROR, reason);
        json_object_set_new(listed, "refusal", tbc_diagnostics_to_json(&refusal, 1));
    }
    const char *list = entry->is_template ? "templates" : "functions";
    json_array_append_new(json_object_get(to->library.json, list), listed);
    json_array_append_new(json_object_get(tbc_reply()->json, list),
                          entry->is_template ? json_incref(name)
                                             : json_pack("{sO si}", "name", name, "stage", entry->stage));
    if (!entry->is_template)
        claim_name(to, unit, entry);
}

static void keep_renumbered_files(builder *to, const tbc_preprocessor *preprocessor)
{
    TBC_EACH (each, preprocessor->renumbered)
        tbc_bundle_add(&to->library, tbc_format(TBC_RENUMBERED_PART "%s", (*each)->path), (*each)->text, (*each)->size);
}

static void add_unit(builder *to, tbc_sources *sources, size_t index)
{
    tbc_unit *unit = tbc_unit_read(sources, sources->roots.items[index]);
    json_t *regions = tbc_math_regions(unit);
    keep_renumbered_files(to, unit->preprocessor);
    TBC_EACH (entry, unit->entries)
        list_entry(to, unit, entry, index);
    report_all(unit->preprocessor->warnings.items, unit->preprocessor->warnings.count);
    tbc_text bitcode = {0};
    tbc_select_all_but_instantiations(unit);
    if (!unit->errors.count)
        tbc_unit_compile(unit, (tbc_span){0}, &bitcode, &unit->errors);
    report_all(unit->errors.items, unit->errors.count);
    tbc_bundle_add(&to->library, tbc_format("bitcode %zu", index), bitcode.data, bitcode.size);
    tbc_text_free(&bitcode);
    json_array_append_new(json_object_get(to->library.json, "units"),
                          json_pack("{sO so}", "mends", unit->mends, "math_regions", regions));
}

static json_t *stdlib_version(void)
{
    tbc_text version = {0};
    tbc_file_read(tbc_format("%s/version", tbc_data_folder()), sizeof(tbc_hash), &version, NULL);
    return json_string(tbc_text_string(&version));
}

void tbc_front_make_library(const tbc_bundle *request)
{
    tbc_sources *sources = tbc_sources_open(request);
    builder to = {.library.json =
                      json_pack("{s[] s[] s[] so}", "functions", "templates", "units", "stdlib", stdlib_version())};
    json_object_set_new(tbc_reply()->json, "functions", json_array());
    json_object_set_new(tbc_reply()->json, "templates", json_array());
    json_object_set(tbc_reply()->json, "dependencies", sources->dependencies);
    for (size_t i = 0; i < sources->roots.count; i++)
        add_unit(&to, sources, i);
    tbc_add_bundle(&to.library, "snapshot", &sources->snapshot);
    tbc_add_bundle(tbc_reply(), "snapshot", &sources->snapshot);
    tbc_add_bundle(tbc_reply(), "library", &to.library);
}
