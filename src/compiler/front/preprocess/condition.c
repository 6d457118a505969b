// The value of an `#if`.
#include <stdlib.h>

#include "base/numbers.h"
#include "compiler/front/preprocess/preprocess.h"

enum { MAX_DEPTH = 256 };

#define QUERIES                                                                                                        \
    "__has_include __has_include_next __has_attribute __has_cpp_attribute __has_builtin __has_feature "                \
    "__has_extension __has_warning __has_declspec_attribute __is_identifier"

typedef struct number {
    uint64_t bits;
    bool is_unsigned;
} number;

typedef struct parser {
    tbc_preprocessor *preprocessor;
    const tbc_token *directive;
    tbc_token *at;
    unsigned depth;
    bool skipping; // In the operand that `&&`, `||` or `?:` leaves out.
} parser;

static number conditional(parser *in);

static _Noreturn void expected(const parser *in, const char *what)
{
    tbc_stop_at(in->at->kind == TBC_TOKEN_END ? in->directive : in->at, "expected %s in the condition", what);
}

static bool accept(parser *in, const char *choices)
{
    bool found = tbc_is_any(in->at, choices);
    in->at += found;
    return found;
}

static void expect(parser *in, const char *text)
{
    if (!accept(in, text))
        expected(in, tbc_format("'%s'", text));
}

bool tbc_is_defined(const tbc_preprocessor *preprocessor, const tbc_token *name)
{
    return tbc_map_get(&preprocessor->expander.macros, name->word) ||
           tbc_is_any(name, QUERIES " __FILE__ __LINE__ __COUNTER__");
}

static bool defined(parser *in)
{
    bool bracketed = accept(in, "(");
    if (in->at->kind != TBC_TOKEN_NAME)
        expected(in, "a macro's name");
    bool result = tbc_is_defined(in->preprocessor, in->at++);
    if (bracketed)
        expect(in, ")");
    return result;
}

static bool query(parser *in)
{
    const tbc_token *question = in->at++;
    expect(in, "(");
    tbc_span operand = {in->at, in->at};
    while (in->at->kind != TBC_TOKEN_END && !tbc_is(in->at, ")"))
        operand.end = ++in->at;
    expect(in, ")");
    const char *name;
    if (tbc_is_any(question, "__has_include __has_include_next"))
        return tbc_find_header(in->preprocessor, question, operand, &name) != NULL;
    if (tbc_is_any(question, "__has_attribute __has_cpp_attribute"))
        return tbc_is_any(operand.first, "always_inline __always_inline__ noinline aligned packed unused const pure "
                                         "overloadable maybe_unused nodiscard fallthrough deprecated");
    if (tbc_is_any(question, "__has_feature __has_extension"))
        return tbc_is_any(operand.first, "cxx_constexpr cxx_static_assert cxx_strong_enums cxx_variadic_templates");
    return tbc_is(question, "__is_identifier");
}

static number integer(const parser *in, const tbc_token *token)
{
    char *digits = TBC_NEW(char, token->word->length + 1), *end = digits;
    for (const char *at = token->word->text; *at; at++)
        if (*at != '\'')
            *end++ = *at;
    bool binary = digits[0] == '0' && (digits[1] == 'b' || digits[1] == 'B');
    uint64_t value = strtoull(binary ? digits + 2 : digits, &end, binary ? 2 : 0);
    if (end[strspn(end, "uUlL")])
        expected(in, "an integer");
    return (number){value, strpbrk(end, "uU") || value > INT64_MAX};
}

static number character(const tbc_token *token)
{
    static const char escapes[] = "n\nt\tr\r";
    const char *text = token->word->text + 1;
    if (*text != '\\')
        return (number){.bits = (unsigned char)*text};
    const char *escape = strchr(escapes, text[1]);
    if (text[1] == 'x' || (text[1] >= '0' && text[1] <= '7'))
        return (number){.bits = text[1] == 'x' ? strtoull(text + 2, NULL, 16) : strtoull(text + 1, NULL, 8)};
    return (number){.bits = (unsigned char)(escape ? escape[1] : text[1])};
}

static number primary(parser *in)
{
    if (accept(in, "(")) {
        number value = conditional(in);
        expect(in, ")");
        return value;
    }
    if (accept(in, "defined"))
        return (number){.bits = defined(in)};
    if (tbc_is_any(in->at, QUERIES))
        return (number){.bits = query(in)};
    const tbc_token *token = in->at;
    if (token->kind != TBC_TOKEN_NUMBER && token->kind != TBC_TOKEN_CHARACTER && token->kind != TBC_TOKEN_NAME)
        expected(in, "a value");
    number value = token->kind == TBC_TOKEN_NUMBER      ? integer(in, token)
                   : token->kind == TBC_TOKEN_CHARACTER ? character(token)
                                                        : (number){.bits = tbc_is(token, "true")};
    in->at++;
    if (token->kind == TBC_TOKEN_NAME && tbc_is(in->at, "("))
        tbc_stop_at(token, "function-like macro '%s' is not defined", token->word->text);
    return value;
}

