#include <llvm-c/Target.h>

#include "base/numbers.h"
#include "compiler/spmd/prepare/prepare.h"
#include "compiler/support/report.h"

typedef struct flattener {
    LLVMTargetDataRef layout;
    LLVMValueRef threadgroup_memory;
    tbc_map variables; // From a threadgroup variable to its address.
    uint64_t used_bytes;
} flattener;

// `source` is a getelementptr, as an instruction or a constant.
static LLVMValueRef flatten(const flattener *f, LLVMBuilderRef b, LLVMValueRef source, const LLVMValueRef *operands)
{
    LLVMValueRef pointer = operands[0];
    LLVMTypeRef type = LLVMGetGEPSourceElementType(source);
    uint64_t offset = 0;
    for (int i = 1; i < LLVMGetNumOperands(source); i++) {
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned member = (unsigned)LLVMConstIntGetZExtValue(operands[i]);
            offset += LLVMOffsetOfElement(f->layout, type, member);
            type = LLVMStructGetTypeAtIndex(type, member);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        uint64_t stride = LLVMABISizeOfType(f->layout, type);
        if (LLVMIsAConstantInt(operands[i]))
            offset += stride * (uint64_t)LLVMConstIntGetSExtValue(operands[i]);
        else
            pointer = tbc_build_step(b, pointer, LLVMBuildIntCast2(b, operands[i], LLVMInt64Type(), true, ""), stride);
    }
    return tbc_build_offset(b, pointer, (int64_t)offset);
}

static LLVMValueRef place_variable(flattener *f, LLVMValueRef variable)
{
    LLVMValueRef address = tbc_map_get(&f->variables, variable);
    if (address)
        return address;
    // Small variables keep their own alignment, so that all that fits Metal's limit fits here.
    uint64_t size = LLVMABISizeOfType(f->layout, LLVMGlobalGetValueType(variable));
    uint64_t offset = tbc_round_up(f->used_bytes, TBC_MAX(LLVMGetAlignment(variable), 1));
    f->used_bytes = offset + size;
    if (f->used_bytes > TBC_MAX_THREADGROUP_BYTES)
        tbc_refuse(f->threadgroup_memory, "threadgroup variables take %lu bytes, but the limit is %d", f->used_bytes,
                   TBC_MAX_THREADGROUP_BYTES);
    LLVMValueRef after = LLVMGetNextInstruction(f->threadgroup_memory);
    address = tbc_build_offset(tbc_before(after), f->threadgroup_memory, (int64_t)offset);
    tbc_map_put(&f->variables, variable, address);
    return address;
}

// Large variables go first, where they start on cache lines.
static void place_variables(flattener *f, LLVMModuleRef module)
{
    for (uint64_t unit = 64; unit; unit /= 2)
        TBC_EACH_GLOBAL (global, module)
            if (tbc_space_of(global) == TBC_IR_THREADGROUP && LLVMGetFirstUse(global) &&
                LLVMABISizeOfType(f->layout, LLVMGlobalGetValueType(global)) % unit == 0)
                place_variable(f, global);
}

// Expressions over threadgroup variables become instructions before `user`.
static LLVMValueRef resolve(const flattener *f, LLVMValueRef value, LLVMValueRef user)
{
    if (LLVMIsAGlobalVariable(value) && tbc_map_get(&f->variables, value))
        return tbc_map_get(&f->variables, value);
    if (!LLVMIsAConstantExpr(value))
        return value;
    LLVMValueRef *operands = TBC_NEW(LLVMValueRef, LLVMGetNumOperands(value));
    bool changed = false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        operands[i] = resolve(f, LLVMGetOperand(value, i), user);
        changed |= operands[i] != LLVMGetOperand(value, i);
    }
    if (!changed)
        return value;
    LLVMBuilderRef b = tbc_before(user);
    if (LLVMGetConstOpcode(value) == LLVMGetElementPtr)
        return flatten(f, b, value, operands);
    if (LLVMGetNumOperands(value) == 1)
        return LLVMBuildCast(b, LLVMGetConstOpcode(value), operands[0], LLVMTypeOf(value), "");
    return LLVMBuildBinOp(b, LLVMGetConstOpcode(value), operands[0], operands[1], "");
}

// Whether a pointer leads into a bound buffer or a variable, rather than to wherever memory says.
static bool has_known_object(LLVMValueRef pointer)
{
    tbc_values origins = tbc_origins(pointer);
    TBC_EACH (origin, origins)
        if (LLVMIsALoadInst(*origin) || LLVMIsAIntToPtrInst(*origin))
            return false;
    return true;
}

// A 32-bit index that stays inside a small object means the same signed or unsigned, and is nowhere near wrapping.
// A signed one is taken to be so for any object: to wrap, it would have to reach both ends of 2^32 elements.
static void mark_small_indices(LLVMValueRef step, LLVMValueRef *operands, bool small_buffers)
{
    bool is_small = small_buffers || tbc_space_of(step) == TBC_IR_THREADGROUP;
    for (int i = 1; is_small && LLVMIsInBounds(step) && i < LLVMGetNumOperands(step); i++) {
        LLVMValueRef index = operands[i];
        bool is_safe =
            LLVMIsASExtInst(index) || (LLVMIsAZExtInst(index) && (LLVMGetNNeg(index) || has_known_object(step)));
        if (is_safe && LLVMTypeOf(LLVMGetOperand(index, 0)) == LLVMInt32Type())
            operands[i] =
                tbc_build_call(tbc_before(step), TBC_CPU_INDEX, LLVMInt64Type(), TBC_VALUES(LLVMGetOperand(index, 0)));
    }
}

void tbc_flatten_addresses(LLVMValueRef function, bool small_buffers)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    tbc_values all = tbc_instructions(function);
    flattener f = {.layout = LLVMGetModuleDataLayout(module)};
    f.threadgroup_memory =
        tbc_build_call(tbc_before(all.items[0]), TBC_CPU_THREADGROUP, tbc_pointer_in(TBC_IR_THREADGROUP), NULL, 0);
    place_variables(&f, module);
    TBC_EACH (each, all) {
        LLVMValueRef instruction = *each, *operands = TBC_NEW(LLVMValueRef, LLVMGetNumOperands(instruction));
        // A phi's operands are computed at the start, which serves every edge.
        LLVMValueRef user =
            LLVMIsAPHINode(instruction) ? LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)) : instruction;
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            operands[i] = resolve(&f, LLVMGetOperand(instruction, i), user);
            LLVMSetOperand(instruction, i, operands[i]);
        }
        if (!LLVMIsAGetElementPtrInst(instruction))
            continue;
        mark_small_indices(instruction, operands, small_buffers);
        tbc_replace(instruction, flatten(&f, tbc_before(instruction), instruction, operands));
    }
}
