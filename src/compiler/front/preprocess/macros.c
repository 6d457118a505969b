// A macro is off while its expansion is being read, and a name met in that time stays unexpanded for good.
#include "compiler/front/preprocess/macros.h"

#include "compiler/front/sources.h"

enum { MAX_ARGUMENT_DEPTH = 256, MAX_EXPANDED_TOKENS = 1 << 22 };

typedef struct argument {
    tbc_tokens written;
    tbc_span expanded; // Made when first needed.
} argument;

typedef struct invocation {
    tbc_macro *macro;
    tbc_token name;
    TBC_LIST(argument) arguments;
    tbc_tokens result;
    bool pasting;    // A `##` waits for its right side.
    bool left_empty; // The last operand gave no tokens.
} invocation;

static tbc_span span_of(tbc_tokens tokens)
{
    return (tbc_span){tokens.items, tokens.items ? tokens.items + tokens.count : NULL};
}

static tbc_token *read_parameters(tbc_macro *macro, tbc_token *at, const tbc_token *end)
{
    while (at < end && !tbc_is(at, ")") && !macro->variadic) {
        if (at->kind != TBC_TOKEN_NAME && !tbc_is(at, "..."))
            tbc_stop_at(at, "expected the name of a macro parameter");
        TBC_PUSH(macro->parameters, at->kind == TBC_TOKEN_NAME ? at++->word : tbc_word_of("__VA_ARGS__"));
        macro->variadic = at < end && tbc_is(at, "...");
        at += macro->variadic || (at < end && tbc_is(at, ","));
    }
    if (at == end || !tbc_is(at, ")"))
        tbc_stop_at(macro->name, "missing ')' after the parameters of macro '%s'", macro->name->word->text);
    return at + 1;
}

void tbc_macro_define(tbc_expander *expander, tbc_span definition)
{
    tbc_macro *macro = TBC_NEW(tbc_macro, 1);
    tbc_token *at = definition.first + 1;
    *macro = (tbc_macro){.name = definition.first, .definition = definition};
    macro->takes_arguments = at < definition.end && tbc_is(at, "(") && !at->spaced;
    if (macro->takes_arguments)
        at = read_parameters(macro, at + 1, definition.end);
    macro->body = (tbc_span){at, definition.end};
    tbc_map_put(&expander->macros, macro->name->word, macro);
    TBC_PUSH(expander->defined, macro);
}

static tbc_macro *macro_named(const tbc_expander *expander, const tbc_token *token)
{
    return token->kind == TBC_TOKEN_NAME && !token->inert ? tbc_map_get(&expander->macros, token->word) : NULL;
}

static tbc_token next_unexpanded(tbc_expander *expander)
{
    while (expander->pending.count) {
        tbc_pending *top = &expander->pending.items[expander->pending.count - 1];
        if (top->rest.first < top->rest.end) {
            tbc_token token = *top->rest.first++;
            const tbc_macro *macro = macro_named(expander, &token);
            token.inert |= macro && macro->expanding;
            return token;
        }
        if (top->sealed)
            return (tbc_token){.word = tbc_word_of("")};
        if (top->macro)
            top->macro->expanding = false;
        expander->pending.count--;
    }
    return expander->read(expander->reader);
}

static void put_back(tbc_expander *expander, tbc_token token)
{
    if (token.kind == TBC_TOKEN_END)
        return;
    tbc_token *copy = TBC_NEW(tbc_token, 1);
    *copy = token;
    TBC_PUSH(expander->pending, (tbc_pending){.rest = {copy, copy + 1}});
}

static void count_tokens(tbc_expander *expander, const tbc_token *use, size_t count)
{
    expander->produced += count;
    if (expander->produced > MAX_EXPANDED_TOKENS)
        tbc_stop_at(use, "macros expand to more than the limit of %d tokens; split the file", MAX_EXPANDED_TOKENS);
}

