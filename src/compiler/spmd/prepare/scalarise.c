// LLVM's scalarizer splits arithmetic on vectors. This file splits what it leaves: memory accesses, casts between
// vectors and scalars, variable indices, and aggregates.
#include <llvm-c/Target.h>
#include <string.h>

#include "base/numbers.h"
#include "compiler/spmd/prepare/prepare.h"
#include "compiler/support/layout.h"
#include "compiler/support/report.h"

static unsigned part_count(LLVMTypeRef type)
{
    return tbc_is_vector(type) ? LLVMGetVectorSize(type) : tbc_element_count(type);
}

static LLVMValueRef get_part(LLVMBuilderRef b, LLVMValueRef whole, unsigned i)
{
    return tbc_is_vector(LLVMTypeOf(whole)) ? LLVMBuildExtractElement(b, whole, tbc_i32(i), "")
                                            : LLVMBuildExtractValue(b, whole, i, "");
}

static LLVMValueRef set_part(LLVMBuilderRef b, LLVMValueRef whole, unsigned i, LLVMValueRef part)
{
    return tbc_is_vector(LLVMTypeOf(whole)) ? LLVMBuildInsertElement(b, whole, part, tbc_i32(i), "")
                                            : LLVMBuildInsertValue(b, whole, part, i, "");
}

static void split_access(LLVMValueRef access)
{
    LLVMTypeRef type = tbc_accessed_type(access);
    LLVMModuleRef module = LLVMGetGlobalParent(tbc_function_of(access));
    LLVMBuilderRef b = tbc_before(access);
    LLVMValueRef whole = LLVMGetUndef(type);
    for (unsigned i = 0; i < part_count(type); i++) {
        uint64_t offset = tbc_element_offset(LLVMGetModuleDataLayout(module), type, i);
        unsigned alignment = tbc_lowest_bit(offset | LLVMGetAlignment(access));
        LLVMValueRef pointer = tbc_build_offset(b, tbc_accessed_pointer(access), (int64_t)offset), part;
        if (LLVMIsAStoreInst(access)) {
            part = tbc_build_store(b, get_part(b, LLVMGetOperand(access, 0), i), pointer, alignment);
        } else {
            part = tbc_build_load(b, tbc_element_type(type, i), pointer, alignment);
            whole = set_part(b, whole, i, part);
            if (tbc_is_invariant(access))
                tbc_set_invariant(part);
        }
        LLVMSetVolatile(part, LLVMGetVolatile(access));
    }
    if (LLVMIsAStoreInst(access))
        LLVMInstructionEraseFromParent(access);
    else
        tbc_replace(access, whole);
}

// LLVM makes accesses such as i24 and i96 out of parts of structs. They become vectors, and are split as those are.
static bool split_odd_access(LLVMValueRef access)
{
    LLVMTypeRef type = tbc_accessed_type(access);
    unsigned bits = tbc_is_integer(type) ? LLVMGetIntTypeWidth(type) : 8;
    if (bits < 8 || (bits <= 64 && !(bits & (bits - 1))))
        return false;
    unsigned piece = tbc_lowest_bit(bits | 32);
    LLVMTypeRef pieces = LLVMVectorType(LLVMIntType(piece), bits / piece);
    LLVMBuilderRef b = tbc_before(access);
    if (LLVMIsAStoreInst(access)) {
        LLVMValueRef value = LLVMBuildFreeze(b, LLVMGetOperand(access, 0), ""); // Not a constant expression.
        LLVMSetOperand(access, 0, LLVMBuildBitCast(b, value, pieces, ""));
    } else {
        LLVMValueRef load = tbc_build_load(b, pieces, tbc_accessed_pointer(access), LLVMGetAlignment(access));
        tbc_replace(access, LLVMBuildBitCast(b, load, type, ""));
    }
    return true;
}

static unsigned bits_of(LLVMValueRef at, LLVMTypeRef scalar)
{
    return tbc_is_integer(scalar) ? LLVMGetIntTypeWidth(scalar) : 8 * (unsigned)tbc_size_in(at, scalar);
}

