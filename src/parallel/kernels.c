#include "parallel/kernels.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "format/kernel_abi.h"
#include "format/pixel_format.h"

uint32_t tbc_kernel_threads(const tbc_kernel_choice *kernel)
{
    return TBC_MAX(kernel->tunings.simdgroups * TBC_SIMD_WIDTH, 1);
}

uint32_t tbc_kernel_tile(const tbc_kernel_choice *kernel)
{
    return tbc_kernel_threads(kernel) * kernel->tunings.rows;
}

static tbc_kernel_choice choice(bool on_gpu, tbc_kernel_file file, const char *name, tbc_tunings tunings)
{
    tbc_kernel_choice kernel = {.file = file, .tunings = tunings};
    kernel.tunings.options |= on_gpu ? TBC_OPTION_GPU : 0;
    memcpy(kernel.name, name, strlen(name));
    return kernel;
}

tbc_kernel_choice tbc_plain_kernel(bool on_gpu, tbc_plain_step step)
{
    enum { SEARCH_ROWS = TBC_SIMD_WIDTH - 1 }; // A lane finds each row's start, and one the end.
    static const struct {
        tbc_kernel_file file;
        const char *name;
        struct {
            uint32_t simdgroups, rows;
        } cpu, gpu;
    } steps[TBC_PLAIN_STEPS] = {
        [TBC_STEP_EXPAND] = {TBC_KERNELS_select, "expand", {1, SEARCH_ROWS}, {8, 8}},
        [TBC_STEP_FINISH_APPEND] = {TBC_KERNELS_select, "finish_append", {0, 0}, {0, 0}},
        [TBC_STEP_BOUND_TILES] = {TBC_KERNELS_regions, "bound_tiles", {1, 0}, {32, 0}},
        [TBC_STEP_CHOOSE_GROUPS] = {TBC_KERNELS_regions, "choose_groups", {0, 0}, {0, 0}},
        [TBC_STEP_FIND_STARTS] = {TBC_KERNELS_bins, "find_starts", {1, SEARCH_ROWS}, {8, 8}},
        [TBC_STEP_LIST_RUNS] = {TBC_KERNELS_bins, "list_runs", {1, 0}, {1, 0}},
        [TBC_STEP_FIND_INSIDE] = {TBC_KERNELS_bins, "find_inside", {1, 0}, {8, 0}},
    };
    const tbc_tunings tunings = {
        .simdgroups = on_gpu ? steps[step].gpu.simdgroups : steps[step].cpu.simdgroups,
        .rows = on_gpu ? steps[step].gpu.rows : steps[step].cpu.rows,
    };
    tbc_kernel_choice kernel = choice(on_gpu, steps[step].file, steps[step].name, tunings);
    kernel.indirect = step == TBC_STEP_FIND_INSIDE;
    return kernel;
}

static uint32_t stream_if_large(uint32_t options, uint32_t count)
{
    return options & TBC_OPTION_OUTPUT && count >= 1 << 23 ? options | TBC_OPTION_STREAM : options;
}

// On a GPU, small tiles put more of it to work on few items, and large ones hide the wait for notes.
tbc_kernel_choice tbc_scan_kernel(bool on_gpu, uint32_t options, uint32_t count)
{
    const uint32_t parked = options & TBC_OPTION_OUTPUT ? TBC_MOST_SCAN_ROWS / 2 : 0;
    const tbc_tunings tunings = !on_gpu            ? (tbc_tunings){stream_if_large(options, count), 1, 1024, 0}
                                : count <= 1 << 20 ? (tbc_tunings){options, 8, 4, 0}
                                                   : (tbc_tunings){options, 4, TBC_MOST_SCAN_ROWS, parked};
    return choice(on_gpu, TBC_KERNELS_scan, on_gpu ? "scan_in_registers" : "scan_in_cache", tunings);
}

tbc_kernel_choice tbc_compact_kernel(bool on_gpu, uint32_t options, uint32_t count)
{
    const tbc_tunings tunings = on_gpu ? (tbc_tunings){options, 8, count <= 1 << 19 ? 4 : TBC_GPU_FLAG_ROWS / 8, 0}
                                       : (tbc_tunings){stream_if_large(options, count), 1, TBC_CPU_FLAG_ROWS, 0};
    return choice(on_gpu, TBC_KERNELS_select, on_gpu ? "compact_in_registers" : "compact_in_cache", tunings);
}

static tbc_tunings sort_tunings(bool on_gpu, uint32_t options)
{
    return on_gpu ? (tbc_tunings){options, TBC_SORT_SIMDGROUPS, TBC_MOST_SORT_ROWS, 0}
                  : (tbc_tunings){.options = options};
}

