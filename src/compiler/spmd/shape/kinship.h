// A weaker kind of shape, for addresses such as `matrix + row_of_lane * stride + column_of_lane`: the lanes fall into
// families, wherever they lie, and within a family the value differs by constants. It holds when all lanes are active.
#ifndef TBC_COMPILER_SPMD_KINSHIP_H
#define TBC_COMPILER_SPMD_KINSHIP_H

#include "compiler/spmd/shape/shape.h"

// value[lane] = value[eldest[lane]] + offsets[lane]
typedef struct tbc_kinship {
    unsigned eldest[TBC_LANES]; // The first lane of the family.
    int64_t offsets[TBC_LANES];
} tbc_kinship;

const tbc_kinship *tbc_kinship_of(tbc_shapes *shapes, LLVMValueRef value);
tbc_kinship tbc_kinship_of_rows(unsigned row, const int64_t *offsets); // NULL stands for no offsets.
unsigned tbc_family_count(const tbc_kinship *kinship);

#endif
