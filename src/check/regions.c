// The live buffers, textures and records of a checked device.
#include "check/checker.h"

static size_t count_of(const tbc_checker *checker)
{
    return checker->regions.size / sizeof(tbc_region_entry);
}

bool tbc_regions_add(tbc_checker *checker, tbc_region_entry entry, tbc_error **err)
{
    pthread_mutex_lock(&checker->lock);
    tbc_text_append(&checker->regions, &entry, sizeof entry);
    bool added = !checker->regions.failed;
    pthread_mutex_unlock(&checker->lock);
    return added || tbc_fail_memory(err);
}

void tbc_regions_remove(tbc_checker *checker, const void *owner)
{
    pthread_mutex_lock(&checker->lock);
    tbc_region_entry *entries = (void *)checker->regions.data;
    for (size_t i = count_of(checker); i-- > 0;) {
        if (entries[i].owner == owner) {
            entries[i] = entries[count_of(checker) - 1];
            checker->regions.size -= sizeof *entries;
        }
    }
    pthread_mutex_unlock(&checker->lock);
}

bool tbc_regions_find(tbc_checker *checker, uint64_t address, tbc_object_kind preferred, tbc_region_entry *found)
{
    bool any = false;
    pthread_mutex_lock(&checker->lock);
    const tbc_region_entry *entries = (const void *)checker->regions.data;
    for (size_t i = 0; i < count_of(checker); i++) {
        if (address - entries[i].address < entries[i].size && (!any || entries[i].kind == preferred)) {
            *found = entries[i];
            any = true;
        }
    }
    pthread_mutex_unlock(&checker->lock);
    return any;
}
