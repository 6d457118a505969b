// Hands loads, stores and atomics to the checker. The parts of one vector or struct go in one call.
#include <llvm-c/DebugInfo.h>

#include "compiler/instrument/steps.h"

enum { WIDEST_GROUP = 256 };

typedef struct group {
    LLVMValueRef base, members[TBC_CHECK_FIELDS];
    uint64_t offsets[TBC_CHECK_FIELDS];
    size_t count;
} group;

static bool is_atomic(LLVMValueRef access)
{
    return (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) || LLVMGetOrdering(access);
}

// What a store or an atomic writes or adds; NULL for a load.
static LLVMValueRef written_value(LLVMValueRef access)
{
    if (LLVMIsALoadInst(access))
        return NULL;
    return LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 0 : LLVMGetNumOperands(access) - 1);
}

static unsigned field_flags(const tbc_instrumenter *in, LLVMValueRef access)
{
    bool idle = LLVMIsALoadInst(access) ? !LLVMGetFirstUse(access) : tbc_has_flag(access, TBC_PADDING);
    bool shadowed = tbc_taints_of(in, LLVMIsAStoreInst(access) ? written_value(access) : access) & TBC_TAINT_UNSET;
    return (tbc_is_pointer(tbc_accessed_type(access)) ? TBC_FIELD_POINTER : 0) | (idle ? TBC_FIELD_IDLE : 0) |
           (shadowed ? TBC_FIELD_SHADOW : 0) | (tbc_has_flag(access, TBC_STATE) ? TBC_FIELD_STATE : 0);
}

// The first field is at offset 0, and bears the alignment.
static uint32_t add_site(tbc_instrumenter *in, const group *g, bool address_tainted)
{
    json_t *site = NULL, *fields = json_array();
    uint32_t index = tbc_add_site(in, tbc_access_kind(g->members[0]), g->members[0], address_tainted, &site);
    for (size_t i = 0; i < g->count; i++) {
        json_int_t size = (json_int_t)LLVMStoreSizeOfType(in->layout, tbc_accessed_type(g->members[i]));
        json_array_append_new(fields, json_pack("[IIi]", (json_int_t)(g->offsets[i] - g->offsets[0]), size,
                                                field_flags(in, g->members[i])));
    }
    json_object_set_new(site, "fields", fields);
    json_object_set_new(site, "alignment", json_integer(LLVMGetAlignment(g->members[0])));
    return index;
}

// Leaves the builder after the call.
static LLVMBuilderRef call_checker(tbc_instrumenter *in, const group *g)
{
    bool stores = tbc_access_kind(g->members[0]) == TBC_SITE_STORE;
    LLVMValueRef pointer = tbc_accessed_pointer(g->members[0]);
    LLVMValueRef unsound = tbc_shadow_of(in, pointer, TBC_TAINT_UNSET | TBC_TAINT_OVERFLOW);
    uint32_t site = add_site(in, g, unsound);
    LLVMBuilderRef builder = tbc_before(g->members[stores ? g->count - 1 : 0]);
    tbc_put_lanes(in, builder, TBC_LANES_AT(address), pointer);
    if (unsound)
        tbc_put_lanes(in, builder, TBC_LANES_AT(address_shadow), unsound);
    for (size_t i = 0; i < g->count; i++) {
        LLVMValueRef value = written_value(g->members[i]);
        LLVMValueRef shadow = value ? tbc_shadow_of(in, value, TBC_TAINT_UNSET) : NULL;
        if (stores)
            tbc_put_lanes(in, builder, TBC_VALUES_AT(i), value);
        if (shadow || is_atomic(g->members[i]))
            tbc_put_lanes(in, builder, TBC_SHADOWS_AT(i), shadow ? shadow : tbc_i32(0));
    }
    tbc_call_hook(in, builder, site, NULL);
    return builder;
}

// Other values' shadows may be these very placeholders and loads, so nothing is replaced until every site is made.
typedef struct replacement {
    LLVMValueRef old, with;
} replacement;
typedef TBC_LIST(replacement) replacements;

static void instrument(tbc_instrumenter *in, const group *g, replacements *pending)
{
    LLVMBuilderRef builder = call_checker(in, g);
    for (size_t i = 0; i < g->count; i++) {
        LLVMValueRef access = g->members[i], placeholder = tbc_shadow_of(in, access, TBC_TAINT_UNSET);
        if (placeholder)
            TBC_PUSH(*pending,
                     (replacement){placeholder, tbc_get_lanes(in, builder, TBC_SHADOWS_AT(i), LLVMInt32Type())});
        if (is_atomic(access)) {
            LLVMTypeRef type = tbc_pointer_in(TBC_IR_DEVICE);
            LLVMSetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0,
                           tbc_get_lanes(in, builder, TBC_LANES_AT(address), type));
        } else {
            LLVMValueRef loaded =
                LLVMIsALoadInst(access) ? tbc_get_lanes(in, builder, TBC_VALUES_AT(i), LLVMTypeOf(access)) : NULL;
            if (loaded) // A loop that polls it must still let other SIMD-groups run.
                LLVMSetVolatile(loaded, tbc_has_flag(access, TBC_WATCHED));
            TBC_PUSH(*pending, (replacement){access, loaded});
        }
    }
}

static bool joins(const tbc_instrumenter *in, const group *g, LLVMValueRef access, LLVMValueRef base, uint64_t offset)
{
    if (!g->count || g->count == TBC_CHECK_FIELDS)
        return false;
    LLVMValueRef last = g->members[g->count - 1];
    uint64_t end = g->offsets[g->count - 1] + LLVMStoreSizeOfType(in->layout, tbc_accessed_type(last));
    return base == g->base && !is_atomic(access) && tbc_access_kind(access) == tbc_access_kind(last) &&
           offset - end < WIDEST_GROUP && LLVMInstructionGetDebugLoc(access) == LLVMInstructionGetDebugLoc(last);
}

void tbc_instrument_accesses(tbc_instrumenter *in, tbc_values instructions)
{
    replacements pending = {0};
    group current = {0};
    TBC_EACH (each, instructions) {
        bool is_access = tbc_is_access(*each);
        if (!is_access && !LLVMIsATerminatorInst(*each) && !tbc_calls_prefix(*each, "__tbc_"))
            continue;
        uint64_t offset = 0;
        LLVMValueRef base =
            is_access ? tbc_strip_constant_offsets(in->layout, tbc_accessed_pointer(*each), &offset) : NULL;
        if (current.count && (!is_access || !joins(in, &current, *each, base, offset))) {
            instrument(in, &current, &pending);
            current.count = 0;
        }
        if (is_access) {
            current.base = base;
            current.offsets[current.count] = offset;
            current.members[current.count++] = *each;
        }
    }
    TBC_EACH (each, pending) {
        if (each->with)
            LLVMReplaceAllUsesWith(each->old, each->with);
        LLVMInstructionEraseFromParent(each->old);
    }
}
