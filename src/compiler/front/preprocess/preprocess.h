// The preprocessor. It is our own so that tokens keep their columns, and so that it can read from a snapshot.
#ifndef TBC_FRONT_PREPROCESS_H
#define TBC_FRONT_PREPROCESS_H

#include "compiler/front/preprocess/macros.h"
#include "compiler/front/sources.h"

typedef struct tbc_open_file {
    tbc_source *file;
    tbc_token *next;
    size_t conditions;      // How many were open when the file was entered.
    tbc_source *renumbered; // NULL before any `#line`.
    uint32_t line_shift;
    size_t quoted_line, quoted_offset; // The start of a line, counted from 0, from which to seek later ones.
} tbc_open_file;

typedef struct tbc_open_condition {
    const tbc_token *directive;
    bool taken; // One of its branches has been.
} tbc_open_condition;

typedef struct tbc_preprocessor {
    tbc_sources *sources;
    tbc_expander expander;
    TBC_LIST(tbc_open_file) files;
    TBC_LIST(tbc_open_condition) conditions;
    tbc_map included, only_once; // By identity.
    tbc_map pushed_macros;
    TBC_LIST(tbc_source *) renumbered;
    size_t tokens_read;
    TBC_LIST(tbc_diagnostic) warnings;
    // A TBC_TOKEN_END lies on each side. Pragmas hang on the token that follows them.
    tbc_span output;
} tbc_preprocessor;

// An error ends the request.
tbc_preprocessor *tbc_preprocess(tbc_sources *sources, tbc_source *root);

// The `#define` lines for the language version, the maths mode and the request's definitions.
char *tbc_predefinitions(const json_t *options);

void tbc_obey_line(tbc_preprocessor *preprocessor, tbc_open_file *in, const tbc_token *directive, tbc_span operand);
tbc_token tbc_renumber(tbc_open_file *in, const tbc_token *token);
void tbc_join_renumbered_lines(tbc_source *renumbered); // Into its text.

bool tbc_condition_holds(tbc_preprocessor *preprocessor, const tbc_token *directive, tbc_span condition);
bool tbc_is_defined(const tbc_preprocessor *preprocessor, const tbc_token *name);

// The file that `"name"` or `<name>` means where the preprocessor stands; or NULL. Stores the name.
tbc_source *tbc_find_header(tbc_preprocessor *preprocessor, const tbc_token *where, tbc_span operand,
                            const char **name);

#endif
