// The primitives' kernels as libraries and functions.
#ifndef TBC_PARALLEL_LIBRARY_H
#define TBC_PARALLEL_LIBRARY_H

#include "parallel/kernels.h"

// A .tbclib for each file. The program that builds them, and a library built without it, have empty ones.
extern const struct tbc_built_file {
    const char *start, *end;
} tbc_built_files[TBC_KERNEL_FILE_COUNT];

const char *tbc_kernel_file_name(tbc_kernel_file file); // Without its extension.
tbc_library *tbc_kernel_file_open(tbc_kernel_file file, tbc_error **err);
tbc_function *tbc_kernel_function(tbc_library *library, const tbc_kernel_choice *kernel, tbc_error **err);

#endif
