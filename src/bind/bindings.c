// The list of places that a function's reflection gives.
#include "bind/bindings.h"

#include <stdlib.h>

#include "format/reflection.h"

tbc_place *tbc_place_add(tbc_bindings *bindings, tbc_binding info, tbc_error **err)
{
    tbc_place *place = tbc_arena_array(&bindings->arena, 1, sizeof *place);
    if (bindings->arena.failed) {
        tbc_fail_memory(err);
        return NULL;
    }
    place->info = info;
    *bindings->end = place;
    bindings->end = &place->next;
    return place;
}

const tbc_layout *tbc_place_layout(tbc_bindings *bindings, tbc_place *place, tbc_error **err)
{
    if (!place->layout.run_count)
        place->layout = tbc_layout_of_type(place->info.type, &bindings->arena);
    return !bindings->arena.failed || tbc_fail_memory(err) ? &place->layout : NULL;
}

const char *tbc_place_noun(const tbc_place *place)
{
    static const char *const nouns[] = {"buffer",           "texture",       "sampler", "threadgroup memory",
                                        "vertex attribute", "render target", "buffer"};
    return nouns[place->info.kind];
}

bool tbc_place_is_buffer(const tbc_place *place)
{
    tbc_binding_kind kind = place->info.kind;
    return kind == TBC_BINDING_BUFFER || kind == TBC_BINDING_ATTRIBUTE || kind == TBC_BINDING_EXTRA;
}

bool tbc_place_is_texture(const tbc_place *place)
{
    return place->info.kind == TBC_BINDING_TEXTURE || place->info.kind == TBC_BINDING_COLOR;
}

void tbc_contents_free(tbc_contents *contents)
{
    tbc_texture_release(contents->texture);
    tbc_buffer_release(contents->buffer);
    tbc_sampler_release(contents->sampler);
    tbc_block_free(&contents->block);
    *contents = (tbc_contents){0};
}

void tbc_place_fill(tbc_place *place, const tbc_contents *contents)
{
    if (contents != &place->contents) {
        tbc_contents_free(&place->contents);
        place->contents = *contents;
    }
    for (; place; place = place->parent)
        place->info.bound = true;
}

const tbc_type *tbc_vector_type(tbc_scalar scalar, uint32_t rows, tbc_arena *arena)
{
    const tbc_number_info *number = &tbc_numbers[scalar];
    const tbc_type type = {.kind = rows > 1 ? TBC_TYPE_VECTOR : TBC_TYPE_SCALAR,
                           .name = number->metal_name,
                           .size = rows * number->size,
                           .alignment = number->size,
                           .scalar = scalar,
                           .rows = rows,
                           .columns = 1,
                           .packed = rows > 1};
    return tbc_arena_copy(arena, &type, sizeof type);
}

const tbc_shape *tbc_shape_keep(const tbc_shape *shape, tbc_arena *arena)
{
    return tbc_arena_copy(arena, shape, sizeof *shape);
}

// Takes over `name`.
static tbc_place *add_named(tbc_bindings *bindings, tbc_text *name, tbc_binding info, tbc_error **err)
{
    info.name = tbc_arena_string(&bindings->arena, tbc_text_string(name));
    bindings->arena.failed |= name->failed;
    tbc_text_free(name);
    return tbc_place_add(bindings, info, err);
}

static bool add_argument(tbc_bindings *bindings, const tbc_argument *argument, tbc_error **err)
{
    for (uint32_t i = 0; i < argument->slot_count; i++) {
        tbc_binding info = {.name = argument->name,
                            .kind = (tbc_binding_kind)argument->kind,
                            .index = argument->index == TBC_NO_SLOT ? TBC_NO_SLOT : argument->index + i,
                            .type = argument->type,
                            .access = argument->access,
                            .required = argument->used};
        tbc_text name = {0};
        if (!*argument->name)
            tbc_text_format(&name, "%s%u", tbc_slot_words[argument->kind], info.index);
        else if (argument->slot_count > 1)
            tbc_text_format(&name, "%s[%u]", argument->name, i);
        tbc_place *place = name.size ? add_named(bindings, &name, info, err) : tbc_place_add(bindings, info, err);
        if (!place)
            return false;
        place->reference = argument->reference;
        place->constant =
            !(argument->access & TBC_ACCESS_WRITE) && (argument->reference || argument->space == TBC_SPACE_CONSTANT);
    }
    return true;
}

static bool is_absent(const tbc_member *member)
{
    const tbc_attribute *condition = tbc_member_attribute(member, "function_constant");
    return condition && condition->has_value && !condition->value;
}

// A resource that a function constant has removed may still be given, and goes to no slot.
static bool add_if_absent(tbc_bindings *bindings, const tbc_member *parameter, tbc_error **err)
{
    tbc_shape counts = {0};
    const tbc_type *type = tbc_type_core(parameter->type, &counts);
    if (!is_absent(parameter) || !tbc_type_is_resource(type))
        return true;
    tbc_argument argument = {.name = parameter->name,
                             .kind = tbc_type_argument_kind(type),
                             .index = TBC_NO_SLOT,
                             .slot_count = (uint32_t)tbc_shape_count(&counts),
                             .type = type->kind == TBC_TYPE_POINTER ? type->element : type,
                             .reference = type->reference};
    return add_argument(bindings, &argument, err);
}

