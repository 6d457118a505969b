#include "cli/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "cli/terminal.h"
#include "cli/times.h"

const cli_option cli_device_options[] = {
    {"--device", "cpu|cuda[:N]", "by default TOMBAC_DEVICE, else a GPU if there is one"},
    {"--timeout", "SECONDS", "stop a kernel that runs longer"},
    {"--trace", "FILE", "write Chrome trace events, for Perfetto"},
    {"--seed", "N", "for random: values"},
    {0},
};

const cli_option cli_grid_options[] = {
    {"--threads", "XxYxZ", "the grid; by default the size of the first thing that the kernel writes"},
    {"--groups", "XxYxZ", "whole threadgroups instead"},
    {"--indirect", "VALUE", "the same, with the three counts in a buffer"},
    {"--group-size", "XxYxZ", "by default one that suits the device and the kernel"},
    {0},
};

const cli_option cli_step_options[] = {
    {"--steps", "N", "dispatch N times"},
    {"--swap", "A,B", "these trade places between steps"},
    {"--clear", "NAME", "zero this before each step"},
    {"--repeat", "N", "time N runs from the same inputs"},
    {"--times", NULL, "show the device time of each dispatch and blit"},
    {0},
};

// No argument of a function can have this name.
static const char indirect_name[] = "--indirect";

// Steps share a command buffer, up to this many and about this long, so that progress shows.
enum { MOST_STEPS_AT_ONCE = 1024, MOST_REPEATS = 10000000 };
static const double batch_seconds = 0.05;

static bool read_grid(cli_job *job, tbc_error **err)
{
    const cli_command *command = job->command;
    for (cli_dispatch kind = CLI_THREADS; kind <= CLI_INDIRECT; kind++) {
        const char *option = cli_grid_options[kind - CLI_THREADS].name;
        if (!cli_value(command, option))
            continue;
        if (job->dispatch)
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "give %s or %s, not both",
                            cli_grid_options[job->dispatch - CLI_THREADS].name, option);
        job->dispatch = kind;
        if (kind != CLI_INDIRECT && !cli_get_size(command, option, &job->grid, err))
            return false;
    }
    return true;
}

bool cli_get_repeat(const cli_command *command, size_t *repeat, tbc_error **err)
{
    *repeat = 1;
    return cli_get_count(command, "--repeat", 1, repeat, err) &&
           (*repeat <= MOST_REPEATS ||
            tbc_fail(err, TBC_ERROR_LIMIT, "--repeat is %zu; the limit is %d", *repeat, MOST_REPEATS));
}

static bool read_steps(cli_job *job, tbc_error **err)
{
    cli_command *command = job->command;
    cli_words swaps = cli_values(command, "--swap");
    job->swaps = (cli_pairs){cli_allocate(command, swaps.count, sizeof(cli_pair)), swaps.count};
    for (size_t i = 0; i < swaps.count; i++)
        if (!cli_split(command, "--swap", swaps.items[i], ',', &job->swaps.items[i], err))
            return false;
    job->clears = cli_values(command, "--clear");
    job->steps = 1;
    return cli_get_count(command, "--steps", 1, &job->steps, err) && cli_get_repeat(command, &job->repeat, err);
}

static bool read_options(cli_job *job, tbc_error **err)
{
    const cli_command *command = job->command;
    tbc_size *size = &job->group_size;
    job->commands_desc.time_commands = cli_times_wanted();
    if (!read_grid(job, err) || !read_steps(job, err) ||
        !cli_get_number(command, "--timeout", &job->commands_desc.timeout, err))
        return false;
    if (!cli_value(command, "--group-size"))
        return true;
    return cli_get_size(command, "--group-size", size, err) &&
           ((size->width && size->height && size->depth) ||
            tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "--group-size cannot have a side of 0"));
}

