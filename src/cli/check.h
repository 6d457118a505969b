// Checking, for any verb that runs work.
#ifndef TBC_CLI_CHECK_H
#define TBC_CLI_CHECK_H

#include "cli/command.h"

extern const cli_option cli_check_options[]; // --strict, --ignore, --baseline, --sarif.

tbc_device *cli_check_open(cli_command *command, tbc_error **err);

// Shows the device's findings and sets the exit status. Unless the work `ran`, `err` holds why not.
bool cli_check_report(cli_command *command, tbc_device *device, bool ran, tbc_error **err);

#endif
