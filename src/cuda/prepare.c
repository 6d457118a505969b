// Chooses the variant for a dispatch.
#include <string.h>

#include "cuda/gpu.h"

enum { SMALLEST_GOOD_GROUP = 64, GOOD_GROUP = 256, MOST_CARRIED_BYTES = 1024 };

// Smaller blocks leave most of a multiprocessor idle, and a kernel that cannot see its threadgroup can have any.
static void regroup(tbc_kernel_block *block)
{
    uint32_t *size = block->group_size;
    if (size[0] * size[1] * size[2] >= SMALLEST_GOOD_GROUP)
        return;
    bool one_row = block->grid[1] == 1 && block->grid[2] == 1;
    if (!one_row && (block->grid[0] < TBC_SIMD_WIDTH || block->grid[1] < GOOD_GROUP / TBC_SIMD_WIDTH))
        return;
    size[0] = one_row ? GOOD_GROUP : TBC_SIMD_WIDTH;
    size[1] = GOOD_GROUP / size[0];
    size[2] = 1;
    for (int axis = 0; axis < 3; axis++)
        block->groups[axis] = (uint32_t)tbc_divide_up(block->grid[axis], size[axis]);
}

static void carry(tbc_variant *variant, uint32_t word_count, uint32_t word, size_t size)
{
    uint32_t entry = variant->carried_count;
    if (entry == TBC_MAX_VARIANT_CARRIED ||
        tbc_cuda_carried_offset(variant, word_count, entry) + size > TBC_CUDA_PARAMETER_BYTES)
        return;
    variant->carried[entry].word = (uint16_t)word;
    variant->carried[entry].size = (uint16_t)size;
    variant->carried_count++;
}

static void choose_carried(const tbc_dispatch *dispatch, tbc_variant *variant)
{
    uint32_t word_count = dispatch->pipeline->word_count;
    for (unsigned i = 0; i < dispatch->inline_count; i++) {
        size_t size = TBC_CUDA_CARRIED_ALIGNMENT; // In few steps, so that arrays of many lengths share a variant.
        while (size < dispatch->block->words[dispatch->inline_words[i] + 1])
            size *= 4;
        if (size <= MOST_CARRIED_BYTES)
            carry(variant, word_count, dispatch->inline_words[i], size);
    }
    for (uint32_t i = 0; i < variant->state_count; i++)
        carry(variant, word_count, variant->states[i].word, TBC_CUDA_RECORD_HEAD);
}

void tbc_cuda_choose_shape(const tbc_kernel_traits *traits, tbc_kernel_block *block, tbc_variant *variant)
{
    if (!block->indirect && !traits->sees_groups && !traits->sees_lanes)
        regroup(block);
    variant->whole_groups = true;
    variant->indirect = block->indirect != 0;
    for (int axis = 0; axis < 3; axis++) {
        variant->group_size[axis] = (uint16_t)block->group_size[axis];
        if (!block->indirect) {
            variant->whole_groups &= block->grid[axis] % block->group_size[axis] == 0;
            variant->indirect |= block->groups[axis] > (axis ? CU_MAX_GRID_YZ : CU_MAX_GRID_X);
        }
    }
    variant->whole_groups &= block->indirect || !variant->indirect; // With both, a kernel takes `indirect` to be set.
}

bool tbc_cuda_prepare(tbc_dispatch *dispatch, tbc_variant *wanted, tbc_error **err)
{
    tbc_cuda_choose_shape(&dispatch->pipeline->function->traits, dispatch->block, wanted);
    wanted->cancellable = dispatch->cancellable;
    wanted->disjoint = tbc_cuda_buffers_are_disjoint(dispatch);
    choose_carried(dispatch, wanted);

    tbc_variant generic = {0};
    memcpy(generic.target, wanted->target, sizeof generic.target);
    dispatch->code = tbc_pipeline_code(dispatch->pipeline, wanted, &generic, err);
    return dispatch->code != NULL;
}
