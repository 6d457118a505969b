#include "compiler/analysis/flow.h"

#include <stdlib.h>

#include "compiler/support/report.h"

typedef TBC_LIST(size_t) indices;

// A graph over numbers, so that one dominator algorithm serves both directions.
typedef struct graph {
    size_t count, root;
    indices *out, *in;
} graph;

#define NOWHERE SIZE_MAX

static graph make_graph(size_t count, size_t root)
{
    return (graph){count, root, TBC_NEW(indices, count), TBC_NEW(indices, count)};
}

static void connect(graph *g, size_t from, size_t to)
{
    TBC_PUSH(g->out[from], to);
    TBC_PUSH(g->in[to], from);
}

// Of two successors, the first comes first in the reverse of this order.
static indices post_order(const graph *g)
{
    indices order = {0}, stack = {0};
    size_t *visits = TBC_NEW(size_t, g->count);
    TBC_PUSH(stack, g->root);
    visits[g->root] = 1;
    while (stack.count) {
        size_t node = stack.items[stack.count - 1];
        if (visits[node] > g->out[node].count) {
            TBC_PUSH(order, node);
            stack.count--;
            continue;
        }
        size_t next = g->out[node].items[g->out[node].count - visits[node]++];
        if (!visits[next]) {
            visits[next] = 1;
            TBC_PUSH(stack, next);
        }
    }
    return order;
}

static size_t common_ancestor(const size_t *parent, const size_t *rank, size_t a, size_t b)
{
    while (a != b) {
        if (rank[a] < rank[b])
            a = parent[a];
        else
            b = parent[b];
    }
    return a;
}

static size_t *immediate_dominators(const graph *g)
{
    indices order = post_order(g);
    size_t *rank = TBC_NEW(size_t, g->count), *parent = TBC_NEW(size_t, g->count);
    for (size_t i = 0; i < g->count; i++)
        parent[i] = NOWHERE;
    for (size_t i = 0; i < order.count; i++)
        rank[order.items[i]] = i;
    parent[g->root] = g->root;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = order.count - 1; i-- > 0;) {
            size_t node = order.items[i], found = NOWHERE;
            TBC_EACH (from, g->in[node])
                if (parent[*from] != NOWHERE)
                    found = found == NOWHERE ? *from : common_ancestor(parent, rank, found, *from);
            changed |= parent[node] != found;
            parent[node] = found;
        }
    }
    return parent;
}

static graph forward_graph(const tbc_blocks *blocks)
{
    graph g = make_graph(blocks->count, 0);
    TBC_EACH (block, *blocks)
        TBC_EACH (next, (*block)->successors)
            connect(&g, (*block)->index, (*next)->index);
    return g;
}

static void number(tbc_blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        blocks->items[i]->index = i;
}

static tbc_block *discover(tbc_flow *flow, LLVMBasicBlockRef ref)
{
    tbc_block *block = tbc_flow_block(flow, ref);
    if (!block) {
        block = TBC_NEW(tbc_block, 1);
        *block = (tbc_block){.ref = ref, .index = flow->blocks.count};
        tbc_map_put(&flow->by_ref, ref, block);
        TBC_PUSH(flow->blocks, block);
    }
    return block;
}

// Leaves the blocks in reverse post-order.
static void find_blocks(tbc_flow *flow)
{
    discover(flow, LLVMGetEntryBasicBlock(flow->function));
    for (size_t i = 0; i < flow->blocks.count; i++) {
        tbc_block *block = flow->blocks.items[i];
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ref);
        for (unsigned k = 0; k < LLVMGetNumSuccessors(terminator); k++) {
            tbc_block *next = discover(flow, LLVMGetSuccessor(terminator, k));
            TBC_PUSH(block->successors, next);
            TBC_PUSH(next->predecessors, block);
        }
    }
    graph g = forward_graph(&flow->blocks);
    indices order = post_order(&g);
    tbc_blocks sorted = {0};
    for (size_t i = order.count; i-- > 0;)
        TBC_PUSH(sorted, flow->blocks.items[order.items[i]]);
    flow->blocks = sorted;
    number(&flow->blocks);
}

static tbc_loop *outermost(tbc_loop *loop)
{
    while (loop->parent)
        loop = loop->parent;
    return loop;
}

// Inner loops must have been found already. Until the blocks are sorted, only `first` is set.
static void find_loop(tbc_flow *flow, tbc_block *header)
{
    tbc_blocks work = {0};
    TBC_EACH (from, header->predecessors) {
        if ((*from)->index < header->index)
            continue;
        if (!tbc_dominates(header, *from))
            tbc_refuse(flow->function, "a loop with more than one entry is not supported");
        TBC_PUSH(work, *from);
    }
    if (!work.count)
        return;
    tbc_loop *loop = header->loop = TBC_NEW(tbc_loop, 1);
    loop->first = header->index;
    while (work.count) {
        tbc_block *block = work.items[--work.count];
        if (!block->loop) {
            block->loop = loop;
        } else {
            tbc_loop *inner = outermost(block->loop);
            if (inner == loop)
                continue;
            inner->parent = loop;
            block = flow->blocks.items[inner->first];
        }
        TBC_EACH (from, block->predecessors)
            TBC_PUSH(work, *from);
    }
}

