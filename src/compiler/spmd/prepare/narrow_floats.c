#include "compiler/spmd/prepare/narrow_floats.h"

#include <string.h>

static LLVMValueRef as_float(LLVMBuilderRef b, LLVMValueRef bits)
{
    return LLVMBuildBitCast(b, bits, LLVMFloatType(), "");
}

static LLVMValueRef as_bits(LLVMBuilderRef b, LLVMValueRef value)
{
    return LLVMBuildBitCast(b, value, LLVMInt32Type(), "");
}

static LLVMValueRef with(LLVMBuilderRef b, LLVMOpcode opcode, LLVMValueRef value, int64_t constant)
{
    return LLVMBuildBinOp(b, opcode, value, tbc_i32(constant), "");
}

static LLVMValueRef at_least(LLVMBuilderRef b, LLVMValueRef value, int64_t bound, LLVMValueRef yes, LLVMValueRef no)
{
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntSGE, value, tbc_i32(bound), ""), yes, no, "");
}

// Kernels run with float subnormals flushed, so half subnormals go through integers.
static LLVMValueRef from_half_without_f16c(LLVMBuilderRef b, LLVMValueRef bits)
{
    LLVMValueRef size = with(b, LLVMAnd, bits, 0x7FFF), moved = with(b, LLVMShl, size, 13);
    LLVMValueRef tiny =
        LLVMBuildFMul(b, LLVMBuildSIToFP(b, size, LLVMFloatType(), ""), LLVMConstReal(LLVMFloatType(), 0x1p-24), "");
    LLVMValueRef finite = at_least(b, size, 0x400, with(b, LLVMAdd, moved, 112 << 23), as_bits(b, tiny));
    LLVMValueRef result = at_least(b, size, 0x7C00, with(b, LLVMOr, moved, 0x7F800000), finite);
    return as_float(b, LLVMBuildOr(b, result, with(b, LLVMShl, with(b, LLVMAnd, bits, 0x8000), 16), ""));
}

// Drops the low `count` bits, to nearest with ties to even.
static LLVMValueRef round_off(LLVMBuilderRef b, LLVMValueRef bits, int count)
{
    LLVMValueRef odd = with(b, LLVMAnd, with(b, LLVMLShr, bits, count), 1);
    return with(b, LLVMLShr, LLVMBuildAdd(b, with(b, LLVMAdd, bits, (1 << (count - 1)) - 1), odd, ""), count);
}

static LLVMValueRef to_half_without_f16c(LLVMBuilderRef b, LLVMValueRef value)
{
    LLVMValueRef bits = as_bits(b, value), size = with(b, LLVMAnd, bits, 0x7FFFFFFF);
    // The last place of 0.5 is that of a half subnormal.
    LLVMValueRef aligned = LLVMBuildFAdd(b, as_float(b, size), LLVMConstReal(LLVMFloatType(), 0.5), "");
    LLVMValueRef tiny = with(b, LLVMSub, as_bits(b, aligned), 0x3F000000);
    LLVMValueRef result = at_least(b, size, 113 << 23, round_off(b, with(b, LLVMSub, size, 112 << 23), 13), tiny);
    result = at_least(b, size, 143 << 23, at_least(b, size, 0x7F800001, tbc_i32(0x7E00), tbc_i32(0x7C00)), result);
    return LLVMBuildOr(b, result, with(b, LLVMAnd, with(b, LLVMLShr, bits, 16), 0x8000), "");
}

static LLVMValueRef widen(LLVMBuilderRef b, LLVMValueRef value, const tbc_isa *isa)
{
    if (LLVMIsAConstant(value))
        return LLVMBuildFPExt(b, value, LLVMFloatType(), "");
    bool is_half = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMHalfTypeKind;
    LLVMValueRef bits = LLVMBuildBitCast(b, value, LLVMInt16Type(), "");
    if (is_half && isa->vector_bytes > 16)
        return tbc_build_call(b, TBC_CPU_FROM_HALF, LLVMFloatType(), TBC_VALUES(bits));
    bits = LLVMBuildZExt(b, bits, LLVMInt32Type(), "");
    return is_half ? from_half_without_f16c(b, bits) : as_float(b, with(b, LLVMShl, bits, 16));
}

