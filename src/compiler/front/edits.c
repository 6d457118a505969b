#include "compiler/front/edits.h"

#include "base/text.h"

tbc_edits *tbc_edits_of(tbc_token *token)
{
    if (!token->edits)
        token->edits = TBC_NEW(tbc_edits, 1);
    return token->edits;
}

const char *tbc_text_of(const tbc_token *token)
{
    return token->edits && token->edits->replacement ? token->edits->replacement : token->word->text;
}

void tbc_rewrite(tbc_token *token, const char *text)
{
    tbc_edits_of(token)->replacement = text;
}

void tbc_erase(tbc_span span)
{
    TBC_EACH_TOKEN (token, span) {
        tbc_rewrite(token, "");
        token->edits->before = token->edits->after = NULL;
    }
}

static void hang(tbc_piece **list, const tbc_token *origin, const char *text)
{
    while (*list)
        list = &(*list)->next;
    *list = TBC_NEW(tbc_piece, 1);
    **list = (tbc_piece){.text = text, .origin = origin};
}

void tbc_insert_before(tbc_token *token, const char *text)
{
    hang(&tbc_edits_of(token)->before, token, text);
}

void tbc_insert_after(tbc_token *token, const char *text)
{
    tbc_insert_for(token, token, text);
}

void tbc_insert_for(const tbc_token *origin, tbc_token *after, const char *text)
{
    hang(&tbc_edits_of(after)->after, origin, text);
}

void tbc_add_pragma(tbc_token *token, const tbc_token *pragma)
{
    tbc_token *origin = TBC_NEW(tbc_token, 1);
    *origin = *pragma;
    hang(&tbc_edits_of(token)->pragmas, origin, pragma->word->text);
}

void tbc_wrap(tbc_span span, const char *function)
{
    tbc_insert_before(span.first, tbc_format("%s(", function));
    tbc_insert_after(span.end - 1, ")");
}

static void add_pieces(tbc_text *text, const tbc_piece *piece)
{
    for (; piece; piece = piece->next)
        tbc_text_format(text, "%s ", piece->text);
}

char *tbc_rewritten(tbc_span span)
{
    tbc_text text = {0};
    TBC_EACH_TOKEN (token, span) {
        tbc_edits edits = token->edits ? *token->edits : (tbc_edits){0};
        add_pieces(&text, edits.before);
        tbc_text_format(&text, "%s ", tbc_text_of(token));
        add_pieces(&text, edits.after);
    }
    return tbc_keep(&text);
}
