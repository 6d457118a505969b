// How values become the bytes of a buffer, or of a member of one.
#include <string.h>

#include "base/numbers.h"
#include "bind/bindings.h"
#include "bind/dtype.h"

const tbc_type *tbc_path_element(const tbc_path *path)
{
    return path->member ? tbc_type_core(path->member, NULL) : path->place->info.type;
}

static bool is_scalar(const tbc_type *type, tbc_scalar scalar)
{
    return type->kind == TBC_TYPE_SCALAR && type->scalar == scalar;
}

bool tbc_type_is_bytes(const tbc_type *type)
{
    return type->kind == TBC_TYPE_VOID || is_scalar(type, TBC_SCALAR_CHAR);
}

bool tbc_bind_check_length(const tbc_bindings *bindings, const char *name, size_t length, tbc_error **err)
{
    const tbc_device_info *device = tbc_device_get_info(bindings->device);
    return length <= device->max_buffer_length ||
           tbc_fail(err, TBC_ERROR_LIMIT, "'%s' needs %zu bytes, but a buffer on %s holds at most %zu", name, length,
                    device->id, device->max_buffer_length);
}

static bool keeps_bytes(const tbc_path *path, const tbc_values *values, const tbc_bind_options *options)
{
    const tbc_type *type = tbc_path_element(path);
    const tbc_layout *layout = &values->layout;
    if (options->flags & TBC_BIND_RAW || !values->dtype)
        return true;
    if (tbc_dtype_has_values_of(layout, type))
        return false;
    if (!options->number && !layout->structured && (options->flags & TBC_BIND_NUMBERS || path->member))
        return false;
    if (is_scalar(type, TBC_SCALAR_UCHAR))
        return options->number || layout->structured || layout->opaque || tbc_numbers[layout->runs[0].number].floating;
    return tbc_type_is_bytes(type) || !tbc_type_is_numeric(type);
}

static bool match_struct(const tbc_path *path, const tbc_values *values, uint32_t flags, tbc_error **err)
{
    const tbc_type *core = tbc_type_core(tbc_path_element(path), NULL);
    return flags & TBC_BIND_RAW || !values->layout.structured || core->kind != TBC_TYPE_STRUCT ||
           tbc_dtype_match(&values->layout, core, path->name, err);
}

static bool apply_dtype(tbc_values *values, tbc_number number, const char *name, tbc_arena *arena, tbc_error **err)
{
    if (values->dtype)
        return tbc_values_convert(values, number, name, arena, err);
    tbc_block block = values->block;
    size_t size = tbc_numbers[number].size;
    if (block.size % size)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': %zu bytes are not a whole number of %s", name,
                        block.size, tbc_numbers[number].name);
    bool ok = tbc_values_make(values, number, &(tbc_shape){1, {block.size / size}}, arena, err);
    values->block = block;
    return ok;
}

// NumPy has no bfloat, so its bits travel in 2-byte integers or voids.
static void recognise_bfloat(tbc_values *values, const tbc_layout *element, tbc_arena *arena)
{
    const tbc_layout *layout = &values->layout;
    if (element->runs[0].number == TBC_SCALAR_BFLOAT && layout->size == 2 && !layout->structured &&
        !tbc_numbers[layout->runs[0].number].floating)
        values->layout = tbc_layout_of_number(TBC_SCALAR_BFLOAT, arena);
}

static bool lies_as(const tbc_layout *layout, const tbc_layout *element)
{
    return tbc_layout_is_dense(layout) && tbc_layout_is_dense(element) &&
           layout->runs[0].number == element->runs[0].number;
}

// An attribute's rows may have fewer or more components than its type.
static bool lay_out_rows(tbc_bindings *bindings, tbc_place *place, const tbc_shape *shape, tbc_error **err)
{
    const tbc_type *type = place->info.type;
    size_t components = shape->rank > 1 ? shape->axes[shape->rank - 1] : type->rows;
    if (components < 1 || components > 4)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' has rows of %zu values, but an attribute takes 1 to 4",
                        place->info.name, components);
    place->info.components = (uint32_t)components;
    place->layout = (tbc_layout){.size = tbc_round_up(components * tbc_numbers[type->scalar].size, 4)};
    tbc_layout_add(&place->layout, (tbc_run){.count = components, .number = type->scalar}, &bindings->arena);
    return true;
}

static bool check_values(const tbc_path *path, const tbc_values *values, const tbc_layout *element, tbc_error **err)
{
    const tbc_type *type = tbc_path_element(path);
    size_t count = tbc_values_count(values);
    if (type->kind == TBC_TYPE_VOID)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' is a void pointer, so numbers for it need a dtype, as in 1,2,3:float32", path->name);
    if (values->layout.opaque)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' takes numbers, but the dtype %.200s holds none; append :raw to bind its bytes",
                        path->name, values->dtype);
    if (count % element->value_count && !path->member)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' was given %zu value%s, but each %s takes %zu",
                        path->name, count, count == 1 ? "" : "s", type->name, element->value_count);
    return true;
}

