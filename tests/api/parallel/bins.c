#include "arrays.h"

// Every coordinate is a multiple of 1/16, so that float arithmetic is exact, and many points lie on borders.
static const tbc_bins_desc grid = {.capacity = 40000, .low = {-4, 0, 1}, .high = {4, 6, 3.5F}, .cell_size = 0.5F};
enum { CELLS_X = 16, CELLS_Y = 12, CELLS_Z = 5, CELLS = CELLS_X * CELLS_Y * CELLS_Z };

static float random_coordinate(void)
{
    return (float)(random_word() % 200) / 16 - 5;
}

static array random_points(size_t count, size_t stride)
{
    const float odd[] = {NAN, INFINITY, -INFINITY, 1e30F};
    const array points = new_array(count * stride + 1);
    for (size_t i = 0; i < points.count; i++)
        points.words[i] = bits_of(random_word() % 100 ? random_coordinate() : odd[random_word() % COUNT_OF(odd)]);
    upload(points);
    return points;
}

static uint32_t cell_of(const uint32_t *point)
{
    const int cells[] = {CELLS_X, CELLS_Y, CELLS_Z};
    uint32_t cell = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const double at = (float_of(point[axis]) - grid.low[axis]) / grid.cell_size;
        if (isnan(at))
            return CELLS;
        cell = cell * cells[axis] + (uint32_t)fmin(fmax(at, 0), cells[axis] - 1);
    }
    return cell;
}

static array contents_of(tbc_buffer *buffer)
{
    const array a = {buffer, host_memory(tbc_buffer_length(buffer)), tbc_buffer_length(buffer) / sizeof(uint32_t)};
    download(a);
    return a;
}

static void check_cells(const tbc_bins_info *info, array points, size_t count, size_t stride)
{
    const array order = contents_of(info->order), starts = contents_of(info->starts);
    assert_true(starts.words[0] == 0 && starts.words[CELLS + 1] == count);
    for (uint32_t cell = 0; cell <= CELLS; cell++)
        for (uint32_t i = starts.words[cell]; i < starts.words[cell + 1]; i++) {
            assert_true(order.words[i] < count && (i == starts.words[cell] || order.words[i - 1] < order.words[i]));
            assert_int_equal(cell_of(points.words + order.words[i] * stride), cell);
        }
}

static bool is_inside(const uint32_t *point, const tbc_volume *volume)
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double outside = fabs((double)float_of(point[axis]) - volume->centre[axis]) - volume->half_size[axis];
        square += outside < 0 ? 0 : outside * outside;
    }
    return square <= (double)volume->radius * volume->radius;
}

static void check_volume(tbc_bins *bins, array points, size_t count, size_t stride, tbc_volume volume)
{
    const array indices = new_array(count + 1), set = new_array(12);
    tbc_command_buffer *commands = new_commands();
    tbc_bins_find(commands, bins, &(tbc_find_desc){volume, .indices = AT(indices, 0), .work_set = AT(set, 0)});
    finish(commands);
    bool *unseen = host_memory(count);
    uint32_t inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += unseen[i] = is_inside(points.words + i * stride, &volume);
    assert_work_set(set, inside, inside, 1);
    download(indices);
    for (const uint32_t *index = indices.words; index < indices.words + inside; unseen[*index++] = false)
        assert_true(*index < count && unseen[*index]);
}

TEST(parallel_bins_sort_points_and_find_those_in_a_volume)
{
    tbc_bins *bins = KEEP(tbc_bins, tbc_bins_create(device, &grid, &error));
    const tbc_bins_info *info = tbc_bins_get_info(bins);
    assert_true(info->cells.width == CELLS_X && info->cells.height == CELLS_Y && info->cell_count == CELLS);
    const size_t counts[] = {grid.capacity, 0, 1, 4097, 300}, strides[] = {3, 3, 3, 4, 11};
    for (size_t trial = 0; trial < COUNT_OF(counts); trial++) {
        seed(trial);
        const size_t count = counts[trial], stride = strides[trial];
        const array points = random_points(count, stride);
        tbc_command_buffer *commands = new_commands();
        tbc_bins_fill(commands, bins,
                      &(tbc_points_desc){AT(points, 0), .stride = stride * sizeof(float), .count = count});
        finish(commands);
        check_cells(info, points, count, stride);
        for (int i = 0; i < 12; i++) {
            const float size = (float)(random_word() % 64) / 16, half = i % 3 ? size : 0;
            check_volume(bins, points, count, stride,
                         (tbc_volume){{random_coordinate(), random_coordinate(), random_coordinate()},
                                      {half, half / 2, half},
                                      i % 3 == 1 ? 0 : size});
        }
        check_volume(bins, points, count, stride, (tbc_volume){.radius = 1e25F});
        check_volume(bins, points, count, stride, (tbc_volume){.radius = 3e38F});
        check_volume(bins, points, count, stride, (tbc_volume){.centre = {1e30F}, .radius = 3});
    }
}

