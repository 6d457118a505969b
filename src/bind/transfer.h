// Copying numbers by value between two layouts.
#ifndef TBC_BIND_TRANSFER_H
#define TBC_BIND_TRANSFER_H

#include "bind/layout.h"

// The next numbers of a sequence of items.
typedef struct tbc_cursor {
    const tbc_layout *layout;
    unsigned char *item;
    size_t run, done;
} tbc_cursor;

static inline tbc_number tbc_cursor_number(const tbc_cursor *cursor)
{
    return cursor->layout->runs[cursor->run].number;
}
unsigned char *tbc_cursor_bytes(const tbc_cursor *cursor);
void tbc_cursor_advance(tbc_cursor *cursor, size_t count); // No further than its run's end, unless the layout is dense.

// Converts `count` values. `name` is for the message about one that does not fit.
bool tbc_layout_transfer(void *to, const tbc_layout *to_layout, const void *from, const tbc_layout *from_layout,
                         size_t count, const char *name, tbc_error **err);
bool tbc_fail_misfit(tbc_error **err, const char *name, size_t index, tbc_number from, long double value,
                     tbc_number to);

// `bytes` is where the bit-field starts. `name` is for the message about a value that does not fit.
bool tbc_bit_field_store(const tbc_member *field, unsigned char *bytes, long double value, const char *name,
                         tbc_error **err);

#endif
