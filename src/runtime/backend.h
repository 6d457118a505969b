// What a device implements. Shared code validates, fills in defaults, records commands, orders queues, holds event
// waits and runs handlers; a back end gets memory requests and finished lists. Any entry may be called from any thread,
// and at once from several, unless it says otherwise. Entries that would have nothing to close, destroy or stream are
// NULL.
#ifndef TBC_RUNTIME_BACKEND_H
#define TBC_RUNTIME_BACKEND_H

#include "runtime/commands.h"
#include "runtime/objects.h"

struct tbc_backend {
    const char *name; // "cpu", "cuda".
    // `submit` runs the commands to their end, on a thread with this much stack. 0 when it only starts them.
    size_t execution_stack;

    // How many devices there are. With none, it may say why in `err`. Starts the driver when first called.
    size_t (*count)(tbc_error **err);
    // Given `ordinal`, sets `state`, the three strings and `info`'s is_gpu, unified_memory, cores, max_buffer_length
    // and memory_size.
    bool (*open)(tbc_device *device, tbc_error **err);
    void (*close)(tbc_device *device);

    // Given `length`, `storage` and, for the caller's memory, `host` or `address` with `wrapped`, sets the rest. New
    // memory is zero and aligned to 256 bytes; a wrapped managed buffer gets the host's bytes from shared code.
    bool (*memory_create)(tbc_device *device, tbc_memory *memory, tbc_error **err);
    void (*memory_destroy)(tbc_device *device, tbc_memory *memory); // No work uses it any more.
    // Copies at once, without waiting for queues. The host's side is any memory.
    bool (*copy_now)(tbc_device *device, const tbc_copy *copy, tbc_error **err);

    // Put `record` where kernels can read it and set `record_address`. May complete `record` and set `state` first.
    bool (*texture_create)(tbc_texture *texture, tbc_error **err);
    void (*texture_destroy)(tbc_texture *texture);
    bool (*sampler_create)(tbc_sampler *sampler, tbc_error **err);
    void (*sampler_destroy)(tbc_sampler *sampler);

    // Optional. Turns the compiler's output into what `code_load` takes. Cached on disk under `assembler`.
    bool (*code_assemble)(tbc_device *device, const char *code, size_t size, tbc_text *assembled, tbc_error **err);
    // Sets `state`.
    bool (*code_load)(tbc_device *device, tbc_code *code, const char *bytes, size_t size, tbc_error **err);
    void (*code_unload)(tbc_device *device, tbc_code *code);

    // While a dispatch is encoded: sets `dispatch->code` through tbc_pipeline_code. `wanted` arrives with its target
    // and states. Where the kernel's traits allow, this may cut the block's grid into other threadgroups.
    bool (*prepare)(tbc_dispatch *dispatch, tbc_variant *wanted, tbc_error **err);
    // Optional. Hears why a dispatch's bindings were refused.
    void (*binding_refused)(const tbc_dispatch *dispatch, const tbc_error *error);

    // One stream for each queue.
    void *(*stream_create)(tbc_device *device, tbc_error **err);
    void (*stream_destroy)(tbc_device *device, void *stream);
    // Starts a batch, after the stream's earlier ones. Never called twice at once for one stream. After a failure,
    // `finish` is not called, so nothing that was started may still be running.
    bool (*submit)(tbc_device *device, void *stream, tbc_batch *batch, tbc_error **err);
    // Waits for a batch, enforcing its time-out, and sets its times. Called in the order of `submit`, one at a time,
    // but perhaps while a later `submit` runs. NULL when `submit` does it all.
    bool (*finish)(tbc_device *device, void *stream, tbc_batch *batch, tbc_error **err);
    // Optional. Makes a thread that is inside `submit` look at its batch's `cancelled`. Repeated until it has left.
    void (*interrupt)(pthread_t thread);
};

extern const tbc_backend tbc_cpu_backend;
extern const tbc_backend tbc_cuda_backend;

// Loaded code for `wanted`; or for `needed` when specialising is off, has failed, or has reached its cap. Both must be
// right for the dispatch. It lives as long as the pipeline. Takes no lock once the variant exists.
const tbc_code *tbc_pipeline_code(tbc_compute_pipeline *pipeline, const tbc_variant *wanted, const tbc_variant *needed,
                                  tbc_error **err);

#endif
