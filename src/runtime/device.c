// Finding devices by name, and keeping one object for each.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "runtime/devices.h"
#include "runtime/object.h"
#include "runtime/process.h"
#include "runtime/settings.h"

enum { MAX_DEVICES = 64 };

typedef struct device_slot {
    const tbc_backend *backend;
    uint32_t ordinal;
    char id[32];
    tbc_device *device; // While it is open.
} device_slot;

// Back ends are asked in turn, and only as far as needed: opening the CPU never starts a driver.
static device_slot slots[MAX_DEVICES];
static size_t slot_count, backends_asked;
static device_slot checked = {.id = "cpu"}; // Serves every request under TOMBAC_CHECK.

const char *tbc_version(void)
{
    return TBC_VERSION;
}

static device_slot *slot_at(size_t index)
{
    while (index >= slot_count && tbc_backend_at(backends_asked)) {
        bool numbered = backends_asked > 0;
        const tbc_backend *backend = tbc_backend_at(backends_asked++);
        size_t count = backend->count(NULL);
        for (uint32_t ordinal = 0; ordinal < count && slot_count < MAX_DEVICES; ordinal++) {
            device_slot *slot = &slots[slot_count++];
            *slot = (device_slot){.backend = backend, .ordinal = ordinal};
            snprintf(slot->id, sizeof slot->id, numbered ? "%s:%u" : "%s", backend->name, ordinal);
        }
    }
    return index < slot_count ? &slots[index] : NULL;
}

const char *tbc_device_id(size_t index)
{
    tbc_lock(TBC_LOCK_DEVICES);
    const device_slot *slot = slot_at(index);
    tbc_unlock(TBC_LOCK_DEVICES);
    return slot ? slot->id : NULL;
}

size_t tbc_device_count(void)
{
    size_t count = 0;
    while (tbc_device_id(count))
        count++;
    return count;
}

static void fail_unknown(const char *id, tbc_error **err)
{
    tbc_error *reason = NULL;
    for (size_t i = 0; tbc_backend_at(i); i++)
        if (strncmp(id, tbc_backend_at(i)->name, strlen(tbc_backend_at(i)->name)) == 0)
            tbc_backend_at(i)->count(&reason);
    tbc_names names = {.wanted = reason ? NULL : id};
    for (size_t i = 0; slot_at(i); i++)
        tbc_names_offer(&names, slots[i].id);
    tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "there is no device '%s'%s%s", id, reason ? ": " : "",
                   tbc_error_message(reason));
    tbc_error_release(reason);
}

static void destroy(void *object)
{
    tbc_device *device = object;
    tbc_lock(TBC_LOCK_DEVICES);
    for (size_t i = 0; i < slot_count; i++)
        if (slots[i].device == device)
            slots[i].device = NULL;
    if (checked.device == device)
        checked.device = NULL;
    if (device->backend->close)
        device->backend->close(device);
    tbc_unlock(TBC_LOCK_DEVICES);
}

// The last reference may just have gone, on a thread that now waits for our lock.
static bool retain_if_alive(tbc_device *device)
{
    unsigned references = atomic_load(&device->object.references);
    while (references && !atomic_compare_exchange_weak(&device->object.references, &references, references + 1)) {
    }
    return references != 0;
}

tbc_device *tbc_device_create(const tbc_backend *backend, uint32_t ordinal, const char *id, tbc_error **err)
{
    tbc_device *device = tbc_object_create(sizeof *device, id, NULL, err);
    if (!device)
        return NULL;
    device->backend = backend;
    device->ordinal = ordinal;
    device->generation = tbc_process_generation();
    device->info = (tbc_device_info){
        .id = id,
        .name = device->name,
        .target = device->target,
        .simd_width = TBC_SIMD_WIDTH,
        .max_threads_per_threadgroup = TBC_MAX_GROUP_THREADS,
        .max_threadgroup_memory_length = TBC_MAX_THREADGROUP_BYTES,
    };
    if (!backend->open(device, err))
        return tbc_object_finish(device, false);
    device->object.destroy = destroy;
    return device;
}

static tbc_device *open_slot(device_slot *slot, tbc_error **err)
{
    if (!slot->device || !retain_if_alive(slot->device))
        slot->device = tbc_device_create(slot->backend, slot->ordinal, slot->id, err);
    return slot->device;
}

static tbc_device *open_named(const char *id, tbc_error **err)
{
    for (size_t i = 0; slot_at(i); i++)
        if (strcmp(id, slots[i].id) == 0 || strcmp(id, slots[i].backend->name) == 0)
            return open_slot(&slots[i], err);
    fail_unknown(id, err);
    return NULL;
}

static tbc_device *open_best(tbc_error **err)
{
    tbc_device *device = NULL;
    for (size_t i = 1; !device && slot_at(i); i++)
        device = open_slot(&slots[i], NULL);
    return device ? device : open_slot(slot_at(0), err);
}

tbc_device *tbc_device_open(const char *id, tbc_error **err)
{
    id = id && *id ? id : tbc_setting("TOMBAC_DEVICE");
    const char *checking = tbc_setting("TOMBAC_CHECK");
    tbc_lock(TBC_LOCK_DEVICES);
    checked.backend = checking && strcmp(checking, "0") != 0 ? tbc_check_backend() : NULL;
    tbc_device *device = checked.backend ? open_slot(&checked, err) : id ? open_named(id, err) : open_best(err);
    tbc_unlock(TBC_LOCK_DEVICES);
    return device;
}

TBC_DEFINE_REFERENCES(tbc_device)

const tbc_device_info *tbc_device_get_info(const tbc_device *device)
{
    return device ? &device->info : NULL;
}

size_t tbc_device_allocated_size(const tbc_device *device)
{
    return device ? atomic_load(&device->allocated) : 0;
}

bool tbc_device_owns(const tbc_device *device, const tbc_device *owner, const char *kind, const void *object,
                     tbc_error **err)
{
    return device == owner || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s belongs to device %s, not to %s",
                                       tbc_object_title(kind, object).text, owner->info.id, device->info.id);
}
