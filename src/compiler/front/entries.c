// Lists a file's entry points without compiling it.
#include "compiler/front/unit.h"

#define STAGES "kernel vertex fragment"
#define OTHER_STAGES "mesh object intersection visible stitchable"

bool tbc_declared_stage(const tbc_unit *unit, const tbc_declaration *declaration, tbc_stage *stage)
{
    const tbc_written_attribute *attribute =
        tbc_find_attribute(declaration, tbc_first_declarator(declaration), STAGES " " OTHER_STAGES);
    const tbc_token *word = tbc_find_specifier(unit->outline, declaration, STAGES);
    if (!word && !attribute)
        return false;
    word = word ? word : attribute->name;
    *stage = tbc_is(word, "kernel")     ? TBC_STAGE_KERNEL
             : tbc_is(word, "vertex")   ? TBC_STAGE_VERTEX
             : tbc_is(word, "fragment") ? TBC_STAGE_FRAGMENT
                                        : TBC_STAGE_OTHER;
    return true;
}

static bool instantiated_stage(const tbc_unit *unit, const tbc_declaration *declaration, tbc_stage *stage)
{
    TBC_EACH (candidate, *tbc_declarations_named(unit, tbc_first_declarator(declaration)->name->word))
        if ((*candidate)->template_list && tbc_declared_stage(unit, *candidate, stage))
            return true;
    return false;
}

static const char *host_name(tbc_unit *unit, const tbc_written_attribute *attribute)
{
    const char *name = "";
    TBC_EACH_TOKEN (token, attribute->arguments) {
        if (token->kind == TBC_TOKEN_STRING)
            name = tbc_format("%s%s", name, tbc_unquote(token));
        else if (!tbc_is_any(token, "( )"))
            tbc_unit_error(unit, token, "host_name takes a string literal");
    }
    if (!*name)
        tbc_unit_error(unit, attribute->name, "host_name needs a name that is not empty");
    return name;
}

static const char *lookup_name(tbc_unit *unit, const tbc_declaration *declaration, bool is_template)
{
    const tbc_declarator *declarator = tbc_first_declarator(declaration);
    const tbc_written_attribute *attribute = tbc_find_attribute(declaration, declarator, "host_name");
    if (attribute && !is_template)
        return host_name(unit, attribute);
    tbc_token *end = declarator->name + 1;
    tbc_token *after_arguments = tbc_is(end, "<") ? tbc_skip_angles(unit->outline, end, declarator->span.end) : NULL;
    tbc_token *first = declarator->qualifier.first ? declarator->qualifier.first : declarator->name;
    const char *name = tbc_spell((tbc_span){first, after_arguments ? after_arguments : end});
    for (const tbc_declaration *scope = declaration->parent; scope; scope = scope->parent)
        if (scope->name)
            name = tbc_format("%s::%s", scope->name->word->text, name);
    return name;
}

void tbc_list_entries(tbc_unit *unit)
{
    TBC_EACH (each, unit->top_level) {
        tbc_declaration *declaration = *each;
        const tbc_declarator *declarator = tbc_first_declarator(declaration);
        bool instantiates =
            declaration->kind == TBC_DECLARE_INSTANTIATION && !tbc_is(declaration->span.first, "extern");
        if (!declarator || !declarator->name || (!declaration->body && !instantiates))
            continue;
        bool specialises = declaration->template_list && tbc_is(declaration->template_list + 1, ">");
        tbc_entry entry = {.declaration = declaration, .where = declarator->name};
        if (!tbc_declared_stage(unit, declaration, &entry.stage) &&
            !((instantiates || specialises) && instantiated_stage(unit, declaration, &entry.stage)))
            continue;
        entry.is_template = declaration->template_list && !specialises;
        entry.name = lookup_name(unit, declaration, entry.is_template);
        TBC_PUSH(unit->entries, entry);
    }
}
