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

#define DEDUCED_ONLY "template <__tbc::deduced_only...>"

typedef struct spaces {
    uint64_t const_named, mutable_named, mutable_thread; // A bit for the object, then one for each parameter.
} spaces;

static void note_space(spaces *found, size_t position, const tbc_token *space, bool is_const)
{
    bool is_named = space && !tbc_is(space, "thread");
    uint64_t bit = position < 64 ? 1ULL << position : 0;
    found->const_named |= is_named && is_const ? bit : 0;
    found->mutable_named |= is_named && !is_const && !tbc_is(space, "constant") ? bit : 0;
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

static bool share_name(const tbc_declaration *function, const tbc_declaration *other)
{
    const tbc_token *name = other->kind == TBC_DECLARE_FUNCTION ? tbc_first_declarator(other)->name : NULL;
    return name && name->word == tbc_first_declarator(function)->name->word;
}

static bool are_rivals(const tbc_declaration *function, const tbc_declaration *other)
{
    return share_name(function, other) && other->parent->class.body == function->parent->class.body &&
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
                     tbc_format("%s %s %s(this %s %s &self%s) { return __tbc::as_const(self).%s(%s); }",
                                method->template_list ? DEDUCED_ONLY : "", method->type_name ? "decltype(auto)" : "",
                                spelled_name(method), tbc_text_of(space), tbc_text_of(method->parent->class.name),
                                parameters, spelled_name(method), arguments));
}

static const tbc_declarations *possible_rivals(const tbc_unit *unit, const tbc_declaration *function)
{
    return function->parent->class.body ? &function->parent->members
                                        : tbc_declarations_named(unit, tbc_first_declarator(function)->name->word);
}

// Where all of a function's overloads are in sight; or NULL if one of them writes where it only reads.
static const tbc_declaration *place_for_twin(const tbc_unit *unit, const tbc_declaration *function, uint64_t tied)
{
    const tbc_declaration *last = function;
    TBC_EACH (rival, *possible_rivals(unit, function)) {
        if (share_name(function, *rival) && spaces_of(unit, *rival).mutable_named & tied)
            return NULL;
        if ((*rival)->parent == function->parent && are_rivals(function, *rival) && (*rival)->span.end > last->span.end)
            last = *rival;
    }
    return function->parent->class.body ? function : last; // A method's twin must be as public as it is.
}

// A plain function beats a template in a tie, whatever enable_if says. So the template gets a twin that matches
// writable memory exactly, and calls again with it made const.
static void add_template_twin(const tbc_unit *unit, const tbc_declaration *function, uint64_t tied, tbc_map *twins)
{
    const char *parameters = "", *arguments = "", *condition = "";
    for (size_t i = 0; i < function->parameters.count; i++) {
        const tbc_declaration *parameter = function->parameters.items[i];
        const char *comma = i ? ", " : "", *pass = tbc_format("static_cast<decltype(p%zu)>", i);
        if (i < 63 && tied >> (i + 1) & 1) {
            const tbc_token *pointer = tbc_first_declarator(parameter)->pointer;
            bool is_reference = pointer && !tbc_is(pointer, "*");
            pass = is_reference ? "__tbc::as_const" : "__tbc::as_const_pointer";
            condition = tbc_format("%s && __tbc::writable_like<__tbc::%s<decltype(p%zu)>, %s int>", condition,
                                   is_reference ? "referent" : "pointee", i,
                                   tbc_text_of(tbc_find_specifier(unit->outline, parameter, TBC_SPACES)));
        }
        parameters = tbc_format("%s%sauto &&p%zu", parameters, comma, i);
        arguments = tbc_format("%s%s%s(p%zu)", arguments, comma, pass, i);
    }
    bool is_member = function->parent->class.body,
         is_static = is_member && tbc_find_specifier(unit->outline, function, "static");
    bool has_object = is_member && !is_static;
    const char *twin =
        tbc_format(DEDUCED_ONLY " %s decltype(auto) %s(%s%s) requires(true%s) { return %s%s(%s); }",
                   is_static ? "static" : "", spelled_name(function), has_object ? "this auto &&self, " : "",
                   parameters, condition, has_object ? "self." : "", spelled_name(function), arguments);
    const tbc_token *scope = function->parent->name; // A namespace may be opened more than once.
    const tbc_word *key =
        tbc_word_of(tbc_format("%p %s %s", (void *)function->parent->class.body, scope ? scope->word->text : "", twin));
    const tbc_declaration *place = place_for_twin(unit, function, tied);
    if (place && !tbc_map_get(twins, key)) {
        tbc_map_put(twins, key, (void *)place);
        tbc_insert_after(place->span.end - 1, twin);
    }
}

// A `device float *` converts as well to `thread float *` as to `const device float *`, and so does a method's object.
static void break_ties(const tbc_unit *unit, const tbc_declaration *function, tbc_map *twins)
{
    uint64_t const_named = spaces_of(unit, function).const_named, tied = 0, lost = 0;
    const tbc_token *name = tbc_first_declarator(function)->name;
    if (!const_named || !name || tbc_is_constructor(function))
        return;
    TBC_EACH (rival, *possible_rivals(unit, function)) {
        uint64_t ties = are_rivals(function, *rival) ? spaces_of(unit, *rival).mutable_thread & const_named : 0;
        tied |= ties;
        lost |= function->template_list && !(*rival)->template_list ? ties : 0;
    }
    if (lost >> 1 && !tbc_is(name - 1, "::") && !tbc_find_specifier(unit->outline, function, "friend"))
        add_template_twin(unit, function, lost, twins);
    const tbc_token *space = tbc_method_space(function);
    bool only_declared_in_class = function->parent->class.body && !function->body;
    if (!space || tbc_is(space, "thread")) {
        if (tied && !only_declared_in_class && !tbc_find(function->qualifiers, "->"))
            tbc_insert_after(function->qualifiers.end - 1, "__attribute__((enable_if(1, \"\")))");
    } else if (tied & 1 && !tbc_is(space, "constant") && function->parent->class.name) {
        add_mutable_twin(function);
    }
}

void tbc_rewrite_overloads(tbc_unit *unit)
{
    if (unit->stdlib)
        return;
    tbc_map twins = {0};
    TBC_EACH (declaration, unit->outline->all) {
        constrain_template(unit, *declaration);
        if ((*declaration)->kind == TBC_DECLARE_FUNCTION)
            break_ties(unit, *declaration, &twins);
    }
}
