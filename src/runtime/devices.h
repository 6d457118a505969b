// The kinds of device.
#ifndef TBC_RUNTIME_DEVICES_H
#define TBC_RUNTIME_DEVICES_H

#include "runtime/backend.h"

const tbc_backend *tbc_backend_at(size_t index); // The CPU first; NULL past the end.

// Fails unless `owner`, the device of a `kind` of object, is `device`.
bool tbc_device_owns(const tbc_device *device, const tbc_device *owner, const char *kind, const void *object,
                     tbc_error **err);

#endif
