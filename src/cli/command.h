// One command line: its verb, options, bindings and other words. To add a verb, define a cli_verb in a file of its own
// and list it in verbs.c.
#ifndef TBC_CLI_COMMAND_H
#define TBC_CLI_COMMAND_H

#include <jansson.h>

#include "base/arena.h"
#include "base/text.h"
#include "tombac/bind.h"
#include "tombac/tombac.h"

typedef enum cli_status {
    CLI_FINE = 0,
    CLI_FOUND = 1,
    CLI_BAD_INPUT = 2,
    CLI_COMPILE_ERROR = 3,
    CLI_DEVICE_FAULT = 4,
} cli_status;

// Lists of these end with {0}. A value follows as the next word, after "=", or joined to a name like "-I".
typedef struct cli_option {
    const char *name;
    const char *value; // What to call it in the help; NULL for a flag.
    const char *help;
} cli_option;

typedef struct cli_command cli_command;

enum { CLI_MAX_OPTION_LISTS = 8 };

typedef struct cli_verb {
    const char *name, *usage, *summary;
    const cli_option *options[CLI_MAX_OPTION_LISTS];
    bool takes_bindings;
    // The error's code gives the exit status. A verb that has reported its own findings sets `status` and returns true.
    bool (*run)(cli_command *command, tbc_error **err);
} cli_verb;

// An option with its value, which is "" for a flag; or a binding.
typedef struct cli_pair {
    const char *name, *value;
} cli_pair;

typedef struct cli_pairs {
    cli_pair *items;
    size_t count;
} cli_pairs;

typedef struct cli_words {
    const char **items;
    size_t count;
} cli_words;

struct cli_command {
    const cli_verb *verb;
    cli_pairs options, bindings; // In the order given.
    cli_words words;
    json_t *report; // With --json, the object for standard output, where nothing else may go; else NULL.
    cli_status status;
    tbc_arena arena;
};

extern const cli_verb *const cli_verbs[]; // Ends with NULL.
extern const cli_option cli_common_options[];

// Adds to the command, so later options override earlier ones. The words must outlive it.
bool cli_parse(cli_command *command, size_t count, const char *const *words, tbc_error **err);
void cli_print_help(const cli_verb *verb); // NULL for the overview.

const char *cli_value(const cli_command *command, const char *option); // The last given, or NULL.
cli_words cli_values(cli_command *command, const char *option);        // All of them.

// These leave the result alone when the option is absent.
bool cli_get_count(const cli_command *command, const char *option, size_t least, size_t *count, tbc_error **err);
bool cli_get_number(const cli_command *command, const char *option, double *number, tbc_error **err); // From 0.
bool cli_get_size(const cli_command *command, const char *option, tbc_size *size, tbc_error **err);
bool cli_get_choice(const cli_command *command, const char *option, const char *const *choices, int *index,
                    tbc_error **err); // `choices` ends with NULL.

// "X", "XxY" or "XxYxZ". Moves past it.
bool cli_parse_size(const char **text, tbc_size *size);

// Splits at the first `mark`; an error that mentions `option` when there is none.
bool cli_split(cli_command *command, const char *option, const char *text, char mark, cli_pair *pair, tbc_error **err);

// Memory that lives as long as the command. The program ends when there is none.
void *cli_allocate(cli_command *command, size_t count, size_t size);
char *cli_format(cli_command *command, const char *format, ...) TBC_PRINTF(2);
void cli_words_add(cli_command *command, cli_words *words, const char *word);
// Splits `list` at any of `marks` that is outside brackets, so "f<int, 4>,g" has two items.
void cli_words_add_list(cli_command *command, cli_words *words, const char *list, const char *marks);
bool cli_words_contain(cli_words words, const char *word);

#endif