static bool nests_in(const tbc_loop *inner, const tbc_loop *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

// A walk of the dominator tree in which a loop's exits count as its header's last children. So each loop is contiguous,
// and so is all that a block dominates inside its loop.
static void sort_blocks(tbc_flow *flow)
{
    tbc_blocks *children = TBC_NEW(tbc_blocks, flow->blocks.count), *exits = TBC_NEW(tbc_blocks, flow->blocks.count);
    for (size_t i = flow->blocks.count; i-- > 1;) {
        tbc_block *block = flow->blocks.items[i];
        tbc_blocks *list = &children[block->dominator->index];
        for (tbc_loop *left = block->dominator->loop; !nests_in(block->loop, left); left = left->parent)
            list = &exits[left->first];
        TBC_PUSH(*list, block);
    }
    tbc_blocks sorted = {0}, stack = {0};
    TBC_PUSH(stack, flow->blocks.items[0]);
    while (stack.count) {
        tbc_block *block = stack.items[--stack.count];
        TBC_PUSH(sorted, block);
        TBC_EACH (next, exits[block->index])
            TBC_PUSH(stack, *next);
        TBC_EACH (next, children[block->index])
            TBC_PUSH(stack, *next);
    }
    flow->blocks = sorted;
    number(&flow->blocks);
    TBC_EACH (block, flow->blocks) {
        for (tbc_loop *loop = (*block)->loop; loop; loop = loop->parent) {
            if (!loop->last)
                loop->first = (*block)->index;
            loop->last = (*block)->index;
        }
    }
}

// Threads meet only within one iteration of a loop. So a back edge stands for wherever the loop leads in the end.
static void connect_to_exits(graph *reversed, const tbc_flow *flow, const tbc_loop *loop, size_t latch)
{
    bool ends = false;
    for (size_t i = loop->first; i <= loop->last; i++) {
        TBC_EACH (next, flow->blocks.items[i]->successors) {
            if (!tbc_loop_contains(loop, *next)) {
                connect(reversed, (*next)->index, latch);
                ends = true;
            }
        }
    }
    if (!ends)
        connect(reversed, reversed->root, latch);
}

static void find_post_dominators(tbc_flow *flow)
{
    size_t end = flow->blocks.count;
    graph g = make_graph(end + 1, end);
    TBC_EACH (each, flow->blocks) {
        tbc_block *block = *each;
        TBC_EACH (next, block->successors) {
            if ((*next)->index > block->index)
                connect(&g, (*next)->index, block->index);
            else
                connect_to_exits(&g, flow, (*next)->loop, block->index);
        }
        if (!block->successors.count)
            connect(&g, end, block->index);
    }
    size_t *parent = immediate_dominators(&g);
    for (size_t i = 0; i < end; i++)
        flow->blocks.items[i]->post_dominator = parent[i] < end ? flow->blocks.items[parent[i]] : NULL;
}

tbc_flow *tbc_flow_analyse(LLVMValueRef function)
{
    tbc_flow *flow = TBC_NEW(tbc_flow, 1);
    flow->function = function;
    find_blocks(flow);
    graph g = forward_graph(&flow->blocks);
    size_t *parent = immediate_dominators(&g);
    for (size_t i = 1; i < flow->blocks.count; i++)
        flow->blocks.items[i]->dominator = flow->blocks.items[parent[i]];
    for (size_t i = flow->blocks.count; i-- > 0;)
        find_loop(flow, flow->blocks.items[i]);
    sort_blocks(flow);
    find_post_dominators(flow);
    return flow;
}

void tbc_flow_normalise(LLVMValueRef function)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    tbc_run_passes(module, "function(sccp,lower-switch)", NULL); // sccp deletes unreachable blocks.
    TBC_EACH_BLOCK (block, function) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        if (LLVMIsAUnreachableInst(terminator)) {
            LLVMBuildRetVoid(tbc_before(terminator));
            LLVMInstructionEraseFromParent(terminator);
        }
    }
    tbc_run_passes(module, "function(mergereturn,fix-irreducible,loop-simplify,break-crit-edges,loop-simplify,lcssa)",
                   NULL);
}

tbc_block *tbc_flow_block(const tbc_flow *flow, LLVMBasicBlockRef ref)
{
    return tbc_map_get(&flow->by_ref, ref);
}

tbc_block *tbc_flow_block_of(const tbc_flow *flow, LLVMValueRef instruction)
{
    return tbc_flow_block(flow, LLVMGetInstructionParent(instruction));
}

bool tbc_dominates(const tbc_block *a, const tbc_block *b)
{
    while (b && b->index > a->index)
        b = b->dominator;
    return a == b;
}

bool tbc_is_loop_header(const tbc_block *block)
{
    return block->loop && block->loop->first == block->index;
}

bool tbc_loop_contains(const tbc_loop *loop, const tbc_block *block)
{
    return !loop || (block && loop->first <= block->index && block->index <= loop->last);
}
