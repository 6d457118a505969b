// Instructions and intrinsics that NVPTX cannot select, or would do more slowly than Metal allows.
#include "compiler/ptx/ptx.h"
#include "compiler/support/report.h"

enum { MEMORY_THREADGROUP = 2 };

static LLVMValueRef float_call(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count)
{
    return tbc_build_call(builder, name, LLVMFloatType(), arguments, count);
}

static LLVMValueRef approximation(LLVMValueRef call)
{
    static const char *const names[][2] = {
        {"__tbc_fast_rsqrt", "llvm.nvvm.rsqrt.approx.ftz.f"}, {"__tbc_gpu_exp2", "llvm.nvvm.ex2.approx.ftz.f"},
        {"__tbc_gpu_log2", "llvm.nvvm.lg2.approx.ftz.f"},     {"__tbc_gpu_sin", "llvm.nvvm.sin.approx.ftz.f"},
        {"__tbc_gpu_cos", "llvm.nvvm.cos.approx.ftz.f"},
    };
    for (size_t i = 0; i < TBC_COUNT(names); i++)
        if (tbc_calls(call, names[i][0]))
            return float_call(tbc_before(call), names[i][1], TBC_VALUES(LLVMGetOperand(call, 0)));
    return NULL;
}

static bool is_fast_float(LLVMValueRef instruction)
{
    return LLVMTypeOf(instruction) == LLVMFloatType() && LLVMCanValueUseFastMathFlags(instruction) &&
           (LLVMGetFastMathFlags(instruction) & LLVMFastMathApproxFunc);
}

// As a product, so that divisions by one value share its reciprocal and loops can hoist it.
static LLVMValueRef fast_quotient(LLVMValueRef division)
{
    LLVMBuilderRef builder = tbc_before(division);
    LLVMValueRef reciprocal =
        float_call(builder, "llvm.nvvm.rcp.approx.ftz.f", TBC_VALUES(LLVMGetOperand(division, 1)));
    LLVMValueRef product = LLVMBuildFMul(builder, LLVMGetOperand(division, 0), reciprocal, "");
    LLVMSetFastMathFlags(product, LLVMGetFastMathFlags(division));
    return product;
}

// Textures are sampled by handle, at normalised coordinates.
static LLVMValueRef sample(LLVMValueRef call)
{
    LLVMBuilderRef builder = tbc_before(call);
    LLVMValueRef channels =
        tbc_build_call(builder, "llvm.nvvm.tex.unified.2d.v4f32.f32", tbc_ptx_floats(4),
                       TBC_VALUES(LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)));
    LLVMValueRef texel = LLVMGetPoison(LLVMTypeOf(call));
    for (unsigned i = 0; i < 4; i++)
        texel = LLVMBuildInsertElement(builder, texel, LLVMBuildExtractValue(builder, channels, i, ""), tbc_i32(i), "");
    return texel;
}

// The hardware's conversion already saturates, and turns NaN into 0.
static LLVMValueRef saturated_integer(LLVMValueRef call)
{
    bool is_signed = tbc_calls(call, "llvm.fptosi.sat.i32.f32");
    if (!is_signed && !tbc_calls(call, "llvm.fptoui.sat.i32.f32"))
        return NULL;
    return tbc_build_call(tbc_before(call), is_signed ? "llvm.nvvm.f2i.rz" : "llvm.nvvm.f2ui.rz", LLVMInt32Type(),
                          TBC_VALUES(LLVMGetOperand(call, 0)));
}

