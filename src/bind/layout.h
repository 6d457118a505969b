// Where the numbers lie in one item of an array or one element of a buffer, and copying by value between two such.
#ifndef TBC_BIND_LAYOUT_H
#define TBC_BIND_LAYOUT_H

#include "base/arena.h"
#include "base/numeric.h"
#include "base/text.h"

enum { TBC_MAX_RANK = 40 };

typedef struct tbc_shape {
    size_t rank, axes[TBC_MAX_RANK];
} tbc_shape;

// Numbers side by side.
typedef struct tbc_run {
    size_t offset, count;
    tbc_number number;
    bool swapped;
    const char *field; // In a structured dtype; else "".
} tbc_run;

typedef struct tbc_layout {
    tbc_run *runs; // In order, without padding.
    size_t run_count;
    size_t size, value_count;
    bool structured, swapped, opaque; // `opaque`: some of it is not numbers.
} tbc_layout;

// The next numbers of a sequence of items.
typedef struct tbc_cursor {
    const tbc_layout *layout;
    unsigned char *item;
    size_t run, done;
} tbc_cursor;

// Lack of memory shows in the arena.
void tbc_layout_add(tbc_layout *layout, tbc_run run, tbc_arena *arena);
tbc_layout tbc_layout_of_number(tbc_number number, tbc_arena *arena);
tbc_layout tbc_layout_of_type(const tbc_type *type, tbc_arena *arena); // `void` is one uchar.

bool tbc_layout_is_dense(const tbc_layout *layout); // One run fills it.

// What is left of a type without its arrays, whose lengths are appended to `shape` unless that is NULL.
const tbc_type *tbc_type_core(const tbc_type *type, tbc_shape *shape);
bool tbc_type_is_numeric(const tbc_type *type);
bool tbc_type_is_resource(const tbc_type *type); // A pointer, texture or sampler.
tbc_argument_kind tbc_type_argument_kind(const tbc_type *resource);

// Whether a member begins past the end of those before it, which a union's later ones do not. Moves `end` on.
bool tbc_member_follows(const tbc_member *member, size_t *end);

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

void tbc_shape_append(tbc_shape *shape, size_t axis); // At the highest rank, merges it with the last axis.
void tbc_shape_append_element(tbc_shape *shape, const tbc_type *type); // Its arrays', columns' and lanes' axes.
size_t tbc_shape_count(const tbc_shape *shape);                        // SIZE_MAX when it overflows.
void tbc_shape_describe(const tbc_shape *shape, tbc_text *out);

#endif
