#include "bind/dtype.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

enum { MAX_DEPTH = 32, MAX_RUNS = 1 << 18, MAX_NAME = 1024, MAX_ITEM_SIZE = 1 << 30 };

typedef struct parser {
    char *at; // In a copy, whose byte order marks are rewritten.
    tbc_arena *arena;
    size_t runs_made;
} parser;

tbc_number tbc_dtype_find(const char *name)
{
    for (tbc_number number = TBC_SCALAR_BOOL; number <= TBC_NUMBER_DOUBLE; number++)
        if (strcasecmp(name, tbc_numbers[number].name) == 0 || strcasecmp(name, tbc_numbers[number].metal_name) == 0)
            return number;
    return TBC_NUMBER_OPAQUE;
}

static bool accept(parser *p, char mark)
{
    p->at += strspn(p->at, " \t\r\n");
    bool found = *p->at == mark;
    p->at += found;
    return found;
}

// Finds a quoted string's text, which is not terminated.
static bool parse_string(parser *p, char **text, size_t *length)
{
    accept(p, 'u'); // Python 2 marked its strings.
    if (!accept(p, '\'') && !accept(p, '"'))
        return false;
    char quote = p->at[-1];
    for (*text = p->at; *p->at && *p->at != quote; p->at++)
        p->at += p->at[0] == '\\' && p->at[1];
    *length = (size_t)(p->at - *text);
    return accept(p, quote);
}

static tbc_number find_code(char kind, size_t size)
{
    for (tbc_number number = TBC_SCALAR_BOOL; number < TBC_NUMBER_COUNT; number++)
        if (tbc_numbers[number].dtype[1] == kind && tbc_numbers[number].size == size && number != TBC_SCALAR_BFLOAT)
            return number;
    return TBC_NUMBER_OPAQUE;
}

// "<f4" and its like.
static bool parse_code(char *code, tbc_layout *layout, tbc_arena *arena)
{
    bool swapped = *code == '>';
    if (swapped)
        *code = '<';
    code += *code && strchr("<|=", *code);
    char kind = *code;
    if (!kind || code[1] < '0' || code[1] > '9')
        return false;
    size_t size = strtoull(code + 1, NULL, 10);
    if (size > MAX_ITEM_SIZE)
        return false;
    tbc_run run = {.count = 1, .swapped = swapped};
    switch (kind) {
    case 'S':
    case 'V': run = (tbc_run){.count = size}; break;
    case 'U': run = (tbc_run){.count = size, .number = TBC_SCALAR_UINT, .swapped = swapped}; break;
    case 'c': run = (tbc_run){.count = 2, .number = find_code('f', size / 2), .swapped = swapped}; break;
    case 'm':
    case 'M': run.number = find_code('i', size); break;
    default: run.number = find_code(kind, size); break;
    }
    *layout = (tbc_layout){.size = run.count * tbc_numbers[run.number].size, .opaque = kind == 'U'};
    tbc_layout_add(layout, run, arena);
    return run.number != TBC_NUMBER_OPAQUE || kind == 'S' || kind == 'V';
}

static bool parse_repeat(parser *p, size_t *repeat)
{
    *repeat = 1;
    if (!accept(p, ',') || !accept(p, '('))
        return true;
    while (!accept(p, ')')) {
        char *end;
        size_t axis = strtoull(p->at, &end, 10);
        if (end == p->at || __builtin_mul_overflow(*repeat, axis, repeat))
            return false;
        p->at = end;
        accept(p, 'L');
        accept(p, ',');
    }
    accept(p, ',');
    return *repeat <= MAX_ITEM_SIZE;
}

static bool add_field(parser *p, tbc_layout *layout, const char *name, int name_length, const tbc_layout *field,
                      size_t repeat)
{
    size_t copies = field->structured ? repeat : 1;
    p->runs_made += copies * TBC_MAX(field->run_count, 1);
    if (p->runs_made > MAX_RUNS)
        return false;
    for (size_t i = 0; i < copies * field->run_count; i++) {
        size_t copy = i / field->run_count;
        tbc_run run = field->runs[i % field->run_count];
        tbc_text path = {0};
        tbc_text_append(&path, name, (size_t)name_length);
        if (copies > 1)
            tbc_text_format(&path, "[%zu]", copy);
        if (field->structured)
            tbc_text_format(&path, ".%s", run.field);
        run.field = tbc_arena_copy(p->arena, tbc_text_string(&path), TBC_MIN(path.size, MAX_NAME));
        run.offset += layout->size + copy * field->size;
        run.count *= field->structured ? 1 : repeat;
        tbc_layout_add(layout, run, p->arena);
        tbc_text_free(&path);
    }
    return true;
}

static bool parse_item(parser *p, tbc_layout *layout, int depth);

// ('name', item) or ('name', item, (shape)). A name may be ('title', 'name'), and padding has none.
static bool parse_field(parser *p, tbc_layout *layout, int depth)
{
    char *name;
    size_t length, repeat;
    tbc_layout field;
    if (!accept(p, '('))
        return false;
    bool titled = accept(p, '(');
    if (titled && !(parse_string(p, &name, &length) && accept(p, ',')))
        return false;
    if (!parse_string(p, &name, &length) || length > MAX_NAME || (titled && !accept(p, ')')) || !accept(p, ',') ||
        !parse_item(p, &field, depth + 1) || !parse_repeat(p, &repeat) || !accept(p, ')'))
        return false;
    if (length && !add_field(p, layout, name, (int)length, &field, repeat))
        return false;
    layout->size += repeat * field.size;
    return layout->size <= MAX_ITEM_SIZE;
}

static bool parse_item(parser *p, tbc_layout *layout, int depth)
{
    char *code;
    size_t length;
    if (!accept(p, '['))
        return parse_string(p, &code, &length) && parse_code(code, layout, p->arena) && layout->size <= MAX_ITEM_SIZE;
    *layout = (tbc_layout){.structured = true};
    while (!accept(p, ']')) {
        if (depth == MAX_DEPTH || !parse_field(p, layout, depth))
            return false;
        accept(p, ',');
    }
    return true;
}

bool tbc_dtype_parse(const char *dtype, tbc_layout *layout, const char **native, tbc_arena *arena, tbc_error **err)
{
    bool ok = true;
    tbc_number named = strchr("<|[", dtype[0]) ? TBC_NUMBER_OPAQUE : tbc_dtype_find(dtype);
    if (named != TBC_NUMBER_OPAQUE) {
        *layout = tbc_layout_of_number(named, arena);
        *native = tbc_numbers[named].dtype;
    } else {
        parser p = {.at = tbc_arena_string(arena, dtype), .arena = arena};
        *native = p.at;
        ok = p.at && (dtype[0] == '[' ? parse_item(&p, layout, 0) && !*p.at : parse_code(p.at, layout, arena));
    }
    if (arena->failed)
        return tbc_fail_memory(err);
    if (!ok || !layout->value_count)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the dtype \"%.200s\" %s", dtype,
                        strstr(dtype, "|O") ? "holds Python objects; convert the array to numbers first"
                                            : "does not describe numbers, bytes or a struct of them");
    return true;
}
