// Macro definitions and their expansion.
#ifndef TBC_FRONT_MACROS_H
#define TBC_FRONT_MACROS_H

#include "compiler/front/token.h"

typedef struct tbc_macro {
    const tbc_token *name;
    tbc_span definition; // From the name to the end of the line.
    tbc_span body;
    TBC_LIST(const tbc_word *) parameters;
    bool takes_arguments, variadic;
    bool expanding;
} tbc_macro;

// Tokens that wait to be read.
typedef struct tbc_pending {
    tbc_span rest;
    tbc_macro *macro; // Whose expansion they are; or NULL.
    bool sealed;      // Reading stops at their end.
} tbc_pending;

typedef struct tbc_expander {
    tbc_map macros; // From words.
    TBC_LIST(tbc_macro *) defined;
    TBC_LIST(tbc_pending) pending;
    tbc_token (*read)(void *reader); // The next token of the files, once nothing is pending.
    void *reader;
    bool in_condition; // The operands of `defined` and its kin stay as they are.
    unsigned counter, depth;
    size_t produced;
} tbc_expander;

// `definition` is what follows `#define`.
void tbc_macro_define(tbc_expander *expander, tbc_span definition);

tbc_token tbc_expand_next(tbc_expander *expander);
tbc_span tbc_expand_all(tbc_expander *expander, tbc_span span); // A TBC_TOKEN_END follows the result.

#endif
