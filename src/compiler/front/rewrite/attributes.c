// Metal's attributes become the marker calls that front.h describes, so that clang evaluates their arguments.
#include "compiler/front/front.h"
#include "compiler/front/rewrite/rewrite.h"

#define TAKE_VALUES                                                                                                    \
    "buffer texture sampler threadgroup attribute color index id function_constant raster_order_group "                \
    "max_total_threads_per_threadgroup required_threads_per_threadgroup"
#define NOT_MARKED "kernel vertex fragment host_name"

// `call` is the marker's name and first argument.
typedef struct marker {
    const char *call;
    tbc_token *after;
} marker;

static void mark(marker at, const tbc_token *origin, const char *name, const char *word, const char *value)
{
    tbc_insert_for(origin, at.after,
                   tbc_format("%s, \"%s\", %s, %d, long(%s));", at.call, name, tbc_quote(word), value != NULL,
                              value ? value : "0"));
}

// One with several arguments is marked once for each.
static void mark_all(const tbc_unit *unit, marker at, const tbc_written_attributes *attributes)
{
    TBC_EACH (attribute, *attributes) {
        const tbc_token *name = attribute->name;
        tbc_span rest = attribute->arguments;
        if (tbc_is_any(name, NOT_MARKED))
            continue;
        if (rest.first == rest.end || !tbc_is_any(name, TAKE_VALUES)) {
            mark(at, name, name->word->text, tbc_spell(rest), NULL);
            continue;
        }
        for (tbc_token *end = rest.first; end < rest.end; rest.first = ++end) {
            while (end < rest.end && !tbc_is(end, ","))
                end = tbc_skip_operand(unit->outline, end, rest.end);
            mark(at, rest.first, name->word->text, "", tbc_rewritten((tbc_span){rest.first, end}));
        }
    }
}

static void mark_declarator(const tbc_unit *unit, marker at, const tbc_declaration *declaration,
                            const tbc_declarator *declarator)
{
    mark_all(unit, at, &declaration->attributes);
    mark_all(unit, at, &declarator->attributes);
}

static const char *parameter_name(const tbc_declarator *parameter, size_t position)
{
    if (parameter->name)
        return tbc_text_of(parameter->name);
    const char *name = tbc_format("__tbc_unnamed%zu", position);
    tbc_insert_before(parameter->bound ? parameter->bound : parameter->span.end, name);
    return name;
}

static void mark_entry(const tbc_unit *unit, const tbc_declaration *function)
{
    marker at = {"__tbc_parameter_attribute(-1", function->body->span.first};
    mark_declarator(unit, at, function, tbc_first_declarator(function));
    for (size_t i = 0; i < function->parameters.count; i++) {
        const tbc_declaration *parameter = function->parameters.items[i];
        const tbc_declarator *declarator = tbc_first_declarator(parameter);
        const tbc_token *origin = declarator->name ? declarator->name : parameter->span.first;
        const char *name = parameter_name(declarator, i);
        at.call = tbc_format("__tbc_parameter_attribute(%zu", i);
        mark_declarator(unit, at, parameter, declarator);
        mark(at, origin, "space", "", tbc_format("__tbc::pointee_space<decltype(%s)>", name));
        tbc_insert_for(origin, at.after,
                       tbc_format("static_assert(__tbc::can_be_bound<decltype(%s)>, \"" TBC_OWN_ASSERTION
                                  "a pointer or reference parameter of an entry point needs an address space: device, "
                                  "constant or threadgroup\");",
                                  name));
    }
}

static bool holds_pointer(const tbc_unit *unit, const tbc_declaration *member, const tbc_declarator *declarator)
{
    bool found = declarator->pointer != NULL;
    TBC_EACH_TOKEN (token, member->specifiers)
        found |= !member->class.body && tbc_is_any(token, TBC_NAMED_SPACES);
    if (member->type_name)
        TBC_EACH (alias, *tbc_declarations_named(unit, member->type_name->word))
            found |= (*alias)->kind == TBC_DECLARE_ALIAS && tbc_first_declarator(*alias)->pointer;
    return found;
}

static void mark_members(const tbc_unit *unit, const tbc_declaration *class, tbc_token *after)
{
    // The host cannot bind a class that has to be constructed, so its pointers need no markers.
    bool can_be_bound = true;
    TBC_EACH (member, class->members)
        can_be_bound &= !tbc_is_constructor(*member) || !(*member)->body;
    TBC_EACH (each, class->members) {
        const tbc_declaration *member = *each;
        if (member->kind != TBC_DECLARE_VARIABLE || tbc_find_specifier(unit->outline, member, "static"))
            continue;
        TBC_EACH (declarator, member->declarators) {
            if (!declarator->name)
                continue;
            const char *name = tbc_text_of(declarator->name);
            marker at = {tbc_format("__tbc_member_attribute(\"%s\"", name), after};
            mark_declarator(unit, at, member, declarator);
            if (can_be_bound && holds_pointer(unit, member, declarator))
                mark(at, declarator->name, "space", "", tbc_format("__tbc::pointee_space<decltype(%s)>", name));
        }
    }
}

static void mark_class(const tbc_unit *unit, const tbc_declaration *declaration)
{
    const tbc_class *class = &declaration->class;
    const tbc_declarator *declarator = tbc_first_declarator(declaration);
    tbc_token carrier = {0};
    mark_members(unit, declaration, &carrier);
    if (!carrier.edits || (!class->name && !declarator))
        return;
    // A class that only a typedef names may not have methods.
    if (!class->name && declaration->kind == TBC_DECLARE_ALIAS && declarator->name && !declarator->pointer)
        tbc_insert_before(class->bases.first ? class->bases.first - 1 : class->body, declarator->name->word->text);
    tbc_token *close = class->body->partner;
    tbc_rewrite(close, "__attribute__((used)) static void " TBC_MARKERS_METHOD "() {");
    tbc_piece *later = close->edits->after;
    close->edits->after = carrier.edits->after;
    tbc_insert_after(close, "} }");
    for (; later; later = later->next)
        tbc_insert_for(later->origin, close, later->text);
}

static void annotate(const tbc_entry *entry)
{
    tbc_token *first = entry->declaration->specifiers.first;
    if (tbc_is(first, "extern") && first[1].kind == TBC_TOKEN_STRING)
        first += 2;
    tbc_insert_before(first, tbc_format("__attribute__((used, annotate(%s)))",
                                        tbc_quote(tbc_format(TBC_ENTRY_ANNOTATION "%s", entry->name))));
}

static void erase_metal_attributes(tbc_span tokens)
{
    TBC_EACH_TOKEN (token, tokens) {
        if (!tbc_opens_attributes(token))
            continue;
        tbc_written_attributes attributes = {0};
        tbc_parse_attributes(token, &attributes);
        // C++ allows its own in fewer places than Metal code puts them, and `maybe_unused` changes nothing.
        if (attributes.count || tbc_is_any(token + 2, "maybe_unused nodiscard"))
            tbc_erase((tbc_span){token, tbc_skip(token)});
    }
}

void tbc_rewrite_attributes(tbc_unit *unit)
{
    if (unit->stdlib)
        return;
    TBC_EACH (entry, unit->entries)
        if (entry->declaration->body && entry->stage != TBC_STAGE_OTHER)
            mark_entry(unit, entry->declaration);
    TBC_EACH (declaration, unit->outline->all)
        if ((*declaration)->class.body)
            mark_class(unit, *declaration);
    erase_metal_attributes(unit->outline->tokens);
    TBC_EACH (entry, unit->entries)
        if (!entry->is_template && entry->stage != TBC_STAGE_OTHER)
            annotate(entry);
}
