// Results as arrays.
#include <string.h>

#include "bind/bindings.h"
#include "bind/dtype.h"

static bool read_bytes(const tbc_binding *info, tbc_block *block, tbc_error **err)
{
    *block = (tbc_block){(unsigned char *)info->bytes, info->length, false};
    return info->bytes || (tbc_block_allocate(block, info->length, err) &&
                           tbc_buffer_read(info->buffer, info->offset, block->bytes, block->size, err));
}

// Replaces the items in `block` with the same values in another layout.
static bool convert(tbc_block *block, const tbc_layout *from, const tbc_layout *to, const char *name, tbc_error **err)
{
    size_t count = block->size / from->size * from->value_count;
    tbc_block items;
    bool ok = tbc_block_allocate(&items, count / to->value_count * to->size, err) &&
              tbc_layout_transfer(items.bytes, to, block->bytes, from, count, name, err);
    tbc_block_free(block);
    *block = items;
    return ok;
}

static bool describe_structs(const tbc_type *type, tbc_values *values, tbc_arena *arena, tbc_error **err)
{
    if (!tbc_dtype_for_struct(type, &values->layout, &values->dtype, arena, err))
        return false;
    if (!tbc_type_goes_by_value(type))
        return true;
    tbc_layout stored = tbc_layout_of_fields(type, arena);
    return arena->failed ? tbc_fail_memory(err) : convert(&values->block, &stored, &values->layout, type->name, err);
}

// How a buffer's bytes read as an array.
static bool describe(tbc_bindings *bindings, tbc_place *place, tbc_values *values, tbc_arena *arena, tbc_error **err)
{
    size_t offset;
    tbc_place *origin = tbc_place_origin(bindings, place, &offset, err);
    if (!origin)
        return false;
    const tbc_type *type = place->info.type;
    if (!offset && (tbc_type_is_bytes(type) || strcmp(type->name, origin->info.type->name) == 0))
        place = origin;
    const tbc_contents *contents = &place->contents;
    const tbc_layout *element = tbc_place_layout(bindings, place, err);
    if (!element)
        return false;
    if (contents->dtype) {
        values->shape = *contents->shape;
        return tbc_dtype_parse(contents->dtype, &values->layout, &values->dtype, arena, err);
    }
    bool whole = values->block.size % element->size == 0;
    values->layout = whole ? *element : tbc_layout_of_number(TBC_SCALAR_UCHAR, arena);
    values->shape = (tbc_shape){1, {values->block.size / values->layout.size}};
    if (whole && place->info.kind == TBC_BINDING_ATTRIBUTE)
        tbc_shape_append(&values->shape, element->value_count);
    else if (whole)
        tbc_shape_append_element(&values->shape, place->info.type);

    const tbc_type *core = tbc_type_core(place->info.type, NULL);
    bool is_struct = whole && core->kind == TBC_TYPE_STRUCT;
    if (whole && contents->shape && tbc_shape_count(contents->shape) == tbc_shape_count(&values->shape))
        values->shape = *contents->shape;
    if (arena->failed)
        return tbc_fail_memory(err);
    return !is_struct || describe_structs(core, values, arena, err);
}

// Drops padding and widens bfloat. Values with any other dtype stay as they are.
static bool unpack(tbc_values *values, tbc_arena *arena, tbc_error **err)
{
    tbc_number number = values->layout.runs[0].number;
    if (values->dtype && strcmp(values->dtype, tbc_numbers[TBC_SCALAR_BFLOAT].dtype) != 0)
        return true;
    tbc_shape shape = values->shape;
    if (number != TBC_SCALAR_BFLOAT && tbc_layout_is_dense(&values->layout)) {
        values->dtype = tbc_numbers[number].dtype;
        return true;
    }
    values->shape = (tbc_shape){1, {values->block.size / values->layout.size}};
    bool ok = tbc_values_convert(values, number == TBC_SCALAR_BFLOAT ? TBC_SCALAR_FLOAT : number, "", arena, err);
    values->shape = shape;
    return ok;
}

tbc_array *tbc_bindings_read(tbc_bindings *bindings, const char *name, uint32_t flags, tbc_error **err)
{
    tbc_place *place = tbc_place_find_uploaded(bindings, name, err);
    if (!place)
        return NULL;
    if (place->info.texture)
        return tbc_texture_to_array(place->info.texture, 0, flags, err);
    tbc_arena arena = {0};
    tbc_values values = {.shape = {1, {place->info.length}}};
    bool ok =
        read_bytes(&place->info, &values.block, err) &&
        (flags & TBC_BIND_RAW || (describe(bindings, place, &values, &arena, err) && unpack(&values, &arena, err)));
    tbc_array *array = ok ? tbc_array_create(values.dtype, &values.shape, &values.block, err) : NULL;
    tbc_block_free(&values.block);
    tbc_arena_free(&arena);
    return array;
}

// Of a converted array only what the kernel changed goes back, so that the rest keeps its precision.
static bool download_buffer(const tbc_place *place, tbc_error **err)
{
    const tbc_contents *contents = &place->contents;
    if (contents->block.bytes == contents->target->data)
        return tbc_buffer_read(place->info.buffer, place->info.offset, contents->target->data, place->info.length, err);
    const tbc_layout *from = &contents->element_layout, *to = &contents->target_layout;
    const char *name = place->info.name;
    tbc_block after, before = {contents->block.bytes, contents->block.size, false};
    bool ok = read_bytes(&place->info, &after, err) &&
              (!to->run_count || (convert(&after, from, to, name, err) && convert(&before, from, to, name, err))) &&
              tbc_array_store(contents->target, after.bytes, before.bytes, err);
    tbc_block_free(&after);
    tbc_block_free(&before);
    return ok;
}

bool tbc_bindings_download(tbc_bindings *bindings, tbc_error **err)
{
    if (!bindings || !bindings->uploaded)
        return tbc_fail(err, TBC_ERROR_INVALID_STATE, "there is nothing to download before tbc_bindings_upload");
    for (const tbc_place *place = bindings->places; place; place = place->next) {
        const tbc_contents *contents = &place->contents;
        bool worked_in_array =
            contents->external && place->info.buffer == contents->buffer && place->info.texture == contents->texture;
        if (contents->target && !worked_in_array &&
            !(place->info.texture ? tbc_texture_download(place, err) : download_buffer(place, err)))
            return false;
    }
    return true;
}
