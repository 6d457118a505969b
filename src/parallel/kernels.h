// Which kernel takes each step, and how it is tuned for a kind of device. Every choice is built ahead into the library,
// so what may vary without end is a parameter, not a function constant.
#ifndef TBC_PARALLEL_KERNELS_H
#define TBC_PARALLEL_KERNELS_H

#include "base/text.h"
#include "parallel/parameters.h"
#include "tombac/tombac.h"

#define TBC_KERNEL_FILES(X) X(scan) X(select) X(sort) X(regions) X(bins) X(blur)

typedef enum tbc_kernel_file {
#define X(name) TBC_KERNELS_##name,
    TBC_KERNEL_FILES(X)
#undef X
        TBC_KERNEL_FILE_COUNT,
} tbc_kernel_file;

// The function constants, in the order of tbc_tuning.
typedef struct tbc_tunings {
    uint32_t options, simdgroups, rows, width;
} tbc_tunings;

// There is no padding, so memcmp compares two.
typedef struct tbc_kernel_choice {
    tbc_kernel_file file;
    tbc_tunings tunings;
    char name[51];
    bool indirect; // Its threadgroup counts come from a buffer.
} tbc_kernel_choice;

// Without SIMD-groups, a threadgroup is one thread.
uint32_t tbc_kernel_threads(const tbc_kernel_choice *kernel);
uint32_t tbc_kernel_tile(const tbc_kernel_choice *kernel); // An item for each thread in each row.

// The steps that have one kernel on each kind of device.
typedef enum tbc_plain_step {
    TBC_STEP_EXPAND,
    TBC_STEP_FINISH_APPEND,
    TBC_STEP_BOUND_TILES,
    TBC_STEP_CHOOSE_GROUPS,
    TBC_STEP_FIND_STARTS,
    TBC_STEP_LIST_RUNS,
    TBC_STEP_FIND_INSIDE,
    TBC_PLAIN_STEPS,
} tbc_plain_step;

tbc_kernel_choice tbc_plain_kernel(bool on_gpu, tbc_plain_step step);
tbc_kernel_choice tbc_scan_kernel(bool on_gpu, uint32_t options, uint32_t count);
tbc_kernel_choice tbc_compact_kernel(bool on_gpu, uint32_t options, uint32_t count);
tbc_kernel_choice tbc_count_digits_kernel(bool on_gpu, uint32_t options);
tbc_kernel_choice tbc_move_by_digit_kernel(bool on_gpu, uint32_t options);
tbc_kernel_choice tbc_mark_kernel(bool on_gpu, tbc_scalar shaded, uint32_t layout);
tbc_kernel_choice tbc_find_cells_kernel(bool on_gpu, uint32_t stride);

// What a blur's thread takes at a time: a texel on a GPU, and one channel of a texel on the CPU.
typedef struct tbc_blur_unit {
    tbc_scalar scalar; // TBC_SCALAR_UCHAR, _HALF or _FLOAT.
    uint32_t channels;
} tbc_blur_unit;

uint32_t tbc_blur_near_reach(bool on_gpu, tbc_blur_unit unit, uint32_t halo); // The units that a tile gives across.
tbc_kernel_choice tbc_blur_near_kernel(bool on_gpu, tbc_blur_unit unit, uint32_t radius); // Its `width` may be more.
tbc_kernel_choice tbc_blur_columns_kernel(bool on_gpu, tbc_blur_unit unit, bool to_few_rows);
tbc_kernel_choice tbc_blur_rows_kernel(bool on_gpu, tbc_blur_unit unit);

// Appends each choice that those functions make for the primitives, once.
void tbc_list_kernels(bool on_gpu, tbc_text *choices);

#endif
