// Reads declarations: specifiers, then declarators, then perhaps a function's body.
#include "compiler/front/outline/outline.h"

#define QUALIFIERS                                                                                                     \
    "const volatile restrict __restrict __restrict__ threadgroup_imageblock ray_data object_data " TBC_SPACES
#define MODIFIERS                                                                                                      \
    "static extern inline __inline __inline__ constexpr friend explicit mutable register typedef typename "            \
    "virtual kernel vertex fragment"
#define BUILT_IN_TYPES "void bool char short int long float double signed unsigned auto"
#define TAKE_ARGUMENTS "__attribute__ __attribute alignas coherent __declspec"

typedef struct parser {
    tbc_outline *outline;
    tbc_token *at, *end;
} parser;

static void parse_members(tbc_outline *outline, tbc_declaration *parent, tbc_span span);

static bool sees(const parser *in, const char *choices)
{
    return in->at < in->end && tbc_is_any(in->at, choices);
}

static bool sees_name(const parser *in)
{
    return in->at < in->end && in->at->kind == TBC_TOKEN_NAME;
}

static bool accept(parser *in, const char *choices)
{
    bool found = sees(in, choices);
    if (found)
        in->at = tbc_skip(in->at);
    return found;
}

static void skip_until(parser *in, const char *choices)
{
    while (in->at < in->end && !sees(in, choices))
        in->at = tbc_skip_operand(in->outline, in->at, in->end);
}

static bool accept_angles(parser *in)
{
    tbc_token *after = sees(in, "<") ? tbc_skip_angles(in->outline, in->at, in->end) : NULL;
    if (after)
        in->at = after;
    return after != NULL;
}

static bool accept_attribute(parser *in, tbc_written_attributes *into)
{
    if (in->at < in->end && tbc_opens_attributes(in->at)) {
        tbc_parse_attributes(in->at, into);
        return accept(in, "[");
    }
    if (in->at < in->end && tbc_is_bare_coherent(in->at))
        return accept(in, "coherent");
    if (!sees(in, TAKE_ARGUMENTS) || !tbc_is(in->at + 1, "("))
        return false;
    in->at = tbc_skip(in->at + 1);
    return true;
}

// Reads `a::b<T>::c` and gives its last name; or NULL. It stops before `operator` and `~`.
static tbc_token *read_path(parser *in)
{
    tbc_token *name = NULL;
    accept(in, "::");
    do {
        accept(in, "template");
        if (!sees_name(in) || sees(in, "operator"))
            break;
        name = in->at++;
        if (!tbc_is(name, "decltype") || !accept(in, "("))
            accept_angles(in);
    } while (accept(in, "::"));
    return name;
}

static tbc_declaration *start(parser *in, tbc_declaration *parent)
{
    tbc_declaration *declaration = TBC_NEW(tbc_declaration, 1);
    declaration->parent = parent;
    declaration->span.first = in->at;
    TBC_PUSH(in->outline->all, declaration);
    return declaration;
}

static void read_class(parser *in, tbc_declaration *declaration)
{
    tbc_class *class = &declaration->class;
    class->keyword = in->at++;
    accept(in, "class struct");
    while (accept_attribute(in, &declaration->attributes)) {
    }
    tbc_token *path = in->at;
    declaration->type_name = class->name = read_path(in);
    class->specialisation = in->at > path + 1;
    if (class->name && declaration->template_list)
        tbc_map_put(&in->outline->templates, class->name->word, declaration);
    accept(in, "final");
    if (accept(in, ":")) {
        class->bases.first = in->at;
        skip_until(in, "{ ;");
        class->bases.end = in->at;
    }
    if (sees(in, "{")) {
        class->body = in->at;
        if (!tbc_is(class->keyword, "enum"))
            parse_members(in->outline, declaration, tbc_inside(in->at));
        accept(in, "{");
    }
}

// A constructor, destructor or conversion has its name where others have a type.
static bool starts_special_member(parser in, const tbc_declaration *parent)
{
    tbc_token *first = in.at, *name = read_path(&in);
    if (sees(&in, "operator ~"))
        return in.at == first || tbc_is(in.at - 1, "::");
    if (!name || !sees(&in, "(") || tbc_is_any(in.at + 1, "* &"))
        return false;
    if (name == first)
        return parent->class.name && parent->class.name->word == name->word;
    for (; first < name; first++)
        if (first->word == name->word)
            return true;
    return false;
}

