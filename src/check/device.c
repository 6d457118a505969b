// A checked device: the CPU's back end, with instrumented code and a record of every live resource.
#include <stdlib.h>
#include <string.h>

#include "check/watch.h"
#include "cpu/module.h"
#include "runtime/backend.h"
#include "runtime/devices.h"
#include "runtime/object.h"
#include "runtime/settings.h"
#include "runtime/variants.h"

static void close_device(tbc_device *device)
{
    tbc_checker *checker = device->state;
    pthread_mutex_destroy(&checker->lock);
    json_decref(checker->baseline);
    free(checker->report);
    tbc_findings_release(checker->findings);
    tbc_text_free(&checker->regions);
    free(checker);
}

static bool read_settings(tbc_checker *checker, tbc_error **err)
{
    const char *mode = tbc_setting("TOMBAC_CHECK"), *ignored = tbc_setting("TOMBAC_CHECK_IGNORE");
    const char *baseline = tbc_setting("TOMBAC_CHECK_BASELINE"), *report = tbc_setting("TOMBAC_CHECK_REPORT");
    checker->report = report ? strdup(report) : NULL;
    if (report && !checker->report)
        return tbc_fail_memory(err);
    checker->desc = (tbc_check_desc){.print = true, .fail = true, .strict = mode && strcmp(mode, "strict") == 0};
    return (!ignored || tbc_finding_kinds_parse(ignored, &checker->desc.ignored, err)) &&
           (!baseline || tbc_baseline_load(checker, baseline, err)) && tbc_checker_write_report(checker, err);
}

static bool open_device(tbc_device *device, tbc_error **err)
{
    if (!tbc_cpu_backend.open(device, err))
        return false;
    tbc_checker *checker = calloc(1, sizeof *checker);
    if (!checker)
        return tbc_fail_memory(err);
    device->state = checker;
    pthread_mutex_init(&checker->lock, NULL);
    checker->baseline = json_array();
    bool ok = read_settings(checker, err);
    if (!ok)
        close_device(device);
    return ok;
}

static const tbc_buffer *buffer_of(const tbc_memory *memory)
{
    return (const void *)((const char *)memory - offsetof(tbc_buffer, memory));
}

static bool memory_create(tbc_device *device, tbc_memory *memory, tbc_error **err)
{
    if (!tbc_cpu_backend.memory_create(device, memory, err))
        return false;
    if (tbc_regions_add(device->state,
                        (tbc_region_entry){TBC_OBJECT_BUFFER, memory->address, memory->length, buffer_of(memory)}, err))
        return true;
    tbc_cpu_backend.memory_destroy(device, memory);
    return false;
}

static void memory_destroy(tbc_device *device, tbc_memory *memory)
{
    tbc_regions_remove(device->state, buffer_of(memory));
    tbc_cpu_backend.memory_destroy(device, memory);
}

static bool texture_create(tbc_texture *texture, tbc_error **err)
{
    tbc_checker *checker = texture->device->state;
    const tbc_memory *memory = &texture->memory->memory;
    return tbc_cpu_backend.texture_create(texture, err) &&
           tbc_regions_add(checker, (tbc_region_entry){TBC_OBJECT_TEXTURE, memory->address, memory->length, texture},
                           err) &&
           tbc_regions_add(
               checker, (tbc_region_entry){TBC_OBJECT_RECORD, texture->record_address, sizeof texture->record, texture},
               err);
}

static void texture_destroy(tbc_texture *texture)
{
    tbc_regions_remove(texture->device->state, texture);
}

static bool sampler_create(tbc_sampler *sampler, tbc_error **err)
{
    return tbc_cpu_backend.sampler_create(sampler, err) &&
           tbc_regions_add(
               sampler->device->state,
               (tbc_region_entry){TBC_OBJECT_RECORD, sampler->record_address, sizeof sampler->record, sampler}, err);
}

static void sampler_destroy(tbc_sampler *sampler)
{
    tbc_regions_remove(sampler->device->state, sampler);
}

static void code_unload(tbc_device *device, tbc_code *code)
{
    tbc_plan_free(((tbc_module *)code->state)->plan);
    tbc_cpu_backend.code_unload(device, code);
}

