// The body of the entry point: finds a block's threadgroups, and calls the thread's function for each.
#include "compiler/ptx/ptx.h"

typedef struct entry {
    const tbc_ptx *ptx;
    LLVMBuilderRef builder;
    LLVMValueRef thread_function;
    tbc_ptx_positions positions;
} entry;

static LLVMValueRef axis_of(const entry *e, size_t offset, int axis)
{
    return tbc_ptx_parameter(e->ptx, e->builder, LLVMInt32Type(), offset + axis * sizeof(uint32_t));
}

static LLVMValueRef address_at(const tbc_ptx *ptx, LLVMBuilderRef builder, size_t offset)
{
    return tbc_ptx_parameter(ptx, builder, tbc_pointer_in(TBC_IR_DEVICE), offset);
}

static void read_sizes(entry *e)
{
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef *builtins = e->positions.builtins + axis;
        uint16_t known = e->ptx->variant->group_size[axis];
        builtins[TBC_BUILTIN_DISPATCH_GROUP_SIZE] =
            known ? tbc_i32(known) : axis_of(e, TBC_PTX_BLOCK_FIELD(group_size), axis);
        builtins[TBC_BUILTIN_GRID_SIZE] = axis_of(e, TBC_PTX_BLOCK_FIELD(grid), axis);
        builtins[TBC_BUILTIN_GROUP_COUNT] = axis_of(e, TBC_PTX_BLOCK_FIELD(groups), axis);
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

static LLVMValueRef register_on(const entry *e, const char *name, int axis)
{
    return tbc_ptx_special_register(e->builder, tbc_format("%s.%c", name, "xyz"[axis]));
}

static void read_indirect_counts(entry *e)
{
    const tbc_variant *variant = e->ptx->variant;
    LLVMValueRef *builtins = e->positions.builtins, read[3];
    LLVMValueRef address = address_at(e->ptx, e->builder, TBC_PTX_BLOCK_FIELD(indirect));
    LLVMValueRef indirect =
        variant->indirect && variant->whole_groups ? tbc_i1(true) : LLVMBuildIsNotNull(e->builder, address, "");
    LLVMBasicBlockRef after = begin_if(e, indirect);
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef field = tbc_offset_pointer(e->builder, address, axis * sizeof(uint32_t));
        read[axis] = LLVMBuildLoad2(e->builder, LLVMInt32Type(), field, "");
        tbc_set_invariant(read[axis]);
    }
    end_if(e, after, builtins + TBC_BUILTIN_GROUP_COUNT, read, 3);
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef *on_axis = builtins + axis, *grid = on_axis + TBC_BUILTIN_GRID_SIZE;
        LLVMValueRef threads =
            LLVMBuildMul(e->builder, on_axis[TBC_BUILTIN_GROUP_COUNT], on_axis[TBC_BUILTIN_DISPATCH_GROUP_SIZE], "");
        *grid = LLVMBuildSelect(e->builder, indirect, threads, *grid, "");
    }
}

static LLVMValueRef widen(const entry *e, LLVMValueRef value)
{
    return LLVMBuildZExt(e->builder, value, LLVMInt64Type(), "");
}

// Whether a special register stands in that relation to the threadgroup count on every axis.
static LLVMValueRef on_all_axes(const entry *e, const char *name, LLVMIntPredicate relation)
{
    LLVMValueRef holds = tbc_i1(true);
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef count = e->positions.builtins[TBC_BUILTIN_GROUP_COUNT + axis];
        LLVMValueRef here = LLVMBuildICmp(e->builder, relation, register_on(e, name, axis), count, "");
        holds = LLVMBuildAnd(e->builder, holds, here, "");
    }
    return holds;
}

// The grid as one row, and the threadgroups likewise.
typedef struct row {
    LLVMValueRef block, blocks, groups;
} row;

