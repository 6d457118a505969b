#include "base/numbers.h"
#include "compiler/spmd/emit/access.h"

// Takes a uniform base and one narrow index out of an address, where it has them: they need half the registers.
static tbc_addresses split_by_steps(tbc_emitter *e, LLVMValueRef pointer)
{
    tbc_values uniform_steps = {0};
    LLVMValueRef varying = NULL;
    for (; !tbc_is_uniform(e, pointer); pointer = LLVMGetOperand(pointer, 0)) {
        if (!LLVMIsAGetElementPtrInst(pointer) || (varying && !tbc_is_uniform(e, LLVMGetOperand(pointer, 1))))
            return (tbc_addresses){0};
        if (tbc_is_uniform(e, LLVMGetOperand(pointer, 1)))
            TBC_PUSH(uniform_steps, pointer);
        else
            varying = pointer;
    }
    if (!varying)
        return (tbc_addresses){0};
    tbc_addresses split = {
        .base = tbc_scalar_of(e, pointer), .is_signed = true, .stride = (uint64_t)tbc_step_stride(varying)};
    TBC_EACH (step, uniform_steps)
        split.base = tbc_rebuild(e, *step, (LLVMValueRef[3]){split.base, tbc_scalar_of(e, LLVMGetOperand(*step, 1))});
    LLVMValueRef index = LLVMGetOperand(varying, 1);
    tbc_operation extension = LLVMIsAInstruction(index) ? tbc_operation_of(index) : TBC_OP_OTHER;
    bool is_narrow = (extension == TBC_OP_ZEXT || extension == TBC_OP_SEXT) &&
                     tbc_integer_bits(LLVMTypeOf(LLVMGetOperand(index, 0))) <= 32;
    split.index_type = is_narrow ? LLVMInt32Type() : LLVMInt64Type();
    split.index = tbc_vector_of(e, is_narrow ? LLVMGetOperand(index, 0) : index);
    if (is_narrow) {
        split.is_signed =
            extension == TBC_OP_SEXT || LLVMGetNNeg(index) || tbc_element_bytes(LLVMTypeOf(split.index)) < 4;
        split.index =
            LLVMBuildIntCast2(e->b, split.index, tbc_lanes_type(split.index_type), extension == TBC_OP_SEXT, "");
    }
    return split;
}

// The low 32 bits of a pointer's distance from `base`, without 64-bit vectors where the steps can be seen.
static LLVMValueRef short_distance(tbc_emitter *e, LLVMValueRef pointer, LLVMValueRef base)
{
    LLVMTypeRef i32 = LLVMInt32Type(), lanes = tbc_lanes_type(i32);
    if (LLVMIsAGetElementPtrInst(pointer) && !tbc_is_uniform(e, pointer)) {
        LLVMValueRef index = LLVMBuildTrunc(e->b, tbc_vector_of(e, LLVMGetOperand(pointer, 1)), lanes, "");
        index = LLVMBuildMul(e->b, index, tbc_integer(lanes, tbc_step_stride(pointer)), "");
        return LLVMBuildAdd(e->b, short_distance(e, LLVMGetOperand(pointer, 0), base), index, "");
    }
    LLVMValueRef origin = tbc_splat(e, LLVMBuildPtrToInt(e->b, base, i32, ""), TBC_LANES);
    return LLVMBuildSub(e->b, LLVMBuildPtrToInt(e->b, tbc_vector_of(e, pointer), lanes, ""), origin, "");
}

static tbc_addresses addresses_of(tbc_emitter *e, LLVMValueRef pointer)
{
    tbc_addresses split = split_by_steps(e, pointer);
    tbc_memory memory = tbc_memory_of(pointer);
    bool is_compact = split.base && split.index_type == LLVMInt32Type() && split.stride <= 8;
    if (!is_compact && (memory == TBC_MEMORY_THREADGROUP || memory == TBC_MEMORY_PRIVATE)) {
        LLVMValueRef root = pointer;
        while (memory == TBC_MEMORY_PRIVATE && !tbc_calls(root, TBC_CPU_PRIVATE))
            root = LLVMGetOperand(root, 0);
        LLVMValueRef base = memory == TBC_MEMORY_PRIVATE ? tbc_scalar_of(e, root) : LLVMGetParam(e->function, 3);
        return (tbc_addresses){base, short_distance(e, pointer, base), LLVMInt32Type(), true, 1};
    }
    return split.base ? split : (tbc_addresses){.index = tbc_vector_of(e, pointer), .index_type = tbc_pointer_type()};
}

