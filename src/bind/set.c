// Giving a place an array or one of the caller's objects.
#include <string.h>
#include <strings.h>

#include "base/names.h"
#include "bind/bindings.h"
#include "bind/dtype.h"

static bool parse_texture_word(tbc_bind_options *options, const char *word, const char *name, tbc_error **err)
{
    if (strcasecmp(word, "mipmaps") == 0)
        return options->mipmaps = true;
    if ((options->format = tbc_pixel_format_find(word)))
        return true;
    tbc_names names = {.wanted = word};
    for (size_t i = 0; tbc_pixel_format_at(i); i++)
        tbc_names_offer(&names, tbc_pixel_format_at(i)->name);
    return tbc_fail_names(err, TBC_ERROR_INVALID_ARGUMENT, &names, "'%s': '%s' is not a pixel format", name, word);
}

static bool parse_buffer_word(tbc_bind_options *options, const char *word, const char *name, tbc_error **err)
{
    if (strcasecmp(word, "raw") == 0)
        return options->flags |= TBC_BIND_RAW;
    if ((options->number = tbc_dtype_find(word)))
        return true;
    tbc_names names = {.wanted = word};
    tbc_names_offer(&names, "raw");
    for (tbc_number number = TBC_SCALAR_BOOL; number <= TBC_NUMBER_DOUBLE; number++)
        tbc_names_offer(&names, tbc_numbers[number].name);
    return tbc_fail_names(err, TBC_ERROR_INVALID_ARGUMENT, &names, "'%s': '%s' is not a dtype", name, word);
}

bool tbc_bind_options_parse(tbc_bind_options *options, const char *as, bool for_texture, const char *name,
                            tbc_error **err)
{
    while (as && *(as += strspn(as, ":"))) {
        char word[64] = {0};
        size_t length = strcspn(as, ":");
        memcpy(word, as, length < sizeof word ? length : sizeof word - 1);
        if (!(for_texture ? parse_texture_word : parse_buffer_word)(options, word, name, err))
            return false;
        as += length;
    }
    return true;
}

bool tbc_path_find_settable(tbc_bindings *bindings, const char *name, tbc_path *path, tbc_error **err)
{
    return tbc_path_find(bindings, name, path, err) &&
           (!bindings->uploaded || tbc_fail(err, TBC_ERROR_INVALID_STATE, "cannot set '%s' after an upload", name));
}

static bool bind_length(tbc_place *place, const tbc_values *values, tbc_error **err)
{
    tbc_contents contents = {0};
    tbc_number number = values->layout.runs[0].number;
    if (tbc_values_count(values) != 1 ||
        !tbc_number_convert(TBC_SCALAR_ULONG, &contents.block.size, number, values->block.bytes, 1))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is threadgroup memory, and takes its length in bytes",
                        place->info.name);
    tbc_place_fill(place, &contents);
    return true;
}

bool tbc_bind_values(tbc_bindings *bindings, const tbc_path *path, tbc_values *values, const tbc_bind_options *options,
                     const tbc_array *target, tbc_error **err)
{
    if (tbc_place_is_buffer(path->place))
        return tbc_bind_buffer_values(bindings, path, values, options, target, err);
    if (tbc_place_is_texture(path->place))
        return tbc_bind_texture_values(bindings, path->place, values, options, target, err);
    if (path->place->info.kind == TBC_BINDING_THREADGROUP)
        return bind_length(path->place, values, err);
    return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is a sampler, and takes words such as linear,repeat",
                    path->name);
}

static const tbc_array *keep_array(const tbc_array *array, tbc_arena *arena)
{
    tbc_array kept = {array->data, array->dtype ? tbc_arena_string(arena, array->dtype) : NULL, array->rank, NULL,
                      NULL};
    if (array->rank)
        kept.shape = tbc_arena_copy(arena, array->shape, array->rank * sizeof *array->shape);
    if (array->rank && array->strides)
        kept.strides = tbc_arena_copy(arena, array->strides, array->rank * sizeof *array->strides);
    return tbc_arena_copy(arena, &kept, sizeof kept);
}