static bool compile(cli_job *job, tbc_error **err)
{
    cli_command *command = job->command;
    cli_sources sources;
    if (!cli_sources_read(command, 1, &sources, err))
        return false;
    if (!job->device && !(job->device = tbc_device_open(cli_value(command, "--device"), err)))
        return false;
    const char *name = sources.names.count ? sources.names.items[0] : NULL;
    return (job->library = cli_library_create(command, &sources.desc, err)) &&
           (job->function = cli_function_create(command, job->library, name, TBC_STAGE_KERNEL, err)) &&
           (job->pipeline = tbc_compute_pipeline_create(
                job->device, &(tbc_compute_pipeline_desc){.function = job->function}, err)) &&
           (job->queue = tbc_queue_create(job->device, NULL, err));
}

static bool bind(cli_job *job, tbc_error **err)
{
    cli_command *command = job->command;
    cli_pair indirect = {indirect_name, cli_value(command, "--indirect")};
    return (job->bindings = tbc_bindings_create(job->device, job->function, err)) &&
           cli_inputs_set_all(command, &job->inputs, job->bindings, command->bindings, err) &&
           (job->dispatch != CLI_INDIRECT ||
            (tbc_bindings_add_buffer(job->bindings, indirect_name, TBC_SCALAR_UINT, err) &&
             cli_inputs_set(command, &job->inputs, job->bindings, indirect, err)));
}

bool cli_job_open(cli_job *job, cli_command *command, tbc_error **err)
{
    job->command = command;
    return read_options(job, err) && compile(job, err) && bind(job, err) &&
           cli_outputs_open(command, &job->outputs, cli_only_bindings, job->bindings, err);
}

void cli_job_close(cli_job *job)
{
    tbc_queue_release(job->queue);
    tbc_bindings_release(job->bindings);
    cli_outputs_free(&job->outputs);
    cli_inputs_free(&job->inputs);
    tbc_compute_pipeline_release(job->pipeline);
    tbc_function_release(job->function);
    tbc_library_release(job->library);
    tbc_device_release(job->device);
    *job = (cli_job){0};
}

bool cli_submit(tbc_command_buffer *commands, double *seconds, tbc_error **err)
{
    tbc_command_buffer_commit(commands);
    bool ok = tbc_command_buffer_wait(commands, err);
    *seconds = tbc_command_buffer_end_time(commands) - tbc_command_buffer_start_time(commands);
    cli_times_add(commands);
    return ok;
}

bool cli_upload(tbc_queue *queue, tbc_bindings *bindings, tbc_error **err)
{
    tbc_command_buffer_desc desc = {.time_commands = cli_times_wanted(), .label = "inputs"};
    tbc_command_buffer *commands = tbc_command_buffer_create(queue, &desc, err);
    bool ok = commands && tbc_bindings_upload(bindings, commands, err) && cli_submit(commands, &(double){0}, err);
    tbc_command_buffer_release(commands);
    return ok;
}

static bool choose_sizes(cli_job *job, tbc_error **err)
{
    const char *source = "";
    if (job->dispatch == CLI_DEFAULT_THREADS) {
        if (!tbc_bindings_default_threads(job->bindings, &job->grid, &source, err))
            return cli_explain(err, "", "; give --threads or --groups");
        job->dispatch = CLI_THREADS;
        cli_say(TBC_SEVERITY_NOTE, "--threads %s, %s", cli_size_text(job->command, job->grid),
                *source ? cli_format(job->command, "the size of '%s'", source) : "since the kernel takes no position");
    }
    if (!job->group_size.width)
        job->group_size = job->dispatch == CLI_THREADS ? tbc_compute_pipeline_group_size(job->pipeline, job->grid)
                                                       : tbc_bindings_default_group_size(job->bindings, job->pipeline);
    return true;
}

static bool swap(const cli_job *job, tbc_error **err)
{
    for (size_t i = 0; i < job->swaps.count; i++)
        if (!tbc_bindings_swap(job->bindings, job->swaps.items[i].name, job->swaps.items[i].value, err))
            return false;
    return true;
}

// Swapping a pair twice changes nothing, but finds a mistake even when there is only one step.
static bool check_swaps(const cli_job *job, tbc_error **err)
{
    for (size_t i = 0; i < 2 * job->swaps.count; i++)
        if (!tbc_bindings_swap(job->bindings, job->swaps.items[i / 2].name, job->swaps.items[i / 2].value, err))
            return false;
    return true;
}

