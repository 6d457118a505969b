// One call of a primitive: checks its arrays, and records its dispatches in an encoder of its own. After the first
// mistake, everything here does nothing, so callers need not test between steps.
#ifndef TBC_PARALLEL_CALL_H
#define TBC_PARALLEL_CALL_H

#include "base/numbers.h"
#include "parallel/toolbox.h"
#include "runtime/command_buffer.h"
#include "tombac/parallel.h"

// Checked bytes of a buffer. Zeroed when absent.
typedef struct tbc_extent {
    tbc_buffer *buffer;
    size_t offset, length;
} tbc_extent;

// The number of items: `most`, or what `found` holds if that is less.
typedef struct tbc_count {
    uint32_t most;
    tbc_extent found;
} tbc_count;

enum { TBC_CALL_EXTENTS = 8 };

typedef struct tbc_call {
    const char *name;
    tbc_command_buffer *commands;
    tbc_encoder *encoder;
    tbc_toolbox *toolbox;
    bool on_gpu;
    tbc_scratch_slot next_array;
    size_t extent_count;
    struct tbc_named_extent {
        const char *name;
        tbc_extent extent;
        bool written;
    } extents[TBC_CALL_EXTENTS];
} tbc_call;

// `name` is the public function's. Reads its descriptor, if it has one. After a false result there is nothing to end.
bool tbc_call_begin(tbc_call *call, tbc_command_buffer *commands, const char *name, void *desc, size_t size,
                    const void *given, size_t given_size);
void tbc_call_end(tbc_call *call);
bool tbc_call_is_well(const tbc_call *call);

// Each returns whether all is still well.
bool tbc_call_require(tbc_call *call, bool condition, const char *format, ...) TBC_PRINTF(3);
bool tbc_call_hold(tbc_call *call, const char *kind, void *object, const tbc_device *owner);

// The caller's arrays. An input is required if it has items, and an output may be absent.
tbc_extent tbc_call_input(tbc_call *call, const char *name, tbc_buffer_ref place, size_t count, size_t item_size);
tbc_extent tbc_call_output(tbc_call *call, const char *name, tbc_buffer_ref place, size_t count, size_t item_size);
// An output that may be the very same array as `input`.
tbc_extent tbc_call_output_over(tbc_call *call, const char *name, tbc_buffer_ref place, tbc_extent input);

// The first level of a 2-D texture, as rows of bytes. `usage` says whether it is read or written. Zeroed after an
// error.
typedef struct tbc_rows {
    tbc_extent extent;
    uint32_t pitch;
} tbc_rows;
tbc_rows tbc_call_texture(tbc_call *call, const char *name, tbc_texture *texture, uint32_t usage);

tbc_count tbc_call_count(tbc_call *call, size_t count, tbc_buffer_ref count_from);
void tbc_call_check_type(tbc_call *call, tbc_scalar type);

tbc_extent tbc_call_scratch(tbc_call *call, size_t length); // Holds anything at first.
void tbc_call_clear(tbc_call *call, tbc_extent extent);

static inline tbc_item_count tbc_count_for_kernel(tbc_count count)
{
    return (tbc_item_count){count.most, count.found.buffer != NULL};
}

static inline tbc_extent tbc_whole(tbc_buffer *buffer)
{
    return (tbc_extent){buffer, 0, tbc_buffer_length(buffer)};
}

static inline tbc_extent tbc_part_of(tbc_extent extent, size_t offset, size_t length)
{
    return (tbc_extent){extent.buffer, extent.offset + offset, length};
}

static inline uint64_t tbc_extent_address(tbc_extent extent)
{
    return tbc_buffer_gpu_address(extent.buffer) + extent.offset;
}

// The kernel's buffers are the parameters; the count, if given; with a chain its notes, and on the CPU
// its tickets; and `arrays`.
typedef struct tbc_pass {
    tbc_kernel_choice kernel;
    const void *parameters;
    size_t parameter_size;
    const tbc_count *count;
    tbc_chain *chain; // Inside the parameters. Filled in here, with `groups`, from `count` and `tile_size`.
    uint32_t tile_size;
    tbc_extent arrays[5];
    uint32_t threadgroup_lengths[2];
    uint64_t groups[2];  // Across and down; 0 stands for 1.
    tbc_extent indirect; // In their place, for a kernel that is chosen so.
} tbc_pass;

#define TBC_PARAMETERS(object) .parameters = &(object), .parameter_size = sizeof(object)

void tbc_call_run(tbc_call *call, tbc_pass pass);

// For what records into the caller's own encoder: fails its command buffer if `object` is NULL.
bool tbc_can_dispatch(tbc_compute_encoder *encoder, const char *caller, const void *object);

#endif
