// Textures, views, samplers and their blits.
#include "support.h"

static tbc_texture *try_texture(tbc_texture_desc desc)
{
    return tbc_texture_create(device, &desc, &error);
}

static tbc_texture *try_view(tbc_texture *texture, tbc_texture_view_desc desc)
{
    return tbc_texture_create_view(texture, &desc, &error);
}

static const uint8_t *ramp(void)
{
    static uint8_t bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i % 251);
    return bytes;
}

TEST(every_format_is_found_by_name_and_keeps_its_bytes)
{
    size_t count = 0;
    for (const tbc_pixel_format_info *format; (format = tbc_pixel_format_at(count)); count++) {
        assert_ptr_equal(tbc_pixel_format_find(format->name), format);
        assert_ptr_equal(tbc_pixel_format_get_info(format->format), format);
        uint8_t bytes[5 * 3 * 16];
        tbc_texture *texture =
            texture_of((tbc_texture_desc){.format = format->format, .width = 5, .height = 3, .contents = ramp()});
        OK(tbc_texture_read(texture, NULL, bytes, 0, 0, &error));
        assert_memory_equal(bytes, ramp(), 15 * format->bytes);
    }
    assert_int_equal(count, 55);
    const tbc_pixel_format_info *bgra = tbc_pixel_format_find("BGRA8Unorm_sRGB");
    assert_true(bgra->format == 81 && bgra->bgra && bgra->srgb && bgra->stored == TBC_SCALAR_UCHAR);
}

TEST(bad_textures_and_samplers_are_refused)
{
    FAILS(try_texture((tbc_texture_desc){.width = 16385, .label = "wide"}), TBC_ERROR_LIMIT, "'wide' is 16385x1x1");
    FAILS(try_texture((tbc_texture_desc){.height = 4}), TBC_ERROR_INVALID_ARGUMENT, "width 0");
    FAILS(try_texture((tbc_texture_desc){.width = 4, .depth = 2}), TBC_ERROR_LIMIT, "2-D");
    FAILS(try_texture((tbc_texture_desc){.width = 8, .mip_levels = 5}), TBC_ERROR_INVALID_ARGUMENT, "allow 4");
    FAILS(try_texture((tbc_texture_desc){.width = 8, .format = 130}), TBC_ERROR_UNSUPPORTED, "130");
    FAILS(try_texture((tbc_texture_desc){TBC_TEXTURE_2D_MULTISAMPLE, .width = 8}), TBC_ERROR_UNSUPPORTED,
          "multisample");
    FAILS(try_texture((tbc_texture_desc){TBC_TEXTURE_CUBE, .width = 8, .height = 4}), TBC_ERROR_INVALID_ARGUMENT,
          "square");
    FAILS(try_texture((tbc_texture_desc){.width = 4, .height = 4, .buffer = buffer_of(63, NULL)}),
          TBC_ERROR_INVALID_ARGUMENT, "64 bytes");
    tbc_texture *texture = texture_of((tbc_texture_desc){.width = 4, .height = 4, .storage = TBC_STORAGE_PRIVATE});
    FAILS(tbc_texture_write(texture, NULL, ramp(), 0, 0, &error), TBC_ERROR_INVALID_ARGUMENT, "private");
    FAILS(try_view(texture, (tbc_texture_view_desc){.format = TBC_FORMAT_R8_UINT}), TBC_ERROR_INVALID_ARGUMENT,
          "r8uint");
    FAILS(try_view(texture, (tbc_texture_view_desc){.first_level = 1}), TBC_ERROR_INVALID_ARGUMENT, "level 1");
    FAILS(try_view(texture, (tbc_texture_view_desc){.change_type = true, .type = TBC_TEXTURE_3D}),
          TBC_ERROR_INVALID_ARGUMENT, "3-D");
    FAILS(tbc_sampler_create(device, &(tbc_sampler_desc){.max_anisotropy = 17}, &error), TBC_ERROR_INVALID_ARGUMENT,
          "17");
    FAILS(tbc_sampler_create(device, &(tbc_sampler_desc){.pixel_coordinates = true, .address_s = TBC_ADDRESS_REPEAT},
                             &error),
          TBC_ERROR_INVALID_ARGUMENT, "pixel");
}

