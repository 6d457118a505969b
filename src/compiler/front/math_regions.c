// Which lines lie under which `#pragma METAL fp`. One lasts until the next, or until its block ends.
#include "compiler/front/unit.h"

typedef struct modes {
    const char *math_mode, *contract;
} modes;

// `argument` is what follows the option's name.
static const char *choice(tbc_unit *unit, const tbc_piece *pragma, const char *argument, const char *choices)
{
    argument += strspn(argument, " (");
    const tbc_word *word = tbc_intern(argument, strcspn(argument, " )"));
    if (!tbc_word_is_any(word, choices))
        tbc_unit_error(unit, pragma->origin, "'%s' is not among this pragma's values: %s", word->text, choices);
    return word->text;
}

static void obey(tbc_unit *unit, const tbc_piece *pragma, modes *now)
{
    if (tbc_starts_with(pragma->text, "STDC FP_CONTRACT"))
        now->contract = strstr(pragma->text, " OFF") ? "off" : strstr(pragma->text, " ON") ? "on" : NULL;
    if (!tbc_starts_with(pragma->text, "METAL fp ") && !tbc_starts_with(pragma->text, "clang fp "))
        return;
    const char *math_mode = strstr(pragma->text, "math_mode"), *contract = strstr(pragma->text, "contract");
    if (math_mode)
        now->math_mode = choice(unit, pragma, math_mode + strlen("math_mode"), "fast relaxed safe");
    if (contract)
        now->contract = choice(unit, pragma, contract + strlen("contract"), "off on fast");
}

json_t *tbc_math_regions(tbc_unit *unit)
{
    json_t *regions = json_array(), *open = NULL;
    TBC_LIST(modes) outer = {0};
    modes now = {0}, of_open = {0};
    const tbc_source *file = NULL;
    for (const tbc_token *token = unit->outline->tokens.first; token <= unit->outline->tokens.end; token++) {
        for (const tbc_piece *pragma = token->edits ? token->edits->pragmas : NULL; pragma; pragma = pragma->next)
            obey(unit, pragma, &now);
        if (token->file != file || now.math_mode != of_open.math_mode || now.contract != of_open.contract)
            open = NULL;
        if (!open && (now.math_mode || now.contract)) {
            open = json_pack("{so si si ss* ss*}", "file", tbc_json_from_bytes(token->file->path), "first", token->line,
                             "last", token->line, "math_mode", now.math_mode, "contract", now.contract);
            json_array_append_new(regions, open);
        }
        if (open && token->line > json_integer_value(json_object_get(open, "last")))
            json_integer_set(json_object_get(open, "last"), token->line);
        file = token->file;
        of_open = now;
        if (tbc_is(token, "{"))
            TBC_PUSH(outer, now);
        else if (tbc_is(token, "}") && outer.count)
            now = outer.items[--outer.count];
    }
    return regions;
}
