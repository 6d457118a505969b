// What the host tells the kernels. Valid as both C and Metal.
#ifndef TBC_PARALLEL_PARAMETERS_H
#define TBC_PARALLEL_PARAMETERS_H

#ifndef __METAL_VERSION__
#include <stdint.h>
#endif

// The function constants, all uint. common.metal says what they mean.
enum tbc_tuning {
    TBC_TUNING_OPTIONS,
    TBC_TUNING_SIMDGROUPS,
    TBC_TUNING_ROWS,
    TBC_TUNING_WIDTH,
    TBC_TUNINGS,
};

enum tbc_option {
    TBC_OPTION_GPU = 1 << 0,
    TBC_OPTION_FLOAT = 1 << 1, // A scan's items are floats, not integers.
    TBC_OPTION_MIN = 1 << 2,   // How it combines them, if not by a sum.
    TBC_OPTION_SATURATE = 1 << 3,
    TBC_OPTION_FLIP = 1 << 4,   // Keys are sorted with some of their bits flipped.
    TBC_OPTION_OUTPUT = 1 << 5, // Write scanned values, or sorted keys, or indices and no records.
    TBC_OPTION_BYTE_FLAGS = 1 << 6,
    TBC_OPTION_TILES = 1 << 7,    // Write tiles' corners in place of indices.
    TBC_OPTION_VALUES = 1 << 8,   // Sort values with the keys,
    TBC_OPTION_NUMBERED = 1 << 9, // and they are the items' numbers.
    TBC_OPTION_STREAM = 1 << 10,  // The output would only flush the CPU's caches, so it goes past them.
};

enum {
    TBC_CHAIN_LEVELS = 4,
    TBC_MOST_SCAN_ROWS = 24,
    TBC_CPU_FLAG_ROWS = 1024, // The most in a tile.
    TBC_GPU_FLAG_ROWS = 256,
    TBC_MARKED_ACROSS = 1 << 16, // Tiles in each row of the grid of mark_tiles, whatever the image has.
    TBC_SORT_SIMDGROUPS = 8,
    TBC_MOST_SORT_ROWS = 20,
    TBC_DIGIT_BITS = 8,
    TBC_BLUR_MOST_RADIUS = 12, // Of blur_near, whose tile is one run tall.
    TBC_BLUR_RUN = 8,
    TBC_BLUR_TILE_FLOATS = 512,
    TBC_BLUR_DOWN_ROWS = 4, // That a thread of blur_columns makes, on the way to the few rows and back.
    TBC_BLUR_UP_ROWS = 8,
};

// The number of items is `most`, or with `is_found` what the kernel's second buffer holds, if that is less.
typedef struct tbc_item_count {
    uint32_t most, is_found;
} tbc_item_count;

// A pass in which each tile needs the sum of those before it.
typedef struct tbc_chain {
    tbc_item_count count;
    uint32_t first_notes, later_notes; // The room on level 0, and on each other one.
    uint32_t tag;                      // Marks this pass's notes, so that older ones need no clearing.
} tbc_chain;

typedef struct tbc_scan_parameters {
    tbc_chain chain;
    uint32_t aligned; // To 16 bytes, input and output.
    uint32_t inclusive;
    uint32_t flip; // With TBC_OPTION_MIN, the bits that make the wanted order that of unsigned numbers or floats.
} tbc_scan_parameters;

typedef struct tbc_work_parameters {
    uint32_t capacity, items_per_group, vertices_per_item;
    uint32_t tile_groups[2]; // With TBC_OPTION_TILES, across and down.
} tbc_work_parameters;

typedef struct tbc_tiling {
    uint32_t width, height, tile_width, tile_height, columns, rows;
} tbc_tiling;

typedef struct tbc_select_parameters {
    tbc_chain chain;
    tbc_work_parameters work;
    tbc_tiling tiling;
    uint32_t has_indices, record_words;
} tbc_select_parameters;

typedef struct tbc_mark_parameters {
    tbc_tiling tiling;
    uint32_t mask_width, mask_height, mask_pitch, layout, channel;
    float threshold;
} tbc_mark_parameters;

typedef struct tbc_sort_parameters {
    tbc_item_count count;
    uint32_t tiles, tile_size, shift, mask;
    uint32_t negative_flip; // With TBC_OPTION_FLIP, the bits flipped in negative keys, besides every key's sign.
} tbc_sort_parameters;

typedef struct tbc_cell_grid {
    float low[3], scale;
    uint32_t cells[3], cell_count;
    tbc_item_count count; // Of the points.
    uint32_t stride;      // In floats.
} tbc_cell_grid;

typedef struct tbc_volume_parameters {
    tbc_cell_grid grid;
    float centre[3], half_size[3], radius;
    uint32_t first_row[2], rows[2]; // Of the cells that it may touch, in y and z.
    uint32_t limit;                 // The length of a run, or the output's capacity.
} tbc_volume_parameters;

// Pitches count bytes. Widths count units, of which a thread takes one: a texel on a GPU, and one channel of a texel on
// the CPU.
typedef struct tbc_blur_parameters {
    uint32_t width, height, source_pitch, destination_pitch;
    uint32_t stride; // Units from one texel to the next.
    uint32_t zero_edge;
    uint32_t reach; // Units that a tile gives across, the most taps of a block, or the radius.
    float weights[TBC_BLUR_MOST_RADIUS + 1];
} tbc_blur_parameters;

#endif
