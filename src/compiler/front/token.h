// Tokens. They lie in arrays that end in a TBC_TOKEN_END, so the next token can always be looked at.
#ifndef TBC_FRONT_TOKEN_H
#define TBC_FRONT_TOKEN_H

#include <string.h>

#include "compiler/support/memory.h"

typedef struct tbc_source tbc_source;
typedef struct tbc_token tbc_token;

// A spelling. Equal spellings share one, so it can be compared and mapped by address.
typedef struct tbc_word {
    const char *text;
    size_t length;
    struct tbc_word *next;
} tbc_word;

typedef enum tbc_token_kind {
    TBC_TOKEN_END,
    TBC_TOKEN_NAME, // Keywords too.
    TBC_TOKEN_NUMBER,
    TBC_TOKEN_STRING,
    TBC_TOKEN_CHARACTER,
    TBC_TOKEN_PUNCTUATION,
    TBC_TOKEN_PRAGMA, // Only inside the preprocessor. Its word is all that follows `#pragma`.
} tbc_token_kind;

// Text that a rewrite adds. Errors in it are shown at `origin`.
typedef struct tbc_piece {
    const char *text;
    const tbc_token *origin;
    struct tbc_piece *next;
} tbc_piece;

typedef struct tbc_edits {
    const char *replacement; // NULL keeps the token.
    tbc_piece *pragmas, *before, *after;
    unsigned mends; // A bit for each kind of mend made here.
} tbc_edits;

struct tbc_token {
    const tbc_word *word;
    const tbc_source *file; // For a token from a macro's body, this and the position are of the macro's use.
    uint32_t line, column;
    const tbc_token *spelled; // That token in the macro's body; else NULL.
    tbc_token *partner;       // The matching bracket.
    tbc_edits *edits;
    uint8_t kind;
    bool starts_line, spaced;
    bool inert;   // A macro's name that must never be expanded.
    bool refused; // In a declaration that uses a feature which Tombac lacks.
};

typedef TBC_LIST(tbc_token) tbc_tokens;

typedef struct tbc_span {
    tbc_token *first, *end;
} tbc_span;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `token` is declared.
#define TBC_EACH_TOKEN(token, span) for (tbc_token *token = (span).first; token < (span).end; token++)

const tbc_word *tbc_intern(const char *text, size_t length);
void tbc_forget_words(void); // For a fuzzer, which frees them between inputs.
const tbc_word *tbc_word_of(const char *text);

static inline bool tbc_is(const tbc_token *token, const char *text)
{
    return token->word->text[0] == text[0] && !strcmp(token->word->text, text);
}

// `choices` are separated by single spaces.
bool tbc_word_is_any(const tbc_word *word, const char *choices);
bool tbc_is_any(const tbc_token *token, const char *choices);

// The token after this one, or after the group that it opens.
static inline tbc_token *tbc_skip(tbc_token *token)
{
    return (token->partner && token->partner > token ? token->partner : token) + 1;
}

static inline tbc_span tbc_inside(tbc_token *open)
{
    return (tbc_span){open + 1, open->partner};
}

// The first of `choices` that is outside all brackets within the span; or NULL.
tbc_token *tbc_find(tbc_span span, const char *choices);

// The tokens as written, with a space wherever they had one.
char *tbc_spell(tbc_span span);

// What a string literal holds, with `\"` and `\\` undone.
char *tbc_unquote(const tbc_token *string);
char *tbc_quote(const char *text);

tbc_diagnostic tbc_diagnostic_at(const tbc_token *token, tbc_severity severity, const char *message);

// Reports an error and ends the request.
_Noreturn void tbc_stop_at(const tbc_token *token, const char *format, ...) TBC_PRINTF(2);

tbc_tokens tbc_lex(const tbc_source *file, const char *text, size_t size);

#endif
