// tombac tune
#include "cli/candidates.h"
#include "cli/ranking.h"
#include "cli/terminal.h"

static const cli_option options[] = {
    {"--threads", "XxYxZ", "the grid; 4096/cells divides by a constant or macro, rounding up"},
    {"--groups", "XxYxZ", "whole threadgroups instead"},
    {"--group-size", "XxYxZ,...", "by default several that suit the kernel"},
    {"--constant", "NAME=A,B,...", "values to try; KERNEL and -D take lists too"},
    {"--variant", "'KERNEL options'", "a kernel with its own grid, lists and bindings; repeat it"},
    {"--exhaustive", NULL, "keep timing slow trials too"},
    {"--table", "FILE", "where the winner is kept; by default TOMBAC_TUNING, else the user's data folder"},
    {"--name", "NAME", "its name there; by default the first kernel's"},
    {"--problem", "XxYxZ", "its size there; by default the first grid, undivided"},
    {0},
};

typedef struct session {
    cli_command *command;
    tbc_queue *queue;
    cli_candidate *candidates;
    cli_outputs outputs;
    tbc_array **references; // For each of the first candidate's bindings that it writes, its result.
    tbc_tuner *tuner;
} session;

static bool restore(const tbc_trial *trial, tbc_command_buffer *commands, void *user, tbc_error **err)
{
    (void)user;
    return tbc_bindings_upload(((cli_candidate *)trial->user)->bindings, commands, err);
}

static bool encode(const tbc_trial *trial, tbc_compute_encoder *encoder, void *user, tbc_error **err)
{
    (void)user, (void)err;
    const cli_candidate *candidate = trial->user;
    tbc_bindings_encode(candidate->bindings, encoder);
    if (candidate->dispatch == CLI_GROUPS)
        tbc_compute_encoder_dispatch_threadgroups(encoder, candidate->grid, trial->choice->group_size);
    else
        tbc_compute_encoder_dispatch_threads(encoder, candidate->grid, trial->choice->group_size);
    return true;
}

static bool is_result(const tbc_binding *place)
{
    return place && place->required && (place->access & TBC_ACCESS_WRITE) && (place->buffer || place->texture);
}

// Only what the whole command binds: a variant's own bindings are its scratch space.
static bool take_references(session *tuning, tbc_error **err)
{
    cli_pairs names = tuning->command->bindings;
    tbc_bindings *bindings = tuning->candidates->bindings;
    bool any = false;
    for (size_t i = 0; i < names.count; i++) {
        if (!is_result(tbc_bindings_find(bindings, names.items[i].name, NULL)))
            continue;
        any = true;
        if (!(tuning->references[i] = tbc_bindings_read(bindings, names.items[i].name, 0, err)))
            return false;
    }
    return any || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                           "it writes none of the command's bindings, so there is nothing to compare");
}

static bool compare_with_first(const session *tuning, tbc_bindings *bindings, tbc_error **err)
{
    cli_pairs names = tuning->command->bindings;
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++) {
        if (!tuning->references[i])
            continue;
        tbc_array *result = tbc_bindings_read(bindings, names.items[i].name, 0, err);
        ok = result &&
             (tbc_array_compare(result, tuning->references[i], tuning->outputs.tolerance, err) ||
              cli_explain(err, cli_format(tuning->command, "'%s' is not as in the first trial: ", names.items[i].name),
                          ""));
        tbc_array_release(result);
    }
    return ok;
}

static bool verify(const tbc_trial *trial, void *user, tbc_error **err)
{
    session *tuning = user;
    const tbc_trial *first = tbc_tuner_trial(tuning->tuner, 0);
    tbc_bindings *bindings = ((cli_candidate *)trial->user)->bindings;
    if (cli_value(tuning->command, "--expect"))
        return cli_outputs_compare(tuning->command, &tuning->outputs, bindings, err);
    if (trial == first)
        return take_references(tuning, err);
    return first->correct ? compare_with_first(tuning, bindings, err)
                          : tbc_fail(err, TBC_ERROR_MISMATCH, "there is no first trial to compare it with");
}

