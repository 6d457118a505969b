// Text to preprocessing tokens. Any line ending serves, and comments may be in any encoding.
#include <ctype.h>

#include "base/numbers.h"
#include "compiler/front/token.h"

typedef struct lexer {
    const tbc_source *file;
    char *text; // Without line splices, and with "\n" for every line ending.
    size_t size;
    TBC_LIST(size_t) line_starts; // Where each of the original lines starts in `text`.
    size_t line;
} lexer;

// The length of a backslash that ends its line, with the ending; or 0.
static size_t splice(const char *at, const char *end)
{
    const char *after = at + 1;
    while (after < end && (*after == ' ' || *after == '\t'))
        after++;
    size_t ending = tbc_line_ending(after, end);
    return ending ? (size_t)(after - at) + ending : 0;
}

static void join_lines(lexer *in, const char *at, const char *end)
{
    in->text = TBC_NEW(char, (size_t)(end - at) + 4);
    TBC_PUSH(in->line_starts, 0);
    while (at < end) {
        size_t ending = tbc_line_ending(at, end), skipped = *at == '\\' ? splice(at, end) : ending;
        if (!skipped) {
            in->text[in->size++] = (char)(*at ? *at : ' ');
            at++;
            continue;
        }
        if (ending)
            in->text[in->size++] = '\n';
        at += skipped;
        TBC_PUSH(in->line_starts, in->size);
    }
}

static void place(lexer *in, const char *at, tbc_token *token)
{
    size_t offset = (size_t)(at - in->text);
    while (in->line + 1 < in->line_starts.count && in->line_starts.items[in->line + 1] <= offset)
        in->line++;
    token->file = in->file;
    token->line = (uint32_t)in->line + 1;
    token->column = (uint32_t)(offset - in->line_starts.items[in->line]) + 1;
}

static bool is_no_break_space(const char *at)
{
    return at[0] == '\xC2' && at[1] == '\xA0';
}

static bool continues_name(const char *at)
{
    unsigned char c = (unsigned char)*at;
    return c < 0x80 ? isalnum(c) || c == '_' || c == '$' : !is_no_break_space(at);
}

static const char *skip_space(lexer *in, const char *at, tbc_token *next)
{
    for (;; next->spaced = true) {
        if (*at == '\n') {
            next->starts_line = true;
            at++;
        } else if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || *at == '\x1A') {
            at++;
        } else if (is_no_break_space(at)) {
            at += 2;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            if (!close) {
                place(in, at, next);
                tbc_stop_at(next, "this comment never ends; close it with */");
            }
            at = close + 2;
        } else {
            return at;
        }
    }
}

static const char *end_of_number(const char *at)
{
    for (at++;; at++) {
        bool signs_exponent = (*at == '+' || *at == '-') && strchr("eEpP", at[-1]);
        bool separates_digits = *at == '\'' && isalnum((unsigned char)at[1]);
        if (!continues_name(at) && *at != '.' && !signs_exponent && !separates_digits)
            return at;
    }
}

// NULL when the line ends first, as it may in text that a condition skips.
static const char *end_of_quoted(const char *at)
{
    char quote = *at;
    for (at++; *at && *at != '\n'; at++) {
        if (*at == quote)
            return at + 1;
        at += *at == '\\' && at[1];
    }
    return NULL;
}

static const char *end_of_raw_string(const char *quote)
{
    size_t length = strcspn(quote + 1, "( \n");
    if (quote[1 + length] != '(' || length > 16)
        return NULL;
    const char *close = strstr(quote, tbc_format(")%.*s\"", (int)length, quote + 1));
    return close ? close + length + 2 : NULL;
}

static size_t punctuation_length(const char *at)
{
    static const char *const longer[] = {"<<=", ">>=", "...", "->*", "##", "::", "->", "++", "--",
                                         "<<",  ">>",  "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                         "-=",  "*=",  "/=",  "%=",  "&=", "|=", "^=", ".*"};
    if (at[1] && strchr("<>.#:+-=&|*", at[1]))
        for (size_t i = 0; i < TBC_COUNT(longer); i++)
            if (longer[i][0] == at[0] && tbc_starts_with(at, longer[i]))
                return strlen(longer[i]);
    return 1;
}

static const char *scan(const char *at, uint8_t *kind)
{
    if (isdigit((unsigned char)at[0]) || (at[0] == '.' && isdigit((unsigned char)at[1]))) {
        *kind = TBC_TOKEN_NUMBER;
        return end_of_number(at);
    }
    const char *end = at;
    while (continues_name(end))
        end++;
    bool raw = end == at + 1 && *at == 'R' && *end == '"';
    const char *close = raw ? end_of_raw_string(end) : *at == '"' || *at == '\'' ? end_of_quoted(at) : NULL;
    if (close) {
        *kind = *end == '"' ? TBC_TOKEN_STRING : TBC_TOKEN_CHARACTER;
        return close;
    }
    *kind = end > at ? TBC_TOKEN_NAME : TBC_TOKEN_PUNCTUATION;
    return end > at ? end : at + punctuation_length(at);
}

tbc_tokens tbc_lex(const tbc_source *file, const char *text, size_t size)
{
    lexer in = {.file = file};
    join_lines(&in, text, text + size);
    tbc_tokens tokens = {0};
    for (const char *at = in.text;;) {
        tbc_token token = {.starts_line = !tokens.count};
        at = skip_space(&in, at, &token);
        place(&in, at, &token);
        const char *end = *at ? scan(at, &token.kind) : at;
        token.word = tbc_intern(at, (size_t)(end - at));
        token.starts_line |= token.kind == TBC_TOKEN_END;
        TBC_PUSH(tokens, token);
        if (token.kind == TBC_TOKEN_END)
            return tokens;
        at = end;
    }
}
