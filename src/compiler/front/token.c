#include "compiler/front/token.h"

#include "base/text.h"
#include "compiler/front/sources.h"
#include "compiler/support/report.h"

enum { BUCKETS = 1 << 14 };

static tbc_word *buckets[BUCKETS];

void tbc_forget_words(void)
{
    memset(buckets, 0, sizeof buckets);
}

const tbc_word *tbc_intern(const char *text, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    tbc_word **bucket = &buckets[hash % BUCKETS];
    for (tbc_word *word = *bucket; word; word = word->next)
        if (word->length == length && !memcmp(word->text, text, length))
            return word;
    tbc_word *word = TBC_NEW(tbc_word, 1);
    *word = (tbc_word){tbc_copy(text, length), length, *bucket};
    return *bucket = word;
}

const tbc_word *tbc_word_of(const char *text)
{
    return tbc_intern(text, strlen(text));
}

bool tbc_word_is_any(const tbc_word *word, const char *choices)
{
    if (!word->text[0] || word->text[strcspn(word->text, " ")])
        return false;
    for (const char *at = strstr(choices, word->text); at; at = strstr(at + 1, word->text))
        if ((at == choices || at[-1] == ' ') && (at[word->length] == ' ' || !at[word->length]))
            return true;
    return false;
}

bool tbc_is_any(const tbc_token *token, const char *choices)
{
    return token->kind != TBC_TOKEN_STRING && tbc_word_is_any(token->word, choices);
}

tbc_token *tbc_find(tbc_span span, const char *choices)
{
    for (tbc_token *token = span.first; token < span.end; token = tbc_skip(token))
        if (tbc_is_any(token, choices))
            return token;
    return NULL;
}

char *tbc_spell(tbc_span span)
{
    size_t size = 1;
    TBC_EACH_TOKEN (token, span)
        size += token->word->length + 1;
    char *text = TBC_NEW(char, size), *at = text;
    TBC_EACH_TOKEN (token, span) {
        if (token->spaced && token > span.first)
            *at++ = ' ';
        at = mempcpy(at, token->word->text, token->word->length);
    }
    return text;
}

char *tbc_unquote(const tbc_token *string)
{
    const char *at = strchr(string->word->text, '"') + 1, *end = string->word->text + string->word->length - 1;
    char *text = TBC_NEW(char, string->word->length), *out = text;
    for (; at < end; at++) {
        at += *at == '\\' && (at[1] == '"' || at[1] == '\\');
        *out++ = *at;
    }
    return text;
}

char *tbc_quote(const char *text)
{
    char *quoted = TBC_NEW(char, 2 * strlen(text) + 3), *out = quoted;
    *out++ = '"';
    for (; *text; text++) {
        if (strchr("\"\\\n\r", *text))
            *out++ = '\\';
        *out++ = (char)(*text == '\n' ? 'n' : *text == '\r' ? 'r' : *text);
    }
    *out = '"';
    return quoted;
}

tbc_diagnostic tbc_diagnostic_at(const tbc_token *token, tbc_severity severity, const char *message)
{
    tbc_diagnostic diagnostic = {.severity = severity, .message = message};
    if (token && token->file) {
        diagnostic.file = token->file->path;
        diagnostic.line = token->line;
        diagnostic.column = token->column;
        const char *start = token->file->lines.count >= token->line ? token->file->lines.items[token->line - 1] : NULL;
        diagnostic.source_line = start ? tbc_line_of(start, strcspn(start, "\r\n"), 1)
                                       : tbc_line_of(token->file->text, token->file->size, token->line);
    }
    return diagnostic;
}

void tbc_stop_at(const tbc_token *token, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = tbc_format_va(format, arguments);
    va_end(arguments);
    tbc_report(tbc_diagnostic_at(token, TBC_SEVERITY_ERROR, message));
    tbc_send_reply();
}
