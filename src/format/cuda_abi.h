// How a PTX kernel is launched. Private, and versioned with kernel_abi.h.
//
// Blocks are flat: a threadgroup's threads, rounded up to whole warps. The one parameter is a tbc_cuda_launch, the
// tbc_kernel_block as far as its last argument word, and then the bytes of each of the variant's `carried` entries.
#ifndef TBC_FORMAT_CUDA_ABI_H
#define TBC_FORMAT_CUDA_ABI_H

#include <stddef.h>

#include "base/numbers.h"
#include "format/variant.h"

enum { TBC_CUDA_PARAMETER_BYTES = 4096, TBC_CUDA_CARRIED_ALIGNMENT = 16 };

// A module has this variable if the kernel still follows the address of something carried.
#define TBC_CUDA_FOLLOWS_SYMBOL "tbc_follows_addresses"

// One for each command buffer with a time-out, in device memory. Starts as zeros.
typedef struct tbc_cuda_watch {
    uint64_t deadline; // On the GPU's nanosecond clock. The first threads to run set it.
    uint32_t stopped;  // The highest `stop_code` of a dispatch that the deadline cut short.
    uint32_t reserved;
} tbc_cuda_watch;

typedef struct tbc_cuda_launch {
    uint64_t watch; // The address of a tbc_cuda_watch, or 0 for no time-out.
    uint64_t timeout_nanoseconds;
    uint64_t counts_seen; // Where an indirect dispatch may leave its three threadgroup counts, or 0.
    uint32_t stop_code;
    uint32_t resident_blocks; // How many of a looping kernel's blocks run at once.
} tbc_cuda_launch;

// Such a variant runs on any grid. Where that has a block for each threadgroup, it is nearly as fast as the others,
// which need exactly that. Otherwise it must have `resident_blocks` or more, which loop over the threadgroups.
static inline bool tbc_cuda_variant_loops(const tbc_variant *variant)
{
    return variant->indirect || !variant->group_size[0];
}

static inline bool tbc_cuda_variant_stops(const tbc_variant *variant)
{
    return variant->cancellable || !variant->group_size[0];
}

static inline size_t tbc_cuda_word_offset(uint32_t word)
{
    return sizeof(tbc_cuda_launch) + offsetof(tbc_kernel_block, words) + word * sizeof(uint64_t);
}

// Where a carried entry lies in the parameter. For `carried_count`, the size of the parameter.
static inline size_t tbc_cuda_carried_offset(const tbc_variant *variant, uint32_t word_count, uint32_t entry)
{
    size_t offset = tbc_round_up(tbc_cuda_word_offset(word_count), TBC_CUDA_CARRIED_ALIGNMENT);
    for (uint32_t i = 0; i < entry; i++)
        offset += tbc_round_up(variant->carried[i].size, TBC_CUDA_CARRIED_ALIGNMENT);
    return offset;
}

#endif
