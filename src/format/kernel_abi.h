// What compiled kernels and the runtime agree on. Private: change it freely, and raise the version when you do.
// The standard library includes this file too, so it must stay valid as both C and Metal.
#ifndef TBC_FORMAT_KERNEL_ABI_H
#define TBC_FORMAT_KERNEL_ABI_H

#ifndef __METAL_VERSION__
#include <stdint.h>
#endif

enum {
    TBC_ABI_VERSION = 1,
    TBC_SIMD_WIDTH = 32,
    TBC_MAX_GROUP_THREADS = 1024,
    TBC_MAX_THREADGROUP_BYTES = 32768,
    TBC_MAX_ARGUMENT_WORDS = 384,
    TBC_MAX_MIP_LEVELS = 15,
    TBC_STAGE_WORDS = 288, // See __tbc_call_stage.
    // Threadgroup memory on the CPU has this much spare memory on both sides, so that its loads need no mask.
    TBC_THREADGROUP_SLACK = 65536,
};

// The values from which every built-in is made; the argument of __tbc_builtin. Triples run x, y, z.
enum tbc_builtin {
    TBC_BUILTIN_GRID_POSITION = 0,
    TBC_BUILTIN_LOCAL_POSITION = 3,
    TBC_BUILTIN_GROUP_POSITION = 6,
    TBC_BUILTIN_GRID_SIZE = 9,
    TBC_BUILTIN_GROUP_SIZE = 12, // Smaller in an edge group.
    TBC_BUILTIN_DISPATCH_GROUP_SIZE = 15,
    TBC_BUILTIN_GROUP_COUNT = 18,
    TBC_BUILTIN_LOCAL_INDEX = 21, // Dense over GROUP_SIZE.
    TBC_BUILTIN_LANE = 22,        // LOCAL_INDEX % 32.
    TBC_BUILTIN_SIMDGROUP = 23,   // LOCAL_INDEX / 32.
    TBC_BUILTIN_COUNT = 24,
};

// How __tbc_simd_reduce_* and __tbc_simd_scan_* combine lanes. Floats use SUM, PRODUCT, MIN and MAX.
enum tbc_simd_operation {
    TBC_SIMD_SUM,
    TBC_SIMD_PRODUCT,
    TBC_SIMD_MIN,
    TBC_SIMD_MAX,
    TBC_SIMD_UNSIGNED_MIN,
    TBC_SIMD_UNSIGNED_MAX,
    TBC_SIMD_AND,
    TBC_SIMD_OR,
    TBC_SIMD_XOR,
};

// What the operands of __tbc_tensor_multiply hold.
enum tbc_tensor_kind {
    TBC_TENSOR_HALF,
    TBC_TENSOR_BFLOAT, // From sm_80 on, like the next.
    TBC_TENSOR_TF32,
};

// One for each command buffer, in memory that both host and device can reach.
typedef struct tbc_kernel_context {
    uint32_t cancelled; // The host sets it; cancellable variants poll it in their loops.
    uint32_t reserved;
    uint64_t log;     // The address of the os_log buffer, or 0.
    uint64_t checker; // The address of the checker's hooks, or 0.
} tbc_kernel_context;

// All that one dispatch receives. Only the words that the function uses are passed.
//
// Arguments take words in the order of tbc_reflection.arguments, used or not, each slot of an array in turn:
//   buffer        address, then the bytes from there to its end
//   texture       address of a tbc_texture_record
//   sampler       address of a tbc_sampler_record
//   threadgroup   offset into the bound threadgroup memory (a multiple of 16), then length
typedef struct tbc_kernel_block {
    uint32_t grid[3];       // Threads.
    uint32_t groups[3];     // ceil(grid / group_size).
    uint32_t group_size[3]; // As asked for; edge groups are smaller.
    uint32_t reserved;
    uint64_t indirect; // Indirect variants: the address of three threadgroup counts, which replace `grid` and `groups`.
    uint64_t context;  // The address of a tbc_kernel_context.
    uint64_t words[TBC_MAX_ARGUMENT_WORDS];
} tbc_kernel_block;

#ifndef __METAL_VERSION__
#define TBC_KERNEL_SYMBOL "tbc_kernel"

// The CPU entry point. Runs threadgroups [first, end) in order, x fastest. `threadgroup_memory` is 64-byte aligned and
// holds 2 * TBC_MAX_THREADGROUP_BYTES: declared variables in the first half, bound memory in the second. Private memory
// is on the stack, for a whole threadgroup at once.
typedef void tbc_cpu_kernel(const tbc_kernel_block *block, uint64_t first, uint64_t end, void *threadgroup_memory);
#endif

#endif
