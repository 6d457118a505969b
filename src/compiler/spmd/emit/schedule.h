// The order in which a SIMD-group visits blocks when its lanes part ways: always the first block at which lanes wait.
// Which blocks may have lanes waiting is worked out here, so that a branch that all lanes take together stays a branch.
#ifndef TBC_COMPILER_SPMD_SCHEDULE_H
#define TBC_COMPILER_SPMD_SCHEDULE_H

#include "compiler/spmd/shape/shape.h"

typedef struct tbc_visit {
    const tbc_block *same_lanes_as; // A dominator, or NULL when the block gathers its own mask from its edges.
    const tbc_block *skip_to;       // Where to go if no lane is here; NULL when the block runs regardless.
    const tbc_block *next[2];       // Where to go after each edge; the same for both if they diverge. NULL to return.
} tbc_visit;

tbc_visit *tbc_schedule(tbc_shapes *shapes); // By block index.

#endif
