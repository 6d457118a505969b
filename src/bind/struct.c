// Metal structs as NumPy's structured dtypes.
#include <stdlib.h>
#include <string.h>

#include "bind/dtype.h"
#include "bind/transfer.h"

static void describe_struct(const tbc_type *type, bool by_value, tbc_text *out);

// Returns the bytes that the field covers. Padding inside it stays, as a column more; padding after it does not.
static size_t describe_field(const tbc_type *type, bool by_value, tbc_text *out)
{
    tbc_shape shape = {0};
    const tbc_type *core = tbc_type_core(type, &shape);
    size_t covered = type->size;
    if (core->kind == TBC_TYPE_STRUCT) {
        describe_struct(core, by_value, out);
    } else if (!tbc_type_is_numeric(core)) {
        tbc_text_add(out, "'<u8'");
    } else {
        size_t size = tbc_numbers[core->scalar].size;
        const char *bfloat = by_value ? tbc_numbers[TBC_SCALAR_FLOAT].dtype : "|V2";
        tbc_text_format(out, "'%s'", core->scalar == TBC_SCALAR_BFLOAT ? bfloat : tbc_numbers[core->scalar].dtype);
        if (core->kind == TBC_TYPE_MATRIX)
            tbc_shape_append(&shape, core->columns);
        if (core->kind != TBC_TYPE_SCALAR)
            tbc_shape_append(&shape, shape.rank && !by_value ? core->size / core->columns / size : core->rows);
        covered = tbc_shape_count(&shape) * size;
    }
    if (shape.rank) {
        tbc_text_add(out, ", ");
        tbc_shape_describe(&shape, out);
    }
    return covered;
}

// Whether a later field has its name, as a derived struct's may. `index` receives its own place among them.
static bool name_is_taken(const tbc_type *type, const tbc_member *member, size_t *index)
{
    for (*index = 0; tbc_type_field(type, *index) != member;)
        ++*index;
    for (size_t i = *index + 1; tbc_type_field(type, i); i++)
        if (strcmp(tbc_type_field(type, i)->name, member->name) == 0)
            return true;
    return !*member->name;
}

static void describe_struct(const tbc_type *type, bool by_value, tbc_text *out)
{
    size_t covered = 0, index;
    tbc_member_walk walk = {.type = type, .with_bit_fields = by_value};
    tbc_text_add(out, "[");
    for (const tbc_member *member; (member = tbc_member_next(&walk));) {
        if (!member->type->size)
            continue;
        if (member->offset > covered && !by_value)
            tbc_text_format(out, "('', '|V%zu'), ", member->offset - covered);
        tbc_text_format(out, "('%s", member->name);
        if (name_is_taken(type, member, &index))
            tbc_text_format(out, "_%zu", index);
        tbc_text_add(out, "', ");
        covered = member->offset + describe_field(member->type, by_value, out);
        tbc_text_add(out, "), ");
    }
    if (type->size > covered && !by_value)
        tbc_text_format(out, "('%s', '|V%zu'), ", covered ? "" : "_0", type->size - covered);
    tbc_text_add(out, "]");
}

bool tbc_type_goes_by_value(const tbc_type *type)
{
    tbc_member_walk walk = {.type = tbc_type_core(type, NULL), .with_bit_fields = true};
    for (const tbc_member *member; (member = tbc_member_next(&walk));) {
        const tbc_type *core = tbc_type_core(member->type, NULL);
        if (member->bit_width ||
            (tbc_type_is_numeric(core) ? core->scalar == TBC_SCALAR_BFLOAT : tbc_type_goes_by_value(core)))
            return true;
    }
    return false;
}

bool tbc_dtype_for_struct(const tbc_type *type, tbc_layout *layout, const char **dtype, tbc_arena *arena,
                          tbc_error **err)
{
    tbc_text text = {0};
    describe_struct(type, tbc_type_goes_by_value(type), &text);
    bool ok = text.failed ? tbc_fail_memory(err) : tbc_dtype_parse(text.data, layout, dtype, arena, err);
    tbc_text_free(&text);
    return ok;
}

// It must not round what is written back. bfloat's bits, which 2-byte integers hold, are no value.
static bool holds_values_of(const tbc_run *given, const tbc_run *wanted)
{
    const tbc_number_info *holder = &tbc_numbers[given->number], *value = &tbc_numbers[wanted->number];
    return given->number != TBC_NUMBER_OPAQUE && given->count == wanted->count &&
           strcmp(given->field, wanted->field) == 0 &&
           (value->floating ? holder->floating && holder->size >= value->size : !holder->floating);
}

