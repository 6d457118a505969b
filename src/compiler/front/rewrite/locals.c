// Local variables in a named space. A threadgroup variable becomes a static block of raw bytes and a reference to it,
// so that no constructor runs. A constant one becomes static.
#include "compiler/front/rewrite/rewrite.h"

// Removes from the specifiers what a typedef cannot have, and gives the alignments among it.
static const char *take_storage_specifiers(const tbc_declaration *declaration)
{
    const char *alignment = "";
    for (tbc_token *at = declaration->specifiers.first; at < declaration->specifiers.end; at = tbc_skip(at)) {
        if (tbc_is(at, "static"))
            tbc_rewrite(at, "");
        if (tbc_is_any(at, "alignas __attribute__")) {
            tbc_span specifier = {at, tbc_skip(at + 1)};
            alignment = tbc_format("%s%s", alignment, tbc_rewritten(specifier));
            tbc_erase(specifier);
        }
    }
    return alignment;
}

// Every thread runs an initialiser. Where all of them pass, a barrier keeps a late one from undoing the others' work.
static const char *after_initialiser(const tbc_declaration *declaration)
{
    TBC_EACH (statement, declaration->parent->body->parts)
        if ((*statement)->declaration == declaration)
            return "metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);";
    return "";
}

static void rewrite_variable(const tbc_declaration *declaration, const tbc_declarator *variable, const char *alignment)
{
    const char *name = tbc_text_of(variable->name);
    const char *type = tbc_format("__tbc_type_%s", name), *bytes = tbc_format("__tbc_shared_%s", name);
    tbc_rewrite(variable->name, type);
    tbc_insert_for(variable->name, variable->span.end - 1,
                   tbc_format("; %s static __attribute__((opencl_local)) __tbc::storage<%s> %s; "
                              "%s &%s = *reinterpret_cast<%s *>(&%s)",
                              alignment, type, bytes, type, name, type, bytes));
    if (variable->initialiser.first == variable->initialiser.end)
        return;
    tbc_insert_after(variable->span.end - 1, tbc_format("; { __tbc::plain<%s> __tbc_initial", type));
    tbc_insert_after(variable->initialiser.end - 1,
                     tbc_format("; __tbc::copy(%s, __tbc_initial); %s }", name, after_initialiser(declaration)));
}

// Each declarator becomes a declaration of its own, from a typedef of the specifiers.
void tbc_rewrite_threadgroup_variables(const tbc_unit *unit, tbc_declaration *declaration)
{
    const char *alignment = take_storage_specifiers(declaration);
    const char *base = tbc_format("__tbc_specifiers%td", declaration->span.first - unit->outline->tokens.first);
    tbc_insert_before(declaration->specifiers.first, "typedef");
    tbc_insert_after(declaration->specifiers.end - 1, tbc_format("%s;", base));
    TBC_EACH (variable, declaration->declarators) {
        bool is_object = variable->name && !variable->pointer;
        if (tbc_is(variable->span.first - 1, ","))
            tbc_rewrite(variable->span.first - 1, ";");
        tbc_insert_before(variable->span.first, tbc_format("%s%s", is_object ? "typedef " : "", base));
        if (is_object)
            rewrite_variable(declaration, variable, alignment);
    }
}

void tbc_rewrite_locals(tbc_unit *unit)
{
    TBC_EACH (each, unit->outline->all) {
        tbc_declaration *declaration = *each;
        if (declaration->kind != TBC_DECLARE_VARIABLE || declaration->parent->kind != TBC_DECLARE_FUNCTION)
            continue;
        bool has_object = false;
        TBC_EACH (variable, declaration->declarators)
            has_object |= variable->name && !variable->pointer;
        const tbc_token *space =
            has_object ? tbc_find_specifier(unit->outline, declaration, "threadgroup constant") : NULL;
        if (space && tbc_is(space, "threadgroup"))
            tbc_rewrite_threadgroup_variables(unit, declaration);
        else if (space && !tbc_find_specifier(unit->outline, declaration, "static extern"))
            tbc_insert_before(declaration->specifiers.first, "static");
    }
}
