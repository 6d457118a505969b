// The objects that a dispatch can reach: its arguments, the variables in its plan, and whatever pointers lead to.
#include <stdio.h>
#include <string.h>

#include "check/watch.h"
#include "format/reflection.h"

enum { SPARE_OBJECTS = 16 };

static const char *name_in(tbc_watch *watch, const char *name)
{
    const char *copy = tbc_arena_string(&watch->arena, name);
    return copy ? copy : "";
}

// Memory that the checker holds for the kernel, with its shadow.
static void make_up(tbc_watch *watch, uint32_t tag)
{
    tbc_checked_object *object = &watch->objects[tag];
    const uint32_t *size = watch->running->dispatch->block->group_size;
    object->origin = tbc_made_up_address(tag);
    if (object->kind == TBC_OBJECT_TABLE)
        return;
    bool is_private = object->kind == TBC_OBJECT_PRIVATE;
    size_t copies = is_private ? (size_t)size[0] * size[1] * size[2] : 1;
    object->memory = TBC_MEMORY_THREADGROUP;
    object->stride = is_private ? (object->size + 15) & ~15U : 0;
    object->may_race = !is_private;
    object->bytes = tbc_arena_array(&watch->arena, object->size + copies * object->stride, 1);
    object->shadow = tbc_arena_array(&watch->arena, object->size + copies * object->stride, sizeof *object->shadow);
}

static void set_memory(tbc_checked_object *object, uint64_t address, uint64_t size)
{
    object->origin = address;
    object->bytes = tbc_pointer(address);
    object->size = size;
}

static void set_texture(tbc_checked_object *object, const tbc_texture *texture)
{
    object->kind = TBC_OBJECT_TEXTURE;
    object->memory = TBC_MEMORY_TEXTURE;
    object->texture = texture;
    set_memory(object, texture->memory->memory.address, texture->memory->memory.length);
}

static void add_slot(tbc_watch *watch, const tbc_argument *argument, uint32_t slot, uint32_t word)
{
    uint64_t *words = &watch->running->dispatch->block->words[word];
    tbc_checked_object *object = &watch->objects[word + 1];
    char name[128];
    snprintf(name, sizeof name, argument->slot_count > 1 ? "%s[%u]" : "%s", argument->name, slot);
    *object = (tbc_checked_object){
        .kind = TBC_OBJECT_BUFFER, .name = name_in(watch, name), .argument = argument, .element = argument->type->size};
    if (argument->kind == TBC_ARGUMENT_BUFFER) {
        set_memory(object, words[0], words[1]);
        if (!argument->used && argument->reference &&
            words[1] < argument->type->size) { // It may be read with no check.
            words[0] = (uintptr_t)tbc_arena_array(&watch->arena, argument->type->size, 1);
            object->size = 0;
        }
    } else if (argument->kind == TBC_ARGUMENT_THREADGROUP) {
        object->kind = TBC_OBJECT_THREADGROUP;
        object->size = words[1];
        make_up(watch, word + 1);
    } else if (argument->kind == TBC_ARGUMENT_TEXTURE && words[0]) {
        set_texture(object, tbc_pointer(words[0] - offsetof(tbc_texture, record)));
        if (object->texture->is_blank && !argument->used)
            object->size = 0;
    }
}

static bool is_written(const tbc_checked_object *object)
{
    return object->argument && object->argument->used && object->argument->access & TBC_ACCESS_WRITE;
}

static void find_racing_arguments(tbc_watch *watch, uint32_t words)
{
    for (tbc_checked_object *read = &watch->objects[1]; read <= &watch->objects[words]; read++) {
        read->may_race |= watch->running->is_concurrent || watch->running->plan->loads_pointers;
        for (const tbc_checked_object *other = &watch->objects[1]; other <= &watch->objects[words]; other++)
            read->may_race |= is_written(other) && tbc_objects_overlap(read, other);
    }
}

bool tbc_objects_begin_dispatch(tbc_watch *watch)
{
    const json_t *planned = watch->running->plan->objects;
    watch->recent_tag = 0;
    watch->object_count = TBC_FIRST_PLAN_TAG + json_array_size(planned);
    watch->object_capacity = watch->object_count + SPARE_OBJECTS;
    watch->objects = tbc_arena_array(&watch->arena, watch->object_capacity, sizeof *watch->objects);
    if (!watch->objects)
        return false;
    const tbc_reflection *reflection = watch->running->dispatch->pipeline->function->reflection;
    uint32_t word = 0;
    for (size_t i = 0; i < reflection->argument_count; i++) {
        const tbc_argument *argument = reflection->arguments[i];
        for (uint32_t slot = 0; slot < argument->slot_count; slot++, word += tbc_words_per_slot(argument->kind))
            add_slot(watch, argument, slot, word);
    }
    find_racing_arguments(watch, word);
    for (uint32_t tag = TBC_FIRST_PLAN_TAG; tag < watch->object_count; tag++) {
        const json_t *entry = json_array_get(planned, tag - TBC_FIRST_PLAN_TAG);
        watch->objects[tag] = (tbc_checked_object){
            .kind = (tbc_object_kind)tbc_plan_number(entry, "kind"),
            .name = name_in(watch, json_string_value(json_object_get(entry, "name"))),
            .size = tbc_plan_number(entry, "size"),
            .element = tbc_plan_number(entry, "element"),
        };
        make_up(watch, tag);
    }
    return !watch->arena.failed;
}