TEST(regions_cross_between_buffers_and_textures)
{
    tbc_texture_desc desc = {TBC_TEXTURE_2D_ARRAY, TBC_FORMAT_R8_UINT, .width = 14,
                             .height = 10,         .array_length = 3,  .mip_levels = 2};
    tbc_texture *first = texture_of(desc), *second = texture_of(desc), *third = texture_of(desc);
    tbc_buffer *back = buffer_of(7 * 5 * 3, NULL);
    tbc_region region = {{1, 2, 1}, {3, 2, 2}, 1};
    tbc_blit_encoder *blit = begin_blit();
    tbc_blit_encoder_copy_buffer_to_texture(blit, buffer_of(64, ramp()), 4, 5, 11, first, &region);
    tbc_blit_encoder_copy_texture(blit, first, second);
    tbc_blit_encoder_clear_texture(blit, first);
    tbc_blit_encoder_copy_texture_region(blit, second, &region, second, (tbc_origin){4, 2, 1}, 1);
    tbc_blit_encoder_copy_texture_region(blit, second, &(tbc_region){{4, 2, 1}, .level = 1}, third, (tbc_origin){0}, 1);
    tbc_blit_encoder_copy_texture_to_buffer(blit, third, &(tbc_region){.level = 1}, back, 0, 0, 0);
    OK(run_blit(blit));
    const uint8_t *bytes = tbc_buffer_contents(back);
    for (int i = 0; i < 7 * 5 * 3; i++) {
        int x = i % 7, y = i / 7 % 5, z = i / 35;
        assert_int_equal(bytes[i], x < 3 && y < 2 && z < 2 ? 4 + x + 5 * y + 11 * z : 0);
    }
    uint8_t cleared[12];
    OK(tbc_texture_read(first, &region, cleared, 0, 0, &error));
    assert_memory_equal(cleared, (uint8_t[12]){0}, sizeof cleared);
    region.origin.y = 4;
    FAILS(tbc_texture_read(first, &region, cleared, 0, 0, &error), TBC_ERROR_INVALID_ARGUMENT, "which is 7x5x3");
    tbc_blit_encoder_copy_texture(
        blit = begin_blit(), first,
        texture_of((tbc_texture_desc){TBC_TEXTURE_2D_ARRAY, .width = 14, .height = 10, .array_length = 3}));
    FAILS(run_blit(blit), TBC_ERROR_INVALID_ARGUMENT, "rgba8unorm");
}

TEST(views_and_buffers_share_their_memory)
{
    tbc_texture *cube =
        OK(try_texture((tbc_texture_desc){TBC_TEXTURE_CUBE, .width = 4, .mip_levels = TBC_ALL_MIP_LEVELS}));
    assert_int_equal(tbc_texture_get_info(cube)->mip_levels, 3);
    OK(tbc_texture_write(cube, &(tbc_region){.level = 1}, ramp(), 0, 0, &error));
    tbc_texture_view_desc desc = {TBC_FORMAT_R32_UINT, true, TBC_TEXTURE_2D, .first_level = 1, .first_slice = 4,
                                  .slice_count = 1};
    tbc_texture *face = KEEP(tbc_texture, try_view(cube, desc));
    tbc_texture_release(cube);
    uint8_t bytes[16];
    OK(tbc_texture_read(face, NULL, bytes, 0, 0, &error));
    assert_memory_equal(bytes, ramp() + 4 * 16, sizeof bytes);

    tbc_texture *over = texture_of((tbc_texture_desc){
        .width = 2, .height = 2, .buffer = buffer_of(64, ramp()), .buffer_offset = 16, .bytes_per_row = 32});
    OK(tbc_texture_read(over, NULL, bytes, 0, 0, &error));
    assert_memory_equal(bytes, ramp() + 16, 8);
    assert_memory_equal(bytes + 8, ramp() + 48, 8);
}

