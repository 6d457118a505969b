// What power of two each integer and address is sure to be a multiple of. LLVM's own analysis gives up after six steps
// and at pointers that loops advance, which is where matrix kernels get their addresses.
#include "compiler/ptx/ptx.h"
#include "compiler/support/layout.h"

enum { MOST = 4096 };

static uint64_t lowest_bit(uint64_t number)
{
    return tbc_lowest_bit(number | MOST);
}

static uint64_t from_operands(const tbc_ptx_alignments *known, LLVMValueRef value);

uint64_t tbc_ptx_alignment(const tbc_ptx_alignments *known, LLVMValueRef value)
{
    if (LLVMIsAInstruction(value)) {
        uintptr_t found = (uintptr_t)tbc_map_get(&known->of_instruction, value);
        return found ? found : MOST;
    }
    if (LLVMIsAConstantInt(value))
        return LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 ? lowest_bit(LLVMConstIntGetZExtValue(value)) : 1;
    if (LLVMIsAGlobalVariable(value))
        return TBC_MAX(LLVMGetAlignment(value), 1);
    return LLVMIsAConstantExpr(value) ? from_operands(known, value) : 1;
}

static uint64_t of_operand(const tbc_ptx_alignments *known, LLVMValueRef value, int operand)
{
    return tbc_ptx_alignment(known, LLVMGetOperand(value, operand));
}

static uint64_t of_element_pointer(const tbc_ptx_alignments *known, LLVMValueRef pointer)
{
    uint64_t bits = of_operand(known, pointer, 0) | tbc_constant_offset(known->layout, pointer);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
    for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
        LLVMValueRef index = LLVMGetOperand(pointer, i);
        if (i > 1 && !tbc_is_aggregate(type))
            return 1;
        type = i == 1 ? type : tbc_element_type(type, LLVMIsAConstantInt(index) ? LLVMConstIntGetZExtValue(index) : 0);
        if (!LLVMIsAConstantInt(index))
            bits |= lowest_bit(LLVMABISizeOfType(known->layout, type)) * of_operand(known, pointer, i);
    }
    return bits;
}

static uint64_t of_any_operand(const tbc_ptx_alignments *known, LLVMValueRef value, int first)
{
    uint64_t bits = 0;
    for (int i = first; i < LLVMGetNumOperands(value); i++)
        bits |= of_operand(known, value, i);
    return bits;
}

static uint64_t shifted(const tbc_ptx_alignments *known, LLVMValueRef shift)
{
    LLVMValueRef count = LLVMIsAConstantInt(LLVMGetOperand(shift, 1));
    uint64_t alignment = of_operand(known, shift, 0), places = count ? LLVMConstIntGetZExtValue(count) : 0;
    if (tbc_opcode(shift) == LLVMShl)
        return alignment << TBC_MIN(places, 32);
    return count ? TBC_MAX(alignment >> TBC_MIN(places, 32), 1) : 1;
}

// The entry point states the alignment of each buffer argument.
static uint64_t of_load(const tbc_ptx_alignments *known, LLVMValueRef load)
{
    LLVMValueRef stated = LLVMGetMetadata(load, tbc_metadata_kind("align"));
    if (stated)
        return LLVMConstIntGetZExtValue(LLVMGetOperand(stated, 0));
    return known->trusts_memory && tbc_is_pointer(LLVMTypeOf(load)) ? MOST : 1;
}

// Bits, of which the lowest counts.
static uint64_t bits_of(const tbc_ptx_alignments *known, LLVMValueRef value)
{
    switch (tbc_opcode(value)) {
    case LLVMGetElementPtr: return of_element_pointer(known, value);
    case LLVMLoad: return of_load(known, value);
    case LLVMMul: return of_operand(known, value, 0) * of_operand(known, value, 1);
    case LLVMAnd: return TBC_MAX(of_operand(known, value, 0), of_operand(known, value, 1));
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr: return shifted(known, value);
    case LLVMSelect: return of_any_operand(known, value, 1);
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor:
    case LLVMPHI:
    case LLVMFreeze:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMTrunc:
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr: return of_any_operand(known, value, 0);
    default: return 1;
    }
}

static uint64_t from_operands(const tbc_ptx_alignments *known, LLVMValueRef value)
{
    return lowest_bit(bits_of(known, value));
}

// Starts from the best case, so that a loop's pointer keeps what its start and its step have in common.
tbc_ptx_alignments tbc_ptx_find_alignments(const tbc_ptx *ptx, bool trusts_memory)
{
    tbc_ptx_alignments known = {.layout = LLVMGetModuleDataLayout(ptx->module), .trusts_memory = trusts_memory};
    tbc_values instructions = tbc_instructions(ptx->function);
    for (bool changed = true; changed;) {
        changed = false;
        TBC_EACH (instruction, instructions) {
            uint64_t alignment = from_operands(&known, *instruction);
            if (alignment < tbc_ptx_alignment(&known, *instruction)) {
                tbc_map_put(&known.of_instruction, *instruction, (void *)(uintptr_t)alignment);
                changed = true;
            }
        }
    }
    return known;
}
