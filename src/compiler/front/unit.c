#include "compiler/front/unit.h"

#include "compiler/front/rewrite/rewrite.h"

void tbc_unit_error(tbc_unit *unit, const tbc_token *where, const char *format, ...)
{
    if (where->refused)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = tbc_format_va(format, arguments);
    va_end(arguments);
    TBC_PUSH(unit->errors, tbc_diagnostic_at(where, TBC_SEVERITY_ERROR, message));
}

// Single tokens come first, because the later rewrites copy text.
static void rewrite(tbc_unit *unit)
{
    tbc_rewrite_words(unit);
    tbc_rewrite_literals(unit->outline->tokens);
    tbc_rewrite_swizzles(unit);
    tbc_rewrite_parameters(unit);
    tbc_rewrite_special_members(unit);
    tbc_rewrite_overloads(unit);
    tbc_rewrite_methods(unit);
    tbc_rewrite_globals(unit);
    tbc_rewrite_attributes(unit);
    tbc_rewrite_locals(unit);
    tbc_rewrite_loop_exits(unit);
}

tbc_unit *tbc_unit_read(tbc_sources *sources, tbc_source *root)
{
    tbc_unit *unit = TBC_NEW(tbc_unit, 1);
    unit->stdlib = root->stdlib;
    unit->mends = json_array();
    unit->preprocessor = tbc_preprocess(sources, root);
    unit->outline = tbc_outline_of(unit->preprocessor->output);
    tbc_index_declarations(unit);
    if (!unit->stdlib) {
        tbc_refuse_deferred_features(unit);
        tbc_list_entries(unit);
        tbc_reject_what_metal_does(unit);
    }
    rewrite(unit);
    return unit;
}
