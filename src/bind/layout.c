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
    if (last && last->number == number && last->offset + last->count * tbc_numbers[number].size == offset) {
        last->count += count;
        layout->value_count += count;
    } else {
        tbc_layout_add(layout, (tbc_run){.offset = offset, .count = count, .number = number}, arena);
    }
}

bool tbc_member_follows(const tbc_member *member, size_t *end)
{
    if (member->offset < *end)
        return false;
    *end = member->offset + member->type->size;
    return true;
}

static void add_type(tbc_layout *layout, const tbc_type *type, size_t offset, tbc_arena *arena)
{
    size_t end = 0;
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
            add_type(layout, type->element, offset + i * type->element->size, arena);
        break;
    case TBC_TYPE_STRUCT:
        for (size_t i = 0; i < type->member_count; i++)
            if (tbc_member_follows(type->members[i], &end))
                add_type(layout, type->members[i]->type, offset + type->members[i]->offset, arena);
        break;
    case TBC_TYPE_POINTER:
    case TBC_TYPE_TEXTURE:
    case TBC_TYPE_SAMPLER: add_numbers(layout, offset, TBC_SCALAR_ULONG, 1, arena); break;
    }
}

tbc_layout tbc_layout_of_type(const tbc_type *type, tbc_arena *arena)
{
    tbc_layout layout = {.size = TBC_MAX(type->size, 1)};
    add_type(&layout, type, 0, arena);
    if (!layout.run_count) // An empty or incomplete struct.
        add_numbers(&layout, 0, TBC_SCALAR_UCHAR, layout.size, arena);
    return layout;
}

bool tbc_layout_is_dense(const tbc_layout *layout)
{
    return layout->run_count == 1 && layout->value_count * tbc_numbers[layout->runs[0].number].size == layout->size;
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

unsigned char *tbc_cursor_bytes(const tbc_cursor *cursor)
{
    const tbc_run *run = &cursor->layout->runs[cursor->run];
    return cursor->item + run->offset + cursor->done * tbc_numbers[run->number].size;
}

static size_t cursor_available(const tbc_cursor *cursor)
{
    return tbc_layout_is_dense(cursor->layout) ? SIZE_MAX : cursor->layout->runs[cursor->run].count - cursor->done;
}

void tbc_cursor_advance(tbc_cursor *cursor, size_t count)
{
    bool ends_run = count == cursor_available(cursor);
    cursor->done = ends_run ? 0 : cursor->done + count;
    if (ends_run && ++cursor->run == cursor->layout->run_count) {
        cursor->run = 0;
        cursor->item += cursor->layout->size;
    }
}

bool tbc_fail_misfit(tbc_error **err, const char *name, size_t index, tbc_number from, long double value, tbc_number to)
{
    const tbc_number_info *info = &tbc_numbers[to];
    return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                    "'%s': the value %s (at index %zu) does not fit %s, which holds whole numbers from %.0Lf to %.0Lf",
                    name, tbc_number_format(from, value).text, index, info->metal_name, info->lowest, info->highest);
}

bool tbc_layout_transfer(void *to, const tbc_layout *to_layout, const void *from, const tbc_layout *from_layout,
                         size_t count, const char *name, tbc_error **err)
{
    tbc_cursor target = {.layout = to_layout, .item = to};
    tbc_cursor source = {.layout = from_layout, .item = (unsigned char *)from};
    for (size_t done = 0; done < count;) {
        size_t room = cursor_available(&target), ready = cursor_available(&source);
        size_t step = TBC_MIN(count - done, TBC_MIN(room, ready));
        tbc_number to_number = tbc_cursor_number(&target), from_number = tbc_cursor_number(&source);
        size_t converted =
            tbc_number_convert(to_number, tbc_cursor_bytes(&target), from_number, tbc_cursor_bytes(&source), step);
        tbc_cursor_advance(&target, converted);
        tbc_cursor_advance(&source, converted);
        done += converted;
        if (converted < step)
            return tbc_fail_misfit(err, name, done, from_number,
                                   tbc_number_load(from_number, tbc_cursor_bytes(&source)), to_number);
    }
    return true;
}

static size_t saturated_product(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

void tbc_shape_append(tbc_shape *shape, size_t axis)
{
    if (shape->rank == TBC_MAX_RANK)
        axis = saturated_product(axis, shape->axes[--shape->rank]);
    shape->axes[shape->rank++] = axis;
}

void tbc_shape_append_element(tbc_shape *shape, const tbc_type *type)
{
    const tbc_type *core = tbc_type_core(type, shape);
    if (core->kind == TBC_TYPE_MATRIX)
        tbc_shape_append(shape, core->columns);
    if (core->kind == TBC_TYPE_MATRIX || core->kind == TBC_TYPE_VECTOR)
        tbc_shape_append(shape, core->rows);
}

size_t tbc_shape_count(const tbc_shape *shape)
{
    size_t count = 1;
    for (size_t i = 0; i < shape->rank; i++)
        count = saturated_product(count, shape->axes[i]);
    return count;
}

void tbc_shape_describe(const tbc_shape *shape, tbc_text *out)
{
    tbc_text_add(out, "(");
    for (size_t i = 0; i < shape->rank; i++)
        tbc_text_format(out, "%s%zu", i ? ", " : "", shape->axes[i]);
    tbc_text_add(out, shape->rank == 1 ? ",)" : ")");
}