static bool encode_clears(const cli_job *job, tbc_command_buffer *commands, tbc_error **err)
{
    if (!job->clears.count)
        return true;
    bool ok = true;
    tbc_blit_encoder *encoder = tbc_blit_encoder_begin(commands, &(tbc_blit_encoder_desc){.label = "clear"});
    for (size_t i = 0; ok && i < job->clears.count; i++)
        ok = tbc_bindings_clear(job->bindings, job->clears.items[i], encoder, err);
    tbc_blit_encoder_end(encoder);
    return ok;
}

static void encode_dispatch(const cli_job *job, tbc_command_buffer *commands)
{
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, job->pipeline);
    tbc_bindings_encode(job->bindings, encoder);
    if (job->dispatch == CLI_THREADS) {
        tbc_compute_encoder_dispatch_threads(encoder, job->grid, job->group_size);
    } else if (job->dispatch == CLI_GROUPS) {
        tbc_compute_encoder_dispatch_threadgroups(encoder, job->grid, job->group_size);
    } else {
        const tbc_binding *counts = tbc_bindings_find(job->bindings, indirect_name, NULL);
        tbc_compute_encoder_dispatch_indirect(encoder, counts->buffer, counts->offset, job->group_size);
    }
    tbc_compute_encoder_end(encoder);
}

static bool run_steps(cli_job *job, size_t first, size_t count, double *seconds, tbc_error **err)
{
    tbc_command_buffer *commands = tbc_command_buffer_create(job->queue, &job->commands_desc, err);
    bool ok = commands;
    for (size_t step = first; ok && step < first + count; step++)
        if ((ok = (!step || swap(job, err)) && encode_clears(job, commands, err)))
            encode_dispatch(job, commands);
    ok = ok && cli_submit(commands, seconds, err);
    tbc_command_buffer_release(commands);
    return ok;
}

// Fills the bindings with their first contents, runs every step, and gives the device time of the steps.
static bool run_once(cli_job *job, double *seconds, tbc_error **err)
{
    if (!cli_upload(job->queue, job->bindings, err) || !choose_sizes(job, err) || !check_swaps(job, err))
        return false;
    bool singly = job->outputs.saves_steps || job->commands_desc.timeout > 0;
    *seconds = 0;
    for (size_t step = 0, batch = 1; step < job->steps;) {
        if (job->repeat == 1)
            cli_progress(job->steps > 1 ? "running step" : "running", step + 1, job->steps > 1 ? job->steps : 0);
        size_t count = TBC_MIN(batch, job->steps - step);
        double taken = 0;
        if (!run_steps(job, step, count, &taken, err) || !cli_outputs_save_step(job->command, &job->outputs, step, err))
            return false;
        *seconds += taken;
        step += count;
        if (!singly && taken < batch_seconds)
            batch = TBC_MIN(4 * batch, MOST_STEPS_AT_ONCE);
    }
    return true;
}

bool cli_job_run_and_report(cli_job *job, tbc_error **err)
{
    cli_command *command = job->command;
    double *seconds = cli_allocate(command, job->repeat, sizeof *seconds);
    for (size_t i = 0; i < job->repeat; i++) {
        if (job->repeat > 1)
            cli_progress("timing run", i + 1, job->repeat);
        if (!run_once(job, &seconds[i], err))
            return false;
    }
    json_object_set_new(command->report, "kernel", cli_json_string(tbc_function_name(job->function)));
    json_object_set_new(command->report, "device", json_string(tbc_device_get_info(job->device)->id));
    if (job->dispatch != CLI_INDIRECT)
        json_object_set_new(command->report, job->dispatch == CLI_THREADS ? "threads" : "groups",
                            cli_size_to_json(job->grid));
    json_object_set_new(command->report, "group_size", cli_size_to_json(job->group_size));
    cli_report_times(command, seconds, job->repeat);
    return cli_outputs_finish(command, &job->outputs, err);
}
