// Computes a shadow beside each tainted value. Moves of bytes are followed exactly, since structs are packed into
// integers that way. Anything else takes the gravest shadow of its operands.
#include "compiler/instrument/steps.h"

enum { WHOLE_WORD = 0xF };

LLVMValueRef tbc_shadow_of(const tbc_instrumenter *in, LLVMValueRef value, unsigned taints)
{
    return tbc_taints_of(in, value) & taints ? tbc_map_get(&in->shadows, value) : NULL;
}

static LLVMValueRef origin(tbc_instrumenter *in, tbc_site_kind kind, LLVMValueRef where, uint32_t bytes)
{
    json_t *json = NULL;
    uint32_t site = tbc_add_site(in, kind, where, 0, &json);
    if (kind == TBC_SITE_VARIABLE)
        json_object_set_new(json, "name", tbc_json_from_bytes(in->names.items[tbc_constant_operand(where, 0)]));
    return tbc_i32((kind == TBC_SITE_OVERFLOW ? 0 : TBC_SHADOW_UNSET) | site << TBC_SHADOW_SITE_SHIFT | bytes);
}

static LLVMValueRef graver(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b)
{
    if (LLVMIsNull(a) || LLVMIsNull(b))
        return LLVMIsNull(a) ? b : a;
    return tbc_build_intrinsic(builder, "llvm.umax", TBC_VALUES(a, b));
}

static LLVMValueRef only_if(LLVMBuilderRef builder, LLVMValueRef condition, LLVMValueRef shadow)
{
    return LLVMBuildSelect(builder, condition, shadow, tbc_i32(0), "");
}

// Shifts the shadow's bytes up by `shift`, or down, and keeps those in `kept`.
static LLVMValueRef move_bytes(LLVMBuilderRef builder, LLVMValueRef shadow, int shift, uint32_t kept)
{
    LLVMValueRef bytes = LLVMBuildAnd(builder, shadow, tbc_i32(TBC_SHADOW_BYTES), "");
    bytes = LLVMBuildBinOp(builder, shift < 0 ? LLVMLShr : LLVMShl, bytes, tbc_i32(shift < 0 ? -shift : shift), "");
    bytes = LLVMBuildAnd(builder, bytes, tbc_i32(kept), "");
    LLVMValueRef rest = LLVMBuildAnd(builder, shadow, tbc_i32(~TBC_SHADOW_BYTES), "");
    return only_if(builder, LLVMBuildIsNotNull(builder, bytes, ""), LLVMBuildOr(builder, rest, bytes, ""));
}

// The bytes that `and` with this mask leaves unsound. A bit-field is set by clearing its bits and adding new ones, and
// once one in a byte has been set, the byte counts as set.
static uint32_t bytes_kept(LLVMValueRef instruction, uint64_t mask)
{
    LLVMUseRef use = LLVMGetFirstUse(instruction);
    bool sets_field = use && tbc_opcode(LLVMGetUser(use)) == LLVMOr;
    uint32_t bytes = 0;
    for (unsigned i = 0; i < sizeof mask; i++)
        bytes |= (uint32_t)((mask >> 8 * i & 0xFF) >= (sets_field ? 0xFF : 1)) << i;
    return bytes;
}

static uint32_t bytes_of(const tbc_instrumenter *in, LLVMValueRef value)
{
    uint64_t size = LLVMStoreSizeOfType(in->layout, LLVMTypeOf(value));
    return size < 8 ? (1U << size) - 1 : TBC_SHADOW_BYTES;
}

static LLVMValueRef shadow(tbc_instrumenter *in, LLVMValueRef value);

static LLVMValueRef operand_shadow(tbc_instrumenter *in, LLVMValueRef instruction, unsigned operand)
{
    return shadow(in, LLVMGetOperand(instruction, operand));
}

// NULL unless the instruction only moves or drops bytes.
static LLVMValueRef of_byte_move(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMTrunc)
        return move_bytes(builder, operand_shadow(in, instruction, 0), 0, bytes_of(in, instruction));
    LLVMValueRef constant =
        LLVMIsABinaryOperator(instruction) ? LLVMIsAConstantInt(LLVMGetOperand(instruction, 1)) : NULL;
    if (!constant || LLVMGetIntTypeWidth(LLVMTypeOf(constant)) > 64)
        return NULL;
    uint64_t value = LLVMConstIntGetZExtValue(constant);
    if (opcode == LLVMAnd)
        return move_bytes(builder, operand_shadow(in, instruction, 0), 0, bytes_kept(instruction, value));
    if ((opcode != LLVMShl && opcode != LLVMLShr) || value % 8 || value >= 64)
        return NULL;
    int shift = (int)(value / 8);
    return move_bytes(builder, operand_shadow(in, instruction, 0), opcode == LLVMShl ? shift : -shift,
                      bytes_of(in, instruction));
}

