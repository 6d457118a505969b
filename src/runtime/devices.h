// The kinds of device.
#ifndef TBC_RUNTIME_DEVICES_H
#define TBC_RUNTIME_DEVICES_H

#include "runtime/backend.h"

const tbc_backend *tbc_backend_at(size_t index); // The CPU first; NULL past the end.
const tbc_backend *tbc_check_backend(void);      // The CPU again, checked.
bool tbc_device_checks(const tbc_device *device);

// A device that no other call will return. `id` must outlive it.
tbc_device *tbc_device_create(const tbc_backend *backend, uint32_t ordinal, const char *id, tbc_error **err);

// Fails unless `owner`, the device of a `kind` of object, is `device`.
bool tbc_device_owns(const tbc_device *device, const tbc_device *owner, const char *kind, const void *object,
                     tbc_error **err);

#endif
