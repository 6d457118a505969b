// Operations that name an x86 instruction. Scalars take the same instruction as vectors, to get the same bits.
#include "compiler/spmd/emit/emit.h"

enum { CURRENT_ROUNDING = 4 };

typedef LLVMValueRef register_operation(tbc_emitter *e, LLVMValueRef part);

static bool is_avx512(const tbc_emitter *e, LLVMValueRef part)
{
    return e->isa->vector_bytes == 64 && LLVMGetVectorSize(LLVMTypeOf(part)) == 16;
}

static LLVMValueRef from_half(tbc_emitter *e, LLVMValueRef part)
{
    LLVMTypeRef floats = tbc_shaped_like(LLVMFloatType(), part);
    if (is_avx512(e, part))
        return tbc_build_call(
            e->b, "llvm.x86.avx512.mask.vcvtph2ps.512", floats,
            TBC_VALUES(part, LLVMConstNull(floats), LLVMConstAllOnes(LLVMInt16Type()), tbc_i32(CURRENT_ROUNDING)));
    return LLVMBuildFPExt(e->b, LLVMBuildBitCast(e->b, part, tbc_shaped_like(LLVMHalfType(), part), ""), floats, "");
}

static LLVMValueRef to_half(tbc_emitter *e, LLVMValueRef part)
{
    LLVMTypeRef halves = tbc_shaped_like(LLVMInt16Type(), part);
    if (is_avx512(e, part))
        return tbc_build_call(e->b, "llvm.x86.avx512.mask.vcvtps2ph.512", halves,
                              TBC_VALUES(part, tbc_i32(0), LLVMConstNull(halves), LLVMConstAllOnes(LLVMInt16Type())));
    return tbc_build_call(e->b, "llvm.x86.vcvtps2ph.256", halves, TBC_VALUES(part, tbc_i32(0)));
}

static LLVMValueRef estimate_rsqrt(tbc_emitter *e, LLVMValueRef x)
{
    LLVMTypeRef type = LLVMTypeOf(x);
    if (e->isa->vector_bytes < 64)
        return tbc_build_call(e->b, "llvm.x86.avx.rsqrt.ps.256", type, TBC_VALUES(x));
    LLVMValueRef all = LLVMConstAllOnes(LLVMIntType(LLVMGetVectorSize(type)));
    return tbc_build_call(e->b, is_avx512(e, x) ? "llvm.x86.avx512.rsqrt14.ps.512" : "llvm.x86.avx512.rsqrt14.ps.256",
                          type, TBC_VALUES(x, LLVMConstNull(type), all));
}

static LLVMValueRef fused(tbc_emitter *e, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
    return tbc_build_intrinsic(e->b, "llvm.fma", TBC_VALUES(a, b, c));
}

// With error = 1 - x y², the true value is y (1 + error / 2 + 3 error² / 8 + ...). AVX2's estimate needs both terms.
static LLVMValueRef rsqrt(tbc_emitter *e, LLVMValueRef x)
{
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef y = estimate_rsqrt(e, x), step = tbc_real(type, 0.5);
    LLVMValueRef error = fused(e, LLVMBuildFNeg(e->b, LLVMBuildFMul(e->b, x, y, ""), ""), y, tbc_real(type, 1));
    if (e->isa->vector_bytes < 64)
        step = fused(e, error, tbc_real(type, 0.375), step);
    LLVMValueRef refined = fused(e, LLVMBuildFMul(e->b, y, step, ""), error, y);
    // Zero and infinity give an exact estimate, and no usable error.
    return LLVMBuildSelect(e->b, LLVMBuildFCmp(e->b, LLVMRealOGT, error, tbc_real(type, -1), ""), refined, y, "");
}

static LLVMValueRef by_registers(tbc_emitter *e, register_operation *operation, LLVMValueRef operand)
{
    if (!tbc_is_vector(LLVMTypeOf(operand)))
        return LLVMBuildExtractElement(e->b, operation(e, tbc_splat(e, operand, 8)), tbc_i64(0), "");
    unsigned width = e->isa->vector_bytes / 4;
    LLVMValueRef parts[TBC_MOST_ROWS];
    for (unsigned first = 0; first < TBC_LANES; first += width)
        parts[first / width] = operation(e, tbc_slice(e, operand, first, width));
    return tbc_concatenate(e, parts, TBC_LANES / width);
}

