// clang takes the space of `constant long s[2]` for the parameter's own, so it becomes `constant long (*s)`.
#include "compiler/front/rewrite/rewrite.h"

void tbc_rewrite_parameters(tbc_unit *unit)
{
    TBC_EACH (each, unit->outline->all) {
        const tbc_declaration *parameter = *each;
        const tbc_declarator *declarator = tbc_first_declarator(parameter);
        if (parameter->kind != TBC_DECLARE_PARAMETER || !declarator->bound || declarator->pointer ||
            !tbc_find_specifier(unit->outline, parameter, TBC_NAMED_SPACES))
            continue;
        tbc_erase((tbc_span){declarator->bound, tbc_skip(declarator->bound)});
        tbc_insert_before(declarator->name ? declarator->name : declarator->bound, "(*");
        tbc_insert_after(declarator->bound, ")");
    }
}
