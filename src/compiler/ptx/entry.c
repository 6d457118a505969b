// The entry point: it finds its threadgroups, runs the thread's function for each, and supplies the arguments.
#include <string.h>

#include "compiler/ptx/ptx.h"
#include "compiler/support/report.h"

#define BLOCK_FIELD(name) (sizeof(tbc_cuda_launch) + offsetof(tbc_kernel_block, name))

typedef struct entry {
    const tbc_ptx *ptx;
    LLVMBuilderRef builder;
    LLVMValueRef thread_function;
    tbc_ptx_positions positions;
} entry;

static void annotate(const tbc_ptx *ptx, const char *key, LLVMValueRef value)
{
    LLVMAddNamedMetadataOperand(ptx->module, "nvvm.annotations",
                                LLVMMDNode(TBC_VALUES(ptx->function, LLVMMDString(key, strlen(key)), value)));
}

static void declare_entry(tbc_ptx *ptx)
{
    const tbc_variant *variant = ptx->variant;
    size_t size = tbc_cuda_carried_offset(variant, ptx->kernel->word_count, variant->carried_count);
    LLVMTypeRef pointer = LLVMPointerType(LLVMInt8Type(), 0);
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

static LLVMValueRef axis_of(const entry *e, size_t offset, int axis)
{
    return tbc_ptx_parameter(e->ptx, e->builder, LLVMInt32Type(), offset + axis * sizeof(uint32_t));
}

static LLVMValueRef address_at(const tbc_ptx *ptx, LLVMBuilderRef builder, size_t offset)
{
    return tbc_ptx_parameter(ptx, builder, LLVMPointerType(LLVMInt8Type(), TBC_IR_DEVICE), offset);
}

static void read_sizes(entry *e)
{
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef *builtins = e->positions.builtins + axis;
        uint16_t known = e->ptx->variant->group_size[axis];
        builtins[TBC_BUILTIN_DISPATCH_GROUP_SIZE] = known ? tbc_i32(known) : axis_of(e, BLOCK_FIELD(group_size), axis);
        builtins[TBC_BUILTIN_GRID_SIZE] = axis_of(e, BLOCK_FIELD(grid), axis);
        builtins[TBC_BUILTIN_GROUP_COUNT] = axis_of(e, BLOCK_FIELD(groups), axis);
    }
}

// Opens a block that runs only under the condition. Returns the block where the paths meet.
static LLVMBasicBlockRef begin_if(const entry *e, LLVMValueRef condition)
{
    LLVMBasicBlockRef inside = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMBasicBlockRef after = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMBuildCondBr(e->builder, condition, inside, after);
    LLVMPositionBuilderAtEnd(e->builder, inside);
    return after;
}

// Closes it, and makes each of `values` the matching one of `inside` where the block ran.
static void end_if(const entry *e, LLVMBasicBlockRef after, LLVMValueRef *values, LLVMValueRef *inside, int count)
{
    LLVMBasicBlockRef from[] = {LLVMGetInstructionParent(LLVMGetUser(LLVMGetFirstUse(LLVMBasicBlockAsValue(after)))),
                                LLVMGetInsertBlock(e->builder)};
    LLVMBuildBr(e->builder, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
    for (int i = 0; i < count; i++) {
        LLVMValueRef phi = LLVMBuildPhi(e->builder, LLVMTypeOf(values[i]), "");
        LLVMAddIncoming(phi, (LLVMValueRef[]){values[i], inside[i]}, from, 2);
        values[i] = phi;
    }
}

static void read_indirect_counts(entry *e)
{
    LLVMValueRef *builtins = e->positions.builtins, read[3];
    LLVMValueRef address = address_at(e->ptx, e->builder, BLOCK_FIELD(indirect));
    LLVMValueRef indirect = LLVMBuildIsNotNull(e->builder, address, "");
    LLVMBasicBlockRef after = begin_if(e, indirect);
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef field = tbc_ptx_offset(e->builder, address, tbc_i64(axis * sizeof(uint32_t)));
        read[axis] = LLVMBuildLoad2(e->builder, LLVMInt32Type(), field, "");
        LLVMSetMetadata(read[axis], tbc_metadata_kind("invariant.load"), LLVMMDNode(NULL, 0));
    }
    end_if(e, after, builtins + TBC_BUILTIN_GROUP_COUNT, read, 3);
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef *on_axis = builtins + axis;
        LLVMValueRef threads =
            LLVMBuildMul(e->builder, on_axis[TBC_BUILTIN_GROUP_COUNT], on_axis[TBC_BUILTIN_DISPATCH_GROUP_SIZE], "");
        on_axis[TBC_BUILTIN_GRID_SIZE] =
            LLVMBuildSelect(e->builder, indirect, threads, on_axis[TBC_BUILTIN_GRID_SIZE], "");
    }
}