tbc_kernel_choice tbc_count_digits_kernel(bool on_gpu, uint32_t options)
{
    return choice(on_gpu, TBC_KERNELS_sort, on_gpu ? "count_digits" : "count_in_turn",
                  sort_tunings(on_gpu, options & TBC_OPTION_FLIP));
}

tbc_kernel_choice tbc_move_by_digit_kernel(bool on_gpu, uint32_t options)
{
    return choice(on_gpu, TBC_KERNELS_sort, on_gpu ? "move_through_tile" : "move_in_turn",
                  sort_tunings(on_gpu, options));
}

static const tbc_pixel_format common_masks[] = {TBC_FORMAT_R8_UNORM, TBC_FORMAT_R8_UINT, TBC_FORMAT_RGBA8_UNORM,
                                                TBC_FORMAT_R16_FLOAT, TBC_FORMAT_R32_FLOAT};

tbc_kernel_choice tbc_mark_kernel(bool on_gpu, tbc_scalar shaded, uint32_t layout)
{
    tbc_tunings tunings = {.simdgroups = on_gpu ? 8 : 1};
    for (size_t i = 0; i < TBC_COUNT(common_masks); i++)
        tunings.width = layout == tbc_pixel_format_layout(common_masks[i]) ? layout : tunings.width;
    const char *name = shaded == TBC_SCALAR_FLOAT ? "mark_tiles<float>"
                       : shaded == TBC_SCALAR_INT ? "mark_tiles<int>"
                                                  : "mark_tiles<uint>";
    return choice(on_gpu, TBC_KERNELS_regions, name, tunings);
}

// The CPU loads packed_float3 and float3 as vectors.
tbc_kernel_choice tbc_find_cells_kernel(bool on_gpu, uint32_t stride)
{
    return choice(on_gpu, TBC_KERNELS_bins, "find_cells",
                  (tbc_tunings){.simdgroups = 8, .width = !on_gpu && stride <= 4 ? stride : 0});
}

static const char *name_of(tbc_scalar scalar, uint32_t channels)
{
    static const char *const names[][3] = {
        {"uchar", "uchar2", "uchar4"}, {"half", "half2", "half4"}, {"float", "float2", "float4"}};
    return names[scalar == TBC_SCALAR_UCHAR ? 0 : scalar == TBC_SCALAR_HALF ? 1 : 2][channels / 2];
}

uint32_t tbc_blur_near_reach(bool on_gpu, tbc_blur_unit unit, uint32_t halo)
{
    const uint32_t step = on_gpu ? TBC_BLUR_RUN : TBC_SIMD_WIDTH;
    return (TBC_BLUR_TILE_FLOATS / unit.channels - 2 * halo) / step * step;
}

tbc_kernel_choice tbc_blur_near_kernel(bool on_gpu, tbc_blur_unit unit, uint32_t radius)
{
    const uint32_t width = radius <= 9 ? TBC_MAX(radius | 1, 3) : TBC_BLUR_MOST_RADIUS; // Few sizes, to build few.
    const tbc_tunings tunings = {
        .simdgroups = on_gpu ? 4 : 1, .rows = on_gpu ? tbc_blur_near_reach(true, unit, width) : 0, .width = width};
    tbc_kernel_choice kernel = choice(on_gpu, TBC_KERNELS_blur, "", tunings);
    snprintf(kernel.name, sizeof kernel.name, "blur_near<%s, %s>", name_of(unit.scalar, unit.channels),
             name_of(TBC_SCALAR_FLOAT, unit.channels));
    return kernel;
}

tbc_kernel_choice tbc_blur_columns_kernel(bool on_gpu, tbc_blur_unit unit, bool to_few_rows)
{
    const char *stored = name_of(unit.scalar, unit.channels), *value = name_of(TBC_SCALAR_FLOAT, unit.channels);
    const tbc_tunings tunings = {.simdgroups = 4, .rows = to_few_rows ? TBC_BLUR_DOWN_ROWS : TBC_BLUR_UP_ROWS};
    tbc_kernel_choice kernel = choice(on_gpu, TBC_KERNELS_blur, "", tunings);
    snprintf(kernel.name, sizeof kernel.name, "blur_columns<%s, %s, %s>", to_few_rows ? stored : value,
             to_few_rows ? value : stored, value);
    return kernel;
}

