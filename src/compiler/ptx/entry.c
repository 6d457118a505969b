// Declares the entry point, and supplies what the thread's function asks of it.
#include <string.h>

#include "compiler/ptx/ptx.h"
#include "compiler/support/report.h"
#include "format/reflection.h"

static void annotate(const tbc_ptx *ptx, const char *key, LLVMValueRef value)
{
    LLVMAddNamedMetadataOperand(ptx->module, "nvvm.annotations",
                                LLVMMDNode(TBC_VALUES(ptx->function, LLVMMDString(key, strlen(key)), value)));
}

static void declare_entry(tbc_ptx *ptx)
{
    const tbc_variant *variant = ptx->variant;
    size_t size = tbc_cuda_carried_offset(variant, ptx->kernel->word_count, variant->carried_count);
    LLVMTypeRef pointer = tbc_pointer_in(TBC_IR_PRIVATE);
    ptx->function =
        LLVMAddFunction(ptx->module, TBC_KERNEL_SYMBOL, LLVMFunctionType(LLVMVoidType(), &pointer, 1, false));
    LLVMAddAttributeAtIndex(ptx->function, 1,
                            LLVMCreateTypeAttribute(LLVMGetGlobalContext(), tbc_attribute_kind("byval"),
                                                    LLVMArrayType2(LLVMInt8Type(), size)));
    tbc_add_attribute(ptx->function, 1, "align", TBC_CUDA_CARRIED_ALIGNMENT);
    tbc_add_attribute(ptx->function, 1, "readonly", 0);
    tbc_add_attribute(ptx->function, LLVMAttributeFunctionIndex, "convergent", 0);
    tbc_add_attribute(ptx->function, LLVMAttributeFunctionIndex, "nounwind", 0);
    annotate(ptx, "kernel", tbc_i32(1));
    annotate(ptx, "grid_constant", LLVMMDNode(TBC_VALUES(tbc_i32(1))));

    // The assembler keeps to as many registers as let a block of this size launch.
    unsigned threads = ptx->group_threads ? ptx->group_threads : variant->max_threads;
    annotate(ptx, "maxntidx", tbc_i32(tbc_round_up(threads ? threads : TBC_MAX_GROUP_THREADS, TBC_SIMD_WIDTH)));
}

static LLVMValueRef bound_threadgroup_memory(const tbc_ptx *ptx, LLVMBuilderRef builder, size_t word_offset)
{
    LLVMValueRef memory = LLVMGetNamedGlobal(ptx->module, "tbc_bound_memory");
    if (!memory) {
        memory = LLVMAddGlobalInAddressSpace(ptx->module, LLVMArrayType2(LLVMInt8Type(), 0), "tbc_bound_memory",
                                             TBC_IR_THREADGROUP);
        LLVMSetAlignment(memory, 16);
    }
    // The mask changes nothing, but shows the optimiser the alignment.
    LLVMValueRef offset = tbc_ptx_parameter(ptx, builder, LLVMInt32Type(), word_offset);
    offset = LLVMBuildAnd(builder, offset, tbc_i32(2 * TBC_MAX_THREADGROUP_BYTES - 16), "");
    return LLVMBuildGEP2(builder, LLVMInt8Type(), memory, &offset, 1, "");
}

// The runtime binds a buffer only at a multiple of its element's alignment.
static LLVMValueRef argument(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef call)
{
    uint32_t word = (uint32_t)tbc_constant_operand(call, 0);
    LLVMValueRef value = tbc_ptx_parameter(ptx, builder, LLVMTypeOf(call), tbc_cuda_word_offset(word));
    const tbc_reflection *reflection = ptx->kernel->reflection;
    const tbc_argument *bound = reflection->arguments[tbc_argument_at_word(reflection, word)];
    if (tbc_calls(call, TBC_ARGUMENT_ADDRESS) && bound->kind == TBC_ARGUMENT_BUFFER)
        LLVMSetMetadata(value, tbc_metadata_kind("align"),
                        LLVMMDNode(TBC_VALUES(tbc_i64(TBC_MAX(bound->type->alignment, 1)))));
    return value;
}

// What a call asks the entry point for, or NULL. Parameters are read up front, where no branch can mix their addresses.
static LLVMValueRef supply(const tbc_ptx *ptx, const tbc_ptx_positions *positions, LLVMValueRef call)
{
    LLVMBuilderRef builder = tbc_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(ptx->function)));
    if (tbc_calls(call, "__tbc_builtin")) {
        if (tbc_constant_operand(call, 0) >= TBC_BUILTIN_COUNT)
            tbc_refuse(call, "there is no built-in %u", (unsigned)tbc_constant_operand(call, 0));
        return positions->builtins[tbc_constant_operand(call, 0)];
    }
    if (tbc_calls(call, TBC_PTX_THREAD_EXISTS))
        return positions->exists;
    if (tbc_calls(call, TBC_PTX_PARAMETER))
        return LLVMGetParam(ptx->function, 0);
    if (tbc_calls(call, "__tbc_context"))
        return tbc_ptx_parameter(ptx, builder, LLVMTypeOf(call), TBC_PTX_BLOCK_FIELD(context));
    if (tbc_calls_prefix(call, "__tbc_argument_"))
        return argument(ptx, builder, call);
    if (tbc_calls(call, TBC_THREADGROUP_ADDRESS))
        return bound_threadgroup_memory(ptx, builder, tbc_cuda_word_offset(tbc_constant_operand(call, 0)));
    return NULL;
}

void tbc_ptx_build_entry(tbc_ptx *ptx)
{
    LLVMValueRef thread_function = ptx->function;
    LLVMSetValueName2(thread_function, "tbc_thread", strlen("tbc_thread"));
    LLVMSetLinkage(thread_function, LLVMInternalLinkage);
    tbc_add_attribute(thread_function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    declare_entry(ptx);
    tbc_ptx_positions positions = tbc_ptx_run_groups(ptx, thread_function);

    tbc_run_passes(ptx->module, "always-inline", NULL);
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (call, instructions) {
        LLVMValueRef value = tbc_calls_prefix(*call, "__tbc_") ? supply(ptx, &positions, *call) : NULL;
        if (value)
            tbc_replace(*call, value);
    }
}
