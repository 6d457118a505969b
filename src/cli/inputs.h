// The command's NAME=VALUE words, given to a set of bindings.
#ifndef TBC_CLI_INPUTS_H
#define TBC_CLI_INPUTS_H

#include "cli/command.h"

// The files that bindings borrow from. Start from {0}, and free it after the bindings.
typedef struct cli_inputs {
    struct cli_input *files;
} cli_inputs;

// Sets one, from a file or from text.
bool cli_inputs_set(cli_command *command, cli_inputs *inputs, tbc_bindings *bindings, cli_pair binding,
                    tbc_error **err);

// Sets wholes before their members, whatever the order given, with the command's --seed.
bool cli_inputs_set_all(cli_command *command, cli_inputs *inputs, tbc_bindings *bindings, cli_pairs pairs,
                        tbc_error **err);

size_t cli_count_steps(const char *name); // 2 for "p.dims[1]".

void cli_inputs_free(cli_inputs *inputs);

#endif