static LLVMValueRef shuffled(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef lane)
{
    return LLVMIsNull(value)
               ? value
               : tbc_build_convergent(builder, "__tbc_simd_shuffle", LLVMInt32Type(), TBC_VALUES(value, lane));
}

// The gravest among the lanes that differ from this one only in `bits`.
static LLVMValueRef gravest_across(const tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef value,
                                   uint32_t bits)
{
    LLVMValueRef lane = LLVMBuildTrunc(builder, in->lane, LLVMInt32Type(), "");
    for (; bits; bits &= bits - 1)
        value =
            graver(builder, value, shuffled(builder, value, LLVMBuildXor(builder, lane, tbc_i32(bits & -bits), "")));
    return value;
}

// __tbc_simd_matrix_product(a0, a1, b0, b1, c, which) depends on one row of a and one column of b.
static LLVMValueRef of_matrix_product(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef call)
{
    enum { ALONG_ROW = 1 | 8, ALONG_COLUMN = 2 | 4 | 16 };
    LLVMValueRef a = graver(builder, operand_shadow(in, call, 0), operand_shadow(in, call, 1));
    LLVMValueRef b = operand_shadow(in, call, 2 + (unsigned)tbc_constant_operand(call, 5));
    LLVMValueRef product =
        graver(builder, gravest_across(in, builder, a, ALONG_ROW), gravest_across(in, builder, b, ALONG_COLUMN));
    return graver(builder, product, operand_shadow(in, call, 4));
}

static LLVMValueRef of_shuffle(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMValueRef lane = LLVMGetOperand(call, 1), moved = operand_shadow(in, call, 0);
    moved = shuffled(builder, moved, lane);
    lane = LLVMBuildAnd(builder, lane, tbc_i32(TBC_SIMD_WIDTH - 1), "");
    LLVMValueRef active =
        LLVMBuildTrunc(builder, LLVMBuildLShr(builder, tbc_build_ballot(builder, NULL), lane, ""), LLVMInt1Type(), "");
    moved = LLVMBuildSelect(builder, active, moved, origin(in, TBC_SITE_SHUFFLE, call, WHOLE_WORD), "");
    return graver(builder, moved, operand_shadow(in, call, 1));
}

static LLVMValueRef of_lane(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef note)
{
    LLVMValueRef exists = LLVMBuildICmp(builder, LLVMIntULT, LLVMGetOperand(note, 0), LLVMGetOperand(note, 1), "");
    LLVMValueRef own = operand_shadow(in, note, 0);
    return LLVMBuildSelect(builder, exists, own, origin(in, TBC_SITE_SHUFFLE, note, WHOLE_WORD), "");
}

// A reduction is unsound in every lane, a scan only from the first unsound lane on.
static LLVMValueRef of_collective(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMValueRef own = operand_shadow(in, call, 0);
    LLVMValueRef any = tbc_build_convergent(builder, "__tbc_simd_reduce_int", LLVMInt32Type(),
                                            TBC_VALUES(own, tbc_i32(TBC_SIMD_UNSIGNED_MAX)));
    if (!tbc_calls_prefix(call, "__tbc_simd_scan"))
        return any;
    LLVMValueRef first = tbc_i64(2), unsound = tbc_build_ballot(builder, LLVMBuildIsNotNull(builder, own, ""));
    first = LLVMBuildSelect(builder, LLVMGetOperand(call, 2), first, tbc_i64(1), "");
    LLVMValueRef below = LLVMBuildSub(builder, LLVMBuildShl(builder, first, in->lane, ""), tbc_i64(1), "");
    below = LLVMBuildAnd(builder, LLVMBuildTrunc(builder, below, LLVMInt32Type(), ""), unsound, "");
    return only_if(builder, LLVMBuildIsNotNull(builder, below, ""), any);
}