static bool code_load(tbc_device *device, tbc_code *code, const char *bytes, size_t size, tbc_error **err)
{
    if (!code->variant.checked)
        return tbc_cpu_backend.code_load(device, code, bytes, size, err);
    tbc_bundle bundle = {0};
    if (!tbc_bundle_decode(&bundle, bytes, size, "a checked kernel", err))
        return false;
    tbc_plan *plan = tbc_plan_create(bundle.json, err);
    const tbc_part *part = tbc_bundle_find(&bundle, "code");
    bool ok = plan && tbc_cpu_backend.code_load(device, code, part->bytes, part->size, err);
    if (ok)
        ((tbc_module *)code->state)->plan = plan;
    else
        tbc_plan_free(plan);
    tbc_bundle_free(&bundle);
    return ok;
}

// Threadgroups stay as the user cut them, and one variant serves every size.
static bool prepare(tbc_dispatch *dispatch, tbc_variant *wanted, tbc_error **err)
{
    tbc_variant generic = tbc_variant_generic(dispatch->pipeline->device);
    generic.checked = wanted->checked = true;
    dispatch->code = tbc_pipeline_code(dispatch->pipeline, wanted, &generic, err);
    return dispatch->code != NULL;
}

// Only the compiler has the text of the kernel's line.
static void binding_refused(const tbc_dispatch *dispatch, const tbc_error *error)
{
    const tbc_function *function = dispatch->pipeline->function;
    tbc_diagnostic place = {.file = function->reflection->file,
                            .line = function->reflection->line,
                            .message = tbc_error_message(error),
                            .source_line = ""};
    tbc_arena arena = {0};
    tbc_dispatch unbound = *dispatch;
    tbc_variant generic = tbc_variant_generic(dispatch->pipeline->device);
    if (!function->is_joined && prepare(&unbound, &generic, NULL)) {
        const tbc_plan *plan = ((const tbc_module *)unbound.code->state)->plan;
        tbc_plan_locate(plan, plan->sites[0].place, &place, &arena);
    }
    tbc_finding finding = {.kind = TBC_FINDING_BINDING,
                           .diagnostic = &place,
                           .kernel = function->object.label,
                           .count = 1,
                           .cure = "bind what the kernel's signature asks for; the dispatch did not run"};
    tbc_checker_add(dispatch->pipeline->device->state, &finding, NULL, NULL);
    tbc_arena_free(&arena);
}

static bool submit(tbc_device *device, void *stream, tbc_batch *batch, tbc_error **err)
{
    (void)stream;
    return tbc_watch_batch(device->state, batch, err);
}

static tbc_backend backend;

static void derive_backend(void)
{
    backend = tbc_cpu_backend;
    backend.open = open_device;
    backend.close = close_device;
    backend.memory_create = memory_create;
    backend.memory_destroy = memory_destroy;
    backend.texture_create = texture_create;
    backend.texture_destroy = texture_destroy;
    backend.sampler_create = sampler_create;
    backend.sampler_destroy = sampler_destroy;
    backend.code_load = code_load;
    backend.code_unload = code_unload;
    backend.prepare = prepare;
    backend.binding_refused = binding_refused;
    backend.submit = submit;
}

const tbc_backend *tbc_check_backend(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_backend);
    return &backend;
}

bool tbc_device_checks(const tbc_device *device)
{
    return device->backend == &backend;
}

tbc_device *tbc_device_open_checked_sized(const tbc_check_desc *given, size_t given_size, tbc_error **err)
{
    tbc_check_desc desc;
    tbc_device *device = tbc_desc_read(&desc, sizeof desc, given, given_size, err)
                             ? tbc_device_create(tbc_check_backend(), 0, "cpu", err)
                             : NULL;
    if (!device)
        return NULL;
    tbc_checker *checker = device->state;
    desc.ignored |= checker->desc.ignored;
    checker->desc = desc;
    checker->desc.baseline = NULL;
    return tbc_object_finish(device, !desc.baseline || tbc_baseline_load(checker, desc.baseline, err));
}
