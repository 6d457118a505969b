// tombac-ahead FILE OUT.tbclib: builds the primitives' kernels in one of their files, for the library to embed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "cpu/machine.h"
#include "cpu/variant.h"
#include "cuda/gpu.h"
#include "parallel/library.h"
#include "runtime/archive.h"

enum { MOST_THREADS = 16, PARAMETER_BYTES = 256 };

// The driver translates PTX for later GPUs. All that sm_80 adds for these kernels is a faster sum over a SIMD-group.
static const char *const targets[] = {"avx512", "avx2", "x86-64", "sm_75", "sm_80"};

typedef struct job {
    tbc_kernel_choice kernel;
    tbc_variant variants[TBC_COUNT(targets)];
} job;

static tbc_library *library;
static job *jobs;
static tbc_specialised *results; // One for each job.
static size_t job_count;
static atomic_size_t next_job;

static void require(bool ok, const tbc_error *error)
{
    if (!ok) {
        fprintf(stderr, "tombac-ahead: %s\n", error ? tbc_error_message(error) : "out of memory");
        exit(EXIT_FAILURE);
    }
}

// What a device asks for when tbc_call_run dispatches the kernel, less all that depends on the caller's buffers.
static tbc_variant variant_for(const tbc_kernel_choice *kernel, const tbc_kernel_traits *traits, const char *target)
{
    const uint32_t threads = tbc_kernel_threads(kernel);
    tbc_variant variant = {0};
    snprintf(variant.target, sizeof variant.target, "%s", target);
    tbc_kernel_block block = {.grid = {threads, 1, 1}, .group_size = {threads, 1, 1}, .indirect = kernel->indirect};
    if (tbc_variant_is_cuda(&variant)) {
        tbc_cuda_choose_shape(traits, &block, &variant);
        variant.carried[variant.carried_count++].size = PARAMETER_BYTES;
    } else {
        tbc_cpu_choose_variant(traits, 1, &block, &variant);
    }
    return variant;
}

// Leaves the code in the cache, where the archive's writer finds it.
static tbc_specialised compile(job *own)
{
    tbc_error *error = NULL;
    tbc_function *function = tbc_kernel_function(library, &own->kernel, &error);
    require(function, error);
    size_t count = 0;
    for (size_t i = 0; i < TBC_COUNT(targets); i++) {
        const tbc_variant variant = variant_for(&own->kernel, &function->traits, targets[i]);
        const bool is_for_gpu = own->kernel.tunings.options & TBC_OPTION_GPU;
        if (tbc_variant_is_cuda(&variant) != is_for_gpu ||
            (strcmp(targets[i], "sm_80") == 0 && !function->traits.sees_lanes))
            continue;
        tbc_bundle code = {0};
        const bool ok = tbc_function_code(function, &variant, &code, &error);
        require(ok, error);
        tbc_bundle_free(&code);
        own->variants[count++] = variant;
    }
    return (tbc_specialised){function, own->variants, count};
}

static void *work(void *unused)
{
    for (size_t i = next_job++; i < job_count; i = next_job++)
        results[i] = compile(&jobs[i]);
    return unused;
}

static void list_jobs(tbc_kernel_file file)
{
    tbc_text choices = {0};
    tbc_list_kernels(false, &choices);
    tbc_list_kernels(true, &choices);
    const tbc_kernel_choice *kernels = (const tbc_kernel_choice *)choices.data;
    const size_t count = choices.size / sizeof *kernels;
    jobs = calloc(count, sizeof *jobs);
    results = calloc(count, sizeof *results);
    require(jobs && results && !choices.failed, NULL);
    for (size_t i = 0; i < count; i++)
        if (kernels[i].file == file)
            jobs[job_count++].kernel = kernels[i];
    tbc_text_free(&choices);
}

static void run_jobs(void)
{
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < TBC_MIN(tbc_machine_threads(), MOST_THREADS) &&
           pthread_create(&helpers[started], NULL, work, NULL) == 0)
        started++;
    work(NULL);
    while (started)
        pthread_join(helpers[--started], NULL);
}

int main(int argc, char **argv)
{
    int file = 0;
    while (argc == 3 && file < TBC_KERNEL_FILE_COUNT && strcmp(tbc_kernel_file_name(file), argv[1]) != 0)
        file++;
    if (argc != 3 || file == TBC_KERNEL_FILE_COUNT) {
        fprintf(stderr, "usage: tombac-ahead FILE OUT.tbclib, where src/parallel has FILE.metal\n");
        return EXIT_FAILURE;
    }
    tbc_error *error = NULL;
    library = tbc_kernel_file_open(file, &error);
    require(library, error);
    list_jobs(file);
    run_jobs();
    const bool ok = tbc_archive_write_specialised(library, argv[2], results, job_count, &error);
    require(ok, error);
    return EXIT_SUCCESS;
}