static bool repeats_items(const tbc_array *array)
{
    for (size_t i = 0; array && array->shape && array->strides && i < array->rank; i++)
        if (array->shape[i] > 1 && !array->strides[i])
            return true;
    return false;
}

bool tbc_bindings_set_array(tbc_bindings *bindings, const char *name, const tbc_array *array, const char *as,
                            uint32_t flags, tbc_error **err)
{
    tbc_path path;
    tbc_bind_options options = {.flags = flags & TBC_BIND_IN_PLACE ? flags | TBC_BIND_BORROW : flags};
    if (!tbc_path_find_settable(bindings, name, &path, err) ||
        !tbc_bind_options_parse(&options, as, tbc_place_is_texture(path.place), name, err))
        return false;
    bool written =
        path.place->info.access & TBC_ACCESS_WRITE && path.place->info.kind != TBC_BINDING_THREADGROUP && !path.member;
    if (written && flags & TBC_BIND_READ_ONLY)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' may write '%s', but what was given cannot receive results; pass a writable array, or "
                        "declare the argument const",
                        bindings->reflection->name, name);
    bool receives = written && flags & TBC_BIND_IN_PLACE;
    if (receives && options.number)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' cannot be both converted to %s and written in place",
                        name, tbc_numbers[options.number].name);
    if (receives && repeats_items(array))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' cannot receive results, because it is broadcast; pass a copy", name);
    tbc_values values;
    bool ok =
        tbc_values_open(&values, array, &bindings->arena, err) &&
        tbc_bind_values(bindings, &path, &values, &options, receives ? keep_array(array, &bindings->arena) : NULL, err);
    tbc_block_free(&values.block);
    return ok && (!bindings->arena.failed || tbc_fail_memory(err));
}

static bool find_for_object(tbc_bindings *bindings, const char *name, const void *object, tbc_binding_kind kind,
                            tbc_path *path, tbc_error **err)
{
    if (!tbc_path_find_settable(bindings, name, path, err))
        return false;
    const tbc_place *place = path->place;
    tbc_binding_kind wanted = tbc_place_is_buffer(place)    ? TBC_BINDING_BUFFER
                              : tbc_place_is_texture(place) ? TBC_BINDING_TEXTURE
                                                            : place->info.kind;
    if (path->member || kind != wanted)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is a %s, not a %s", name,
                        path->member ? path->member->name : tbc_place_noun(place), tbc_slot_words[kind]);
    return object || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the %s for '%s' is NULL", tbc_slot_words[kind], name);
}

bool tbc_bindings_set_buffer(tbc_bindings *bindings, const char *name, tbc_buffer *buffer, size_t offset,
                             const tbc_array *holds, tbc_error **err)
{
    tbc_path path;
    return find_for_object(bindings, name, buffer, TBC_BINDING_BUFFER, &path, err) &&
           tbc_bind_buffer_object(bindings, &path, buffer, offset, holds, err);
}

bool tbc_bindings_set_texture(tbc_bindings *bindings, const char *name, tbc_texture *texture, tbc_error **err)
{
    tbc_path path;
    if (!find_for_object(bindings, name, texture, TBC_BINDING_TEXTURE, &path, err))
        return false;
    tbc_place_fill(path.place, &(tbc_contents){.texture = tbc_texture_retain(texture), .external = true});
    return true;
}

bool tbc_bindings_set_sampler(tbc_bindings *bindings, const char *name, tbc_sampler *sampler, tbc_error **err)
{
    tbc_path path;
    if (!find_for_object(bindings, name, sampler, TBC_BINDING_SAMPLER, &path, err))
        return false;
    tbc_place_fill(path.place, &(tbc_contents){.sampler = tbc_sampler_retain(sampler)});
    return true;
}
