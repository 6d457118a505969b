// The CPU as a back end. Its memory is the host's, so records stay where they are and streams hold nothing.
#include <stdio.h>

#include "cpu/blit.h"
#include "cpu/execute.h"
#include "cpu/machine.h"
#include "cpu/memory.h"
#include "cpu/module.h"
#include "cpu/variant.h"
#include "runtime/backend.h"
#include "runtime/variants.h"

static size_t count(tbc_error **err)
{
    (void)err;
    return 1;
}

static bool open_device(tbc_device *device, tbc_error **err)
{
    const char *target = tbc_machine_target(err);
    if (!target)
        return false;
    snprintf(device->target, sizeof device->target, "%s", target);
    tbc_machine_name(device->name, sizeof device->name);
    device->info.unified_memory = true;
    device->info.cores = tbc_pool_threads();
    device->info.max_buffer_length = device->info.memory_size = tbc_machine_memory();
    return true;
}

static bool memory_create(tbc_device *device, tbc_memory *memory, tbc_error **err)
{
    (void)device;
    void *bytes = !memory->wrapped ? tbc_cpu_allocate(memory->length)
                  : memory->host   ? memory->host
                                   : tbc_pointer(memory->address);
    memory->host = memory->storage == TBC_STORAGE_PRIVATE ? NULL : bytes;
    memory->address = (uintptr_t)bytes;
    return bytes || tbc_fail(err, TBC_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes on the CPU: out of memory",
                             memory->length);
}

static void memory_destroy(tbc_device *device, tbc_memory *memory)
{
    (void)device;
    if (!memory->wrapped)
        tbc_cpu_free(tbc_pointer(memory->address), memory->length);
}

static bool copy_now(tbc_device *device, const tbc_copy *copy, tbc_error **err)
{
    (void)device, (void)err;
    tbc_blit_copy_now(copy);
    return true;
}

static bool texture_create(tbc_texture *texture, tbc_error **err)
{
    (void)err;
    texture->record_address = (uintptr_t)&texture->record;
    return true;
}

static bool sampler_create(tbc_sampler *sampler, tbc_error **err)
{
    (void)err;
    sampler->record_address = (uintptr_t)&sampler->record;
    return true;
}

static bool code_load(tbc_device *device, tbc_code *code, const char *bytes, size_t size, tbc_error **err)
{
    (void)device;
    code->state = tbc_module_load(bytes, size, err);
    return code->state != NULL;
}

static void code_unload(tbc_device *device, tbc_code *code)
{
    (void)device;
    tbc_module_unload(code->state);
}

static bool prepare(tbc_dispatch *dispatch, tbc_variant *wanted, tbc_error **err)
{
    tbc_compute_pipeline *pipeline = dispatch->pipeline;
    tbc_variant generic = tbc_variant_generic(pipeline->device);
    tbc_cpu_choose_variant(&pipeline->function->traits, pipeline->device->info.cores, dispatch->block, wanted);
    wanted->small_buffers = tbc_cpu_buffers_are_small(pipeline->function->reflection, dispatch->block);
    dispatch->code = tbc_pipeline_code(pipeline, wanted, &generic, err);
    return dispatch->code != NULL;
}

static bool submit(tbc_device *device, void *stream, tbc_batch *batch, tbc_error **err)
{
    (void)device, (void)stream;
    return tbc_cpu_execute(batch, NULL, err);
}

const tbc_backend tbc_cpu_backend = {
    .name = "cpu",
    .execution_stack = TBC_WORKER_STACK,
    .count = count,
    .open = open_device,
    .memory_create = memory_create,
    .memory_destroy = memory_destroy,
    .copy_now = copy_now,
    .texture_create = texture_create,
    .sampler_create = sampler_create,
    .code_load = code_load,
    .code_unload = code_unload,
    .prepare = prepare,
    .submit = submit,
    .interrupt = tbc_guard_interrupt,
};
