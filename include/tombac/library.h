// Libraries and their functions. Neither belongs to a device, and any thread may use them at any time. A set of
// constants may be changed by one thread at a time.
#ifndef TOMBAC_LIBRARY_H
#define TOMBAC_LIBRARY_H

#include "reflection.h"

typedef struct tbc_library tbc_library;
typedef struct tbc_constants tbc_constants;
typedef struct tbc_function tbc_function;

typedef enum tbc_math_mode {
    TBC_MATH_FAST = 0,
    TBC_MATH_RELAXED = 1,
    TBC_MATH_SAFE = 2,
} tbc_math_mode;

// Give `source`, `paths` or both. Each is compiled apart, and all are linked.
typedef struct tbc_library_desc {
    const char *source;       // Metal text.
    const char *source_name;  // Its name in diagnostics. Default: "program_source".
    const char *const *paths; // Metal files; or one .tbclib, which keeps the options that it was built with.
    size_t path_count;
    const char *const *include_directories;
    size_t include_directory_count;
    const char *const *defines; // "NAME" or "NAME=VALUE".
    size_t define_count;
    uint32_t language_version; // As __METAL_VERSION__: 310 for Metal 3.1. Default: 320.
    tbc_math_mode math_mode;   // -fno-fast-math is TBC_MATH_SAFE with `precise_functions`.
    bool precise_functions;    // Unqualified maths functions mean `precise::`.
    bool round_texture_writes; // To nearest, not toward zero, in half formats.
    const char *label;
    const void *archive; // Instead of sources: the bytes of a .tbclib.
    size_t archive_size;
} tbc_library_desc;

// Reads the sources once: later changes to the files do not reach this library. Reports every error outside template
// instantiations and refused functions.
TBC_API tbc_library *tbc_library_create_sized(const tbc_library_desc *desc, size_t desc_size, tbc_error **err);
static inline tbc_library *tbc_library_create(const tbc_library_desc *desc, tbc_error **err)
{
    return tbc_library_create_sized(desc, sizeof *desc, err);
}
TBC_API tbc_library *tbc_library_retain(tbc_library *library);
TBC_API void tbc_library_release(tbc_library *library);

// Entry points, in source order, and the templates from which more can be made. Names are NULL past the end.
TBC_API size_t tbc_library_function_count(const tbc_library *library);
TBC_API const char *tbc_library_function_name(const tbc_library *library, size_t index);
TBC_API tbc_stage tbc_library_function_stage(const tbc_library *library, size_t index);
TBC_API size_t tbc_library_template_count(const tbc_library *library);
TBC_API const char *tbc_library_template_name(const tbc_library *library, size_t index);

// The compiler's warnings. NULL past the end.
TBC_API size_t tbc_library_diagnostic_count(const tbc_library *library);
TBC_API const tbc_diagnostic *tbc_library_diagnostic(const tbc_library *library, size_t index);

// Describes a function as it is before its constants are set. Each name costs a run of the compiler, unless
// tbc_library_reflect_all has described every listed function in one; a function that is refused does not fail that.
TBC_API const tbc_reflection *tbc_library_reflect(tbc_library *library, const char *name, tbc_error **err);
TBC_API bool tbc_library_reflect_all(tbc_library *library, tbc_error **err);

// Values of function constants. `value` holds `components` (1 to 4) of `scalar`, and is copied; a second value for
// the same constant replaces the first. A mistake, or lack of memory, is reported when the set is used.
TBC_API tbc_constants *tbc_constants_create(void);
TBC_API tbc_constants *tbc_constants_retain(tbc_constants *constants);
TBC_API void tbc_constants_release(tbc_constants *constants);
TBC_API void tbc_constants_set(tbc_constants *constants, uint32_t index, tbc_scalar scalar, uint32_t components,
                               const void *value);
TBC_API void tbc_constants_set_named(tbc_constants *constants, const char *name, tbc_scalar scalar, uint32_t components,
                                     const void *value);

// Reads a set back, in the order of setting. A name is "" for a constant set by index, and NULL past the end. `value`
// gives one component, or NaN when there is none.
TBC_API const char *tbc_constants_name(const tbc_constants *constants, size_t position);
TBC_API tbc_scalar tbc_constants_scalar(const tbc_constants *constants, const char *name);
TBC_API double tbc_constants_value(const tbc_constants *constants, const char *name, uint32_t component);

// `name` may instantiate a template: "square<float, 4>". `constants` may be NULL, and is copied.
TBC_API tbc_function *tbc_function_create(tbc_library *library, const char *name, const tbc_constants *constants,
                                          tbc_error **err);
TBC_API tbc_function *tbc_function_retain(tbc_function *function);
TBC_API void tbc_function_release(tbc_function *function);

TBC_API const char *tbc_function_name(const tbc_function *function);
TBC_API const tbc_reflection *tbc_function_reflection(const tbc_function *function); // With its constants applied.

// Builds a kernel's generic machine code for a device that need not be present. `target` is "cpu" (this one), "cuda"
// (any), or a tbc_device_info.target. Returns a shared object or PTX text, whose interface is private, and stores its
// length in `size` unless that is NULL.
TBC_API const void *tbc_function_compile(tbc_function *function, const char *target, size_t *size, tbc_error **err);

#endif
