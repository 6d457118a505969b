// Arrays as text, a row to a line, or as JSON. A struct prints field by field.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numeric.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

enum { MOST_ON_A_TERMINAL = 1000 };

// JSON has no NaN or infinity and jansson no integer past 2^63, so those are strings.
static json_t *number_to_json(tbc_number number, long double value)
{
    tbc_number_text text = tbc_number_format(number, value);
    if (number == TBC_SCALAR_BOOL)
        return json_boolean(value != 0);
    if (tbc_numbers[number].floating ? !isfinite((double)value) : value > INT64_MAX)
        return json_string(text.text);
    return tbc_numbers[number].floating ? json_real(strtod(text.text, NULL)) : json_integer((json_int_t)value);
}

static json_t *to_json(const tbc_array *array, tbc_number number, size_t axis, const char **next)
{
    if (axis == array->rank) {
        *next += tbc_numbers[number].size;
        return number_to_json(number, tbc_number_load(number, *next - tbc_numbers[number].size));
    }
    json_t *list = json_array();
    for (size_t i = 0; i < array->shape[axis]; i++)
        json_array_append_new(list, to_json(array, number, axis + 1, next));
    return list;
}

static void print_text(const char *name, const tbc_array *array, tbc_number number)
{
    size_t count = 1, row = array->rank ? array->shape[array->rank - 1] : 1;
    for (size_t i = 0; i < array->rank; i++)
        count *= array->shape[i];
    size_t shown = count > MOST_ON_A_TERMINAL && isatty(STDOUT_FILENO) ? MOST_ON_A_TERMINAL : count;
    if (name)
        printf("%s:%c", name, count > row ? '\n' : ' ');
    for (size_t i = 0; i < shown; i++) {
        long double value = tbc_number_load(number, (const char *)array->data + i * tbc_numbers[number].size);
        printf("%s%c", tbc_number_format(number, value).text, (i + 1) % row && i + 1 < shown ? ' ' : '\n');
    }
    if (shown < count)
        printf("... and %zu more, which --save or a pipe would get\n", count - shown);
}

// Returns the JSON, or json_null() when printing text.
static json_t *print_numbers(const cli_command *command, const char *name, const tbc_array *array, tbc_error **err)
{
    tbc_array *converted = tbc_number_of_dtype(array->dtype) ? NULL : tbc_array_convert(array, "float64", err);
    array = tbc_number_of_dtype(array->dtype) ? array : converted;
    if (!array)
        return NULL;
    const char *next = array->data;
    json_t *json = command->report ? to_json(array, tbc_number_of_dtype(array->dtype), 0, &next) : json_null();
    if (!command->report)
        print_text(name, array, tbc_number_of_dtype(array->dtype));
    tbc_array_release(converted);
    return json;
}

static json_t *print_fields(cli_command *command, const char *name, const tbc_array *array, tbc_error **err)
{
    json_t *fields = json_object();
    tbc_error *error = NULL;
    const char *path;
    tbc_array *field;
    for (size_t i = 0; !error && (field = tbc_array_field(array, i, &path, &error)); i++) {
        json_object_set_new(fields, path,
                            print_numbers(command, cli_format(command, "%s.%s", name, path), field, &error));
        tbc_array_release(field);
    }
    if (!error)
        return fields;
    json_decref(fields);
    tbc_fail_with(err, error);
    return NULL;
}

bool cli_print_array(cli_command *command, const char *name, const tbc_array *array, bool with_name, tbc_error **err)
{
    json_t *json = array->dtype[0] == '[' ? print_fields(command, name, array, err)
                                          : print_numbers(command, with_name ? name : NULL, array, err);
    if (!json)
        return false;
    if (!json_object_get(command->report, "values"))
        json_object_set_new(command->report, "values", json_object());
    json_object_set_new(json_object_get(command->report, "values"), name, json);
    return true;
}