static number unary(parser *in)
{
    const tbc_token *first = in->at;
    while (accept(in, "+ - ~ ! not compl")) {
    }
    const tbc_token *sign = in->at;
    number value = primary(in);
    while (sign-- > first) {
        if (tbc_is_any(sign, "! not"))
            value = (number){.bits = !value.bits};
        else if (!tbc_is(sign, "+"))
            value.bits = tbc_is(sign, "-") ? -value.bits : ~value.bits;
    }
    return value;
}

static number divide(const parser *in, const tbc_token *sign, number a, number b)
{
    bool is_unsigned = a.is_unsigned || b.is_unsigned;
    if (!b.bits && !in->skipping)
        tbc_stop_at(sign, "division by zero in the condition");
    uint64_t quotient = !b.bits                ? 0
                        : is_unsigned          ? a.bits / b.bits
                        : b.bits == UINT64_MAX ? -a.bits
                                               : (uint64_t)((int64_t)a.bits / (int64_t)b.bits);
    return (number){tbc_is(sign, "/") ? quotient : a.bits - quotient * b.bits, is_unsigned};
}

static number combine(const parser *in, const tbc_token *sign, number a, number b)
{
    bool is_unsigned = a.is_unsigned || b.is_unsigned;
    bool less = is_unsigned ? a.bits < b.bits : (int64_t)a.bits < (int64_t)b.bits, equal = a.bits == b.bits;
    if (tbc_is_any(sign, "< <= > >= == !="))
        return (number){.bits = tbc_is_any(sign, equal ? "<= >= ==" : less ? "< <= !=" : "> >= !=")};
    if (tbc_is_any(sign, "&& and || or"))
        return (number){.bits = tbc_is_any(sign, "&& and") ? a.bits && b.bits : a.bits || b.bits};
    switch (sign->word->text[0]) {
    case '<': return (number){a.bits << b.bits % 64, a.is_unsigned};
    case '>':
        return (number){a.is_unsigned ? a.bits >> b.bits % 64 : (uint64_t)((int64_t)a.bits >> b.bits % 64),
                        a.is_unsigned};
    case '+': return (number){a.bits + b.bits, is_unsigned};
    case '-': return (number){a.bits - b.bits, is_unsigned};
    case '*': return (number){a.bits * b.bits, is_unsigned};
    case '&': return (number){a.bits & b.bits, is_unsigned};
    case '|': return (number){a.bits | b.bits, is_unsigned};
    case '^': return (number){a.bits ^ b.bits, is_unsigned};
    default: return divide(in, sign, a, b);
    }
}

static number binary(parser *in, size_t level)
{
    static const char *const levels[] = {"|| or", "&& and",    "|",     "^",   "&",
                                         "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};
    if (level == TBC_COUNT(levels))
        return unary(in);
    number left = binary(in, level + 1);
    while (tbc_is_any(in->at, levels[level])) {
        const tbc_token *sign = in->at++;
        bool was_skipping = in->skipping;
        in->skipping |= tbc_is_any(sign, left.bits ? "|| or" : "&& and");
        left = combine(in, sign, left, binary(in, level + 1));
        in->skipping = was_skipping;
    }
    return left;
}

static number conditional(parser *in)
{
    if (++in->depth > MAX_DEPTH)
        tbc_stop_at(in->directive, "the condition nests deeper than the limit of %d", MAX_DEPTH);
    number value = binary(in, 0);
    if (accept(in, "?")) {
        bool was_skipping = in->skipping;
        in->skipping = was_skipping || !value.bits;
        number yes = conditional(in);
        expect(in, ":");
        in->skipping = was_skipping || value.bits;
        number no = conditional(in);
        in->skipping = was_skipping;
        value = (number){value.bits ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
    }
    in->depth--;
    return value;
}

bool tbc_condition_holds(tbc_preprocessor *preprocessor, const tbc_token *directive, tbc_span condition)
{
    preprocessor->expander.in_condition = true;
    parser in = {preprocessor, directive, .at = tbc_expand_all(&preprocessor->expander, condition).first};
    preprocessor->expander.in_condition = false;
    bool holds = conditional(&in).bits != 0;
    if (in.at->kind != TBC_TOKEN_END)
        expected(&in, "an operator");
    return holds;
}
