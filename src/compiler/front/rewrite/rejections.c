// What C++ allows and Metal does not, so that a file which passes here also passes on a Mac.
#include "compiler/front/rewrite/rewrite.h"

#define NUMBER_TYPES "bool char uchar short ushort int uint long ulong half bfloat float unsigned"

#define NEEDS_SPACE "a pointer or reference needs an address space: device, constant, threadgroup or thread"

bool tbc_is_number_type(const tbc_token *name)
{
    if (!name)
        return false;
    const char *text = name->word->text, *shape = text + strcspn(text, "234");
    return tbc_word_is_any(tbc_intern(text, (size_t)(shape - text)), NUMBER_TYPES) && !shape[strspn(shape, "234x")];
}

static bool is_long_double(const tbc_token *token)
{
    const char *text = token->word->text;
    return token->kind == TBC_TOKEN_NUMBER && strchr("lL", text[token->word->length - 1]) &&
           strpbrk(text, strpbrk(text, "xX") ? "pP" : ".eE");
}

// The `*` of `(const float *)` or of `reinterpret_cast<uint *>`.
static bool ends_spaceless_cast(const tbc_token *token)
{
    if (!tbc_is_any(token, "* &") || !tbc_is_any(token + 1, ") >"))
        return false;
    const tbc_token *type = token - 1 - tbc_is(token - 1, "const");
    if (!tbc_is_number_type(type))
        return false;
    const tbc_token *open = type - 1 - tbc_is(type - 1, "const");
    bool lists_parameters = open[-1].kind == TBC_TOKEN_NAME && !tbc_is(open - 1, "return");
    return (tbc_is(open, "(") && !lists_parameters) ||
           (tbc_is(open, "<") && tbc_is_any(open - 1, "reinterpret_cast static_cast const_cast"));
}

void tbc_reject_words(tbc_unit *unit, tbc_span span)
{
    const tbc_word *lengthy = tbc_word_of("long");
    TBC_EACH_TOKEN (token, span) {
        if (tbc_is(token, "double") || is_long_double(token))
            tbc_unit_error(unit, token, "'double' is not supported in Metal; use 'float'");
        else if (token->word == lengthy && token[1].word == lengthy)
            tbc_unit_error(unit, token, "'long long' is not supported in Metal; 'long' has 64 bits");
        else if (token->kind == TBC_TOKEN_NAME &&
                 tbc_is_any(token, "goto virtual try throw typeid dynamic_cast thread_local"))
            tbc_unit_error(unit, token, "'%s' is not supported in Metal", token->word->text);
    }
}

// The names that certainly stand for a class. Any other may stand for a type that has its space built in.
static tbc_map class_names(const tbc_outline *outline)
{
    tbc_map names = {0};
    TBC_EACH (each, outline->all)
        if ((*each)->class.body && (*each)->class.name)
            tbc_map_put(&names, (*each)->class.name->word, *each);
    TBC_EACH (each, outline->all) {
        TBC_EACH (parameter, (*each)->type_parameters)
            tbc_map_put(&names, (*parameter)->word, NULL);
        if ((*each)->kind != TBC_DECLARE_ALIAS)
            continue;
        if ((*each)->name)
            tbc_map_put(&names, (*each)->name->word, NULL);
        TBC_EACH (declarator, (*each)->declarators)
            if (declarator->name)
                tbc_map_put(&names, declarator->name->word, NULL);
    }
    return names;
}

// `= default` and `= delete`.
static bool is_implied(const tbc_declaration *function)
{
    return function->kind == TBC_DECLARE_FUNCTION &&
           tbc_first_declarator(function)->initialiser.first != tbc_first_declarator(function)->initialiser.end;
}

static void reject_spaceless_pointers(tbc_unit *unit, const tbc_declaration *declaration, const tbc_map *classes)
{
    const tbc_token *type = declaration->type_name;
    if (!type || declaration->kind == TBC_DECLARE_ALIAS || is_implied(declaration) || is_implied(declaration->parent) ||
        !(tbc_is_number_type(type) || tbc_is(type, "void") || tbc_map_get(classes, type->word)) ||
        tbc_find_specifier(unit->outline, declaration, TBC_SPACES))
        return;
    TBC_EACH (declarator, declaration->declarators)
        if (declarator->pointer && !tbc_is(declarator->pointer - 1, "("))
            tbc_unit_error(unit, declarator->pointer, NEEDS_SPACE);
}

void tbc_reject_what_metal_does(tbc_unit *unit)
{
    tbc_reject_words(unit, unit->outline->tokens);
    TBC_EACH_TOKEN (token, unit->outline->tokens)
        if (token - unit->outline->tokens.first > 3 && ends_spaceless_cast(token))
            tbc_unit_error(unit, token, NEEDS_SPACE);
    tbc_map classes = class_names(unit->outline);
    TBC_EACH (each, unit->outline->all) {
        const tbc_declaration *declaration = *each;
        reject_spaceless_pointers(unit, declaration, &classes);
        bool is_local = declaration->kind == TBC_DECLARE_VARIABLE && declaration->parent->kind == TBC_DECLARE_FUNCTION;
        const tbc_token *kept = is_local ? tbc_find_specifier(unit->outline, declaration, "static") : NULL;
        if (kept && !tbc_find_specifier(unit->outline, declaration, "const constexpr constant threadgroup"))
            tbc_unit_error(unit, kept, "a static local variable must be constant in Metal");
    }
}
