// Function constants and program-scope built-ins get an initialiser that names them. Being a call, it also keeps clang
// from folding their value. Any other program-scope variable must be constant.
#include "compiler/front/rewrite/rewrite.h"

#define TEST "is_function_constant_defined"

static tbc_map rewrite_tests(const tbc_unit *unit)
{
    tbc_map tested = {0};
    TBC_EACH_TOKEN (token, unit->outline->tokens) {
        if (!tbc_is(token, TEST) || !tbc_is(token + 1, "("))
            continue;
        for (tbc_token *before = token; tbc_is(before - 1, "::") || (before < token && tbc_is(before - 1, "metal"));)
            tbc_rewrite(--before, "");
        tbc_rewrite(token, "__tbc_constant_defined");
        tbc_insert_after(token + 1, "&");
        tbc_map_put(&tested, token[1].partner[-1].word, token);
    }
    return tested;
}

static void declare(tbc_unit *unit, const tbc_declarator *variable, const tbc_written_attribute *attribute,
                    bool optional)
{
    const char *name = tbc_text_of(variable->name);
    if (variable->initialiser.first != variable->initialiser.end)
        tbc_unit_error(unit, variable->initialiser.first,
                       "'%s' gets its value from [[%s]], so it cannot have an initialiser", variable->name->word->text,
                       attribute->name->word->text);
    const char *index = attribute->arguments.first ? tbc_rewritten(attribute->arguments) : "0";
    tbc_insert_for(attribute->name, variable->bound ? variable->bound->partner : variable->name,
                   tbc_format("= (__tbc_declare_global(&%s, \"%s\", \"%s\", __tbc::constant_index<long(%s)>, %d), "
                              "__tbc::plain<decltype(%s)>())",
                              name, variable->name->word->text, attribute->name->word->text, index, optional, name));
}

static void require_constant(const tbc_unit *unit, const tbc_declaration *declaration, const tbc_declarator *variable)
{
    if (declaration->template_list || tbc_find_specifier(unit->outline, declaration, "constant constexpr const"))
        return;
    tbc_span name = {variable->qualifier.first ? variable->qualifier.first : variable->name, variable->name + 1};
    tbc_insert_for(variable->name, declaration->span.end - 1,
                   tbc_format("static_assert(__tbc::is_read_only<decltype(%s)>, \"" TBC_OWN_ASSERTION
                              "a program-scope variable must be in the constant address space\");",
                              tbc_rewritten(name)));
}

bool tbc_drop_constexpr(const tbc_unit *unit, const tbc_declaration *variable)
{
    tbc_token *keyword = tbc_find_specifier(unit->outline, variable, "constexpr");
    if (keyword)
        tbc_rewrite(keyword, "const");
    return keyword != NULL;
}

void tbc_rewrite_globals(tbc_unit *unit)
{
    if (unit->stdlib)
        return;
    tbc_map tested = rewrite_tests(unit);
    TBC_EACH (each, unit->top_level) {
        const tbc_declaration *declaration = *each;
        if (declaration->kind != TBC_DECLARE_VARIABLE)
            continue;
        TBC_EACH (variable, declaration->declarators) {
            const tbc_written_attributes *attributes =
                variable->attributes.count ? &variable->attributes : &declaration->attributes;
            if (variable->name && attributes->count) {
                tbc_drop_constexpr(unit, declaration);
                declare(unit, variable, attributes->items, tbc_map_get(&tested, variable->name->word));
            } else if (variable->name) {
                require_constant(unit, declaration, variable);
            }
        }
    }
}
