// Products of 8x8 matrices. Lane bits 1, 2 and 4 give an element's row, and bits 0 and 3 its pair of columns.
#include "compiler/spmd/emit/emit.h"

enum { ROW_BITS = 0x16, COLUMN_BITS = 0x09 };

// The same values, under a name that LLVM cannot see through.
static LLVMValueRef opaque_copy(tbc_emitter *e, LLVMValueRef lanes)
{
    unsigned width = e->isa->vector_bytes / 4;
    LLVMValueRef parts[TBC_MOST_ROWS];
    for (unsigned i = 0; i < TBC_LANES / width; i++) {
        LLVMValueRef part = tbc_slice(e, lanes, i * width, width), serial = tbc_i64(e->copies_made++);
        parts[i] = tbc_build_assembly(e->b, LLVMTypeOf(part), "", "=v,0,i", false, TBC_VALUES(part, serial));
        tbc_add_attribute(parts[i], LLVMAttributeFunctionIndex, "memory", 0);
    }
    return tbc_concatenate(e, parts, TBC_LANES / width);
}

// One operand's shuffles fill half the registers. Only products that follow each other may share them: shuffling again
// is cheaper than the spills that sharing them all would cause.
static LLVMValueRef operand(tbc_emitter *e, LLVMValueRef call, unsigned index)
{
    LLVMValueRef source = LLVMGetOperand(call, index);
    if (e->matrix_operands[index].source != source || e->matrix_operands[index].block != LLVMGetInsertBlock(e->b)) {
        e->matrix_operands[index].source = source;
        e->matrix_operands[index].copy = opaque_copy(e, tbc_vector_of(e, source));
        e->matrix_operands[index].block = LLVMGetInsertBlock(e->b);
    }
    return e->matrix_operands[index].copy;
}

// Each lane keeps its own row, or its own columns, and takes the other from `fixed`.
static LLVMValueRef spread(tbc_emitter *e, LLVMValueRef lanes, int own_bits, int fixed)
{
    int picks[TBC_LANES];
    for (int lane = 0; lane < TBC_LANES; lane++)
        picks[lane] = (lane & own_bits) | fixed;
    return tbc_shuffle(e, lanes, NULL, picks, TBC_LANES);
}

LLVMValueRef tbc_emit_matrix_product(tbc_emitter *e, LLVMValueRef call)
{
    LLVMValueRef left[] = {operand(e, call, 0), operand(e, call, 1)};
    LLVMValueRef right = operand(e, call, 2 + (tbc_constant_operand(call, 5) != 0)),
                 sum = tbc_vector_of(e, LLVMGetOperand(call, 4));
    for (int k = 0; k < 8; k++) {
        LLVMValueRef a = spread(e, left[k % 2], ROW_BITS, (k >> 1 & 1) | (k & 4) << 1);
        LLVMValueRef b = spread(e, right, COLUMN_BITS, (k & 3) << 1 | (k & 4) << 2);
        sum = tbc_build_intrinsic(e->b, "llvm.fmuladd", TBC_VALUES(a, b, sum));
    }
    return sum;
}
