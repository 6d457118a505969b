// Atomic and volatile accesses. One core runs a whole threadgroup, so those to its memory need no lock.
#include "compiler/spmd/emit/access.h"
#include "compiler/support/report.h"

static LLVMValueRef updated(tbc_emitter *e, LLVMValueRef access, LLVMValueRef old, const LLVMValueRef *operands)
{
    LLVMValueRef value = operands[0];
    if (LLVMIsAAtomicCmpXchgInst(access))
        return LLVMBuildSelect(e->b, LLVMBuildICmp(e->b, LLVMIntEQ, old, value, ""), operands[1], old, "");
    switch (LLVMGetAtomicRMWBinOp(access)) {
    case LLVMAtomicRMWBinOpXchg: return value;
    case LLVMAtomicRMWBinOpAdd: return LLVMBuildAdd(e->b, old, value, "");
    case LLVMAtomicRMWBinOpSub: return LLVMBuildSub(e->b, old, value, "");
    case LLVMAtomicRMWBinOpAnd: return LLVMBuildAnd(e->b, old, value, "");
    case LLVMAtomicRMWBinOpOr: return LLVMBuildOr(e->b, old, value, "");
    case LLVMAtomicRMWBinOpXor: return LLVMBuildXor(e->b, old, value, "");
    case LLVMAtomicRMWBinOpMax: return tbc_build_intrinsic(e->b, "llvm.smax", TBC_VALUES(old, value));
    case LLVMAtomicRMWBinOpMin: return tbc_build_intrinsic(e->b, "llvm.smin", TBC_VALUES(old, value));
    case LLVMAtomicRMWBinOpUMax: return tbc_build_intrinsic(e->b, "llvm.umax", TBC_VALUES(old, value));
    case LLVMAtomicRMWBinOpUMin: return tbc_build_intrinsic(e->b, "llvm.umin", TBC_VALUES(old, value));
    case LLVMAtomicRMWBinOpFAdd: return LLVMBuildFAdd(e->b, old, value, "");
    case LLVMAtomicRMWBinOpFSub: return LLVMBuildFSub(e->b, old, value, "");
    default: tbc_refuse(access, "the CPU device lacks this atomic operation");
    }
}

// Returns what was there before, or NULL for a store.
static LLVMValueRef for_one_lane(tbc_emitter *e, LLVMValueRef access, LLVMValueRef pointer,
                                 const LLVMValueRef *operands)
{
    LLVMTypeRef type = tbc_emitted_type(tbc_accessed_type(access));
    unsigned bytes = tbc_element_bytes(type);
    if (tbc_is_load_or_store(access)) {
        LLVMValueRef plain = LLVMIsALoadInst(access) ? tbc_build_load(e->b, type, pointer, bytes)
                                                     : tbc_build_store(e->b, operands[0], pointer, bytes);
        LLVMSetOrdering(plain, LLVMGetOrdering(access));
        LLVMSetVolatile(plain, LLVMGetVolatile(access));
        return LLVMIsALoadInst(plain);
    }
    if (tbc_memory_of(tbc_accessed_pointer(access)) == TBC_MEMORY_THREADGROUP) {
        LLVMValueRef old = tbc_build_load(e->b, type, pointer, bytes);
        tbc_build_store(e->b, updated(e, access, old, operands), pointer, bytes);
        return old;
    }
    if (LLVMIsAAtomicRMWInst(access))
        return LLVMBuildAtomicRMW(e->b, LLVMGetAtomicRMWBinOp(access), pointer, operands[0], LLVMGetOrdering(access),
                                  false);
    LLVMValueRef exchange =
        LLVMBuildAtomicCmpXchg(e->b, pointer, operands[0], operands[1], LLVMGetCmpXchgSuccessOrdering(access),
                               LLVMGetCmpXchgFailureOrdering(access), false);
    return LLVMBuildExtractValue(e->b, exchange, 0, "");
}

