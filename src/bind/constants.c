// Function constants from text, typed by reflection.
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "bind/bindings.h"

// Describing every function of a larger library takes too long for a spelling check.
enum { MAX_FUNCTIONS_SEARCHED = 64 };

static bool names_constant(const char *text, const tbc_constant_info *constant)
{
    char index[16];
    snprintf(index, sizeof index, "%u", constant->index);
    size_t length = strcspn(text, "=");
    return (strlen(constant->name) == length && strncmp(text, constant->name, length) == 0) ||
           (strlen(index) == length && strncmp(text, index, length) == 0);
}

static bool has_constant(const tbc_reflection *reflection, const char *text)
{
    for (size_t i = 0; reflection && i < reflection->constant_count; i++)
        if (names_constant(text, reflection->constants[i]))
            return true;
    return false;
}

// One that only another function uses is harmless, as in Metal.
static bool check_name(tbc_library *library, const tbc_reflection *reflection, const char *text, tbc_error **err)
{
    if (has_constant(reflection, text))
        return true;
    size_t count = tbc_library_function_count(library);
    if (count > MAX_FUNCTIONS_SEARCHED && reflection->stage != TBC_STAGE_KERNEL)
        return true; // A draw gives both of its functions the same constants.
    if (count <= MAX_FUNCTIONS_SEARCHED && tbc_library_reflect_all(library, NULL))
        for (size_t i = 0; i < count; i++)
            if (has_constant(tbc_library_reflect(library, tbc_library_function_name(library, i), NULL), text))
                return true;
    char wanted[128];
    snprintf(wanted, sizeof wanted, "%.*s", (int)strcspn(text, "="), text);
    tbc_names names = {.wanted = wanted};
    for (size_t i = 0; i < reflection->constant_count; i++)
        tbc_names_offer(&names, reflection->constants[i]->name);
    return tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "'%s' has no function constant '%s'", reflection->name,
                          wanted);
}

bool tbc_constants_set_text(tbc_constants *constants, const tbc_constant_info *constant, const char *text,
                            tbc_error **err)
{
    const tbc_type *type = constant->type;
    uint64_t value[4] = {0};
    const char *rest = text;
    for (uint32_t i = 0; i < type->rows && i < 4; i++) {
        long double number;
        rest = strchr(text, ',') ? rest + (i && *rest == ',') : text;
        if (!tbc_number_parse(&rest, &number) || (*rest && (*rest != ',' || i + 1 == type->rows)))
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the function constant '%s' takes a %s, not '%s'",
                            constant->name, type->name, text);
        if (!tbc_number_store(type->scalar, (char *)value + i * tbc_numbers[type->scalar].size, number))
            return tbc_fail_misfit(err, constant->name, i, TBC_NUMBER_LONG_DOUBLE, number, type->scalar);
    }
    tbc_constants_set(constants, constant->index, type->scalar, type->rows, value);
    return true;
}

static bool set_constants(tbc_constants *constants, const tbc_reflection *reflection, const char *const *texts,
                          size_t count, bool default_to_one, tbc_error **err)
{
    tbc_text missing = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < reflection->constant_count; i++) {
        const tbc_constant_info *constant = reflection->constants[i];
        const char *value = default_to_one ? "1" : NULL;
        for (size_t k = 0; k < count; k++)
            if (names_constant(texts[k], constant))
                value = strchr(texts[k], '=') + 1;
        if (value)
            ok = tbc_constants_set_text(constants, constant, value, err);
        else if (constant->required)
            tbc_text_format(&missing, "%s'%s' (%s, index %u)", missing.size ? ", " : "", constant->name,
                            constant->type->name, constant->index);
    }
    if (ok && (missing.size || missing.failed))
        ok = tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' needs a value for the function constant %s",
                      reflection->name, tbc_text_string(&missing));
    tbc_text_free(&missing);
    return ok;
}

static tbc_function *specialize(tbc_library *library, const char *name, const tbc_reflection *reflection,
                                const char *const *texts, size_t count, bool default_to_one, tbc_error **err)
{
    for (size_t i = 0; i < count; i++) {
        if (!texts || !texts[i] || !strchr(texts[i], '=')) {
            tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "a function constant is given as NAME=VALUE, not '%s'",
                     texts && texts[i] ? texts[i] : "");
            return NULL;
        }
        if (!default_to_one && !check_name(library, reflection, texts[i], err))
            return NULL;
    }
    tbc_constants *constants = tbc_constants_create();
    bool ok =
        (constants || tbc_fail_memory(err)) && set_constants(constants, reflection, texts, count, default_to_one, err);
    tbc_function *function = ok ? tbc_function_create(library, name, constants, err) : NULL;
    tbc_constants_release(constants);
    return function;
}

tbc_function *tbc_function_specialize(tbc_library *library, const char *name, const char *const *constants,
                                      size_t constant_count, bool default_to_one, tbc_error **err)
{
    // Most functions have no constants, and then need no run of the compiler just to say so.
    tbc_error *plain_error = NULL;
    tbc_function *plain = constant_count ? NULL : tbc_function_create(library, name, NULL, &plain_error);
    if (plain && !tbc_function_reflection(plain)->constant_count)
        return plain;
    const tbc_reflection *reflection =
        plain ? tbc_function_reflection(plain) : tbc_library_reflect(library, name, plain_error ? NULL : err);
    tbc_function *function = NULL;
    if (reflection && (reflection->constant_count || !plain_error))
        function = specialize(library, name, reflection, constants, constant_count, default_to_one, err);
    tbc_fail_with(function || !plain_error ? NULL : err, plain_error);
    tbc_function_release(plain);
    return function;
}
