// Scan, compaction, sorting, busy regions, binning and blur. The rules of tombac.h hold, and these:
//
// Recording  A function that takes a command buffer records dispatches into it, between encoders. Nothing returns to
//            the host. The first mistake sticks to the command buffer.
// Counts     `count` is the number of items, at most TBC_MAX_ITEMS. With `count_from` it is the most that there can be,
//            and the number is the uint32_t found there when the work runs, cut to `count`.
// Memory     Items lie at multiples of their size; multiples of 16 are fastest. An output must not overlap anything
//            else in its call, except where that is allowed below.
// Scratch    Each queue keeps the largest that it has needed. docs/sparse-work.md gives the sizes.
#ifndef TOMBAC_PARALLEL_H
#define TOMBAC_PARALLEL_H

#include "tombac.h"

#define TBC_MAX_ITEMS ((size_t)1 << 31)

// A place in a buffer. Without a buffer it is absent, as an array of no items may always be.
typedef struct tbc_buffer_ref {
    tbc_buffer *buffer;
    size_t offset;
} tbc_buffer_ref;

// Frees a queue's scratch memory, once the work that uses it has ended. Safe at any time.
TBC_API void tbc_queue_release_scratch(tbc_queue *queue);

// Scan and reduce

// Integer sums wrap. Float sums are added in an order that is the same on every run on one kind of device.
typedef enum tbc_operator {
    TBC_OPERATOR_SUM = 0,
    TBC_OPERATOR_MIN = 1, // These two skip NaN. Of no items, they give the far end of the type's range.
    TBC_OPERATOR_MAX = 2,
} tbc_operator;

typedef struct tbc_scan_desc {
    tbc_buffer_ref input;
    size_t count;
    tbc_buffer_ref count_from;
    tbc_scalar type; // TBC_SCALAR_UINT, the default, _INT or _FLOAT.
    tbc_operator operation;
    bool inclusive;        // Otherwise output i covers the items before i.
    tbc_buffer_ref output; // `count` values. It may be the input itself. Without it, this is a reduction.
    tbc_buffer_ref total;  // One value, which covers every item. Optional beside `output`.
} tbc_scan_desc;

TBC_API void tbc_scan_sized(tbc_command_buffer *commands, const tbc_scan_desc *desc, size_t desc_size);
static inline void tbc_scan(tbc_command_buffer *commands, const tbc_scan_desc *desc)
{
    tbc_scan_sized(commands, desc, sizeof *desc);
}

// Work sets

// What the device writes about a set of items that it has chosen. This layout never changes.
typedef struct tbc_work_set {
    uint32_t count;      // Items written. It comes first, so the set's place serves as a `count_from`.
    uint32_t wanted;     // Items chosen, up to UINT32_MAX.
    uint32_t overflowed; // 1 if some did not fit, else 0.
    uint32_t reserved;
    uint32_t groups[3]; // For an indirect dispatch: {count / items_per_group, rounded up, 1, 1}.
    // For an indirect draw, indexed or not: {count, 1, 0, 0, 0}, or {vertices_per_item, count, 0, 0, 0}.
    uint32_t draw[5];
} tbc_work_set;

// For compaction and expansion. Both keep the items' order, and cut their output at its capacity.
typedef struct tbc_select_desc {
    tbc_buffer_ref weights; // An unsigned integer for each item.
    size_t weight_size;     // In bytes: 4, the default, or for compaction 1.
    size_t count;
    tbc_buffer_ref count_from;

    // Each output is optional.
    tbc_buffer_ref indices;        // The chosen items' numbers, as uint32_t.
    tbc_buffer_ref records;        // Their records, copied from `source_records`.
    tbc_buffer_ref source_records; // One for each item.
    size_t record_size;            // A multiple of 4. Records need only lie at multiples of 4.
    size_t capacity;               // The most items to write. Default: as many as fit before the buffers' ends.
    // Expansion only: `count` + 1 uint32_t, which say where each item's copies start, and then how many there are. They
    // stop rising at UINT32_MAX.
    tbc_buffer_ref offsets;
    tbc_buffer_ref work_set;    // A tbc_work_set, at a multiple of 4.
    uint32_t items_per_group;   // Default: 1.
    uint32_t vertices_per_item; // Makes each item an instance. Default: each is a vertex.
} tbc_select_desc;

// Keeps the items whose weight is not zero.
TBC_API void tbc_compact_sized(tbc_command_buffer *commands, const tbc_select_desc *desc, size_t desc_size);
static inline void tbc_compact(tbc_command_buffer *commands, const tbc_select_desc *desc)
{
    tbc_compact_sized(commands, desc, sizeof *desc);
}

// Repeats each item as often as its weight says.
TBC_API void tbc_expand_sized(tbc_command_buffer *commands, const tbc_select_desc *desc, size_t desc_size);
static inline void tbc_expand(tbc_command_buffer *commands, const tbc_select_desc *desc)
{
    tbc_expand_sized(commands, desc, sizeof *desc);
}

