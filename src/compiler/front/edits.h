// Rewrites never move a token. They replace its text, or hang text on either side of it.
#ifndef TBC_FRONT_EDITS_H
#define TBC_FRONT_EDITS_H

#include "compiler/front/token.h"

tbc_edits *tbc_edits_of(tbc_token *token);

const char *tbc_text_of(const tbc_token *token); // Its replacement, or else its word.
void tbc_rewrite(tbc_token *token, const char *text);
void tbc_erase(tbc_span span); // With all that hangs on its tokens.

// Each follows what already hangs on that side.
void tbc_insert_before(tbc_token *token, const char *text);
void tbc_insert_after(tbc_token *token, const char *text);
void tbc_insert_for(const tbc_token *origin, tbc_token *after, const char *text); // Errors in it are `origin`'s.
void tbc_add_pragma(tbc_token *token, const tbc_token *pragma);

// Makes the span the argument of a function.
void tbc_wrap(tbc_span span, const char *function);

// The span with its edits so far, on one line.
char *tbc_rewritten(tbc_span span);

#endif
