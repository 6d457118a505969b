// 8x8 matrices on the tensor cores. Their smallest product has 16 rows, so two of Metal's that share a right-hand side
// become one instruction; alone, one wastes the other half. Needs the lanes renumbered.
#include "compiler/ptx/ptx.h"
#include "compiler/support/report.h"

#define MULTIPLY "__tbc_tensor_multiply"
#define LOAD "__tbc_tensor_load"
#define TRANSPOSE "__tbc_tensor_transpose"

// The operands of MULTIPLY.
enum { KIND, A0, A1, B0, B1, C0, C1 };

// The operands of LOAD.
enum { OWN, ROW };

static bool is_aligned_load(const tbc_ptx_alignments *known, LLVMValueRef value)
{
    return tbc_calls(value, LOAD) && tbc_ptx_alignment(known, LLVMGetOperand(value, ROW)) >= 16;
}

static LLVMValueRef load_matrix(LLVMValueRef load, bool transposed)
{
    const char *name = tbc_format("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1%s.b16.p3", transposed ? ".trans" : "");
    return tbc_build_call(tbc_before(load), name, LLVMInt32Type(), TBC_VALUES(LLVMGetOperand(load, ROW)));
}

static void lower_load(const tbc_ptx_alignments *known, LLVMValueRef load)
{
    if (!LLVMGetFirstUse(load)) {
        LLVMInstructionEraseFromParent(load);
    } else if (is_aligned_load(known, load)) {
        tbc_replace(load, load_matrix(load, false));
    } else {
        LLVMValueRef word = LLVMBuildLoad2(tbc_before(load), LLVMInt32Type(), LLVMGetOperand(load, OWN), "");
        LLVMSetAlignment(word, tbc_ptx_alignment(known, LLVMGetOperand(load, OWN)) >= 4 ? 4 : 2);
        tbc_replace(load, word);
    }
}

static LLVMValueRef transposed(const tbc_ptx_alignments *known, LLVMValueRef transpose)
{
    LLVMValueRef source = LLVMGetOperand(transpose, 0);
    if (is_aligned_load(known, source))
        return load_matrix(source, true);
    return tbc_ptx_assembly(tbc_before(transpose), LLVMInt32Type(), "movmatrix.sync.aligned.m8n8.trans.b16 $0, $1;",
                            "=r,r", &source, 1);
}

// A matrix that is loaded transposed and then multiplied by is transposed twice.
static void cancel_transposes(LLVMValueRef transpose)
{
    LLVMValueRef source = LLVMGetOperand(transpose, 0);
    if (tbc_calls(source, TRANSPOSE))
        LLVMReplaceAllUsesWith(transpose, LLVMGetOperand(source, 0));
}

// `lower` may be NULL.
static LLVMValueRef operand_of(LLVMValueRef lower, LLVMValueRef upper, unsigned operand)
{
    return lower ? LLVMGetOperand(lower, operand) : LLVMGetUndef(LLVMTypeOf(LLVMGetOperand(upper, operand)));
}

static LLVMValueRef build_product(LLVMBuilderRef builder, LLVMValueRef upper, LLVMValueRef lower)
{
    LLVMValueRef operands[] = {
        LLVMGetOperand(upper, C0),    LLVMGetOperand(upper, C1), operand_of(lower, upper, C0),
        operand_of(lower, upper, C1), LLVMGetOperand(upper, A0), operand_of(lower, upper, A0),
        LLVMGetOperand(upper, B0),    LLVMGetOperand(upper, A1), operand_of(lower, upper, A1),
        LLVMGetOperand(upper, B1),
    };
    uint64_t kind = tbc_constant_operand(upper, KIND);
    bool wide = kind == TBC_TENSOR_TF32;
    const char *type = wide ? "tf32" : kind == TBC_TENSOR_BFLOAT ? "bf16" : "f16";
    const char *text = tbc_format("mma.sync.aligned.m16n8k8.row.col.f32.%s.%s.f32 {$0,$1,$2,$3}, %s, {$4,$5,$6,$7};",
                                  type, type, wide ? "{$8,$9,$11,$12}, {$10,$13}" : "{$8,$9}, {$10}");
    return tbc_ptx_assembly(builder, tbc_ptx_floats(4), text,
                            tbc_format("=f,=f,=f,=f,f,f,f,f,r,r,r%s", wide ? ",r,r,r" : ""), operands, wide ? 10 : 7);
}

