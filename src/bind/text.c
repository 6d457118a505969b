// Values written as text: numbers, "zeros:" and its kin, "@NAME", and samplers.
#include <string.h>

#include "bind/bindings.h"

typedef enum generator { ZEROS, IOTA, RANDOM, GENERATOR_COUNT } generator;

static const char *const generator_words[GENERATOR_COUNT] = {"zeros:", "iota:", "random:"};

static bool set_alias(tbc_bindings *bindings, const tbc_path *path, const char *text, tbc_error **err)
{
    size_t length = strcspn(text, "+");
    const char *rest = text + length;
    tbc_contents contents = {.alias = tbc_arena_copy(&bindings->arena, text, length)};
    long double offset = 0;
    if (!contents.alias)
        return tbc_fail_memory(err);
    if (*rest && (!tbc_number_parse(&rest, &offset) || *rest))
        offset = -1;
    if (!tbc_number_store(TBC_SCALAR_ULONG, &contents.offset, offset))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': '@%s' is not @NAME or @NAME+BYTES", path->name, text);
    if (path->member || path->place->info.kind == TBC_BINDING_THREADGROUP)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is not a resource, so it cannot share '%s'", path->name,
                        contents.alias);
    tbc_place_fill(path->place, &contents);
    return true;
}

static bool set_sampler(tbc_bindings *bindings, const tbc_path *path, const char *text, tbc_error **err)
{
    tbc_sampler_desc desc = {.label = path->place->info.name};
    tbc_contents contents = {0};
    if (!tbc_sampler_parse(text, &desc, err) || !(contents.sampler = tbc_sampler_create(bindings->device, &desc, err)))
        return false;
    tbc_place_fill(path->place, &contents);
    return true;
}

static bool set_numbers(tbc_bindings *bindings, const tbc_path *path, const char *text, tbc_bind_options *options,
                        tbc_error **err)
{
    size_t count = 1, length = strcspn(text, ":");
    for (size_t i = 0; i < length; i++)
        count += text[i] == ',';
    tbc_values values = {0};
    bool ok = tbc_values_make(&values, TBC_NUMBER_LONG_DOUBLE, &(tbc_shape){1, {count}}, &bindings->arena, err) &&
              tbc_block_own(&values.block, 0, err);
    const char *rest = text;
    for (size_t i = 0; ok && i < count; i++, rest++) {
        const char *start = rest;
        ok = (tbc_number_parse(&rest, (long double *)values.block.bytes + i) && strchr(",:", *rest)) ||
             tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': '%.*s' is not a number", path->name,
                      (int)strcspn(start, ",:"), start);
    }
    if (ok && options->flags & TBC_BIND_RAW && !options->number)
        ok = tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': raw numbers need a dtype, as in 1,2:uint8:raw",
                      path->name);
    options->flags |= TBC_BIND_NUMBERS;
    ok = ok && tbc_bind_values(bindings, path, &values, options, NULL, err);
    tbc_block_free(&values.block);
    return ok;
}

static bool generate(tbc_bindings *bindings, const tbc_path *path, generator kind, tbc_block *block,
                     const tbc_layout *layout, tbc_error **err)
{
    const char *name = path->member ? path->name : path->place->info.name;
    return tbc_bind_check_length(bindings, path->name, block->size, err) &&
           (kind != IOTA || tbc_generate_iota(block, layout, name, err)) &&
           (kind != RANDOM || tbc_generate_random(block, layout, name, bindings->seed, err));
}

static bool generate_dtype(tbc_bindings *bindings, const tbc_path *path, generator kind, const tbc_shape *shape,
                           const tbc_bind_options *options, tbc_error **err)
{
    tbc_values values = {0};
    bool ok = tbc_values_make(&values, options->number, shape, &bindings->arena, err) &&
              generate(bindings, path, kind, &values.block, &values.layout, err) &&
              tbc_bind_buffer_values(bindings, path, &values, options, NULL, err);
    tbc_block_free(&values.block);
    return ok;
}

static bool generate_elements(tbc_bindings *bindings, const tbc_path *path, generator kind, tbc_shape shape,
                              tbc_error **err)
{
    const tbc_type *type = tbc_path_element(path);
    tbc_layout layout = tbc_layout_of_type(type, &bindings->arena);
    tbc_contents contents = {0};
    if (__builtin_mul_overflow(tbc_shape_count(&shape), layout.size, &contents.block.size))
        contents.block.size = SIZE_MAX;
    tbc_shape_append_element(&shape, type);
    contents.shape = tbc_shape_keep(&shape, &bindings->arena);
    bool ok = (!bindings->arena.failed || tbc_fail_memory(err)) &&
              generate(bindings, path, kind, &contents.block, &layout, err) &&
              tbc_bind_buffer_contents(bindings, path, &contents, err);
    tbc_contents_free(&contents);
    return ok;
}

static bool parse_shape(const char *text, tbc_shape *shape)
{
    for (size_t axis; tbc_number_parse_size(&text, &axis); text++) {
        tbc_shape_append(shape, axis);
        if (*text != 'x' && *text != 'X')
            return !*text || *text == ':';
    }
    return false;
}

static bool set_generated(tbc_bindings *bindings, const tbc_path *path, generator kind, const char *text,
                          const tbc_bind_options *options, tbc_error **err)
{
    tbc_shape shape = {0};
    if (!parse_shape(text, &shape))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': '%.*s' is not a size such as 4096 or 640x360",
                        path->name, (int)strcspn(text, ":"), text);
    if (tbc_place_is_texture(path->place))
        return tbc_bind_texture_generated(bindings, path->place, &shape, kind == RANDOM, options, err);
    const tbc_type *core = tbc_type_core(tbc_path_element(path), NULL);
    bool is_elements_own = tbc_type_is_numeric(core) && options->number == (tbc_number)core->scalar;
    if (options->number && (!is_elements_own || options->flags & TBC_BIND_RAW))
        return generate_dtype(bindings, path, kind, &shape, options, err);
    return generate_elements(bindings, path, kind, shape, err);
}

bool tbc_bindings_set_text(tbc_bindings *bindings, const char *name, const char *text, tbc_error **err)
{
    tbc_path path;
    if (!tbc_path_find_settable(bindings, name, &path, err))
        return false;
    if (!text)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the text for '%s' is NULL", name);
    if (*text == '@')
        return set_alias(bindings, &path, text + 1, err);
    if (path.place->info.kind == TBC_BINDING_SAMPLER)
        return set_sampler(bindings, &path, text, err);

    generator kind = ZEROS;
    while (kind < GENERATOR_COUNT && strncmp(text, generator_words[kind], strlen(generator_words[kind])) != 0)
        kind++;
    bool is_texture = tbc_place_is_texture(path.place);
    if (is_texture && kind != ZEROS && kind != RANDOM)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' is a %s, and takes a picture, an array, zeros:WxH or random:WxH, not '%s'", name,
                        tbc_place_noun(path.place), text);
    if (path.place->info.kind == TBC_BINDING_THREADGROUP && kind < GENERATOR_COUNT)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' is threadgroup memory, and takes its length in bytes, not '%s'", name, text);
    text += kind < GENERATOR_COUNT ? strlen(generator_words[kind]) : 0;
    tbc_bind_options options = {0};
    return tbc_bind_options_parse(&options, strchr(text, ':'), is_texture, name, err) &&
           (kind < GENERATOR_COUNT ? set_generated(bindings, &path, kind, text, &options, err)
                                   : set_numbers(bindings, &path, text, &options, err));
}
