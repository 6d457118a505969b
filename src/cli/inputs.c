#include "cli/inputs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/numeric.h"
#include "cli/array_file.h"
#include "cli/terminal.h"

typedef struct cli_input {
    cli_array_file file;
    struct cli_input *next;
} cli_input;

static bool is_numbers(const char *value)
{
    long double number;
    return tbc_number_parse(&value, &number) && strchr(",:", *value);
}

static bool is_text(const char *value)
{
    static const char *const starts[] = {"@", "zeros:", "iota:", "random:", NULL};
    for (const char *const *start = starts; *start; start++)
        if (strncmp(value, *start, strlen(*start)) == 0)
            return true;
    return is_numbers(value) && (!strpbrk(value, ",") || access(value, F_OK) != 0);
}

// A file's own name may have colons, so the longest start that exists is the file.
static size_t measure_path(char *value)
{
    for (char *end = value + strlen(value); end; end = memrchr(value, ':', (size_t)(end - value))) {
        char mark = *end;
        *end = '\0';
        bool exists = access(value, F_OK) == 0;
        *end = mark;
        if (exists)
            return (size_t)(end - value);
    }
    return 0;
}

static bool fail_to_find(const char *name, const char *value, bool is_texture, tbc_error **err)
{
    return tbc_fail(err, TBC_ERROR_FILE, "'%s': '%s' is not a file that exists, nor %s", name, value,
                    is_texture ? "zeros:WxH, random:WxH or @NAME" : "numbers, zeros:N, iota:N, random:N or @NAME");
}

// Legal, but more often a slip than meant.
static void warn_of_surprises(const tbc_binding *place, const char *path, const tbc_array *array, const char *as)
{
    static const char *const encoded[] = {".png", ".jpg", ".jpeg", ".csv", ".txt", ".npz", ".pt", ".safetensors"};
    const tbc_type *type = place->type;
    size_t row = array->rank > 1 ? array->shape[array->rank - 1] : 0;
    if (place->kind != TBC_BINDING_BUFFER || *as)
        return;
    for (size_t i = 0; i < TBC_COUNT(encoded); i++)
        if (cli_has_extension(path, encoded[i]))
            cli_say(TBC_SEVERITY_WARNING,
                    "'%s' gets the bytes of '%s', undecoded; use .npy for its values, or append :raw", place->name,
                    path);
    if (type->kind == TBC_TYPE_VECTOR && type->rows > 2 && row == 7 - type->rows)
        cli_say(TBC_SEVERITY_WARNING, "'%s' has rows of %zu values, which fill each %s of '%s' in order, across rows",
                path, row, type->name, place->name);
}

bool cli_inputs_set(cli_command *command, cli_inputs *inputs, tbc_bindings *bindings, cli_pair binding, tbc_error **err)
{
    const tbc_binding *place = tbc_bindings_find(bindings, binding.name, err);
    if (!place)
        return false;
    if (is_text(binding.value) || place->kind == TBC_BINDING_SAMPLER || place->kind == TBC_BINDING_THREADGROUP)
        return tbc_bindings_set_text(bindings, binding.name, binding.value, err);

    // Not every shell expands a tilde after "=".
    bool from_home = strncmp(binding.value, "~/", 2) == 0 && getenv("HOME");
    char *value = cli_format(command, "%s%s", from_home ? getenv("HOME") : "", binding.value + from_home);
    size_t length = measure_path(value);
    bool is_texture = place->kind == TBC_BINDING_TEXTURE || place->kind == TBC_BINDING_COLOR;
    if (!length)
        return fail_to_find(binding.name, value, is_texture, err);
    const char *path = cli_format(command, "%.*s", (int)length, value), *as = value + length;
    cli_file_kind kind = cli_file_kind_of(path);
    if (kind != CLI_FILE_NPY)
        kind = is_texture ? CLI_FILE_PNG : CLI_FILE_RAW;

    cli_input *input = cli_allocate(command, 1, sizeof *input);
    input->next = inputs->files;
    inputs->files = input;
    uint32_t flags = TBC_BIND_BORROW | (cli_is_picture(kind) ? TBC_BIND_PICTURE : 0);
    if (!cli_array_load(&input->file, path, kind, err))
        return false;
    if (!tbc_bindings_set_array(bindings, binding.name, &input->file.array, as, flags, err))
        return cli_explain(err, cli_format(command, "%s: ", path), "");
    warn_of_surprises(place, path, &input->file.array, as);
    return true;
}

size_t cli_count_steps(const char *name)
{
    size_t steps = 0;
    for (; *name; name++)
        steps += *name == '.' || *name == '[';
    return steps;
}

bool cli_inputs_set_all(cli_command *command, cli_inputs *inputs, tbc_bindings *bindings, cli_pairs pairs,
                        tbc_error **err)
{
    size_t seed = 0;
    if (!cli_get_count(command, "--seed", 0, &seed, err))
        return false;
    tbc_bindings_set_seed(bindings, seed);
    cli_progress("loading", 0, 0);
    for (size_t i = 0; i < pairs.count; i++) // A misspelt name is better found before a large file is read.
        if (!tbc_bindings_find(bindings, pairs.items[i].name, err))
            return false;
    for (size_t steps = 0, done = 0; done < pairs.count; steps++) {
        for (size_t i = 0; i < pairs.count; i++) {
            if (cli_count_steps(pairs.items[i].name) != steps)
                continue;
            if (!cli_inputs_set(command, inputs, bindings, pairs.items[i], err))
                return false;
            done++;
        }
    }
    return true;
}

void cli_inputs_free(cli_inputs *inputs)
{
    for (cli_input *input = inputs->files; input; input = input->next)
        cli_array_close(&input->file);
    inputs->files = NULL;
}
