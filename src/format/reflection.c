// One table of fields for each struct drives both directions. Types form a graph, so they stand once, in the array
// "types", and are named by their index. A field that is zero or empty is left out.
#include "format/reflection.h"

#include <string.h>

#include "base/numeric.h"
#include "format/bundle.h"

typedef enum field_kind { END, NUMBER, FLAG, STRING, TYPE, OPTIONAL_TYPE, RECORD, LIST } field_kind;

typedef struct field {
    field_kind kind;
    const char *key;
    size_t offset;
    size_t size; // Of a number; of the struct that a record or a list's item points to.
    size_t count_offset;
    const struct field *fields;
} field;

#define PLAIN(kind, owner, name) {kind, #name, offsetof(owner, name), sizeof(__typeof__(((owner *)0)->name)), 0, NULL}
#define MANY(owner, name, count, item)                                                                                 \
    {LIST, #name, offsetof(owner, name), sizeof(tbc_##item), offsetof(owner, count), item##_fields}

static const field attribute_fields[] = {
    PLAIN(STRING, tbc_attribute, name),
    PLAIN(STRING, tbc_attribute, word),
    PLAIN(FLAG, tbc_attribute, has_value),
    PLAIN(NUMBER, tbc_attribute, value),
    {0},
};

static const field member_fields[] = {
    PLAIN(STRING, tbc_member, name),
    PLAIN(TYPE, tbc_member, type),
    PLAIN(NUMBER, tbc_member, offset),
    MANY(tbc_member, attributes, attribute_count, attribute),
    PLAIN(NUMBER, tbc_member, bit_offset),
    PLAIN(NUMBER, tbc_member, bit_width),
    {0},
};

static const field type_fields[] = {
    PLAIN(NUMBER, tbc_type, kind),
    PLAIN(STRING, tbc_type, name),
    PLAIN(NUMBER, tbc_type, size),
    PLAIN(NUMBER, tbc_type, alignment),
    PLAIN(NUMBER, tbc_type, scalar),
    PLAIN(NUMBER, tbc_type, rows),
    PLAIN(NUMBER, tbc_type, columns),
    PLAIN(FLAG, tbc_type, packed),
    PLAIN(FLAG, tbc_type, atomic),
    PLAIN(OPTIONAL_TYPE, tbc_type, element),
    PLAIN(NUMBER, tbc_type, count),
    MANY(tbc_type, members, member_count, member),
    PLAIN(NUMBER, tbc_type, space),
    PLAIN(FLAG, tbc_type, reference),
    PLAIN(NUMBER, tbc_type, access),
    PLAIN(NUMBER, tbc_type, texture_type),
    PLAIN(FLAG, tbc_type, depth),
    MANY(tbc_type, bit_fields, bit_field_count, member),
    {0},
};

static const field argument_fields[] = {
    PLAIN(STRING, tbc_argument, name),    PLAIN(NUMBER, tbc_argument, kind),
    PLAIN(NUMBER, tbc_argument, index),   PLAIN(NUMBER, tbc_argument, slot_count),
    PLAIN(TYPE, tbc_argument, type),      PLAIN(NUMBER, tbc_argument, space),
    PLAIN(FLAG, tbc_argument, reference), PLAIN(NUMBER, tbc_argument, access),
    PLAIN(FLAG, tbc_argument, used),      {0},
};

static const field constant_info_fields[] = {
    PLAIN(STRING, tbc_constant_info, name),
    PLAIN(NUMBER, tbc_constant_info, index),
    PLAIN(TYPE, tbc_constant_info, type),
    PLAIN(FLAG, tbc_constant_info, required),
    {0},
};

static const field reflection_fields[] = {
    PLAIN(STRING, tbc_reflection, name),
    PLAIN(NUMBER, tbc_reflection, stage),
    PLAIN(STRING, tbc_reflection, file),
    PLAIN(NUMBER, tbc_reflection, line),
    MANY(tbc_reflection, arguments, argument_count, argument),
    MANY(tbc_reflection, parameters, parameter_count, member),
    {RECORD, "result", offsetof(tbc_reflection, result), sizeof(tbc_member), 0, member_fields},
    MANY(tbc_reflection, constants, constant_count, constant_info),
    PLAIN(NUMBER, tbc_reflection, threadgroup_bytes),
    PLAIN(NUMBER, tbc_reflection, max_threads),
    PLAIN(NUMBER, tbc_reflection, position_dimensions),
    {0},
};

typedef struct writer {
    tbc_text types; // An array of `const tbc_type *`, in the order met.
    bool failed;
} writer;

static const void *pointer_at(const void *base, size_t offset)
{
    const void *pointer;
    memcpy((void *)&pointer, (const char *)base + offset, sizeof pointer);
    return pointer;
}

// Little-endian, like every format here.
static uint64_t number_at(const void *base, size_t offset, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, (const char *)base + offset, size);
    return number;
}

