// The axes of an array, the slowest first.
#ifndef TBC_BIND_SHAPE_H
#define TBC_BIND_SHAPE_H

#include "base/text.h"
#include "tombac/reflection.h"

enum { TBC_MAX_RANK = 40 };

typedef struct tbc_shape {
    size_t rank, axes[TBC_MAX_RANK];
} tbc_shape;

void tbc_shape_append(tbc_shape *shape, size_t axis); // At the highest rank, merges it with the last axis.
void tbc_shape_append_element(tbc_shape *shape, const tbc_type *type); // Its arrays', columns' and lanes' axes.
size_t tbc_shape_count(const tbc_shape *shape);                        // SIZE_MAX when it overflows.
void tbc_shape_describe(const tbc_shape *shape, tbc_text *out);

#endif
