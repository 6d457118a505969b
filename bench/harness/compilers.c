// Peers' code is built when it is needed, for the machine at hand.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "harness/programs.h"

typedef bool builder(const char *source, const char *output, const char *target, const char *option);

static bool run(const char *const *arguments)
{
    return bench_spawn(&(bench_process){.arguments = arguments});
}

static bool run_ispc(const char *source, const char *output, const char *target, const char *option)
{
    const bench_path object = bench_path_format("%s.o", output);
    const bool built =
        run((const char *[]){"ispc", source, "-O3", option, "--pic", "--woff", target, "-o", object.text, NULL}) &&
        run((const char *[]){"cc", "-shared", object.text, "-o", output, NULL});
    remove(object.text);
    return built;
}

static bool run_nvcc(const char *source, const char *output, const char *target, const char *option)
{
    return run((const char *[]){"nvcc", source, "-O3", "--use_fast_math", target, "-shared", "-Xcompiler=-fPIC", "-o",
                                output, option, NULL});
}

static bool run_cxx(const char *source, const char *output, const char *target, const char *option)
{
    return run((const char *[]){"c++", source, "-O2", "-shared", "-fPIC", "-o", output, target, option, NULL});
}

static bench_path cached_object(const char *compiler, const char *source, const char *target, const char *option)
{
    tbc_text key = {0};
    bench_spawn(&(bench_process){.arguments = (const char *[]){compiler, "--version", NULL}, .output = &key});
    tbc_text_format(&key, "%s %s\n", target, option ? option : "");
    if (!tbc_file_read(source, SIZE_MAX / 2, &key, NULL))
        bench_die("cannot read %s", source);
    const tbc_hash hash = tbc_hash_bytes(key.data, key.size);
    tbc_text_free(&key);
    return bench_cache_path(bench_path_format("%s-%s.so", compiler, hash.hex).text);
}

static void *build(const char *compiler, builder *compile, const char *file, const char *target, const char *option)
{
    if (!bench_is_on_path(compiler)) {
        bench_note("%s is not on PATH, so that peer is skipped", compiler);
        return NULL;
    }
    const bench_path source = bench_source_path(file);
    const bench_path object = cached_object(compiler, source.text, target, option);
    const bench_path partial = bench_path_format("%s.%d", object.text, (int)getpid());
    if (access(object.text, R_OK) && compile(source.text, partial.text, target, option))
        rename(partial.text, object.text);
    void *handle = dlopen(object.text, RTLD_NOW);
    if (!handle)
        bench_note("%s did not build %s, so that peer is skipped: %s", compiler, file, dlerror());
    return handle;
}

void *bench_build_ispc(const char *file, const char *target)
{
    return build("ispc", run_ispc, file, bench_path_format("--target=%s", target).text, "--opt=fast-math");
}

void *bench_build_cuda(const bench_rig *rig, const char *file, const char *option)
{
    return build("nvcc", run_nvcc, file, bench_path_format("-arch=%s", rig->info->target).text, option);
}

void *bench_build_opencv(const char *file)
{
    if (access("/usr/include/opencv4/opencv2/imgproc.hpp", R_OK) == 0)
        return build("c++", run_cxx, file, "-I/usr/include/opencv4", "-lopencv_imgproc");
    bench_note("OpenCV (libopencv-imgproc-dev) is not installed, so that peer is skipped");
    return NULL;
}

bench_function *bench_symbol(void *shared_object, const char *name)
{
    return shared_object ? (bench_function *)dlsym(shared_object, name) : NULL;
}
