#include <stddef.h>

#include "compiler/spmd/finish/finish.h"

static LLVMValueRef group_count(LLVMBuilderRef b, LLVMValueRef function, unsigned axis)
{
    int64_t offset = (int64_t)(offsetof(tbc_kernel_block, groups) + axis * sizeof(uint32_t));
    return tbc_build_load(b, LLVMInt32Type(), tbc_build_offset(b, LLVMGetParam(function, 0), offset), 4);
}

typedef struct place {
    LLVMValueRef counts[3], at[3];
} place;

static place divide(LLVMBuilderRef b, LLVMValueRef function, LLVMValueRef number)
{
    place found;
    for (unsigned axis = 0; axis < 3; axis++) {
        found.counts[axis] = group_count(b, function, axis);
        LLVMValueRef count = LLVMBuildZExt(b, found.counts[axis], LLVMInt64Type(), "");
        found.at[axis] =
            LLVMBuildTrunc(b, axis < 2 ? LLVMBuildURem(b, number, count, "") : number, LLVMInt32Type(), "");
        number = LLVMBuildUDiv(b, number, count, "");
    }
    return found;
}

// Gives the phis of `number` and `group` their next values.
static void advance(LLVMBuilderRef b, LLVMValueRef number, const place *group)
{
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(b);
    LLVMValueRef carry = tbc_i1(true), next = LLVMBuildAdd(b, number, tbc_i64(1), "");
    LLVMAddIncoming(number, &next, &latch, 1);
    for (unsigned axis = 0; axis < 3; axis++) {
        next = LLVMBuildAdd(b, group->at[axis], LLVMBuildZExt(b, carry, LLVMInt32Type(), ""), "");
        carry = LLVMBuildICmp(b, LLVMIntEQ, next, group->counts[axis], "");
        next = LLVMBuildSelect(b, carry, tbc_i32(0), next, "");
        LLVMAddIncoming(group->at[axis], &next, &latch, 1);
    }
}

static void connect_body(tbc_values body, const place *group, LLVMBasicBlockRef latch)
{
    TBC_EACH (instruction, body) {
        if (tbc_calls(*instruction, TBC_CPU_GROUP)) {
            tbc_replace(*instruction, group->at[tbc_constant_operand(*instruction, 0)]);
        } else if (LLVMIsAReturnInst(*instruction)) {
            LLVMBuildBr(tbc_before(*instruction), latch);
            LLVMInstructionEraseFromParent(*instruction);
        }
    }
}

// Divides once to find the first threadgroup, and then counts with carries.
void tbc_loop_over_threadgroups(LLVMValueRef function)
{
    tbc_values all = tbc_instructions(function);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(entry), first = LLVMGetParam(function, 1);
    LLVMBasicBlockRef body = LLVMGetSuccessor(branch, 0), header = LLVMInsertBasicBlock(body, "");
    LLVMBasicBlockRef latch = LLVMAppendBasicBlock(function, ""), end = LLVMAppendBasicBlock(function, "");
    LLVMSetSuccessor(branch, 0, header);

    LLVMBuilderRef b = tbc_before(branch);
    place group = divide(b, function, first);
    LLVMPositionBuilderAtEnd(b, header);
    LLVMValueRef number = tbc_build_phi(b, first, entry);
    for (unsigned axis = 0; axis < 3; axis++)
        group.at[axis] = tbc_build_phi(b, group.at[axis], entry);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, number, LLVMGetParam(function, 2), ""), body, end);

    LLVMPositionBuilderAtEnd(b, latch);
    // Lets LLVM drop the stores to threadgroup memory that nothing reads.
    tbc_build_call(b, "llvm.lifetime.end.p0", LLVMVoidType(),
                   TBC_VALUES(tbc_i64(2 * TBC_MAX_THREADGROUP_BYTES), LLVMGetParam(function, 3)));
    advance(b, number, &group);
    LLVMBuildBr(b, header);
    LLVMPositionBuilderAtEnd(b, end);
    LLVMBuildRetVoid(b);
    connect_body(all, &group, latch);
}