static json_t *write_type_index(writer *out, const void *type)
{
    size_t at = 0;
    while (at < out->types.size && pointer_at(out->types.data, at) != type)
        at += sizeof type;
    if (at == out->types.size)
        tbc_text_append(&out->types, (const void *)&type, sizeof type);
    return json_integer((json_int_t)(at / sizeof type));
}

static json_t *write_record(writer *out, const void *record, const field *fields);

static json_t *write_list(writer *out, const void *record, const field *f)
{
    json_t *list = json_array();
    for (size_t i = 0; i < number_at(record, f->count_offset, sizeof(size_t)); i++) {
        const void *item = pointer_at(pointer_at(record, f->offset), i * sizeof item);
        out->failed |= json_array_append_new(list, write_record(out, item, f->fields)) != 0;
    }
    return list;
}

static bool is_empty(const void *record, const field *f)
{
    if (f->kind == NUMBER || f->kind == FLAG)
        return number_at(record, f->offset, f->size) == 0;
    const char *pointer = pointer_at(record, f->offset);
    return !pointer || (f->kind == STRING && !*pointer);
}

static json_t *write_field(writer *out, const void *record, const field *f)
{
    switch (f->kind) {
    case NUMBER: return json_integer((json_int_t)number_at(record, f->offset, f->size));
    case FLAG: return json_true();
    case STRING: return tbc_json_from_bytes(pointer_at(record, f->offset));
    case TYPE:
    case OPTIONAL_TYPE: return write_type_index(out, pointer_at(record, f->offset));
    case RECORD: return write_record(out, pointer_at(record, f->offset), f->fields);
    case LIST: return write_list(out, record, f);
    case END: break;
    }
    return NULL;
}

static json_t *write_record(writer *out, const void *record, const field *fields)
{
    json_t *object = json_object();
    for (const field *f = fields; f->kind != END; f++)
        if (!is_empty(record, f))
            out->failed |= json_object_set_new(object, f->key, write_field(out, record, f)) != 0;
    return object;
}

json_t *tbc_reflection_to_json(const tbc_reflection *reflection)
{
    writer out = {0};
    json_t *json = write_record(&out, reflection, reflection_fields), *types = json_array();
    for (size_t at = 0; at < out.types.size; at += sizeof(void *))
        out.failed |=
            json_array_append_new(types, write_record(&out, pointer_at(out.types.data, at), type_fields)) != 0;
    out.failed |= json_object_set_new(json, "types", types) != 0 || out.types.failed;
    tbc_text_free(&out.types);
    if (!out.failed)
        return json;
    json_decref(json);
    return NULL;
}

typedef struct reader {
    tbc_arena *arena;
    tbc_type *types;
    size_t type_count;
} reader;

static bool store_pointer(char *place, const void *pointer)
{
    memcpy(place, (const void *)&pointer, sizeof pointer);
    return pointer != NULL;
}

static void *read_record(const reader *in, const json_t *json, void *record, const field *fields);