static void read_arguments(tbc_expander *expander, invocation *call)
{
    const tbc_macro *macro = call->macro;
    const char *name = call->name.word->text;
    TBC_PUSH(call->arguments, (argument){0});
    for (int depth = 0;;) {
        tbc_token token = next_unexpanded(expander);
        if (token.kind == TBC_TOKEN_END)
            tbc_stop_at(&call->name, "missing ')' after the arguments of macro '%s'", name);
        depth += tbc_is(&token, "(") - tbc_is(&token, ")");
        if (depth < 0)
            break;
        bool in_rest = macro->variadic && call->arguments.count == macro->parameters.count;
        if (!depth && tbc_is(&token, ",") && !in_rest)
            TBC_PUSH(call->arguments, (argument){0});
        else
            TBC_PUSH(call->arguments.items[call->arguments.count - 1].written, token);
    }
    if (macro->variadic && call->arguments.count + 1 == macro->parameters.count)
        TBC_PUSH(call->arguments, (argument){0});
    size_t given = call->arguments.count;
    if (given != macro->parameters.count &&
        (macro->parameters.count || given > 1 || call->arguments.items->written.count))
        tbc_stop_at(&call->name, "macro '%s' takes %zu arguments, but has %zu here", name, macro->parameters.count,
                    given);
}

static argument *argument_named(const invocation *call, const tbc_token *token)
{
    for (size_t i = 0; i < call->macro->parameters.count; i++)
        if (call->macro->parameters.items[i] == token->word)
            return &call->arguments.items[i];
    return NULL;
}

static tbc_token from_body(const invocation *call, const tbc_token *token)
{
    tbc_token copy = call->name;
    copy.word = token->word;
    copy.kind = token->kind;
    copy.spaced = token->spaced;
    copy.spelled = token;
    return copy;
}

static void paste(tbc_token *left, const tbc_token *right)
{
    const char *text = tbc_format("%s%s", left->word->text, right->word->text);
    tbc_tokens joined = text[0] == '/' && text[1] == '*' ? (tbc_tokens){0} : tbc_lex(NULL, text, strlen(text));
    if (joined.count != 2)
        tbc_stop_at(left, "pasting formed '%s', which is not one token", text);
    left->word = joined.items->word;
    left->kind = joined.items->kind;
    left->inert = false;
}

static void append(tbc_expander *expander, invocation *call, tbc_span operand, bool spaced)
{
    count_tokens(expander, &call->name, (size_t)(operand.end - operand.first));
    TBC_EACH_TOKEN (token, operand) {
        if (token == operand.first && call->pasting && !call->left_empty) {
            paste(&call->result.items[call->result.count - 1], token);
            continue;
        }
        TBC_PUSH(call->result, *token);
        if (token == operand.first)
            call->result.items[call->result.count - 1].spaced = spaced;
    }
    call->left_empty = operand.first == operand.end && (call->left_empty || !call->pasting);
    call->pasting = false;
}

static void append_argument(tbc_expander *expander, invocation *call, const tbc_token *parameter, bool pasted)
{
    argument *given = argument_named(call, parameter);
    bool is_rest = call->macro->variadic && given == &call->arguments.items[call->arguments.count - 1];
    if (call->pasting && is_rest && !call->left_empty && tbc_is(&call->result.items[call->result.count - 1], ",")) {
        call->result.count -= !given->written.count; // `, ## __VA_ARGS__` drops its comma when nothing follows.
        call->pasting = false;
    }
    if (!pasted && !given->expanded.first)
        given->expanded = tbc_expand_all(expander, span_of(given->written));
    append(expander, call, pasted ? span_of(given->written) : given->expanded, parameter->spaced);
}

static tbc_token *closing_parenthesis(tbc_token *open, const tbc_token *end)
{
    int depth = 0;
    for (tbc_token *at = open; at < end; at++) {
        depth += tbc_is(at, "(") - tbc_is(at, ")");
        if (!depth && at > open)
            return at;
    }
    tbc_stop_at(open - 1, "missing ')' after __VA_OPT__");
}

