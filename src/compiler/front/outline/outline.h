// The shape of a preprocessed file: its declarations, their parts, and the statements of its functions.
// It knows no types, and never fails on balanced brackets: what it cannot read is left for clang to judge.
#ifndef TBC_FRONT_OUTLINE_H
#define TBC_FRONT_OUTLINE_H

#include "compiler/front/token.h"

#define TBC_NAMED_SPACES "device constant threadgroup"
#define TBC_SPACES TBC_NAMED_SPACES " thread"

typedef struct tbc_declaration tbc_declaration;
typedef struct tbc_statement tbc_statement;
typedef TBC_LIST(tbc_declaration *) tbc_declarations;

// One item of a `[[...]]`.
typedef struct tbc_written_attribute {
    tbc_token *name;
    tbc_span arguments; // Both NULL without parentheses.
} tbc_written_attribute;

typedef TBC_LIST(tbc_written_attribute) tbc_written_attributes;

// One name of a declaration, with what is its own: `*p[4] = ...`.
typedef struct tbc_declarator {
    tbc_span span;      // Up to the initialiser, or to a function's parameters.
    tbc_token *name;    // NULL when there is none. `operator` for an operator.
    tbc_span qualifier; // The `S<T>::` of `S<T>::name`.
    tbc_token *pointer; // The first `*`, `&` or `&&`; or NULL.
    tbc_token *bound;   // The first `[` of an array; or NULL.
    tbc_span initialiser;
    tbc_written_attributes attributes;
} tbc_declarator;

typedef enum tbc_declaration_kind {
    TBC_DECLARE_OTHER,
    TBC_DECLARE_NAMESPACE, // The file itself and `extern "C" {}` too.
    TBC_DECLARE_TYPE,      // Just a class or enumeration.
    TBC_DECLARE_ALIAS,
    TBC_DECLARE_VARIABLE,
    TBC_DECLARE_PARAMETER,
    TBC_DECLARE_FUNCTION,
    TBC_DECLARE_INSTANTIATION,
} tbc_declaration_kind;

// A class or enumeration that the specifiers of a declaration name or define.
typedef struct tbc_class {
    tbc_token *keyword, *name; // `name` is NULL when there is none.
    bool specialisation;       // Its name has template arguments or a qualifier.
    tbc_span bases;
    tbc_token *body; // Its `{`; or NULL.
} tbc_class;

struct tbc_declaration {
    tbc_declaration_kind kind;
    tbc_span span;
    tbc_declaration *parent;  // The namespace, class or function around it.
    tbc_declarations members; // Of a namespace or class; a function's local declarations.
    tbc_token *name;          // Of a namespace, or what `using` declares.

    tbc_token *template_list; // The `<` of the last `template <...>`; or NULL.
    TBC_LIST(tbc_token *) type_parameters;
    tbc_span specifiers;
    tbc_token *type_name; // The last name of the type, as `float4` or the `vec` of `metal::vec<T, 4>`; or NULL.
    tbc_class class;
    tbc_written_attributes attributes; // Those among the specifiers.
    TBC_LIST(tbc_declarator) declarators;

    // A function has one declarator.
    tbc_token *parameter_list; // The `(`.
    tbc_declarations parameters;
    tbc_span qualifiers; // From after the parameters up to `{`, `:`, `=` or `;`.
    tbc_statement *body;

    bool omitted; // From the text that clang gets.
};

typedef enum tbc_statement_kind {
    TBC_STATEMENT_PLAIN,
    TBC_STATEMENT_BLOCK, // An `if` too.
    TBC_STATEMENT_LOOP,
    TBC_STATEMENT_SWITCH,
    TBC_STATEMENT_BREAK,
    TBC_STATEMENT_RETURN,
    TBC_STATEMENT_LAMBDA,
} tbc_statement_kind;

struct tbc_statement {
    tbc_statement_kind kind;
    tbc_span span;
    tbc_declaration *declaration;    // What a plain statement declares; or NULL.
    TBC_LIST(tbc_statement *) parts; // The statements and lambdas inside it.
};

typedef struct tbc_outline {
    tbc_span tokens;
    tbc_declaration *file;
    tbc_declarations all;      // Every declaration, parameters too, outer ones first.
    tbc_map values, templates; // Names that are declared as these, anywhere.
    unsigned depth;
} tbc_outline;

void tbc_pair_brackets(tbc_span tokens);      // One that has no partner ends the request.
tbc_outline *tbc_outline_of(tbc_span tokens); // Pairs the brackets too.

static inline tbc_declarator *tbc_first_declarator(const tbc_declaration *declaration)
{
    return declaration->declarators.count ? declaration->declarators.items : NULL;
}

bool tbc_is_bare_coherent(const tbc_token *token); // The qualifier without its scope; it is a fine name too.
bool tbc_opens_attributes(const tbc_token *token);
void tbc_parse_attributes(tbc_token *open, tbc_written_attributes *into);

// Among those of the specifiers and of the declarator, which may be NULL.
const tbc_written_attribute *tbc_find_attribute(const tbc_declaration *declaration, const tbc_declarator *declarator,
                                                const char *names);

// The first of `choices` among the specifiers, outside template arguments; or NULL.
tbc_token *tbc_find_specifier(const tbc_outline *outline, const tbc_declaration *declaration, const char *choices);

// The token after the template arguments that open here, or NULL if they do not close before `end`.
tbc_token *tbc_skip_angles(const tbc_outline *outline, tbc_token *open, const tbc_token *end);

// Like tbc_skip, within an expression: it steps over what looks like template arguments too.
tbc_token *tbc_skip_operand(const tbc_outline *outline, tbc_token *token, const tbc_token *end);

// Between the two halves of the parser. The first gives NULL for a statement that is not a declaration.
tbc_declaration *tbc_parse_local(tbc_outline *outline, tbc_declaration *function, tbc_span statement);
tbc_statement *tbc_parse_block(tbc_outline *outline, tbc_declaration *function, tbc_token *open);

#endif
