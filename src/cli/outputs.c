#include "cli/outputs.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numeric.h"
#include "cli/array_file.h"
#include "cli/inputs.h"
#include "cli/terminal.h"

const cli_option cli_output_options[] = {
    {"--save", "NAME=FILE", "write .npy, .png or raw bytes; f%03d.png saves every step"},
    {"--print", "NAME", "show the values"},
    {"--expect", "NAME=FILE", "compare, and exit with 1 on a mismatch"},
    {"--rtol", "R", "the relative tolerance; by default 1e-5, and 0 for integers"},
    {"--atol", "A", "the absolute tolerance; by default 1e-6, and 0 for integers"},
    {0},
};

typedef enum action { SAVE, PRINT, EXPECT, ACTION_COUNT } action;

typedef struct cli_output {
    action action;
    const char *title; // The name as the user wrote it.
    const char *name, *path;
    tbc_bindings *bindings;
    const char *step_mark; // Where "%d" or "%03d" stands in the path.
    cli_array_file expected;
} cli_output;

tbc_bindings *cli_only_bindings(void *bindings, const char **name, tbc_error **err)
{
    return tbc_bindings_find(bindings, *name, err) ? bindings : NULL;
}

static const char *find_step_mark(const char *path)
{
    for (const char *mark = path; (mark = strchr(mark, '%')); mark++) {
        size_t digits = strspn(mark + 1, "0123456789");
        if (mark[1 + digits] == 'd' && (digits < 2 || (digits < 4 && mark[1] == '0')))
            return mark;
    }
    return NULL;
}

static const char *path_of_step(cli_command *command, const cli_output *output, size_t step)
{
    char *end;
    if (!output->step_mark)
        return output->path;
    int width = (int)strtol(output->step_mark + 1, &end, 10);
    return cli_format(command, "%.*s%0*zu%s", (int)(output->step_mark - output->path), output->path, width, step,
                      end + 1);
}

static bool check_destination(cli_command *command, cli_output *output, tbc_error **err)
{
    output->step_mark = find_step_mark(output->path);
    const char *path = path_of_step(command, output, 0);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (cli_file_kind_of(path) == CLI_FILE_JPEG)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "cannot save '%s' as a JPEG; use .png, which loses nothing",
                        path);
    if (!*path || (exists && S_ISDIR(status.st_mode)))
        return tbc_fail(err, TBC_ERROR_FILE, "cannot write '%s': it is not a file's name", path);
    return access(exists ? path : dirname(cli_format(command, "%s", path)), W_OK) == 0 ||
           tbc_fail(err, TBC_ERROR_FILE, "cannot write '%s': %m", path);
}

static bool check_name(const cli_output *output, const char *option, tbc_error **err)
{
    const tbc_binding *place = tbc_bindings_find(output->bindings, output->name, err);
    if (!place)
        return false;
    if (place->kind == TBC_BINDING_SAMPLER || place->kind == TBC_BINDING_THREADGROUP)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s takes a buffer or texture, and '%s' is neither", option,
                        output->title);
    if (place->kind == TBC_BINDING_BUFFER && cli_count_steps(output->name) > cli_count_steps(place->name))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s takes '%s' as a whole, not its part '%s'", option,
                        place->name, output->title);
    return place->bound ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' needs a value before %s can use it, such as %s=zeros:%s",
                    output->title, option, output->title, place->type->kind == TBC_TYPE_TEXTURE ? "WxH" : "N");
}

static bool open_output(cli_command *command, cli_output *output, cli_pair option, cli_bindings_finder *find,
                        void *user, tbc_error **err)
{
    cli_pair pair = {option.value, NULL};
    if (output->action != PRINT && !cli_split(command, option.name, option.value, '=', &pair, err))
        return false;
    output->title = output->name = pair.name;
    output->path = pair.value;
    if (!(output->bindings = find(user, &output->name, err)) || !check_name(output, option.name, err))
        return false;
    if (output->action == EXPECT)
        return cli_array_load(&output->expected, output->path, cli_file_kind_of(output->path), err);
    return output->action == PRINT || check_destination(command, output, err);
}

