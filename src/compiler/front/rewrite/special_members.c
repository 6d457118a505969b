// Metal repeats constructors and defaulted members for each address space. Here one serves them all, so the repeats go.
#include "compiler/front/rewrite/rewrite.h"

tbc_token *tbc_method_space(const tbc_declaration *function)
{
    tbc_token *found = function->kind == TBC_DECLARE_FUNCTION ? tbc_find(function->qualifiers, TBC_SPACES " ->") : NULL;
    return found && !tbc_is(found, "->") ? found : NULL;
}

bool tbc_is_constructor(const tbc_declaration *function)
{
    const tbc_token *name = function->kind == TBC_DECLARE_FUNCTION ? tbc_first_declarator(function)->name : NULL;
    return name && !function->type_name && !tbc_is(name, "operator") && !tbc_is(name - 1, "~");
}

static bool is_defaulted(const tbc_declaration *member)
{
    const tbc_declarator *declarator = tbc_first_declarator(member);
    return member->kind == TBC_DECLARE_FUNCTION && declarator->initialiser.first &&
           tbc_is(declarator->initialiser.first + 1, "default");
}

static const char *spell_without(tbc_span span, const char *left_out)
{
    const char *text = "";
    TBC_EACH_TOKEN (token, span)
        if (!tbc_is_any(token, left_out))
            text = tbc_format("%s %s", text, token->word->text);
    return text;
}

// Equal for the members that differ only in the spaces that C++ cannot tell apart there.
static const tbc_word *signature(const tbc_declaration *member)
{
    const char *spaces = is_defaulted(member) ? TBC_SPACES : "thread";
    const tbc_declarator *name = tbc_first_declarator(member);
    const char *text = spell_without((tbc_span){name->qualifier.first, name->span.end}, "");
    if (member->template_list)
        text = tbc_format("%s%s", text, spell_without((tbc_span){member->span.first, member->specifiers.first}, ""));
    TBC_EACH (parameter, member->parameters) {
        const tbc_declarator *declarator = tbc_first_declarator(*parameter);
        tbc_token *end = declarator->name ? declarator->name : declarator->span.end;
        text = tbc_format("%s,%s", text, spell_without((tbc_span){(*parameter)->span.first, end}, spaces));
    }
    return tbc_word_of(text);
}

static const char *definition(const tbc_declaration *member)
{
    return spell_without((tbc_span){member->qualifiers.end, member->span.end}, TBC_SPACES);
}

static void erase_spaces(tbc_span span)
{
    TBC_EACH_TOKEN (token, span)
        if (tbc_is_any(token, TBC_SPACES))
            tbc_rewrite(token, "");
}

static bool is_assignment(const tbc_declaration *member)
{
    const tbc_token *name = member->kind == TBC_DECLARE_FUNCTION ? tbc_first_declarator(member)->name : NULL;
    return name && tbc_is(name, "operator") && tbc_is(name + 1, "=");
}

// An assignment written for one space suits its objects better than the defaulted one does, and would tie with it. So
// the defaulted one gets a twin for that space.
static void rival_assignments(const tbc_declaration *class)
{
    tbc_map written = {0};
    TBC_EACH (member, class->members)
        if (is_assignment(*member) && !is_defaulted(*member) && tbc_method_space(*member))
            tbc_map_put(&written, tbc_method_space(*member)->word, *member);
    TBC_EACH (member, class->members) {
        const tbc_token *space = is_assignment(*member) && is_defaulted(*member) ? tbc_method_space(*member) : NULL;
        if (!space || !tbc_is_any(space, "device threadgroup") || !tbc_map_get(&written, space->word) ||
            !class->class.name)
            continue;
        tbc_map_put(&written, space->word, NULL);
        const char *name = tbc_text_of(class->class.name);
        tbc_insert_before(class->class.body->partner,
                          tbc_format("public: auto &operator=(this %s %s &self, const %s &other) "
                                     "{ __tbc::assign(self, other); return self; }",
                                     tbc_text_of(space), name, name));
    }
}

static bool is_special(const tbc_declaration *member)
{
    return member->kind == TBC_DECLARE_FUNCTION && tbc_first_declarator(member)->name &&
           (tbc_is_constructor(member) || is_defaulted(member) || tbc_is(tbc_first_declarator(member)->name - 1, "~"));
}

