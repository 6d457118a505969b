#include "runtime/constants.h"

#include <math.h>
#include <string.h>

#include "base/numeric.h"
#include "format/reflection.h"
#include "runtime/object.h"

enum { MAX_COMPONENTS = 4 };

struct tbc_constants {
    tbc_object object;
    json_t *values; // In the protocol's form.
    tbc_error *error;
};

// What tbc_constants_create returns when memory runs out, since NULL would mean no constants.
static tbc_constants unmade = {.object.references = 1};

static void destroy(void *object)
{
    tbc_constants *constants = object;
    json_decref(constants->values);
    tbc_error_release(constants->error);
}

tbc_constants *tbc_constants_create(void)
{
    tbc_constants *constants = tbc_object_create(sizeof *constants, NULL, destroy, NULL);
    if (!constants)
        return tbc_retain(&unmade);
    constants->values = json_array();
    return constants;
}

TBC_DEFINE_REFERENCES(tbc_constants)

static json_t *bits_of(tbc_scalar scalar, uint32_t components, const char *value)
{
    json_t *list = json_array();
    size_t size = tbc_scalar_size(scalar);
    for (uint32_t i = 0; i < components; i++) {
        uint64_t bits = 0;
        memcpy(&bits, value + i * size, size);
        json_array_append_new(list, json_integer((json_int_t)(scalar == TBC_SCALAR_BOOL ? bits != 0 : bits)));
    }
    return list;
}

// Takes over `id`.
static void set(tbc_constants *constants, const char *key, json_t *id, tbc_scalar scalar, uint32_t components,
                const void *value)
{
    if (!value || !tbc_scalar_is_number(scalar) || !components || components > MAX_COMPONENTS) {
        tbc_fail(&constants->error, TBC_ERROR_INVALID_ARGUMENT,
                 "a function constant was given %u components of scalar type %d at %p; it needs 1 to 4 of a tbc_scalar",
                 components, scalar, value);
        json_decref(id);
        return;
    }
    for (size_t i = json_array_size(constants->values); i-- > 0;)
        if (json_equal(json_object_get(json_array_get(constants->values, i), key), id))
            json_array_remove(constants->values, i);
    json_t *entry = json_pack("{so si so}", key, id, "scalar", scalar, "bits", bits_of(scalar, components, value));
    if (json_array_append_new(constants->values, entry) != 0)
        tbc_fail_memory(&constants->error);
}

void tbc_constants_set(tbc_constants *constants, uint32_t index, tbc_scalar scalar, uint32_t components,
                       const void *value)
{
    if (constants && constants->values)
        set(constants, "index", json_integer(index), scalar, components, value);
}

void tbc_constants_set_named(tbc_constants *constants, const char *name, tbc_scalar scalar, uint32_t components,
                             const void *value)
{
    if (constants && constants->values && tbc_require(name, "a function constant's name", &constants->error))
        set(constants, "name", tbc_json_from_bytes(name), scalar, components, value);
}

json_t *tbc_constants_to_json(const tbc_constants *constants, tbc_error **err)
{
    if (constants && constants->error) {
        tbc_fail_with(err, tbc_error_retain(constants->error));
        return NULL;
    }
    json_t *json = constants ? json_deep_copy(constants->values) : json_array();
    if (!json)
        tbc_fail_memory(err);
    return json;
}

tbc_constants *tbc_constants_from_json(const json_t *values)
{
    tbc_constants *constants = tbc_constants_create();
    if (constants->values && json_array_extend(constants->values, (json_t *)values) != 0)
        tbc_fail_memory(&constants->error);
    return constants;
}

json_t *tbc_constants_join(const json_t *defaults, const json_t *values)
{
    json_t *all = defaults ? json_deep_copy(defaults) : json_array();
    if (json_array_extend(all, (json_t *)values) == 0)
        return all;
    json_decref(all);
    return NULL;
}

static const char *name_of(const json_t *value)
{
    const char *name = json_string_value(json_object_get(value, "name"));
    return name ? name : "";
}

const json_t *tbc_constants_find(const json_t *values, const tbc_constant_info *constant)
{
    for (size_t i = json_array_size(values); i-- > 0;) {
        const json_t *value = json_array_get(values, i), *index = json_object_get(value, "index");
        if (index ? json_integer_value(index) == constant->index : strcmp(name_of(value), constant->name) == 0)
            return value;
    }
    return NULL;
}

json_t *tbc_constants_reached(const json_t *values, const tbc_reflection *reflection)
{
    json_t *reached = json_array();
    for (size_t i = 0; i < reflection->constant_count; i++) {
        const json_t *value = tbc_constants_find(values, reflection->constants[i]);
        json_t *named = value ? json_deep_copy(value) : NULL;
        json_object_del(named, "index");
        bool renamed = json_object_set_new(named, "name", tbc_json_from_bytes(reflection->constants[i]->name)) == 0;
        if (value && (json_array_append_new(reached, named) != 0 || !renamed)) {
            json_decref(reached);
            return NULL;
        }
    }
    return reached;
}

const char *tbc_constants_name(const tbc_constants *constants, size_t position)
{
    const json_t *value = constants ? json_array_get(constants->values, position) : NULL;
    return value ? name_of(value) : NULL;
}

static const json_t *find_named(const tbc_constants *constants, const char *name)
{
    for (size_t i = 0; name && tbc_constants_name(constants, i); i++)
        if (strcmp(tbc_constants_name(constants, i), name) == 0)
            return json_array_get(constants->values, i);
    return NULL;
}

tbc_scalar tbc_constants_scalar(const tbc_constants *constants, const char *name)
{
    return (tbc_scalar)json_integer_value(json_object_get(find_named(constants, name), "scalar"));
}

double tbc_constants_value(const tbc_constants *constants, const char *name, uint32_t component)
{
    const json_t *bits = json_array_get(json_object_get(find_named(constants, name), "bits"), component);
    json_int_t value = json_integer_value(bits);
    tbc_scalar scalar = tbc_constants_scalar(constants, name);
    return bits && tbc_scalar_is_number(scalar) ? (double)tbc_number_load(scalar, &value) : NAN;
}
