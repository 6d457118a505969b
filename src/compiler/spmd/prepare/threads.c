// A SIMD-group is a number of rows, each of `lane_row` threads that follow each other in x. Rows are dealt out across a
// threadgroup's width first. Without `lane_row` a row is one thread, which is Metal's order for any size.
#include <stddef.h>

#include "base/numbers.h"
#include "compiler/spmd/prepare/prepare.h"

typedef struct placer {
    const tbc_kernel *kernel;
    LLVMBuilderRef b;
    LLVMValueRef block;
    LLVMValueRef builtins[TBC_BUILTIN_COUNT];
} placer;

static LLVMValueRef read_block(LLVMBuilderRef b, LLVMValueRef block, LLVMTypeRef type, size_t offset)
{
    LLVMValueRef load = tbc_build_load(b, type, tbc_build_offset(b, block, (int64_t)offset), 4);
    tbc_set_invariant(load);
    return load;
}

static LLVMValueRef read_size(const placer *p, size_t offset, unsigned axis)
{
    return read_block(p->b, p->block, LLVMInt32Type(), offset + axis * sizeof(uint32_t));
}

static LLVMValueRef divide_up(LLVMBuilderRef b, LLVMValueRef value, unsigned divisor)
{
    return LLVMBuildUDiv(b, LLVMBuildAdd(b, value, tbc_i32(divisor - 1), ""), tbc_i32(divisor), "");
}

// For numbers up to 2048. The reciprocal is the same for a whole threadgroup, so it leaves the loop over SIMD-groups.
// A lane's own number is divided plainly: then the shape analysis can bet that its SIMD-group lies within one line.
static bool divides_plainly(const placer *p, LLVMValueRef divisor)
{
    return LLVMIsAConstant(divisor) || !p->kernel->variant.lane_row;
}

static LLVMValueRef quotient(const placer *p, LLVMValueRef value, LLVMValueRef divisor)
{
    LLVMBuilderRef b = p->b;
    if (divides_plainly(p, divisor))
        return LLVMBuildUDiv(b, value, divisor, "");
    LLVMValueRef reciprocal = LLVMBuildAdd(b, LLVMBuildUDiv(b, tbc_i32(0x1FFFFF), divisor, ""), tbc_i32(1), "");
    return LLVMBuildLShr(b, LLVMBuildMul(b, value, reciprocal, ""), tbc_i32(21), "");
}

// The masks change nothing, but they tell the shape analysis about range and alignment.
static LLVMValueRef bounded(LLVMBuilderRef b, LLVMValueRef value, unsigned multiple)
{
    return LLVMBuildAnd(b, value, tbc_i32(2 * TBC_MAX_GROUP_THREADS - multiple), "");
}

static LLVMValueRef left_over(const placer *p, LLVMValueRef value, LLVMValueRef divisor, LLVMValueRef times)
{
    if (divides_plainly(p, divisor))
        return LLVMBuildURem(p->b, value, divisor, "");
    return bounded(p->b, LLVMBuildSub(p->b, value, LLVMBuildMul(p->b, times, divisor, ""), ""), 1);
}

static void compute_sizes(placer *p)
{
    const tbc_variant *variant = &p->kernel->variant;
    LLVMBuilderRef b = p->b;
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned multiple = axis == 0 && variant->whole_rows && variant->lane_row ? variant->lane_row : 1;
        LLVMValueRef asked = variant->group_size[axis]
                                 ? tbc_i32(variant->group_size[axis])
                                 : bounded(b, read_size(p, offsetof(tbc_kernel_block, group_size), axis),
                                           axis == 0 && variant->whole_width ? variant->lane_row : 1);
        LLVMValueRef grid = read_size(p, offsetof(tbc_kernel_block, grid), axis), size = asked;
        LLVMValueRef group = tbc_build_call(b, TBC_CPU_GROUP, LLVMInt32Type(), TBC_VALUES(tbc_i32(axis)));
        LLVMValueRef start = LLVMBuildMul(b, group, asked, "");
        if (!variant->whole_groups && variant->group_size[axis] != 1)
            size = bounded(b, tbc_build_intrinsic(b, "llvm.umin", TBC_VALUES(asked, LLVMBuildSub(b, grid, start, ""))),
                           multiple);
        p->builtins[TBC_BUILTIN_DISPATCH_GROUP_SIZE + axis] = asked;
        p->builtins[TBC_BUILTIN_GROUP_SIZE + axis] = size;
        p->builtins[TBC_BUILTIN_GRID_SIZE + axis] = grid;
        p->builtins[TBC_BUILTIN_GROUP_COUNT + axis] = read_size(p, offsetof(tbc_kernel_block, groups), axis);
        p->builtins[TBC_BUILTIN_GROUP_POSITION + axis] = group;
        p->builtins[TBC_BUILTIN_GRID_POSITION + axis] = start;
    }
}

