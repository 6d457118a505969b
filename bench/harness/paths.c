#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/programs.h"

bench_path bench_path_format(const char *format, ...)
{
    bench_path path;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path.text)
        bench_die("a path is too long: %s", path.text);
    return path;
}

bench_path bench_program_path(const char *name)
{
    bench_path self = {0};
    if (readlink("/proc/self/exe", self.text, sizeof self.text - 1) < 0)
        bench_die("cannot find this program's own path");
    return bench_path_format("%s/%s", dirname(self.text), name);
}

bench_path bench_source_path(const char *file)
{
    const bench_path near = bench_path_format("%s/%s", bench_program_path("../bench").text, file);
    return access(near.text, R_OK) ? bench_path_format("%s/%s", BENCH_FOLDER, file) : near;
}

bench_path bench_cache_path(const char *name)
{
    const bench_path folder = bench_program_path("bench-cache");
    mkdir(folder.text, 0777);
    return bench_path_format("%s/%s", folder.text, name);
}

bench_path bench_make_scratch(void)
{
    bench_path folder = bench_cache_path("scratch-XXXXXX");
    if (!mkdtemp(folder.text))
        bench_die("cannot make the folder %s", folder.text);
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void bench_remove_tree(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool bench_is_on_path(const char *program)
{
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        const size_t length = strcspn(folder, ":");
        if (!access(bench_path_format("%.*s/%s", (int)length, folder, program).text, X_OK))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}