tbc_kernel_choice tbc_blur_rows_kernel(bool on_gpu, tbc_blur_unit unit)
{
    tbc_kernel_choice kernel = choice(on_gpu, TBC_KERNELS_blur, "", (tbc_tunings){.simdgroups = 8});
    snprintf(kernel.name, sizeof kernel.name, "blur_rows<%s>", name_of(TBC_SCALAR_FLOAT, unit.channels));
    return kernel;
}

static void add(tbc_text *choices, tbc_kernel_choice kernel)
{
    for (size_t at = 0; at < choices->size; at += sizeof kernel)
        if (memcmp(choices->data + at, &kernel, sizeof kernel) == 0)
            return;
    tbc_text_append(choices, &kernel, sizeof kernel);
}

static void list_chains(bool on_gpu, uint32_t count, tbc_text *choices)
{
    const uint32_t operations[] = {0, TBC_OPTION_FLOAT, TBC_OPTION_MIN, TBC_OPTION_MIN | TBC_OPTION_FLOAT};
    for (size_t i = 0; i < TBC_COUNT(operations); i++) {
        add(choices, tbc_scan_kernel(on_gpu, operations[i], count));
        add(choices, tbc_scan_kernel(on_gpu, operations[i] | TBC_OPTION_OUTPUT, count));
    }
    add(choices, tbc_scan_kernel(on_gpu, TBC_OPTION_SATURATE | TBC_OPTION_OUTPUT, count));
    const uint32_t selections[] = {0, TBC_OPTION_OUTPUT, TBC_OPTION_BYTE_FLAGS,
                                   TBC_OPTION_BYTE_FLAGS | TBC_OPTION_OUTPUT, TBC_OPTION_TILES};
    for (size_t i = 0; i < TBC_COUNT(selections); i++)
        add(choices, tbc_compact_kernel(on_gpu, selections[i], count));
}

static void list_sorts(bool on_gpu, uint32_t options, tbc_text *choices)
{
    add(choices, tbc_count_digits_kernel(on_gpu, options));
    add(choices, tbc_move_by_digit_kernel(on_gpu, options | TBC_OPTION_OUTPUT));
    for (uint32_t keys = 0; keys <= TBC_OPTION_OUTPUT; keys += TBC_OPTION_OUTPUT) {
        add(choices, tbc_move_by_digit_kernel(on_gpu, options | keys | TBC_OPTION_VALUES));
        add(choices, tbc_move_by_digit_kernel(on_gpu, options | keys | TBC_OPTION_VALUES | TBC_OPTION_NUMBERED));
    }
}

static void list_marks(bool on_gpu, tbc_text *choices)
{
    add(choices, tbc_mark_kernel(on_gpu, TBC_SCALAR_FLOAT, 0));
    add(choices, tbc_mark_kernel(on_gpu, TBC_SCALAR_INT, 0));
    add(choices, tbc_mark_kernel(on_gpu, TBC_SCALAR_UINT, 0));
    for (size_t i = 0; i < TBC_COUNT(common_masks); i++)
        add(choices, tbc_mark_kernel(on_gpu, tbc_pixel_format_get_info(common_masks[i])->shaded,
                                     tbc_pixel_format_layout(common_masks[i])));
}

static void list_blurs(bool on_gpu, tbc_blur_unit unit, tbc_text *choices)
{
    for (uint32_t radius = 1; radius <= TBC_BLUR_MOST_RADIUS; radius++)
        add(choices, tbc_blur_near_kernel(on_gpu, unit, radius));
    add(choices, tbc_blur_columns_kernel(on_gpu, unit, true));
    add(choices, tbc_blur_columns_kernel(on_gpu, unit, false));
    add(choices, tbc_blur_rows_kernel(on_gpu, unit));
}

void tbc_list_kernels(bool on_gpu, tbc_text *choices)
{
    for (int step = 0; step < TBC_PLAIN_STEPS; step++)
        add(choices, tbc_plain_kernel(on_gpu, step));
    for (uint32_t count = 1; count; count *= 2)
        list_chains(on_gpu, count, choices);
    list_marks(on_gpu, choices);
    list_sorts(on_gpu, 0, choices);
    list_sorts(on_gpu, TBC_OPTION_FLIP, choices);
    for (uint32_t stride = 3; stride <= 5; stride++)
        add(choices, tbc_find_cells_kernel(on_gpu, stride));
    const tbc_scalar scalars[] = {TBC_SCALAR_UCHAR, TBC_SCALAR_HALF, TBC_SCALAR_FLOAT};
    for (size_t i = 0; i < TBC_COUNT(scalars); i++)
        for (uint32_t channels = 1; channels <= (on_gpu ? 4 : 1); channels *= 2)
            list_blurs(on_gpu, (tbc_blur_unit){scalars[i], channels}, choices);
}
