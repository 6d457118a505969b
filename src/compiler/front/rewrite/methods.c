// `T f(int) const device` becomes `T f(this const device S &self, int)`, and its body reaches members through `self`.
// A member that this misses, such as one that shares its name with a local, is mended when clang reports it.
#include "compiler/front/rewrite/rewrite.h"

enum { MAX_BASE_DEPTH = 16 };

static void add_members(const tbc_unit *unit, const tbc_declaration *class, tbc_map *names, int depth);

static void add_members_of_named(const tbc_unit *unit, const tbc_token *name, tbc_map *names, int depth)
{
    TBC_EACH (named, *tbc_declarations_named(unit, name->word))
        if ((*named)->class.body && !(*named)->class.specialisation && depth < MAX_BASE_DEPTH)
            add_members(unit, *named, names, depth + 1);
}

static void add_members(const tbc_unit *unit, const tbc_declaration *class, tbc_map *names, int depth)
{
    TBC_EACH (each, class->members) {
        const tbc_declaration *member = *each;
        if (member->kind == TBC_DECLARE_TYPE && !member->class.name)
            add_members(unit, member, names, depth);
        bool is_method = member->kind == TBC_DECLARE_FUNCTION && member->type_name;
        if ((!is_method && member->kind != TBC_DECLARE_VARIABLE) ||
            tbc_find_specifier(unit->outline, member, "static friend"))
            continue;
        TBC_EACH (declarator, member->declarators)
            if (declarator->name && !tbc_is(declarator->name, "operator"))
                tbc_map_put(names, declarator->name->word, declarator);
    }
    // A base with template arguments may be dependent, and then its members are not in scope.
    for (tbc_token *base = class->class.bases.first; base < class->class.bases.end && !tbc_is(base + 1, "<"); base++)
        add_members_of_named(unit, base, names, depth);
}

static void hide_declared(const tbc_declarations *declarations, tbc_map *names)
{
    TBC_EACH (declaration, *declarations)
        TBC_EACH (declarator, (*declaration)->declarators)
            if (declarator->name)
                tbc_map_put(names, declarator->name->word, NULL);
}

// What the outline does not list: lambda parameters, structured bindings and the members of local classes.
static void hide_inner_names(tbc_span body, tbc_map *names)
{
    TBC_EACH_TOKEN (open, body) {
        bool declares =
            (tbc_is(open, "(") && tbc_is(open - 1, "]")) || (tbc_is(open, "[") && tbc_is_any(open - 1, "auto & &&")) ||
            (tbc_is(open, "{") && (tbc_is_any(open - 1, "struct union") || tbc_is_any(open - 2, "struct class union")));
        for (tbc_token *token = open; declares && token < open->partner; token++)
            tbc_map_put(names, token->word, NULL);
    }
}

static void reach_members_through_self(const tbc_unit *unit, const tbc_declaration *method)
{
    tbc_map names = {0};
    if (method->parent->class.body)
        add_members(unit, method->parent, &names, 0);
    hide_declared(&method->parameters, &names);
    hide_declared(&method->members, &names);
    hide_inner_names(method->body->span, &names);
    TBC_EACH_TOKEN (token, method->body->span) {
        if (tbc_is(token, "this") && token[1].kind != TBC_TOKEN_NAME)
            tbc_rewrite(token, tbc_is(token - 1, "[") ? "&" TBC_SELF : "(&" TBC_SELF ")");
        else if (tbc_map_get(&names, token->word) && !tbc_is_any(token - 1, ". -> :: template") &&
                 !tbc_is(token + 1, "::"))
            tbc_insert_before(token, TBC_SELF ".");
    }
}

static const char *class_name(const tbc_declaration *method)
{
    tbc_span qualifier = tbc_first_declarator(method)->qualifier;
    if (qualifier.first != qualifier.end)
        return tbc_rewritten((tbc_span){qualifier.first, qualifier.end - 1});
    return method->parent->class.name ? method->parent->class.name->word->text : "auto";
}

static void rewrite_method(const tbc_unit *unit, const tbc_declaration *method)
{
    const char *qualifiers = "", *reference = "&";
    for (tbc_token *at = method->qualifiers.first; tbc_is_any(at, "const volatile & && " TBC_SPACES); at++) {
        if (at->kind == TBC_TOKEN_PUNCTUATION)
            reference = at->word->text;
        else
            qualifiers = tbc_format("%s%s", qualifiers, tbc_rewritten((tbc_span){at, at + 1}));
        tbc_rewrite(at, "");
    }
    if (!method->parameters.count)
        tbc_erase(tbc_inside(method->parameter_list));
    tbc_insert_after(method->parameter_list, tbc_format("this %s%s %s" TBC_SELF "%s", qualifiers, class_name(method),
                                                        reference, method->parameters.count ? "," : ""));
    if (method->body)
        reach_members_through_self(unit, method);
}

void tbc_rewrite_methods(tbc_unit *unit)
{
    TBC_EACH (declaration, unit->outline->all) {
        const tbc_token *space = tbc_method_space(*declaration);
        if (space && *space->edits->replacement)
            rewrite_method(unit, *declaration);
    }
}