static row flatten(const entry *e)
{
    LLVMBuilderRef b = e->builder;
    row flat = {tbc_i64(0), tbc_i64(1), tbc_i64(1)};
    for (int axis = 2; axis >= 0; axis--) {
        LLVMValueRef blocks = widen(e, register_on(e, "nctaid", axis));
        flat.block =
            LLVMBuildAdd(b, LLVMBuildMul(b, flat.block, blocks, ""), widen(e, register_on(e, "ctaid", axis)), "");
        flat.blocks = LLVMBuildMul(b, flat.blocks, blocks, "");
        flat.groups = LLVMBuildMul(b, flat.groups, widen(e, e->positions.builtins[TBC_BUILTIN_GROUP_COUNT + axis]), "");
    }
    return flat;
}

// The host shapes the next grid after them. The last block is nearly always spare, so it has the time.
static void report_counts(const entry *e, row flat)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef address = address_at(e->ptx, b, offsetof(tbc_cuda_launch, counts_seen));
    LLVMValueRef is_last = LLVMBuildICmp(b, LLVMIntEQ, LLVMBuildAdd(b, flat.block, tbc_i64(1), ""), flat.blocks, "");
    LLVMValueRef reports = LLVMBuildAnd(b, is_last, LLVMBuildIsNull(b, register_on(e, "tid", 0), ""), "");
    LLVMBasicBlockRef after = begin_if(e, LLVMBuildAnd(b, reports, LLVMBuildIsNotNull(b, address, ""), ""));
    for (int axis = 0; axis < 3; axis++)
        LLVMBuildStore(b, e->positions.builtins[TBC_BUILTIN_GROUP_COUNT + axis],
                       tbc_offset_pointer(b, address, axis * sizeof(uint32_t)));
    end_if(e, after, NULL, NULL, 0);
}

// Sets the variables to the position of the threadgroup with that index.
static void locate_group(const entry *e, LLVMValueRef index, LLVMValueRef *variables)
{
    LLVMBuilderRef b = e->builder;
    const LLVMValueRef *counts = e->positions.builtins + TBC_BUILTIN_GROUP_COUNT;
    for (int axis = 0; axis < 3; axis++)
        LLVMBuildStore(b, axis ? tbc_i32(0) : LLVMBuildTrunc(b, index, LLVMInt32Type(), ""), variables[axis]);
    LLVMBasicBlockRef after = begin_if(e, LLVMBuildICmp(b, LLVMIntUGE, index, widen(e, counts[0]), ""));
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef on_axis = axis == 2 ? index : LLVMBuildURem(b, index, widen(e, counts[axis]), "");
        LLVMBuildStore(b, LLVMBuildTrunc(b, on_axis, LLVMInt32Type(), ""), variables[axis]);
        index = LLVMBuildUDiv(b, index, widen(e, counts[axis]), "");
    }
    end_if(e, after, NULL, NULL, 0);
}

static void run_thread(entry *e)
{
    tbc_ptx_locate_thread(e->ptx, e->builder, &e->positions);
    LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(e->thread_function), e->thread_function, NULL, 0, "");
}

static bool uses_threadgroup_memory(LLVMModuleRef module)
{
    TBC_EACH_GLOBAL (global, module)
        if (tbc_space_of(global) == TBC_IR_THREADGROUP)
            return true;
    return LLVMGetNamedFunction(module, TBC_THREADGROUP_ADDRESS) != NULL;
}

// Carries on only under the condition.
static void require(const entry *e, LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
    LLVMBasicBlockRef next = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMBuildCondBr(e->builder, condition, next, otherwise);
    LLVMPositionBuilderAtEnd(e->builder, next);
}

static LLVMBasicBlockRef begin_loop(const entry *e)
{
    LLVMBasicBlockRef head = LLVMAppendBasicBlock(e->ptx->function, "");
    LLVMBuildBr(e->builder, head);
    LLVMPositionBuilderAtEnd(e->builder, head);
    return head;
}

// Threads that have returned keep answering the barriers of those still working, until none is. That also keeps the
// next threadgroup out of this one's memory.
static void wait_for_group(const entry *e)
{
    if (!e->ptx->has_barriers && !uses_threadgroup_memory(e->ptx->module))
        return;
    LLVMBasicBlockRef again = begin_loop(e);
    require(e, LLVMBuildNot(e->builder, tbc_ptx_count_working(e->builder, false), ""), again);
}