bool tbc_dtype_has_values_of(const tbc_layout *layout, const tbc_type *type)
{
    if (!layout->structured || !tbc_type_goes_by_value(type))
        return false;
    tbc_arena arena = {0};
    tbc_layout wanted;
    const char *dtype;
    bool has = tbc_dtype_for_struct(tbc_type_core(type, NULL), &wanted, &dtype, &arena, NULL) &&
               wanted.run_count == layout->run_count;
    for (size_t i = 0; has && i < wanted.run_count; i++)
        has = holds_values_of(&layout->runs[i], &wanted.runs[i]);
    tbc_arena_free(&arena);
    return has;
}

static const tbc_run *run_at(const tbc_layout *layout, size_t offset, size_t *first)
{
    for (; *first < layout->run_count; ++*first) {
        const tbc_run *run = &layout->runs[*first];
        if (offset < run->offset + run->count * tbc_numbers[run->number].size)
            return offset >= run->offset ? run : NULL;
    }
    return NULL;
}

static bool holds(const tbc_run *run, size_t offset, tbc_number number)
{
    const tbc_number_info *given = &tbc_numbers[run->number], *wanted = &tbc_numbers[number];
    bool as_bits = !given->floating && (!wanted->floating || number == TBC_SCALAR_BFLOAT);
    return run->number == TBC_NUMBER_OPAQUE || (given->size == wanted->size && (as_bits || run->number == number) &&
                                                (offset - run->offset) % given->size == 0);
}

static const char *member_at(const tbc_type *type, size_t offset)
{
    const char *name = "";
    for (size_t i = 0; i < type->member_count && type->members[i]->offset <= offset; i++)
        name = type->members[i]->name;
    return name;
}

static void find_wrong_number(const tbc_layout *layout, const tbc_type *type, tbc_text *fault)
{
    tbc_arena arena = {0};
    tbc_layout wanted = tbc_layout_of_type(type, &arena);
    tbc_cursor cursor = {.layout = &wanted};
    for (size_t first = 0; cursor.run < wanted.run_count && !fault->size;) {
        const tbc_run *run = &wanted.runs[cursor.run];
        size_t offset = run->offset + cursor.done * tbc_numbers[run->number].size;
        const tbc_run *given = run_at(layout, offset, &first);
        if (!given || !holds(given, offset, run->number))
            tbc_text_format(fault, "member '%s' has a %s at byte %zu, where the array has %s", member_at(type, offset),
                            tbc_numbers[run->number].metal_name, offset,
                            given ? tbc_numbers[given->number].name : "padding");
        if (++cursor.done == run->count)
            cursor = (tbc_cursor){.run = cursor.run + 1};
    }
    fault->failed |= arena.failed;
    tbc_arena_free(&arena);
}

// Fields may have any names, but one that bears a member's name must lie in that member.
static void find_misplaced_field(const tbc_layout *layout, const tbc_type *type, tbc_text *fault)
{
    for (size_t i = 0; i < layout->run_count * type->member_count && !fault->size; i++) {
        const tbc_run *run = &layout->runs[i / type->member_count];
        const tbc_member *member = type->members[i % type->member_count];
        size_t length = strcspn(run->field, ".[");
        if (strlen(member->name) == length && strncmp(member->name, run->field, length) == 0 &&
            !name_is_taken(type, member, &(size_t){0}) && run->offset - member->offset >= member->type->size)
            tbc_text_format(fault, "member '%s' is at byte %zu, but that field of the array is at byte %zu",
                            member->name, member->offset, run->offset);
    }
}

bool tbc_dtype_match(const tbc_layout *layout, const tbc_type *type, const char *name, tbc_error **err)
{
    tbc_text fault = {0}, right = {0};
    if (layout->size != type->size)
        tbc_text_format(&fault, "it takes %zu bytes, but the array's items take %zu", type->size, layout->size);
    find_misplaced_field(layout, type, &fault);
    find_wrong_number(layout, type, &fault);
    bool ok = !fault.failed || tbc_fail_memory(err);
    if (fault.size) {
        describe_struct(type, tbc_type_goes_by_value(type), &right);
        ok = tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                      "'%s': the structured array does not match struct %s: %s. This descr does: %.600s", name,
                      type->name, fault.data, tbc_text_string(&right));
    }
    tbc_text_free(&fault);
    tbc_text_free(&right);
    return ok;
}