static void reset_threadgroup_memory(const tbc_watch *watch, size_t first, size_t end)
{
    for (const tbc_checked_object *object = &watch->objects[first]; object < &watch->objects[end]; object++) {
        if (object->kind == TBC_OBJECT_THREADGROUP) {
            memset(object->bytes, 0, object->size);
            memset(object->shadow, 0xFF, object->size * sizeof *object->shadow);
        }
    }
}

void tbc_objects_begin_group(tbc_watch *watch)
{
    reset_threadgroup_memory(watch, 1, watch->running->dispatch->pipeline->word_count + 1);
    reset_threadgroup_memory(watch, TBC_FIRST_PLAN_TAG,
                             TBC_FIRST_PLAN_TAG + json_array_size(watch->running->plan->objects));
}

static uint32_t add_found(tbc_watch *watch, tbc_region_entry region)
{
    if (watch->object_count == watch->object_capacity) {
        tbc_checked_object *grown = tbc_arena_array(&watch->arena, 2 * watch->object_capacity, sizeof *grown);
        if (!grown)
            return 0;
        watch->objects = memcpy(grown, watch->objects, watch->object_count * sizeof *grown);
        watch->object_capacity *= 2;
    }
    tbc_checked_object *object = &watch->objects[watch->object_count];
    *object = (tbc_checked_object){.kind = region.kind,
                                   .name = name_in(watch, ((const tbc_object *)region.owner)->label),
                                   .may_race = region.kind != TBC_OBJECT_RECORD};
    if (region.kind == TBC_OBJECT_TEXTURE)
        set_texture(object, region.owner);
    else
        set_memory(object, region.address, region.size);
    return (uint32_t)watch->object_count++;
}

// A bound buffer is only the part from its offset on, but a pointer from memory may go anywhere in the whole. Such
// pointers are therefore looked up among the live buffers, and bound ones serve only for set_bytes.
static bool holds(const tbc_checked_object *object, uint64_t address, bool bound_buffers)
{
    return address - object->origin < object->size &&
           bound_buffers == (object->argument && object->kind == TBC_OBJECT_BUFFER);
}

static uint32_t find_known(const tbc_watch *watch, uint64_t address, tbc_object_kind preferred, bool bound_buffers)
{
    for (uint32_t tag = 1; tag < watch->object_count; tag++) {
        const tbc_checked_object *object = &watch->objects[tag];
        if (holds(object, address, bound_buffers) &&
            (object->kind != TBC_OBJECT_TEXTURE || preferred == TBC_OBJECT_TEXTURE))
            return tag;
    }
    return 0;
}

uint32_t tbc_objects_find(tbc_watch *watch, uint64_t address, tbc_object_kind preferred)
{
    if (holds(&watch->objects[watch->recent_tag], address, false))
        return watch->recent_tag;
    uint32_t tag = find_known(watch, address, preferred, false);
    tbc_region_entry region;
    if (!tag && tbc_regions_find(watch->checker, address, preferred, &region))
        tag = add_found(watch, region);
    watch->recent_tag = tag;
    return tag ? tag : find_known(watch, address, preferred, true);
}

uint32_t tbc_objects_of_record(tbc_watch *watch, uint64_t address)
{
    bool is_known = false;
    for (uint32_t tag = 1; tag < watch->object_count; tag++) {
        const tbc_checked_object *object = &watch->objects[tag];
        if (!object->texture || object->texture->record_address != address)
            continue;
        if (object->size || !object->argument)
            return tag;
        is_known = true;
    }
    tbc_region_entry region;
    if (is_known || !tbc_regions_find(watch->checker, address, TBC_OBJECT_RECORD, &region) ||
        region.kind != TBC_OBJECT_RECORD || region.address != address || region.size != sizeof(tbc_texture_record))
        return 0;
    return add_found(watch, (tbc_region_entry){.kind = TBC_OBJECT_TEXTURE, .owner = region.owner});
}
