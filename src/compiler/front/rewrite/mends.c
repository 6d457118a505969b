// The rewrites that need types, each made where clang reports the error that it cures.
#include "base/numbers.h"
#include "compiler/front/rewrite/rewrite.h"

typedef struct mend {
    const char *error, *detail; // Both are in clang's message.
    bool (*make)(tbc_unit *unit, tbc_token *where);
} mend;

static bool mend_swizzle(tbc_unit *unit, tbc_token *name)
{
    (void)unit;
    return tbc_rewrite_swizzle(name);
}

// The token after one operand of `?:`.
static tbc_token *end_of_arm(const tbc_unit *unit, tbc_token *at)
{
    const tbc_token *end = unit->outline->tokens.end;
    for (int open = 0; at < end && !tbc_is_any(at, ", ; ) ] }"); at = tbc_skip_operand(unit->outline, at, end)) {
        open += tbc_is(at, "?") - tbc_is(at, ":");
        if (open < 0)
            break;
    }
    return at;
}

// The arms are in different spaces, or one is packed: both become plain values.
static bool mend_conditional(tbc_unit *unit, tbc_token *question)
{
    tbc_token *colon = tbc_is(question, "?") ? end_of_arm(unit, question + 1) : question;
    if (!tbc_is(colon, ":") || colon == question + 1)
        return false;
    tbc_wrap((tbc_span){question + 1, colon}, "__tbc::value");
    tbc_wrap((tbc_span){colon + 1, end_of_arm(unit, colon + 1)}, "__tbc::value");
    return true;
}

// The token after the operand of a C-style cast.
static tbc_token *end_of_unary_expression(const tbc_unit *unit, tbc_token *at)
{
    const tbc_token *end = unit->outline->tokens.end;
    while (tbc_is_any(at, "+ - * & ! ~ ++ -- ::") ||
           (tbc_is(at, "(") && tbc_skip(at)->kind != TBC_TOKEN_PUNCTUATION && tbc_skip(at) < end))
        at = tbc_skip(at);
    for (at = tbc_skip(at); at < end;) {
        tbc_token *next = tbc_skip_operand(unit->outline, at, end);
        if (tbc_is_any(at, ". -> ::"))
            at += 2 + tbc_is(at + 1, "template");
        else if (tbc_is_any(at, "( [ ++ --") || (tbc_is(at, "<") && next > at + 1))
            at = next;
        else
            break;
    }
    return at < end ? at : unit->outline->tokens.end;
}

// Between half and bfloat, a cast must pass through float.
static bool mend_cast(tbc_unit *unit, tbc_token *first)
{
    if (tbc_is(first, "(")) {
        tbc_wrap((tbc_span){tbc_skip(first), end_of_unary_expression(unit, tbc_skip(first))}, "__tbc::widen");
        return true;
    }
    tbc_token *open = first;
    while (open->kind == TBC_TOKEN_NAME || tbc_is_any(open, ":: <"))
        open = tbc_skip_operand(unit->outline, open + (tbc_is(open, "decltype") && tbc_is(open + 1, "(")),
                                unit->outline->tokens.end);
    if (!tbc_is_any(open, "( {") || open + 1 == open->partner)
        return false;
    tbc_wrap(tbc_inside(open), "__tbc::widen");
    return true;
}

static bool mend_member(tbc_unit *unit, tbc_token *name)
{
    (void)unit;
    while (tbc_is(name - 1, "::") && name[-2].kind == TBC_TOKEN_NAME)
        name -= 2;
    tbc_insert_before(name, TBC_SELF ".");
    return true;
}

// Its type has the space by way of a typedef.
static bool mend_threadgroup_variable(tbc_unit *unit, tbc_token *name)
{
    TBC_EACH (declaration, unit->outline->all) {
        const tbc_declarator *first = tbc_first_declarator(*declaration);
        if ((*declaration)->kind == TBC_DECLARE_VARIABLE && first->name == name && (*declaration)->parent->body &&
            !tbc_find_specifier(unit->outline, *declaration, TBC_SPACES)) {
            tbc_rewrite_threadgroup_variables(unit, *declaration);
            return true;
        }
    }
    return false;
}

// A string literal is in the constant space. clang may point anywhere in the statement.
static bool mend_strings(tbc_unit *unit, tbc_token *at)
{
    bool mended = false;
    for (; at < unit->outline->tokens.end && !tbc_is(at, ";"); at++) {
        tbc_span literal = {at, at};
        while (literal.end->kind == TBC_TOKEN_STRING)
            literal.end++;
        bool is_assertion_text = tbc_is(literal.end, ")") && tbc_is(literal.end->partner - 1, "static_assert");
        if (literal.end == at || is_assertion_text || (at->edits && (at->edits->before || at->edits->replacement)))
            continue;
        tbc_wrap(literal, "__tbc::in_constant_space");
        at = literal.end - 1;
        mended = true;
    }
    return mended;
}

// A program-scope constant may be computed from function constants.
static bool mend_constexpr(tbc_unit *unit, tbc_token *name)
{
    TBC_EACH (declaration, *tbc_declarations_named(unit, name->word))
        if ((*declaration)->span.first < name && name < (*declaration)->span.end && !(*declaration)->template_list)
            return tbc_drop_constexpr(unit, *declaration);
    return false;
}

