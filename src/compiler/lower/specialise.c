// Replaces what a variant fixes: the kind of device, the size of threadgroups, and the states of textures and samplers.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "compiler/lower/passes.h"

typedef struct bounds {
    uint32_t lowest, highest;
} bounds;

static bounds builtin_bounds(const tbc_variant *variant, unsigned which)
{
    const uint16_t *size = variant->group_size;
    uint32_t threads = (uint32_t)size[0] * size[1] * size[2], known = size[which % 3];
    threads = threads ? threads : TBC_MAX_GROUP_THREADS;
    uint32_t extent = known ? known : TBC_MAX_GROUP_THREADS;
    switch (which < TBC_BUILTIN_LOCAL_INDEX ? which - which % 3 : which) {
    case TBC_BUILTIN_LOCAL_POSITION: return (bounds){0, extent - 1};
    case TBC_BUILTIN_GROUP_SIZE: return (bounds){known && variant->whole_groups ? extent : 1, extent};
    case TBC_BUILTIN_DISPATCH_GROUP_SIZE: return (bounds){known ? extent : 1, extent};
    case TBC_BUILTIN_LOCAL_INDEX: return (bounds){0, threads - 1};
    case TBC_BUILTIN_LANE: return (bounds){0, TBC_MIN(threads, TBC_SIMD_WIDTH) - 1};
    case TBC_BUILTIN_SIMDGROUP: return (bounds){0, (threads - 1) / TBC_SIMD_WIDTH};
    default: return (bounds){0, UINT32_MAX};
    }
}

static void specialise_builtin(LLVMValueRef call, const tbc_variant *variant)
{
    bounds range = builtin_bounds(variant, (unsigned)tbc_constant_operand(call, 0));
    if (range.lowest == range.highest)
        tbc_replace(call, tbc_i32(range.lowest));
    else if (range.highest != UINT32_MAX)
        tbc_set_range(call, range.lowest, range.highest + 1);
}

static void fold_record_states(LLVMModuleRef module, const tbc_variant *variant)
{
    tbc_values calls = tbc_calls_to(module, "__tbc_record_state");
    TBC_EACH (call, calls) {
        LLVMValueRef record = tbc_strip_casts(LLVMGetOperand(*call, 0));
        for (uint32_t i = 0; tbc_calls(record, TBC_ARGUMENT_ADDRESS) && i < variant->state_count; i++) {
            if (variant->states[i].word == tbc_constant_operand(record, 0)) {
                tbc_replace(*call, tbc_i32(variant->states[i].value));
                break;
            }
        }
    }
}

static LLVMValueRef load_invariant(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef pointer)
{
    LLVMValueRef load = LLVMBuildLoad2(builder, type, pointer, "");
    tbc_set_invariant(load);
    return load;
}

void tbc_load_record_states(LLVMModuleRef module, const tbc_variant *variant)
{
    fold_record_states(module, variant);
    tbc_values calls = tbc_calls_to(module, "__tbc_record_state");
    TBC_EACH (call, calls)
        tbc_replace(*call, load_invariant(tbc_before(*call), LLVMTypeOf(*call), LLVMGetOperand(*call, 0)));
}

static void load_log_buffer(LLVMValueRef call)
{
    LLVMBuilderRef builder = tbc_before(call);
    LLVMValueRef context = tbc_build_call(builder, "__tbc_context", LLVMInt64Type(), NULL, 0);
    context = LLVMBuildIntToPtr(builder, context, tbc_pointer_in(TBC_IR_DEVICE), "");
    LLVMValueRef log = tbc_offset_pointer(builder, context, offsetof(tbc_kernel_context, log));
    tbc_replace(call, load_invariant(builder, LLVMTypeOf(call), log));
}

void tbc_specialise(LLVMModuleRef module, const tbc_variant *variant)
{
    bool on_gpu = tbc_variant_is_cuda(variant);
    tbc_erase_calls(module, "__tbc_on_gpu", tbc_i1(on_gpu));
    tbc_erase_calls(module, "__tbc_gpu_generation",
                    tbc_i32(on_gpu ? strtol(variant->target + strlen("sm_"), NULL, 10) : 0));
    tbc_values builtins = tbc_calls_to(module, "__tbc_builtin"), logs = tbc_calls_to(module, "__tbc_log_buffer");
    TBC_EACH (call, builtins)
        specialise_builtin(*call, variant);
    TBC_EACH (call, logs)
        load_log_buffer(*call);
    fold_record_states(module, variant);
    tbc_describe_intrinsics(module);
}
