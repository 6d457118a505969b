// The lists of `tombac tune`, multiplied out into candidates.
#ifndef TBC_CLI_CANDIDATES_H
#define TBC_CLI_CANDIDATES_H

#include "cli/job.h"

// One kernel with one value for each macro and constant.
typedef struct cli_candidate {
    struct cli_candidate *next;
    cli_command command; // The user's, with each list replaced by one of its values.
    const char *defines; // "-D A=1 -D B=2".
    const char *variant; // Its --variant, or "".
    tbc_library *library;
    tbc_function *function;
    // Candidates whose arguments are alike share these, and the first of them owns the inputs.
    const char *signature;
    tbc_bindings *bindings;
    cli_inputs inputs;
    cli_dispatch dispatch;
    tbc_size grid, problem; // `problem` is the grid before any division.
    tbc_size *group_sizes;
    size_t group_size_count;
} cli_candidate;

// Compiles and binds them all. Free the list whether or not this succeeds.
bool cli_candidates_make(cli_command *command, tbc_queue *queue, cli_candidate **list, tbc_error **err);
void cli_candidates_free(cli_candidate *list);

// formula.c: a size such as "4096/cells" or "tilextile", whose names are the command's constants and macros.
// `undivided` may be NULL.
bool cli_evaluate_size(cli_command *command, const char *option, const char *text, tbc_size *size, tbc_size *undivided,
                       tbc_error **err);

#endif