// Where a block is in its share of the threadgroups, as variables.
typedef struct progress {
    LLVMValueRef position[3];
    LLVMValueRef index; // In the row of all threadgroups; -1 when the block has just the one at its own position.
} progress;

static LLVMValueRef resident_blocks(const entry *e)
{
    return widen(e, tbc_ptx_parameter(e->ptx, e->builder, LLVMInt32Type(), offsetof(tbc_cuda_launch, resident_blocks)));
}

// A grid that is too small somewhere shares the threadgroups among only as many blocks as run at once, so that a
// threadgroup can still wait for an earlier one's result.
static void find_first_group(const entry *e, progress *p, LLVMBasicBlockRef done)
{
    LLVMBuilderRef b = e->builder;
    for (int axis = 0; axis < 3; axis++)
        LLVMBuildStore(b, register_on(e, "ctaid", axis), p->position[axis]);
    LLVMBuildStore(b, tbc_i64(-1), p->index);
    LLVMValueRef covers = on_all_axes(e, "nctaid", LLVMIntUGE);
    LLVMBasicBlockRef after =
        begin_if(e, LLVMBuildNot(b, LLVMBuildAnd(b, covers, on_all_axes(e, "ctaid", LLVMIntULT), ""), ""));
    row flat = flatten(e);
    report_counts(e, flat);
    require(e, LLVMBuildNot(b, covers, ""), done);
    LLVMValueRef working = tbc_build_intrinsic(b, "llvm.umin", TBC_VALUES(flat.groups, resident_blocks(e)));
    require(e, LLVMBuildICmp(b, LLVMIntULT, flat.block, working, ""), done);
    LLVMBuildStore(b, flat.block, p->index);
    locate_group(e, flat.block, p->position);
    end_if(e, after, NULL, NULL, 0);
}

// Hides the counts from the optimiser, which would prepare every block for the next threadgroup that few have.
static void obscure_counts(entry *e)
{
    for (int axis = 0; axis < 3; axis++) {
        LLVMValueRef *count = &e->positions.builtins[TBC_BUILTIN_GROUP_COUNT + axis];
        *count = tbc_ptx_assembly(e->builder, LLVMInt32Type(), "mov.b32 $0, $1;", "=r,r", count, 1);
    }
}

// A block of an indirect dispatch waits for the counts, and often for an entry of a list, before it starts on its own
// loads. So in a large grid it takes a run of threadgroups along one axis, and the counts become those of runs. That
// changes the order of threadgroups, so it is only for kernels that cannot see them.
enum { LONGEST_RUN = 16 };

typedef struct runs {
    int axis; // -1 if there are none.
    LLVMValueRef groups, length;
} runs;

static int outermost_axis_read(const tbc_ptx *ptx)
{
    int axis = 0;
    tbc_values calls = tbc_calls_to(ptx->module, "__tbc_builtin");
    TBC_EACH (call, calls) {
        uint64_t read = tbc_constant_operand(*call, 0) - TBC_BUILTIN_GRID_POSITION;
        axis = read < 3 && LLVMGetFirstUse(*call) ? TBC_MAX(axis, (int)read) : axis;
    }
    return axis;
}

static runs count_in_runs(entry *e)
{
    const tbc_kernel *kernel = e->ptx->kernel;
    if (!kernel->variant.indirect || !kernel->variant.whole_groups || kernel->traits.sees_groups ||
        kernel->traits.sees_lanes)
        return (runs){.axis = -1};
    LLVMBuilderRef b = e->builder;
    // A wave is as many blocks as run at once. Work that loops may be uneven, and needs several to be shared well.
    const int fewest_waves = e->ptx->thread_loops ? 4 : 1;
    LLVMValueRef all = flatten(e).groups, shift = tbc_i32(0);
    for (int length = 2; length <= LONGEST_RUN; length *= 2) {
        LLVMValueRef enough = LLVMBuildMul(b, resident_blocks(e), tbc_i64(fewest_waves * length), "");
        LLVMValueRef doubles = LLVMBuildICmp(b, LLVMIntUGE, all, enough, "");
        shift = LLVMBuildAdd(b, shift, LLVMBuildZExt(b, doubles, LLVMInt32Type(), ""), "");
    }
    runs r = {.axis = outermost_axis_read(e->ptx), .length = LLVMBuildShl(b, tbc_i32(1), shift, "")};
    LLVMValueRef *count = &e->positions.builtins[TBC_BUILTIN_GROUP_COUNT + r.axis];
    r.groups = *count;
    // No groups mean no shift, so the subtraction wraps back.
    *count = LLVMBuildAdd(b, LLVMBuildLShr(b, LLVMBuildSub(b, r.groups, tbc_i32(1), ""), shift, ""), tbc_i32(1), "");
    return r;
}

