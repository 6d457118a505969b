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
    TBC_TUNING_STEP,
    TBC_TUNINGS,
};

enum tbc_option {
    TBC_OPTION_GPU = 1 << 0,
    TBC_OPTION_SIGNED = 1 << 1, // What 32-bit items are, if not unsigned.
    TBC_OPTION_FLOAT = 1 << 2,
    TBC_OPTION_MIN = 1 << 3, // How a scan combines them, if not by a sum.
    TBC_OPTION_MAX = 1 << 4,
    TBC_OPTION_SATURATE = 1 << 5,
    TBC_OPTION_INCLUSIVE = 1 << 6,
    TBC_OPTION_OUTPUT = 1 << 7, // There are scanned values, indices or sorted keys to write.
    TBC_OPTION_BYTE_FLAGS = 1 << 8,
    TBC_OPTION_TILES = 1 << 9,     // Write tiles' corners in place of indices.
    TBC_OPTION_VALUES = 1 << 10,   // Sort values with the keys,
    TBC_OPTION_NUMBERED = 1 << 11, // and they are the items' numbers.
    TBC_OPTION_ZERO_EDGE = 1 << 12,
};

enum {
    TBC_CHAIN_LEVELS = 4,
    TBC_MOST_SCAN_ROWS = 24,
    TBC_MOST_FLAG_ROWS = 1024, // In a tile.
    TBC_SORT_SIMDGROUPS = 8,
    TBC_MOST_SORT_ROWS = 20,
    TBC_DIGIT_BITS = 8,
    TBC_BLUR_MOST_RADIUS = 12, // Of blur_near, whose tile is one run tall.
    TBC_BLUR_RUN = 8,
    TBC_BLUR_TILE_FLOATS = 512,
};

// A pass in which each tile needs the sum of those before it.
typedef struct tbc_chain {
    uint32_t count;
    uint32_t first_notes, later_notes; // The room on level 0, and on each other one.
    uint32_t tag;                      // Marks this pass's notes, so that older ones need no clearing.
} tbc_chain;

typedef struct tbc_scan_parameters {
    tbc_chain chain;
    uint32_t aligned; // To 16 bytes, input and output.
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
} tbc_select_parameters;

typedef struct tbc_mark_parameters {
    tbc_tiling tiling;
    uint32_t channel;
    float threshold;
} tbc_mark_parameters;

typedef struct tbc_sort_parameters {
    uint32_t count, tiles, tile_size, shift, mask;
} tbc_sort_parameters;

typedef struct tbc_cell_grid {
    float low[3], scale;
    uint32_t cells[3], cell_count;
    uint32_t count, stride; // Of the points; the stride counts floats.
} tbc_cell_grid;

typedef struct tbc_volume_parameters {
    tbc_cell_grid grid;
    float centre[3], half_size[3], radius;
    uint32_t first_row[2]; // The least y and z of the cells that it may touch.
    uint32_t limit;        // The length of a run, or the output's capacity.
} tbc_volume_parameters;

// Pitches count bytes. Widths count units, of which a thread takes one: a texel on a GPU, and one channel of a texel on
// the CPU.
typedef struct tbc_blur_parameters {
    uint32_t width, height, source_pitch, destination_pitch;
    uint32_t reach; // Units that a tile gives across, the most taps of a block, or the radius.
    float weights[TBC_BLUR_MOST_RADIUS + 1];
} tbc_blur_parameters;

#endif
