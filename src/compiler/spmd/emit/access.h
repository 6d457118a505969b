// Loads and stores. Neighbours in a block, such as a vector's components, are emitted together, as a list of words.
#ifndef TBC_COMPILER_SPMD_ACCESS_H
#define TBC_COMPILER_SPMD_ACCESS_H

#include "compiler/spmd/emit/emit.h"
#include "compiler/spmd/shape/kinship.h"

enum { TBC_MOST_WORDS = 32 };

typedef enum tbc_memory {
    TBC_MEMORY_ANY,
    TBC_MEMORY_DEVICE,
    TBC_MEMORY_THREADGROUP,
    TBC_MEMORY_PRIVATE,
} tbc_memory;

tbc_memory tbc_memory_of(LLVMValueRef pointer);

// All loads or all stores, of one size, at constant distances from each other. They are emitted where `leader` stands.
typedef struct tbc_access_group {
    LLVMValueRef leader;
    unsigned count;
    LLVMValueRef members[TBC_MOST_WORDS]; // In program order.
    int64_t places[TBC_MOST_WORDS];       // In bytes, from any one origin.
} tbc_access_group;

typedef struct tbc_access {
    bool is_store, is_invariant;
    LLVMValueRef pointer; // The scalar kernel's.
    tbc_memory memory;
    unsigned unit, count;               // Bytes in a word, and words.
    int64_t places[TBC_MOST_WORDS];     // Bytes from the pointer, ascending.
    LLVMValueRef words[TBC_MOST_WORDS]; // Vectors of integers: to store, or loaded.
} tbc_access;

// scattered.c: any address in each lane.

// Each lane's address is base + index * stride.
typedef struct tbc_addresses {
    LLVMValueRef base;  // NULL when `index` holds whole pointers.
    LLVMValueRef index; // A vector, or once spilled, its scratch memory.
    LLVMTypeRef index_type;
    bool is_signed;
    uint64_t stride;
} tbc_addresses;

tbc_addresses tbc_spill_addresses(tbc_emitter *e, LLVMValueRef pointer);
LLVMValueRef tbc_lane_address(tbc_emitter *e, const tbc_addresses *spilled, LLVMValueRef lane);
void tbc_access_by_lane(tbc_emitter *e, tbc_access *access, bool is_rare);
void tbc_access_scattered(tbc_emitter *e, tbc_access *access);

// pattern.c: a few wide accesses, and shuffles between their order and the lanes'.

typedef struct tbc_pattern tbc_pattern;

// For the lanes in the mask `lanes`. NULL when it takes too many accesses to be worth it.
tbc_pattern *tbc_plan_pattern(const tbc_emitter *e, const tbc_access *access, const tbc_kinship *kinship,
                              uint32_t lanes);

// `bases` has the address of each family's eldest lane, by lane.
void tbc_access_pattern(tbc_emitter *e, tbc_access *access, const tbc_pattern *pattern, const LLVMValueRef *bases);

// network.c

// A vector, and a number from 0 for what each element holds; -1 for nothing of interest.
typedef struct tbc_register {
    LLVMValueRef value;
    unsigned count;
    int items[TBC_LANES];
} tbc_register;
typedef TBC_LIST(tbc_register) tbc_registers;

// Fills in the outputs' values by shuffles of two registers of `width` elements. An item stands once among the inputs.
void tbc_route(tbc_emitter *e, tbc_registers inputs, tbc_registers outputs, unsigned width, int item_count);

#endif
