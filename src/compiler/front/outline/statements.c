// Reads the statements of a function.
#include "compiler/front/outline/outline.h"

enum { MAX_NESTING = 2048 };

typedef struct parser {
    tbc_outline *outline;
    tbc_declaration *function;
} parser;

static tbc_statement *parse_statement(parser in, tbc_token *at, tbc_token *end);

static tbc_statement *make(tbc_statement_kind kind, tbc_token *first, tbc_token *end)
{
    tbc_statement *statement = TBC_NEW(tbc_statement, 1);
    *statement = (tbc_statement){.kind = kind, .span = {first, end}};
    return statement;
}

// The `{` of the lambda that starts here; or NULL.
static tbc_token *lambda_body(tbc_token *at, const tbc_token *end)
{
    bool follows_operand = at[-1].kind == TBC_TOKEN_PUNCTUATION ? tbc_is_any(at - 1, ") ]") : !tbc_is(at - 1, "return");
    if (!tbc_is(at, "[") || follows_operand || tbc_opens_attributes(at))
        return NULL;
    for (at = tbc_skip(at); at < end && !tbc_is_any(at, "; ) ] = }"); at = tbc_skip(at))
        if (tbc_is(at, "{"))
            return at;
    return NULL;
}

static void find_lambdas(parser in, tbc_statement *statement, tbc_span span)
{
    TBC_EACH_TOKEN (at, span) {
        tbc_token *body = tbc_is(at, "[") ? lambda_body(at, span.end) : NULL;
        if (!body)
            continue;
        tbc_statement *lambda = make(TBC_STATEMENT_LAMBDA, at, tbc_skip(body));
        TBC_PUSH(lambda->parts, tbc_parse_block(in.outline, in.function, body));
        TBC_PUSH(statement->parts, lambda);
        at = body->partner;
    }
}

static tbc_statement *parse_plain(parser in, tbc_token *at, tbc_token *end)
{
    tbc_token *semicolon = tbc_find((tbc_span){at, end}, ";");
    tbc_statement *statement = make(TBC_STATEMENT_PLAIN, at, semicolon ? semicolon + 1 : end);
    if (semicolon && tbc_is_any(at, "break return"))
        statement->kind = tbc_is(at, "break") ? TBC_STATEMENT_BREAK : TBC_STATEMENT_RETURN;
    else if (!tbc_is_any(at, "continue goto else"))
        statement->declaration = tbc_parse_local(in.outline, in.function, statement->span);
    if (!statement->declaration || !statement->declaration->class.body)
        find_lambdas(in, statement, statement->span);
    return statement;
}

static void add_part(parser in, tbc_statement *whole, tbc_token *end)
{
    if (whole->span.end >= end)
        return;
    tbc_statement *part = parse_statement(in, whole->span.end, end);
    TBC_PUSH(whole->parts, part);
    whole->span.end = part->span.end;
}

// `if`, `for`, `while` or `switch`.
static tbc_statement *parse_headed(parser in, tbc_token *keyword, tbc_token *head, tbc_token *end)
{
    tbc_statement_kind kind = tbc_is(keyword, "if")       ? TBC_STATEMENT_BLOCK
                              : tbc_is(keyword, "switch") ? TBC_STATEMENT_SWITCH
                                                          : TBC_STATEMENT_LOOP;
    tbc_statement *statement = make(kind, keyword, tbc_skip(head));
    if (head + 1 < head->partner)
        TBC_PUSH(statement->parts, parse_plain(in, head + 1, head->partner));
    add_part(in, statement, end);
    if (tbc_is(keyword, "if") && statement->span.end < end && tbc_is(statement->span.end, "else")) {
        statement->span.end++;
        add_part(in, statement, end);
    }
    return statement;
}

static tbc_statement *parse_do(parser in, tbc_token *keyword, tbc_token *end)
{
    tbc_statement *loop = make(TBC_STATEMENT_LOOP, keyword, keyword + 1);
    add_part(in, loop, end);
    tbc_token *condition = loop->span.end, *semicolon = tbc_find((tbc_span){condition, end}, ";");
    loop->span.end = semicolon ? semicolon + 1 : end;
    // `do {} while (0)` never repeats, and its `break` acts as that of a switch.
    if (semicolon == condition + 4 && tbc_is_any(condition + 2, "0 false"))
        loop->kind = TBC_STATEMENT_SWITCH;
    return loop;
}

// Skips the attributes of a compound statement too.
static tbc_token *skip_labels(tbc_token *at, tbc_token *end)
{
    for (;;) {
        tbc_token *colon = tbc_is_any(at, "case default") ? tbc_find((tbc_span){at, end}, ":") : NULL;
        bool has_attributes = tbc_opens_attributes(at) && tbc_is_any(tbc_skip(at), "for while do if {");
        tbc_token *next = colon ? colon + 1 : tbc_skip(at);
        if ((!colon && !has_attributes) || next >= end)
            return at;
        at = next;
    }
}

static tbc_statement *parse_unlabelled(parser in, tbc_token *at, tbc_token *end)
{
    tbc_token *head = at + 1 + tbc_is(at + 1, "constexpr");
    if (tbc_is(at, "{"))
        return tbc_parse_block(in.outline, in.function, at);
    if (tbc_is(at, "do"))
        return parse_do(in, at, end);
    if (tbc_is_any(at, "if for while switch") && head < end && tbc_is(head, "("))
        return parse_headed(in, at, head, end);
    if (tbc_is(at, "if") && tbc_is(head, "consteval") && tbc_is(head + 1, "{"))
        return make(TBC_STATEMENT_PLAIN, at, tbc_skip(head + 1));
    return parse_plain(in, at, end);
}

static tbc_statement *parse_statement(parser in, tbc_token *at, tbc_token *end)
{
    at = skip_labels(at, end);
    if (++in.outline->depth > MAX_NESTING)
        tbc_stop_at(at, "statements nest deeper than the limit of %d", MAX_NESTING);
    tbc_statement *statement = parse_unlabelled(in, at, end);
    in.outline->depth--;
    return statement;
}

tbc_statement *tbc_parse_block(tbc_outline *outline, tbc_declaration *function, tbc_token *open)
{
    tbc_statement *block = make(TBC_STATEMENT_BLOCK, open, open + 1);
    while (block->span.end < open->partner)
        add_part((parser){outline, function}, block, open->partner);
    block->span.end = open->partner + 1;
    return block;
}
