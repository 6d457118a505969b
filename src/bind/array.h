// Arrays in C order and the host's byte order, which is how all of this part sees them.
#ifndef TBC_BIND_ARRAY_H
#define TBC_BIND_ARRAY_H

#include "bind/transfer.h"
#include "tombac/bind.h"

// Bytes that are borrowed, owned, or all zero and not stored.
typedef struct tbc_block {
    unsigned char *bytes;
    size_t size;
    bool owned;
} tbc_block;

// All but the block lives in an arena.
typedef struct tbc_values {
    const char *dtype; // NULL for bytes with no type.
    tbc_layout layout;
    tbc_shape shape;
    tbc_block block;
} tbc_values;

bool tbc_block_allocate(tbc_block *block, size_t size, tbc_error **err); // Zeroed.
bool tbc_block_own(tbc_block *block, size_t size, tbc_error **err);      // Copies or grows it to at least `size`.
void tbc_block_free(tbc_block *block);

static inline size_t tbc_values_count(const tbc_values *values) // Numbers, not items.
{
    return values->block.size / values->layout.size * values->layout.value_count;
}

// `describe` leaves the block without bytes. `open` borrows the array's when it can.
bool tbc_values_describe(tbc_values *values, const tbc_array *array, tbc_arena *arena, tbc_error **err);
bool tbc_values_open(tbc_values *values, const tbc_array *array, tbc_arena *arena, tbc_error **err);

// Zeros that are not stored.
bool tbc_values_make(tbc_values *values, tbc_number number, const tbc_shape *shape, tbc_arena *arena, tbc_error **err);
bool tbc_values_convert(tbc_values *values, tbc_number number, const char *name, tbc_arena *arena, tbc_error **err);

// The reverse of `open`. Items that equal those of `unchanged`, unless that is NULL, are left as they are.
bool tbc_array_store(const tbc_array *array, const unsigned char *items, const unsigned char *unchanged,
                     tbc_error **err);

// Takes over the block, also when it fails.
tbc_array *tbc_array_create(const char *dtype, const tbc_shape *shape, tbc_block *block, tbc_error **err);

#endif
