// Libraries built ahead of time. A .tbclib holds machine code, which runs where there is no compiler, and the sources,
// from which any later release or other device rebuilds it. Open one with tbc_library_create.
#ifndef TOMBAC_ARCHIVE_H
#define TOMBAC_ARCHIVE_H

#include "library.h"

typedef struct tbc_archive_desc {
    // "cpu" (every x86-64 processor), "cuda" (every supported GPU), or a tbc_device_info.target. Default: the first
    // two.
    const char *const *targets;
    size_t target_count;
    // Become the library's defaults. A kernel that still lacks a required constant is left to be compiled when used.
    const tbc_constants *constants;
    // Also builds these functions of the library, each with its own constants. They may be instantiations.
    tbc_function *const *functions;
    size_t function_count;
    bool keep_going; // Leave out the code of a kernel that does not compile, instead of failing.
    // Called after each function, on this thread. `why_not` is NULL if it has machine code.
    void (*progress)(const char *function, const tbc_error *why_not, void *user);
    void *user;
} tbc_archive_desc;

// `path` is replaced only by a complete new file. Any thread may call this at any time.
TBC_API bool tbc_library_write_archive_sized(tbc_library *library, const char *path, const tbc_archive_desc *desc,
                                             size_t desc_size, tbc_error **err);
static inline bool tbc_library_write_archive(tbc_library *library, const char *path, const tbc_archive_desc *desc,
                                             tbc_error **err)
{
    return tbc_library_write_archive_sized(library, path, desc, sizeof *desc, err);
}

#endif