// Each part of the result is put together from the parts of the source that overlap it.
static void split_bitcast(LLVMValueRef cast)
{
    LLVMBuilderRef b = tbc_before(cast);
    LLVMValueRef source = LLVMGetOperand(cast, 0), whole = LLVMGetUndef(LLVMTypeOf(cast));
    bool from_vector = tbc_is_vector(LLVMTypeOf(source)), to_vector = tbc_is_vector(LLVMTypeOf(cast));
    LLVMTypeRef to = to_vector ? LLVMGetElementType(LLVMTypeOf(cast)) : LLVMTypeOf(cast);
    unsigned to_bits = bits_of(cast, to);
    unsigned from_bits = bits_of(cast, from_vector ? LLVMGetElementType(LLVMTypeOf(source)) : LLVMTypeOf(source));
    for (unsigned i = 0; i < (to_vector ? part_count(LLVMTypeOf(cast)) : 1); i++) {
        LLVMValueRef bits = LLVMConstNull(LLVMIntType(to_bits));
        for (unsigned k = i * to_bits / from_bits; k * from_bits < (i + 1) * to_bits; k++) {
            int shift = (int)(k * from_bits) - (int)(i * to_bits);
            LLVMValueRef part = from_vector ? get_part(b, source, k) : source;
            part = LLVMBuildBitCast(b, part, LLVMIntType(from_bits), "");
            if (shift < 0)
                part = LLVMBuildLShr(b, part, tbc_integer(LLVMTypeOf(part), -shift), "");
            part = LLVMBuildIntCast2(b, part, LLVMTypeOf(bits), false, "");
            if (shift > 0)
                part = LLVMBuildShl(b, part, tbc_integer(LLVMTypeOf(part), shift), "");
            bits = LLVMBuildOr(b, bits, part, "");
        }
        bits = LLVMBuildBitCast(b, bits, to, "");
        whole = to_vector ? set_part(b, whole, i, bits) : bits;
    }
    tbc_replace(cast, whole);
}

// Rebuilds an aggregate that a phi, select or freeze passes on from its parts.
static void split_choice(LLVMValueRef choice)
{
    LLVMTypeRef type = LLVMTypeOf(choice);
    LLVMValueRef whole = LLVMGetUndef(type), after = tbc_after_phis(choice);
    for (unsigned i = 0; i < part_count(type); i++) {
        LLVMBuilderRef b = tbc_before(choice);
        LLVMValueRef part;
        if (LLVMIsAFreezeInst(choice)) {
            part = LLVMBuildFreeze(b, get_part(b, LLVMGetOperand(choice, 0), i), "");
        } else if (LLVMIsASelectInst(choice)) {
            part = LLVMBuildSelect(b, LLVMGetOperand(choice, 0), get_part(b, LLVMGetOperand(choice, 1), i),
                                   get_part(b, LLVMGetOperand(choice, 2), i), "");
        } else {
            part = LLVMBuildPhi(b, tbc_element_type(type, i), "");
            tbc_map from_block = {0}; // A switch may name a block twice, with one value.
            for (unsigned k = 0; k < LLVMCountIncoming(choice); k++) {
                LLVMBasicBlockRef from = LLVMGetIncomingBlock(choice, k);
                LLVMValueRef value = tbc_map_get(&from_block, from);
                if (!value)
                    value = get_part(tbc_before(LLVMGetBasicBlockTerminator(from)), LLVMGetIncomingValue(choice, k), i);
                tbc_map_put(&from_block, from, value);
                LLVMAddIncoming(part, &value, &from, 1);
            }
        }
        whole = set_part(tbc_before(after), whole, i, part);
    }
    tbc_replace(choice, whole);
}

static void split_overflow(LLVMValueRef call)
{
    const char *name = tbc_callee_name(call) + strlen("llvm.");
    LLVMOpcode opcode = name[1] == 'a' ? LLVMAdd : name[1] == 's' ? LLVMSub : LLVMMul;
    LLVMBuilderRef b = tbc_before(call);
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, 0)), wide = LLVMIntType(2 * LLVMGetIntTypeWidth(type));
    bool is_signed = name[0] == 's';
    LLVMValueRef exact = LLVMBuildBinOp(b, opcode, LLVMBuildIntCast2(b, LLVMGetOperand(call, 0), wide, is_signed, ""),
                                        LLVMBuildIntCast2(b, LLVMGetOperand(call, 1), wide, is_signed, ""), "");
    LLVMValueRef result = LLVMBuildBinOp(b, opcode, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
    LLVMValueRef lost = LLVMBuildICmp(b, LLVMIntNE, exact, LLVMBuildIntCast2(b, result, wide, is_signed, ""), "");
    tbc_replace(call, set_part(b, set_part(b, LLVMGetUndef(LLVMTypeOf(call)), 0, result), 1, lost));
}

