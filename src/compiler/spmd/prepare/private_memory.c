// The lanes' copies of a variable are interleaved, so that reading the same element in every lane is one vector load.
// A variable whose address escapes keeps its own layout, with one whole copy after another.
#include "base/numbers.h"
#include "compiler/spmd/prepare/prepare.h"
#include "compiler/support/report.h"

typedef struct variable {
    tbc_values pointers, steps, accesses;
    tbc_map known;
    unsigned grain; // The largest unit that no access cuts.
} variable;

static void note(variable *v, tbc_values *list, LLVMValueRef value)
{
    if (!tbc_map_get(&v->known, value))
        TBC_PUSH(*list, value);
    tbc_map_put(&v->known, value, value);
}

static bool follow_user(variable *v, LLVMValueRef pointer, LLVMValueRef user)
{
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMStore:
    case LLVMLoad:
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer)
            return false;
        v->grain = tbc_lowest_bit(LLVMGetAlignment(user) | tbc_size_in(user, tbc_accessed_type(user)) | v->grain);
        note(v, &v->accesses, user);
        return !tbc_is_integer(tbc_accessed_type(user)) || tbc_integer_bits(tbc_accessed_type(user)) % 8 == 0;
    case LLVMGetElementPtr: TBC_PUSH(v->steps, user); // Falls through.
    case LLVMPHI:
    case LLVMSelect:
    case LLVMFreeze:
    case LLVMAddrSpaceCast: note(v, &v->pointers, user); return true;
    default: return LLVMIsAICmpInst(user);
    }
}

static bool can_interleave(variable *v, LLVMValueRef alloca)
{
    note(v, &v->pointers, alloca);
    for (size_t i = 0; i < v->pointers.count; i++)
        TBC_EACH_USE (use, v->pointers.items[i])
            if (!follow_user(v, v->pointers.items[i], LLVMGetUser(use)))
                return false;
    TBC_EACH (pointer, v->pointers) {
        for (int i = 0; i < LLVMGetNumOperands(*pointer); i++) {
            LLVMValueRef operand = LLVMGetOperand(*pointer, i);
            bool is_data = LLVMIsALoadInst(operand) != NULL;
            if (tbc_is_pointer(LLVMTypeOf(operand)) && !LLVMIsUndef(operand) && !LLVMIsNull(operand) &&
                (is_data || !tbc_map_get(&v->known, operand)))
                return false;
        }
    }
    return true;
}

static void split_access(LLVMValueRef access, unsigned grain)
{
    LLVMTypeRef type = tbc_accessed_type(access), piece = LLVMIntType(8 * grain);
    unsigned bits = tbc_is_integer(type) ? tbc_integer_bits(type) : 8 * (unsigned)tbc_size_in(access, type);
    LLVMSetAlignment(access, grain);
    if (bits == 8 * grain)
        return;
    LLVMBuilderRef b = tbc_before(access);
    LLVMTypeRef whole_type = LLVMIntType(bits);
    LLVMValueRef whole = LLVMConstNull(whole_type);
    if (LLVMIsAStoreInst(access))
        whole = LLVMBuildCast(b, tbc_is_pointer(type) ? LLVMPtrToInt : LLVMBitCast, LLVMGetOperand(access, 0),
                              whole_type, "");
    for (unsigned at = 0; 8 * at < bits; at += grain) {
        LLVMValueRef pointer = tbc_build_offset(b, tbc_accessed_pointer(access), at * TBC_LANES);
        LLVMValueRef shift = tbc_integer(whole_type, 8 * at);
        if (LLVMIsAStoreInst(access)) {
            tbc_build_store(b, LLVMBuildTrunc(b, LLVMBuildLShr(b, whole, shift, ""), piece, ""), pointer, grain);
        } else {
            LLVMValueRef part = LLVMBuildZExt(b, tbc_build_load(b, piece, pointer, grain), whole_type, "");
            whole = LLVMBuildOr(b, whole, LLVMBuildShl(b, part, shift, ""), "");
        }
    }
    if (LLVMIsAStoreInst(access))
        LLVMInstructionEraseFromParent(access);
    else
        tbc_replace(access, LLVMBuildCast(b, tbc_is_pointer(type) ? LLVMIntToPtr : LLVMBitCast, whole, type, ""));
}

static void interleave(const variable *v)
{
    TBC_EACH (step, v->steps) {
        uint64_t stride = (uint64_t)tbc_step_stride(*step) * TBC_LANES;
        tbc_replace(*step,
                    tbc_build_step(tbc_before(*step), LLVMGetOperand(*step, 0), LLVMGetOperand(*step, 1), stride));
    }
    TBC_EACH (access, v->accesses)
        split_access(*access, v->grain);
}

static void place(LLVMValueRef alloca)
{
    if (!LLVMIsAConstantInt(LLVMGetOperand(alloca, 0)))
        tbc_refuse(alloca, "arrays of variable length are not supported");
    uint64_t size = tbc_size_in(alloca, LLVMGetAllocatedType(alloca)) * tbc_constant_operand(alloca, 0);
    size = tbc_round_up(size, LLVMGetAlignment(alloca));
    variable v = {.grain = TBC_MIN(LLVMGetAlignment(alloca), 8)};
    bool interleaved = can_interleave(&v, alloca);
    if (interleaved)
        interleave(&v);
    LLVMBuilderRef b = tbc_before(alloca);
    LLVMValueRef memory =
        tbc_build_call(b, TBC_CPU_PRIVATE, LLVMTypeOf(alloca), TBC_VALUES(tbc_i64((int64_t)size * TBC_LANES)));
    LLVMValueRef lane =
        LLVMBuildZExt(b, tbc_build_call(b, TBC_CPU_LANE, LLVMInt32Type(), NULL, 0), LLVMInt64Type(), "");
    tbc_replace(alloca, tbc_build_step(b, memory, lane, interleaved ? v.grain : size));
}

void tbc_place_private_memory(LLVMValueRef function)
{
    tbc_values all = tbc_instructions(function), allocas = {0};
    TBC_EACH (instruction, all)
        if (LLVMIsAAllocaInst(*instruction))
            TBC_PUSH(allocas, *instruction);
    TBC_EACH (alloca, allocas)
        place(*alloca);
}
