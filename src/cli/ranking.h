// The outcome of `tombac tune`, as a table or as JSON.
#ifndef TBC_CLI_RANKING_H
#define TBC_CLI_RANKING_H

#include "cli/command.h"

// Each trial's `user` is its cli_candidate. `best` may be NULL.
void cli_report_ranking(cli_command *command, const tbc_tuner *tuner, const tbc_trial *best);

#endif
