// What machine code is specialised on, beyond the function and its constants.
#ifndef TBC_FORMAT_VARIANT_H
#define TBC_FORMAT_VARIANT_H

#include <jansson.h>
#include <stdbool.h>

#include "format/kernel_abi.h"

enum { TBC_SMALL_BUFFER_BYTES = 1 << 30 };
enum { TBC_MAX_VARIANT_STATES = 32, TBC_MAX_VARIANT_CARRIED = 24 };

// With only `target` set this is the generic variant, which is right for every dispatch. There is no padding, so
// memcmp compares two.
typedef struct tbc_variant {
    char target[16];        // "avx512", "avx2", "x86-64", or "sm_75" and later.
    uint16_t group_size[3]; // As asked for by the dispatch; 0 for any.
    // CPU: 4, 8, 16 or 32. The lanes of a SIMD-group form rows of this many threads that follow each other in x.
    // See tbc_kernel_traits for when that is allowed. With 0, lanes may lie anywhere.
    uint8_t lane_row;
    bool whole_width;     // CPU: the width asked for is a multiple of `lane_row`.
    uint16_t max_threads; // CUDA: with any group size, registers are capped for this many threads; 0 for 1,024.
    bool whole_groups;    // No threadgroup is cut short by the grid's edge.
    bool whole_rows;      // CPU: every lane of every SIMD-group is a thread.
    bool indirect;        // CUDA: loops over the threadgroups, whose counts may be at tbc_kernel_block.indirect.
    bool cancellable;     // CUDA: threads stop at a deadline.
    bool checked;         // CPU: instrumented for the checker.
    bool disjoint;        // CUDA: no buffer that the kernel may write overlaps another.
    bool small_buffers;   // CPU: each is shorter than TBC_SMALL_BUFFER_BYTES, so no 32-bit index into it can wrap.
    bool reserved[3];
    // The layout of the texture, or the state of the sampler, that an argument word holds.
    uint32_t state_count;
    struct {
        uint32_t word, value;
    } states[TBC_MAX_VARIANT_STATES];
    // CUDA: the first `size` bytes at the address in an argument word also come with the launch; see cuda_abi.h.
    uint32_t carried_count;
    struct {
        uint16_t word, size;
    } carried[TBC_MAX_VARIANT_CARRIED];
} tbc_variant;

// What a function, with its constants, can tell about how it is run.
typedef struct tbc_kernel_traits {
    // It uses SIMD-group or quad functions or indices, so threads must take lanes in Metal's order: `lane_row` is then
    // allowed only if every threadgroup's width equals it, or it is 32 and groups are one row or a multiple of 32 wide.
    bool sees_lanes;
    // It uses barriers, threadgroup memory or any built-in but the grid's position and size. Without this and
    // `sees_lanes`, a device may cut the grid into threadgroups as it likes.
    bool sees_groups;
    bool has_barriers;
    bool logs;                      // It calls os_log.
    bool stores, discards, derives; // Of a fragment function: to device memory; its fragment; across pixels.
} tbc_kernel_traits;

static inline bool tbc_variant_is_cuda(const tbc_variant *variant)
{
    return variant->target[0] == 's';
}

// Whether code for `offered` is right for every dispatch that would ask for `wanted`, because it differs only in
// assuming less of the buffers, textures and bytes. Targets and time-outs are not compared.
bool tbc_variant_serves(const tbc_variant *offered, const tbc_variant *wanted);

json_t *tbc_variant_to_json(const tbc_variant *variant);
bool tbc_variant_from_json(const json_t *json, tbc_variant *variant);
json_t *tbc_traits_to_json(const tbc_kernel_traits *traits);
bool tbc_traits_from_json(const json_t *json, tbc_kernel_traits *traits);

#endif
