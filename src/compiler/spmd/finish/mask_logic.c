// With AVX-512, LLVM 19's instruction selection never ends if integers a, b and a | b (or a ^ b) all serve as masks:
// one combine moves the operation into mask registers, and another moves it back. It also makes such operations itself,
// out of nested selects. So each cast from an integer to a mask stands behind empty `asm` that neither can see through.
// Needs: to run last, since it hides values from the optimiser.
#include "compiler/spmd/finish/finish.h"

static bool is_mask(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return tbc_is_vector(type) && LLVMGetElementType(type) == LLVMInt1Type() && LLVMGetVectorSize(type) >= 8;
}

// The integer that a mask is made of, or NULL.
static LLVMValueRef bits_of(LLVMValueRef mask)
{
    LLVMValueRef source = LLVMIsABitCastInst(mask) && is_mask(mask) ? LLVMGetOperand(mask, 0) : NULL;
    return source && tbc_is_integer(LLVMTypeOf(source)) ? source : NULL;
}

// The operands of a tree of `or` and `xor` that are neither constants nor masks already. LLVM looks six deep.
static unsigned count_integers(LLVMValueRef value, unsigned depth)
{
    LLVMOpcode opcode = tbc_opcode(value);
    if (depth < 6 && (opcode == LLVMOr || opcode == LLVMXor))
        return count_integers(LLVMGetOperand(value, 0), depth + 1) +
               count_integers(LLVMGetOperand(value, 1), depth + 1);
    return !LLVMIsAConstant(value) && opcode != LLVMBitCast;
}

static void make_integer_logic(LLVMValueRef logic)
{
    LLVMValueRef left = bits_of(LLVMGetOperand(logic, 0)), right = bits_of(LLVMGetOperand(logic, 1));
    if (!left || !right)
        return;
    LLVMBuilderRef b = tbc_before(logic);
    LLVMValueRef bits = LLVMBuildBinOp(b, tbc_opcode(logic), left, right, "");
    tbc_replace(logic, LLVMBuildBitCast(b, bits, LLVMTypeOf(logic), ""));
}

static LLVMValueRef hidden(LLVMBuilderRef b, LLVMValueRef value, const char *constraints)
{
    return tbc_build_assembly(b, LLVMTypeOf(value), "", constraints, false, &value, 1);
}

static void hide(LLVMValueRef cast)
{
    LLVMBuilderRef b = tbc_before(cast);
    LLVMValueRef bits = bits_of(cast);
    if (count_integers(bits, 0) > 1)
        bits = hidden(b, bits, "=r,0");
    tbc_replace(cast, hidden(b, LLVMBuildBitCast(b, bits, LLVMTypeOf(cast), ""), "=k,0"));
}

void tbc_settle_mask_logic(LLVMValueRef function)
{
    tbc_values all = tbc_instructions(function);
    TBC_EACH (each, all)
        if (tbc_opcode(*each) == LLVMOr || tbc_opcode(*each) == LLVMXor || tbc_opcode(*each) == LLVMAnd)
            make_integer_logic(*each);
    all = tbc_instructions(function);
    TBC_EACH (each, all)
        if (bits_of(*each))
            hide(*each);
}
