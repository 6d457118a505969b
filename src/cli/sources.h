// From the command's files and compiler options to a library.
#ifndef TBC_CLI_SOURCES_H
#define TBC_CLI_SOURCES_H

#include "cli/command.h"

extern const cli_option cli_source_options[]; // -I, -D, -std and the like.

typedef struct cli_sources {
    cli_words files; // Folders are replaced by their .metal files.
    cli_words names; // Of functions.
    tbc_library_desc desc;
} cli_sources;

// Sorts the command's words into files and at most `most_names` names.
bool cli_sources_read(cli_command *command, size_t most_names, cli_sources *sources, tbc_error **err);

// Shows progress, and the compiler's warnings.
tbc_library *cli_library_create(const cli_command *command, const tbc_library_desc *desc, tbc_error **err);

#endif
