#include "runtime/object.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

void *tbc_object_create(size_t size, const char *label, void (*destroy)(void *object), tbc_error **err)
{
    size_t label_length = label ? strlen(label) : 0;
    tbc_object *object = calloc(1, size + label_length + 1);
    if (!object) {
        tbc_fail_memory(err);
        return NULL;
    }
    atomic_init(&object->references, 1);
    object->destroy = destroy;
    object->label = (char *)object + size;
    if (label)
        memcpy(object->label, label, label_length + 1);
    return object;
}

void *tbc_retain(void *object)
{
    if (object)
        atomic_fetch_add_explicit(&((tbc_object *)object)->references, 1, memory_order_relaxed);
    return object;
}

bool tbc_object_drop(void *object)
{
    return atomic_fetch_sub_explicit(&((tbc_object *)object)->references, 1, memory_order_acq_rel) == 1;
}

void tbc_object_free(void *object)
{
    if (((tbc_object *)object)->destroy)
        ((tbc_object *)object)->destroy(object);
    free(object);
}

void tbc_release(void *object)
{
    if (object && tbc_object_drop(object))
        tbc_object_free(object);
}

void *tbc_object_finish(void *object, bool ok)
{
    if (ok)
        return object;
    tbc_release(object);
    return NULL;
}

tbc_title tbc_object_title(const char *kind, const void *object)
{
    tbc_title title;
    const char *label = ((const tbc_object *)object)->label;
    snprintf(title.text, sizeof title.text, *label ? "%s '%.120s'" : "%s%s", kind, label);
    return title;
}

bool tbc_desc_read(void *desc, size_t size, const void *given, size_t given_size, tbc_error **err)
{
    memset(desc, 0, size);
    if (!given)
        return true;
    memcpy(desc, given, TBC_MIN(size, given_size));
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return tbc_fail(err, TBC_ERROR_UNSUPPORTED,
                            "a descriptor sets a field at byte %zu, but Tombac %s knows only its first %zu bytes; use "
                            "the release that the program was built with",
                            i, tbc_version(), size);
    return true;
}
