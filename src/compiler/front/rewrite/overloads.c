// To clang a `thread` pointer accepts every space. These keep it from winning, or tying, where Metal rules it out.
#include "compiler/front/rewrite/rewrite.h"

static bool is_indirect(const tbc_declaration *parameter)
{
    return tbc_first_declarator(parameter)->pointer || tbc_first_declarator(parameter)->bound;
}

// `thread T *` would deduce T as `device float`.
static void constrain_template(const tbc_unit *unit, const tbc_declaration *function)
{
    const char *condition = NULL;
    TBC_EACH (type, function->type_parameters) {
        bool in_thread = false;
        TBC_EACH (each, function->parameters) {
            const tbc_token *name = (*each)->type_name;
            in_thread |= name && name->word == (*type)->word && !tbc_is(name - 1, "::") && is_indirect(*each) &&
                         tbc_find_specifier(unit->outline, *each, "thread");
        }
        if (in_thread)
            condition = tbc_format("%s __tbc::in_thread<%s>", condition ? tbc_format("%s &&", condition) : "requires",
                                   (*type)->word->text);
    }
    if (condition)
        tbc_insert_after(function->specifiers.first - 1, condition);
}

typedef struct spaces {
    uint64_t const_named, mutable_thread; // A bit for the object, then one for each parameter.
} spaces;

static void note_space(spaces *found, size_t position, const tbc_token *space, bool is_const)
{
    bool is_named = space && !tbc_is(space, "thread");
    uint64_t bit = position < 64 ? 1ULL << position : 0;
    found->const_named |= is_named && is_const ? bit : 0;
    found->mutable_thread |= !is_named && !is_const ? bit : 0;
}

static spaces spaces_of(const tbc_unit *unit, const tbc_declaration *function)
{
    spaces found = {0};
    if (function->parent->class.body)
        note_space(&found, 0, tbc_method_space(function), tbc_find(function->qualifiers, "const"));
    for (size_t i = 0; i < function->parameters.count; i++) {
        const tbc_declaration *parameter = function->parameters.items[i];
        if (is_indirect(parameter))
            note_space(&found, i + 1, tbc_find_specifier(unit->outline, parameter, TBC_SPACES),
                       tbc_find_specifier(unit->outline, parameter, "const"));
    }
    return found;
}

// A `device float *` converts as well to `thread float *` as to `const device float *`. enable_if breaks the tie.
static void break_ties(const tbc_unit *unit, const tbc_declaration *function)
{
    uint64_t const_named = spaces_of(unit, function).const_named;
    const tbc_token *name = tbc_first_declarator(function)->name;
    if (!const_named || !name || !function->type_name) // clang never chooses a conversion that has enable_if.
        return;
    const tbc_declarations *rivals =
        function->parent->class.body ? &function->parent->members : tbc_declarations_named(unit, name->word);
    TBC_EACH (each, *rivals) {
        const tbc_declaration *rival = *each;
        const tbc_token *rival_name = rival->kind == TBC_DECLARE_FUNCTION ? tbc_first_declarator(rival)->name : NULL;
        if (rival_name && rival_name->word == name->word && rival->parameters.count == function->parameters.count &&
            (spaces_of(unit, rival).mutable_thread & const_named)) {
            tbc_insert_after(function->qualifiers.end - 1, "__attribute__((enable_if(1, \"\")))");
            return;
        }
    }
}

void tbc_rewrite_overloads(tbc_unit *unit)
{
    TBC_EACH (each, unit->outline->all) {
        const tbc_declaration *function = *each;
        if (function->kind != TBC_DECLARE_FUNCTION || unit->stdlib)
            continue;
        constrain_template(unit, function);
        bool only_declared_in_class = function->parent->class.body && !function->body;
        if (!only_declared_in_class && !tbc_find(function->qualifiers, "->"))
            break_ties(unit, function);
    }
}
