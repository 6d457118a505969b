// An NPY file, which must survive being saved again, and is given to arguments of every type.
#include <stdlib.h>

#include "cli/array_file.h"
#include "fuzz.h"

static void check_round_trip(const tbc_array *array)
{
    tbc_array *copy = tbc_array_convert(array, NULL, NULL);
    tbc_text saved = {0};
    cli_array_file again = {0};
    if (copy && cli_npy_encode(copy, &saved, NULL) &&
        cli_npy_decode(&again, (const unsigned char *)saved.data, saved.size, NULL) &&
        !tbc_array_compare(&again.array, array, NULL, NULL))
        abort();
    cli_array_close(&again);
    tbc_text_free(&saved);
    tbc_array_release(copy);
}

static void bind_everywhere(const tbc_array *array, size_t kernel, const char *as)
{
    tbc_bindings *bindings = fuzz_bindings_create(kernel);
    for (size_t i = 0; tbc_bindings_at(bindings, i); i++) {
        tbc_error *error = NULL;
        tbc_bindings_set_array(bindings, tbc_bindings_at(bindings, i)->name, array, as, TBC_BIND_BORROW, &error);
        tbc_error_release(error);
    }
    fuzz_bindings_finish(bindings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cli_array_file file = {0};
    tbc_error *error = NULL;
    if (cli_npy_decode(&file, data, size, &error)) {
        const tbc_pixel_format_info *format = tbc_pixel_format_at(data[size - 1]);
        check_round_trip(&file.array);
        tbc_array_release(tbc_array_field(&file.array, 1, NULL, NULL));
        bind_everywhere(&file.array, 0, NULL);
        bind_everywhere(&file.array, 1, format ? format->name : NULL);
    }
    tbc_error_release(error);
    cli_array_close(&file);
    return 0;
}