static void run_threads_of_run(entry *e, runs r, LLVMValueRef variable)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef *position = &e->positions.builtins[TBC_BUILTIN_GROUP_POSITION + r.axis];
    LLVMValueRef first = LLVMBuildMul(b, *position, r.length, ""), left = LLVMBuildSub(b, r.groups, first, "");
    LLVMValueRef end = LLVMBuildAdd(b, first, tbc_build_intrinsic(b, "llvm.umin", TBC_VALUES(left, r.length)), "");
    LLVMBuildStore(b, first, variable);
    LLVMBasicBlockRef again = begin_loop(e);
    *position = LLVMBuildLoad2(b, LLVMInt32Type(), variable, "");
    run_thread(e);
    LLVMValueRef next = LLVMBuildAdd(b, *position, tbc_i32(1), "");
    LLVMBuildStore(b, next, variable);
    require(e, LLVMBuildICmp(b, LLVMIntEQ, next, end, ""), again);
}

static void loop_over_groups(entry *e)
{
    LLVMBuilderRef b = e->builder;
    progress p = {.index = LLVMBuildAlloca(b, LLVMInt64Type(), "")};
    for (int axis = 0; axis < 3; axis++)
        p.position[axis] = LLVMBuildAlloca(b, LLVMInt32Type(), "");
    LLVMBasicBlockRef done = LLVMAppendBasicBlock(e->ptx->function, "");
    read_indirect_counts(e);
    runs r = count_in_runs(e);
    find_first_group(e, &p, done);

    LLVMBasicBlockRef body = begin_loop(e);
    for (int axis = 0; axis < 3; axis++)
        e->positions.builtins[TBC_BUILTIN_GROUP_POSITION + axis] =
            LLVMBuildLoad2(b, LLVMInt32Type(), p.position[axis], "");
    if (r.axis < 0)
        run_thread(e);
    else
        run_threads_of_run(e, r, p.position[r.axis]);

    entry later = *e;
    LLVMValueRef index = LLVMBuildLoad2(b, LLVMInt64Type(), p.index, "");
    require(e, LLVMBuildICmp(b, LLVMIntSGE, index, tbc_i64(0), ""), done);
    obscure_counts(&later);
    index = LLVMBuildAdd(b, index, resident_blocks(e), "");
    LLVMBuildStore(b, index, p.index);
    require(e, LLVMBuildICmp(b, LLVMIntULT, index, flatten(&later).groups, ""), done);
    wait_for_group(e);
    locate_group(&later, index, p.position);
    LLVMBuildBr(b, body);
    LLVMPositionBuilderAtEnd(b, done);
}

static void run_one_group(entry *e)
{
    for (int axis = 0; axis < 3; axis++)
        e->positions.builtins[TBC_BUILTIN_GROUP_POSITION + axis] = register_on(e, "ctaid", axis);
    run_thread(e);
}

tbc_ptx_positions tbc_ptx_run_groups(const tbc_ptx *ptx, LLVMValueRef thread_function)
{
    entry e = {.ptx = ptx, .builder = LLVMCreateBuilder(), .thread_function = thread_function};
    LLVMPositionBuilderAtEnd(e.builder, LLVMAppendBasicBlock(ptx->function, ""));
    read_sizes(&e);
    if (ptx->loops)
        loop_over_groups(&e);
    else
        run_one_group(&e);
    LLVMBuildRetVoid(e.builder);
    LLVMDisposeBuilder(e.builder);
    return e.positions;
}