typedef struct tbc_append_desc {
    tbc_buffer_ref counter; // A uint32_t.
    size_t capacity;        // What the kernels were given. Default: no limit.
    tbc_buffer_ref work_set;
    uint32_t items_per_group, vertices_per_item; // As in tbc_select_desc.
} tbc_append_desc;

// Describes what kernels have appended through the Metal header <tombac/append.h>, and zeroes their counter.
TBC_API void tbc_finish_append_sized(tbc_command_buffer *commands, const tbc_append_desc *desc, size_t desc_size);
static inline void tbc_finish_append(tbc_command_buffer *commands, const tbc_append_desc *desc)
{
    tbc_finish_append_sized(commands, desc, sizeof *desc);
}

// Sorting

typedef struct tbc_sort_desc {
    tbc_buffer_ref keys;
    tbc_buffer_ref values; // 4 bytes each. Default: the items' numbers.
    size_t count;
    tbc_buffer_ref count_from;
    // TBC_SCALAR_UINT, the default, _INT or _FLOAT. -0 comes before 0; NaN lies at the end of its sign.
    tbc_scalar type;
    uint32_t key_bits; // Compare only this many low bits of TBC_SCALAR_UINT keys, which is faster. Default: 32.
    // One of these may be absent. Each may be its own input.
    tbc_buffer_ref sorted_keys, sorted_values;
} tbc_sort_desc;

// A radix sort, ascending. Items with equal keys keep their order.
TBC_API void tbc_sort_sized(tbc_command_buffer *commands, const tbc_sort_desc *desc, size_t desc_size);
static inline void tbc_sort(tbc_command_buffer *commands, const tbc_sort_desc *desc)
{
    tbc_sort_sized(commands, desc, sizeof *desc);
}

// Volumes

// The points within `radius` of a box, surface included. A sphere has no `half_size`, and a plain box no `radius`.
typedef struct tbc_volume {
    float centre[3];
    float half_size[3];
    float radius;
} tbc_volume;

// Runs the encoder's pipeline on the whole threadgroups of `grid` that lie in the box around a volume. Thread (x, y, z)
// stands for the cube from there to (x + 1, y + 1, z + 1). Binds the box's origin, a uint3, as buffer `index`: the
// kernel adds it to its position. No thread lies outside `grid`.
TBC_API void tbc_compute_encoder_dispatch_around(tbc_compute_encoder *encoder, tbc_volume volume, tbc_size grid,
                                                 tbc_size group_size, uint32_t index);

// Regions: an image cut into tiles, of which some are busy. Like a buffer, it may be used from any thread, and it holds
// the results of the last work that ran on it.

typedef struct tbc_regions tbc_regions;

typedef struct tbc_regions_desc {
    size_t width, height;           // Of the image. Required.
    size_t tile_width, tile_height; // Default: 128.
    // Of the threadgroups that cover a tile, which they must divide. Default: what suits the device.
    size_t group_width, group_height;
    uint32_t vertices_per_tile; // For the work set's draw. Default: 6.
    const char *label;
} tbc_regions_desc;

// Owned by the regions, with defaults filled in; later releases may append fields.
typedef struct tbc_regions_info {
    size_t width, height, tile_width, tile_height, group_width, group_height;
    size_t columns, rows;
    tbc_buffer *flags;    // A uint32_t for each tile, row by row, and not zero if it is busy. At first, none is.
    tbc_buffer *tiles;    // The top left texel of each selected tile, as a uint2, in order.
    tbc_buffer *work_set; // A tbc_work_set. Its groups are those of tbc_regions_dispatch, and it draws instances.
} tbc_regions_info;

TBC_API tbc_regions *tbc_regions_create_sized(tbc_device *device, const tbc_regions_desc *desc, size_t desc_size,
                                              tbc_error **err);