LLVMValueRef tbc_emit_x86(tbc_emitter *e, LLVMValueRef call, LLVMValueRef operand)
{
    register_operation *operation = tbc_calls(call, TBC_CPU_FROM_HALF)    ? from_half
                                    : tbc_calls(call, TBC_CPU_TO_HALF)    ? to_half
                                    : tbc_calls(call, "__tbc_fast_rsqrt") ? rsqrt
                                                                          : NULL;
    return operation ? by_registers(e, operation, operand) : NULL;
}

// AVX-512 has an instruction that drops a NaN operand, where LLVM would use three. Against a constant it uses one.
LLVMValueRef tbc_emit_extreme(tbc_emitter *e, bool is_maximum, LLVMValueRef a, LLVMValueRef b)
{
    enum { KEEP_SIGN = 4, MOST = 16 };
    LLVMTypeRef type = LLVMTypeOf(a);
    if (e->isa->vector_bytes < 64 || !tbc_is_vector(type) || LLVMIsAConstant(a) || LLVMIsAConstant(b))
        return tbc_build_intrinsic(e->b, is_maximum ? "llvm.maxnum" : "llvm.minnum", TBC_VALUES(a, b));
    unsigned count = LLVMGetVectorSize(type), width = count < MOST ? count : MOST;
    LLVMValueRef parts[TBC_LANES / MOST];
    for (unsigned first = 0; first < count; first += width) {
        LLVMValueRef left = tbc_slice(e, a, first, width), all = LLVMConstAllOnes(LLVMIntType(width == MOST ? 16 : 8));
        LLVMValueRef arguments[] = {left, tbc_slice(e, b, first, width), tbc_i32(KEEP_SIGN | is_maximum), left,
                                    all,  tbc_i32(CURRENT_ROUNDING)};
        parts[first / width] = tbc_build_call(e->b, tbc_format("llvm.x86.avx512.mask.range.ps.%u", 32 * width),
                                              LLVMTypeOf(left), arguments, width == MOST ? 6 : 5);
    }
    return tbc_concatenate(e, parts, count / width);
}

static LLVMValueRef permute_on_avx2(tbc_emitter *e, LLVMValueRef values, LLVMValueRef lanes)
{
    LLVMTypeRef type = LLVMTypeOf(lanes);
    LLVMValueRef found[4];
    for (unsigned i = 0; i < 4; i++)
        found[i] = tbc_build_call(e->b, "llvm.x86.avx2.permd", type, TBC_VALUES(tbc_slice(e, values, 8 * i, 8), lanes));
    LLVMValueRef odd = LLVMBuildIsNotNull(e->b, LLVMBuildAnd(e->b, lanes, tbc_integer(type, 8), ""), "");
    LLVMValueRef upper = LLVMBuildIsNotNull(e->b, LLVMBuildAnd(e->b, lanes, tbc_integer(type, 16), ""), "");
    return LLVMBuildSelect(e->b, upper, LLVMBuildSelect(e->b, odd, found[3], found[2], ""),
                           LLVMBuildSelect(e->b, odd, found[1], found[0], ""), "");
}

static LLVMValueRef permute_through_memory(tbc_emitter *e, LLVMValueRef values, LLVMValueRef lanes)
{
    LLVMTypeRef i32 = LLVMInt32Type();
    LLVMValueRef table = tbc_spill(e, values);
    LLVMValueRef results = tbc_spill(e, LLVMBuildAnd(e->b, lanes, tbc_integer(LLVMTypeOf(lanes), TBC_LANES - 1), ""));
    TBC_EACH_LANE (loop, e, true) {
        LLVMValueRef from = LLVMBuildZExt(e->b, tbc_read_lane(e, results, i32, loop.lane), LLVMInt64Type(), "");
        tbc_write_lane(e, results, tbc_read_lane(e, table, i32, from), loop.lane);
    }
    return tbc_reload(e, results, i32);
}

// Each lane gets `values[lanes % 32]`. Both are 32 lanes of i32.
LLVMValueRef tbc_permute(tbc_emitter *e, LLVMValueRef values, LLVMValueRef lanes)
{
    unsigned width = e->isa->vector_bytes / 4;
    if (width == 4)
        return permute_through_memory(e, values, lanes);
    LLVMValueRef parts[4];
    for (unsigned first = 0; first < TBC_LANES; first += width) {
        LLVMValueRef part = tbc_slice(e, lanes, first, width);
        parts[first / width] =
            width == 8 ? permute_on_avx2(e, values, part)
                       : tbc_build_call(e->b, "llvm.x86.avx512.vpermi2var.d.512", LLVMTypeOf(part),
                                        TBC_VALUES(tbc_slice(e, values, 0, 16), part, tbc_slice(e, values, 16, 16)));
    }
    return tbc_concatenate(e, parts, TBC_LANES / width);
}