// Our library has names that Apple's lacks, and every header's names are always there. The user's own must win.
static bool mend_clash(tbc_unit *unit, tbc_token *name)
{
    const tbc_declarations *own = tbc_declarations_named(unit, name->word);
    TBC_EACH (renamed, unit->renamed)
        if (*renamed == name->word)
            return false;
    TBC_EACH (declaration, *own)
        if ((*declaration)->kind == TBC_DECLARE_FUNCTION)
            return false;
    if (own->count)
        TBC_PUSH(unit->renamed, name->word);
    return own->count != 0;
}

// The right operand of the operator at `sign`, which ends at any of `looser`.
static tbc_span right_operand(const tbc_unit *unit, tbc_token *sign, const char *looser)
{
    const tbc_token *end = unit->outline->tokens.end;
    tbc_span operand = {sign + 1, end_of_unary_expression(unit, sign + 1)};
    while (operand.end < end && !tbc_is_any(operand.end, looser) && !tbc_is_any(operand.end, ", ; ) ] } :"))
        operand.end = end_of_unary_expression(unit, operand.end + 1);
    return operand;
}

// clang folds a shift of constants by too much, and a division of them by zero, to poison. These are its warnings.
static bool mend_shift(tbc_unit *unit, tbc_token *sign)
{
    if (!tbc_is_any(sign, "<< >>"))
        return false;
    tbc_wrap(right_operand(unit, sign, "<< >> < > <= >= == != & ^ | && || ?"), "__tbc::shift_count");
    return true;
}

static bool mend_divisor(tbc_unit *unit, tbc_token *sign)
{
    if (!tbc_is_any(sign, "/ %"))
        return false;
    tbc_wrap((tbc_span){sign + 1, end_of_unary_expression(unit, sign + 1)}, "__tbc::value");
    return true;
}

// A braced list converts to a vector of any length, so it cannot choose between two.
static bool mend_lists(tbc_unit *unit, tbc_token *callee)
{
    const tbc_token *end = unit->outline->tokens.end;
    tbc_token *open = callee;
    while (open < end && (open->kind == TBC_TOKEN_NAME || tbc_is_any(open, ":: <")))
        open = tbc_skip_operand(unit->outline, open, end);
    bool mended = false;
    for (tbc_token *at = open + 1; tbc_is_any(open, "( {") && at < open->partner; at = tbc_skip(at)) {
        if (!tbc_is(at, "{") || !tbc_is_any(at - 1, "( { ,") || !tbc_find(tbc_inside(at), ","))
            continue;
        tbc_rewrite(at, "__tbc::list_of(");
        tbc_rewrite(at->partner, ")");
        if (tbc_is(at->partner - 1, ","))
            tbc_rewrite(at->partner - 1, "");
        mended = true;
    }
    return mended;
}

// The length of a threadgroup array may come from a constant vector or float. This condition makes clang fold it.
static bool mend_bounds(tbc_unit *unit, tbc_token *name)
{
    (void)unit;
    for (tbc_token *open = name + 1; tbc_is(open, "["); open = tbc_skip(open)) {
        tbc_insert_after(open, "__builtin_constant_p(1) ? (");
        tbc_insert_before(open->partner, ") : 0");
    }
    return tbc_is(name + 1, "[");
}

static const mend mends[] = {
    {"shift count", "", mend_shift},
    {" by zero is undefined", "", mend_divisor},
    {"must be initialized by a constant expression", "", mend_constexpr},
    {TBC_CLASHES_WITH_STDLIB, "", mend_clash},
    {"no member named", "vector<", mend_swizzle},
    {"incompatible operand types", "", mend_conditional},
    {"conditional expression is ambiguous", "", mend_conditional},
    {"conditional operator with", "", mend_conditional},
    {"cast from", "__bf16", mend_cast},
    {"in explicit object member function", "", mend_member},
    {"call to non-static member function without an object argument", "", mend_member},
    {"automatic variable qualified with an", "address space", mend_threadgroup_variable},
    {"'const char[", "", mend_strings},
    {"no matching function", "", mend_strings},
    {"no matching constructor", "", mend_strings},
    {"variably modified type", "", mend_bounds},
    {"call to ", " is ambiguous", mend_lists},
    {"ambiguous conversion for functional-style cast", "", mend_lists},
};

static bool make(tbc_unit *unit, size_t index, size_t kind)
{
    tbc_token *token = unit->outline->tokens.first + index;
    tbc_edits *edits = tbc_edits_of(token);
    if (edits->mends >> kind & 1 || !mends[kind].make(unit, token))
        return false;
    edits->mends |= 1U << kind;
    json_array_append_new(unit->mends, json_pack("[II]", (json_int_t)index, (json_int_t)kind));
    return true;
}

static size_t token_count(const tbc_unit *unit)
{
    return (size_t)(unit->outline->tokens.end - unit->outline->tokens.first);
}

bool tbc_mend(tbc_unit *unit, const tbc_token *where, const char *error)
{
    size_t index = ((uintptr_t)where - (uintptr_t)unit->outline->tokens.first) / sizeof *where;
    for (size_t kind = 0; index < token_count(unit) && kind < TBC_COUNT(mends); kind++)
        if (strstr(error, mends[kind].error) && strstr(error, mends[kind].detail))
            return make(unit, index, kind);
    return false;
}

void tbc_repeat_mends(tbc_unit *unit, const json_t *made)
{
    for (size_t i = 0; i < json_array_size(made); i++) {
        size_t index = (size_t)json_integer_value(json_array_get(json_array_get(made, i), 0));
        size_t kind = (size_t)json_integer_value(json_array_get(json_array_get(made, i), 1));
        if (index < token_count(unit) && kind < TBC_COUNT(mends))
            make(unit, index, kind);
    }
}