static LLVMValueRef widen(const entry *e, LLVMValueRef value)
{
    return LLVMBuildZExt(e->builder, value, LLVMInt64Type(), "");
}

// The host sizes the next grid by it.
static void report_count(const entry *e, LLVMValueRef total)
{
    LLVMValueRef address = address_at(e->ptx, e->builder, offsetof(tbc_cuda_launch, groups_seen));
    LLVMValueRef place = LLVMBuildOr(e->builder, tbc_ptx_special_register(e->builder, "ctaid.x"),
                                     tbc_ptx_special_register(e->builder, "tid.x"), "");
    LLVMBasicBlockRef after = begin_if(e, LLVMBuildAnd(e->builder, LLVMBuildIsNull(e->builder, place, ""),
                                                       LLVMBuildIsNotNull(e->builder, address, ""), ""));
    LLVMBuildStore(e->builder, total, address);
    end_if(e, after, NULL, NULL, 0);
}

static void locate_group(entry *e, LLVMValueRef index)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef *counts = e->positions.builtins + TBC_BUILTIN_GROUP_COUNT;
    LLVMValueRef *group = e->positions.builtins + TBC_BUILTIN_GROUP_POSITION, split[3];
    group[0] = LLVMBuildTrunc(b, index, LLVMInt32Type(), "");
    group[1] = group[2] = tbc_i32(0);
    LLVMBasicBlockRef after = begin_if(e, LLVMBuildICmp(b, LLVMIntUGE, index, widen(e, counts[0]), ""));
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef on_axis = axis == 2 ? index : LLVMBuildURem(b, index, widen(e, counts[axis]), "");
        split[axis] = LLVMBuildTrunc(b, on_axis, LLVMInt32Type(), "");
        index = LLVMBuildUDiv(b, index, widen(e, counts[axis]), "");
    }
    end_if(e, after, group, split, 3);
}

static void run_thread(entry *e)
{
    tbc_ptx_locate_thread(e->ptx, e->builder, &e->positions);
    LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(e->thread_function), e->thread_function, NULL, 0, "");
}

static bool uses_threadgroup_memory(LLVMModuleRef module)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == TBC_IR_THREADGROUP)
            return true;
    return LLVMGetNamedFunction(module, "__tbc_threadgroup_address") != NULL;
}

// Threads that have returned keep answering the barriers of those still working, until none is. That also keeps the
// next threadgroup out of this one's memory.
static void wait_for_group(const entry *e, LLVMBasicBlockRef next)
{
    LLVMBasicBlockRef wait = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMBuildBr(e->builder, wait);
    LLVMPositionBuilderAtEnd(e->builder, wait);
    if (e->ptx->has_barriers || uses_threadgroup_memory(e->ptx->module))
        LLVMBuildCondBr(e->builder, tbc_ptx_count_working(e->builder, false), wait, next);
    else
        LLVMBuildBr(e->builder, next);
}

// How many blocks share the threadgroups. If some must take several, only as many as run at once do, so that a
// threadgroup can wait for an earlier one's result.
static LLVMValueRef working_blocks(const entry *e, LLVMValueRef total)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef launched = tbc_ptx_special_register(b, "nctaid.x");
    LLVMValueRef resident = tbc_ptx_parameter(e->ptx, b, LLVMInt32Type(), offsetof(tbc_cuda_launch, resident_blocks));
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULE, total, widen(e, launched), ""), total,
                           widen(e, tbc_build_intrinsic(b, "llvm.umin", TBC_VALUES(launched, resident))), "");
}