static LLVMValueRef of_overflow(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMValueRef wide[2];
    for (unsigned i = 0; i < 2; i++)
        wide[i] = LLVMBuildSExt(builder, LLVMGetOperand(instruction, i), LLVMInt64Type(), "");
    LLVMValueRef exact = LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(instruction), wide[0], wide[1], "");
    LLVMValueRef wrapped =
        LLVMBuildICmp(builder, LLVMIntNE, exact, LLVMBuildSExt(builder, instruction, LLVMInt64Type(), ""), "");
    return only_if(builder, wrapped, origin(in, TBC_SITE_OVERFLOW, instruction, WHOLE_WORD));
}

static LLVMValueRef of_operands(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMValueRef result = tbc_i32(0);
    for (unsigned i = 0; i < tbc_argument_count(instruction); i++)
        result = graver(builder, result, operand_shadow(in, instruction, i));
    if (tbc_may_overflow(instruction) && tbc_taints_of(in, instruction) & TBC_TAINT_OVERFLOW)
        result = graver(builder, result, of_overflow(in, builder, instruction));
    return result;
}

// `0 & x`, `0 * x` and `~0 | x` are sound whatever x is.
static LLVMValueRef of_logic(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMValueRef result = of_operands(in, builder, instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef decisive =
        LLVMGetInstructionOpcode(instruction) == LLVMOr ? LLVMConstAllOnes(type) : LLVMConstNull(type);
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef open = LLVMBuildICmp(builder, LLVMIntNE, LLVMGetOperand(instruction, i), decisive, "");
        open = LLVMBuildOr(builder, open, LLVMBuildIsNotNull(builder, operand_shadow(in, instruction, i), ""), "");
        result = only_if(builder, open, result);
    }
    return result;
}

static LLVMValueRef compute(tbc_instrumenter *in, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (tbc_is_access(instruction))
        return LLVMBuildFreeze(builder, LLVMGetUndef(LLVMInt32Type()), "");
    if (tbc_calls(instruction, TBC_NOTE_UNSET))
        return origin(in, TBC_SITE_VARIABLE, instruction, TBC_SHADOW_BYTES);
    if (tbc_calls(instruction, TBC_NOTE_LANE))
        return of_lane(in, builder, instruction);
    if (tbc_calls(instruction, "__tbc_simd_shuffle"))
        return of_shuffle(in, builder, instruction);
    if (tbc_calls(instruction, "__tbc_simd_matrix_product"))
        return of_matrix_product(in, builder, instruction);
    if (tbc_calls_prefix(instruction, "__tbc_simd_"))
        return of_collective(in, builder, instruction);
    if (opcode == LLVMSelect) {
        LLVMValueRef chosen =
            LLVMBuildSelect(builder, LLVMGetOperand(instruction, 0), operand_shadow(in, instruction, 1),
                            operand_shadow(in, instruction, 2), "");
        return graver(builder, chosen, operand_shadow(in, instruction, 0));
    }
    LLVMValueRef moved = of_byte_move(in, builder, instruction);
    if (moved)
        return moved;
    bool is_logic =
        (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMMul) && tbc_is_integer(LLVMTypeOf(instruction));
    return is_logic && tbc_taints_of(in, instruction) & TBC_TAINT_UNSET ? of_logic(in, builder, instruction)
                                                                        : of_operands(in, builder, instruction);
}

static LLVMValueRef shadow(tbc_instrumenter *in, LLVMValueRef value)
{
    LLVMValueRef known = tbc_taints_of(in, value) ? tbc_map_get(&in->shadows, value) : tbc_i32(0);
    if (known)
        return known;
    LLVMBuilderRef builder = LLVMCreateBuilder(); // Its own, since operands come first.
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(value));
    known = compute(in, builder, value);
    LLVMDisposeBuilder(builder);
    tbc_map_put(&in->shadows, value, known);
    return known;
}

void tbc_build_shadows(tbc_instrumenter *in)
{
    tbc_values phis = {0}, instructions = tbc_instructions(in->kernel->function);
    TBC_EACH (phi, instructions) {
        if (LLVMIsAPHINode(*phi) && tbc_taints_of(in, *phi)) {
            tbc_map_put(&in->shadows, *phi, LLVMBuildPhi(tbc_before(*phi), LLVMInt32Type(), ""));
            TBC_PUSH(phis, *phi);
        }
    }
    TBC_EACH (instruction, instructions)
        shadow(in, *instruction);
    TBC_EACH (phi, phis)
        for (unsigned i = 0; i < LLVMCountIncoming(*phi); i++)
            LLVMAddIncoming(shadow(in, *phi), &(LLVMValueRef){operand_shadow(in, *phi, i)},
                            &(LLVMBasicBlockRef){LLVMGetIncomingBlock(*phi, i)}, 1);
}
