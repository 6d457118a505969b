// Spells out what Metal defines and C++ does not, before LLVM can exploit it: shifts use the low bits of their count,
// integer division never traps, and conversions to integers saturate, with 0 for NaN.
#include "compiler/lower/passes.h"

static void mask_shift(LLVMValueRef shift)
{
    LLVMTypeRef type = LLVMTypeOf(shift);
    unsigned width = LLVMGetIntTypeWidth(type);
    if (width & (width - 1)) // A bit-field's storage.
        return;
    LLVMSetOperand(shift, 1,
                   LLVMBuildAnd(tbc_before(shift), LLVMGetOperand(shift, 1), LLVMConstInt(type, width - 1, false), ""));
}

// The guard looks at the divisor alone, so that one which is the same in every thread stays so.
static void guard_division(LLVMValueRef division, bool is_signed)
{
    LLVMValueRef dividend = LLVMGetOperand(division, 0), divisor = LLVMGetOperand(division, 1);
    if (LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor) && LLVMConstIntGetSExtValue(divisor) != -1)
        return;
    LLVMBuilderRef builder = tbc_before(division);
    LLVMTypeRef type = LLVMTypeOf(division);
    LLVMValueRef one = LLVMConstInt(type, 1, false);
    if (!is_signed) {
        LLVMSetOperand(division, 1, tbc_build_intrinsic(builder, "llvm.umax", TBC_VALUES(divisor, one)));
        return;
    }
    LLVMValueRef traps = LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildAdd(builder, divisor, one, ""), one, "");
    LLVMSetOperand(division, 1, LLVMBuildSelect(builder, traps, one, divisor, ""));
    if (LLVMGetInstructionOpcode(division) == LLVMSRem)
        return;
    LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, divisor, LLVMConstAllOnes(type), "");
    LLVMSetOperand(division, 0, LLVMBuildSelect(builder, negates, LLVMBuildNeg(builder, dividend, ""), dividend, ""));
}

static void saturate(LLVMValueRef conversion, const char *intrinsic)
{
    LLVMBuilderRef builder = tbc_before(conversion);
    LLVMValueRef value = LLVMBuildFPCast(builder, LLVMGetOperand(conversion, 0), LLVMFloatType(), "");
    const char *name = tbc_format("%s.i%u.f32", intrinsic, LLVMGetIntTypeWidth(LLVMTypeOf(conversion)));
    tbc_replace(conversion, tbc_build_call(builder, name, LLVMTypeOf(conversion), TBC_VALUES(value)));
}

static void define(LLVMValueRef instruction, bool in_range)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr: mask_shift(instruction); break;
    case LLVMUDiv:
    case LLVMURem: guard_division(instruction, false); break;
    case LLVMSDiv:
    case LLVMSRem: guard_division(instruction, true); break;
    case LLVMFPToSI:
        if (!in_range)
            saturate(instruction, "llvm.fptosi.sat");
        break;
    case LLVMFPToUI:
        if (!in_range)
            saturate(instruction, "llvm.fptoui.sat");
        break;
    default: break;
    }
}

void tbc_define_behaviour(LLVMModuleRef module)
{
    tbc_values functions = tbc_definitions(module);
    TBC_EACH (function, functions) {
        bool in_range = tbc_is_library_internal(*function);
        tbc_values instructions = tbc_instructions(*function);
        TBC_EACH (instruction, instructions)
            if (tbc_is_integer(LLVMTypeOf(*instruction)))
                define(*instruction, in_range);
    }
}
