// What all of the API's objects share: references, labels and sized descriptors.
#ifndef TBC_RUNTIME_OBJECT_H
#define TBC_RUNTIME_OBJECT_H

#include "runtime/objects.h"

// A zeroed object of `size` bytes with one reference. `destroy` must cope with one that is only partly made.
void *tbc_object_create(size_t size, const char *label, void (*destroy)(void *object), tbc_error **err);
void *tbc_retain(void *object);
void tbc_release(void *object);

// The two halves of tbc_release: the first says whether that was the last reference.
bool tbc_object_drop(void *object);
void tbc_object_free(void *object);

// Returns `object` if `ok`; otherwise releases it and returns NULL.
void *tbc_object_finish(void *object, bool ok);

// "buffer 'weights'", or just "buffer" without a label.
typedef struct tbc_title {
    char text[160];
} tbc_title;
tbc_title tbc_object_title(const char *kind, const void *object);

// Copies the caller's descriptor, which may be NULL, older or newer, into one of this release's.
bool tbc_desc_read(void *desc, size_t size, const void *given, size_t given_size, tbc_error **err);

// Fails when `pointer` is NULL.
static inline bool tbc_require(const void *pointer, const char *what, tbc_error **err)
{
    if (!pointer)
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s is NULL", what);
    return pointer != NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name, not an expression.
#define TBC_DEFINE_REFERENCES(type)                                                                                    \
    type *type##_retain(type *object)                                                                                  \
    {                                                                                                                  \
        return tbc_retain(object);                                                                                     \
    }                                                                                                                  \
    void type##_release(type *object)                                                                                  \
    {                                                                                                                  \
        tbc_release(object);                                                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
