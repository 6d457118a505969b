// Where a thread is. Blocks are flat, so every position comes from its index in the block.
#include "compiler/ptx/ptx.h"

static LLVMValueRef thread_index(const tbc_ptx *ptx, LLVMBuilderRef builder)
{
    unsigned threads = ptx->group_threads ? ptx->group_threads : TBC_MAX_GROUP_THREADS;
    LLVMValueRef index = tbc_ptx_special_register(builder, "tid.x");
    tbc_set_range(index, 0, tbc_round_up(threads, TBC_SIMD_WIDTH));
    return tbc_ptx_metal_thread(ptx, builder, index);
}

// Splits an index over `size`. The last axis that is longer than one takes all that is left, and may overflow.
static void split_index(const tbc_ptx *ptx, LLVMBuilderRef builder, LLVMValueRef index, LLVMValueRef *size,
                        LLVMValueRef *local)
{
    const uint16_t *known = ptx->variant->group_size;
    int last = known[2] != 1 ? 2 : known[1] != 1 ? 1 : 0;
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = axis > last ? tbc_i32(0) : index;
        if (axis < last) {
            local[axis] = LLVMBuildURem(builder, index, size[axis], "");
            index = LLVMBuildUDiv(builder, index, size[axis], "");
        }
    }
}

static LLVMValueRef join_index(LLVMBuilderRef builder, LLVMValueRef *local, LLVMValueRef *size)
{
    LLVMValueRef index = local[2];
    for (int axis = 1; axis >= 0; axis--)
        index = LLVMBuildAdd(builder, LLVMBuildMul(builder, index, size[axis], ""), local[axis], "");
    return index;
}

void tbc_ptx_locate_thread(const tbc_ptx *ptx, LLVMBuilderRef builder, tbc_ptx_positions *positions)
{
    LLVMValueRef *all = positions->builtins, *local = all + TBC_BUILTIN_LOCAL_POSITION;
    LLVMValueRef *asked = all + TBC_BUILTIN_DISPATCH_GROUP_SIZE, *size = all + TBC_BUILTIN_GROUP_SIZE, origin[3];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = LLVMBuildMul(builder, all[TBC_BUILTIN_GROUP_POSITION + axis], asked[axis], "");
        LLVMValueRef left = LLVMBuildSub(builder, all[TBC_BUILTIN_GRID_SIZE + axis], origin[axis], "");
        bool whole = ptx->variant->whole_groups || ptx->variant->group_size[axis] == 1;
        size[axis] = whole ? asked[axis] : tbc_build_intrinsic(builder, "llvm.umin", TBC_VALUES(left, asked[axis]));
    }

    // Metal packs an edge group's threads into its first lanes. Where nothing can tell, they keep the places that
    // they would have in a whole group, which takes no division at run time.
    bool packed = ptx->variant->whole_groups || ptx->kernel->traits.sees_lanes || ptx->crosses_lanes;
    LLVMValueRef thread = thread_index(ptx, builder);
    split_index(ptx, builder, thread, packed ? size : asked, local);
    LLVMValueRef index = packed ? thread : join_index(builder, local, size);
    all[TBC_BUILTIN_LOCAL_INDEX] = index;
    all[TBC_BUILTIN_LANE] = LLVMBuildURem(builder, index, tbc_i32(TBC_SIMD_WIDTH), "");
    all[TBC_BUILTIN_SIMDGROUP] = LLVMBuildUDiv(builder, index, tbc_i32(TBC_SIMD_WIDTH), "");

    positions->exists = tbc_i1(true);
    for (int axis = 0; axis < 3; axis++) {
        all[TBC_BUILTIN_GRID_POSITION + axis] = LLVMBuildAdd(builder, origin[axis], local[axis], "");
        LLVMValueRef inside = LLVMBuildICmp(builder, LLVMIntULT, local[axis], size[axis], "");
        positions->exists = LLVMBuildAnd(builder, positions->exists, inside, "");
    }
}
