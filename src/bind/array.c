#include "bind/array.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "bind/dtype.h"

typedef struct owned_array {
    tbc_array array;
    tbc_shape shape;
    tbc_block block;
    tbc_arena arena;
} owned_array;

bool tbc_block_allocate(tbc_block *block, size_t size, tbc_error **err)
{
    *block = (tbc_block){.bytes = calloc(TBC_MAX(size, 1), 1), .size = size, .owned = true};
    return block->bytes || tbc_fail(err, TBC_ERROR_OUT_OF_MEMORY, "out of memory for an array of %zu bytes", size);
}

bool tbc_block_own(tbc_block *block, size_t size, tbc_error **err)
{
    if (block->owned && block->size >= size)
        return true;
    tbc_block copy;
    if (!tbc_block_allocate(&copy, TBC_MAX(size, block->size), err))
        return false;
    if (block->bytes)
        memcpy(copy.bytes, block->bytes, block->size);
    tbc_block_free(block);
    *block = copy;
    return true;
}

void tbc_block_free(tbc_block *block)
{
    if (block->owned)
        free(block->bytes);
    *block = (tbc_block){0};
}

static bool measure(tbc_values *values, tbc_error **err)
{
    size_t count = tbc_shape_count(&values->shape);
    // Leaves room to widen every value, so that no later product overflows.
    if (count > SIZE_MAX / 1024 / values->layout.size)
        return tbc_fail(err, TBC_ERROR_LIMIT, "the array's shape is past the limit of %zu bytes", SIZE_MAX / 1024);
    values->block = (tbc_block){.size = count * values->layout.size};
    return true;
}

bool tbc_values_describe(tbc_values *values, const tbc_array *array, tbc_arena *arena, tbc_error **err)
{
    values->block = (tbc_block){0};
    if (!array || (array->rank && !array->shape))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the array or its shape is NULL");
    if (array->rank > TBC_MAX_RANK)
        return tbc_fail(err, TBC_ERROR_LIMIT, "the array has %zu axes; the limit is %d", array->rank, TBC_MAX_RANK);
    if (!tbc_dtype_parse(array->dtype ? array->dtype : "|u1", &values->layout, &values->dtype, arena, err))
        return false;
    if (!array->dtype)
        values->dtype = NULL;
    values->shape.rank = array->rank;
    for (size_t i = 0; i < array->rank; i++)
        values->shape.axes[i] = array->shape[i];
    return measure(values, err);
}

static bool has_gaps(const tbc_array *array, size_t item_size)
{
    size_t stride = item_size;
    for (size_t i = array->rank; array->strides && i-- > 0; stride *= array->shape[i])
        if (array->shape[i] > 1 && array->strides[i] != (ptrdiff_t)stride)
            return true;
    return false;
}

static void swap_bytes(unsigned char *item, const tbc_layout *layout)
{
    for (const tbc_run *run = layout->runs; run < layout->runs + layout->run_count; run++) {
        size_t size = tbc_numbers[run->number].size;
        for (size_t i = 0; run->swapped && i < run->count; i++) {
            unsigned char *low = item + run->offset + i * size;
            for (unsigned char *high = low + size - 1; low < high; low++, high--) {
                unsigned char byte = *low;
                *low = *high;
                *high = byte;
            }
        }
    }
}

// The address of each item of an array in turn.
typedef struct walk {
    const tbc_array *array;
    unsigned char *item;
    size_t item_size, position[TBC_MAX_RANK];
} walk;

static void walk_on(walk *w)
{
    if (!w->array->strides) {
        w->item += w->item_size;
        return;
    }
    for (size_t axis = w->array->rank; axis-- > 0;) {
        if (++w->position[axis] < w->array->shape[axis]) {
            w->item += w->array->strides[axis];
            return;
        }
        w->item -= w->array->strides[axis] * (ptrdiff_t)(w->position[axis] - 1);
        w->position[axis] = 0;
    }
}

bool tbc_values_open(tbc_values *values, const tbc_array *array, tbc_arena *arena, tbc_error **err)
{
    if (!tbc_values_describe(values, array, arena, err))
        return false;
    if (!array->data && values->block.size)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the array's data is NULL");
    size_t item_size = values->layout.size;
    if (!values->layout.swapped && !has_gaps(array, item_size)) {
        values->block.bytes = array->data;
        return true;
    }
    if (!tbc_block_allocate(&values->block, values->block.size, err))
        return false;
    walk w = {.array = array, .item = array->data, .item_size = item_size};
    for (size_t offset = 0; offset < values->block.size; offset += item_size, walk_on(&w)) {
        memcpy(values->block.bytes + offset, w.item, item_size);
        if (values->layout.swapped)
            swap_bytes(values->block.bytes + offset, &values->layout);
    }
    return true;
}

