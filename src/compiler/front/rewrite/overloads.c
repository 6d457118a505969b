// To clang a `thread` pointer accepts every space. These keep it from winning, or tying, where Metal rules it out.
#include "compiler/front/rewrite/rewrite.h"

static bool is_indirect(const tbc_declaration *parameter)
{
    return tbc_first_declarator(parameter)->pointer || tbc_first_declarator(parameter)->bound;
}

static bool has_thread_parameter_of(const tbc_unit *unit, const tbc_declaration *function, const tbc_word *type)
{
    TBC_EACH (each, function->parameters) {
        const tbc_token *name = (*each)->type_name;
        if (name && name->word == type && !tbc_is(name - 1, "::") && is_indirect(*each) &&
            tbc_find_specifier(unit->outline, *each, "thread"))
            return true;
    }
    return false;
}

// As in `struct S<thread T>`.
static bool specialises_for_thread(const tbc_class *class, const tbc_word *type)
{
    for (const tbc_token *at = class->name; class->specialisation && at && class->body && at < class->body; at++) {
        const tbc_token *name = at + 1 + tbc_is(at + 1, "const");
        if (tbc_is(at, "thread") && name->word == type && !tbc_is(name + 1, "::"))
            return true;
    }
    return false;
}

// `thread T *` would deduce T as `device float`.
static void constrain_template(const tbc_unit *unit, const tbc_declaration *declaration)
{
    const char *condition = NULL;
    TBC_EACH (type, declaration->type_parameters)
        if (has_thread_parameter_of(unit, declaration, (*type)->word) ||
            specialises_for_thread(&declaration->class, (*type)->word))
            condition = tbc_format("%s __tbc::in_thread<%s>", condition ? tbc_format("%s &&", condition) : "requires",
                                   (*type)->word->text);
    if (condition)
        tbc_insert_after(declaration->specifiers.first - 1, condition);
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

static const char *spelled_name(const tbc_declaration *function)
{
    const tbc_declarator *declarator = tbc_first_declarator(function);
    return tbc_is(declarator->name, "operator") ? tbc_rewritten((tbc_span){declarator->name, declarator->span.end})
                                                : tbc_text_of(declarator->name);
}

static bool are_rivals(const tbc_declaration *function, const tbc_declaration *other)
{
    const tbc_token *name = other->kind == TBC_DECLARE_FUNCTION ? tbc_first_declarator(other)->name : NULL;
    return name && name->word == tbc_first_declarator(function)->name->word &&
           other->parent->class.body == function->parent->class.body &&
           other->parameters.count == function->parameters.count &&
           !strcmp(spelled_name(function), spelled_name(other));
}

// clang disables an explicit-object method that has enable_if, so a const one gets a twin that is not const instead.
static void add_mutable_twin(const tbc_declaration *method)
{
    const tbc_token *space = tbc_method_space(method);
    TBC_EACH (other, method->parent->members)
        if (are_rivals(method, *other) && tbc_method_space(*other) && tbc_method_space(*other)->word == space->word &&
            (!tbc_find((*other)->qualifiers, "const") || (*other)->span.first < method->span.first))
            return;
    const char *parameters = "", *arguments = "";
    for (size_t i = 0; i < method->parameters.count; i++) {
        parameters = tbc_format("%s, auto &&p%zu", parameters, i);
        arguments = tbc_format("%s%sstatic_cast<decltype(p%zu)>(p%zu)", arguments, i ? ", " : "", i, i);
    }
    tbc_insert_after(method->span.end - 1,
                     tbc_format("%s %s(this %s %s &self%s) { return __tbc::as_const(self).%s(%s); }",
                                method->type_name ? "decltype(auto)" : "", spelled_name(method), tbc_text_of(space),
                                tbc_text_of(method->parent->class.name), parameters, spelled_name(method), arguments));
}

// A `device float *` converts as well to `thread float *` as to `const device float *`, and so does a method's object.
static void break_ties(const tbc_unit *unit, const tbc_declaration *function)
{
    uint64_t const_named = spaces_of(unit, function).const_named, tied = 0;
    const tbc_token *name = tbc_first_declarator(function)->name;
    if (!const_named || !name || tbc_is_constructor(function))
        return;
    const tbc_declarations *nearby =
        function->parent->class.body ? &function->parent->members : tbc_declarations_named(unit, name->word);
    TBC_EACH (rival, *nearby)
        if (are_rivals(function, *rival))
            tied |= spaces_of(unit, *rival).mutable_thread & const_named;
    const tbc_token *space = tbc_method_space(function);
    bool only_declared_in_class = function->parent->class.body && !function->body;
    if (!space || tbc_is(space, "thread")) {
        if (tied && !only_declared_in_class && !tbc_find(function->qualifiers, "->"))
            tbc_insert_after(function->qualifiers.end - 1, "__attribute__((enable_if(1, \"\")))");
    } else if (tied & 1 && !tbc_is(space, "constant") && !function->template_list && function->parent->class.name) {
        add_mutable_twin(function);
    }
}

void tbc_rewrite_overloads(tbc_unit *unit)
{
    if (unit->stdlib)
        return;
    TBC_EACH (declaration, unit->outline->all) {
        constrain_template(unit, *declaration);
        if ((*declaration)->kind == TBC_DECLARE_FUNCTION)
            break_ties(unit, *declaration);
    }
}