static inline tbc_regions *tbc_regions_create(tbc_device *device, const tbc_regions_desc *desc, tbc_error **err)
{
    return tbc_regions_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_regions *tbc_regions_retain(tbc_regions *regions);
TBC_API void tbc_regions_release(tbc_regions *regions);
TBC_API const tbc_regions_info *tbc_regions_get_info(const tbc_regions *regions);

// Sets every flag: to 1 where some texel of `mask` has its `channel` (0 is red) above `threshold`, else to 0. The mask
// is a 2-D texture of any size, stretched over the image. Your own kernel may write the flags instead.
TBC_API void tbc_regions_mark(tbc_command_buffer *commands, tbc_regions *regions, tbc_texture *mask, uint32_t channel,
                              float threshold);

// The first lists the busy tiles. The second runs the encoder's pipeline on the listed ones, with the list bound as
// buffer `index`. The kernel's texel is `tiles[position.y] + position.xz`; edge tiles may reach past the image.
TBC_API void tbc_regions_select(tbc_command_buffer *commands, tbc_regions *regions);
TBC_API void tbc_regions_dispatch(tbc_compute_encoder *encoder, tbc_regions *regions, uint32_t index);

// The same for one box around all busy tiles. Its origin is bound, and the texel is `origin.xy + position.xy`, as with
// tbc_compute_encoder_dispatch_around.
TBC_API void tbc_regions_select_box(tbc_command_buffer *commands, tbc_regions *regions);
TBC_API void tbc_regions_dispatch_box(tbc_compute_encoder *encoder, tbc_regions *regions, uint32_t index);

// Bins: points sorted into a grid of cubes. One thread at a time may record work on them.

typedef struct tbc_bins tbc_bins;

#define TBC_MAX_CELLS ((size_t)1 << 28)

typedef struct tbc_bins_desc {
    size_t capacity; // The most points.
    // The grid's corners. A point outside goes to the nearest cell, where it is still found.
    float low[3], high[3];
    float cell_size;     // Required.
    uint32_t group_size; // Threads in each threadgroup of tbc_bins_dispatch. Default: 256.
    const char *label;
} tbc_bins_desc;

// Owned by the bins; later releases may append fields.
typedef struct tbc_bins_info {
    tbc_size cells;    // They are numbered with x fastest. Points with a NaN go to one more, which no volume touches.
    size_t cell_count; // Without that one.
    uint32_t group_size;
    tbc_buffer *order;  // The points' numbers, as uint32_t, by cell and then rising.
    tbc_buffer *starts; // Cell c has the entries of `order` from starts[c] up to starts[c + 1].
} tbc_bins_info;

TBC_API tbc_bins *tbc_bins_create_sized(tbc_device *device, const tbc_bins_desc *desc, size_t desc_size,
                                        tbc_error **err);
static inline tbc_bins *tbc_bins_create(tbc_device *device, const tbc_bins_desc *desc, tbc_error **err)
{
    return tbc_bins_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_bins *tbc_bins_retain(tbc_bins *bins);
TBC_API void tbc_bins_release(tbc_bins *bins);
TBC_API const tbc_bins_info *tbc_bins_get_info(const tbc_bins *bins);

typedef struct tbc_points_desc {
    tbc_buffer_ref positions; // Three floats each.
    size_t stride;            // A multiple of 4. Default: 12, as packed_float3. A float3 takes 16.
    size_t count;
    tbc_buffer_ref count_from;
} tbc_points_desc;

// Replaces the bins' points. They keep the positions' buffer, for tbc_bins_find.
TBC_API void tbc_bins_fill_sized(tbc_command_buffer *commands, tbc_bins *bins, const tbc_points_desc *desc,
                                 size_t desc_size);
static inline void tbc_bins_fill(tbc_command_buffer *commands, tbc_bins *bins, const tbc_points_desc *desc)
{
    tbc_bins_fill_sized(commands, bins, desc, sizeof *desc);
}

// The first lists the points of the cells that a volume touches, as runs of `order`. The second runs the encoder's
// pipeline with a threadgroup for each run, binding the runs (uint2) as buffer `index` and `order` as the next. A
// thread takes entry `runs[group].x + thread_in_group`, if that is below `runs[group].y`.
TBC_API void tbc_bins_select(tbc_command_buffer *commands, tbc_bins *bins, tbc_volume volume);
TBC_API void tbc_bins_dispatch(tbc_compute_encoder *encoder, tbc_bins *bins, uint32_t index);

typedef struct tbc_find_desc {
    tbc_volume volume;
    // As in tbc_select_desc.
    tbc_buffer_ref indices;
    size_t capacity;
    tbc_buffer_ref work_set;
    uint32_t items_per_group, vertices_per_item;
} tbc_find_desc;

// Selects a volume, and lists the points inside it, in any order.
TBC_API void tbc_bins_find_sized(tbc_command_buffer *commands, tbc_bins *bins, const tbc_find_desc *desc,
                                 size_t desc_size);
static inline void tbc_bins_find(tbc_command_buffer *commands, tbc_bins *bins, const tbc_find_desc *desc)
{
    tbc_bins_find_sized(commands, bins, desc, sizeof *desc);
}

// Blur

typedef enum tbc_edge {
    TBC_EDGE_CLAMP = 0, // Outside the image lies its nearest texel.
    TBC_EDGE_ZERO = 1,
} tbc_edge;

typedef struct tbc_blur_desc {
    // 2-D, of one size and format: one, two or four channels of 8-bit unorm, half or float, and not sRGB. Only level 0
    // is used.
    tbc_texture *source, *destination;
    double sigma; // In texels: finite, and not negative. 0 copies.
    tbc_edge edge;
} tbc_blur_desc;

// 8-bit results are within one step of exact. The time hardly depends on sigma.
TBC_API void tbc_gaussian_blur_sized(tbc_command_buffer *commands, const tbc_blur_desc *desc, size_t desc_size);
static inline void tbc_gaussian_blur(tbc_command_buffer *commands, const tbc_blur_desc *desc)
{
    tbc_gaussian_blur_sized(commands, desc, sizeof *desc);
}

#endif
