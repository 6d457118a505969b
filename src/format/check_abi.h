// What checked kernels and the checker agree on. Private, like kernel_abi.h.
//
// A checked kernel touches no memory of the user's by itself. At each *site* a SIMD-group puts its lanes' operands in
// tbc_check_lanes and calls the hook, which checks, does the access and leaves the results there.
//
// The "code" of a checked variant is a bundle. Its part "code" is the shared object, and its JSON is the plan:
//   "places"    [{"file", "line", "column", "function", "text", "caller": the index of a place, if it was inlined}]
//   "objects"   [{"kind": a tbc_object_kind, "name", "size", "element": the size of one, or 0}]
//   "sites"     [{"kind": a tbc_site_kind, "place", "detail", "alignment", "fields": [[offset, size, flags]],
//                 "name": that of a variable, "tag"}]
// Some loads are never called, and count as made when the dispatch starts. The first site, which stands at the kernel's
// name, reads an indirect dispatch's counts. One with a "tag" reads that `constant` reference at the offset "detail".
#ifndef TBC_FORMAT_CHECK_ABI_H
#define TBC_FORMAT_CHECK_ABI_H

#include "format/kernel_abi.h"

enum { TBC_CHECK_FIELDS = 16, TBC_CHECK_SITES = 0xFFFE };

typedef enum tbc_site_kind {
    TBC_SITE_LOAD,
    TBC_SITE_STORE,
    TBC_SITE_ATOMIC_LOAD, // For atomics the hook replaces each address with a real one, and the kernel goes on.
    TBC_SITE_ATOMIC_PEEK, // A load that expects others to be at work: a loop repeats it, or an update follows.
    TBC_SITE_ATOMIC_STORE,
    TBC_SITE_ATOMIC_UPDATE,
    TBC_SITE_ATOMIC_EXCHANGE,
    TBC_SITE_BARRIER, // "detail" holds the mem_flags of these three.
    TBC_SITE_SIMD_BARRIER,
    TBC_SITE_FENCE,
    TBC_SITE_JOIN, // Paths meet, of which some had a barrier. "detail" numbers these sites.
    TBC_SITE_SIMD_JOIN,
    TBC_SITE_TABLE,   // The address is the real one of the object "detail".
    TBC_SITE_DECLARE, // The private object "detail" comes into being, with no value.
    // These are called for just the lanes at fault.
    TBC_SITE_TEXEL,     // Outside the texture whose record is the address. Values: x, y, z, level. "detail": it writes.
    TBC_SITE_BRANCH,    // On a value whose shadow is address_shadow.
    TBC_SITE_FAST_MATH, // Values: the operands. "detail" is a tbc_fast_function.
    // These are never called. Shadows name them as origins.
    TBC_SITE_VARIABLE,
    TBC_SITE_SHUFFLE,
    TBC_SITE_OVERFLOW,
} tbc_site_kind;

// For a load, store or atomic, "detail" says whether address_shadow is filled in.
enum { TBC_ALL_MEMORY_FLAGS = 7, TBC_FENCE_SPANS_DEVICE = 1 << 8 };

typedef enum tbc_field_flags {
    TBC_FIELD_POINTER = 1,
    TBC_FIELD_IDLE = 2,   // A load whose value is discarded, or a store of padding.
    TBC_FIELD_SHADOW = 4, // Its shadow travels too. Without this, what is stored is clean.
    TBC_FIELD_STATE = 8,  // The first word of a texture's or a sampler's record, with which each use of one starts.
} tbc_field_flags;

typedef enum tbc_object_kind {
    TBC_OBJECT_PRIVATE,
    TBC_OBJECT_THREADGROUP,
    TBC_OBJECT_TABLE,
    TBC_OBJECT_BUFFER, // The rest are never in a plan.
    TBC_OBJECT_TEXTURE,
    TBC_OBJECT_RECORD,
} tbc_object_kind;

//    function   where Metal's fast form is undefined
#define TBC_FAST_FUNCTIONS(X)                                                                                          \
    X(tanh, "gives NaN above about 44")                                                                                \
    X(log, "is undefined unless its argument is positive")                                                             \
    X(log2, "is undefined unless its argument is positive")                                                            \
    X(log10, "is undefined unless its argument is positive")                                                           \
    X(pow, "is undefined for a negative base, and for 0 to the power of 0")                                            \
    X(powr, "is undefined for a negative base, and for 0 to the power of 0")                                           \
    X(atan2, "is undefined when either argument is 0")

typedef enum tbc_fast_function {
#define X(name, rule) TBC_FAST_##name,
    TBC_FAST_FUNCTIONS(X)
#undef X
} tbc_fast_function;

// A value's shadow is 0 when it is sound. Otherwise it has a bit for each unsound byte, the site where that began, and
// whether the fault is an unset value rather than an overflow. The greater of two shadows is the graver.
enum { TBC_SHADOW_BYTES = 0xFF, TBC_SHADOW_SITE_SHIFT = 8, TBC_SHADOW_UNSET = 1 << 30 };

// A pointer's top bits name the object that it came from: 0 for unknown, or one more than an argument's word, or a
// plan's object. Below them is a real address in a buffer, and a made-up one in anything else.
enum { TBC_TAG_SHIFT = 48, TBC_FIRST_PLAN_TAG = TBC_MAX_ARGUMENT_WORDS + 1, TBC_TAGS = 1 << 16 };
#define TBC_ADDRESS_BITS ((UINT64_C(1) << TBC_TAG_SHIFT) - 1)

// No address has this bit. It is added to a pointer whose index lies outside a struct's member array.
#define TBC_OUTSIDE_MEMBER (UINT64_C(1) << 47)

static inline uint64_t tbc_made_up_address(uint64_t tag)
{
    return (UINT64_C(1) << 44) + (tag << 24);
}

typedef union tbc_lane_values {
    uint8_t bytes[TBC_SIMD_WIDTH];
    uint16_t shorts[TBC_SIMD_WIDTH];
    uint32_t words[TBC_SIMD_WIDTH];
    uint64_t longs[TBC_SIMD_WIDTH];
} tbc_lane_values;

// What tbc_kernel_context.checker points to.
typedef struct tbc_check_lanes {
    _Alignas(64) uint64_t address[TBC_SIMD_WIDTH];
    uint32_t address_shadow[TBC_SIMD_WIDTH];
    tbc_lane_values values[TBC_CHECK_FIELDS];
    uint32_t shadows[TBC_CHECK_FIELDS][TBC_SIMD_WIDTH];
    void (*hook)(struct tbc_check_lanes *lanes, uint32_t site, uint32_t mask, uint32_t simdgroup);
} tbc_check_lanes;

#endif