TEST(parallel_bins_take_2_to_the_28_points)
{
    const size_t count = huge_size();
    const array points = new_array(3 * count);
    for (size_t i = 0; i < points.count; i++)
        points.words[i] = bits_of(i % 3 ? 0.5F : (float)(i / 3 % 256) + 0.5F);
    upload(points);
    const tbc_bins_desc desc = {.capacity = count, .high = {256, 1, 1}, .cell_size = 1};
    tbc_bins *bins = KEEP(tbc_bins, tbc_bins_create(device, &desc, &error));
    const array set = new_array(12), order = {tbc_bins_get_info(bins)->order, points.words, count};
    tbc_command_buffer *commands = new_commands();
    tbc_bins_fill(commands, bins, &(tbc_points_desc){AT(points, 0), .count = count});
    tbc_bins_find(commands, bins, &(tbc_find_desc){{.centre = {255, 0.5F, 0.5F}, .radius = 1}, .work_set = AT(set, 0)});
    finish(commands);
    tbc_queue_release_scratch(queue);
    download(order), download(set);
    assert_int_equal(set.words[1], count / 128);
    for (size_t i = 0; i < count; i++)
        if (order.words[i] != i % (count / 256) * 256 + i / (count / 256))
            fail_msg("entry %zu is wrong", i);
}

TEST(sparse_bins_dispatch_only_the_cells_that_a_sphere_touches)
{
    // The device counts five points. The second is in a touched cell, and the third only in the box around the sphere.
    const float points[][3] = {{0, 3, 2}, {0.9F, 3.4F, 2.4F}, {0.9F, 3.9F, 2.9F}, {3, 3, 2}, {NAN, 3, 2}, {0, 3, 2}};
    tbc_bins *bins = KEEP(tbc_bins, tbc_bins_create(device, &grid, &error));
    const array visits = new_array(6);
    tbc_command_buffer *commands = new_commands();
    tbc_bins_fill(commands, bins,
                  &(tbc_points_desc){{buffer_of(sizeof points, points), 0},
                                     .count = 6,
                                     .count_from = {buffer_of(4, (uint32_t[]){5}), 0}});
    tbc_bins_select(commands, bins, (tbc_volume){.centre = {0, 3, 2}, .radius = 0.75F});
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    static const char source[] =
        METAL(kernel void visit(device uint *visits, const device uint2 *runs, const device uint *order,
                                uint group [[threadgroup_position_in_grid]], uint i [[thread_index_in_threadgroup]]) {
            if (runs[group].x + i < runs[group].y)
                visits[order[runs[group].x + i]]++;
        });
    tbc_compute_encoder_set_pipeline(encoder, pipeline_of(source, "visit"));
    tbc_compute_encoder_set_buffer(encoder, visits.buffer, 0, 0);
    tbc_bins_dispatch(encoder, bins, 1);
    OK(run_compute(encoder));
    download(visits);
    for (size_t i = 0; i < visits.count; i++)
        assert_int_equal(visits.words[i] - UNTOUCHED, i < 2);
}

TEST(parallel_bins_cut_what_they_find_at_the_capacity)
{
    tbc_bins *bins = KEEP(tbc_bins, tbc_bins_create(device, &grid, &error));
    const array indices = new_array(4), set = new_array(12);
    tbc_command_buffer *commands = new_commands();
    tbc_bins_fill(commands, bins, &(tbc_points_desc){{buffer_of(1200, NULL), 0}, .count = 100});
    tbc_bins_find(commands, bins, &(tbc_find_desc){.indices = AT(indices, 0), .capacity = 3, .work_set = AT(set, 0)});
    finish(commands);
    assert_work_set(set, 3, 100, 1);
    download(indices);
    assert_true(indices.words[2] < 100 && indices.words[3] == UNTOUCHED);
}

TEST(parallel_bins_refuse_bad_grids)
{
    FAILS(tbc_bins_create(device, &(tbc_bins_desc){0}, &error), TBC_ERROR_INVALID_ARGUMENT, "cell size is 0");
    FAILS(tbc_bins_create(device, &(tbc_bins_desc){.low = {NAN}, .cell_size = 1}, &error), TBC_ERROR_INVALID_ARGUMENT,
          "finite");
    FAILS(tbc_bins_create(device, &(tbc_bins_desc){.high = {1, 1, 1}, .cell_size = 1e-3F}, &error), TBC_ERROR_LIMIT,
          "1000x1000x1000");
}
