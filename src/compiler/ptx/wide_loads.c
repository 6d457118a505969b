// When each thread reads a run of its own, a load costs the cache a cycle for each line that the warp touches, however
// few bytes it takes. The run's type may promise less alignment than 16-byte loads need, as half4x4 does, and yet have
// it nearly always. So a long run tests its address and takes them when it can.
#include "compiler/ptx/ptx.h"
#include "compiler/support/layout.h"

enum { WIDE = 16, SHORTEST_RUN = 32, LONGEST_RUN = 128, LEAST_ALIGNMENT = 4 };

typedef struct piece {
    LLVMValueRef load, base;
    int64_t offset, size;
    bool is_aligned; // For a wide load, provably.
    bool taken;
} piece;

typedef TBC_LIST(piece) pieces; // In the order of their loads, with no write in between.

static bool is_candidate(LLVMValueRef load)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    bool is_number = type == LLVMFloatType() || type == LLVMHalfType() || type == LLVMBFloatType() ||
                     type == LLVMInt8Type() || type == LLVMInt16Type() || type == LLVMInt32Type() ||
                     type == LLVMInt64Type();
    return is_number && tbc_is_plain_load(load) && tbc_space_of(LLVMGetOperand(load, 0)) == TBC_IR_DEVICE;
}

static piece piece_of(const tbc_ptx_alignments *known, LLVMValueRef load)
{
    LLVMTargetDataRef layout = known->layout;
    piece p = {load, LLVMGetOperand(load, 0), .size = (int64_t)LLVMStoreSizeOfType(layout, LLVMTypeOf(load))};
    p.is_aligned = LLVMGetAlignment(load) >= WIDE && tbc_ptx_alignment(known, p.base) >= WIDE;
    for (; LLVMIsAGetElementPtrInst(p.base) && tbc_has_constant_indices(p.base); p.base = LLVMGetOperand(p.base, 0))
        p.offset += (int64_t)tbc_constant_offset(layout, p.base);
    return p;
}

static piece *piece_at(const pieces *all, LLVMValueRef base, int64_t offset)
{
    TBC_EACH (p, *all)
        if (!p->taken && p->base == base && p->offset == offset)
            return p;
    return NULL;
}

static bool is_in_run(const piece *p, const piece *start, int64_t size)
{
    int64_t place = p->offset - start->offset;
    return !p->taken && p->base == start->base && place >= 0 && place + p->size <= size && place % p->size == 0;
}

// Of whole wide loads. 0 if the run starts elsewhere, or has them already.
static int64_t run_size(const pieces *all, const piece *start)
{
    int64_t size = 0;
    for (const piece *p = start; p && size < LONGEST_RUN && size % p->size == 0;
         p = piece_at(all, start->base, start->offset + size)) {
        if (p->is_aligned)
            return 0;
        size += p->size;
    }
    TBC_EACH (p, *all)
        if (!p->taken && p->base == start->base && p->offset + p->size == start->offset)
            return 0;
    return LLVMGetAlignment(start->load) >= LEAST_ALIGNMENT ? size / WIDE * WIDE : 0;
}

static LLVMValueRef extract(LLVMBuilderRef builder, LLVMValueRef *chunks, int64_t place, const piece *p)
{
    LLVMValueRef chunk = chunks[place / WIDE];
    if (p->size == 8)
        return LLVMBuildExtractElement(builder,
                                       LLVMBuildBitCast(builder, chunk, LLVMVectorType(LLVMInt64Type(), 2), ""),
                                       tbc_i32(place % WIDE / 8), "");
    LLVMValueRef word = LLVMBuildExtractElement(builder, chunk, tbc_i32(place % WIDE / 4), "");
    word = LLVMBuildLShr(builder, word, tbc_i32(place % 4 * 8), "");
    word = LLVMBuildTruncOrBitCast(builder, word, LLVMIntType((unsigned)p->size * 8), "");
    return LLVMBuildBitCast(builder, word, LLVMTypeOf(p->load), "");
}

