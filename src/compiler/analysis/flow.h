// A function's blocks in execution order, with dominators and loops.
#ifndef TBC_COMPILER_FLOW_H
#define TBC_COMPILER_FLOW_H

#include "compiler/support/ir.h"

typedef struct tbc_block tbc_block;
typedef TBC_LIST(tbc_block *) tbc_blocks;

typedef struct tbc_loop {
    struct tbc_loop *parent;
    size_t first, last; // Its blocks are exactly these indices: the header first, a latch last.
} tbc_loop;

struct tbc_block {
    LLVMBasicBlockRef ref;
    size_t index;
    tbc_blocks predecessors, successors; // Successors are in the terminator's order.
    tbc_block *dominator;                // The immediate one; NULL for the entry.
    tbc_block *post_dominator; // Where its paths are sure to meet in the same iteration; NULL for the function's end.
    tbc_loop *loop;            // The innermost, or NULL.
};

typedef struct tbc_flow {
    LLVMValueRef function;
    tbc_blocks blocks; // Reachable ones. Only a loop's back edge leads to a lower index.
    tbc_map by_ref;
} tbc_flow;

// Leaves only `br` and `ret` as terminators, no unreachable block or critical edge, and reducible loops with one latch,
// whose values leave through phis. A function that ends has one `ret`.
void tbc_flow_normalise(LLVMValueRef function);

// The flow must be reducible.
tbc_flow *tbc_flow_analyse(LLVMValueRef function);

tbc_block *tbc_flow_block(const tbc_flow *flow, LLVMBasicBlockRef ref); // NULL when unreachable.
tbc_block *tbc_flow_block_of(const tbc_flow *flow, LLVMValueRef instruction);
bool tbc_dominates(const tbc_block *a, const tbc_block *b); // True for a == b.
bool tbc_is_loop_header(const tbc_block *block);

// NULL stands for the whole function as a loop, and for its end as a block.
bool tbc_loop_contains(const tbc_loop *loop, const tbc_block *block);

#endif
