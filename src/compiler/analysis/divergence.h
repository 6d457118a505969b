// Which values and branches can differ between threads that run together.
#ifndef TBC_COMPILER_DIVERGENCE_H
#define TBC_COMPILER_DIVERGENCE_H

#include "compiler/analysis/flow.h"

typedef enum tbc_variance {
    TBC_FOLLOWS_OPERANDS,
    TBC_FOLLOWS_BOTH_OPERANDS, // Varies only if its first two operands do.
    TBC_ALWAYS_UNIFORM,
    TBC_ALWAYS_VARYING,
} tbc_variance;

typedef tbc_variance tbc_variance_rule(LLVMValueRef instruction, const void *context);

// The rule for the lanes of one SIMD-group in a tbc_kernel, which is its context.
tbc_variance tbc_lane_variance(LLVMValueRef instruction, const void *kernel);

typedef struct tbc_divergence {
    const tbc_flow *flow;
    tbc_map varying;
    // By block index. A block lies in the region of each divergent branch that can reach it before the branch's
    // post-dominator. In no region, it runs with all the threads that entered the function.
    tbc_blocks *regions_of;
    bool *mixes_paths; // Threads may arrive together from different predecessors or iterations, so its phis vary.
} tbc_divergence;

// Needs a flow whose loops have one latch and whose values leave them through phis.
tbc_divergence *tbc_divergence_analyse(const tbc_flow *flow, tbc_variance_rule *rule, const void *context);

bool tbc_is_varying(const tbc_divergence *divergence, LLVMValueRef value);
bool tbc_branch_diverges(const tbc_divergence *divergence, const tbc_block *block);

// A dominator that is sure to have run with just the threads that reach `block`, or NULL.
tbc_block *tbc_same_threads_as(const tbc_divergence *divergence, const tbc_block *block);

#endif
