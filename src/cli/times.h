// --times: the device time of each kind of dispatch and blit, over the whole command.
#ifndef TBC_CLI_TIMES_H
#define TBC_CLI_TIMES_H

#include "cli/command.h"

void cli_times_start(cli_command *command); // Does nothing without the option.
bool cli_times_wanted(void);                // For `time_commands`.
void cli_times_add(const tbc_command_buffer *finished);
void cli_times_report(void); // A table on standard error, or "times" in the JSON.

#endif
