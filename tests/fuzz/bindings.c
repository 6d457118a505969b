// A byte that chooses the kernel, and then words NAME=VALUE.
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    tbc_bindings *bindings = fuzz_bindings_create(data[0]);
    char *text = strndup((const char *)data + 1, size - 1), *rest = text;
    for (char *value; (value = strsep(&rest, " \n"));) {
        tbc_error *error = NULL;
        const char *name = strsep(&value, "=");
        tbc_bindings_set_text(bindings, name, value, &error);
        tbc_error_release(error);
    }
    free(text);
    fuzz_bindings_finish(bindings);
    return 0;
}
