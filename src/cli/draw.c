// tombac draw
#include <string.h>

#include "base/numbers.h"
#include "cli/array_file.h"
#include "cli/check.h"
#include "cli/job.h"
#include "cli/terminal.h"
#include "cli/times.h"
#include "tombac/drawing.h"

static const cli_option options[] = {
    {"--vertices", "N", "by default every index, or every row of the attributes"},
    {"--indices", "FILE", "of uint16 or uint32; all ones restarts a strip"},
    {"--indirect", "VALUE", "the draw's four or, with indices, five numbers, in a buffer"},
    {"--instances", "N", "by default 1"},
    {"--primitive", "KIND", "triangle, triangle-strip, line, line-strip or point"},
    {"--cull", "front|back", "clockwise is the front"},
    {"--depth", "COMPARE", "less, less-equal, ...; the depth is cleared to 1, and written"},
    {"--blend", "alpha|add", "by default a fragment replaces the pixel"},
    {"--check", NULL, "draw on the CPU, and report faults as 'check' does"},
    {"--repeat", "N", "time N runs from the same inputs"},
    {"--times", NULL, "show the device time of each dispatch and blit"},
    {0},
};

typedef struct job {
    cli_command *command;
    tbc_device *device;
    tbc_library *library;
    tbc_queue *queue;
    tbc_function *functions[2];
    tbc_drawing_desc desc;
    tbc_drawing *drawing;
    cli_inputs inputs;
    cli_outputs outputs;
    size_t repeat;
    tbc_command_buffer_desc commands_desc;
} job;

static bool read_options(job *j, tbc_error **err)
{
    static const char *const primitives[] = {"triangle", "triangle-strip", "line", "line-strip", "point", NULL};
    static const char *const culls[] = {"none", "front", "back", NULL}, *const blends[] = {"none", "alpha", "add",
                                                                                           NULL};
    static const char *const compares[] = {"none",    "never",     "less",          "equal",  "less-equal",
                                           "greater", "not-equal", "greater-equal", "always", NULL};
    const cli_command *command = j->command;
    int primitive = 0, cull = 0, depth = 0, blend = 0;
    if (cli_value(command, "--indirect") && (cli_value(command, "--vertices") || cli_value(command, "--instances")))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "--indirect holds the counts, so leave out --vertices and --instances");
    bool ok = cli_get_choice(command, "--primitive", primitives, &primitive, err) &&
              cli_get_choice(command, "--cull", culls, &cull, err) &&
              cli_get_choice(command, "--depth", compares, &depth, err) &&
              cli_get_choice(command, "--blend", blends, &blend, err);
    j->desc = (tbc_drawing_desc){.primitive = (tbc_primitive)primitive,
                                 .indices = cli_value(command, "--indices") ? "--indices" : NULL,
                                 .indirect = cli_value(command, "--indirect") ? "--indirect" : NULL,
                                 .cull = (tbc_cull_mode)cull,
                                 .depth = (tbc_compare)depth,
                                 .blend = (tbc_blend_mode)blend};
    j->commands_desc.time_commands = cli_times_wanted();
    return ok && cli_get_count(command, "--vertices", 1, &j->desc.count, err) &&
           cli_get_count(command, "--instances", 1, &j->desc.instance_count, err) &&
           cli_get_number(command, "--timeout", &j->commands_desc.timeout, err) &&
           cli_get_repeat(command, &j->repeat, err);
}

static bool compile(job *j, tbc_error **err)
{
    cli_command *command = j->command;
    cli_sources sources;
    if (!cli_sources_read(command, 2, &sources, err))
        return false;
    j->device = cli_value(command, "--check") ? cli_check_open(command, err)
                                              : tbc_device_open(cli_value(command, "--device"), err);
    j->library = j->device ? cli_library_create(command, &sources.desc, err) : NULL;
    for (size_t i = 0; j->library && i < TBC_COUNT(j->functions); i++) {
        const char *name = i < sources.names.count ? sources.names.items[i] : NULL;
        j->functions[i] =
            cli_function_create(command, j->library, name, i ? TBC_STAGE_FRAGMENT : TBC_STAGE_VERTEX, err);
        if (!j->functions[i])
            return false;
    }
    return j->library && (j->desc.vertex = tbc_bindings_create(j->device, j->functions[0], err)) &&
           (j->desc.fragment = tbc_bindings_create(j->device, j->functions[1], err)) &&
           (j->queue = tbc_queue_create(j->device, NULL, err));
}

static tbc_bindings *find_bindings(void *user, const char **name, tbc_error **err)
{
    const job *j = user;
    return tbc_drawing_find_bindings(j->desc.vertex, j->desc.fragment, name, err);
}

