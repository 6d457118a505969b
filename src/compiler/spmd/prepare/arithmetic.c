#include <math.h>
#include <string.h>

#include "compiler/spmd/prepare/narrow_floats.h"
#include "compiler/spmd/prepare/prepare.h"

static LLVMValueRef real(double value)
{
    return LLVMConstReal(LLVMFloatType(), value);
}

static LLVMValueRef choose(LLVMBuilderRef b, LLVMRealPredicate test, LLVMValueRef left, LLVMValueRef right,
                           LLVMValueRef yes, LLVMValueRef no)
{
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, test, left, right, ""), yes, no, "");
}

// x86 has no saturating conversion, and LLVM would do one lane at a time.
static LLVMValueRef saturate(LLVMBuilderRef b, LLVMValueRef x, LLVMTypeRef type, bool is_signed)
{
    unsigned bits = LLVMGetIntTypeWidth(type), magnitude = bits - is_signed;
    double end = ldexp(1, (int)magnitude);
    bool largest_is_exact = magnitude <= 24;
    LLVMValueRef lowest = real(is_signed ? -end : 0), highest = real(largest_is_exact ? end - 1 : end - end * 0x1p-24);
    LLVMValueRef clamped = choose(b, LLVMRealOGT, x, lowest, x, lowest);
    clamped = choose(b, LLVMRealOLT, clamped, highest, clamped, highest);
    if (is_signed)
        clamped = choose(b, LLVMRealORD, x, x, clamped, real(0));
    if (bits < 32)
        return LLVMBuildTrunc(b, LLVMBuildFPToSI(b, clamped, LLVMInt32Type(), ""), type, "");
    LLVMValueRef result = LLVMBuildCast(b, is_signed ? LLVMFPToSI : LLVMFPToUI, clamped, type, "");
    return choose(b, LLVMRealOGE, x, real(end), tbc_integer(type, (int64_t)(UINT64_MAX >> (64 - magnitude))), result);
}

// Adding 2^23 pushes the fraction out of a float.
static LLVMValueRef round_without_sse4(LLVMBuilderRef b, const char *name, LLVMValueRef x)
{
    LLVMValueRef size = tbc_build_intrinsic(b, "llvm.fabs", TBC_VALUES(x)), large = real(0x1p23);
    LLVMValueRef whole = LLVMBuildFSub(b, LLVMBuildFAdd(b, size, large, ""), large, "");
    if (strstr(name, "trunc"))
        whole = choose(b, LLVMRealOGT, whole, size, LLVMBuildFSub(b, whole, real(1), ""), whole);
    whole = tbc_build_intrinsic(b, "llvm.copysign", TBC_VALUES(choose(b, LLVMRealOLT, size, large, whole, size), x));
    if (strstr(name, "floor"))
        whole = choose(b, LLVMRealOGT, whole, x, LLVMBuildFSub(b, whole, real(1), ""), whole);
    if (strstr(name, "ceil"))
        whole = choose(b, LLVMRealOLT, whole, x, LLVMBuildFAdd(b, whole, real(1), ""), whole);
    return tbc_build_intrinsic(b, "llvm.copysign", TBC_VALUES(whole, x));
}

// The product is exact as a double. An inexact sum is rounded to odd, so that rounding it again is harmless.
static LLVMValueRef fma_without_fma(LLVMBuilderRef b, LLVMValueRef call)
{
    LLVMTypeRef f64 = LLVMDoubleType(), i64 = LLVMInt64Type();
    LLVMValueRef wide[3];
    for (unsigned i = 0; i < 3; i++)
        wide[i] = LLVMBuildFPExt(b, LLVMGetOperand(call, i), f64, "");
    LLVMValueRef product = LLVMBuildFMul(b, wide[0], wide[1], ""), sum = LLVMBuildFAdd(b, product, wide[2], "");
    LLVMValueRef added = LLVMBuildFSub(b, sum, product, "");
    LLVMValueRef lost = LLVMBuildFAdd(b, LLVMBuildFSub(b, product, LLVMBuildFSub(b, sum, added, ""), ""),
                                      LLVMBuildFSub(b, wide[2], added, ""), "");
    LLVMValueRef bits = LLVMBuildBitCast(b, sum, i64, "");
    LLVMValueRef too_large =
        LLVMBuildLShr(b, LLVMBuildXor(b, bits, LLVMBuildBitCast(b, lost, i64, ""), ""), tbc_i64(63), "");
    LLVMValueRef odd =
        LLVMBuildBitCast(b, LLVMBuildOr(b, LLVMBuildSub(b, bits, too_large, ""), tbc_i64(1), ""), f64, "");
    return LLVMBuildFPTrunc(b, choose(b, LLVMRealONE, lost, LLVMConstReal(f64, 0), odd, sum), LLVMFloatType(), "");
}