static void loop_over_groups(entry *e)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef variable = LLVMBuildAlloca(b, LLVMInt64Type(), "");
    read_indirect_counts(e);
    LLVMValueRef total = tbc_i64(1);
    for (int axis = 0; axis < 3; axis++)
        total = LLVMBuildMul(b, total, widen(e, e->positions.builtins[TBC_BUILTIN_GROUP_COUNT + axis]), "");
    report_count(e, total);

    LLVMBasicBlockRef body = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMBasicBlockRef more = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMBasicBlockRef done = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMValueRef index = widen(e, tbc_ptx_special_register(b, "ctaid.x"));
    LLVMValueRef stride = working_blocks(e, total);
    LLVMBuildStore(b, index, variable);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, index, stride, ""), body, done);

    LLVMPositionBuilderAtEnd(b, body);
    index = LLVMBuildLoad2(b, LLVMInt64Type(), variable, "");
    locate_group(e, index);
    run_thread(e);
    index = LLVMBuildAdd(b, index, stride, "");
    LLVMBuildStore(b, index, variable);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, index, total, ""), more, done);

    LLVMPositionBuilderAtEnd(b, more);
    wait_for_group(e, body);
    LLVMPositionBuilderAtEnd(b, done);
}

static void run_one_group(entry *e)
{
    for (int axis = 0; axis < 3; axis++)
        e->positions.builtins[TBC_BUILTIN_GROUP_POSITION + axis] =
            tbc_ptx_special_register(e->builder, tbc_format("ctaid.%c", "xyz"[axis]));
    run_thread(e);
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

// What a call asks the entry point for, or NULL. Parameters are read up front, where no branch can mix their addresses.
static LLVMValueRef supply(const entry *e, LLVMValueRef call)
{
    const tbc_ptx *ptx = e->ptx;
    LLVMBuilderRef builder = tbc_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(ptx->function)));
    if (tbc_calls(call, "__tbc_builtin")) {
        if (tbc_constant_operand(call, 0) >= TBC_BUILTIN_COUNT)
            tbc_refuse(call, "there is no built-in %u", (unsigned)tbc_constant_operand(call, 0));
        return e->positions.builtins[tbc_constant_operand(call, 0)];
    }
    if (tbc_calls(call, TBC_PTX_THREAD_EXISTS))
        return e->positions.exists;
    if (tbc_calls(call, TBC_PTX_PARAMETER))
        return LLVMGetParam(ptx->function, 0);
    if (tbc_calls(call, "__tbc_context"))
        return tbc_ptx_parameter(ptx, builder, LLVMTypeOf(call), BLOCK_FIELD(context));
    if (tbc_calls_prefix(call, "__tbc_argument_"))
        return tbc_ptx_parameter(ptx, builder, LLVMTypeOf(call), tbc_cuda_word_offset(tbc_constant_operand(call, 0)));
    if (tbc_calls(call, "__tbc_threadgroup_address"))
        return bound_threadgroup_memory(ptx, builder, tbc_cuda_word_offset(tbc_constant_operand(call, 0)));
    return NULL;
}

void tbc_ptx_build_entry(tbc_ptx *ptx)
{
    entry e = {.ptx = ptx, .builder = LLVMCreateBuilder(), .thread_function = ptx->function};
    LLVMSetValueName2(e.thread_function, "tbc_thread", strlen("tbc_thread"));
    LLVMSetLinkage(e.thread_function, LLVMInternalLinkage);
    tbc_add_attribute(e.thread_function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    declare_entry(ptx);

    LLVMPositionBuilderAtEnd(e.builder, LLVMAppendBasicBlock(ptx->function, ""));
    read_sizes(&e);
    if (ptx->loops)
        loop_over_groups(&e);
    else
        run_one_group(&e);
    LLVMBuildRetVoid(e.builder);
    LLVMDisposeBuilder(e.builder);

    tbc_run_passes(ptx->module, "always-inline", NULL);
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (call, instructions) {
        LLVMValueRef value = tbc_calls_prefix(*call, "__tbc_") ? supply(&e, *call) : NULL;
        if (value)
            tbc_replace(*call, value);
    }
}
