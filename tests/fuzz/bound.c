#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "fuzz.h"

static const char *const kernels[] = {"buffers", "textures", "follow"};

tbc_bindings *fuzz_bindings_create(size_t choice)
{
    static tbc_device *device;
    static tbc_function *functions[TBC_COUNT(kernels)];
    tbc_error *error = NULL;
    if (!device) {
        const char *path = FUZZ_FOLDER "/../cli/kernels.metal";
        tbc_library *library = tbc_library_create(&(tbc_library_desc){.paths = &path, .path_count = 1}, &error);
        for (size_t i = 0; i < TBC_COUNT(kernels); i++)
            functions[i] = tbc_function_create(library, kernels[i], NULL, &error);
        tbc_library_release(library);
        device = tbc_device_open("cpu", &error);
    }
    tbc_bindings *bindings = tbc_bindings_create(device, functions[choice % TBC_COUNT(kernels)], &error);
    if (error) {
        fprintf(stderr, "%s\n", tbc_error_message(error));
        abort();
    }
    return bindings;
}

void fuzz_bindings_finish(tbc_bindings *bindings)
{
    bool uploaded = tbc_bindings_upload(bindings, NULL, NULL);
    for (size_t i = 0; uploaded && tbc_bindings_at(bindings, i); i++) {
        tbc_array *array = tbc_bindings_read(bindings, tbc_bindings_at(bindings, i)->name, 0, NULL);
        tbc_error *error = NULL;
        if (array && !tbc_array_compare(array, array, NULL, &error)) {
            fprintf(stderr, "an array differs from itself: %s\n", tbc_error_message(error));
            abort();
        }
        tbc_array_release(array);
    }
    tbc_bindings_release(bindings);
}
