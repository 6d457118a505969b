// Chooses the cheapest way to load or store, from the shape of the address.
#include "compiler/spmd/emit/access.h"

#include <stdlib.h>

#include "base/numbers.h"

static LLVMTypeRef word_type(const tbc_access *access)
{
    return LLVMIntType(8 * access->unit);
}

static LLVMValueRef to_bits(tbc_emitter *e, LLVMValueRef value)
{
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(value));
    LLVMTypeRef bits = tbc_lanes_type(LLVMIntType(8 * tbc_element_bytes(element)));
    return tbc_is_pointer(element) ? LLVMBuildPtrToInt(e->b, value, bits, "")
                                   : LLVMBuildZExtOrBitCast(e->b, value, bits, "");
}

static LLVMValueRef from_bits(tbc_emitter *e, LLVMValueRef bits, LLVMTypeRef type)
{
    if (tbc_is_pointer(type))
        return LLVMBuildIntToPtr(e->b, bits, tbc_lanes_type(type), "");
    return LLVMBuildTruncOrBitCast(e->b, bits, tbc_lanes_type(type), "");
}

static int compare_places(const void *a, const void *b)
{
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

// Covers the members with words of `unit` bytes that touch nothing outside them, and for stores nothing between them.
static bool cover(tbc_access *access, const int64_t *sorted, unsigned count, unsigned bytes, unsigned unit,
                  const tbc_shape *shape)
{
    int64_t end = sorted[count - 1] + bytes;
    unsigned distinct = 0;
    for (unsigned lane = 0; lane < TBC_LANES; lane++)
        if (shape->offsets[lane] % unit && unit > bytes)
            return false;
    if (end - sorted[0] < unit || (shape->row && (end - sorted[0]) % unit))
        return false;
    access->unit = unit;
    access->count = 0;
    for (unsigned i = 0; i < count; i++) {
        distinct += !i || sorted[i] != sorted[i - 1];
        if (!access->count || sorted[i] >= access->places[access->count - 1] + unit)
            access->places[access->count++] = TBC_MIN(sorted[i] - (sorted[i] - sorted[0]) % unit, end - unit);
    }
    return !access->is_store || distinct * bytes == access->count * unit;
}

static unsigned word_holding(const tbc_access *access, int64_t place)
{
    unsigned word = 0;
    while (place >= access->places[word] + access->unit)
        word++;
    return word;
}

static void describe(tbc_emitter *e, tbc_access *access, tbc_access_group *group)
{
    *access = (tbc_access){.is_store = LLVMIsAStoreInst(group->leader),
                           .is_invariant = true,
                           .pointer = tbc_accessed_pointer(group->leader)};
    access->memory = tbc_memory_of(access->pointer);
    int64_t origin = group->places[access->is_store ? group->count - 1 : 0], sorted[TBC_MOST_WORDS];
    for (unsigned i = 0; i < group->count; i++) {
        sorted[i] = group->places[i] -= origin;
        access->is_invariant &= tbc_is_invariant(group->members[i]);
    }
    qsort(sorted, group->count, sizeof *sorted, compare_places);
    unsigned bytes = tbc_element_bytes(tbc_accessed_type(group->leader));
    for (unsigned unit = TBC_MAX(bytes, 4);
         !cover(access, sorted, group->count, bytes, unit, tbc_shape_in(e, access->pointer));)
        unit /= 2;
}

static LLVMValueRef shift_within_word(const tbc_access *access, unsigned word, int64_t place)
{
    return tbc_integer(tbc_lanes_type(word_type(access)), 8 * (place - access->places[word]));
}

static void pack_words(tbc_emitter *e, tbc_access *access, const tbc_access_group *group)
{
    for (unsigned i = 0; i < group->count; i++) {
        bool overwritten = false;
        for (unsigned later = i + 1; later < group->count; later++)
            overwritten |= group->places[later] == group->places[i];
        if (overwritten)
            continue;
        unsigned word = word_holding(access, group->places[i]);
        LLVMValueRef bits = to_bits(e, tbc_vector_of(e, LLVMGetOperand(group->members[i], 0)));
        bits = LLVMBuildZExt(e->b, bits, tbc_lanes_type(word_type(access)), "");
        bits = LLVMBuildShl(e->b, bits, shift_within_word(access, word, group->places[i]), "");
        access->words[word] = access->words[word] ? LLVMBuildOr(e->b, access->words[word], bits, "") : bits;
    }
}

static void unpack_words(tbc_emitter *e, const tbc_access *access, const tbc_access_group *group)
{
    for (unsigned i = 0; i < group->count; i++) {
        unsigned word = word_holding(access, group->places[i]);
        LLVMValueRef bits =
            LLVMBuildLShr(e->b, access->words[word], shift_within_word(access, word, group->places[i]), "");
        tbc_define(e, group->members[i], from_bits(e, bits, LLVMTypeOf(group->members[i])));
    }
}

// AVX2's masked store is very slow on some processors, so only a register that lanes share unevenly gets one.
static void store_registers_apart(tbc_emitter *e, LLVMValueRef values, LLVMValueRef pointer, unsigned first_lane)
{
    unsigned bytes = tbc_element_bytes(LLVMTypeOf(values)), count = LLVMGetVectorSize(LLVMTypeOf(values));
    unsigned width = TBC_MIN(e->isa->vector_bytes / bytes, count);
    for (unsigned first = 0; first < count; first += width) {
        LLVMValueRef part = tbc_slice(e, values, first, width),
                     bits = LLVMBuildLShr(e->b, e->mask, tbc_i32(first_lane + first), "");
        LLVMValueRef at = tbc_build_offset(e->b, pointer, first * bytes);
        bits = LLVMBuildTrunc(e->b, bits, LLVMIntType(width), "");
        LLVMBasicBlockRef after = tbc_new_block(e), some = tbc_new_block(e), all = tbc_new_block(e);
        LLVMValueRef choice = LLVMBuildSwitch(e->b, bits, some, 2);
        LLVMAddCase(choice, LLVMConstAllOnes(LLVMTypeOf(bits)), all);
        LLVMAddCase(choice, LLVMConstNull(LLVMTypeOf(bits)), after);
        LLVMPositionBuilderAtEnd(e->b, all);
        tbc_build_store(e->b, part, at, 1);
        LLVMBuildBr(e->b, after);
        LLVMPositionBuilderAtEnd(e->b, some);
        tbc_store_masked(e, part, at, tbc_slice(e, tbc_mask_lanes(e, e->mask), first_lane + first, width));
        LLVMBuildBr(e->b, after);
        LLVMPositionBuilderAtEnd(e->b, after);
    }
}

// One word in each lane, each row contiguous.
static void access_masked_rows(tbc_emitter *e, tbc_access *access, unsigned row, const LLVMValueRef *bases,
                               bool is_own_memory)
{
    LLVMTypeRef type = LLVMVectorType(word_type(access), row);
    LLVMValueRef parts[TBC_MOST_ROWS], lanes = tbc_mask_lanes(e, e->mask);
    for (unsigned r = 0; r < TBC_LANES / row; r++) {
        LLVMValueRef pointer = tbc_build_offset(e->b, bases[r], access->places[0]),
                     active = tbc_slice(e, lanes, r * row, row);
        if (!access->is_store)
            parts[r] = tbc_load_masked(e, type, pointer, active);
        else if (is_own_memory || e->isa->vector_bytes == 64)
            parts[r] = tbc_store_masked(e, tbc_slice(e, access->words[0], r * row, row), pointer, active);
        else
            store_registers_apart(e, tbc_slice(e, access->words[0], r * row, row), pointer, r * row);
        if (is_own_memory)
            tbc_set_flag(parts[r], TBC_CPU_OWN_MEMORY);
    }
    if (!access->is_store)
        access->words[0] = tbc_concatenate(e, parts, TBC_LANES / row);
}

// Every lane has its own copy of an element that one lane may touch, so no mask is needed.
static void access_private_row(tbc_emitter *e, tbc_access *access, LLVMValueRef base)
{
    LLVMValueRef pointer = tbc_build_offset(e->b, base, access->places[0]);
    LLVMValueRef old = tbc_build_load(e->b, tbc_lanes_type(word_type(access)), pointer, 1);
    if (access->is_store)
        tbc_build_store(e->b, tbc_blend(e, e->mask, access->words[0], old), pointer, 1);
    else
        access->words[0] = old;
}

// Brings a base into threadgroup memory or its slack. That mends one that wrapped, and tames that of an idle row.
static LLVMValueRef confined(tbc_emitter *e, LLVMValueRef base)
{
    LLVMValueRef start = tbc_build_offset(e->b, LLVMGetParam(e->function, 3), -TBC_THREADGROUP_SLACK / 2);
    LLVMValueRef offset = LLVMBuildPtrDiff2(e->b, LLVMInt8Type(), base, start, "");
    return tbc_build_step(e->b, start, LLVMBuildAnd(e->b, offset, tbc_i64(2 * TBC_THREADGROUP_SLACK - 1), ""), 1);
}

typedef struct plan {
    unsigned row;
    LLVMValueRef bases[TBC_MOST_ROWS];
    LLVMValueRef eldest[TBC_LANES]; // For the pattern.
    LLVMValueRef guard;
    bool is_contiguous;
    bool is_own_memory; // Idle lanes, too, point into threadgroup memory or its slack.
    bool ignores_mask;  // The pattern is right whichever lanes are active.
    tbc_pattern *pattern;
} plan;

static void plan_for_shape(tbc_emitter *e, const tbc_access *access, plan *p)
{
    const tbc_shape *shape = tbc_shape_in(e, access->pointer);
    unsigned run = access->count == 1 ? tbc_shape_row_with_step(shape, access->unit) : 0;
    p->is_contiguous = run != 0;
    p->row = run ? run : shape->row;
    tbc_shape view = tbc_shape_with_row(shape, p->row, 64);
    bool has_slack = access->memory == TBC_MEMORY_THREADGROUP && tbc_shape_span(shape) < TBC_THREADGROUP_SLACK / 4;
    p->is_own_memory = has_slack;
    p->ignores_mask = (has_slack && !access->is_store) || LLVMIsAConstantInt(e->mask);
    uint32_t lanes = LLVMIsAConstantInt(e->mask) ? (uint32_t)LLVMConstIntGetZExtValue(e->mask) : UINT32_MAX;
    tbc_kinship rows = tbc_kinship_of_rows(p->row, view.offsets);
    p->pattern = tbc_plan_pattern(e, access, &rows, lanes);
    if (!p->pattern)
        return;
    tbc_bases_of(e, access->pointer, p->row, p->bases);
    bool may_wrap = has_slack && shape->guarded && shape->exact_bits >= 32;
    p->guard = may_wrap ? NULL : tbc_guard_of(e, access->pointer);
    if (may_wrap || (has_slack && shape->row < TBC_LANES && !LLVMIsAConstantInt(e->mask)))
        for (unsigned r = 0; r < TBC_LANES / p->row; r++)
            p->bases[r] = confined(e, p->bases[r]);
    for (unsigned lane = 0; lane < TBC_LANES; lane += p->row)
        p->eldest[lane] = tbc_add_constant(e, p->bases[lane / p->row], view.offsets[lane]);
}

// With enough words in each family, or even in each lane, a wide access for each beats a gather for each word.
static void plan_for_families(tbc_emitter *e, const tbc_access *access, plan *p)
{
    const tbc_kinship *kinship = tbc_kinship_of(e->shapes, access->pointer);
    bool stand_ins_serve = !access->is_store && tbc_family_count(kinship) == TBC_LANES;
    *p = (plan){.ignores_mask = stand_ins_serve || tbc_all_lanes_run(e)};
    if (p->ignores_mask || !LLVMIsAConstant(e->mask))
        p->pattern = tbc_plan_pattern(e, access, kinship, UINT32_MAX);
    if (!p->pattern)
        return;
    LLVMValueRef pointers = tbc_vector_of(e, access->pointer);
    if (stand_ins_serve && !tbc_all_lanes_run(e))
        pointers = tbc_blend(e, e->mask, pointers, tbc_splat(e, tbc_first_active(e, pointers), TBC_LANES));
    LLVMValueRef spilled = tbc_spill(e, pointers);
    for (unsigned lane = 0; lane < TBC_LANES; lane++) {
        if (kinship->eldest[lane] != lane)
            continue;
        p->eldest[lane] = tbc_read_lane(e, spilled, tbc_pointer_type(), tbc_i64(lane));
        LLVMSetVolatile(p->eldest[lane], true); // Extracting them from registers is slower.
    }
}

static void follow_plan(tbc_emitter *e, tbc_access *access, const plan *p)
{
    bool can_mask =
        p->is_contiguous && (e->isa->vector_bytes == 64 || (e->isa->vector_bytes == 32 && access->unit >= 4));

    bool masks_are_cheap = can_mask && e->isa->vector_bytes == 64;
    bool uses_mask = !LLVMIsAConstantInt(e->mask) && (masks_are_cheap || (p->is_contiguous && p->is_own_memory));
    LLVMValueRef usual = tbc_both(e, p->guard, uses_mask || p->ignores_mask ? NULL : tbc_mask_is_full(e, e->mask));
    tbc_access rare = *access;
    tbc_fork fork = usual ? tbc_fork_on(e, usual) : (tbc_fork){0};
    if (uses_mask)
        access_masked_rows(e, access, p->row, p->bases, p->is_own_memory);
    else
        tbc_access_pattern(e, access, p->pattern, p->eldest);
    if (!usual)
        return;
    tbc_fork_otherwise(e, &fork);
    if (can_mask && !p->guard)
        access_masked_rows(e, &rare, p->row, p->bases, false);
    else
        tbc_access_by_lane(e, &rare, true);
    tbc_fork_join(e, &fork, access->words, rare.words, access->is_store ? 0 : access->count);
}

static void access_words(tbc_emitter *e, tbc_access *access)
{
    plan p = {0};
    if (tbc_shape_in(e, access->pointer)->row)
        plan_for_shape(e, access, &p);
    else
        plan_for_families(e, access, &p);
    if (!p.pattern)
        tbc_access_scattered(e, access);
    else if (access->memory == TBC_MEMORY_PRIVATE && p.is_contiguous && p.row == TBC_LANES && !p.guard)
        access_private_row(e, access, p.bases[0]);
    else
        follow_plan(e, access, &p);
}

static bool may_stream(tbc_emitter *e, LLVMValueRef leader, const tbc_access *access)
{
    return access->is_store && LLVMGetMetadata(leader, tbc_metadata_kind("nontemporal")) && access->count == 1 &&
           access->unit == 4 && tbc_shape_row_with_step(tbc_shape_in(e, access->pointer), 4) == TBC_LANES;
}

// __builtin_nontemporal_store goes past the caches where the lanes fill whole lines.
static void stream_words(tbc_emitter *e, LLVMValueRef leader, tbc_access *access)
{
    enum { CACHE_LINE = 64 };
    LLVMValueRef row;
    tbc_bases_of(e, access->pointer, TBC_LANES, &row);
    row = tbc_build_offset(e->b, row, access->places[0]);
    LLVMValueRef past_line =
        LLVMBuildURem(e->b, LLVMBuildPtrToInt(e->b, row, LLVMInt64Type(), ""), tbc_i64(CACHE_LINE), "");
    LLVMValueRef fills = tbc_both(e, LLVMBuildIsNull(e->b, past_line, ""), tbc_mask_is_full(e, e->mask));
    tbc_fork fork = tbc_fork_on(e, tbc_both(e, fills, tbc_guard_of(e, access->pointer)));
    unsigned kind = tbc_metadata_kind("nontemporal");
    LLVMSetMetadata(tbc_build_store(e->b, access->words[0], row, CACHE_LINE), kind, LLVMGetMetadata(leader, kind));
    tbc_fork_otherwise(e, &fork);
    access_words(e, access);
    tbc_fork_join(e, &fork, NULL, NULL, 0);
}

// Of lanes that write one place, the last wins.
static void access_one_place(tbc_emitter *e, LLVMValueRef access)
{
    LLVMValueRef pointer = tbc_scalar_of(e, tbc_accessed_pointer(access));
    if (LLVMIsAStoreInst(access)) {
        LLVMValueRef value = tbc_operand_of(e, LLVMGetOperand(access, 0));
        value = tbc_is_vector(LLVMTypeOf(value)) ? tbc_last_active(e, value) : value;
        tbc_build_store(e->b, value, pointer, 1);
        return;
    }
    LLVMValueRef load = tbc_build_load(e->b, tbc_emitted_type(LLVMTypeOf(access)), pointer, LLVMGetAlignment(access));
    if (tbc_is_invariant(access))
        tbc_set_invariant(load);
    tbc_define(e, access, load);
}

void tbc_emit_access(tbc_emitter *e, LLVMValueRef access)
{
    tbc_access_group *group = tbc_map_get(&e->access_groups, access);
    if (group->leader != access)
        return;
    if (group->count == 1 && tbc_is_uniform(e, tbc_accessed_pointer(access))) {
        access_one_place(e, access);
        return;
    }
    tbc_access words;
    describe(e, &words, group);
    if (words.is_store)
        pack_words(e, &words, group);
    if (may_stream(e, access, &words))
        stream_words(e, access, &words);
    else
        access_words(e, &words);
    if (!words.is_store)
        unpack_words(e, &words, group);
}