// Almost never true, and never for long.
static LLVMValueRef seldom(LLVMBuilderRef builder)
{
    LLVMValueRef clock = tbc_ptx_assembly(builder, LLVMInt32Type(), "mov.u32 $0, %clock;", "=r", NULL, 0);
    return LLVMBuildIsNull(builder, clock, "");
}

// Loads the run's chunks before `first`, by one of two paths.
static void load_chunks(LLVMValueRef first, const piece *start, int64_t size, bool invariant, LLVMValueRef *chunks,
                        tbc_map *tested)
{
    LLVMBuilderRef builder = tbc_before(first);
    LLVMValueRef offset = tbc_i64(start->offset);
    LLVMValueRef address = LLVMBuildGEP2(builder, LLVMInt8Type(), start->base, &offset, 1, "");
    LLVMBasicBlockRef paths[2], join = tbc_ptx_branch_on_alignment(first, address, WIDE, paths);

    LLVMTypeRef type = LLVMVectorType(LLVMInt32Type(), WIDE / 4);
    for (int64_t i = 0; i < size / WIDE; i++)
        chunks[i] = LLVMBuildPhi(tbc_before(first), type, "");
    for (int path = 0; path < 2; path++) {
        LLVMPositionBuilderAtEnd(builder, paths[path]);
        for (int64_t i = 0; i < size / WIDE; i++) {
            LLVMValueRef load = LLVMBuildLoad2(builder, type, tbc_offset_pointer(builder, address, i * WIDE), "");
            LLVMSetAlignment(load, path ? LEAST_ALIGNMENT : WIDE);
            tbc_map_put(tested, load, load);
            if (invariant)
                tbc_set_invariant(load);
            LLVMAddIncoming(chunks[i], &load, &paths[path], 1);
        }
        if (path) // As a loop, these are not predicated into the fast path, where each would take a cycle.
            LLVMBuildCondBr(builder, seldom(builder), paths[path], join);
        else
            LLVMBuildBr(builder, join);
    }
}

static void widen(pieces *all, const piece *start, int64_t size, tbc_map *tested)
{
    LLVMValueRef first = NULL, chunks[LONGEST_RUN / WIDE];
    bool invariant = true;
    TBC_EACH (p, *all)
        if (is_in_run(p, start, size)) {
            first = first ? first : p->load;
            invariant &= tbc_is_invariant(p->load);
        }
    load_chunks(first, start, size, invariant, chunks, tested);
    TBC_EACH (p, *all)
        if (is_in_run(p, start, size)) {
            tbc_replace(p->load, extract(tbc_before(p->load), chunks, p->offset - start->offset, p));
            p->taken = true;
        }
}

static void widen_runs(pieces *all, tbc_map *tested)
{
    TBC_EACH (start, *all) {
        int64_t size = start->taken ? 0 : run_size(all, start);
        if (size >= SHORTEST_RUN)
            widen(all, start, size, tested);
    }
    all->count = 0;
}

static bool may_change_device_memory(LLVMValueRef instruction)
{
    if (LLVMIsAStoreInst(instruction))
        return tbc_space_of(LLVMGetOperand(instruction, 1)) != TBC_IR_THREADGROUP;
    if (LLVMIsACallInst(instruction)) // Arithmetic, or else perhaps a barrier.
        return !tbc_calls_prefix(instruction, "llvm.") || tbc_calls_prefix(instruction, "llvm.nvvm.") ||
               tbc_calls_prefix(instruction, "llvm.mem");
    return tbc_is_atomic_update(instruction) || (LLVMIsALoadInst(instruction) && !tbc_is_plain_load(instruction));
}

tbc_map tbc_ptx_widen_loads(const tbc_ptx *ptx)
{
    tbc_map tested = {0};
    tbc_ptx_alignments known = tbc_ptx_find_alignments(ptx, true);
    pieces all = {0};
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (instruction, instructions) {
        if (LLVMIsATerminatorInst(*instruction) || may_change_device_memory(*instruction))
            widen_runs(&all, &tested);
        else if (is_candidate(*instruction))
            TBC_PUSH(all, piece_of(&known, *instruction));
    }
    return tested;
}
