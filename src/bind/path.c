// Names such as "out", "buffer3" and "p.lights[2].table", and what they stand for.
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "bind/bindings.h"

const char *const tbc_slot_words[4] = {"buffer", "texture", "sampler", "threadgroup"};

// The length of `prefix` if `name` starts with it and a step follows, or nothing; else 0.
static size_t match(const char *name, const char *prefix)
{
    size_t length = 0;
    while (prefix[length] && name[length] == prefix[length])
        length++;
    return !prefix[length] && (!name[length] || name[length] == '.' || name[length] == '[') ? length : 0;
}

static size_t match_slot(const char *name, const tbc_place *place)
{
    char slot[32];
    if (place->info.kind > TBC_BINDING_THREADGROUP || place->info.index == TBC_NO_SLOT)
        return 0;
    snprintf(slot, sizeof slot, "%s%u", tbc_slot_words[place->info.kind], place->info.index);
    return match(name, slot);
}

static tbc_place *find_root(tbc_bindings *bindings, const char *name, size_t *length, tbc_error **err)
{
    for (tbc_place *place = bindings->places; place; place = place->next)
        if (!place->info.nested && (*length = match(name, place->info.name)))
            return place;
    // Arguments that function constants switch may share a slot; the one in use has it.
    for (int required = 1; required >= 0; required--)
        for (tbc_place *place = bindings->places; place; place = place->next)
            if (place->info.required == required && (*length = match_slot(name, place)))
                return place;

    tbc_names names = {.wanted = tbc_arena_copy(&bindings->arena, name, strcspn(name, "."))};
    for (tbc_place *place = bindings->places; place; place = place->next)
        if (!place->info.nested && place->info.kind != TBC_BINDING_EXTRA)
            tbc_names_offer(&names, place->info.name);
    tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "'%s' has no argument '%s'", bindings->reflection->name, name);
    return NULL;
}

// Offers the members that do not match.
static bool find_member(tbc_path *path, const tbc_type *type, tbc_names *names)
{
    const tbc_member *found = NULL, *member;
    for (size_t i = 0; (member = tbc_type_field(type, i)); i++) {
        if (strcmp(member->name, names->wanted) != 0)
            tbc_names_offer(names, member->name);
        else if (!found || member->offset >= found->offset) // A derived struct's member hides its base's.
            found = member;
    }
    if (!found)
        return false;
    path->member = found->type;
    path->bit_field = found->bit_width ? found : NULL;
    path->offset += found->offset;
    return true;
}

static bool step_to_index(tbc_bindings *bindings, tbc_path *path, const tbc_type *type, size_t index, tbc_error **err)
{
    size_t count = type->kind == TBC_TYPE_ARRAY    ? type->count
                   : type->kind == TBC_TYPE_MATRIX ? type->columns
                   : type->kind == TBC_TYPE_VECTOR ? type->rows
                                                   : 0;
    if (index >= count)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': index %zu is past the %zu parts of %s", path->name,
                        index, count, type->name);
    bool is_matrix = type->kind == TBC_TYPE_MATRIX;
    path->member = type->kind == TBC_TYPE_ARRAY
                       ? type->element
                       : tbc_vector_type(type->scalar, is_matrix ? type->rows : 1, &bindings->arena);
    if (!path->member)
        return tbc_fail_memory(err);
    path->offset += index * (is_matrix ? type->size / count : path->member->size);
    return true;
}

static bool step_to_member(tbc_bindings *bindings, tbc_path *path, const tbc_type *type, const char **rest,
                           tbc_error **err)
{
    static const char lanes[] = "xyzwrgba";
    size_t length = strcspn(++*rest, ".[");
    tbc_names names = {.wanted = tbc_arena_copy(&bindings->arena, *rest, length)};
    *rest += length;
    if (!names.wanted)
        return tbc_fail_memory(err);
    const char *lane = type->kind == TBC_TYPE_VECTOR && length == 1 ? strchr(lanes, *names.wanted) : NULL;
    if (lane)
        return step_to_index(bindings, path, type, (size_t)(lane - lanes) % 4, err);
    if (!find_member(path, type, &names))
        return tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "'%s': %s has no member '%s'", path->name, type->name,
                              names.wanted);
    tbc_names_free(&names);
    return true;
}

