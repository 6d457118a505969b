// --save, --print and --expect.
#ifndef TBC_CLI_OUTPUTS_H
#define TBC_CLI_OUTPUTS_H

#include "cli/command.h"

extern const cli_option cli_output_options[];

// Start from {0}.
typedef struct cli_outputs {
    struct cli_output *items;
    size_t count;
    bool saves_steps;
    tbc_tolerance *tolerance; // NULL for the default.
} cli_outputs;

// The set of bindings that holds `*name`, which may be changed to what that set calls it; or NULL with an error.
typedef tbc_bindings *cli_bindings_finder(void *user, const char **name, tbc_error **err);
tbc_bindings *cli_only_bindings(void *bindings, const char **name, tbc_error **err);

// Checks the names and folders and reads what is expected, so that no long run ends in a slip. After the bindings are
// set.
bool cli_outputs_open(cli_command *command, cli_outputs *outputs, cli_bindings_finder *find, void *user,
                      tbc_error **err);

bool cli_outputs_save_step(cli_command *command, const cli_outputs *outputs, size_t step, tbc_error **err);

// Only --expect: a difference is a TBC_ERROR_MISMATCH. `bindings`, unless NULL, stands in for those that were found.
bool cli_outputs_compare(cli_command *command, const cli_outputs *outputs, tbc_bindings *bindings, tbc_error **err);

// Saves, prints and compares.
bool cli_outputs_finish(cli_command *command, const cli_outputs *outputs, tbc_error **err);
void cli_outputs_free(cli_outputs *outputs);

// print.c: to standard output, or into the report under "values".
bool cli_print_array(cli_command *command, const char *name, const tbc_array *array, bool with_name, tbc_error **err);

#endif
