#include "arrays.h"

enum { WIDTH = 301, HEIGHT = 150 };

// Each adds one to the texels that it visits.
static const char source[] = METAL(
    kernel void in_tiles(device uint *visits, const device uint2 *tiles, uint3 at [[thread_position_in_grid]]) {
        uint2 texel = tiles[at.y] + at.xz;
        if (all(texel < uint2(301, 150)))
            visits[texel.y * 301 + texel.x]++;
    } kernel void in_box(device uint *visits, constant uint3 &origin, uint2 at [[thread_position_in_grid]]) {
        uint2 texel = origin.xy + at;
        if (all(texel < uint2(301, 150)))
            visits[texel.y * 301 + texel.x]++;
    });

static tbc_compute_encoder *begin_visits(tbc_command_buffer *commands, const char *kernel, array *visits)
{
    *visits = new_array((size_t)WIDTH * HEIGHT);
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, pipeline_of(source, kernel));
    tbc_compute_encoder_set_buffer(encoder, visits->buffer, 0, 0);
    return encoder;
}

static void assert_box(array visits, size_t left, size_t top, size_t right, size_t bottom)
{
    download(visits);
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            assert_int_equal(visits.words[y * WIDTH + x] - UNTOUCHED, x >= left && x < right && y >= top && y < bottom);
}

// The mask has `scale` texels for each of the image's, both ways.
static void check_regions(tbc_regions *regions, size_t scale, size_t specks)
{
    const tbc_regions_info *info = tbc_regions_get_info(regions);
    const size_t mask_width = WIDTH * scale, mask_height = HEIGHT * scale;
    uint8_t(*mask)[2] = memset(host_memory(mask_width * mask_height * 2), 100, mask_width * mask_height * 2);
    bool *busy = host_memory(info->columns * info->rows);
    size_t left = WIDTH, top = HEIGHT, right = 0, bottom = 0;
    for (size_t i = 0; i < specks; i++) {
        const size_t x = i == 2 ? mask_width - 1 : random_word() % mask_width, y = random_word() % mask_height;
        const size_t column = x / scale / info->tile_width, row = y / scale / info->tile_height;
        mask[y * mask_width + x][1] = mask[random_word() % (mask_width * mask_height)][0] = 200;
        busy[row * info->columns + column] = true;
        left = fmin(left, column * info->tile_width), right = fmax(right, (column + 1) * info->tile_width);
        top = fmin(top, row * info->tile_height), bottom = fmax(bottom, (row + 1) * info->tile_height);
    }
    tbc_texture *texture = texture_of((tbc_texture_desc){
        .format = TBC_FORMAT_RG8_UNORM, .width = mask_width, .height = mask_height, .contents = mask});
    tbc_command_buffer *commands = new_commands();
    tbc_regions_mark(commands, regions, texture, 1, 0.5F);
    tbc_regions_select(commands, regions);
    tbc_regions_select_box(commands, regions);
    array in_tiles, in_box;
    tbc_compute_encoder *encoder = begin_visits(commands, "in_tiles", &in_tiles);
    tbc_regions_dispatch(encoder, regions, 1);
    tbc_compute_encoder_end(encoder);
    encoder = begin_visits(commands, "in_box", &in_box);
    tbc_regions_dispatch_box(encoder, regions, 1);
    OK(run_compute(encoder));
    download(in_tiles);
    for (size_t i = 0; i < in_tiles.count; i++)
        assert_int_equal(in_tiles.words[i] - UNTOUCHED,
                         busy[i / WIDTH / info->tile_height * info->columns + i % WIDTH / info->tile_width]);
    assert_box(in_box, left, top, right, bottom);
}

TEST(sparse_regions_run_each_busy_texel_once)
{
    const tbc_regions_desc descs[] = {
        {.width = WIDTH, .height = HEIGHT},
        {.width = WIDTH, .height = HEIGHT, .tile_width = 6, .tile_height = 10, .group_width = 3, .group_height = 5},
    };
    seed(1);
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        tbc_regions *regions = KEEP(tbc_regions, tbc_regions_create(device, &descs[i], &error));
        check_regions(regions, 1, 40);
        check_regions(regions, 2, 2);
        check_regions(regions, 1, 0);
    }
    FAILS(tbc_regions_create(device, &(tbc_regions_desc){.width = 9}, &error), TBC_ERROR_INVALID_ARGUMENT, "9x0");
    FAILS(tbc_regions_create(device, &(tbc_regions_desc){.width = 9, .height = 9, .group_width = 48}, &error),
          TBC_ERROR_INVALID_ARGUMENT, "must divide");
}

