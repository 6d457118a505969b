// The instructions that turn bytes and shorts into floats run at an eighth of the speed of arithmetic, and decoding
// texels or quantised weights is full of them. Placed in the low bits of 2^23, such a number is a float already, and a
// subtraction leaves just the number. On the way back, bytes are put together by permutations.
#include "compiler/ptx/ptx.h"

enum { TWO_TO_23_BITS = 0x4B000000 };

// Bits [first, first + width) of `word`.
typedef struct field {
    LLVMValueRef word;
    uint64_t first, width;
} field;

static uint64_t right_constant(LLVMValueRef value, LLVMOpcode opcode)
{
    LLVMValueRef constant = tbc_opcode(value) == opcode ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : NULL;
    return constant ? LLVMConstIntGetZExtValue(constant) : 0;
}

static field field_of(LLVMValueRef value)
{
    field f = {value, 0, LLVMGetIntTypeWidth(LLVMTypeOf(value))};
    uint64_t mask = right_constant(value, LLVMAnd);
    if (mask == UINT8_MAX || mask == UINT16_MAX)
        f = (field){LLVMGetOperand(value, 0), 0, mask == UINT8_MAX ? 8 : 16};
    if (tbc_opcode(f.word) == LLVMTrunc && LLVMTypeOf(LLVMGetOperand(f.word, 0)) == LLVMInt32Type())
        f.word = LLVMGetOperand(f.word, 0);
    uint64_t shift = LLVMTypeOf(f.word) == LLVMInt32Type() ? right_constant(f.word, LLVMLShr) : 0;
    if (shift && shift % 8 == 0 && shift < 32 && (shift + f.width <= 32 || f.width == 32))
        f = (field){LLVMGetOperand(f.word, 0), shift, TBC_MIN(f.width, 32 - shift)};
    return f;
}

// Each of the selector's four digits picks one of the eight bytes of `low` and `high`.
static LLVMValueRef permute(LLVMBuilderRef builder, LLVMValueRef low, LLVMValueRef high, uint64_t selector)
{
    return tbc_build_call(builder, "llvm.nvvm.prmt", LLVMInt32Type(), TBC_VALUES(low, high, tbc_i32(selector)));
}

// 2^23 plus the field, whose sign bit is flipped if it has one.
static LLVMValueRef biased(LLVMBuilderRef builder, field f, bool is_signed)
{
    LLVMValueRef word = LLVMBuildZExtOrBitCast(builder, f.word, LLVMInt32Type(), "");
    if (is_signed) // Bytes all at once, so that those of one word share the instruction.
        word = LLVMBuildXor(builder, word, tbc_i32(f.width == 8 ? 0x80808080 : 0x8000U << f.first), "");
    // The assembler takes one constant in the instruction, and prefers the second operand to the selector.
    uint64_t byte = 4 + f.first / 8, selector = 0x3000 | (f.width == 8 ? 0 : byte + 1) << 4 | byte;
    word = permute(builder, tbc_i32(TWO_TO_23_BITS), word, selector);
    return LLVMBuildBitCast(builder, word, LLVMFloatType(), "");
}

// The constant by which the only user multiplies the value, or 0.
static double sole_factor(LLVMValueRef value)
{
    tbc_values users = tbc_users(value);
    LLVMValueRef factor =
        users.count == 1 && tbc_opcode(users.items[0]) == LLVMFMul ? LLVMGetOperand(users.items[0], 1) : NULL;
    LLVMBool inexact;
    return factor && LLVMIsAConstantFP(factor) ? LLVMConstRealGetDouble(factor, &inexact) : 0;
}

static void speed_up(LLVMValueRef conversion)
{
    LLVMValueRef source = LLVMGetOperand(conversion, 0);
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(source));
    field f = field_of(source);
    if (bits > 32 || (f.width != 8 && f.width != 16))
        return;
    bool is_signed = LLVMIsASIToFPInst(conversion) && f.width == bits;
    LLVMBuilderRef builder = tbc_before(conversion);
    LLVMValueRef value = biased(builder, f, is_signed);
    double bias = 0x1p23 + (is_signed ? 1 << (f.width - 1) : 0), factor = sole_factor(conversion);
    if (!is_signed && factor > 0 && factor <= 1) { // Then bias * factor is exact, and the result is rounded once.
        tbc_replace(LLVMGetUser(LLVMGetFirstUse(conversion)),
                    tbc_build_intrinsic(builder, "llvm.fma",
                                        TBC_VALUES(value, LLVMConstReal(LLVMFloatType(), factor),
                                                   LLVMConstReal(LLVMFloatType(), -bias * factor))));
        LLVMInstructionEraseFromParent(conversion);
    } else {
        tbc_replace(conversion, LLVMBuildFSub(builder, value, LLVMConstReal(LLVMFloatType(), bias), ""));
    }
}

// Finds the words whose lowest bytes an OR puts side by side. Fails if it joins anything else.
static bool find_bytes(LLVMValueRef value, unsigned depth, LLVMValueRef words[4])
{
    if (tbc_opcode(value) == LLVMOr)
        return depth && find_bytes(LLVMGetOperand(value, 0), depth - 1, words) &&
               find_bytes(LLVMGetOperand(value, 1), depth - 1, words);
    uint64_t mask = right_constant(value, LLVMAnd);
    value = mask ? LLVMGetOperand(value, 0) : value;
    uint64_t shift = right_constant(value, LLVMShl);
    bool is_byte = shift % 8 == 0 && shift < 32 && (mask ? mask == UINT64_C(0xFF) << shift : shift == 24);
    if (!is_byte || words[shift / 8])
        return false;
    words[shift / 8] = shift ? LLVMGetOperand(value, 0) : value;
    return true;
}

// Encoding a texel ends so, which takes three instructions in place of seven.
static void pack_bytes(LLVMValueRef join)
{
    LLVMValueRef words[4] = {0};
    if (!find_bytes(join, 3, words) || !words[0] || !words[1] || !words[2] || !words[3])
        return;
    LLVMBuilderRef builder = tbc_before(join);
    LLVMValueRef low = permute(builder, words[0], words[1], 0x40), high = permute(builder, words[2], words[3], 0x40);
    LLVMReplaceAllUsesWith(join, permute(builder, low, high, 0x5410));
}

void tbc_ptx_speed_up_conversions(const tbc_ptx *ptx)
{
    tbc_values conversions = {0}, instructions = tbc_instructions(ptx->function);
    TBC_EACH (instruction, instructions)
        if (tbc_opcode(*instruction) == LLVMOr && LLVMTypeOf(*instruction) == LLVMInt32Type())
            pack_bytes(*instruction);
    TBC_EACH (instruction, instructions)
        if ((LLVMIsAUIToFPInst(*instruction) || LLVMIsASIToFPInst(*instruction)) &&
            LLVMTypeOf(*instruction) == LLVMFloatType())
            TBC_PUSH(conversions, *instruction);
    TBC_EACH (conversion, conversions)
        speed_up(*conversion);
}
