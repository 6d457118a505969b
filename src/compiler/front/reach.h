// The functions and variables that code can reach.
#ifndef TBC_FRONT_REACH_H
#define TBC_FRONT_REACH_H

#include "compiler/front/front.h"
#include "compiler/support/ir.h"

// Start with just `program` set. Through it a derived constant reaches its initialiser; it may be NULL.
typedef struct tbc_reach {
    const tbc_front_program *program;
    tbc_values globals; // In the order found.
    tbc_map first_user; // Of each: an instruction, or else a global.
} tbc_reach;

void tbc_reach_add(tbc_reach *reach, LLVMValueRef root);
void tbc_reach_add_named_by(tbc_reach *reach, LLVMValueRef function); // Goes no further than those.
bool tbc_reaches(const tbc_reach *reach, LLVMValueRef global);

// What the threadgroup variables among them take.
size_t tbc_threadgroup_bytes(const tbc_reach *reach);

#endif