static LLVMValueRef replacement(LLVMValueRef instruction)
{
    if (tbc_calls(instruction, "__tbc_converge"))
        return tbc_i1(true);
    if (tbc_calls(instruction, "__tbc_gpu_sample"))
        return sample(instruction);
    if (tbc_calls(instruction, "llvm.sqrt.f32") && is_fast_float(instruction))
        return float_call(tbc_before(instruction), "llvm.nvvm.sqrt.approx.ftz.f",
                          TBC_VALUES(LLVMGetOperand(instruction, 0)));
    if (LLVMGetInstructionOpcode(instruction) == LLVMFDiv && is_fast_float(instruction) &&
        !LLVMIsAConstant(LLVMGetOperand(instruction, 1)))
        return fast_quotient(instruction);
    return tbc_calls_prefix(instruction, "llvm.fpto") ? saturated_integer(instruction) : approximation(instruction);
}

static void fence_before(LLVMValueRef instruction, bool whole_device)
{
    tbc_build_call(tbc_before(instruction), whole_device ? "llvm.nvvm.membar.gl" : "llvm.nvvm.membar.cta",
                   LLVMVoidType(), NULL, 0);
}

static void lower_fence(LLVMValueRef fence)
{
    uint64_t flags = LLVMIsAFenceInst(fence) ? UINT32_MAX : tbc_constant_operand(fence, 0);
    uint64_t scope = LLVMIsAFenceInst(fence) ? TBC_SCOPE_DEVICE : tbc_constant_operand(fence, 1);
    if (flags && scope != TBC_SCOPE_THREAD)
        fence_before(fence, scope >= TBC_SCOPE_DEVICE && flags != MEMORY_THREADGROUP);
    LLVMInstructionEraseFromParent(fence);
}

// NVPTX has relaxed atomics only, and ignores or rejects any other order.
static void relax(LLVMValueRef access)
{
    bool exchanges = LLVMIsAAtomicCmpXchgInst(access);
    LLVMAtomicOrdering order = exchanges ? LLVMGetCmpXchgSuccessOrdering(access) : LLVMGetOrdering(access);
    if (order <= LLVMAtomicOrderingMonotonic)
        return;
    if (exchanges) {
        LLVMSetCmpXchgSuccessOrdering(access, LLVMAtomicOrderingMonotonic);
        LLVMSetCmpXchgFailureOrdering(access, LLVMAtomicOrderingMonotonic);
    } else {
        LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    }
    if (order != LLVMAtomicOrderingAcquire)
        fence_before(access, true);
    if (order != LLVMAtomicOrderingRelease)
        fence_before(LLVMGetNextInstruction(access), true);
}

// The hardware adds floats atomically, but would need a loop to subtract them.
static void add_instead(LLVMValueRef atomic)
{
    if (LLVMGetAtomicRMWBinOp(atomic) != LLVMAtomicRMWBinOpFSub)
        return;
    LLVMSetOperand(atomic, 1, LLVMBuildFNeg(tbc_before(atomic), LLVMGetOperand(atomic, 1), ""));
    LLVMSetAtomicRMWBinOp(atomic, LLVMAtomicRMWBinOpFAdd);
}

static void lower_prefetch(LLVMValueRef call)
{
    LLVMValueRef address = LLVMGetOperand(call, 0);
    if (tbc_space_of(address) == TBC_IR_DEVICE)
        tbc_ptx_assembly(tbc_before(call), LLVMVoidType(), "prefetch.global.L1 [$0];", "l", TBC_VALUES(address));
    LLVMInstructionEraseFromParent(call);
}

static void select_instruction(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMFRem)
        tbc_refuse(instruction, "the CUDA device has no exact floating-point remainder; call fmod");
    if (opcode == LLVMAtomicRMW)
        add_instead(instruction);
    if (opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
        relax(instruction);
    LLVMValueRef better = replacement(instruction);
    if (better)
        tbc_replace(instruction, better);
    else if (opcode == LLVMFence || tbc_calls(instruction, "__tbc_fence"))
        lower_fence(instruction);
    else if (tbc_calls_prefix(instruction, "llvm.prefetch."))
        lower_prefetch(instruction);
}

void tbc_ptx_select_instructions(const tbc_ptx *ptx)
{
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (instruction, instructions)
        select_instruction(*instruction);
}