static bool combines_as(LLVMValueRef access, enum tbc_simd_operation *operation)
{
    switch (LLVMGetAtomicRMWBinOp(access)) {
    case LLVMAtomicRMWBinOpAdd:
    case LLVMAtomicRMWBinOpSub: *operation = TBC_SIMD_SUM; return true;
    case LLVMAtomicRMWBinOpAnd: *operation = TBC_SIMD_AND; return true;
    case LLVMAtomicRMWBinOpOr: *operation = TBC_SIMD_OR; return true;
    case LLVMAtomicRMWBinOpXor: *operation = TBC_SIMD_XOR; return true;
    case LLVMAtomicRMWBinOpMax: *operation = TBC_SIMD_MAX; return true;
    case LLVMAtomicRMWBinOpMin: *operation = TBC_SIMD_MIN; return true;
    case LLVMAtomicRMWBinOpUMax: *operation = TBC_SIMD_UNSIGNED_MAX; return true;
    case LLVMAtomicRMWBinOpUMin: *operation = TBC_SIMD_UNSIGNED_MIN; return true;
    default: return false; // A sum of floats would round differently from any order of single additions.
    }
}

// Lanes that update one place do it once between them, and each gets what it would have in lane order.
static void update_together(tbc_emitter *e, LLVMValueRef access, enum tbc_simd_operation operation)
{
    LLVMValueRef lanes = tbc_vector_of(e, LLVMGetOperand(access, 1)), total = tbc_reduce(e, lanes, operation);
    LLVMValueRef old = for_one_lane(e, access, tbc_scalar_of(e, tbc_accessed_pointer(access)), &total);
    LLVMValueRef earlier = tbc_scan(e, lanes, operation, false);
    tbc_define(e, access, updated(e, access, tbc_splat(e, old, TBC_LANES), &earlier));
}

static void lane_by_lane(tbc_emitter *e, LLVMValueRef access)
{
    LLVMTypeRef type = tbc_accessed_type(access);
    unsigned first = LLVMIsAStoreInst(access) ? 0 : 1, count = tbc_argument_count(access) - 1;
    LLVMValueRef operands[2] = {0}, spilled[2] = {0};
    for (unsigned i = 0; i < count; i++) {
        operands[i] = tbc_operand_of(e, LLVMGetOperand(access, first + i));
        spilled[i] = tbc_is_vector(LLVMTypeOf(operands[i])) ? tbc_spill(e, operands[i]) : NULL;
    }
    tbc_addresses addresses = tbc_spill_addresses(e, tbc_accessed_pointer(access));
    LLVMValueRef results = LLVMGetFirstUse(access) ? tbc_scratch(e) : NULL;
    TBC_EACH_LANE (loop, e, tbc_memory_of(tbc_accessed_pointer(access)) == TBC_MEMORY_THREADGROUP) {
        for (unsigned i = 0; i < count; i++)
            operands[i] = spilled[i] ? tbc_read_lane(e, spilled[i], type, loop.lane) : operands[i];
        LLVMValueRef old = for_one_lane(e, access, tbc_lane_address(e, &addresses, loop.lane), operands);
        if (results)
            tbc_write_lane(e, results, old, loop.lane);
    }
    if (results)
        tbc_define(e, access, tbc_reload(e, results, type));
}

void tbc_emit_atomic(tbc_emitter *e, LLVMValueRef access)
{
    enum tbc_simd_operation operation;
    bool one_place = tbc_is_uniform(e, tbc_accessed_pointer(access));
    if (one_place && LLVMIsALoadInst(access))
        tbc_define(e, access, for_one_lane(e, access, tbc_scalar_of(e, tbc_accessed_pointer(access)), NULL));
    else if (one_place && LLVMIsAAtomicRMWInst(access) && combines_as(access, &operation))
        update_together(e, access, operation);
    else
        lane_by_lane(e, access);
}
