// Builds functions of a library. An ordinary one comes from the library's bitcode; instantiations take a run of clang
// over just the declarations that they need.
#include "compiler/front/modules.h"
#include "compiler/front/rewrite/rewrite.h"
#include "compiler/support/report.h"
#include "format/protocol.h"

struct tbc_front_library {
    tbc_bundle bundle;
    tbc_sources *sources;
    tbc_map listed; // From names to their JSON.
};

typedef TBC_LIST(tbc_front_function *) function_list;

typedef struct unit_request {
    function_list ordinary, lazy;
} unit_request;

static void index_listed(tbc_front_library *library, const char *list, const char *suffix)
{
    size_t i;
    json_t *function;
    json_array_foreach (json_object_get(library->bundle.json, list), i, function) {
        const char *name = tbc_json_string(json_object_get(function, "name"));
        tbc_map_put(&library->listed, tbc_word_of(tbc_format("%s%s", name, suffix)), function);
    }
}

tbc_front_library *tbc_front_open(const tbc_part *library)
{
    tbc_front_library *opened = TBC_NEW(tbc_front_library, 1);
    if (!library || !tbc_bundle_decode(&opened->bundle, library->bytes, library->size, "library", NULL))
        tbc_give_up(TBC_ERROR_FILE, "the compiled library is damaged");
    opened->sources = tbc_sources_restore(tbc_bundle_find(&opened->bundle, "snapshot"));
    for (const tbc_part *part = opened->bundle.parts; part; part = part->next)
        if (tbc_starts_with(part->name, TBC_RENUMBERED_PART))
            tbc_report_source(part->name + strlen(TBC_RENUMBERED_PART), part->bytes, part->size);
    index_listed(opened, "functions", "");
    index_listed(opened, "templates", "<");
    return opened;
}

const json_t *tbc_front_options(const tbc_front_library *library)
{
    return library->sources->options;
}

static const tbc_part *bitcode_of(const tbc_front_library *library, size_t unit)
{
    return tbc_bundle_find(&library->bundle, tbc_format("bitcode %zu", unit));
}

static const json_t *unit_field(const tbc_front_library *library, size_t unit, const char *field)
{
    return json_object_get(json_array_get(json_object_get(library->bundle.json, "units"), unit), field);
}

static void fail(tbc_front_function *function, const tbc_diagnostic *diagnostics, size_t count)
{
    function->error = TBC_ERROR_COMPILE;
    for (size_t i = 0; i < count; i++) {
        TBC_PUSH(function->diagnostics, diagnostics[i]);
        if (!function->message && diagnostics[i].severity == TBC_SEVERITY_ERROR)
            function->message = diagnostics[i].message;
    }
}

static void route(const tbc_front_library *library, tbc_front_function *function, unit_request *requests)
{
    const char *name = function->name, *arguments = strchr(name, '<');
    const json_t *listed = tbc_map_get(&library->listed, tbc_word_of(name));
    if (!listed && arguments)
        listed = tbc_map_get(&library->listed, tbc_word_of(tbc_format("%.*s<", (int)strcspn(name, " <"), name)));
    if (!listed) {
        bool is_template = tbc_map_get(&library->listed, tbc_word_of(tbc_format("%s<", name)));
        function->error = TBC_ERROR_NOT_FOUND;
        function->message = is_template
                                ? tbc_format("'%s' is a template; give its arguments, as in '%s<float>'", name, name)
                                : tbc_format("the library has no function or template named '%s'", name);
        return;
    }
    function->stage = (tbc_stage)json_integer_value(json_object_get(listed, "stage"));
    const json_t *refusal = json_object_get(listed, "refusal");
    unit_request *request = &requests[json_integer_value(json_object_get(listed, "unit"))];
    if (refusal) {
        tbc_diagnostic *reason = tbc_diagnostics_from_json(refusal, TBC_NEW(tbc_arena, 1));
        fail(function, reason, 1);
    } else if (json_is_true(json_object_get(listed, "lazy"))) {
        TBC_PUSH(request->lazy, function);
    } else {
        TBC_PUSH(request->ordinary, function);
    }
}