// False when there is no type.
static bool read_specifiers(parser *in, tbc_declaration *declaration)
{
    bool typed = false;
    declaration->specifiers.first = in->at;
    while (in->at < in->end) {
        if (accept_attribute(in, &declaration->attributes) || accept(in, QUALIFIERS " " MODIFIERS))
            continue;
        if (in->at->kind == TBC_TOKEN_STRING && tbc_is(in->at - 1, "extern")) {
            in->at++;
            continue;
        }
        if (sees(in, BUILT_IN_TYPES))
            declaration->type_name = in->at++;
        else if (!typed && sees(in, "struct class union enum"))
            read_class(in, declaration);
        else if (!typed && (sees_name(in) || sees(in, "::")) && !starts_special_member(*in, declaration->parent))
            declaration->type_name = read_path(in);
        else
            break;
        typed = true;
    }
    declaration->specifiers.end = in->at;
    return typed;
}

static void read_declared_name(parser *in, tbc_declarator *declarator)
{
    tbc_token *first = in->at;
    declarator->name = read_path(in);
    if (sees(in, "operator")) {
        declarator->name = in->at++;
        if (sees(in, "(") && tbc_is(tbc_skip(in->at), "("))
            accept(in, "(");
        while (in->at < in->end && !sees(in, "( ;"))
            in->at = tbc_skip(in->at);
    } else if (accept(in, "~") && sees_name(in)) {
        declarator->name = in->at++;
    }
    if (declarator->name)
        declarator->qualifier = (tbc_span){first, declarator->name - tbc_is(declarator->name - 1, "~")};
}

static void read_declarator_into(parser *in, tbc_declarator *declarator)
{
    for (;;) {
        if (sees(in, "* & &&") && !declarator->pointer)
            declarator->pointer = in->at;
        if (!accept(in, "* & && ... " QUALIFIERS) && !accept_attribute(in, &declarator->attributes))
            break;
    }
    bool nested = sees(in, "(") && tbc_is_any(in->at + 1, "* & &&");
    if (nested) {
        parser inner = {in->outline, in->at + 1, in->at->partner};
        read_declarator_into(&inner, declarator);
        accept(in, "(");
        accept(in, "("); // The parameters of a pointer to a function.
    } else if (sees(in, "(") && in->at[1].kind == TBC_TOKEN_NAME && in->at->partner == in->at + 2 &&
               tbc_is(in->at + 3, "(")) {
        declarator->name = in->at + 1; // `float (max)(float, float)`
        accept(in, "(");
    } else {
        read_declared_name(in, declarator);
    }
    for (;;) {
        if (accept_attribute(in, &declarator->attributes))
            continue;
        if (sees(in, "[") && !declarator->bound && !nested)
            declarator->bound = in->at;
        if (!accept(in, "["))
            break;
    }
}

static tbc_declarator read_declarator(parser *in)
{
    tbc_declarator declarator = {.span.first = in->at};
    read_declarator_into(in, &declarator);
    declarator.span.end = in->at;
    return declarator;
}

static void read_initialiser(parser *in, tbc_declarator *declarator)
{
    declarator->initialiser.first = in->at;
    skip_until(in, ", ;");
    declarator->initialiser.end = in->at;
}

static void read_parameters(tbc_outline *outline, tbc_declaration *function)
{
    parser in = {outline, function->parameter_list + 1, function->parameter_list->partner};
    if (sees(&in, "void") && in.at + 1 == in.end)
        return;
    while (in.at < in.end) {
        tbc_declaration *parameter = start(&in, function);
        parameter->kind = TBC_DECLARE_PARAMETER;
        accept(&in, "this");
        read_specifiers(&in, parameter);
        tbc_declarator declarator = read_declarator(&in);
        read_initialiser(&in, &declarator);
        TBC_PUSH(parameter->declarators, declarator);
        parameter->span.end = in.at;
        TBC_PUSH(function->parameters, parameter);
        accept(&in, ", ;");
    }
}

