// Spares clang the declarations that a function cannot need. Names decide, so every overload of a name comes along.
#include "compiler/front/unit.h"

const tbc_declarations *tbc_declarations_named(const tbc_unit *unit, const tbc_word *name)
{
    static const tbc_declarations none;
    const tbc_declarations *found = tbc_map_get(&unit->by_name, name);
    return found ? found : &none;
}

static void index_under(tbc_unit *unit, const tbc_token *name, tbc_declaration *declaration)
{
    if (!name)
        return;
    tbc_declarations *list = tbc_map_get(&unit->by_name, name->word);
    if (!list)
        tbc_map_put(&unit->by_name, name->word, list = TBC_NEW(tbc_declarations, 1));
    TBC_PUSH(*list, declaration);
}

static void index_namespace(tbc_unit *unit, const tbc_declaration *scope)
{
    TBC_EACH (each, scope->members) {
        tbc_declaration *declaration = *each;
        if (declaration->kind == TBC_DECLARE_NAMESPACE) {
            index_namespace(unit, declaration);
            continue;
        }
        TBC_PUSH(unit->top_level, declaration);
        if (declaration->kind == TBC_DECLARE_INSTANTIATION)
            continue;
        index_under(unit, declaration->name, declaration);
        if (declaration->class.body || declaration->kind == TBC_DECLARE_TYPE)
            index_under(unit, declaration->class.name, declaration);
        TBC_EACH (declarator, declaration->declarators)
            index_under(unit, declarator->name, declaration);
    }
}

void tbc_index_declarations(tbc_unit *unit)
{
    index_namespace(unit, unit->outline->file);
}

void tbc_select_all_but_instantiations(tbc_unit *unit)
{
    TBC_EACH (declaration, unit->top_level)
        (*declaration)->omitted = (*declaration)->span.first->refused;
    TBC_EACH (entry, unit->entries)
        entry->declaration->omitted |= entry->declaration->kind == TBC_DECLARE_INSTANTIATION;
}

void tbc_select_named_in(tbc_unit *unit, tbc_span span)
{
    TBC_LIST(tbc_span) unread = {0};
    tbc_map seen = {0};
    TBC_PUSH(unread, span);
    while (unread.count) {
        span = unread.items[--unread.count];
        TBC_EACH_TOKEN (token, span) {
            if (token->kind != TBC_TOKEN_NAME || tbc_is(token, "operator") || tbc_map_get(&seen, token->word))
                continue;
            tbc_map_put(&seen, token->word, token);
            TBC_EACH (named, *tbc_declarations_named(unit, token->word)) {
                if ((*named)->omitted && !(*named)->span.first->refused) {
                    (*named)->omitted = false;
                    TBC_PUSH(unread, (*named)->span);
                }
            }
        }
    }
}

void tbc_select(tbc_unit *unit, tbc_declaration *declaration)
{
    declaration->omitted = false;
    tbc_select_named_in(unit, declaration->span);
}

// Operators, enumerators, members defined outside their class and specialisations are used without being named.
static bool is_used_unnamed(const tbc_declaration *declaration)
{
    const tbc_declarator *declarator = tbc_first_declarator(declaration);
    if (declaration->kind == TBC_DECLARE_INSTANTIATION || tbc_is(declaration->span.first, "static_assert"))
        return false;
    if (declaration->kind == TBC_DECLARE_OTHER || declaration->class.specialisation ||
        (declaration->class.body && tbc_is(declaration->class.keyword, "enum")))
        return true;
    return declarator && declarator->name &&
           (tbc_is_any(declarator->name, "operator begin end") ||
            declarator->qualifier.first != declarator->qualifier.end);
}

void tbc_select_nothing(tbc_unit *unit)
{
    TBC_EACH (declaration, unit->top_level)
        (*declaration)->omitted = true;
    TBC_EACH (declaration, unit->top_level)
        if ((*declaration)->omitted && !(*declaration)->span.first->refused && is_used_unnamed(*declaration))
            tbc_select(unit, *declaration);
}
