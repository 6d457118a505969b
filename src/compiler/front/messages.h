// clang's messages, led back to the user's tokens and put in Metal's words.
#ifndef TBC_FRONT_MESSAGES_H
#define TBC_FRONT_MESSAGES_H

#include "compiler/front/unit.h"

typedef struct tbc_message {
    tbc_severity severity;
    const tbc_token *token; // NULL for a place in the standard library.
    const char *text;
} tbc_message;

typedef TBC_LIST(tbc_message) tbc_messages;

tbc_messages tbc_read_messages(const tbc_emitted *emitted, const char *output);
void tbc_explain_messages(tbc_messages messages, tbc_diagnostics *diagnostics);
const char *tbc_in_metal_words(const char *text); // Types as Metal writes them.

#endif