static void show_progress(const tbc_trial *trial, size_t index, size_t round, void *user)
{
    (void)trial;
    cli_progress(round ? "timing trial" : "checking trial", index + 1, tbc_tuner_trial_count(((session *)user)->tuner));
}

static bool open_session(session *tuning, tbc_error **err)
{
    cli_command *command = tuning->command;
    tbc_tuner_desc desc = {.encode = encode,
                           .restore = restore,
                           .verify = verify,
                           .progress = show_progress,
                           .user = tuning,
                           .exhaustive = cli_value(command, "--exhaustive") != NULL};
    tbc_device *device = tbc_device_open(cli_value(command, "--device"), err);
    tuning->queue = device ? tbc_queue_create(device, NULL, err) : NULL;
    tbc_device_release(device);
    bool ok = tuning->queue && cli_get_number(command, "--timeout", &desc.timeout, err) &&
              cli_candidates_make(command, tuning->queue, &tuning->candidates, err) &&
              cli_get_size(command, "--problem", &tuning->candidates->problem, err) &&
              cli_outputs_open(command, &tuning->outputs, cli_only_bindings, tuning->candidates->bindings, err) &&
              (tuning->tuner = tbc_tuner_create(tuning->queue, &desc, err));
    for (cli_candidate *each = tuning->candidates; ok && each; each = each->next) {
        tbc_candidate_desc candidate = {each->function, each->group_sizes, each->group_size_count, each, each->defines};
        ok = tbc_tuner_add(tuning->tuner, &candidate, err);
    }
    return ok;
}

// A table that the user did not ask for may be out of reach without spoiling the run.
static bool keep_winner(const session *tuning, const tbc_trial *best, tbc_error **err)
{
    const char *table = cli_value(tuning->command, "--table"), *name = cli_value(tuning->command, "--name");
    tbc_error *error = NULL;
    if (tbc_tuning_save(table, name ? name : tbc_function_name(tuning->candidates->function),
                        tuning->candidates->problem, best, &error))
        return true;
    if (!table)
        cli_say(TBC_SEVERITY_WARNING, "the winner is not kept: %s", tbc_error_message(error));
    tbc_fail_with(table ? err : NULL, error);
    return !table;
}

static bool save_results(const session *tuning, const tbc_trial *best, tbc_error **err)
{
    if (!cli_value(tuning->command, "--save") && !cli_value(tuning->command, "--print"))
        return true;
    const cli_candidate *winner = best->user;
    tbc_run_desc desc = {.group_size = best->choice->group_size};
    *(winner->dispatch == CLI_GROUPS ? &desc.groups : &desc.threads) = winner->grid;
    cli_outputs outputs = {0};
    bool ok = cli_outputs_open(tuning->command, &outputs, cli_only_bindings, winner->bindings, err) &&
              tbc_bindings_run(winner->bindings, tuning->queue, best->pipeline, &desc, err) &&
              cli_outputs_finish(tuning->command, &outputs, err);
    cli_outputs_free(&outputs);
    return ok;
}

static bool tune(cli_command *command, tbc_error **err)
{
    session tuning = {.command = command,
                      .references = cli_allocate(command, command->bindings.count, sizeof(tbc_array *))};
    bool ok = open_session(&tuning, err);
    if (ok) {
        cli_progress("checking trial", 0, tbc_tuner_trial_count(tuning.tuner));
        const tbc_trial *best = tbc_tuner_run(tuning.tuner, err);
        cli_report_ranking(command, tuning.tuner, best);
        ok = best && keep_winner(&tuning, best, err) && save_results(&tuning, best, err);
    }
    for (size_t i = 0; i < command->bindings.count; i++)
        tbc_array_release(tuning.references[i]);
    tbc_tuner_release(tuning.tuner);
    cli_outputs_free(&tuning.outputs);
    cli_candidates_free(tuning.candidates);
    tbc_queue_release(tuning.queue);
    return ok;
}

const cli_verb cli_tune_verb = {
    .name = "tune",
    .usage = "FILE... [KERNEL,...] [NAME=VALUE]... [options]",
    .summary = "Find the fastest variant that gives the right result.",
    .options = {options, cli_output_options, cli_device_options, cli_source_options},
    .takes_bindings = true,
    .run = tune,
};
