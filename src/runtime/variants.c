// Variants are built on the thread that first encodes them, and join a list that only grows, so readers need no lock.
#include "runtime/variants.h"

#include <stdlib.h>

#include "runtime/backend.h"
#include "runtime/cache.h"
#include "runtime/library.h"
#include "runtime/settings.h"
#include "runtime/trace.h"

enum { MAX_VARIANTS = 32 }; // Beyond this, a program that keeps changing its sizes stops waiting for the compiler.

static const tbc_code *find(const tbc_compute_pipeline *pipeline, const tbc_variant *variant)
{
    const tbc_code *code = atomic_load_explicit(&pipeline->codes, memory_order_acquire);
    while (code && memcmp(&code->variant, variant, sizeof *variant) != 0)
        code = code->next;
    return code;
}

// Fills an empty bundle, whose part "code" is what the device loads.
static bool assemble(tbc_device *device, const tbc_part *source, tbc_bundle *assembled, tbc_error **err)
{
    tbc_hash key =
        tbc_cache_key(device->assembler, device->target, tbc_hash_bytes(source->bytes, source->size).hex, NULL);
    if (tbc_cache_load(&key, assembled) && tbc_bundle_find(assembled, "code"))
        return true;
    tbc_bundle_free(assembled);
    tbc_text bytes = {0};
    bool ok = device->backend->code_assemble(device, source->bytes, source->size, &bytes, err);
    if (ok) {
        assembled->json = json_object();
        tbc_bundle_add(assembled, "code", bytes.data, bytes.size);
        tbc_cache_store(&key, assembled);
    }
    tbc_text_free(&bytes);
    return ok && (!assembled->arena.failed || tbc_fail_memory(err));
}

static bool load(tbc_compute_pipeline *pipeline, tbc_code *code, tbc_error **err)
{
    tbc_device *device = pipeline->device;
    tbc_bundle compiled = {0}, assembled = {0};
    if (!tbc_function_code(pipeline->function, &code->variant, &compiled, err))
        return false;
    double start = tbc_trace_clock();
    const tbc_part *part = tbc_bundle_find(&compiled, "code");
    if (device->backend->code_assemble)
        part = assemble(device, part, &assembled, err) ? tbc_bundle_find(&assembled, "code") : NULL;
    bool ok = part && device->backend->code_load(device, code, part->bytes, part->size, err);
    tbc_trace_host(start, "load code %s", pipeline->object.label);
    tbc_bundle_free(&compiled);
    tbc_bundle_free(&assembled);
    return ok;
}

// A failure is remembered only if `optional`; otherwise the next dispatch tries again and gets the error too.
static const tbc_code *build(tbc_compute_pipeline *pipeline, const tbc_variant *variant, bool optional, tbc_error **err)
{
    const tbc_code *known = find(pipeline, variant);
    if (known && (known->state || optional))
        return known->state ? known : NULL;
    tbc_code *code = calloc(1, sizeof *code);
    if (!code) {
        tbc_fail_memory(err);
        return NULL;
    }
    code->variant = *variant;
    bool ok = load(pipeline, code, err);
    if (!ok && !optional) {
        free(code);
        return NULL;
    }
    code->state = ok ? code->state : NULL;
    code->next = pipeline->codes;
    atomic_store_explicit(&pipeline->codes, code, memory_order_release);
    size_t count = 0;
    for (const tbc_code *each = code; each; each = each->next)
        count++;
    if (count >= MAX_VARIANTS)
        pipeline->generic = true;
    return ok ? code : NULL;
}

static const tbc_code *choose(tbc_compute_pipeline *pipeline, const tbc_variant *wanted, const tbc_variant *needed,
                              tbc_error **err)
{
    if (pipeline->generic || memcmp(wanted, needed, sizeof *wanted) == 0)
        return build(pipeline, needed, false, err);
    if (tbc_setting("TOMBAC_NO_FALLBACK"))
        return build(pipeline, wanted, false, err);
    tbc_error *reason = NULL;
    const tbc_code *code = build(pipeline, wanted, true, &reason);
    if (tbc_error_get_code(reason) == TBC_ERROR_COMPILER) // Missing, or slow enough not to be asked again.
        pipeline->generic = true;
    tbc_error_release(reason);
    return code ? code : build(pipeline, needed, false, err);
}

const tbc_code *tbc_pipeline_code(tbc_compute_pipeline *pipeline, const tbc_variant *wanted, const tbc_variant *needed,
                                  tbc_error **err)
{
    if (*pipeline->built_ahead.target && tbc_variant_serves(&pipeline->built_ahead, wanted))
        wanted = &pipeline->built_ahead;
    const tbc_code *code = find(pipeline, wanted);
    if (code ? !code->state : pipeline->generic)
        code = find(pipeline, needed);
    if (code && code->state)
        return code;
    pthread_mutex_lock(&pipeline->lock);
    code = choose(pipeline, wanted, needed, err);
    pthread_mutex_unlock(&pipeline->lock);
    return code;
}

void tbc_pipeline_unload(tbc_compute_pipeline *pipeline)
{
    for (tbc_code *code = pipeline->codes, *next; code; code = next) {
        next = code->next;
        if (code->state)
            pipeline->device->backend->code_unload(pipeline->device, code);
        free(code);
    }
}
