// Finds the verb, runs it, and turns the outcome into messages, JSON and an exit status.
#include <stdio.h>
#include <string.h>

#include "base/diagnostic.h"
#include "base/names.h"
#include "cli/command.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/times.h"

static cli_status status_of(const tbc_error *error)
{
    switch (tbc_error_get_code(error)) {
    case TBC_ERROR_INVALID_ARGUMENT:
    case TBC_ERROR_INVALID_STATE:
    case TBC_ERROR_NOT_FOUND:
    case TBC_ERROR_LIMIT:
    case TBC_ERROR_FILE:
    case TBC_ERROR_OUT_OF_MEMORY: return CLI_BAD_INPUT;
    case TBC_ERROR_UNSUPPORTED:
    case TBC_ERROR_COMPILE:
    case TBC_ERROR_COMPILER: return CLI_COMPILE_ERROR;
    case TBC_ERROR_CHECK:
    case TBC_ERROR_MISMATCH: return CLI_FOUND;
    default: return CLI_DEVICE_FAULT;
    }
}

static json_t *error_to_json(const tbc_error *error, cli_status status)
{
    json_t *diagnostics = json_array();
    for (size_t i = 0; i < tbc_error_diagnostic_count(error); i++) {
        const tbc_diagnostic *each = tbc_error_diagnostic(error, i);
        json_array_append_new(diagnostics, json_pack("{ss so si si so}", "severity", tbc_severity_name(each->severity),
                                                     "file", cli_json_string(each->file), "line", each->line, "column",
                                                     each->column, "message", cli_json_string(each->message)));
    }
    return json_pack("{si so so}", "status", status, "message", cli_json_string(tbc_error_message(error)),
                     "diagnostics", diagnostics);
}

static const cli_verb *find_verb(const char *name, tbc_error **err)
{
    tbc_names names = {.wanted = name};
    for (size_t i = 0; cli_verbs[i]; i++) {
        if (strcmp(name, cli_verbs[i]->name) == 0) {
            tbc_names_free(&names);
            return cli_verbs[i];
        }
        tbc_names_offer(&names, cli_verbs[i]->name);
    }
    tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "there is no verb '%s'", name);
    return NULL;
}

static bool run_verb(cli_command *command, tbc_error **err)
{
    const char *trace = cli_value(command, "--trace");
    if (trace && !tbc_trace_start(trace, err))
        return false;
    cli_times_start(command);
    bool ok = command->verb->run(command, err);
    cli_progress_end();
    cli_times_report();
    return (!trace || tbc_trace_stop(err)) && ok;
}

static bool run(cli_command *command, size_t count, const char *const *words, tbc_error **err)
{
    if (!count)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "usage: tombac VERB ...; 'tombac --help' lists the verbs");
    if (strcmp(words[0], "--version") == 0)
        return printf("tombac %s\n", tbc_version());
    bool help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0;
    if (count > help && !(command->verb = find_verb(words[help], err)))
        return false;
    if (!help && !cli_parse(command, count - 1, words + 1, err))
        return false;
    if (!help && !cli_value(command, "--help"))
        return run_verb(command, err);
    json_decref(command->report);
    command->report = NULL;
    cli_print_help(command->verb);
    return true;
}

int main(int argc, char **argv)
{
    cli_command command = {0};
    tbc_error *error = NULL;
    cli_terminal_start();
    for (int i = 2; i < argc && !command.report; i++) // Even a mistake in the other options gets its JSON.
        if (strcmp(argv[i], "--json") == 0)
            command.report = json_object();

    if (!run(&command, argc ? (size_t)argc - 1 : 0, (const char *const *)argv + 1, &error)) {
        command.status = status_of(error);
        cli_show_error(error);
        json_object_set_new(command.report, "error", error_to_json(error, command.status));
    }
    if (command.report && json_dumpf(command.report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0)
        putchar('\n');
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_say(TBC_SEVERITY_ERROR, "cannot write to standard output: %m");
        command.status = command.status ? command.status : CLI_BAD_INPUT;
    }
    json_decref(command.report);
    tbc_error_release(error);
    tbc_arena_free(&command.arena);
    return (int)command.status;
}
