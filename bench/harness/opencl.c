#include "harness/opencl.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/numbers.h"

static bool load(bench_opencl *cl, const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    bool complete = library;
#define X(name) complete = complete && (cl->name = (__typeof__(cl->name))dlsym(library, "cl" #name));
    BENCH_OPENCL_FUNCTIONS(X)
#undef X
    return complete;
}

static bool find_device(bench_opencl *cl, const char *platform)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl->GetPlatformIDs(TBC_COUNT(platforms), platforms, &count);
    for (size_t i = 0; i < TBC_MIN(count, TBC_COUNT(platforms)); i++) {
        char name[256] = "";
        cl->GetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (!strcmp(name, platform))
            return cl->GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &cl->device, NULL) == CL_SUCCESS;
    }
    return false;
}

static bool open_platform(bench_opencl *cl, const char *library, const char *platform,
                          cl_command_queue_properties properties)
{
    return load(cl, library) && find_device(cl, platform) &&
           (cl->context = cl->CreateContext(NULL, 1, &cl->device, NULL, NULL, NULL)) &&
           (cl->queue = cl->CreateCommandQueue(cl->context, cl->device, properties, NULL));
}

bool bench_opencl_open(bench_opencl *cl, cl_command_queue_properties properties)
{
    return open_platform(cl, "libOpenCL.so.1", "Portable Computing Language", properties);
}

bool bench_oclgrind_open(bench_opencl *cl)
{
    return open_platform(cl, "/usr/lib/oclgrind/liboclgrind-rt.so", "Oclgrind", 0);
}

cl_program bench_opencl_build(const bench_opencl *cl, const char *path, const char *options)
{
    tbc_text source = {0}, all_options = {0};
    tbc_text_format(&all_options, "-cl-fast-relaxed-math %s", options);
    cl_program program = NULL;
    char log[4096] = "";
    if (tbc_file_read(path, SIZE_MAX / 2, &source, NULL))
        program = cl->CreateProgramWithSource(cl->context, 1, (const char *[]){tbc_text_string(&source)}, NULL, NULL);
    if (program && cl->BuildProgram(program, 1, &cl->device, all_options.data, NULL, NULL) != CL_SUCCESS) {
        cl->GetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        cl->ReleaseProgram(program);
        program = NULL;
    }
    if (!program)
        fprintf(stderr, "bench: OpenCL did not build %s\n%s", path, log);
    tbc_text_free(&source);
    tbc_text_free(&all_options);
    return program;
}
