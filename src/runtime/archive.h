// Reading and writing a .tbclib, whose layout is in docs/formats.md. For any other library these find nothing.
#ifndef TBC_RUNTIME_ARCHIVE_H
#define TBC_RUNTIME_ARCHIVE_H

#include "runtime/library.h"

#define TBC_ARCHIVE_FORMAT "tbclib"
enum { TBC_ARCHIVE_VERSION = 1 };

bool tbc_archive_is_path(const char *path);
bool tbc_archive_read(tbc_library *library, const char *path, tbc_error **err);
bool tbc_archive_decode(tbc_library *library, const void *bytes, size_t size, tbc_error **err);

json_t *tbc_archive_entry(const json_t *archive, const char *name); // Of a function or instantiation; or NULL.
const json_t *tbc_archive_reflection(const tbc_library *library, const char *name); // Before constants; or NULL.

// As tbc_reflection_from_json, but a constant for which the library has a default is not required.
const tbc_reflection *tbc_archive_parse_reflection(const tbc_library *library, const json_t *json, tbc_arena *arena);

// Adds the library's defaults to the function's constants, and sets `built` if it was built with just those.
bool tbc_archive_resolve(tbc_function *function, tbc_error **err);

const tbc_part *tbc_archive_code(const tbc_function *function, const tbc_variant *variant); // Or NULL.

// The variant of the best code that the function has for a device, with the device's target. Zeros if it has none.
tbc_variant tbc_archive_variant(const tbc_function *function, const tbc_device *device);

typedef struct tbc_specialised {
    tbc_function *function;
    const tbc_variant *variants;
    size_t variant_count;
} tbc_specialised;

// Writes a .tbclib with just that code. It is found only by the very same constants.
bool tbc_archive_write_specialised(tbc_library *library, const char *path, const tbc_specialised *kernels, size_t count,
                                   tbc_error **err);

#endif