static bool take(const char **rest, char wanted)
{
    bool found = **rest == wanted;
    *rest += found;
    return found;
}

static bool step(tbc_bindings *bindings, tbc_path *path, const char **rest, tbc_error **err)
{
    const tbc_type *type = path->member ? path->member : path->place->info.type;
    if (!tbc_place_is_buffer(path->place))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': '%s' is a %s, which has no parts", path->name,
                        path->place->info.name, tbc_place_noun(path->place));
    if (**rest == '.')
        return step_to_member(bindings, path, type, rest, err);
    size_t index;
    if (!take(rest, '[') || !tbc_number_parse_size(rest, &index) || !take(rest, ']'))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is not a name such as p.inner.n or p.dims[1]",
                        path->name);
    if (path->member || path->place->reference)
        return step_to_index(bindings, path, type, index, err);
    path->member = type;
    if (__builtin_mul_overflow(index, type->size, &path->offset))
        path->offset = SIZE_MAX;
    return tbc_bind_check_length(bindings, path->name, path->offset, err);
}

// When the path has reached a pointer, texture or sampler, moves it to the place for that resource.
static bool enter_resource(tbc_bindings *bindings, tbc_path *path, const char *rest, tbc_error **err)
{
    const tbc_type *type = path->member;
    if (!tbc_type_is_resource(type) || type->space == TBC_SPACE_THREADGROUP)
        return true;
    tbc_place *place = bindings->places;
    while (place && (place->parent != path->place || place->parent_offset != path->offset))
        place = place->next;
    if (!place) {
        bool is_pointer = type->kind == TBC_TYPE_POINTER;
        tbc_binding info = {.name = tbc_arena_copy(&bindings->arena, path->name, (size_t)(rest - path->name)),
                            .kind = (tbc_binding_kind)tbc_type_argument_kind(type),
                            .index = TBC_NO_SLOT,
                            .type = is_pointer ? type->element : type,
                            .access = type->access,
                            .nested = true};
        if (!(place = tbc_place_add(bindings, info, err)))
            return false;
        place->reference = type->reference;
        place->parent = path->place;
        place->parent_offset = path->offset;
    }
    *path = (tbc_path){.name = path->name, .place = place};
    return true;
}

bool tbc_path_find(tbc_bindings *bindings, const char *name, tbc_path *path, tbc_error **err)
{
    *path = (tbc_path){.name = name};
    if (!bindings || !name)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the bindings or the argument's name is NULL");
    size_t length = 0;
    if (!(path->place = find_root(bindings, name, &length, err)))
        return false;
    const char *rest = name + length;
    if (!tbc_place_is_buffer(path->place) && strcmp(rest, "[0]") == 0) // Reflection hides an array of one.
        return true;
    while (*rest)
        if (!step(bindings, path, &rest, err) || !enter_resource(bindings, path, rest, err))
            return false;
    return true;
}

const tbc_binding *tbc_bindings_find(tbc_bindings *bindings, const char *name, tbc_error **err)
{
    tbc_path path;
    return tbc_path_find(bindings, name, &path, err) ? &path.place->info : NULL;
}

tbc_place *tbc_place_find_uploaded(tbc_bindings *bindings, const char *name, tbc_error **err)
{
    tbc_path path;
    if (!tbc_path_find(bindings, name, &path, err))
        return NULL;
    if (!bindings->uploaded)
        tbc_fail(err, TBC_ERROR_INVALID_STATE, "'%s' has no resource before tbc_bindings_upload", name);
    else if (path.member)
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is only a part of a buffer; name '%s' as a whole", name,
                 path.place->info.name);
    else if (!tbc_place_is_buffer(path.place) && !tbc_place_is_texture(path.place))
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is a %s, not a buffer or texture", name,
                 tbc_place_noun(path.place));
    else if (!path.place->info.bound)
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' has been given no value", name);
    else
        return path.place;
    return NULL;
}
