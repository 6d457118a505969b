// What goes to standard error: messages, and a line of progress when that is a terminal. Any thread may call these.
#ifndef TBC_CLI_TERMINAL_H
#define TBC_CLI_TERMINAL_H

#include "base/error.h"

void cli_terminal_start(void);

// "tombac: warning: ...". A note has no word for its severity.
void cli_say(tbc_severity severity, const char *format, ...) TBC_PRINTF(2);
void cli_show(const char *text); // As it is, but for colour on each "error:", "warning:" and "note:".
void cli_show_error(const tbc_error *error);

// Says what is under way. It shows, with the time taken, once that has lasted half a second. `total` may be 0.
void cli_progress(const char *what, size_t done, size_t total);
void cli_progress_end(void);

// Replaces the error with one whose message has these around it. Always returns false.
bool cli_explain(tbc_error **err, const char *before, const char *after);

#endif
