// Starts one dispatch.
#include <string.h>

#include "cuda/gpu.h"

// Real kernels stray a little past their threadgroup memory, as they do past buffers.
enum { SHARED_SLACK = 1024 };

typedef union parameter {
    tbc_cuda_launch launch;
    char bytes[TBC_CUDA_PARAMETER_BYTES];
} parameter;

static bool is_carried(const tbc_variant *variant, uint32_t word)
{
    for (uint32_t i = 0; i < variant->carried_count; i++)
        if (variant->carried[i].word == word)
            return true;
    return false;
}

bool tbc_cuda_needs_bytes_on_device(const tbc_dispatch *dispatch)
{
    const tbc_cuda_code *code = dispatch->code->state;
    for (unsigned i = 0; i < dispatch->inline_count; i++)
        if (code->follows_addresses || !is_carried(&dispatch->code->variant, dispatch->inline_words[i]))
            return true;
    return false;
}

static void pack_carried(const tbc_cuda_pass *pass, const tbc_dispatch *dispatch, parameter *packed)
{
    const tbc_variant *variant = &dispatch->code->variant;
    for (uint32_t i = 0; i < variant->carried_count; i++) {
        const uint64_t *words = dispatch->block->words + variant->carried[i].word;
        char *place = packed->bytes + tbc_cuda_carried_offset(variant, dispatch->pipeline->word_count, i);
        bool is_bytes = tbc_cuda_is_inline(dispatch, variant->carried[i].word);
        const void *source = is_bytes ? pass->bytes + words[0] : tbc_cuda_record_at(pass->gpu, words[0]);
        memset(place, 0, variant->carried[i].size);
        if (source)
            memcpy(place, source, is_bytes ? words[1] : variant->carried[i].size);
    }
}

static uint32_t resident_blocks(const tbc_gpu *gpu, tbc_cuda_code *code, uint32_t threads, uint32_t shared_bytes)
{
    uint32_t shape = shared_bytes << 8 | threads / TBC_SIMD_WIDTH;
    uint64_t known = atomic_load_explicit(&code->occupancy, memory_order_relaxed);
    if ((uint32_t)known != shape) {
        int each = 0;
        tbc_cu.occupancy(&each, code->function, (int)threads, shared_bytes);
        known = (uint64_t)TBC_MAX(each, 1) * gpu->multiprocessors << 32 | shape;
        atomic_store_explicit(&code->occupancy, known, memory_order_relaxed);
    }
    return (uint32_t)(known >> 32);
}

// An indirect dispatch is taken to be much like the last one from the same place, with some room to grow.
static void guess_counts(const tbc_gpu *gpu, const tbc_dispatch *dispatch, tbc_cuda_launch *launch, uint64_t counts[3])
{
    _Atomic uint32_t *seen =
        gpu->counts_seen[(dispatch->block->indirect ^ (uintptr_t)dispatch->code) % TBC_CUDA_COUNTS_SEEN];
    launch->counts_seen = (uintptr_t)seen;
    int longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        counts[axis] = atomic_load_explicit(&seen[axis], memory_order_relaxed);
        longest = counts[axis] > counts[longest] ? axis : longest;
    }
    counts[longest] += 1 + counts[longest] / 64;
}

static void shape_looping_grid(const tbc_gpu *gpu, const tbc_dispatch *dispatch, tbc_cuda_launch *launch,
                               uint32_t grid[3])
{
    uint64_t counts[3] = {grid[0], grid[1], grid[2]};
    if (dispatch->block->indirect)
        guess_counts(gpu, dispatch, launch, counts);
    bool fits = counts[0] && counts[1] && counts[2] && counts[0] <= CU_MAX_GRID_X && counts[1] <= CU_MAX_GRID_YZ &&
                counts[2] <= CU_MAX_GRID_YZ;
    for (int axis = 0; axis < 3; axis++)
        grid[axis] = fits ? (uint32_t)counts[axis] : 1;
    if (!fits || dispatch->block->indirect)
        grid[0] = (uint32_t)TBC_MAX(grid[0], tbc_divide_up(launch->resident_blocks, (uint64_t)grid[1] * grid[2]));
}

cu_result tbc_cuda_launch_dispatch(const tbc_cuda_pass *pass, tbc_dispatch *dispatch, uint32_t stop_code)
{
    tbc_kernel_block *block = dispatch->block;
    tbc_cuda_code *code = dispatch->code->state;
    uint32_t threads = block->group_size[0] * block->group_size[1] * block->group_size[2];
    threads = (uint32_t)tbc_round_up(threads, TBC_SIMD_WIDTH);
    uint32_t shared_bytes = dispatch->bound_threadgroup_bytes;
    shared_bytes += shared_bytes || dispatch->pipeline->function->reflection->threadgroup_bytes ? SHARED_SLACK : 0;

    parameter packed;
    packed.launch = (tbc_cuda_launch){
        .watch = pass->watch,
        .timeout_nanoseconds = (uint64_t)TBC_MIN(pass->timeout * 1e9, 1e18),
        .stop_code = stop_code,
    };
    uint32_t grid[3] = {block->groups[0], block->groups[1], block->groups[2]};
    if (tbc_cuda_variant_loops(&dispatch->code->variant)) {
        packed.launch.resident_blocks = resident_blocks(pass->gpu, code, threads, shared_bytes);
        shape_looping_grid(pass->gpu, dispatch, &packed.launch, grid);
    }
    // Metal reads the counts before any thread runs, but here each block does as it starts.
    if (block->indirect && tbc_cuda_may_write(dispatch, block->indirect, 3 * sizeof(uint32_t))) {
        cu_result result = tbc_cu.copy(pass->counts, block->indirect, 3 * sizeof(uint32_t), pass->stream);
        if (result)
            return result;
        block->indirect = pass->counts;
    }

    pack_carried(pass, dispatch, &packed);
    tbc_dispatch_place_bytes(dispatch, pass->bytes_address);
    block->context = pass->context;
    memcpy(packed.bytes + sizeof packed.launch, block, tbc_dispatch_block_size(dispatch));
    return tbc_cu.launch(code->function, grid[0], grid[1], grid[2], threads, 1, 1, shared_bytes, pass->stream,
                         (void *[]){&packed}, NULL);
}