static bool fill_by_value(tbc_bindings *bindings, const tbc_path *path, tbc_values *values, const tbc_layout *element,
                          tbc_block *block, tbc_error **err)
{
    size_t count = tbc_values_count(values), length;
    if (__builtin_mul_overflow(tbc_divide_up(count, element->value_count), element->size, &length))
        length = SIZE_MAX;
    if (!check_values(path, values, element, err) || !tbc_bind_check_length(bindings, path->name, length, err))
        return false;
    if (!values->block.bytes) {
        *block = (tbc_block){.size = length};
    } else if (lies_as(&values->layout, element) && length == values->block.size) {
        *block = values->block;
        values->block.owned = false;
    } else {
        return tbc_block_allocate(block, length, err) &&
               tbc_layout_transfer(block->bytes, element, values->block.bytes, &values->layout, count, path->name, err);
    }
    return true;
}

// Integers say so when a result does not fit, but floats would round it without a word.
static bool check_precision(const tbc_path *path, const tbc_layout *layout, const tbc_layout *element, tbc_error **err)
{
    const tbc_number_info *result = &tbc_numbers[element->runs[0].number];
    for (size_t i = 0; i < layout->run_count; i++) {
        const tbc_number_info *holder = &tbc_numbers[layout->runs[i].number];
        if (holder != result && holder->floating && (holder->size <= result->size || holder->digits < result->digits))
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                            "'%s' is written as %s, which an array of %s cannot hold; pass one of %s", path->name,
                            result->metal_name, holder->name, result->name);
    }
    return true;
}

static bool convert(tbc_bindings *bindings, const tbc_path *path, tbc_values *values, uint32_t flags,
                    tbc_contents *contents, tbc_error **err)
{
    tbc_place *place = path->place;
    if (place->info.kind == TBC_BINDING_ATTRIBUTE && !path->member &&
        !lay_out_rows(bindings, place, &values->shape, err))
        return false;
    if (!tbc_place_layout(bindings, place, err))
        return false;
    const tbc_type *type = tbc_path_element(path);
    bool are_structs = values->layout.structured && !tbc_type_is_numeric(type);
    tbc_layout element = are_structs    ? tbc_layout_of_fields(type, &bindings->arena)
                         : path->member ? tbc_layout_of_type(type, &bindings->arena)
                                        : place->layout;
    if (!bindings->arena.failed && !(flags & TBC_BIND_NUMBERS))
        recognise_bfloat(values, &element, &bindings->arena);
    if (bindings->arena.failed)
        return tbc_fail_memory(err);
    if (values->layout.value_count > 1 && !are_structs)
        tbc_shape_append(&values->shape, values->layout.value_count);
    if (values->shape.rank > 1 || !(flags & TBC_BIND_NUMBERS))
        contents->shape = tbc_shape_keep(&values->shape, &bindings->arena);
    contents->target_layout = values->layout;
    contents->element_layout = element;
    return (!contents->target || are_structs || check_precision(path, &values->layout, &element, err)) &&
           fill_by_value(bindings, path, values, &element, &contents->block, err);
}

// On the CPU a kernel can work in the array itself.
static bool wrap(tbc_bindings *bindings, const tbc_path *path, tbc_contents *contents, tbc_error **err)
{
    size_t alignment = TBC_MAX(path->place->info.type->alignment, 4);
    if (contents->block.owned || !contents->block.size || (uintptr_t)contents->block.bytes % alignment ||
        path->member || tbc_device_get_info(bindings->device)->is_gpu)
        return true;
    tbc_buffer_desc desc = {
        .length = contents->block.size, .host_memory = contents->block.bytes, .label = path->place->info.name};
    contents->external = true;
    return (contents->buffer = tbc_buffer_create(bindings->device, &desc, err));
}

bool tbc_bind_buffer_values(tbc_bindings *bindings, const tbc_path *path, tbc_values *values,
                            const tbc_bind_options *options, const tbc_array *target, tbc_error **err)
{
    if (options->number && !apply_dtype(values, options->number, path->name, &bindings->arena, err))
        return false;
    tbc_contents contents = {.target = target};
    bool ok;
    if (keeps_bytes(path, values, options)) {
        contents.dtype = values->dtype;
        contents.shape = values->dtype ? tbc_shape_keep(&values->shape, &bindings->arena) : NULL;
        contents.block = values->block;
        values->block.owned = false;
        ok = match_struct(path, values, options->flags, err);
    } else {
        ok = convert(bindings, path, values, options->flags, &contents, err);
    }
    if (ok && contents.block.bytes && !(options->flags & TBC_BIND_BORROW))
        ok = tbc_block_own(&contents.block, 0, err);
    if (ok && options->flags & TBC_BIND_IN_PLACE)
        ok = wrap(bindings, path, &contents, err);
    ok = ok && tbc_bind_buffer_contents(bindings, path, &contents, err);
    tbc_contents_free(&contents);
    return ok;
}

