// Buffers. Any thread may use one. As in Metal, nothing orders the host's accesses to its contents against a device's:
// wait for the command buffer first.
#ifndef TOMBAC_BUFFER_H
#define TOMBAC_BUFFER_H

#include "device.h"

typedef struct tbc_buffer tbc_buffer;

// On the CPU all three are the same memory, but their rules still hold.
typedef enum tbc_storage {
    TBC_STORAGE_SHARED = 0,  // Host memory that the device reaches.
    TBC_STORAGE_MANAGED = 1, // A copy on each side; see tbc_buffer_did_modify and tbc_blit_encoder_synchronize_buffer.
    TBC_STORAGE_PRIVATE = 2, // Device memory, which the host reaches through blits.
} tbc_storage;

typedef struct tbc_buffer_desc {
    size_t length; // Required.
    tbc_storage storage;
    const void *contents; // `length` bytes to copy in, whatever the storage. Default: zeros.
    // Instead of allocating, use the caller's memory, which must last until `deallocate` is called. `host_memory` makes
    // a shared buffer or the host side of a managed one, and needs no page alignment. `device_memory` is an address in
    // the device's own space (a CUdeviceptr of the primary context) and makes a private buffer.
    void *host_memory;
    uint64_t device_memory;
    void (*deallocate)(void *user); // Called once, on any thread, when the buffer is gone; not if creation fails.
    void *user;
    const char *label; // Names it in messages.
} tbc_buffer_desc;

TBC_API tbc_buffer *tbc_buffer_create_sized(tbc_device *device, const tbc_buffer_desc *desc, size_t desc_size,
                                            tbc_error **err);
static inline tbc_buffer *tbc_buffer_create(tbc_device *device, const tbc_buffer_desc *desc, tbc_error **err)
{
    return tbc_buffer_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_buffer *tbc_buffer_retain(tbc_buffer *buffer);
TBC_API void tbc_buffer_release(tbc_buffer *buffer);

TBC_API tbc_device *tbc_buffer_device(const tbc_buffer *buffer);
TBC_API const char *tbc_buffer_label(const tbc_buffer *buffer);
TBC_API size_t tbc_buffer_length(const tbc_buffer *buffer);
TBC_API tbc_storage tbc_buffer_storage(const tbc_buffer *buffer);
TBC_API void *tbc_buffer_contents(const tbc_buffer *buffer); // NULL for a private buffer.

// What a pointer inside an argument buffer holds. On CUDA it is also a CUdeviceptr.
TBC_API uint64_t tbc_buffer_gpu_address(const tbc_buffer *buffer);

// Brings the host's changes to a managed buffer over to the device. Other buffers need nothing, and get nothing.
TBC_API bool tbc_buffer_did_modify(tbc_buffer *buffer, size_t offset, size_t length, tbc_error **err);

// Copy at once, whatever the storage, without waiting for command buffers. For a managed buffer, `write` changes both
// copies and `read` reads the device's.
TBC_API bool tbc_buffer_write(tbc_buffer *buffer, size_t offset, const void *bytes, size_t length, tbc_error **err);
TBC_API bool tbc_buffer_read(const tbc_buffer *buffer, size_t offset, void *bytes, size_t length, tbc_error **err);

#endif
