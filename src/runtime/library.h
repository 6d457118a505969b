// Libraries and functions, as the rest of the runtime sees them.
#ifndef TBC_RUNTIME_LIBRARY_H
#define TBC_RUNTIME_LIBRARY_H

#include "runtime/compiler.h"
#include "runtime/objects.h"

typedef struct tbc_described tbc_described;

struct tbc_library {
    tbc_object object;
    // The compiler's reply or a .tbclib: both list "functions" and "templates", and hold "snapshot".
    tbc_bundle contents;
    bool prebuilt; // A .tbclib whose machine code this release can run.
    const char **function_names, **template_names;
    const tbc_diagnostic *diagnostics;
    pthread_mutex_t lock; // For the rest.
    tbc_bundle rebuilt;   // The compiler's reply to a .tbclib's snapshot.
    tbc_input input;
    tbc_described *described;
    bool all_described;
    tbc_arena arena;
};

// What the compiler reads as the library. A .tbclib gets it from its snapshot, when first asked.
bool tbc_library_input_locked(tbc_library *library, tbc_input *input, tbc_error **err);
bool tbc_library_input(tbc_library *library, tbc_input *input, tbc_error **err);

// Whether `name` is listed or looks like an instantiation. If not, the error suggests one.
bool tbc_library_check_name(const tbc_library *library, const char *name, tbc_error **err);

// A new array, for each name: its reflection as JSON, or {"name", "error"}. The library's lock is held.
json_t *tbc_library_describe_locked(tbc_library *library, const char *const *names, size_t count, tbc_error **err);

bool tbc_function_check_memory(const tbc_function *function, tbc_error **err); // Its threadgroup variables must fit.

// A new kernel, as the "join" of format/protocol.h says. `links` has its "inputs" and "outputs".
tbc_function *tbc_function_join(tbc_function *kernel, tbc_function *stage, const json_t *links, tbc_error **err);

// As tbc_function_compile, with the code of `compiled`; `keeper` owns the result.
const void *tbc_function_compile_for(tbc_function *keeper, tbc_function *compiled, const char *target, size_t *size,
                                     tbc_error **err);

// Fills an empty bundle, whose part "code" is the compiler's output for the variant.
bool tbc_function_code(tbc_function *function, const tbc_variant *variant, tbc_bundle *code, tbc_error **err);

#endif