static void skip_member_initialisers(parser *in)
{
    do {
        read_path(in);
        accept(in, "( {");
        accept(in, "...");
    } while (accept(in, ","));
}

static void read_function(parser *in, tbc_declaration *function, tbc_declarator declarator)
{
    function->parameter_list = in->at;
    read_parameters(in->outline, function);
    accept(in, "(");
    function->qualifiers.first = in->at;
    while (in->at < in->end && !sees(in, "{ : = ;"))
        if (!accept_attribute(in, &declarator.attributes) && !accept_angles(in))
            in->at = tbc_skip(in->at);
    function->qualifiers.end = in->at;
    if (sees(in, "="))
        read_initialiser(in, &declarator);
    TBC_PUSH(function->declarators, declarator);
    if (accept(in, ":"))
        skip_member_initialisers(in);
    if (sees(in, "{")) {
        function->body = tbc_parse_block(in->outline, function, in->at);
        accept(in, "{");
    }
}

// Parentheses after a name hold either parameters or a variable's arguments.
static bool declares_function(const parser *in, const tbc_declaration *declaration, const tbc_declarator *declarator)
{
    if (!sees(in, "(") || declaration->parent->kind == TBC_DECLARE_FUNCTION)
        return false;
    if (declaration->parent->class.body || !tbc_is_any(tbc_skip(in->at), "; ,"))
        return true;
    bool is_sampler = declaration->type_name && tbc_is(declaration->type_name, "sampler");
    return declarator->pointer || !(is_sampler || tbc_find_specifier(in->outline, declaration, "constant"));
}

static void read_declarators(parser *in, tbc_declaration *declaration)
{
    bool is_alias = tbc_find_specifier(in->outline, declaration, "typedef") != NULL;
    declaration->kind = is_alias ? TBC_DECLARE_ALIAS : TBC_DECLARE_VARIABLE;
    do {
        tbc_declarator declarator = read_declarator(in);
        if (declarator.name && declaration->template_list)
            tbc_map_put(&in->outline->templates, declarator.name->word, declaration);
        if (!is_alias && !declaration->declarators.count && declares_function(in, declaration, &declarator)) {
            declaration->kind = TBC_DECLARE_FUNCTION;
            read_function(in, declaration, declarator);
            return;
        }
        if (declarator.name && !is_alias && declaration->parent->kind != TBC_DECLARE_FUNCTION)
            tbc_map_put(&in->outline->values, declarator.name->word, declaration);
        read_initialiser(in, &declarator);
        TBC_PUSH(declaration->declarators, declarator);
    } while (accept(in, ","));
}

static void read_template_parameters(tbc_outline *outline, tbc_declaration *declaration, tbc_span list)
{
    for (parser in = {outline, list.first, list.end}; in.at < in.end; accept(&in, ",")) {
        bool is_template = accept(&in, "template") && accept_angles(&in);
        tbc_token *first = in.at;
        while (in.at < in.end && !sees(&in, ", ="))
            in.at = accept_angles(&in) ? in.at : tbc_skip(in.at);
        tbc_token *name = in.at - 1;
        if (name > first && name->kind == TBC_TOKEN_NAME) {
            if (is_template)
                tbc_map_put(&outline->templates, name->word, declaration);
            else if (tbc_is_any(first, "class typename") && name == first + 1)
                TBC_PUSH(declaration->type_parameters, name);
            else if (!tbc_is_any(first, "class typename"))
                tbc_map_put(&outline->values, name->word, declaration);
        }
        skip_until(&in, ",");
    }
}

// False for an explicit instantiation.
static bool read_template_heads(parser *in, tbc_declaration *declaration)
{
    if (sees(in, "extern") && tbc_is(in->at + 1, "template"))
        in->at++;
    while (accept(in, "template")) {
        if (!sees(in, "<"))
            return false;
        declaration->template_list = in->at;
        // The parameters must be known as values before `N < 4` among them can be read.
        for (tbc_token *at = in->at + 1; at < in->end && !tbc_is_any(at, "> >> ; { ("); at++)
            if (tbc_is_any(at, "int short uint bool size_t") && at[1].kind == TBC_TOKEN_NAME)
                tbc_map_put(&in->outline->values, at[1].word, declaration);
        if (accept_angles(in))
            read_template_parameters(in->outline, declaration, (tbc_span){declaration->template_list + 1, in->at - 1});
        for (bool more = accept(in, "requires"); more; more = accept(in, "&& ||"))
            if (!accept(in, "("))
                read_path(in);
    }
    return true;
}

