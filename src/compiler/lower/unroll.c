// Chooses the loops to unroll. Only whole loops are unrolled here: short ones and, up to a limit that suits the target,
// those that a pragma asks for and those that index a private array, which can then live in registers.
// A loop that stays gets back the count that its pragma gave, for the target to use.
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <string.h>

#include "base/numbers.h"
#include "compiler/lower/passes.h"
#include "compiler/support/debug_info.h"

enum { DEEPEST_INDEX = 8, LARGEST_COUNT = 64 };

#define ASKED_COUNT "tbc.unroll.count" // The pragma's count, where LLVM does not act on it.

typedef struct wish {
    bool whole;     // To unroll the loop if all of it fits.
    uint64_t count; // From a pragma, or 0. With 1, the loop must stay as it is.
} wish;

void tbc_set_unroll_limit(unsigned instructions)
{
    const char *arguments[] = {"tombac-cc", tbc_format("-pragma-unroll-threshold=%u", instructions),
                               "-unroll-threshold-default=200", "-unroll-peel-max-count=0"};
    LLVMParseCommandLineOptions(TBC_COUNT(arguments), arguments, NULL);
}

static wish wish_of(LLVMValueRef latch)
{
    wish found = {0};
    LLVMValueRef loop = LLVMGetMetadata(latch, tbc_metadata_kind("llvm.loop"));
    LLVMMetadataRef options = loop ? LLVMValueAsMetadata(loop) : NULL;
    for (size_t i = 1; i < tbc_di_count(options); i++) {
        LLVMMetadataRef option = tbc_di_node(options, i);
        if (!option || LLVMGetMetadataKind(option) != LLVMMDTupleMetadataKind)
            continue;
        const char *name = tbc_di_string(option, 0);
        found.whole |= tbc_starts_with(name, "llvm.loop.unroll.");
        if (strcmp(name, "llvm.loop.unroll.disable") == 0)
            return (wish){.count = 1};
        if (strcmp(name, "llvm.loop.unroll.count") == 0 || strcmp(name, ASKED_COUNT) == 0)
            found.count = tbc_di_number(option, 1);
    }
    found.whole &= found.count != 1;
    return found;
}

static void set_wish(LLVMValueRef latch, wish wanted)
{
    LLVMValueRef count = tbc_i32((int64_t)wanted.count);
    if (wanted.whole) {
        LLVMMetadataRef options[] = {tbc_loop_option("llvm.loop.unroll.enable", NULL),
                                     tbc_loop_option("llvm.loop.unroll.runtime.disable", NULL),
                                     tbc_loop_option(ASKED_COUNT, count)};
        tbc_set_loop_options(latch, options, TBC_COUNT(options));
    } else if (wanted.count) {
        tbc_set_unrolling(latch, (unsigned)TBC_MIN(wanted.count, LARGEST_COUNT));
    } else {
        LLVMSetMetadata(latch, tbc_metadata_kind("llvm.loop"), NULL);
    }
}

// The latches of one loop share a node, and must go on doing so.
static void restate_wishes(LLVMModuleRef module, bool may_unroll_whole)
{
    unsigned kind = tbc_metadata_kind("llvm.loop");
    tbc_map restated = {0};
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (latch, instructions) {
        LLVMValueRef old = LLVMIsATerminatorInst(*latch) ? LLVMGetMetadata(*latch, kind) : NULL;
        if (old && tbc_map_get(&restated, old)) {
            LLVMSetMetadata(*latch, kind, tbc_map_get(&restated, old));
        } else if (old) {
            wish wanted = wish_of(*latch);
            wanted.whole &= may_unroll_whole;
            set_wish(*latch, wanted);
            tbc_map_put(&restated, old, LLVMGetMetadata(*latch, kind));
        }
    }
}

// LLVM would obey `unroll(full)` at any size, and `unroll(4)` with a remainder loop even where all would fit.
void tbc_soften_unroll_pragmas(LLVMModuleRef module)
{
    restate_wishes(module, true);
}

void tbc_clear_unroll_marks(LLVMModuleRef module)
{
    restate_wishes(module, false);
}

static bool mark_counter(LLVMValueRef phi)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i), latch = tbc_place_of_use(phi, i);
        if ((!LLVMIsABinaryOperator(next) && !LLVMIsAGetElementPtrInst(next)) || LLVMGetOperand(next, 0) != phi)
            continue;
        wish wanted = wish_of(latch);
        if (!wanted.whole && !wanted.count)
            set_wish(latch, (wish){.whole = true});
        return true;
    }
    return false;
}

static bool mark_counters_in(LLVMValueRef index, unsigned depth)
{
    if (LLVMIsAPHINode(index))
        return mark_counter(index);
    if (depth == DEEPEST_INDEX || (!LLVMIsABinaryOperator(index) && !LLVMIsACastInst(index)))
        return false;
    bool found = false;
    for (int i = 0; i < LLVMGetNumOperands(index); i++)
        found |= mark_counters_in(LLVMGetOperand(index, i), depth + 1);
    return found;
}

bool tbc_mark_array_loops(LLVMModuleRef module)
{
    bool found = false;
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (at, instructions) {
        bool is_step = LLVMIsAGetElementPtrInst(*at) || LLVMIsAPHINode(*at);
        for (int i = 0; is_step && i < LLVMGetNumOperands(*at); i++) {
            if (LLVMIsAPHINode(*at) && LLVMIsAAllocaInst(tbc_base_pointer(LLVMGetOperand(*at, i))))
                found |= mark_counter(*at);
            else if (i && LLVMIsAAllocaInst(tbc_base_pointer(*at)))
                found |= mark_counters_in(LLVMGetOperand(*at, i), 0);
        }
    }
    return found;
}