static bool store_member(const tbc_path *path, const tbc_block *block, unsigned char *bytes, tbc_error **err)
{
    unsigned char number[sizeof(uint64_t)];
    unsigned char *to = path->bit_field ? number : bytes;
    memset(to, 0, path->member->size);
    if (block->bytes)
        memcpy(to, block->bytes, block->size);
    return !path->bit_field ||
           tbc_bit_field_store(path->bit_field, bytes, tbc_number_load(path->member->scalar, number), path->name, err);
}

static bool set_member(const tbc_path *path, const tbc_block *block, tbc_error **err)
{
    tbc_contents *whole = &path->place->contents;
    const tbc_type *type = tbc_path_element(path);
    if (whole->alias || whole->external)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "cannot set '%s', because '%s' is another's memory",
                        path->name, path->place->info.name);
    if (block->size > path->member->size)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' was given %zu of %s, but has room for %zu", path->name,
                        (size_t)tbc_divide_up(block->size, TBC_MAX(type->size, 1)), type->name,
                        path->member->size / TBC_MAX(type->size, 1));
    size_t length = tbc_round_up(path->offset + (path->bit_field ? 1 : path->member->size),
                                 TBC_MAX(path->place->info.type->size, 1));
    if (length > whole->block.size)
        whole->dtype = NULL, whole->shape = NULL, whole->target = NULL;
    if (!tbc_block_own(&whole->block, length, err))
        return false;
    tbc_place_fill(path->place, whole);
    return store_member(path, block, whole->block.bytes + path->offset, err);
}

bool tbc_bind_buffer_contents(tbc_bindings *bindings, const tbc_path *path, tbc_contents *contents, tbc_error **err)
{
    if (path->member)
        return set_member(path, &contents->block, err);
    const tbc_layout *element = tbc_place_layout(bindings, path->place, err);
    if (!element || !tbc_bind_check_length(bindings, path->name, contents->block.size, err))
        return false;
    if (contents->block.size < element->size)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' was given %zu bytes, but one %s takes %zu", path->name,
                        contents->block.size, path->place->info.type->name, element->size);
    tbc_place_fill(path->place, contents);
    *contents = (tbc_contents){0};
    return true;
}

// Nothing is converted on the device, so the numbers must be the element's, with its padding if it has any.
static bool check_holds(tbc_bindings *bindings, const tbc_path *path, tbc_values *values, tbc_error **err)
{
    if (keeps_bytes(path, values, &(tbc_bind_options){0}))
        return match_struct(path, values, 0, err);
    tbc_place *place = path->place;
    if (place->info.kind == TBC_BINDING_ATTRIBUTE && !lay_out_rows(bindings, place, &values->shape, err))
        return false;
    const tbc_layout *element = tbc_place_layout(bindings, place, err);
    if (!element)
        return false;
    recognise_bfloat(values, element, &bindings->arena);
    const tbc_number_info *number = &tbc_numbers[element->runs[0].number];
    if (!tbc_type_is_numeric(place->info.type) || !tbc_layout_is_dense(&values->layout) ||
        values->layout.runs[0].number != element->runs[0].number)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' needs %s, but the buffer holds %.200s", path->name,
                        number->name,
                        values->layout.structured ? values->dtype : tbc_numbers[values->layout.runs[0].number].name);
    size_t row = values->shape.rank ? values->shape.axes[values->shape.rank - 1] : 1;
    if (!tbc_layout_is_dense(element) && (row % 4 || (values->shape.rank < 2 && row != 4)))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s': %s is padded, so a buffer for it needs rows of 4 values, not %zu", path->name,
                        place->info.type->name, row);
    return true;
}

bool tbc_bind_buffer_object(tbc_bindings *bindings, const tbc_path *path, tbc_buffer *buffer, size_t offset,
                            const tbc_array *holds, tbc_error **err)
{
    size_t length = tbc_buffer_length(buffer);
    tbc_contents contents = {.block.size = length - TBC_MIN(offset, length), .offset = offset, .external = true};
    if (holds) {
        tbc_values values;
        if (!tbc_values_describe(&values, holds, &bindings->arena, err) || !check_holds(bindings, path, &values, err))
            return false;
        if (values.block.size > contents.block.size)
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is said to hold %zu bytes, but its buffer has %zu",
                            path->name, values.block.size, contents.block.size);
        contents.block.size = values.block.size;
        contents.dtype = values.dtype;
        contents.shape = values.dtype ? tbc_shape_keep(&values.shape, &bindings->arena) : NULL;
    }
    contents.buffer = tbc_buffer_retain(buffer);
    bool ok = tbc_bind_buffer_contents(bindings, path, &contents, err);
    tbc_contents_free(&contents);
    return ok;
}
