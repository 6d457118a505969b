// From a name on the command line to a function of the library.
#ifndef TBC_CLI_FUNCTION_H
#define TBC_CLI_FUNCTION_H

#include "cli/command.h"

extern const cli_option cli_constant_options[]; // --constant.

// Makes it with the command's constants. It must be of that stage; a NULL name stands for the only one that is.
tbc_function *cli_function_create(cli_command *command, tbc_library *library, const char *name, tbc_stage stage,
                                  tbc_error **err);

const char *cli_stage_name(tbc_stage stage);

#endif
