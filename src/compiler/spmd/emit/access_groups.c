// Finds the accesses in a block whose addresses differ by constants, and that nothing keeps from happening together.
#include <stdlib.h>
#include <string.h>

#include "compiler/spmd/emit/access.h"

enum { MOST_TERMS = 12, FARTHEST_NEIGHBOUR = 256, DEEPEST = 12 };

// How a narrow value enters an address. A sum may be taken apart only if it cannot wrap in that sense.
typedef enum widening { WHOLE, SIGNED, UNSIGNED, NOT_NEGATIVE, SMALL_INDEX } widening;

typedef struct term {
    LLVMValueRef value;
    uint64_t factor, is_unsigned;
} term;

typedef struct address {
    term terms[MOST_TERMS];
    size_t count;
    uint64_t constant;
} address;

typedef struct open_group {
    tbc_access_group *group;
    address address;
    tbc_memory memory;
} open_group;

typedef TBC_LIST(open_group) open_groups;

static bool is_exact(LLVMValueRef value, widening how)
{
    if (how == WHOLE || how == SMALL_INDEX || LLVMGetInstructionOpcode(value) == LLVMOr)
        return true;
    return (how != UNSIGNED && LLVMGetNSW(value)) || (how != SIGNED && LLVMGetNUW(value));
}

static void add_terms(address *sum, LLVMValueRef value, uint64_t factor, widening how, unsigned depth)
{
    if (LLVMIsAConstantInt(value)) {
        sum->constant +=
            factor * (how == UNSIGNED ? LLVMConstIntGetZExtValue(value) : (uint64_t)LLVMConstIntGetSExtValue(value));
        return;
    }
    tbc_operation operation = LLVMIsAInstruction(value) && depth < DEEPEST ? tbc_operation_of(value) : TBC_OP_OTHER;
    LLVMValueRef left = operation ? LLVMGetOperand(value, 0) : NULL;
    bool is_sum = operation == TBC_OP_ADD && is_exact(value, how);
    bool is_multiple = (operation == TBC_OP_MUL || operation == TBC_OP_SHL) && is_exact(value, how) &&
                       LLVMIsAConstantInt(LLVMGetOperand(value, 1)) &&
                       LLVMConstIntGetSExtValue(LLVMGetOperand(value, 1)) > 0;
    widening inner =
        how == NOT_NEGATIVE && (is_sum || is_multiple) && LLVMGetInstructionOpcode(value) != LLVMOr && LLVMGetNSW(value)
            ? SIGNED
            : how;
    if (operation == TBC_OP_STEP || is_sum) {
        add_terms(sum, left, factor, inner, depth + 1);
        add_terms(sum, LLVMGetOperand(value, 1), is_sum ? factor : factor * (uint64_t)tbc_step_stride(value), inner,
                  depth + 1);
    } else if (is_multiple) {
        uint64_t number = LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
        add_terms(sum, left, operation == TBC_OP_SHL ? factor << (number & 63) : factor * number, inner, depth + 1);
    } else if (tbc_calls(value, TBC_CPU_INDEX)) {
        add_terms(sum, left, factor, SMALL_INDEX, depth + 1);
    } else if (operation == TBC_OP_ZEXT) {
        add_terms(sum, left, factor, LLVMGetNNeg(value) ? NOT_NEGATIVE : UNSIGNED, depth + 1);
    } else if (operation == TBC_OP_SEXT && how != UNSIGNED) {
        add_terms(sum, left, factor, SIGNED, depth + 1);
    } else if (operation == TBC_OP_COPY && LLVMIsACastInst(value)) {
        add_terms(sum, left, factor, how, depth + 1);
    } else if (sum->count++ < MOST_TERMS) {
        sum->terms[sum->count - 1] = (term){value, factor, how == UNSIGNED};
    }
}

static int compare_terms(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(term));
}

static address address_of(LLVMValueRef pointer)
{
    address sum = {0};
    add_terms(&sum, pointer, 1, WHOLE, 0);
    if (sum.count > MOST_TERMS)
        return (address){.terms = {{pointer, 1, false}}, .count = 1};
    qsort(sum.terms, sum.count, sizeof(term), compare_terms);
    return sum;
}

