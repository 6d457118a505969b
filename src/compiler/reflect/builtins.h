// The built-in inputs of kernels.
#ifndef TBC_COMPILER_BUILTINS_H
#define TBC_COMPILER_BUILTINS_H

#include "format/kernel_abi.h"
#include "tombac/reflection.h"

typedef enum tbc_builtin_form {
    TBC_FORM_TRIPLE,    // Up to three components, from `source` on.
    TBC_FORM_ORIGIN,    // Up to three zeros.
    TBC_FORM_QUOTIENT,  // source / width.
    TBC_FORM_REMAINDER, // source % width.
    TBC_FORM_PIECES,    // How many pieces of `width` threads cover the size whose triple starts at `source`.
    TBC_FORM_WIDTH,     // Just `width`.
} tbc_builtin_form;

typedef struct tbc_builtin_info {
    const char *name;
    tbc_builtin_form form;
    enum tbc_builtin source;
    uint32_t width;
} tbc_builtin_info;

const tbc_builtin_info *tbc_builtin_named(const char *attribute); // Or NULL.

// NULL if the built-in may have this type; else the types that it may have.
const char *tbc_builtin_mismatch(const tbc_builtin_info *builtin, const tbc_type *type);

#endif