bool cli_outputs_open(cli_command *command, cli_outputs *outputs, cli_bindings_finder *find, void *user,
                      tbc_error **err)
{
    outputs->items = cli_allocate(command, command->options.count, sizeof *outputs->items);
    for (size_t i = 0; i < command->options.count; i++) {
        cli_pair option = command->options.items[i];
        action kind = SAVE;
        while (kind < ACTION_COUNT && strcmp(option.name, cli_output_options[kind].name) != 0)
            kind++;
        if (kind == ACTION_COUNT)
            continue;
        cli_output *output = &outputs->items[outputs->count++];
        output->action = kind;
        if (!open_output(command, output, option, find, user, err))
            return false;
        outputs->saves_steps |= output->step_mark != NULL;
    }
    if (!cli_value(command, "--rtol") && !cli_value(command, "--atol"))
        return true;
    outputs->tolerance = cli_allocate(command, 1, sizeof *outputs->tolerance);
    *outputs->tolerance = (tbc_tolerance){TBC_DEFAULT_TOLERANCE, TBC_DEFAULT_TOLERANCE};
    return cli_get_number(command, "--rtol", &outputs->tolerance->relative, err) &&
           cli_get_number(command, "--atol", &outputs->tolerance->absolute, err);
}

static tbc_array *read_for(const cli_output *output, tbc_bindings *bindings, tbc_error **err)
{
    cli_file_kind kind = cli_file_kind_of(output->path);
    uint32_t flags = cli_is_picture(kind) ? TBC_BIND_PICTURE : kind == CLI_FILE_RAW ? TBC_BIND_RAW : 0;
    return tbc_bindings_read(bindings, output->name, flags, err);
}

static bool save(const cli_output *output, const char *path, tbc_error **err)
{
    tbc_array *array = read_for(output, output->bindings, err);
    bool ok = array && cli_array_save(array, path, err);
    tbc_array_release(array);
    return ok;
}

bool cli_outputs_save_step(cli_command *command, const cli_outputs *outputs, size_t step, tbc_error **err)
{
    for (const cli_output *output = outputs->items; output < outputs->items + outputs->count; output++)
        if (output->step_mark && !save(output, path_of_step(command, output, step), err))
            return false;
    return true;
}

// A raw file has no dtype, so it takes that of the result when the sizes agree, and the tolerances then apply.
static bool compare_raw(const cli_output *output, tbc_bindings *bindings, const tbc_array *bytes,
                        const tbc_tolerance *tolerance, tbc_error **err)
{
    tbc_array *typed = tbc_bindings_read(bindings, output->name, 0, err);
    size_t length;
    bool ok = typed && tbc_array_measure(typed, &length, err);
    if (ok && length == output->expected.shape[0]) {
        tbc_array want = *typed;
        want.data = output->expected.array.data;
        ok = tbc_array_compare(typed, &want, tolerance, err);
    } else if (ok) {
        ok = tbc_array_compare(bytes, &output->expected.array, NULL, err) || cli_explain(err, "as bytes, ", "");
    }
    tbc_array_release(typed);
    return ok;
}