tbc_memory tbc_memory_of(LLVMValueRef pointer)
{
    while (!tbc_space_of(pointer) && (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer)))
        pointer = LLVMGetOperand(pointer, 0);
    unsigned space = tbc_space_of(pointer);
    if (space)
        return space == TBC_IR_THREADGROUP ? TBC_MEMORY_THREADGROUP : TBC_MEMORY_DEVICE;
    return tbc_calls(pointer, TBC_CPU_PRIVATE) ? TBC_MEMORY_PRIVATE : TBC_MEMORY_ANY;
}

static bool may_overlap(tbc_memory a, tbc_memory b)
{
    return a == b || a == TBC_MEMORY_ANY || b == TBC_MEMORY_ANY;
}

static bool try_to_join(open_group *open, LLVMValueRef access, const address *at)
{
    tbc_access_group *group = open->group;
    int64_t place = (int64_t)(at->constant - open->address.constant);
    unsigned bytes = tbc_element_bytes(tbc_accessed_type(access));
    if (LLVMGetInstructionOpcode(access) != LLVMGetInstructionOpcode(group->leader) || group->count == TBC_MOST_WORDS ||
        bytes != tbc_element_bytes(tbc_accessed_type(group->leader)) || place % bytes || place < -FARTHEST_NEIGHBOUR ||
        place > FARTHEST_NEIGHBOUR || memcmp(at->terms, open->address.terms, sizeof at->terms) != 0)
        return false;
    group->members[group->count] = access;
    group->places[group->count++] = place;
    if (LLVMIsAStoreInst(access))
        group->leader = access;
    return true;
}

// Rows that are contiguous, or one address, are best accessed as they are.
static bool gains_from_neighbours(tbc_emitter *e, LLVMValueRef access)
{
    const tbc_shape *shape = tbc_shape_in(e, tbc_accessed_pointer(access));
    unsigned bytes = tbc_element_bytes(tbc_accessed_type(access));
    return !(bytes & (bytes - 1)) && bytes <= 8 && tbc_shape_row_with_step(shape, bytes) < 8 &&
           tbc_shape_row_with_step(shape, 0) < 16;
}

// Loads move up to the first of their group, and stores down to the last. So an access closes the groups of loads that
// it could write to, and the groups of stores that it could touch.
static void visit(tbc_emitter *e, open_groups *groups, LLVMValueRef access)
{
    open_group own = {.address = address_of(tbc_accessed_pointer(access)),
                      .memory = tbc_memory_of(tbc_accessed_pointer(access))};
    bool joins = gains_from_neighbours(e, access), is_store = LLVMIsAStoreInst(access) != NULL;
    size_t kept = 0;
    TBC_EACH (open, *groups) {
        bool joined = joins && !own.group && try_to_join(open, access, &own.address);
        own.group = joined ? open->group : own.group;
        bool conflicts = may_overlap(open->memory, own.memory) && !tbc_is_invariant(access) &&
                         (is_store || LLVMIsAStoreInst(open->group->leader));
        if (joined || !conflicts)
            groups->items[kept++] = *open;
    }
    groups->count = kept;
    if (!own.group) {
        own.group = TBC_NEW(tbc_access_group, 1);
        *own.group = (tbc_access_group){.leader = access, .count = 1, .members = {access}};
        if (joins)
            TBC_PUSH(*groups, own);
    }
    tbc_map_put(&e->access_groups, access, own.group);
}

static bool orders_memory(LLVMValueRef instruction)
{
    if (LLVMIsACallInst(instruction))
        return !tbc_calls_prefix(instruction, "llvm.") && !tbc_calls(instruction, TBC_CPU_INDEX) &&
               !tbc_calls(instruction, TBC_CPU_FROM_HALF) && !tbc_calls(instruction, TBC_CPU_TO_HALF) &&
               !tbc_calls_prefix(instruction, "__tbc_fast_") && !tbc_calls(instruction, "__tbc_simd_shuffle");
    return tbc_is_load_or_store(instruction) || tbc_is_atomic_update(instruction) || LLVMIsAFenceInst(instruction);
}

void tbc_group_accesses(tbc_emitter *e, const tbc_block *block)
{
    open_groups groups = {0};
    TBC_EACH_INSTRUCTION (instruction, block->ref) {
        if (tbc_is_plain_access(instruction))
            visit(e, &groups, instruction);
        else if (orders_memory(instruction))
            groups.count = 0;
    }
}
