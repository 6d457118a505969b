// tombac run
#include "cli/job.h"

static bool run(cli_command *command, tbc_error **err)
{
    cli_job job = {0};
    bool ok = cli_job_open(&job, command, err) && cli_job_run_and_report(&job, err);
    cli_job_close(&job);
    return ok;
}

const cli_verb cli_run_verb = {
    .name = "run",
    .usage = "FILE... [KERNEL] [NAME=VALUE]... [options]",
    .summary = "Run a kernel.",
    .options = {cli_grid_options, cli_constant_options, cli_output_options, cli_step_options, cli_device_options,
                cli_source_options},
    .takes_bindings = true,
    .run = run,
};
