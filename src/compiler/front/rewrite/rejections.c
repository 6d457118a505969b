// What C++ allows and Metal does not, so that a file which passes here also passes on a Mac.
#include "compiler/front/rewrite/rewrite.h"

#define NUMBER_TYPES "bool char uchar short ushort int uint long ulong half bfloat float unsigned"

static void reject_words(tbc_unit *unit)
{
    const tbc_word *wide = tbc_word_of("double"), *lengthy = tbc_word_of("long");
    TBC_EACH_TOKEN (token, unit->outline->tokens) {
        if (token->word == wide)
            tbc_unit_error(unit, token, "'double' is not supported in Metal; use 'float'");
        else if (token->word == lengthy && token[1].word == lengthy)
            tbc_unit_error(unit, token, "'long long' is not supported in Metal; 'long' has 64 bits");
        else if (token->kind == TBC_TOKEN_NAME &&
                 tbc_is_any(token, "goto virtual try throw typeid dynamic_cast thread_local"))
            tbc_unit_error(unit, token, "'%s' is not supported in Metal", token->word->text);
    }
}

// Any other name may stand for a type that has its space built in.
static bool is_number_type(const tbc_token *name)
{
    if (!name)
        return false;
    const char *text = name->word->text, *shape = text + strcspn(text, "234");
    return tbc_word_is_any(tbc_intern(text, (size_t)(shape - text)), NUMBER_TYPES) && !shape[strspn(shape, "234x")];
}

static void reject_spaceless_pointers(tbc_unit *unit, const tbc_declaration *declaration)
{
    bool holds_value = declaration->kind == TBC_DECLARE_VARIABLE || declaration->kind == TBC_DECLARE_PARAMETER;
    if (!holds_value || !is_number_type(declaration->type_name) ||
        tbc_find_specifier(unit->outline, declaration, TBC_SPACES))
        return;
    TBC_EACH (declarator, declaration->declarators)
        if (declarator->pointer && !tbc_is(declarator->pointer - 1, "("))
            tbc_unit_error(unit, declarator->pointer,
                           "a pointer or reference needs an address space: device, constant, threadgroup or thread");
}

void tbc_reject_what_metal_does(tbc_unit *unit)
{
    reject_words(unit);
    TBC_EACH (each, unit->outline->all) {
        const tbc_declaration *declaration = *each;
        reject_spaceless_pointers(unit, declaration);
        bool is_local = declaration->kind == TBC_DECLARE_VARIABLE && declaration->parent->kind == TBC_DECLARE_FUNCTION;
        const tbc_token *kept = is_local ? tbc_find_specifier(unit->outline, declaration, "static") : NULL;
        if (kept && !tbc_find_specifier(unit->outline, declaration, "const constexpr constant threadgroup"))
            tbc_unit_error(unit, kept, "a static local variable must be constant in Metal");
    }
}
