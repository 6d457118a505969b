// Strings, sizes and times, in text and in JSON.
#ifndef TBC_CLI_REPORT_H
#define TBC_CLI_REPORT_H

#include "cli/command.h"

// Bytes that are not UTF-8 are read as Latin-1.
json_t *cli_json_string(const char *text);

json_t *cli_size_to_json(tbc_size size);                        // [x, y, z]
const char *cli_size_text(cli_command *command, tbc_size size); // "640x360"
const char *cli_seconds_text(cli_command *command, double seconds);

// Sorts them, and gives the least, median and most to the report or, after --repeat, to the user.
void cli_report_times(cli_command *command, double *seconds, size_t count);

#endif
