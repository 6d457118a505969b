// tombac check
#include "cli/check.h"

#include <string.h>

#include "base/file.h"
#include "cli/job.h"
#include "cli/terminal.h"

const cli_option cli_check_options[] = {
    {"--strict", NULL, "warnings fail too"},
    {"--ignore", "KIND", "drop findings of this kind, such as fast-math"},
    {"--baseline", "FILE", "accept the findings in this file, which --json wrote"},
    {"--sarif", "FILE", "write the findings as SARIF too"},
    {0},
};

tbc_device *cli_check_open(cli_command *command, tbc_error **err)
{
    tbc_check_desc desc = {.baseline = cli_value(command, "--baseline")};
    cli_words ignored = cli_values(command, "--ignore");
    for (size_t i = 0; i < ignored.count; i++)
        if (!tbc_finding_kinds_parse(ignored.items[i], &desc.ignored, err))
            return NULL;
    const char *device = cli_value(command, "--device");
    if (device && strcmp(device, "cpu") != 0)
        cli_say(TBC_SEVERITY_NOTE, "checks run on the CPU, not on %s", device);
    return tbc_device_open_checked(&desc, err);
}

static void summarise(cli_command *command, const tbc_findings *findings, bool finished)
{
    size_t errors = 0, count = tbc_findings_count(findings);
    for (size_t i = 0; i < count; i++)
        errors += tbc_findings_get(findings, i)->diagnostic->severity == TBC_SEVERITY_ERROR;
    if (errors || (count && cli_value(command, "--strict")))
        command->status = CLI_FOUND;
    if (count) {
        cli_show(tbc_findings_text(findings, TBC_FINDINGS_PLAIN));
        cli_say(TBC_SEVERITY_NOTE, "%zu error%s, %zu warning%s", errors, errors == 1 ? "" : "s", count - errors,
                count - errors == 1 ? "" : "s");
    } else if (finished) {
        cli_say(TBC_SEVERITY_NOTE, "no findings");
    }
}

static bool has_binding_fault(const tbc_findings *findings)
{
    for (size_t i = 0; i < tbc_findings_count(findings); i++)
        if (tbc_findings_get(findings, i)->kind == TBC_FINDING_BINDING)
            return true;
    return false;
}

bool cli_check_report(cli_command *command, tbc_device *device, bool ran, tbc_error **err)
{
    tbc_findings *findings = device ? tbc_device_take_findings(device, err) : NULL;
    if (!findings)
        return false;
    summarise(command, findings, ran);
    if (command->report)
        json_object_update_new(command->report, json_loads(tbc_findings_text(findings, TBC_FINDINGS_JSON), 0, NULL));
    if (!ran && has_binding_fault(findings)) { // The error says the same.
        tbc_error_release(*err);
        *err = NULL;
        ran = true;
    }
    const char *path = cli_value(command, "--sarif"), *sarif = tbc_findings_text(findings, TBC_FINDINGS_SARIF);
    bool saved = !path || tbc_file_replace(path, sarif, strlen(sarif), err);
    tbc_findings_release(findings);
    return ran && saved;
}

static bool check(cli_command *command, tbc_error **err)
{
    cli_job job = {.device = cli_check_open(command, err)};
    bool ok = job.device && cli_job_open(&job, command, err) &&
              cli_check_report(command, job.device, cli_job_run_and_report(&job, err), err);
    cli_job_close(&job);
    return ok;
}

const cli_verb cli_check_verb = {
    .name = "check",
    .usage = "FILE... [KERNEL] [NAME=VALUE]... [options]",
    .summary = "Run a kernel on the CPU and report races, stray accesses and unset values.",
    .options = {cli_check_options, cli_grid_options, cli_constant_options, cli_output_options, cli_step_options,
                cli_device_options, cli_source_options},
    .takes_bindings = true,
    .run = check,
};