static bool rounds(LLVMValueRef call)
{
    return tbc_calls(call, "llvm.floor.f32") || tbc_calls(call, "llvm.ceil.f32") || tbc_calls(call, "llvm.trunc.f32") ||
           tbc_calls(call, "llvm.rint.f32") || tbc_calls(call, "llvm.roundeven.f32") ||
           tbc_calls(call, "llvm.nearbyint.f32");
}

static LLVMValueRef expanded(LLVMValueRef call, const tbc_isa *isa)
{
    LLVMBuilderRef b = tbc_before(call);
    LLVMValueRef x = LLVMGetOperand(call, 0);
    if (tbc_calls_prefix(call, "llvm.fptosi.sat") || tbc_calls_prefix(call, "llvm.fptoui.sat"))
        return saturate(b, x, LLVMTypeOf(call), tbc_calls_prefix(call, "llvm.fptosi"));
    if (isa->vector_bytes > 16)
        return NULL;
    if (rounds(call))
        return round_without_sse4(b, tbc_callee_name(call), x);
    if (tbc_calls(call, "llvm.fma.f32"))
        return fma_without_fma(b, call);
    if (tbc_calls(call, "__tbc_fast_rsqrt"))
        return LLVMBuildFDiv(b, real(1), tbc_build_intrinsic(b, "llvm.sqrt", TBC_VALUES(x)), "");
    return NULL;
}

// LLVM merges bit fields into one `and` of an `or`. Apart, each field has a shape.
static LLVMValueRef masked_fields(LLVMBuilderRef b, LLVMValueRef fields, LLVMValueRef mask, unsigned depth)
{
    if (!depth || tbc_opcode(fields) != LLVMOr || !LLVMGetIsDisjoint(fields) ||
        LLVMIsAConstant(LLVMGetOperand(fields, 1)))
        return LLVMBuildAnd(b, fields, mask, "");
    LLVMValueRef result = LLVMBuildOr(b, masked_fields(b, LLVMGetOperand(fields, 0), mask, depth - 1),
                                      masked_fields(b, LLVMGetOperand(fields, 1), mask, depth - 1), "");
    if (LLVMIsAInstruction(result))
        LLVMSetIsDisjoint(result, true);
    return result;
}

static bool masks_fields(LLVMValueRef instruction)
{
    return tbc_opcode(instruction) == LLVMAnd && LLVMIsAConstantInt(LLVMGetOperand(instruction, 1)) &&
           LLVMIsAInstruction(LLVMGetOperand(instruction, 0)) && tbc_opcode(LLVMGetOperand(instruction, 0)) == LLVMOr;
}

void tbc_expand_arithmetic(LLVMValueRef function, const tbc_isa *isa)
{
    tbc_widen_narrow_floats(function, isa);
    tbc_values all = tbc_instructions(function);
    TBC_EACH (each, all) {
        LLVMValueRef replacement = LLVMIsACallInst(*each) ? expanded(*each, isa) : NULL;
        if (masks_fields(*each))
            replacement = masked_fields(tbc_before(*each), LLVMGetOperand(*each, 0), LLVMGetOperand(*each, 1), 2);
        if (replacement)
            tbc_replace(*each, replacement);
    }
}