// Returns whether this lane is a thread.
static LLVMValueRef compute_positions(placer *p)
{
    const tbc_variant *variant = &p->kernel->variant;
    LLVMBuilderRef b = p->b;
    unsigned row = variant->lane_row ? variant->lane_row : 1, rows = TBC_LANES / row;
    LLVMValueRef *size = &p->builtins[TBC_BUILTIN_GROUP_SIZE], *at = &p->builtins[TBC_BUILTIN_LOCAL_POSITION];
    LLVMValueRef lane = tbc_build_call(b, TBC_CPU_LANE, LLVMInt32Type(), NULL, 0);
    LLVMValueRef simdgroup = tbc_build_call(b, TBC_CPU_SIMDGROUP, LLVMInt32Type(), NULL, 0);
    bool one_line = variant->group_size[1] == 1 && variant->group_size[2] == 1;
    bool one_across = variant->lane_row && ((variant->group_size[0] && variant->group_size[0] <= row) ||
                                            (p->kernel->traits.sees_lanes && row < TBC_LANES));
    LLVMValueRef across = one_across ? tbc_i32(1) : divide_up(b, size[0], row);
    LLVMValueRef row_count = LLVMBuildMul(b, across, LLVMBuildMul(b, size[1], size[2], ""), "");
    tbc_build_call(b, TBC_CPU_SET_SIMDGROUPS, LLVMVoidType(), TBC_VALUES(divide_up(b, row_count, rows)));

    LLVMValueRef number = simdgroup;
    if (rows > 1)
        number = LLVMBuildAdd(b, LLVMBuildMul(b, simdgroup, tbc_i32(rows), ""),
                              LLVMBuildUDiv(b, lane, tbc_i32(row), ""), "");
    LLVMValueRef line = one_line ? tbc_i32(0) : quotient(p, number, across);
    LLVMValueRef column = one_line ? number : left_over(p, number, across, line);
    at[0] = LLVMBuildAdd(b, LLVMBuildMul(b, column, tbc_i32(row), ""), LLVMBuildURem(b, lane, tbc_i32(row), ""), "");
    at[2] = variant->group_size[2] == 1 ? tbc_i32(0) : quotient(p, line, size[1]);
    at[1] = variant->group_size[2] == 1 ? line : left_over(p, line, size[1], at[2]);
    for (unsigned axis = 0; axis < 3; axis++) {
        LLVMValueRef *position = &p->builtins[TBC_BUILTIN_GRID_POSITION + axis];
        *position = LLVMBuildAdd(b, *position, at[axis], "");
    }

    bool dense = p->kernel->traits.sees_lanes || variant->whole_rows || row == 1;
    p->builtins[TBC_BUILTIN_LANE] = lane;
    p->builtins[TBC_BUILTIN_SIMDGROUP] = simdgroup;
    p->builtins[TBC_BUILTIN_LOCAL_INDEX] =
        dense ? LLVMBuildAdd(b, LLVMBuildMul(b, simdgroup, tbc_i32(TBC_LANES), ""), lane, "")
              : LLVMBuildAdd(b, LLVMBuildMul(b, line, size[0], ""), at[0], "");
    LLVMValueRef in_row = LLVMBuildICmp(b, LLVMIntULT, at[0], size[0], "");
    return rows == 1 ? in_row : LLVMBuildAnd(b, in_row, LLVMBuildICmp(b, LLVMIntULT, number, row_count, ""), "");
}

static void return_unless(LLVMValueRef exists, LLVMValueRef first)
{
    LLVMBasicBlockRef body = LLVMGetInstructionParent(first), entry = tbc_split_before(first);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(entry);
    LLVMBasicBlockRef end = LLVMAppendBasicBlock(LLVMGetBasicBlockParent(entry), "");
    LLVMBuilderRef b = tbc_before(branch);
    LLVMBuildCondBr(b, tbc_build_call(b, TBC_CPU_SOME, LLVMInt1Type(), TBC_VALUES(exists)), body, end);
    LLVMInstructionEraseFromParent(branch);
    LLVMPositionBuilderAtEnd(b, end);
    LLVMBuildRetVoid(b);
}

static LLVMValueRef read_word(LLVMBuilderRef b, const placer *p, LLVMValueRef call, LLVMTypeRef type)
{
    return read_block(b, p->block, type, offsetof(tbc_kernel_block, words) + 8 * tbc_constant_operand(call, 0));
}

static LLVMValueRef supplied(const placer *p, LLVMValueRef call)
{
    LLVMBuilderRef b = tbc_before(call);
    if (tbc_calls(call, "__tbc_builtin"))
        return p->builtins[tbc_constant_operand(call, 0) % TBC_BUILTIN_COUNT];
    if (tbc_calls_prefix(call, "__tbc_argument_"))
        return read_word(b, p, call, LLVMTypeOf(call));
    if (tbc_calls(call, "__tbc_context"))
        return read_block(b, p->block, LLVMInt64Type(), offsetof(tbc_kernel_block, context));
    if (!tbc_calls(call, TBC_THREADGROUP_ADDRESS))
        return NULL;
    LLVMValueRef memory = tbc_build_call(b, TBC_CPU_THREADGROUP, LLVMTypeOf(call), NULL, 0);
    return tbc_build_step(b, tbc_build_offset(b, memory, TBC_MAX_THREADGROUP_BYTES),
                          read_word(b, p, call, LLVMInt64Type()), 1);
}

void tbc_place_threads(tbc_kernel *kernel)
{
    tbc_values all = tbc_instructions(kernel->function);
    placer p = {.kernel = kernel, .b = tbc_before(all.items[0])};
    p.block = tbc_build_call(p.b, TBC_CPU_BLOCK, tbc_pointer_type(), NULL, 0);
    compute_sizes(&p);
    LLVMValueRef exists = compute_positions(&p);
    if (!kernel->variant.whole_rows)
        return_unless(exists, all.items[0]);
    TBC_EACH (call, all) {
        LLVMValueRef value = LLVMIsACallInst(*call) ? supplied(&p, *call) : NULL;
        if (value)
            tbc_replace(*call, value);
    }
}

unsigned tbc_most_simdgroups(const tbc_kernel *kernel)
{
    const uint16_t *size = kernel->variant.group_size;
    unsigned row = kernel->variant.lane_row ? kernel->variant.lane_row : 1;
    if (!size[0] || !size[1] || !size[2])
        return TBC_MAX_GROUP_THREADS / TBC_LANES;
    return (unsigned)tbc_divide_up(tbc_round_up(size[0], row) * size[1] * size[2], TBC_LANES);
}