static LLVMValueRef narrow(LLVMBuilderRef b, LLVMValueRef value, LLVMTypeRef type, const tbc_isa *isa)
{
    LLVMValueRef bits;
    if (LLVMGetTypeKind(type) == LLVMBFloatTypeKind)
        bits = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, value, value, ""), tbc_i32(0x7FC0),
                               round_off(b, as_bits(b, value), 16), "");
    else if (isa->vector_bytes > 16)
        bits = tbc_build_call(b, TBC_CPU_TO_HALF, LLVMInt16Type(), TBC_VALUES(value));
    else
        bits = to_half_without_f16c(b, value);
    return LLVMBuildBitCast(b, LLVMBuildTrunc(b, bits, LLVMInt16Type(), ""), type, "");
}

// The same intrinsic, for float.
static LLVMValueRef call_on_floats(LLVMBuilderRef b, LLVMValueRef call, LLVMTypeRef result, LLVMValueRef *operands)
{
    const char *name = tbc_callee_name(call);
    name = tbc_format("%.*s.f32", (int)(strrchr(name, '.') - name), name);
    return tbc_build_call(b, name, result, operands, tbc_argument_count(call));
}

// Whether a value is subnormal depends on its type, so this test cannot be made on a float.
static LLVMValueRef test_class(LLVMBuilderRef b, LLVMValueRef call, const tbc_isa *isa)
{
    LLVMValueRef value = LLVMGetOperand(call, 0), wide = widen(b, value, isa);
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMHalfTypeKind) {
        LLVMValueRef bits = LLVMBuildZExt(b, LLVMBuildBitCast(b, value, LLVMInt16Type(), ""), LLVMInt32Type(), "");
        LLVMValueRef tiny =
            LLVMBuildOr(b, with(b, LLVMShl, with(b, LLVMAnd, bits, 0x8000), 16), with(b, LLVMAnd, bits, 0x3FF), "");
        wide = at_least(b, with(b, LLVMAnd, bits, 0x7FFF), 0x400, wide, as_float(b, tiny));
    }
    return call_on_floats(b, call, LLVMInt1Type(), (LLVMValueRef[]){wide, LLVMGetOperand(call, 1)});
}

static LLVMValueRef on_floats(LLVMValueRef instruction, const tbc_isa *isa)
{
    LLVMBuilderRef b = tbc_before(instruction);
    if (tbc_calls_prefix(instruction, "llvm.is.fpclass"))
        return test_class(b, instruction, isa);
    LLVMValueRef operands[3] = {0}, result;
    for (unsigned i = 0; i < tbc_argument_count(instruction) && i < 3; i++) {
        operands[i] = LLVMGetOperand(instruction, i);
        if (tbc_is_narrow_float(LLVMTypeOf(operands[i])))
            operands[i] = widen(b, operands[i], isa);
    }
    LLVMTypeRef type = LLVMTypeOf(instruction), wide = tbc_is_narrow_float(type) ? LLVMFloatType() : type;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMFPExt || opcode == LLVMFPTrunc)
        result = LLVMBuildFPCast(b, operands[0], wide, "");
    else if (LLVMIsACastInst(instruction))
        result = LLVMBuildCast(b, opcode, operands[0], wide, "");
    else if (opcode == LLVMFCmp)
        result = LLVMBuildFCmp(b, LLVMGetFCmpPredicate(instruction), operands[0], operands[1], "");
    else if (opcode == LLVMFNeg)
        result = LLVMBuildFNeg(b, operands[0], "");
    else if (opcode == LLVMCall)
        result = call_on_floats(b, instruction, wide, operands);
    else
        result = LLVMBuildBinOp(b, opcode, operands[0], operands[1], "");
    return wide == type ? result : narrow(b, result, type, isa);
}

static bool computes_on_narrow_floats(LLVMValueRef instruction)
{
    bool computes = LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
                    LLVMIsAFCmpInst(instruction) || tbc_calls_prefix(instruction, "llvm.") ||
                    (LLVMIsACastInst(instruction) && !LLVMIsABitCastInst(instruction));
    return computes && (tbc_is_narrow_float(LLVMTypeOf(instruction)) ||
                        tbc_is_narrow_float(LLVMTypeOf(LLVMGetOperand(instruction, 0))));
}

void tbc_widen_narrow_floats(LLVMValueRef function, const tbc_isa *isa)
{
    tbc_values all = tbc_instructions(function);
    TBC_EACH (instruction, all)
        if (computes_on_narrow_floats(*instruction))
            tbc_replace(*instruction, on_floats(*instruction, isa));
}