static bool add_attributes(tbc_bindings *bindings, const tbc_member *parameter, tbc_error **err)
{
    for (size_t i = 0; tbc_member_attribute(parameter, "stage_in") && i < parameter->type->member_count; i++) {
        const tbc_member *member = parameter->type->members[i];
        const tbc_attribute *attribute = tbc_member_attribute(member, "attribute");
        if (!attribute || is_absent(member))
            continue;
        tbc_text name = {0};
        tbc_text_format(&name, "%s.%s", parameter->name, member->name);
        tbc_binding info = {.kind = TBC_BINDING_ATTRIBUTE,
                            .index = (uint32_t)attribute->value,
                            .type = member->type,
                            .access = TBC_ACCESS_READ,
                            .required = true,
                            .components = member->type->rows};
        if (!add_named(bindings, &name, info, err))
            return false;
    }
    return true;
}

static bool add_color(tbc_bindings *bindings, uint32_t index, tbc_scalar scalar, tbc_error **err)
{
    const tbc_type type = {.kind = TBC_TYPE_TEXTURE, .name = "texture2d", .scalar = scalar};
    tbc_text name = {0};
    tbc_text_format(&name, "color%u", index);
    tbc_binding info = {.kind = TBC_BINDING_COLOR,
                        .index = index,
                        .type = tbc_arena_copy(&bindings->arena, &type, sizeof type),
                        .access = TBC_ACCESS_READ | TBC_ACCESS_WRITE};
    return add_named(bindings, &name, info, err);
}

// A function that returns no colour still draws into a target, which gives the pass its size.
static bool add_colors(tbc_bindings *bindings, const tbc_type *result, tbc_error **err)
{
    bool any = false;
    for (size_t i = 0; i < result->member_count; i++) {
        const tbc_attribute *color = tbc_member_attribute(result->members[i], "color");
        const tbc_attribute *source = tbc_member_attribute(result->members[i], "index");
        if (!color || (source && source->value))
            continue;
        if (!add_color(bindings, (uint32_t)color->value, result->members[i]->type->scalar, err))
            return false;
        any = true;
    }
    return any || add_color(bindings, 0, result->scalar ? result->scalar : TBC_SCALAR_FLOAT, err);
}

static bool add_places(tbc_bindings *bindings, tbc_error **err)
{
    const tbc_reflection *reflection = bindings->reflection;
    for (size_t i = 0; i < reflection->argument_count; i++)
        if (!add_argument(bindings, reflection->arguments[i], err))
            return false;
    for (size_t i = 0; i < reflection->parameter_count; i++)
        if (!add_if_absent(bindings, reflection->parameters[i], err) ||
            (reflection->stage == TBC_STAGE_VERTEX && !add_attributes(bindings, reflection->parameters[i], err)))
            return false;
    return reflection->stage != TBC_STAGE_FRAGMENT || add_colors(bindings, reflection->result->type, err);
}

tbc_bindings *tbc_bindings_create(tbc_device *device, tbc_function *function, tbc_error **err)
{
    if (!device || !function) {
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "bindings need a device and a function, but one is NULL");
        return NULL;
    }
    tbc_bindings *bindings = calloc(1, sizeof *bindings);
    if (!bindings) {
        tbc_fail_memory(err);
        return NULL;
    }
    atomic_init(&bindings->references, 1);
    bindings->device = tbc_device_retain(device);
    bindings->function = tbc_function_retain(function);
    bindings->reflection = tbc_function_reflection(function);
    bindings->end = &bindings->places;
    if (add_places(bindings, err))
        return bindings;
    tbc_bindings_release(bindings);
    return NULL;
}

tbc_bindings *tbc_bindings_retain(tbc_bindings *bindings)
{
    if (bindings)
        atomic_fetch_add(&bindings->references, 1);
    return bindings;
}

void tbc_bindings_release(tbc_bindings *bindings)
{
    if (!bindings || atomic_fetch_sub(&bindings->references, 1) != 1)
        return;
    for (tbc_place *place = bindings->places; place; place = place->next)
        tbc_contents_free(&place->contents);
    tbc_arena_free(&bindings->arena);
    tbc_function_release(bindings->function);
    tbc_device_release(bindings->device);
    free(bindings);
}

bool tbc_bindings_add_buffer(tbc_bindings *bindings, const char *name, tbc_scalar scalar, tbc_error **err)
{
    if (!bindings || !name || scalar < TBC_SCALAR_BOOL || scalar > TBC_SCALAR_FLOAT)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "an extra buffer needs bindings, a name and a scalar type");
    tbc_binding info = {.name = tbc_arena_string(&bindings->arena, name),
                        .kind = TBC_BINDING_EXTRA,
                        .type = tbc_vector_type(scalar, 1, &bindings->arena),
                        .access = TBC_ACCESS_READ};
    return tbc_place_add(bindings, info, err);
}

void tbc_bindings_set_seed(tbc_bindings *bindings, uint64_t seed)
{
    if (bindings)
        bindings->seed = seed;
}

const tbc_binding *tbc_bindings_at(const tbc_bindings *bindings, size_t index)
{
    const tbc_place *place = bindings ? bindings->places : NULL;
    while (place && index--)
        place = place->next;
    return place ? &place->info : NULL;
}
