// Files and other programs: the peers' compilers, and this program run again on other terms.
#ifndef BENCH_PROGRAMS_H
#define BENCH_PROGRAMS_H

#include <limits.h>

#include "harness/bench.h"

typedef struct bench_path {
    char text[PATH_MAX];
} bench_path;

bench_path bench_path_format(const char *format, ...) TBC_PRINTF(1);
bench_path bench_source_path(const char *file);  // In bench/: the one beside the build folder, if the tree has moved.
bench_path bench_program_path(const char *name); // Beside this program.
bench_path bench_cache_path(const char *name);   // In a folder that is kept between runs.
bench_path bench_make_scratch(void);             // A new, empty folder.
void bench_remove_tree(const char *folder);
bool bench_is_on_path(const char *program);

typedef struct bench_process {
    const char *const *arguments; // Both lists end in NULL. The program is sought on PATH.
    const char *const *settings;  // "NAME=VALUE", over this process's environment. May be NULL.
    tbc_text *output;             // Receives stdout. Default: it goes to stderr.
    // Results.
    double seconds;
    size_t peak_bytes;     // Never less than this process's own peak, which a child inherits.
    bool started_programs; // It ran, and waited for, another process.
} bench_process;

bool bench_spawn(bench_process *process); // Whether it exited with 0.

// A pool of threads is sized, and an instruction set chosen, once for a process. So this runs a CPU case in a new one,
// with `--cores` and perhaps a setting, and returns its result for the caller to report; or NULL.
json_t *bench_delegate(bench_rig *rig, const char *name, unsigned cores, const char *setting);

// Each builds one file into a shared object, or finds it in the cache, and opens it. Where the compiler is absent or
// fails there is a note, and NULL. Both use fast maths.
void *bench_build_ispc(const char *file, const char *target);
void *bench_build_cuda(const bench_rig *rig, const char *file, const char *option); // `option` may be NULL.
void *bench_build_opencv(const char *file);                                         // C++ that uses its imgproc module.

typedef void bench_function(void);
bench_function *bench_symbol(void *shared_object, const char *name); // NULL if either is missing.

#endif
