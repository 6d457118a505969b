#include "cli/ranking.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numeric.h"
#include "cli/candidates.h"
#include "cli/terminal.h"

static json_t *component_to_json(tbc_scalar scalar, double value)
{
    if (scalar == TBC_SCALAR_BOOL)
        return json_boolean(value != 0);
    if (!tbc_numbers[scalar].floating && fabs(value) < (double)INT64_MAX)
        return json_integer((json_int_t)value);
    return isfinite(value) ? json_real(strtod(tbc_number_format(scalar, value).text, NULL)) : json_null();
}

static json_t *constants_to_json(const tbc_constants *constants)
{
    json_t *object = json_object();
    for (size_t i = 0; tbc_constants_name(constants, i); i++) {
        const char *name = tbc_constants_name(constants, i);
        json_t *components = json_array();
        for (uint32_t k = 0; k == 0 || !isnan(tbc_constants_value(constants, name, k)); k++)
            json_array_append_new(components, component_to_json(tbc_constants_scalar(constants, name),
                                                                tbc_constants_value(constants, name, k)));
        json_object_set(object, name, json_array_size(components) > 1 ? components : json_array_get(components, 0));
        json_decref(components);
    }
    return object;
}

static json_t *trial_to_json(const tbc_trial *trial)
{
    const cli_candidate *candidate = trial->user;
    const tbc_choice *choice = trial->choice;
    return json_pack("{so so so so so so sI sb so*}", "kernel", cli_json_string(choice->kernel), "constants",
                     constants_to_json(choice->constants), "defines", cli_json_string(candidate->defines), "group_size",
                     cli_size_to_json(choice->group_size), candidate->dispatch == CLI_GROUPS ? "groups" : "threads",
                     cli_size_to_json(candidate->grid), "seconds",
                     trial->runs ? json_real(trial->seconds) : json_null(), "runs", (json_int_t)trial->runs, "correct",
                     trial->correct, "message", trial->error ? cli_json_string(tbc_error_message(trial->error)) : NULL);
}

// As the words that `tombac run` takes.
static const char *describe(cli_command *command, const tbc_trial *trial)
{
    cli_candidate *candidate = trial->user;
    const char *text =
        cli_format(command, "%s%s%s", trial->choice->kernel, *candidate->defines ? " " : "", candidate->defines);
    cli_words constants = cli_values(&candidate->command, "--constant");
    for (size_t i = 0; i < constants.count; i++)
        text = cli_format(command, "%s --constant %s", text, constants.items[i]);
    return cli_format(command, "%s %s %s --group-size %s", text,
                      candidate->dispatch == CLI_GROUPS ? "--groups" : "--threads",
                      cli_size_text(command, candidate->grid), cli_size_text(command, trial->choice->group_size));
}

static int better_first(const void *left, const void *right)
{
    const tbc_trial *a = *(const tbc_trial *const *)left, *b = *(const tbc_trial *const *)right;
    return a->correct != b->correct ? b->correct - a->correct : (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

static void print_table(cli_command *command, const tbc_tuner *tuner, const tbc_trial *best)
{
    size_t count = tbc_tuner_trial_count(tuner);
    const tbc_trial **trials = cli_allocate(command, count, sizeof(tbc_trial *));
    for (size_t i = 0; i < count; i++)
        trials[i] = tbc_tuner_trial(tuner, i);
    qsort(trials, count, sizeof(tbc_trial *), better_first);
    printf("%4s %10s %7s %5s  %s\n", "rank", "time", "ratio", "runs", "trial");
    for (size_t i = 0; i < count; i++) {
        const tbc_trial *trial = trials[i];
        const char *message = tbc_error_message(trial->error);
        if (trial->correct)
            printf("%4zu %10s %7.2f %5zu  %s\n", i + 1, cli_seconds_text(command, trial->seconds),
                   trial->seconds / best->seconds, trial->runs, describe(command, trial));
        else
            printf("%4s %10s %7s %5zu  %s\n%31s%.*s\n", "-", trial->runs ? "wrong" : "failed", "", trial->runs,
                   describe(command, trial), "", (int)strcspn(message, "\n"), message);
    }
}

void cli_report_ranking(cli_command *command, const tbc_tuner *tuner, const tbc_trial *best)
{
    cli_progress_end();
    if (!command->report) {
        if (best)
            print_table(command, tuner, best);
        return;
    }
    json_t *trials = json_array();
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++)
        json_array_append_new(trials, trial_to_json(tbc_tuner_trial(tuner, i)));
    json_object_set_new(command->report, "trials", trials);
    json_object_set_new(command->report, "best", best ? trial_to_json(best) : json_null());
}