static bool bind_arguments(job *j, tbc_error **err)
{
    cli_command *command = j->command;
    size_t count = command->bindings.count;
    cli_pairs vertex = {cli_allocate(command, count, sizeof(cli_pair)), 0};
    cli_pairs fragment = {cli_allocate(command, count, sizeof(cli_pair)), 0};
    for (size_t i = 0; i < count; i++) {
        cli_pair pair = command->bindings.items[i];
        const tbc_bindings *owner = find_bindings(j, &pair.name, err);
        if (!owner)
            return false;
        cli_pairs *own = owner == j->desc.vertex ? &vertex : &fragment;
        own->items[own->count++] = pair;
    }
    return cli_inputs_set_all(command, &j->inputs, j->desc.vertex, vertex, err) &&
           cli_inputs_set_all(command, &j->inputs, j->desc.fragment, fragment, err);
}

// Indices keep 16 bits if they have them, since that decides which one restarts.
static tbc_scalar index_scalar(const char *value)
{
    cli_array_file file = {0};
    const char *colon = strrchr(value, ':');
    bool is_short = cli_file_kind_of(value) == CLI_FILE_NPY && cli_array_load(&file, value, CLI_FILE_NPY, NULL)
                        ? strcmp(file.array.dtype + 1, "u2") == 0
                        : colon && strcmp(colon, ":uint16") == 0;
    cli_array_close(&file);
    return is_short ? TBC_SCALAR_USHORT : TBC_SCALAR_UINT;
}

// A base vertex may be negative, so those numbers are signed.
static bool bind_extra(job *j, const char *option, tbc_error **err)
{
    if (!option)
        return true;
    cli_pair pair = {option, cli_value(j->command, option)};
    tbc_scalar scalar = option == j->desc.indices  ? index_scalar(pair.value)
                        : strstr(pair.value, ",-") ? TBC_SCALAR_INT
                                                   : TBC_SCALAR_UINT;
    return tbc_bindings_add_buffer(j->desc.vertex, option, scalar, err) &&
           cli_inputs_set(j->command, &j->inputs, j->desc.vertex, pair, err);
}

static bool draw_once(job *j, double *seconds, tbc_error **err)
{
    if (!cli_upload(j->queue, j->desc.vertex, err) || !cli_upload(j->queue, j->desc.fragment, err))
        return false;
    if (!j->drawing)
        j->drawing = tbc_drawing_create(&j->desc, err);
    tbc_command_buffer *commands = j->drawing ? tbc_command_buffer_create(j->queue, &j->commands_desc, err) : NULL;
    if (!commands)
        return false;
    tbc_drawing_encode(j->drawing, commands);
    bool ok = cli_submit(commands, seconds, err);
    tbc_command_buffer_release(commands);
    return ok;
}

static bool draw_and_report(job *j, tbc_error **err)
{
    cli_command *command = j->command;
    double *seconds = cli_allocate(command, j->repeat, sizeof *seconds);
    for (size_t i = 0; i < j->repeat; i++) {
        cli_progress(j->repeat > 1 ? "timing run" : "drawing", i + 1, j->repeat > 1 ? j->repeat : 0);
        if (!draw_once(j, &seconds[i], err))
            return false;
    }
    json_object_set_new(command->report, "vertex", cli_json_string(tbc_function_name(j->functions[0])));
    json_object_set_new(command->report, "fragment", cli_json_string(tbc_function_name(j->functions[1])));
    json_object_set_new(command->report, "device", json_string(tbc_device_get_info(j->device)->id));
    cli_report_times(command, seconds, j->repeat);
    return cli_outputs_save_step(command, &j->outputs, 0, err) && cli_outputs_finish(command, &j->outputs, err);
}

static bool run(cli_command *command, tbc_error **err)
{
    job j = {.command = command};
    bool ok = read_options(&j, err) && compile(&j, err) && bind_arguments(&j, err) &&
              bind_extra(&j, j.desc.indices, err) && bind_extra(&j, j.desc.indirect, err) &&
              cli_outputs_open(command, &j.outputs, find_bindings, &j, err);
    if (ok)
        ok = cli_value(command, "--check") ? cli_check_report(command, j.device, draw_and_report(&j, err), err)
                                           : draw_and_report(&j, err);
    tbc_queue_release(j.queue);
    tbc_drawing_release(j.drawing);
    tbc_bindings_release(j.desc.vertex);
    tbc_bindings_release(j.desc.fragment);
    cli_outputs_free(&j.outputs);
    cli_inputs_free(&j.inputs);
    tbc_function_release(j.functions[0]);
    tbc_function_release(j.functions[1]);
    tbc_library_release(j.library);
    tbc_device_release(j.device);
    return ok;
}

const cli_verb cli_draw_verb = {
    .name = "draw",
    .usage = "FILE... VERTEX FRAGMENT [NAME=VALUE]... [options]",
    .summary = "Run a render pass. Bind attributes as in.position=FILE.npy and targets as color0=zeros:640x360.",
    .options = {options, cli_constant_options, cli_output_options, cli_check_options, cli_device_options,
                cli_source_options},
    .takes_bindings = true,
    .run = run,
};