tbc_addresses tbc_spill_addresses(tbc_emitter *e, LLVMValueRef pointer)
{
    tbc_addresses addresses = addresses_of(e, pointer);
    addresses.index = tbc_spill(e, addresses.index);
    return addresses;
}

LLVMValueRef tbc_lane_address(tbc_emitter *e, const tbc_addresses *spilled, LLVMValueRef lane)
{
    LLVMValueRef index = tbc_read_lane(e, spilled->index, spilled->index_type, lane);
    if (!spilled->base)
        return index;
    return tbc_build_step(e->b, spilled->base, LLVMBuildIntCast2(e->b, index, LLVMInt64Type(), spilled->is_signed, ""),
                          spilled->stride);
}

void tbc_access_by_lane(tbc_emitter *e, tbc_access *access, bool is_rare)
{
    LLVMTypeRef type = LLVMIntType(8 * access->unit);
    tbc_addresses addresses = tbc_spill_addresses(e, access->pointer);
    LLVMValueRef scratch[TBC_MOST_WORDS];
    for (unsigned i = 0; i < access->count; i++)
        scratch[i] = access->is_store ? tbc_spill(e, access->words[i]) : tbc_scratch(e);
    TBC_EACH_LANE (loop, e, !is_rare && access->count <= 2) {
        LLVMValueRef address = tbc_lane_address(e, &addresses, loop.lane);
        for (unsigned i = 0; i < access->count; i++) {
            LLVMValueRef pointer = tbc_build_offset(e->b, address, access->places[i]);
            if (access->is_store)
                tbc_build_store(e->b, tbc_read_lane(e, scratch[i], type, loop.lane), pointer, 1);
            else
                tbc_write_lane(e, scratch[i], tbc_build_load(e->b, type, pointer, 1), loop.lane);
        }
    }
    for (unsigned i = 0; i < access->count && !access->is_store; i++)
        access->words[i] = tbc_reload(e, scratch[i], type);
}

static void gather(tbc_emitter *e, tbc_access *access, tbc_addresses at)
{
    if (at.base && !at.is_signed) {
        // The instruction's 32-bit indices are signed.
        at.index = LLVMBuildXor(e->b, at.index, tbc_integer(LLVMTypeOf(at.index), INT32_MIN), "");
        at.base = tbc_build_step(e->b, at.base, tbc_i64(INT64_C(1) << 31), at.stride);
    }
    LLVMTypeRef type = tbc_lanes_type(LLVMIntType(8 * access->unit));
    const char *name = tbc_format("llvm.masked.gather.v32i%u.v32p0", 8 * access->unit);
    for (unsigned i = 0; i < access->count; i++) {
        LLVMValueRef pointers = tbc_build_offset(e->b, at.base ? at.base : at.index, access->places[i]);
        if (at.base)
            pointers = tbc_build_step(e->b, pointers, at.index, at.stride);
        access->words[i] = tbc_build_call(
            e->b, name, type, TBC_VALUES(pointers, tbc_i32(1), tbc_mask_lanes(e, e->mask), LLVMConstNull(type)));
    }
}

// `index` counts words from `start`, and `present` has a bit for each of the 64 there that may be read.
static LLVMValueRef pick_from_window(tbc_emitter *e, LLVMValueRef start, LLVMValueRef present, LLVMValueRef index)
{
    LLVMValueRef halves[2];
    for (int i = 0; i < 2; i++) {
        LLVMValueRef mask =
            LLVMBuildTrunc(e->b, LLVMBuildLShr(e->b, present, tbc_i64(i * TBC_LANES), ""), LLVMInt32Type(), "");
        LLVMValueRef words = tbc_load_masked(e, LLVMTypeOf(index), tbc_build_offset(e->b, start, 4 * i * TBC_LANES),
                                             tbc_mask_lanes(e, mask));
        halves[i] = tbc_permute(e, words, index);
    }
    return LLVMBuildSelect(e->b, LLVMBuildICmp(e->b, LLVMIntULT, index, tbc_integer(LLVMTypeOf(index), TBC_LANES), ""),
                           halves[0], halves[1], "");
}

