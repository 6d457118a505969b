// tombac build
#include <string.h>

#include "base/names.h"
#include "cli/array_file.h"
#include "cli/function.h"
#include "cli/report.h"
#include "cli/sources.h"
#include "cli/terminal.h"

static const cli_option options[] = {
    {"-o", "OUT.tbclib", "the library to write"},
    {"--for", "cpu,cuda", "the devices to build for, or targets such as avx2 and sm_90; by default both"},
    {"--keep-going", NULL, "leave out the code of kernels that do not compile"},
    {0},
};

typedef struct tally {
    size_t done, total, built;
    json_t *left;
} tally;

static void note_progress(const char *function, const tbc_error *why_not, void *user)
{
    tally *counts = user;
    cli_progress("building function", ++counts->done, counts->total);
    counts->built += !why_not;
    if (!why_not)
        return;
    json_array_append_new(counts->left, json_pack("{so so}", "function", cli_json_string(function), "message",
                                                  cli_json_string(tbc_error_message(why_not))));
    if (tbc_error_get_code(why_not) == TBC_ERROR_INVALID_STATE)
        cli_say(TBC_SEVERITY_NOTE, "'%s' will need the compiler where it runs: %s", function,
                tbc_error_message(why_not));
    else
        cli_say(TBC_SEVERITY_WARNING, "'%s' is left out:\n%s", function, tbc_error_message(why_not));
}

// A constant's type is known only from a function that uses it.
static bool add_constant(cli_command *command, tbc_library *library, const char *text, tbc_constants *constants,
                         tbc_error **err)
{
    cli_pair pair;
    if (!cli_split(command, "--constant", text, '=', &pair, err))
        return false;
    tbc_names names = {.wanted = pair.name};
    cli_words offered = {0};
    for (size_t i = 0; i < tbc_library_function_count(library); i++) {
        const tbc_reflection *reflection = tbc_library_reflect(library, tbc_library_function_name(library, i), NULL);
        for (size_t k = 0; reflection && k < reflection->constant_count; k++) {
            const tbc_constant_info *constant = reflection->constants[k];
            if (strcmp(pair.name, constant->name) == 0 ||
                strcmp(pair.name, cli_format(command, "%u", constant->index)) == 0) {
                tbc_names_free(&names);
                return tbc_constants_set_text(constants, constant, pair.value, err);
            }
            if (!cli_words_contain(offered, constant->name)) {
                cli_words_add(command, &offered, constant->name);
                tbc_names_offer(&names, constant->name);
            }
        }
    }
    return tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "no function uses a constant '%s'", pair.name);
}

static bool write_archive(cli_command *command, tbc_library *library, const char *path, tbc_error **err)
{
    cli_words texts = cli_values(command, "--constant"), lists = cli_values(command, "--for"), targets = {0};
    for (size_t i = 0; i < lists.count; i++)
        cli_words_add_list(command, &targets, lists.items[i], ",");
    tally counts = {.total = tbc_library_function_count(library), .left = json_array()};
    tbc_constants *constants = tbc_constants_create();
    cli_progress("describing functions", 0, 0);
    bool ok = tbc_library_reflect_all(library, err);
    for (size_t i = 0; ok && i < texts.count; i++)
        ok = add_constant(command, library, texts.items[i], constants, err);
    tbc_archive_desc desc = {.targets = targets.items,
                             .target_count = targets.count,
                             .constants = constants,
                             .keep_going = cli_value(command, "--keep-going") != NULL,
                             .progress = note_progress,
                             .user = &counts};
    ok = ok && tbc_library_write_archive(library, path, &desc, err);
    if (ok) {
        json_object_update_new(command->report, json_pack("{so sI sI sO}", "file", cli_json_string(path), "functions",
                                                          (json_int_t)counts.total, "functions_built",
                                                          (json_int_t)counts.built, "not_built", counts.left));
        cli_say(TBC_SEVERITY_NOTE, "%s has machine code for %zu of its %zu functions", path, counts.built,
                counts.total);
    }
    json_decref(counts.left);
    tbc_constants_release(constants);
    return ok;
}

static bool build(cli_command *command, tbc_error **err)
{
    const char *path = cli_value(command, "-o");
    if (!path || !cli_has_extension(path, ".tbclib")) // Also keeps a slip from replacing a source file.
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'build' needs -o with a name that ends in .tbclib");
    cli_sources sources;
    tbc_library *library =
        cli_sources_read(command, 0, &sources, err) ? cli_library_create(command, &sources.desc, err) : NULL;
    bool ok = library && write_archive(command, library, path, err);
    tbc_library_release(library);
    return ok;
}

const cli_verb cli_build_verb = {
    .name = "build",
    .usage = "FILE... -o OUT.tbclib [options]",
    .summary = "Compile ahead of time, into a library that runs with no compiler.",
    .options = {options, cli_constant_options, cli_source_options},
    .run = build,
};
