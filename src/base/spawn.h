// Running another program to its end, without disturbing the one we live in.
#ifndef TBC_BASE_SPAWN_H
#define TBC_BASE_SPAWN_H

#include "base/text.h"

// Start from the first five fields, and free both texts afterwards.
typedef struct tbc_spawn {
    const char *const *arguments; // Ends in NULL. A program without a slash is sought in PATH.
    const void *input;            // Standard input is a file with these bytes.
    size_t input_size;
    double timeout;
    bool tied;                 // It dies if we do. Not for the library: the child briefly shares our signal handlers.
    tbc_text output, messages; // Standard output and standard error.
    int status;                // As from waitpid; 0 if the program that we live in reaped the child.
    bool timed_out;
} tbc_spawn;

// Fails only if the program could not be started (TBC_ERROR_COMPILER), or there was no memory for its output.
bool tbc_spawn_run(tbc_spawn *spawn, tbc_error **err);

#endif
