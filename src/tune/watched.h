// The resources that a tuner restores and compares.
#ifndef TBC_TUNE_WATCHED_H
#define TBC_TUNE_WATCHED_H

#include "tombac/bind.h"
#include "tune/snapshot.h"

// Start from a buffer with its scalar, or a texture, and `next`. Holds a reference to each of its objects.
typedef struct tbc_watched {
    struct tbc_watched *next;
    tbc_buffer *buffer, *saved_buffer;
    tbc_texture *texture, *saved_texture;
    tbc_scalar scalar;
    // The first trial's result. A buffer that has a snapshot gets the array only when a later result differs.
    tbc_snapshot snapshot;
    tbc_array *reference;
} tbc_watched;

// Each takes the whole list.
bool tbc_watched_save(tbc_watched *list, tbc_command_buffer *commands, tbc_error **err);
void tbc_watched_restore(const tbc_watched *list, tbc_command_buffer *commands);
void tbc_watched_free(tbc_watched *list);

// The first call takes the reference.
bool tbc_watched_check(tbc_watched *list, tbc_queue *queue, tbc_tolerance for_floats, tbc_error **err);

#endif
