// Brackets, template arguments and attributes.
#include "compiler/front/outline/outline.h"

enum { MAX_BRACKET_DEPTH = 256 };

void tbc_pair_brackets(tbc_span tokens)
{
    static const char openers[] = "([{", closers[] = ")]}";
    tbc_token *open[MAX_BRACKET_DEPTH];
    size_t depth = 0;
    TBC_EACH_TOKEN (token, tokens) {
        if (token->kind != TBC_TOKEN_PUNCTUATION)
            continue;
        if (strchr(openers, token->word->text[0])) {
            if (depth == MAX_BRACKET_DEPTH)
                tbc_stop_at(token, "brackets nest deeper than the limit of %d", MAX_BRACKET_DEPTH);
            open[depth++] = token;
        } else if (strchr(closers, token->word->text[0])) {
            if (!depth)
                tbc_stop_at(token, "this '%s' closes nothing", token->word->text);
            tbc_token *opener = open[--depth];
            char closer = closers[strchr(openers, opener->word->text[0]) - openers];
            if (closer != token->word->text[0])
                tbc_stop_at(closer == '}' ? token : opener,
                            "expected '%c' to match the '%s' on line %u, but found '%s' on line %u", closer,
                            opener->word->text, opener->line, token->word->text, token->line);
            opener->partner = token;
            token->partner = opener;
        }
    }
    if (depth)
        tbc_stop_at(open[depth - 1], "this '%s' is never closed", open[depth - 1]->word->text);
}

// `a < b` and `a<b>` differ only in what `a` is. A name that the file declares as a value, and never as a template, is
// taken for one.
static bool may_be_template(const tbc_outline *outline, const tbc_token *name)
{
    return name->kind == TBC_TOKEN_NAME &&
           (tbc_map_get(&outline->templates, name->word) || tbc_is(name - 1, "template") ||
            (!tbc_map_get(&outline->values, name->word) && !tbc_is(name, "value")));
}

static tbc_token *close_angles(const tbc_outline *outline, tbc_token *open, const tbc_token *end, bool trust_names)
{
    int depth = 1;
    for (tbc_token *at = open + 1; at < end && at->kind != TBC_TOKEN_END; at = tbc_skip(at)) {
        if (at->kind != TBC_TOKEN_PUNCTUATION)
            continue;
        if (tbc_is_any(at, "; ) ] }"))
            return NULL;
        if (tbc_is(at, "<"))
            depth += trust_names ? may_be_template(outline, at - 1) : at[-1].kind == TBC_TOKEN_NAME;
        else if (tbc_is_any(at, "> >>"))
            depth -= (int)at->word->length;
        if (depth <= 0)
            return depth < 0 && trust_names ? NULL : at + 1;
    }
    return NULL;
}

tbc_token *tbc_skip_angles(const tbc_outline *outline, tbc_token *open, const tbc_token *end)
{
    tbc_token *after = close_angles(outline, open, end, true);
    return after ? after : close_angles(outline, open, end, false);
}

tbc_token *tbc_skip_operand(const tbc_outline *outline, tbc_token *token, const tbc_token *end)
{
    tbc_token *after =
        tbc_is(token, "<") && may_be_template(outline, token - 1) ? tbc_skip_angles(outline, token, end) : NULL;
    return after && (after == end || after->kind == TBC_TOKEN_PUNCTUATION) ? after : tbc_skip(token);
}

bool tbc_is_bare_coherent(const tbc_token *token)
{
    return tbc_is(token, "coherent") && token[1].kind == TBC_TOKEN_NAME;
}

bool tbc_opens_attributes(const tbc_token *token)
{
    return tbc_is(token, "[") && tbc_is(token + 1, "[") && token[1].partner + 1 == token->partner;
}

void tbc_parse_attributes(tbc_token *open, tbc_written_attributes *into)
{
    for (tbc_token *at = open + 2; at < open[1].partner; at = tbc_skip(at)) {
        if (at->kind != TBC_TOKEN_NAME || !tbc_is_any(at - 1, "[ ,") || tbc_is(at + 1, "::"))
            continue;
        tbc_span arguments = tbc_is(at + 1, "(") ? tbc_inside(at + 1) : (tbc_span){0};
        if (!tbc_is_any(at, "maybe_unused nodiscard fallthrough deprecated noreturn likely unlikely no_unique_address"))
            TBC_PUSH(*into, (tbc_written_attribute){at, arguments});
    }
}

const tbc_written_attribute *tbc_find_attribute(const tbc_declaration *declaration, const tbc_declarator *declarator,
                                                const char *names)
{
    TBC_EACH (attribute, declaration->attributes)
        if (tbc_is_any(attribute->name, names))
            return attribute;
    if (declarator)
        TBC_EACH (attribute, declarator->attributes)
            if (tbc_is_any(attribute->name, names))
                return attribute;
    return NULL;
}

tbc_token *tbc_find_specifier(const tbc_outline *outline, const tbc_declaration *declaration, const char *choices)
{
    tbc_span specifiers = declaration->specifiers;
    for (tbc_token *at = specifiers.first; at < specifiers.end;) {
        if (tbc_is_any(at, choices))
            return at;
        tbc_token *after = tbc_is(at, "<") ? tbc_skip_angles(outline, at, specifiers.end) : NULL;
        at = after ? after : tbc_skip(at);
    }
    return NULL;
}