static void *read_new(const reader *in, const json_t *json, const field *f)
{
    return read_record(in, json, tbc_arena_array(in->arena, 1, f->size), f->fields);
}

static bool read_list(const reader *in, const json_t *json, char *record, const field *f)
{
    size_t count = json_array_size(json);
    char *items = tbc_arena_array(in->arena, count, sizeof(void *));
    for (size_t i = 0; items && i < count; i++)
        if (!store_pointer(items + i * sizeof(void *), read_new(in, json_array_get(json, i), f)))
            return false;
    memcpy(record + f->count_offset, &count, sizeof count);
    return store_pointer(record + f->offset, items);
}

static bool read_field(const reader *in, const json_t *json, char *record, const field *f)
{
    char *place = record + f->offset;
    uint64_t number = f->kind == FLAG ? json_is_true(json) : (uint64_t)json_integer_value(json);
    switch (f->kind) {
    case NUMBER:
    case FLAG: memcpy(place, &number, f->size); return true;
    case STRING: return store_pointer(place, json ? tbc_json_to_bytes(json, in->arena) : "");
    case TYPE:
    case OPTIONAL_TYPE:
        return json ? number < in->type_count && store_pointer(place, &in->types[number]) : f->kind == OPTIONAL_TYPE;
    case RECORD: return store_pointer(place, read_new(in, json, f));
    case LIST: return read_list(in, json, record, f);
    case END: break;
    }
    return false;
}

static void *read_record(const reader *in, const json_t *json, void *record, const field *fields)
{
    if (!record || !json_is_object(json))
        return NULL;
    for (const field *f = fields; f->kind != END; f++)
        if (!read_field(in, json_object_get(json, f->key), record, f))
            return NULL;
    return record;
}

tbc_reflection *tbc_reflection_from_json(const json_t *json, tbc_arena *arena)
{
    const json_t *types = json_object_get(json, "types");
    reader in = {.arena = arena, .type_count = json_array_size(types)};
    in.types = tbc_arena_array(arena, in.type_count, sizeof *in.types);
    if (!in.types)
        return NULL;
    for (size_t i = 0; i < in.type_count; i++)
        if (!read_record(&in, json_array_get(types, i), &in.types[i], type_fields))
            return NULL;
    return read_record(&in, json, tbc_arena_array(arena, 1, sizeof(tbc_reflection)), reflection_fields);
}

uint32_t tbc_words_per_slot(tbc_argument_kind kind)
{
    return kind == TBC_ARGUMENT_BUFFER || kind == TBC_ARGUMENT_THREADGROUP ? 2 : 1;
}

uint32_t tbc_argument_word(const tbc_reflection *reflection, size_t argument)
{
    uint32_t word = 0;
    for (size_t i = 0; i < argument; i++)
        word += reflection->arguments[i]->slot_count * tbc_words_per_slot(reflection->arguments[i]->kind);
    return word;
}

size_t tbc_argument_at_word(const tbc_reflection *reflection, uint32_t word)
{
    size_t argument = 0;
    while (argument + 1 < reflection->argument_count && tbc_argument_word(reflection, argument + 1) <= word)
        argument++;
    return argument;
}

const tbc_attribute *tbc_member_attribute(const tbc_member *member, const char *name)
{
    for (size_t i = 0; i < member->attribute_count; i++)
        if (strcmp(member->attributes[i]->name, name) == 0)
            return member->attributes[i];
    return NULL;
}

bool tbc_scalar_is_number(tbc_scalar scalar)
{
    return scalar >= TBC_SCALAR_BOOL && scalar <= TBC_SCALAR_FLOAT;
}

const char *tbc_scalar_name(tbc_scalar scalar)
{
    return tbc_scalar_is_number(scalar) ? tbc_numbers[scalar].metal_name : "void";
}

size_t tbc_scalar_size(tbc_scalar scalar)
{
    return tbc_scalar_is_number(scalar) ? tbc_numbers[scalar].size : 0;
}
