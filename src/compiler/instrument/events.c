// Tells the checker of barriers and fences, and of what the notes found.
#include "compiler/instrument/steps.h"

enum { DEVICE_SCOPE = 3, FASTEST_TANH = 44 };

static void synchronise(tbc_instrumenter *in, LLVMValueRef call, tbc_site_kind kind)
{
    LLVMValueRef flags = LLVMIsAConstantInt(LLVMGetOperand(call, 0));
    uint64_t detail = flags ? LLVMConstIntGetZExtValue(flags) : TBC_ALL_MEMORY_FLAGS;
    if (kind == TBC_SITE_FENCE && tbc_constant_operand(call, 1) == DEVICE_SCOPE)
        detail |= TBC_FENCE_SPANS_DEVICE;
    tbc_call_hook(in, tbc_before(call), tbc_add_site(in, kind, call, detail, NULL), NULL);
}

static void join(tbc_instrumenter *in, LLVMValueRef note)
{
    tbc_site_kind kind = (tbc_site_kind)tbc_constant_operand(note, 0);
    tbc_call_hook(in, tbc_before(note), tbc_add_site(in, kind, note, in->join_count++, NULL), NULL);
}

static void check_branch(tbc_instrumenter *in, LLVMValueRef note)
{
    LLVMValueRef shadow = tbc_shadow_of(in, LLVMGetOperand(note, 0), TBC_TAINT_UNSET);
    if (!shadow)
        return;
    LLVMBuilderRef builder = tbc_before(note);
    tbc_put_lanes(in, builder, TBC_LANES_AT(address_shadow), shadow);
    LLVMValueRef unset = LLVMBuildICmp(builder, LLVMIntUGE, shadow, tbc_i32(TBC_SHADOW_UNSET), "");
    tbc_call_hook(in, builder, tbc_add_site(in, TBC_SITE_BRANCH, note, 0, NULL), unset);
}

// __tbc_note_texel(record, inside, writes, x, y, z, level)
static void check_texel(tbc_instrumenter *in, LLVMValueRef note)
{
    LLVMBuilderRef builder = tbc_before(note);
    tbc_put_lanes(in, builder, TBC_LANES_AT(address), LLVMGetOperand(note, 0));
    for (unsigned i = 0; i < 4; i++)
        tbc_put_lanes(in, builder, TBC_VALUES_AT(i), LLVMGetOperand(note, 3 + i));
    uint32_t site = tbc_add_site(in, TBC_SITE_TEXEL, note, tbc_constant_operand(note, 2), NULL);
    tbc_call_hook(in, builder, site, LLVMBuildNot(builder, LLVMGetOperand(note, 1), ""));
}

static LLVMValueRef compare(LLVMBuilderRef builder, LLVMValueRef value, LLVMRealPredicate test, double bound)
{
    return LLVMBuildFCmp(builder, test, value, LLVMConstReal(LLVMFloatType(), bound), "");
}

static LLVMValueRef is_outside_domain(LLVMBuilderRef builder, tbc_fast_function function, LLVMValueRef a,
                                      LLVMValueRef b)
{
    LLVMValueRef a_is_zero = compare(builder, a, LLVMRealOEQ, 0), b_is_zero = compare(builder, b, LLVMRealOEQ, 0);
    switch (function) {
    case TBC_FAST_tanh: return compare(builder, a, LLVMRealOGT, FASTEST_TANH);
    case TBC_FAST_log:
    case TBC_FAST_log2:
    case TBC_FAST_log10: return compare(builder, a, LLVMRealOLE, 0);
    case TBC_FAST_pow:
    case TBC_FAST_powr:
        return LLVMBuildOr(builder, compare(builder, a, LLVMRealOLT, 0),
                           LLVMBuildAnd(builder, a_is_zero, b_is_zero, ""), "");
    case TBC_FAST_atan2: break;
    }
    return LLVMBuildOr(builder, a_is_zero, b_is_zero, "");
}

// An operand that was never set is another fault, and only if the result is used.
static void check_fast_call(tbc_instrumenter *in, LLVMValueRef note)
{
    tbc_fast_function function = (tbc_fast_function)tbc_constant_operand(note, 0);
    LLVMBuilderRef builder = tbc_before(note);
    LLVMValueRef outside = is_outside_domain(builder, function, LLVMGetOperand(note, 1), LLVMGetOperand(note, 2));
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(note, 1 + i), shadow = tbc_shadow_of(in, operand, TBC_TAINT_UNSET);
        tbc_put_lanes(in, builder, TBC_VALUES_AT(i), operand);
        if (shadow)
            outside = LLVMBuildAnd(builder, outside, LLVMBuildIsNull(builder, shadow, ""), "");
    }
    tbc_call_hook(in, builder, tbc_add_site(in, TBC_SITE_FAST_MATH, note, function, NULL), outside);
}

void tbc_instrument_events(tbc_instrumenter *in, tbc_values instructions)
{
    TBC_EACH (call, instructions) {
        if (tbc_calls(*call, "__tbc_barrier"))
            synchronise(in, *call, TBC_SITE_BARRIER);
        else if (tbc_calls(*call, "__tbc_simd_barrier"))
            synchronise(in, *call, TBC_SITE_SIMD_BARRIER);
        else if (tbc_calls(*call, "__tbc_fence"))
            synchronise(in, *call, TBC_SITE_FENCE);
        else if (tbc_calls(*call, TBC_NOTE_JOIN))
            join(in, *call);
        else if (tbc_calls(*call, TBC_NOTE_BRANCH))
            check_branch(in, *call);
        else if (tbc_calls(*call, TBC_NOTE_TEXEL))
            check_texel(in, *call);
        else if (tbc_calls(*call, TBC_NOTE_FAST))
            check_fast_call(in, *call);
    }
}