static void take_results(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef product, unsigned first)
{
    LLVMValueRef pair = LLVMGetPoison(LLVMTypeOf(call));
    for (unsigned i = 0; i < 2; i++)
        pair = LLVMBuildInsertElement(builder, pair, LLVMBuildExtractValue(builder, product, first + i, ""), tbc_i32(i),
                                      "");
    LLVMReplaceAllUsesWith(call, pair);
}

static bool shares_right_side(LLVMValueRef a, LLVMValueRef b)
{
    return LLVMGetOperand(a, KIND) == LLVMGetOperand(b, KIND) && LLVMGetOperand(a, B0) == LLVMGetOperand(b, B0) &&
           LLVMGetOperand(a, B1) == LLVMGetOperand(b, B1);
}

static bool uses_any(LLVMValueRef instruction, const tbc_map *values)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (tbc_map_get(values, LLVMGetOperand(instruction, i)))
            return true;
    return false;
}

static bool can_wait(LLVMValueRef instruction)
{
    return LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction) ||
           LLVMIsAShuffleVectorInst(instruction) || LLVMIsACastInst(instruction) || LLVMIsABinaryOperator(instruction);
}

// A later product that `first` can wait for, along with `waiting`: the arithmetic in between that needs its result.
static LLVMValueRef find_partner(LLVMValueRef first, tbc_values *waiting)
{
    tbc_map results = {0};
    tbc_map_put(&results, first, first);
    for (LLVMValueRef next = LLVMGetNextInstruction(first); next; next = LLVMGetNextInstruction(next)) {
        if (!uses_any(next, &results)) {
            if (tbc_calls(next, MULTIPLY) && shares_right_side(first, next))
                return next;
            continue;
        }
        if (!can_wait(next))
            break;
        tbc_map_put(&results, next, next);
        TBC_PUSH(*waiting, next);
    }
    return NULL;
}

// Returns the partner that it lowered too, or NULL.
static LLVMValueRef lower_product(LLVMValueRef upper)
{
    tbc_values waiting = {0};
    LLVMValueRef lower = find_partner(upper, &waiting);
    LLVMBuilderRef builder = tbc_before(lower ? lower : upper);
    LLVMValueRef product = build_product(builder, upper, lower);
    take_results(builder, upper, product, 0);
    if (lower) {
        take_results(builder, lower, product, 2);
        TBC_EACH (instruction, waiting) {
            LLVMInstructionRemoveFromParent(*instruction);
            LLVMInsertIntoBuilder(builder, *instruction);
        }
        LLVMInstructionEraseFromParent(lower);
    }
    LLVMInstructionEraseFromParent(upper);
    return lower;
}

// Lets a lane's two floats go as one access.
static void widen_accesses(const tbc_ptx *ptx, const tbc_ptx_alignments *known)
{
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (access, instructions) {
        if (!tbc_is_load_or_store(*access))
            continue;
        uint64_t proved = tbc_ptx_alignment(known, tbc_accessed_pointer(*access));
        LLVMSetAlignment(*access, TBC_MAX(LLVMGetAlignment(*access), (unsigned)TBC_MIN(proved, 16)));
    }
}

void tbc_ptx_lower_matrices(const tbc_ptx *ptx)
{
    if (!ptx->renumbered)
        return;
    tbc_values calls = tbc_calls_to(ptx->module, TRANSPOSE);
    TBC_EACH (call, calls)
        cancel_transposes(*call);
    tbc_run_passes(ptx->module, "function(dce)", NULL);

    tbc_map partners = {0};
    calls = tbc_instructions(ptx->function);
    TBC_EACH (call, calls) {
        LLVMValueRef partner =
            !tbc_map_get(&partners, *call) && tbc_calls(*call, MULTIPLY) ? lower_product(*call) : NULL;
        if (partner)
            tbc_map_put(&partners, partner, partner);
    }
    tbc_ptx_alignments known = tbc_ptx_find_alignments(ptx, false);
    widen_accesses(ptx, &known);
    calls = tbc_calls_to(ptx->module, TRANSPOSE);
    TBC_EACH (call, calls)
        tbc_replace(*call, transposed(&known, *call));
    calls = tbc_calls_to(ptx->module, LOAD);
    TBC_EACH (call, calls)
        lower_load(&known, *call);
    tbc_run_passes(ptx->module, "function(" TBC_COMBINE ")", NULL);
}
