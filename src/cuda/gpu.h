// What the files of the CUDA device share. Functions that take a tbc_gpu need its context entered; those that take a
// tbc_device or another of the API's objects are entries of tbc_backend, and enter it themselves.
#ifndef TBC_CUDA_GPU_H
#define TBC_CUDA_GPU_H

#include "cuda/driver.h"
#include "format/cuda_abi.h"
#include "runtime/backend.h"

enum {
    TBC_CUDA_PINNED_CLASSES = 12,
    TBC_CUDA_COUNTS_SEEN = 509,
    TBC_CUDA_RECORD_HEAD = offsetof(tbc_texture_record, levels) + sizeof(tbc_level_record),
};

typedef struct tbc_gpu {
    const char *id;
    int handle;
    cu_context *context; // The primary one, which other libraries in the process share.
    cu_stream *stream;   // For what happens outside command buffers.
    cu_pool *pool;       // NULL where the driver has none.
    unsigned multiprocessors, texture_alignment, pitch_alignment;
    atomic_uint batches_in_flight;
    atomic_bool fault_reported;
    atomic_bool gone; // The process is exiting or has forked, and pinned memory may no longer be there.
    _Atomic uint32_t (*counts_seen)[3]; // Pinned. The threadgroup counts of indirect dispatches, by a hash.

    pthread_mutex_t pinned_lock;
    struct tbc_cuda_pinned *free_pinned[TBC_CUDA_PINNED_CLASSES], *slabs, *retired;
    size_t retired_bytes;
    struct tbc_cuda_registration *registrations;

    pthread_mutex_t record_lock;
    _Atomic(struct tbc_cuda_shelf *) shelves;
    struct tbc_cuda_record *free_records;
} tbc_gpu;

typedef struct tbc_cuda_code {
    cu_module *module;
    cu_function *function;
    bool follows_addresses;
    atomic_uint_fast64_t occupancy; // The last launch's shape, and above it how many of its blocks run at once.
} tbc_cuda_code;

// What all the launches of a batch have in common.
typedef struct tbc_cuda_pass {
    tbc_gpu *gpu;
    cu_stream *stream;
    const char *bytes;         // tbc_batch.bytes,
    cu_address bytes_address;  // and their copy on the device, if any launch needs one.
    cu_address context, watch; // Of a tbc_kernel_context and a tbc_cuda_watch.
    cu_address counts;         // Room for three threadgroup counts.
    double timeout;
} tbc_cuda_pass;

// device.c
tbc_gpu *tbc_cuda_enter(const tbc_device *device);
void tbc_cuda_leave(void);
// True for success. Otherwise an error that says what could not be done, as in "cannot <format>".
bool tbc_cuda_check(const tbc_gpu *gpu, cu_result result, tbc_error **err, const char *format, ...) TBC_PRINTF(4);

// memory.c. Device memory is ready for use on `stream`, and must be idle or last used on the stream that frees it.
cu_result tbc_cuda_allocate(tbc_gpu *gpu, cu_address *address, size_t size, cu_stream *stream);
void tbc_cuda_free(tbc_gpu *gpu, cu_address address, cu_stream *stream);
bool tbc_cuda_memory_create(tbc_device *device, tbc_memory *memory, tbc_error **err);
void tbc_cuda_memory_destroy(tbc_device *device, tbc_memory *memory);

// pinned.c: host memory that the device reaches at the same address. It is not zeroed.
cu_result tbc_cuda_pin_new(tbc_gpu *gpu, void **memory, size_t size);
void tbc_cuda_pin_free(tbc_gpu *gpu, void *memory, size_t size);
void tbc_cuda_free_retired(tbc_gpu *gpu); // May wait for everything that runs on the device.
void tbc_cuda_free_all_pinned(tbc_gpu *gpu);

// blit.c
cu_result tbc_cuda_copy(tbc_gpu *gpu, const tbc_copy *copy, cu_stream *stream);
cu_result tbc_cuda_fill(const tbc_fill *fill, cu_stream *stream);
bool tbc_cuda_copy_now(tbc_device *device, const tbc_copy *copy, tbc_error **err);

// records.c
bool tbc_cuda_texture_create(tbc_texture *texture, tbc_error **err);
void tbc_cuda_texture_destroy(tbc_texture *texture);
bool tbc_cuda_sampler_create(tbc_sampler *sampler, tbc_error **err);
void tbc_cuda_sampler_destroy(tbc_sampler *sampler);
const void *tbc_cuda_record_at(tbc_gpu *gpu, cu_address address); // The host's copy, or NULL.
void tbc_cuda_free_all_records(tbc_gpu *gpu);

// code.c
bool tbc_cuda_assemble(tbc_device *device, const char *ptx, size_t size, tbc_text *cubin, tbc_error **err);
bool tbc_cuda_load(tbc_device *device, tbc_code *code, const char *cubin, size_t size, tbc_error **err);
void tbc_cuda_unload(tbc_device *device, tbc_code *code);

// overlap.c
bool tbc_cuda_is_inline(const tbc_dispatch *dispatch, uint32_t word); // It holds an offset into tbc_batch.bytes.
bool tbc_cuda_buffers_are_disjoint(const tbc_dispatch *dispatch);     // None that is written overlaps another.
bool tbc_cuda_may_write(const tbc_dispatch *dispatch, cu_address address, size_t size);

// prepare.c and launch.c
void tbc_cuda_choose_shape(const tbc_kernel_traits *traits, tbc_kernel_block *block, tbc_variant *variant);
bool tbc_cuda_prepare(tbc_dispatch *dispatch, tbc_variant *wanted, tbc_error **err);
bool tbc_cuda_needs_bytes_on_device(const tbc_dispatch *dispatch);
cu_result tbc_cuda_launch_dispatch(const tbc_cuda_pass *pass, tbc_dispatch *dispatch, uint32_t stop_code);

// stream.c
void *tbc_cuda_stream_create(tbc_device *device, tbc_error **err);
void tbc_cuda_stream_destroy(tbc_device *device, void *stream);
bool tbc_cuda_submit(tbc_device *device, void *stream, tbc_batch *batch, tbc_error **err);
bool tbc_cuda_finish(tbc_device *device, void *stream, tbc_batch *batch, tbc_error **err);

#endif
