// Writes the C++. Line markers and padding put each of the user's tokens at its own line and column, for debug info;
// marks lead from any place in the text back to a token, for diagnostics.
#include "compiler/front/unit.h"

enum { MAX_BLANK_LINES = 8, MAX_KEPT_COLUMN = 256 };

typedef struct writer {
    tbc_emitted out;
    uint32_t line;     // In the text.
    size_t line_start; // Of that line.
    const tbc_source *file;
    uint32_t user_line;
    const tbc_token *verbatim; // The token that was just written, if it was as the user wrote it.
    bool is_stdlib;
} writer;

static uint32_t column(const writer *to)
{
    return (uint32_t)(to->out.text.size - to->line_start) + 1;
}

static void end_line(writer *to)
{
    tbc_text_append(&to->out.text, "\n", 1);
    to->line++;
    to->user_line++;
    to->line_start = to->out.text.size;
    to->verbatim = NULL;
}

static void restart_line(writer *to, const tbc_token *token)
{
    if (column(to) > 1)
        end_line(to);
    tbc_text_format(&to->out.text, "# %u %s", token->line, token->file == to->file ? "" : tbc_quote(token->file->path));
    end_line(to);
    to->file = token->file;
    to->user_line = token->line;
}

static void reach_line(writer *to, const tbc_token *token)
{
    if (token->file != to->file || token->line < to->user_line || token->line > to->user_line + MAX_BLANK_LINES)
        restart_line(to, token);
    while (to->user_line < token->line)
        end_line(to);
}

static void put(writer *to, const tbc_token *origin, const char *text)
{
    if (!to->is_stdlib)
        TBC_PUSH(to->out.marks, (tbc_mark){to->line, column(to), origin});
    tbc_text_add(&to->out.text, text);
    for (const char *newline = strchr(text, '\n'); newline; newline = strchr(newline + 1, '\n')) { // A raw string.
        to->line++;
        to->user_line++;
        to->line_start = to->out.text.size - strlen(newline + 1);
    }
    to->verbatim = NULL;
}

static void put_apart(writer *to, const tbc_token *origin, const char *text)
{
    tbc_text_append(&to->out.text, " ", 1);
    put(to, origin, text);
}

static void put_pieces(writer *to, const tbc_piece *piece)
{
    for (; piece; piece = piece->next) {
        reach_line(to, piece->origin);
        put_apart(to, piece->origin, piece->text);
    }
}

static void put_pragmas(writer *to, const tbc_token *token)
{
    static const char *const for_clang[] = {"unroll ", "nounroll ", "clang loop ", "GCC unroll ", "pack ", NULL};
    for (const tbc_piece *pragma = token->edits ? token->edits->pragmas : NULL; pragma; pragma = pragma->next) {
        bool wanted = to->is_stdlib;
        for (const char *const *prefix = for_clang; *prefix; prefix++)
            wanted |= tbc_starts_with(pragma->text, *prefix);
        if (!wanted)
            continue;
        restart_line(to, pragma->origin);
        put(to, pragma->origin, tbc_format("#pragma %s", pragma->text));
        end_line(to);
    }
}

static void put_at_column(writer *to, const tbc_token *token, const char *text)
{
    bool touches = to->verbatim == token - 1 && !token->spaced && column(to) == token->column;
    if (!touches && column(to) > 1 && column(to) >= token->column)
        restart_line(to, token);
    size_t padding = token->column - column(to);
    char *blank = tbc_text_reserve(&to->out.text, padding);
    if (blank) {
        memset(blank, ' ', padding);
        to->out.text.size += padding;
    }
    put(to, token, text);
}

static void put_token(writer *to, const tbc_token *token)
{
    tbc_edits edits = token->edits ? *token->edits : (tbc_edits){0};
    const char *text = tbc_text_of(token);
    put_pragmas(to, token);
    put_pieces(to, edits.before);
    if (*text) {
        reach_line(to, token);
        if (token->spelled || token->column > MAX_KEPT_COLUMN || to->is_stdlib) {
            put_apart(to, token, text);
        } else {
            put_at_column(to, token, text);
            to->verbatim = edits.replacement ? NULL : token;
        }
    }
    put_pieces(to, edits.after);
}

static void put_span(writer *to, tbc_span span)
{
    TBC_EACH_TOKEN (token, span)
        put_token(to, token);
}

tbc_emitted tbc_emit(const tbc_unit *unit, tbc_span tail)
{
    writer to = {.line = 1, .is_stdlib = unit->stdlib};
    TBC_EACH (name, unit->renamed) {
        tbc_text_format(&to.out.text, "#define %s %s_", (*name)->text, (*name)->text);
        end_line(&to);
    }
    tbc_token *written = unit->outline->tokens.first;
    TBC_EACH (declaration, unit->top_level) {
        if (!(*declaration)->omitted)
            continue;
        put_span(&to, (tbc_span){written, (*declaration)->span.first});
        put_pragmas(&to, (*declaration)->span.first);
        written = (*declaration)->span.end;
    }
    put_span(&to, (tbc_span){written, unit->outline->tokens.end});
    put_span(&to, tail);
    end_line(&to);
    if (to.out.text.failed)
        tbc_out_of_memory();
    return to.out;
}

const tbc_token *tbc_token_at(const tbc_emitted *emitted, uint32_t line, uint32_t column)
{
    size_t low = 0, high = emitted->marks.count;
    while (high - low > 1) {
        const tbc_mark *middle = &emitted->marks.items[(low + high) / 2];
        bool is_later = middle->line > line || (middle->line == line && middle->column > column);
        *(is_later ? &high : &low) = (low + high) / 2;
    }
    return high ? emitted->marks.items[low].token : NULL;
}
