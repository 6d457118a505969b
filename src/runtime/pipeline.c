#include "base/numbers.h"
#include "format/reflection.h"
#include "runtime/backend.h"
#include "runtime/library.h"
#include "runtime/object.h"
#include "runtime/settings.h"
#include "runtime/variants.h"

enum { DEFAULT_GROUP_THREADS = 256 };

static void destroy(void *object)
{
    tbc_compute_pipeline *pipeline = object;
    tbc_pipeline_unload(pipeline);
    pthread_mutex_destroy(&pipeline->lock);
    tbc_release(pipeline->function);
    tbc_release(pipeline->device);
}

static bool check_limits(const tbc_compute_pipeline *pipeline, tbc_error **err)
{
    const tbc_reflection *reflection = pipeline->function->reflection;
    const tbc_device_info *device = &pipeline->device->info;
    const char *name = pipeline->function->object.label;
    if (reflection->stage != TBC_STAGE_KERNEL)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is not a kernel, so it cannot make a compute pipeline",
                        name);
    if (!tbc_function_check_memory(pipeline->function, err))
        return false;
    if (pipeline->max_threads > device->max_threads_per_threadgroup)
        return tbc_fail(err, TBC_ERROR_LIMIT,
                        "kernel '%s' asks for up to %u threads in a threadgroup but Metal allows %u", name,
                        pipeline->max_threads, device->max_threads_per_threadgroup);
    return pipeline->word_count <= TBC_MAX_ARGUMENT_WORDS ||
           tbc_fail(err, TBC_ERROR_LIMIT, "kernel '%s' has too many arguments; move some into an argument buffer",
                    name);
}

// Either is 0 when it is not given.
static uint32_t thread_limit(uint32_t own, uint32_t asked)
{
    if (own && asked)
        return TBC_MIN(own, asked);
    return own ? own : asked ? asked : TBC_MAX_GROUP_THREADS;
}

tbc_compute_pipeline *tbc_compute_pipeline_create_sized(tbc_device *device, const tbc_compute_pipeline_desc *given,
                                                        size_t given_size, tbc_error **err)
{
    tbc_compute_pipeline_desc desc;
    if (!tbc_require(device, "the pipeline's device", err) ||
        !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_function *function =
        desc.function ? tbc_retain(desc.function) : tbc_function_create(desc.library, desc.name, desc.constants, err);
    tbc_compute_pipeline *pipeline =
        function ? tbc_object_create(sizeof *pipeline, desc.label ? desc.label : function->object.label, destroy, err)
                 : NULL;
    if (!pipeline) {
        tbc_release(function);
        return NULL;
    }
    pthread_mutex_init(&pipeline->lock, NULL);
    pipeline->device = tbc_retain(device);
    pipeline->function = function;
    pipeline->generic = desc.generic || tbc_setting_number("TOMBAC_GENERIC", 0) > 0;
    pipeline->word_count = tbc_argument_word(function->reflection, function->reflection->argument_count);
    pipeline->max_threads = thread_limit(function->reflection->max_threads, desc.max_threads_per_threadgroup);
    return tbc_object_finish(pipeline, check_limits(pipeline, err));
}

TBC_DEFINE_REFERENCES(tbc_compute_pipeline)

bool tbc_compute_pipeline_compile(tbc_compute_pipeline *pipeline, tbc_error **err)
{
    if (!tbc_require(pipeline, "the pipeline", err))
        return false;
    tbc_variant generic = tbc_variant_generic(pipeline->device);
    return tbc_pipeline_code(pipeline, &generic, &generic, err) != NULL;
}

tbc_device *tbc_compute_pipeline_device(const tbc_compute_pipeline *pipeline)
{
    return pipeline ? pipeline->device : NULL;
}

tbc_function *tbc_compute_pipeline_function(const tbc_compute_pipeline *pipeline)
{
    return pipeline ? pipeline->function : NULL;
}

const tbc_reflection *tbc_compute_pipeline_reflection(const tbc_compute_pipeline *pipeline)
{
    return pipeline ? pipeline->function->reflection : NULL;
}

uint32_t tbc_compute_pipeline_max_threads(const tbc_compute_pipeline *pipeline)
{
    return pipeline ? pipeline->max_threads : 0;
}

uint32_t tbc_compute_pipeline_simd_width(const tbc_compute_pipeline *pipeline)
{
    return pipeline ? pipeline->device->info.simd_width : 0;
}

// The power of two that covers `threads`, or the largest within `room`.
static size_t side(size_t threads, size_t room)
{
    size_t length = 1;
    while (length < threads && 2 * length <= room)
        length *= 2;
    return length;
}

// The same on every device, so that a kernel that looks at its threadgroup gives the same result on all.
tbc_size tbc_compute_pipeline_group_size(const tbc_compute_pipeline *pipeline, tbc_size threads)
{
    size_t room = pipeline ? TBC_MIN(pipeline->max_threads, DEFAULT_GROUP_THREADS) : 1;
    size_t row = side(threads.width, TBC_MIN(room, TBC_SIMD_WIDTH));
    size_t height = side(threads.height, room / row), depth = side(threads.depth, room / row / height);
    return (tbc_size){side(threads.width, room / height / depth), height, depth};
}