static bool read_namespace(parser *in, tbc_declaration *declaration)
{
    parser ahead = *in;
    if (accept(&ahead, "extern")) {
        if (ahead.at->kind != TBC_TOKEN_STRING)
            return false;
        ahead.at++;
    } else {
        accept(&ahead, "inline");
        if (!accept(&ahead, "namespace"))
            return false;
        declaration->name = read_path(&ahead);
    }
    if (!sees(&ahead, "{"))
        return false;
    declaration->kind = TBC_DECLARE_NAMESPACE;
    parse_members(in->outline, declaration, tbc_inside(ahead.at));
    in->at = tbc_skip(ahead.at);
    return true;
}

static void read_using(parser *in, tbc_declaration *declaration)
{
    if (!sees_name(in) || !tbc_is(in->at + 1, "="))
        return;
    declaration->kind = TBC_DECLARE_ALIAS;
    declaration->name = in->at;
    if (declaration->template_list)
        tbc_map_put(&in->outline->templates, in->at->word, declaration);
    in->at += 2;
    read_specifiers(in, declaration);
    TBC_PUSH(declaration->declarators, read_declarator(in));
}

static void read_declaration(parser *in, tbc_declaration *declaration)
{
    if (read_namespace(in, declaration))
        return;
    bool instantiates = !read_template_heads(in, declaration);
    if (accept(in, "using")) {
        read_using(in, declaration);
    } else if (!sees(in, "; static_assert namespace")) {
        read_specifiers(in, declaration);
        if (sees(in, ";"))
            declaration->kind = declaration->class.keyword ? TBC_DECLARE_TYPE : TBC_DECLARE_OTHER;
        else
            read_declarators(in, declaration);
    }
    if (instantiates)
        declaration->kind = TBC_DECLARE_INSTANTIATION;
    if (!declaration->body) {
        skip_until(in, ";");
        accept(in, ";");
    }
}

static void parse_members(tbc_outline *outline, tbc_declaration *parent, tbc_span span)
{
    for (parser in = {outline, span.first, span.end}; in.at < in.end;) {
        if (sees(&in, "public private protected") && tbc_is(in.at + 1, ":")) {
            in.at += 2;
            continue;
        }
        tbc_declaration *declaration = start(&in, parent);
        TBC_PUSH(parent->members, declaration);
        read_declaration(&in, declaration);
        declaration->span.end = in.at;
    }
}

// A type, then a declarator with a name, then what may follow one.
static bool looks_declared(parser in, tbc_declaration *function)
{
    tbc_declaration trial = {.parent = function};
    while (accept_attribute(&in, &trial.attributes) || accept(&in, QUALIFIERS " " MODIFIERS)) {
    }
    if (sees(&in, "using struct class union enum"))
        return true;
    if (!read_specifiers(&in, &trial))
        return false;
    tbc_declarator declarator = read_declarator(&in);
    bool is_call = tbc_is(declarator.span.first, "(") && !tbc_find_specifier(in.outline, &trial, TBC_SPACES);
    return declarator.name && !is_call && sees(&in, "= ; , ( { :");
}

tbc_declaration *tbc_parse_local(tbc_outline *outline, tbc_declaration *function, tbc_span statement)
{
    parser in = {outline, statement.first, statement.end};
    if (!looks_declared(in, function))
        return NULL;
    tbc_declaration *declaration = start(&in, function);
    TBC_PUSH(function->members, declaration);
    read_declaration(&in, declaration);
    declaration->span = statement;
    return declaration;
}

tbc_outline *tbc_outline_of(tbc_span tokens)
{
    tbc_pair_brackets(tokens);
    tbc_outline *outline = TBC_NEW(tbc_outline, 1);
    outline->tokens = tokens;
    outline->file = TBC_NEW(tbc_declaration, 1);
    *outline->file = (tbc_declaration){.kind = TBC_DECLARE_NAMESPACE, .span = tokens};
    parse_members(outline, outline->file, tokens);
    return outline;
}