// A sampler's lanes mostly read from a short stretch between the first lane's texel and the last's. Loading that and
// permuting it is several times faster than a gather.
static void gather_nearby(tbc_emitter *e, tbc_access *access, tbc_addresses at)
{
    LLVMTypeRef i64 = LLVMInt64Type();
    LLVMValueRef first = tbc_first_active(e, at.index),
                 span = LLVMBuildSub(e->b, tbc_last_active(e, at.index), first, "");
    LLVMValueRef index = LLVMBuildSub(e->b, at.index, tbc_splat(e, first, TBC_LANES), "");
    LLVMValueRef outside = tbc_lanes_mask(e, LLVMBuildICmp(e->b, LLVMIntUGT, index, tbc_splat(e, span, TBC_LANES), ""));
    LLVMValueRef start = LLVMBuildIntCast2(e->b, first, i64, at.is_signed, "");
    LLVMValueRef length =
        LLVMBuildSub(e->b, LLVMBuildIntCast2(e->b, tbc_last_active(e, at.index), i64, at.is_signed, ""), start, "");
    LLVMValueRef is_short = LLVMBuildICmp(e->b, LLVMIntULT, length, tbc_i64(2 * TBC_LANES), "");
    tbc_fork fork =
        tbc_fork_evenly(e, tbc_both(e, is_short, LLVMBuildIsNull(e->b, LLVMBuildAnd(e->b, outside, e->mask, ""), "")));
    LLVMValueRef present = LLVMBuildSub(e->b, LLVMBuildShl(e->b, tbc_i64(2), length, ""), tbc_i64(1), "");
    start = tbc_build_step(e->b, tbc_build_offset(e->b, at.base, access->places[0]), start, 4);
    LLVMValueRef nearby = pick_from_window(e, start, present, index);
    tbc_fork_otherwise(e, &fork);
    gather(e, access, at);
    tbc_fork_join(e, &fork, &nearby, access->words, 1);
    access->words[0] = nearby;
}

// The words in the constant table that `pointer` indexes directly, if they fit in one permutation; else 0.
static unsigned short_table_length(LLVMValueRef pointer)
{
    LLVMValueRef table =
        LLVMIsAGetElementPtrInst(pointer) ? LLVMIsAGlobalVariable(tbc_strip_casts(LLVMGetOperand(pointer, 0))) : NULL;
    uint64_t words = table ? tbc_size_in(pointer, LLVMGlobalGetValueType(table)) / 4 : 0;
    return words <= TBC_LANES ? (unsigned)words : 0;
}

static void look_up(tbc_emitter *e, tbc_access *access, tbc_addresses at, unsigned length)
{
    LLVMValueRef table = tbc_build_load(e->b, LLVMVectorType(LLVMInt32Type(), length), at.base, 4);
    access->words[0] = tbc_permute(e, LLVMBuildFreeze(e->b, tbc_slice(e, table, 0, TBC_LANES), ""), at.index);
}

// Scatter instructions are no faster than a loop, and LLVM unrolls the gathers that it lacks into 32 branches.
void tbc_access_scattered(tbc_emitter *e, tbc_access *access)
{
    if (access->is_store || access->unit < 4 || e->isa->vector_bytes == 16) {
        tbc_access_by_lane(e, access, false);
        return;
    }
    tbc_addresses at = addresses_of(e, access->pointer);
    bool indexes_words = at.index_type == LLVMInt32Type() && at.stride == 4 && access->unit == 4 && access->count == 1;
    unsigned table_length = indexes_words && !access->places[0] ? short_table_length(access->pointer) : 0;
    if (table_length)
        look_up(e, access, at, table_length);
    else if (e->isa->vector_bytes == 64 && indexes_words && !tbc_shape_in(e, access->pointer)->row)
        gather_nearby(e, access, at);
    else
        gather(e, access, at);
}