bool tbc_array_store(const tbc_array *array, const unsigned char *items, const unsigned char *unchanged,
                     tbc_error **err)
{
    tbc_arena arena = {0};
    tbc_values values;
    bool ok = tbc_values_describe(&values, array, &arena, err);
    walk w = {.array = array, .item = array->data, .item_size = ok ? values.layout.size : 0};
    for (size_t offset = 0; ok && offset < values.block.size; offset += w.item_size, walk_on(&w)) {
        if (unchanged && memcmp(items + offset, unchanged + offset, w.item_size) == 0)
            continue;
        memcpy(w.item, items + offset, w.item_size);
        if (values.layout.swapped)
            swap_bytes(w.item, &values.layout);
    }
    tbc_arena_free(&arena);
    return ok;
}

bool tbc_values_make(tbc_values *values, tbc_number number, const tbc_shape *shape, tbc_arena *arena, tbc_error **err)
{
    *values = (tbc_values){tbc_numbers[number].dtype, tbc_layout_of_number(number, arena), *shape, {0}};
    return arena->failed ? tbc_fail_memory(err) : measure(values, err);
}

bool tbc_values_convert(tbc_values *values, tbc_number number, const char *name, tbc_arena *arena, tbc_error **err)
{
    if (values->layout.value_count == 1 && values->layout.runs[0].number == number && !values->layout.structured)
        return true;
    tbc_shape shape = values->shape;
    if (values->layout.value_count > 1)
        tbc_shape_append(&shape, values->layout.value_count);
    tbc_values converted = {0};
    bool ok =
        tbc_values_make(&converted, number, &shape, arena, err) && tbc_block_own(&converted.block, 0, err) &&
        (!values->block.bytes || tbc_layout_transfer(converted.block.bytes, &converted.layout, values->block.bytes,
                                                     &values->layout, tbc_values_count(values), name, err));
    tbc_block_free(ok ? &values->block : &converted.block);
    if (ok)
        *values = converted;
    return ok;
}

tbc_array *tbc_array_create(const char *dtype, const tbc_shape *shape, tbc_block *block, tbc_error **err)
{
    owned_array *owned = tbc_block_own(block, 0, err) ? calloc(1, sizeof *owned) : NULL;
    if (!owned) {
        tbc_block_free(block);
        tbc_fail_memory(err);
        return NULL;
    }
    owned->shape = *shape;
    owned->block = *block;
    *block = (tbc_block){0};
    owned->array = (tbc_array){owned->block.bytes, dtype ? tbc_arena_string(&owned->arena, dtype) : NULL, shape->rank,
                               owned->shape.axes, NULL};
    if (!owned->arena.failed)
        return &owned->array;
    tbc_array_release(&owned->array);
    tbc_fail_memory(err);
    return NULL;
}

void tbc_array_release(tbc_array *array)
{
    owned_array *owned = (owned_array *)array;
    if (!owned)
        return;
    tbc_block_free(&owned->block);
    tbc_arena_free(&owned->arena);
    free(owned);
}

bool tbc_array_measure(const tbc_array *array, size_t *length, tbc_error **err)
{
    tbc_arena arena = {0};
    tbc_values values;
    bool ok = tbc_values_describe(&values, array, &arena, err);
    if (length)
        *length = values.block.size;
    tbc_arena_free(&arena);
    return ok;
}

static bool convert_named(tbc_values *values, const char *dtype, tbc_arena *arena, tbc_error **err)
{
    tbc_layout layout;
    const char *native;
    if (!tbc_dtype_parse(dtype, &layout, &native, arena, err))
        return false;
    if (layout.value_count != 1 || layout.structured || layout.opaque)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "cannot convert to \"%s\", which is not one number", dtype);
    return tbc_values_convert(values, layout.runs[0].number, "array", arena, err);
}

tbc_array *tbc_array_convert(const tbc_array *array, const char *dtype, tbc_error **err)
{
    tbc_arena arena = {0};
    tbc_values values;
    bool ok = tbc_values_open(&values, array, &arena, err) && (!dtype || convert_named(&values, dtype, &arena, err));
    tbc_array *copy = ok ? tbc_array_create(values.dtype, &values.shape, &values.block, err) : NULL;
    tbc_block_free(&values.block);
    tbc_arena_free(&arena);
    return copy;
}

static tbc_array *copy_field(const tbc_values *values, tbc_run *run, tbc_arena *arena, tbc_error **err)
{
    tbc_values field = *values;
    field.block.owned = false;
    field.layout = (tbc_layout){run, 1, values->layout.size, run->count, .structured = true};
    tbc_number number = run->number == TBC_NUMBER_OPAQUE ? TBC_SCALAR_UCHAR : run->number;
    if (!tbc_values_convert(&field, number, run->field, arena, err))
        return NULL;
    return tbc_array_create(field.dtype, &field.shape, &field.block, err);
}

tbc_array *tbc_array_field(const tbc_array *array, size_t index, const char **name, tbc_error **err)
{
    tbc_arena arena = {0};
    tbc_values values;
    tbc_array *field = NULL;
    if (tbc_values_open(&values, array, &arena, err) && values.layout.structured && index < values.layout.run_count)
        field = copy_field(&values, &values.layout.runs[index], &arena, err);
    if (field && name) {
        *name = tbc_arena_string(&((owned_array *)field)->arena, values.layout.runs[index].field);
        *name = *name ? *name : "";
    }
    tbc_block_free(&values.block);
    tbc_arena_free(&arena);
    return field;
}