// A strong exchange succeeded just when it found what was expected.
static void split_exchange(LLVMValueRef exchange)
{
    tbc_values users = tbc_users(exchange);
    LLVMBuilderRef b = tbc_before(LLVMGetNextInstruction(exchange));
    LLVMSetWeak(exchange, false);
    LLVMValueRef found = get_part(b, exchange, 0);
    LLVMValueRef whole = set_part(b, set_part(b, LLVMGetUndef(LLVMTypeOf(exchange)), 0, found), 1,
                                  LLVMBuildICmp(b, LLVMIntEQ, found, LLVMGetOperand(exchange, 1), ""));
    TBC_EACH (user, users)
        for (int i = 0; i < LLVMGetNumOperands(*user); i++)
            if (LLVMGetOperand(*user, i) == exchange)
                LLVMSetOperand(*user, i, whole);
}

// Follows a chain of insertvalue to the part that `indices` names. Returns NULL where the chain does not hold it.
static LLVMValueRef find_part(LLVMBuilderRef b, LLVMValueRef whole, const unsigned *indices, unsigned count)
{
    while (count) {
        if (LLVMIsAConstant(whole)) {
            whole = get_part(b, whole, *indices++);
            count--;
            continue;
        }
        if (!LLVMIsAInsertValueInst(whole))
            return NULL;
        unsigned depth = LLVMGetNumIndices(whole), shared = depth < count ? depth : count;
        if (memcmp(indices, LLVMGetIndices(whole), shared * sizeof *indices) != 0) {
            whole = LLVMGetOperand(whole, 0);
            continue;
        }
        if (depth > count)
            return NULL;
        whole = LLVMGetOperand(whole, 1);
        indices += depth;
        count -= depth;
    }
    return whole;
}

static bool forward_part(LLVMValueRef extract)
{
    unsigned indices[32], count = 0;
    LLVMValueRef whole = extract;
    for (; LLVMIsAExtractValueInst(whole) && count + LLVMGetNumIndices(whole) <= 32; whole = LLVMGetOperand(whole, 0)) {
        count += LLVMGetNumIndices(whole);
        memcpy(indices + 32 - count, LLVMGetIndices(whole), LLVMGetNumIndices(whole) * sizeof *indices);
    }
    LLVMValueRef part = find_part(tbc_before(extract), whole, indices + 32 - count, count);
    if (part)
        tbc_replace(extract, part);
    return part != NULL;
}

static bool split(LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
        if (!tbc_is_vector(tbc_accessed_type(instruction)) && !tbc_is_aggregate(tbc_accessed_type(instruction)))
            return split_odd_access(instruction);
        split_access(instruction);
        return true;
    case LLVMBitCast:
        if (!tbc_is_vector(type) && !tbc_is_vector(LLVMTypeOf(LLVMGetOperand(instruction, 0))))
            return false;
        split_bitcast(instruction);
        return true;
    case LLVMPHI:
    case LLVMSelect:
    case LLVMFreeze:
        if (tbc_is_aggregate(type))
            split_choice(instruction);
        return tbc_is_aggregate(type);
    case LLVMExtractValue: return forward_part(instruction);
    default:
        if (!strstr(tbc_callee_name(instruction), ".with.overflow."))
            return false;
        split_overflow(instruction);
        return true;
    }
}

void tbc_scalarise(LLVMValueRef function)
{
    tbc_values all = tbc_instructions(function);
    TBC_EACH (instruction, all)
        if (LLVMIsAAtomicCmpXchgInst(*instruction))
            split_exchange(*instruction);
    for (bool changed = true; changed;) {
        changed = false;
        all = tbc_instructions(function);
        TBC_EACH (instruction, all)
            changed |= split(*instruction);
    }
    tbc_run_passes(LLVMGetGlobalParent(function), "function(scalarizer,instsimplify,adce)", NULL);
    all = tbc_instructions(function);
    TBC_EACH (instruction, all) {
        LLVMTypeRef type = LLVMTypeOf(*instruction);
        if (tbc_is_vector(type) || (tbc_is_aggregate(type) && !LLVMIsAAtomicCmpXchgInst(*instruction)))
            tbc_refuse(*instruction, "the CPU target cannot split '%s'", LLVMPrintValueToString(*instruction));
    }
}