// Appends an explicit instantiation of "square<float, 4>".
static void instantiate(tbc_unit *unit, const char *name, tbc_tokens *tail)
{
    tbc_source *file = TBC_NEW(tbc_source, 1);
    *file = (tbc_source){.path = "<function name>", .text = name, .size = strlen(name)};
    tbc_tokens written = tbc_lex(file, name, file->size);
    tbc_span expanded =
        tbc_expand_all(&unit->preprocessor->expander, (tbc_span){written.items, written.items + written.count - 1});
    size_t known = unit->errors.count;
    tbc_reject_words(unit, expanded);
    if (unit->errors.count > known)
        tbc_stop_at(written.items, "%s", unit->errors.items[known].message);
    tbc_rewrite_literals(expanded);
    tbc_select_named_in(unit, expanded);
    const char *text = tbc_rewritten(expanded), *annotation = tbc_quote(tbc_format(TBC_ENTRY_ANNOTATION "%s", name));
    tbc_token line = written.items[0];
    line.edits = NULL;
    tbc_rewrite(&line,
                tbc_format("template __attribute__((used, annotate(%s))) decltype(%s) %s;", annotation, text, text));
    TBC_PUSH(*tail, line);
}

static tbc_span select_functions(tbc_unit *unit, tbc_front_function **functions, size_t count)
{
    tbc_map declarations = {0};
    TBC_EACH (entry, unit->entries)
        if (!entry->is_template)
            tbc_map_put(&declarations, tbc_word_of(entry->name), entry->declaration);
    tbc_select_nothing(unit);
    tbc_tokens tail = {0};
    for (size_t i = 0; i < count; i++) {
        tbc_declaration *declaration = tbc_map_get(&declarations, tbc_word_of(functions[i]->name));
        if (declaration)
            tbc_select(unit, declaration);
        else
            instantiate(unit, functions[i]->name, &tail);
    }
    return (tbc_span){tail.items, tail.items ? tail.items + tail.count : NULL};
}

// An error in one must not fail the others, so a batch that fails is halved.
static void build_lazy(tbc_front_program *program, tbc_unit *unit, tbc_front_function **functions, size_t count)
{
    tbc_text bitcode = {0};
    tbc_diagnostics diagnostics = {0};
    if (tbc_unit_compile(unit, select_functions(unit, functions, count), &bitcode, &diagnostics)) {
        tbc_link_entries(program, bitcode.data, bitcode.size, functions, count);
    } else if (count == 1) {
        fail(functions[0], diagnostics.items, diagnostics.count);
    } else {
        build_lazy(program, unit, functions, count / 2);
        build_lazy(program, unit, functions + count / 2, count - count / 2);
    }
    tbc_text_free(&bitcode);
}

static void build_unit(tbc_front_library *library, tbc_front_program *program, size_t index,
                       const unit_request *request)
{
    const tbc_part *bitcode = bitcode_of(library, index);
    if (request->ordinary.count)
        tbc_link_entries(program, bitcode->bytes, bitcode->size, request->ordinary.items, request->ordinary.count);
    if (request->lazy.count) {
        tbc_unit *unit = tbc_unit_read(library->sources, library->sources->roots.items[index]);
        tbc_repeat_mends(unit, unit_field(library, index, "mends"));
        build_lazy(program, unit, request->lazy.items, request->lazy.count);
    }
}

static void add_math_regions(tbc_front_program *program, const json_t *regions)
{
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        TBC_PUSH(program->math_regions,
                 (tbc_front_math_region){.file = tbc_json_string(json_object_get(region, "file")),
                                         .first_line = (uint32_t)json_integer_value(json_object_get(region, "first")),
                                         .last_line = (uint32_t)json_integer_value(json_object_get(region, "last")),
                                         .math_mode = json_string_value(json_object_get(region, "math_mode")),
                                         .contract = json_string_value(json_object_get(region, "contract"))});
    }
}

static void link_other_files(const tbc_front_library *library, tbc_front_program *program)
{
    for (bool gained = true; gained;) {
        gained = false;
        for (size_t i = 0; i < library->sources->roots.count && tbc_lacks_definitions(program); i++)
            gained |= tbc_link_definitions(program, bitcode_of(library, i)->bytes, bitcode_of(library, i)->size);
    }
}

tbc_front_program tbc_front_build(tbc_front_library *library, const char *const *names, size_t count)
{
    size_t units = library->sources->roots.count;
    unit_request *requests = TBC_NEW(unit_request, units);
    tbc_front_program program = {.functions = TBC_NEW(tbc_front_function, count)};
    for (size_t i = 0; i < count; i++) {
        program.functions[i].name = names[i];
        route(library, &program.functions[i], requests);
    }
    for (size_t i = 0; i < units; i++) {
        build_unit(library, &program, i, &requests[i]);
        add_math_regions(&program, unit_field(library, i, "math_regions"));
    }
    if (program.module) {
        link_other_files(library, &program);
        tbc_finish_program(&program, count);
    }
    return program;
}