// Structs with bfloat or bit-fields read by value. A file may instead have them as they lie, with fields of its own.
static bool compare_array(const cli_output *output, tbc_bindings *bindings, const tbc_array *got,
                          const tbc_tolerance *tolerance, tbc_error **err)
{
    const tbc_array *want = &output->expected.array;
    const tbc_binding *binding = tbc_bindings_find(bindings, output->name, NULL);
    size_t got_length, want_length;
    if (!tbc_array_measure(got, &got_length, err) || !tbc_array_measure(want, &want_length, err))
        return false;
    bool are_structs = strpbrk(got->dtype, "[{") && strpbrk(want->dtype, "[{") && binding;
    if (!are_structs || got_length == want_length || want_length != binding->length || want->strides)
        return tbc_array_compare(got, want, tolerance, err);
    tbc_array *bytes = tbc_bindings_read(bindings, output->name, TBC_BIND_RAW, err);
    tbc_array as_they_lie = *want;
    as_they_lie.data = bytes ? bytes->data : NULL;
    bool ok = bytes && tbc_array_compare(&as_they_lie, want, tolerance, err);
    tbc_array_release(bytes);
    return ok;
}

static bool compare_picture(const tbc_array *got, const tbc_array *want, const tbc_tolerance *tolerance,
                            tbc_error **err)
{
    cli_array_file picture = {0};
    bool ok = cli_picture_from_array(&picture, got, 8 * (int)tbc_numbers[tbc_number_of_dtype(want->dtype)].size, err);
    if (ok && memcmp(picture.shape, want->shape, 2 * sizeof(size_t)) != 0)
        ok = tbc_fail(err, TBC_ERROR_MISMATCH, "it is %zux%zu, but %zux%zu is expected", picture.shape[1],
                      picture.shape[0], want->shape[1], want->shape[0]);
    ok = ok && tbc_array_compare(&picture.array, want, tolerance, err);
    cli_array_close(&picture);
    return ok;
}

static bool compare(const cli_output *output, tbc_bindings *bindings, const tbc_tolerance *tolerance, tbc_error **err)
{
    bindings = bindings ? bindings : output->bindings;
    cli_file_kind kind = cli_file_kind_of(output->path);
    tbc_array *got = read_for(output, bindings, err);
    bool ok = got && (kind == CLI_FILE_RAW   ? compare_raw(output, bindings, got, tolerance, err)
                      : cli_is_picture(kind) ? compare_picture(got, &output->expected.array, tolerance, err)
                                             : compare_array(output, bindings, got, tolerance, err));
    tbc_array_release(got);
    return ok;
}

bool cli_outputs_compare(cli_command *command, const cli_outputs *outputs, tbc_bindings *bindings, tbc_error **err)
{
    const char *mismatches = "";
    for (const cli_output *output = outputs->items; output < outputs->items + outputs->count; output++) {
        tbc_error *error = NULL;
        if (output->action != EXPECT || compare(output, bindings, outputs->tolerance, &error))
            continue;
        if (tbc_error_get_code(error) != TBC_ERROR_MISMATCH)
            return tbc_fail_with(err, error);
        mismatches = cli_format(command, "%s%s'%s' does not match '%s': %s", mismatches, *mismatches ? "\n" : "",
                                output->title, output->path, tbc_error_message(error));
        tbc_error_release(error);
    }
    return !*mismatches || tbc_fail(err, TBC_ERROR_MISMATCH, "%s", mismatches);
}

static bool print(cli_command *command, const cli_output *output, tbc_error **err)
{
    tbc_array *array = tbc_bindings_read(output->bindings, output->name, 0, err);
    cli_progress_end();
    bool ok = array && cli_print_array(command, output->title, array, cli_values(command, "--print").count > 1, err);
    tbc_array_release(array);
    return ok;
}

bool cli_outputs_finish(cli_command *command, const cli_outputs *outputs, tbc_error **err)
{
    for (const cli_output *output = outputs->items; output < outputs->items + outputs->count; output++) {
        cli_progress("saving", 0, 0);
        if (output->action == SAVE && !output->step_mark && !save(output, output->path, err))
            return false;
        if (output->action == PRINT && !print(command, output, err))
            return false;
    }
    cli_progress("comparing", 0, 0);
    return cli_outputs_compare(command, outputs, NULL, err);
}

void cli_outputs_free(cli_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        cli_array_close(&outputs->items[i].expected);
    *outputs = (cli_outputs){0};
}
