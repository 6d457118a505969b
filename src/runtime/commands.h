// Recorded commands, as a back end receives them. Running them one after another is always right. Everything that
// they refer to lives until the batch has finished.
#ifndef TBC_RUNTIME_COMMANDS_H
#define TBC_RUNTIME_COMMANDS_H

#include "runtime/objects.h"

// The rasteriser's own buffers follow those of the function inside it.
enum { TBC_ALL_BUFFER_SLOTS = TBC_BUFFER_SLOTS + 16 };

typedef struct tbc_copy_side {
    uint64_t address;
    size_t row_bytes, slice_bytes; // Pitches. `slice_bytes` need not be a multiple of `row_bytes`.
    bool host;                     // `address` is a host pointer. In a batch, it is that of a managed buffer.
    bool shared;                   // It lies in a shared buffer.
} tbc_copy_side;

// `slices` times `rows` runs of `bytes`, none of them 0. Runs that follow each other on both sides are already merged.
typedef struct tbc_copy {
    tbc_copy_side source, destination;
    size_t bytes, rows, slices;
} tbc_copy;

// Only the destination of `area` counts.
typedef struct tbc_fill {
    tbc_copy area;
    uint8_t value;
} tbc_fill;

typedef struct tbc_dispatch {
    tbc_compute_pipeline *pipeline;
    const tbc_code *code;
    // Only tbc_dispatch_block_size bytes exist. Its grid is not empty, unless `indirect` is set. The back end sets
    // `context`, calls tbc_dispatch_place_bytes, and may change the block as it likes: a command runs once.
    tbc_kernel_block *block;
    uint32_t bound_threadgroup_bytes; // Beyond the reflection's `threadgroup_bytes`.
    bool cancellable;                 // Its command buffer has a time-out.
    uint8_t inline_count;
    uint16_t inline_words[TBC_ALL_BUFFER_SLOTS]; // The words that hold an offset into tbc_batch.bytes, not an address.
} tbc_dispatch;

typedef enum tbc_command_kind {
    TBC_COMMAND_DISPATCH,
    TBC_COMMAND_COPY,
    TBC_COMMAND_FILL,
} tbc_command_kind;

typedef struct tbc_command {
    struct tbc_command *next;
    tbc_command_kind kind;
    bool concurrent;   // It need not wait for the command before it.
    tbc_timing timing; // In a timed batch, the back end sets `start` and `end`.
    union {
        tbc_dispatch dispatch;
        tbc_copy copy;
        tbc_fill fill;
    };
} tbc_command;

// The commands of one command buffer between two of its event operations. Never empty.
typedef struct tbc_batch {
    tbc_command *commands;
    size_t command_count;
    const char *bytes; // What set_bytes gave. Offsets into it are multiples of 64, and so is its address.
    size_t byte_count;
    uint64_t log;                 // For tbc_kernel_context.
    const atomic_bool *cancelled; // Any thread may set it.
    bool timed;
    double timeout;    // Seconds from its start; 0 for none.
    double start, end; // The back end sets them, on the clock of tbc_now.
    void *state;       // The back end's, from `submit` to `finish`.
} tbc_batch;

// For an address that the host can reach.
static inline void *tbc_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): kernels take addresses as numbers.
}

static inline uint64_t tbc_copy_run_address(const tbc_copy *copy, const tbc_copy_side *side, size_t run)
{
    return side->address + run / copy->rows * side->slice_bytes + run % copy->rows * side->row_bytes;
}

static inline size_t tbc_dispatch_block_size(const tbc_dispatch *dispatch)
{
    return offsetof(tbc_kernel_block, words) + dispatch->pipeline->word_count * sizeof(uint64_t);
}

// Call once, with the address at which kernels will find tbc_batch.bytes.
static inline void tbc_dispatch_place_bytes(tbc_dispatch *dispatch, uint64_t address)
{
    for (unsigned i = 0; i < dispatch->inline_count; i++)
        dispatch->block->words[dispatch->inline_words[i]] += address;
}

#endif
