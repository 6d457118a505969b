// A .tbclib, given as its JSON or else as all that follows the checksum. That is made here, or nothing would get past
// it.
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "fuzz.h"

static void add_field(tbc_text *body, const void *bytes, uint64_t size)
{
    tbc_text_append(body, &size, sizeof size);
    tbc_text_append(body, bytes, size);
}

static void use(tbc_library *library)
{
    for (size_t i = 0; i < tbc_library_function_count(library); i++) {
        tbc_error *error = NULL;
        const char *name = tbc_library_function_name(library, i);
        tbc_library_reflect(library, name, &error);
        tbc_function *function = tbc_function_create(library, name, NULL, &error);
        tbc_function_compile(function, "x86-64", NULL, &error);
        tbc_function_release(function);
        tbc_error_release(error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tbc_text body = {0}, file = {0};
    if (size && data[0] == '{') {
        add_field(&body, data, size);
        add_field(&body, "snapshot", strlen("snapshot"));
        add_field(&body, "", 0);
    } else {
        tbc_text_append(&body, data, size);
    }
    tbc_text_format(&file, "TBCBNDL1%s", tbc_hash_bytes(body.data, body.size).hex);
    tbc_text_append(&file, body.data, body.size);

    setenv("TOMBAC_COMPILER", FUZZ_FOLDER "/no compiler", true);
    tbc_error *error = NULL;
    tbc_library *library =
        tbc_library_create(&(tbc_library_desc){.archive = file.data, .archive_size = file.size}, &error);
    if (library)
        use(library);
    tbc_library_release(library);
    tbc_error_release(error);
    tbc_text_free(&file);
    tbc_text_free(&body);
    return 0;
}