static void substitute(tbc_expander *expander, invocation *call, tbc_span body)
{
    TBC_EACH_TOKEN (at, body) {
        bool has_next = at + 1 < body.end;
        tbc_token made = from_body(call, at);
        if (tbc_is(at, "##") && at > body.first && has_next) {
            call->pasting = true;
        } else if (tbc_is(at, "#") && has_next && argument_named(call, at + 1)) {
            made.word = tbc_word_of(tbc_quote(tbc_spell(span_of(argument_named(call, ++at)->written))));
            made.kind = TBC_TOKEN_STRING;
            append(expander, call, (tbc_span){&made, &made + 1}, made.spaced);
        } else if (call->macro->variadic && tbc_is(at, "__VA_OPT__")) {
            tbc_token *close = closing_parenthesis(at + 1, body.end);
            if (call->arguments.items[call->arguments.count - 1].written.count)
                substitute(expander, call, (tbc_span){at + 2, close});
            else
                append(expander, call, (tbc_span){0}, false);
            at = close;
        } else if (argument_named(call, at)) {
            append_argument(expander, call, at, call->pasting || (has_next && tbc_is(at + 1, "##")));
        } else {
            append(expander, call, (tbc_span){&made, &made + 1}, made.spaced);
        }
    }
}

// False when a macro that takes arguments has none here.
static bool expand(tbc_expander *expander, tbc_macro *macro, tbc_token name)
{
    invocation call = {.macro = macro, .name = name, .left_empty = true};
    if (macro->takes_arguments) {
        tbc_token next = next_unexpanded(expander);
        if (!tbc_is(&next, "(")) {
            put_back(expander, next);
            return false;
        }
        if (++expander->depth > MAX_ARGUMENT_DEPTH)
            tbc_stop_at(&name, "macro arguments nest deeper than the limit of %d", MAX_ARGUMENT_DEPTH);
        read_arguments(expander, &call);
    }
    count_tokens(expander, &name, 1);
    substitute(expander, &call, macro->body);
    expander->depth -= macro->takes_arguments;
    if (call.result.count)
        call.result.items->spaced = name.spaced;
    macro->expanding = true;
    TBC_PUSH(expander->pending, (tbc_pending){.rest = span_of(call.result), .macro = macro});
    return true;
}

static void expand_built_in(tbc_expander *expander, tbc_token *token)
{
    if (tbc_is(token, "__FILE__") && token->file) {
        token->word = tbc_word_of(tbc_quote(token->file->path));
        token->kind = TBC_TOKEN_STRING;
    } else if (tbc_is(token, "__LINE__") || tbc_is(token, "__COUNTER__")) {
        token->word = tbc_word_of(tbc_format("%u", tbc_is(token, "__LINE__") ? token->line : expander->counter++));
        token->kind = TBC_TOKEN_NUMBER;
    }
}

// Keeps the name after `defined` or `defined(` from being expanded.
static void shield_operand(tbc_expander *expander)
{
    tbc_token first = next_unexpanded(expander);
    if (tbc_is(&first, "(")) {
        tbc_token second = next_unexpanded(expander);
        second.inert = true;
        put_back(expander, second);
    }
    first.inert = true;
    put_back(expander, first);
}

tbc_token tbc_expand_next(tbc_expander *expander)
{
    for (;;) {
        tbc_token token = next_unexpanded(expander);
        tbc_macro *macro = macro_named(expander, &token);
        if (macro && expand(expander, macro, token))
            continue;
        if (token.word->text[0] == '_' && !token.inert)
            expand_built_in(expander, &token);
        if (expander->in_condition && tbc_is(&token, "defined"))
            shield_operand(expander);
        return token;
    }
}

tbc_span tbc_expand_all(tbc_expander *expander, tbc_span span)
{
    TBC_PUSH(expander->pending, (tbc_pending){.rest = span, .sealed = true});
    tbc_tokens result = {0};
    do
        TBC_PUSH(result, tbc_expand_next(expander));
    while (result.items[result.count - 1].kind != TBC_TOKEN_END);
    expander->pending.count--;
    return (tbc_span){result.items, result.items + result.count - 1};
}
