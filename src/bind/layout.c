#include "bind/layout.h"

#include <string.h>

#include "base/numbers.h"

void tbc_layout_add(tbc_layout *layout, tbc_run run, tbc_arena *arena)
{
    size_t count = layout->run_count;
    if (!run.count)
        return;
    if (!(count & (count - 1))) { // Capacity is the next power of two.
        tbc_run *runs = tbc_arena_array(arena, count ? 2 * count : 1, sizeof *runs);
        if (!runs)
            return;
        if (count)
            memcpy(runs, layout->runs, count * sizeof *runs);
        layout->runs = runs;
    }
    run.field = run.field ? run.field : "";
    layout->runs[layout->run_count++] = run;
    layout->value_count += run.count;
    layout->swapped |= run.swapped;
    layout->opaque |= run.number == TBC_NUMBER_OPAQUE;
}

tbc_layout tbc_layout_of_number(tbc_number number, tbc_arena *arena)
{
    tbc_layout layout = {.size = tbc_numbers[number].size};
    tbc_layout_add(&layout, (tbc_run){.count = 1, .number = number}, arena);
    return layout;
}

static void add_numbers(tbc_layout *layout, size_t offset, tbc_number number, size_t count, tbc_arena *arena)
{
    tbc_run *last = layout->run_count ? &layout->runs[layout->run_count - 1] : NULL;
    if (last && !last->bit_field && last->number == number &&
        last->offset + last->count * tbc_numbers[number].size == offset) {
        last->count += count;
        layout->value_count += count;
    } else {
        tbc_layout_add(layout, (tbc_run){.offset = offset, .count = count, .number = number}, arena);
    }
}

const tbc_member *tbc_type_field(const tbc_type *type, size_t index)
{
    if (index < type->member_count)
        return type->members[index];
    return index - type->member_count < type->bit_field_count ? type->bit_fields[index - type->member_count] : NULL;
}

const tbc_member *tbc_member_next(tbc_member_walk *walk)
{
    const tbc_type *type = walk->type;
    for (;;) {
        const tbc_member *member = walk->members < type->member_count ? type->members[walk->members] : NULL;
        const tbc_member *bits =
            walk->with_bit_fields ? tbc_type_field(type, type->member_count + walk->bit_fields) : NULL;
        if (bits && (!member || bits->offset < member->offset)) {
            walk->bit_fields++;
            if (bits->offset >= walk->end)
                return bits;
            continue;
        }
        walk->members++;
        if (member && member->offset < walk->end)
            continue;
        walk->end = member ? member->offset + member->type->size : walk->end;
        return member;
    }
}

static void add_type(tbc_layout *layout, const tbc_type *type, size_t offset, bool with_bit_fields, tbc_arena *arena)
{
    tbc_member_walk walk = {.type = type, .with_bit_fields = with_bit_fields};
    switch (type->kind) {
    case TBC_TYPE_VOID: add_numbers(layout, offset, TBC_SCALAR_UCHAR, 1, arena); break;
    case TBC_TYPE_SCALAR:
    case TBC_TYPE_VECTOR:
    case TBC_TYPE_MATRIX:
        for (size_t column = 0; column < type->columns; column++)
            add_numbers(layout, offset + column * (type->size / type->columns), type->scalar, type->rows, arena);
        break;
    case TBC_TYPE_ARRAY:
        for (size_t i = 0; i < type->count; i++)
            add_type(layout, type->element, offset + i * type->element->size, with_bit_fields, arena);
        break;
    case TBC_TYPE_STRUCT:
        for (const tbc_member *member; (member = tbc_member_next(&walk));) {
            tbc_run bits = {
                .offset = offset + member->offset, .count = 1, .number = member->type->scalar, .bit_field = member};
            if (member->bit_width)
                tbc_layout_add(layout, bits, arena);
            else
                add_type(layout, member->type, bits.offset, with_bit_fields, arena);
        }
        break;
    case TBC_TYPE_POINTER:
    case TBC_TYPE_TEXTURE:
    case TBC_TYPE_SAMPLER: add_numbers(layout, offset, TBC_SCALAR_ULONG, 1, arena); break;
    }
}

static tbc_layout lay_out(const tbc_type *type, bool with_bit_fields, tbc_arena *arena)
{
    tbc_layout layout = {.size = TBC_MAX(type->size, 1)};
    add_type(&layout, type, 0, with_bit_fields, arena);
    if (!layout.run_count) // An empty or incomplete struct.
        add_numbers(&layout, 0, TBC_SCALAR_UCHAR, layout.size, arena);
    return layout;
}

tbc_layout tbc_layout_of_type(const tbc_type *type, tbc_arena *arena)
{
    return lay_out(type, false, arena);
}

tbc_layout tbc_layout_of_fields(const tbc_type *type, tbc_arena *arena)
{
    return lay_out(type, true, arena);
}

bool tbc_layout_is_dense(const tbc_layout *layout)
{
    return layout->run_count == 1 && !layout->runs[0].bit_field &&
           layout->value_count * tbc_numbers[layout->runs[0].number].size == layout->size;
}

const tbc_type *tbc_type_core(const tbc_type *type, tbc_shape *shape)
{
    for (; type->kind == TBC_TYPE_ARRAY; type = type->element)
        if (shape)
            tbc_shape_append(shape, type->count);
    return type;
}

bool tbc_type_is_numeric(const tbc_type *type)
{
    tbc_type_kind kind = tbc_type_core(type, NULL)->kind;
    return kind == TBC_TYPE_SCALAR || kind == TBC_TYPE_VECTOR || kind == TBC_TYPE_MATRIX;
}

bool tbc_type_is_resource(const tbc_type *type)
{
    return type->kind == TBC_TYPE_POINTER || type->kind == TBC_TYPE_TEXTURE || type->kind == TBC_TYPE_SAMPLER;
}

tbc_argument_kind tbc_type_argument_kind(const tbc_type *resource)
{
    if (resource->kind == TBC_TYPE_POINTER)
        return resource->space == TBC_SPACE_THREADGROUP ? TBC_ARGUMENT_THREADGROUP : TBC_ARGUMENT_BUFFER;
    return resource->kind == TBC_TYPE_TEXTURE ? TBC_ARGUMENT_TEXTURE : TBC_ARGUMENT_SAMPLER;
}