TEST(mipmaps_are_box_means_even_of_odd_sizes)
{
    float values[5 * 6 * 2], level[2 * 3 * 2], last[2];
    for (int i = 0; i < 5 * 6 * 2; i++)
        values[i] = (float)(i * i % 17);
    tbc_texture_desc desc = {TBC_TEXTURE_2D_ARRAY, TBC_FORMAT_R32_FLOAT, .width = 5,
                             .height = 6,          .array_length = 2,    .mip_levels = TBC_ALL_MIP_LEVELS,
                             .contents = values};
    tbc_texture *layers = texture_of(desc);
    desc.type = TBC_TEXTURE_3D, desc.depth = 2, desc.array_length = 1;
    tbc_texture *volume = texture_of(desc);
    tbc_blit_encoder *blit = begin_blit();
    tbc_blit_encoder_generate_mipmaps(blit, layers);
    tbc_blit_encoder_generate_mipmaps(blit, volume);
    OK(run_blit(blit));
    OK(tbc_texture_read(layers, &(tbc_region){.level = 1}, level, 0, 0, &error));
    assert_float_equal(level[0], (values[0] + values[1] + values[5] + values[6] + (values[2] + values[7]) / 2) / 5,
                       1e-5);
    float means[2] = {0};
    for (int i = 0; i < 5 * 6 * 2; i++)
        means[i / 30] += values[i] / 30;
    OK(tbc_texture_read(layers, &(tbc_region){.level = 2}, last, 0, 0, &error));
    assert_float_equal(last[0], means[0], 1e-4);
    assert_float_equal(last[1], means[1], 1e-4);
    OK(tbc_texture_read(volume, &(tbc_region){.level = 2}, last, 0, 0, &error));
    assert_float_equal(last[0], (means[0] + means[1]) / 2, 1e-4);
    tbc_blit_encoder_generate_mipmaps(blit = begin_blit(),
                                      texture_of((tbc_texture_desc){.format = TBC_FORMAT_R8_UINT, .width = 2}));
    FAILS(run_blit(blit), TBC_ERROR_INVALID_ARGUMENT, "r8uint");
}

static const char sampling[] = METAL(
    struct Table { device float *out; texture2d<float> image; sampler how; };
    kernel void look(constant Table &table, array<texture2d<float>, 3> images, sampler how) {
        table.out[0] = table.image.sample(table.how, float2(1.25, 0.5)).x;
        table.out[1] = images[1].sample(how, float2(0.5, 0.5)).x;
    });

static bool look(tbc_compute_pipeline *pipeline, tbc_texture *image, tbc_buffer *out)
{
    tbc_sampler *repeat =
        KEEP(tbc_sampler, tbc_sampler_create(device, &(tbc_sampler_desc){.address_s = TBC_ADDRESS_REPEAT}, &error));
    tbc_sampler *linear = KEEP(
        tbc_sampler,
        tbc_sampler_create(device, &(tbc_sampler_desc){TBC_FILTER_LINEAR, .mag_filter = TBC_FILTER_LINEAR}, &error));
    uint64_t table[] = {tbc_buffer_gpu_address(out) + 4, tbc_texture_resource_id(image),
                        tbc_sampler_resource_id(repeat)};
    tbc_compute_encoder *encoder = begin_compute(pipeline);
    tbc_compute_encoder_set_bytes(encoder, table, sizeof table, 0);
    tbc_compute_encoder_use_buffer(encoder, out, TBC_ACCESS_WRITE);
    tbc_compute_encoder_use_texture(encoder, image, TBC_ACCESS_SAMPLE);
    tbc_compute_encoder_use_sampler(encoder, repeat);
    tbc_compute_encoder_set_texture(encoder, image, 1);
    tbc_compute_encoder_set_sampler(encoder, linear, 0);
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
    return run_compute(encoder);
}

TEST(kernels_reach_textures_through_slots_and_argument_buffers)
{
    tbc_compute_pipeline *pipeline = pipeline_of(sampling, "look");
    tbc_buffer *out = buffer_of(12, NULL);
    OK(look(pipeline,
            texture_of((tbc_texture_desc){.format = TBC_FORMAT_R32_FLOAT, .width = 2, .contents = (float[]){2, 6}}),
            out));
    assert_memory_equal(tbc_buffer_contents(out), ((float[]){0, 2, 4}), 12);
    FAILS(look(pipeline, texture_of((tbc_texture_desc){TBC_TEXTURE_3D, .width = 2}), out), TBC_ERROR_INVALID_ARGUMENT,
          "takes a 2-D texture");
    FAILS(look(pipeline, texture_of((tbc_texture_desc){.format = TBC_FORMAT_R8_UINT, .width = 2}), out),
          TBC_ERROR_INVALID_ARGUMENT, "r8uint");
    FAILS(look(pipeline, texture_of((tbc_texture_desc){.width = 2, .usage = TBC_USAGE_SHADER_WRITE}), out),
          TBC_ERROR_INVALID_ARGUMENT, "SHADER_READ");
}
