// A kernel with its bindings and grid, which is what `run` and the verbs like it share.
#ifndef TBC_CLI_JOB_H
#define TBC_CLI_JOB_H

#include "cli/function.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "cli/sources.h"

extern const cli_option cli_device_options[]; // --device, --timeout, --trace, --seed.
extern const cli_option cli_grid_options[];   // --threads, --groups, --indirect, --group-size.
extern const cli_option cli_step_options[];   // --steps, --swap, --clear, --repeat, --times.

typedef enum cli_dispatch { CLI_DEFAULT_THREADS, CLI_THREADS, CLI_GROUPS, CLI_INDIRECT } cli_dispatch;

// Start from {0}. A `device` that is set before the job is opened replaces --device, and is released with the rest.
typedef struct cli_job {
    cli_command *command;
    tbc_device *device;
    tbc_library *library;
    tbc_function *function;
    tbc_compute_pipeline *pipeline;
    tbc_queue *queue;
    tbc_bindings *bindings;
    cli_inputs inputs;
    cli_outputs outputs;

    cli_dispatch dispatch;
    tbc_size grid, group_size; // Defaults are filled in by the first run.
    size_t steps, repeat;
    cli_pairs swaps;
    cli_words clears;
    tbc_command_buffer_desc commands_desc;
} cli_job;

// Reads the options, compiles and binds. Close the job whether or not this succeeds.
bool cli_job_open(cli_job *job, cli_command *command, tbc_error **err);

// All of `tombac run` after opening: the repeats, the times and the outputs.
bool cli_job_run_and_report(cli_job *job, tbc_error **err);
void cli_job_close(cli_job *job);

// For verbs that encode their own work.
bool cli_get_repeat(const cli_command *command, size_t *repeat, tbc_error **err);
bool cli_submit(tbc_command_buffer *commands, double *seconds, tbc_error **err); // Waits, and gives the device time.
bool cli_upload(tbc_queue *queue, tbc_bindings *bindings, tbc_error **err);

#endif