// Only a variable is constructed in a named space, and none can be in the device space.
static bool may_construct_in(const tbc_unit *unit, const tbc_token *space)
{
    TBC_EACH (each, unit->outline->all) {
        if ((*each)->kind != TBC_DECLARE_VARIABLE && (*each)->kind != TBC_DECLARE_ALIAS)
            continue;
        bool is_in_space = tbc_find_specifier(unit->outline, *each, space->word->text) ||
                           (tbc_is(space, "constant") && (*each)->parent->kind == TBC_DECLARE_NAMESPACE &&
                            (*each)->kind == TBC_DECLARE_VARIABLE);
        TBC_EACH (declarator, (*each)->declarators)
            if (is_in_space && !declarator->pointer && !tbc_is_number_type((*each)->type_name))
                return !tbc_is(space, "device");
    }
    return false;
}

static void drop(tbc_declaration *member)
{
    tbc_erase(member->span);
    member->kind = TBC_DECLARE_OTHER;
}

// A constructor that can never run gives way to its twin, whatever its body.
static void drop_unreachable(const tbc_unit *unit, const tbc_declaration *scope)
{
    tbc_map for_thread = {0};
    TBC_EACH (member, scope->members)
        if (is_special(*member) && (!tbc_method_space(*member) || tbc_is(tbc_method_space(*member), "thread")))
            tbc_map_put(&for_thread, signature(*member), *member);
    TBC_EACH (member, scope->members) {
        const tbc_token *space = is_special(*member) && !is_assignment(*member) ? tbc_method_space(*member) : NULL;
        const tbc_declaration *twin = space ? tbc_map_get(&for_thread, signature(*member)) : NULL;
        if (twin && !tbc_is(space, "thread") && strcmp(definition(twin), definition(*member)) != 0 &&
            !may_construct_in(unit, space))
            drop(*member);
    }
}

static void drop_repeats(tbc_unit *unit, const tbc_declaration *scope)
{
    drop_unreachable(unit, scope);
    tbc_map kept = {0};
    TBC_EACH (each, scope->members) {
        tbc_declaration *member = *each;
        if (!is_special(member))
            continue;
        const tbc_word *key = signature(member);
        const tbc_declaration *twin = tbc_map_get(&kept, key);
        tbc_token *space = tbc_method_space(member);
        if (!twin || (!space && !tbc_method_space(twin) && !is_defaulted(member))) {
            tbc_map_put(&kept, key, member);
            erase_spaces(is_defaulted(member) ? member->span : member->qualifiers);
            continue;
        }
        if (strcmp(definition(twin), definition(member)) != 0)
            tbc_unit_error(
                unit, space ? space : member->span.first,
                "Tombac cannot choose a constructor by the address space of the object, and this one differs "
                "from its twin on line %u; give both the same body",
                twin->span.first->line);
        drop(member);
    }
}

// Before C++20, a class whose constructors are all defaulted is still an aggregate.
static void keep_aggregate(const tbc_declaration *class)
{
    bool has_default_constructor = false;
    TBC_EACH (member, class->members) {
        if (tbc_is_constructor(*member) && !is_defaulted(*member))
            return;
        has_default_constructor |= tbc_is_constructor(*member) && !(*member)->parameters.count;
        if ((*member)->kind == TBC_DECLARE_OTHER && tbc_is((*member)->span.first, "using"))
            return;
    }
    TBC_EACH (member, class->members)
        if (has_default_constructor && tbc_is_constructor(*member))
            tbc_erase((*member)->span);
}

void tbc_rewrite_special_members(tbc_unit *unit)
{
    if (unit->stdlib)
        return;
    drop_repeats(unit, unit->outline->file);
    TBC_EACH (declaration, unit->outline->all) {
        if ((*declaration)->class.body)
            rival_assignments(*declaration);
        if ((*declaration)->class.body || (*declaration)->kind == TBC_DECLARE_NAMESPACE)
            drop_repeats(unit, *declaration);
        if ((*declaration)->class.body)
            keep_aggregate(*declaration);
    }
}