static void check_stretched(tbc_pixel_format format, const void *texels, float threshold)
{
    const tbc_regions_desc desc = {.width = 50, .height = 10, .tile_width = 10, .tile_height = 10};
    tbc_regions *regions = KEEP(tbc_regions, tbc_regions_create(device, &desc, &error));
    // The middle texel covers from 16.7 to 33.3, and so touches three tiles.
    tbc_texture *mask = texture_of((tbc_texture_desc){.format = format, .width = 3, .contents = texels});
    tbc_command_buffer *commands = new_commands();
    tbc_regions_mark(commands, regions, mask, 0, threshold);
    tbc_regions_select(commands, regions);
    tbc_regions_select_box(commands, regions);
    finish(commands);
    uint32_t tiles[6];
    tbc_work_set set;
    OK(tbc_buffer_read(tbc_regions_get_info(regions)->tiles, 0, tiles, sizeof tiles, &error));
    OK(tbc_buffer_read(tbc_regions_get_info(regions)->work_set, 0, &set, sizeof set, &error));
    assert_words(tiles, (uint32_t[]){10, 0, 20, 0, 30, 0}, 6, "the tiles");
    assert_words(set.draw, (uint32_t[]){6, 3, 0, 0, 0}, 5, "the draw");
}

TEST(parallel_regions_stretch_a_small_mask_of_any_type)
{
    check_stretched(TBC_FORMAT_R8_UINT, (uint8_t[]){2, 3, 0}, 2);
    check_stretched(TBC_FORMAT_R16_SINT, (int16_t[]){2, 3, -9}, 2);
    check_stretched(TBC_FORMAT_R32_UINT, (uint32_t[]){2, 1U << 31, 1}, 2);
    check_stretched(TBC_FORMAT_R16_FLOAT, (uint16_t[]){0x4000, 0x4001, 0xC200}, 2);
    check_stretched(TBC_FORMAT_RG32_FLOAT, (float[]){2, 9, 3, 0, 0, 9}, 2);
    check_stretched(TBC_FORMAT_R32_FLOAT, (float[]){2, 2.5F, NAN}, 2);
    check_stretched(TBC_FORMAT_R8_UNORM, (uint8_t[]){127, 128, 0}, 0.5F);
    check_stretched(TBC_FORMAT_RGBA8_UNORM, (uint32_t[]){0xFFFFFF7F, 128, 0}, 0.5F);
}

TEST(parallel_regions_may_have_very_many_tiles)
{
    enum { COLUMNS = 3, ROWS = 200001 };
    tbc_texture *mask =
        texture_of((tbc_texture_desc){.format = TBC_FORMAT_R8_UINT, .width = 3, .contents = (uint8_t[]){0, 0, 1}});
    for (size_t rows = ROWS / 10; rows <= ROWS; rows += ROWS - ROWS / 10) {
        const tbc_regions_desc desc = {.width = COLUMNS, .height = rows, .tile_width = 1, .tile_height = 1};
        tbc_regions *regions = KEEP(tbc_regions, tbc_regions_create(device, &desc, &error));
        tbc_command_buffer *commands = new_commands();
        tbc_regions_mark(commands, regions, mask, 0, 0);
        tbc_regions_select(commands, regions);
        finish(commands);
        const array tiles = {tbc_regions_get_info(regions)->tiles, host_memory(rows * 8), rows * 2};
        download(tiles);
        for (size_t row = 0; row < rows; row++)
            assert_words(tiles.words + 2 * row, (uint32_t[]){2, row}, 2, "a tile");
    }
}

TEST(sparse_box_around_a_sphere_has_whole_threadgroups)
{
    const struct {
        tbc_volume sphere;
        size_t left, top, right, bottom;
    } cases[] = {
        {{.centre = {100, 50}, .radius = 20}, 80, 24, 128, 72},
        {{.centre = {295, -3}, .radius = 10}, 272, 0, WIDTH, 8},
        {{.centre = {330, 50}, .radius = 28}, 0, 0, 0, 0},
        {{.radius = 1e30F}, 0, 0, WIDTH, HEIGHT},
    };
    const tbc_size grid = {WIDTH, HEIGHT, 1}, group_size = {16, 8, 1};
    array visits;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tbc_compute_encoder *encoder = begin_visits(new_commands(), "in_box", &visits);
        tbc_compute_encoder_dispatch_around(encoder, cases[i].sphere, grid, group_size, 1);
        OK(run_compute(encoder));
        assert_box(visits, cases[i].left, cases[i].top, cases[i].right, cases[i].bottom);
    }
    tbc_compute_encoder *encoder = begin_visits(new_commands(), "in_box", &visits);
    tbc_compute_encoder_dispatch_around(encoder, (tbc_volume){.radius = NAN}, grid, group_size, 1);
    FAILS(run_compute(encoder), TBC_ERROR_INVALID_ARGUMENT, "must be finite");
}
