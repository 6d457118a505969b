#include "arrays.h"

typedef struct picture {
    size_t width, height, channels;
    double *values; // From 0 to 1.
} picture;

// The weight of each source in each result, along one axis, from the whole Gaussian.
static double *axis_weights(size_t size, double sigma, tbc_edge edge)
{
    double *weights = host_memory(size * size * sizeof *weights), all = 0;
    const long reach = (long)(8 * sigma);
    for (long d = -reach; d <= reach; d++) {
        const double weight = d ? exp(-(double)(d * d) / (2 * sigma * sigma)) : 1;
        all += weight;
        for (long at = 0; at < (long)size; at++)
            if (edge == TBC_EDGE_CLAMP || (at + d >= 0 && at + d < (long)size))
                weights[at * size + (size_t)fmin(fmax(at + d, 0), size - 1)] += weight;
    }
    for (size_t i = 0; i < size * size; i++)
        weights[i] /= all;
    return weights;
}

static void blur_axis(picture *p, size_t size, size_t stride, double sigma, tbc_edge edge)
{
    const size_t count = p->width * p->height * p->channels;
    const double *weights = axis_weights(size, sigma, edge);
    double *blurred = host_memory(count * sizeof *blurred);
    for (size_t i = 0; i < count; i++) {
        const size_t at = i / stride % size;
        for (size_t from = 0; from < size; from++)
            blurred[i] += weights[at * size + from] * p->values[i + (from - at) * stride];
    }
    p->values = blurred;
}

static double value_at(const void *texels, size_t index, tbc_scalar stored)
{
    if (stored == TBC_SCALAR_UCHAR)
        return ((const uint8_t *)texels)[index] / 255.0;
    if (stored == TBC_SCALAR_FLOAT)
        return ((const float *)texels)[index];
    const uint16_t half = ((const uint16_t *)texels)[index];
    return ldexp(half >> 10 ? 1024 + half % 1024 : 2 * half, (half >> 10) - 25);
}

// Blocks of black and white, whose edges show a cut Gaussian most, between blocks of noise.
static void *random_texels(picture *p, const tbc_pixel_format_info *format)
{
    const size_t count = p->width * p->height * p->channels, bytes = format->bytes / format->channels;
    char *texels = host_memory(count * bytes);
    p->values = host_memory(count * sizeof *p->values);
    const uint32_t one = bytes == 1 ? 255 : bytes == 2 ? 0x3C00 : bits_of(1);
    for (size_t i = 0; i < count; i++) {
        const size_t texel = i / p->channels,
                     kind = (texel % p->width / 23 + texel / p->width / 17 + i % p->channels) % 3;
        const uint32_t noise =
            bytes == 4 ? bits_of(random_float(0, 1)) : one - random_word() % (bytes == 1 ? 256 : 4096);
        const uint32_t stored = kind == 0 ? one : kind == 1 ? 0 : noise;
        memcpy(texels + i * bytes, &stored, bytes);
        p->values[i] = value_at(texels, i, format->stored);
    }
    return texels;
}

static void check_blur(tbc_pixel_format name, size_t width, size_t height, double sigma, tbc_edge edge)
{
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(name);
    picture wanted = {width, height, format->channels, NULL};
    void *texels = random_texels(&wanted, format);
    const tbc_blur_desc desc = {
        texture_of((tbc_texture_desc){.format = name, .width = width, .height = height, .contents = texels}),
        texture_of((tbc_texture_desc){.format = name, .width = width, .height = height}), sigma, edge};
    tbc_command_buffer *commands = new_commands();
    tbc_gaussian_blur(commands, &desc);
    finish(commands);
    OK(tbc_texture_read(desc.destination, NULL, texels, 0, 0, &error));
    blur_axis(&wanted, width, format->channels, sigma, edge);
    blur_axis(&wanted, height, width * format->channels, sigma, edge);
    const double tolerance = format->stored == TBC_SCALAR_UCHAR  ? 0.75 / 255
                             : format->stored == TBC_SCALAR_HALF ? 5e-4
                                                                 : 1e-5;
    for (size_t i = 0; i < width * height * format->channels; i++)
        if (!(fabs(value_at(texels, i, format->stored) - wanted.values[i]) <= tolerance))
            fail_msg("%s %zux%zu, sigma %g: value %zu is %g, not %g", format->name, width, height, sigma, i,
                     value_at(texels, i, format->stored), wanted.values[i]);
}

TEST(parallel_narrow_blur_matches_doubles)
{
    seed(1);
    check_blur(TBC_FORMAT_RGBA8_UNORM, 261, 43, 2, TBC_EDGE_CLAMP);
    check_blur(TBC_FORMAT_BGRA8_UNORM, 1, 1, 2, TBC_EDGE_CLAMP);
    check_blur(TBC_FORMAT_RGBA8_UNORM, 113, 9, 0, TBC_EDGE_ZERO);
    check_blur(TBC_FORMAT_R8_UNORM, 1030, 17, 3.5, TBC_EDGE_ZERO);
    check_blur(TBC_FORMAT_RG16_FLOAT, 300, 20, 0.7, TBC_EDGE_CLAMP);
    check_blur(TBC_FORMAT_RGBA32_FLOAT, 130, 30, 0.3, TBC_EDGE_ZERO);
}

TEST(parallel_blur_matches_doubles_in_every_format)
{
    const tbc_pixel_format formats[] = {TBC_FORMAT_R8_UNORM,  TBC_FORMAT_RG8_UNORM,  TBC_FORMAT_RGBA8_UNORM,
                                        TBC_FORMAT_R16_FLOAT, TBC_FORMAT_RG16_FLOAT, TBC_FORMAT_RGBA16_FLOAT,
                                        TBC_FORMAT_R32_FLOAT, TBC_FORMAT_RG32_FLOAT, TBC_FORMAT_RGBA32_FLOAT};
    const double sigmas[] = {0.6, 1.05, 1.45, 1.85, 2.2, 2.4, 3, 4}; // Each kernel of each type is among them.
    seed(3);
    for (size_t format = 0; format < COUNT_OF(formats); format++)
        for (size_t i = 0; i < COUNT_OF(sigmas); i++)
            check_blur(formats[format], 290, 37, sigmas[i], (format + i) % 2 ? TBC_EDGE_ZERO : TBC_EDGE_CLAMP);
}

TEST(parallel_wide_blur_matches_doubles)
{
    seed(2);
    const double sigmas[] = {3.6, 8, 29.3, 400, 20000};
    for (size_t i = 0; i < COUNT_OF(sigmas); i++) {
        check_blur(TBC_FORMAT_RGBA8_UNORM, 131, 70, sigmas[i], i % 2 ? TBC_EDGE_ZERO : TBC_EDGE_CLAMP);
        check_blur(TBC_FORMAT_R32_FLOAT, 97, 141, sigmas[i] - 1, i % 2 ? TBC_EDGE_CLAMP : TBC_EDGE_ZERO);
    }
    check_blur(TBC_FORMAT_RGBA8_UNORM, 1, 1, 5, TBC_EDGE_ZERO);
    check_blur(TBC_FORMAT_RGBA16_FLOAT, 50, 60, 6, TBC_EDGE_CLAMP);
}

static bool blurs(tbc_texture *source, tbc_texture *destination, double sigma)
{
    tbc_command_buffer *commands = new_commands();
    tbc_gaussian_blur(commands, &(tbc_blur_desc){source, destination, .sigma = sigma});
    return run_commands(commands);
}

TEST(parallel_blur_takes_any_finite_sigma_and_refuses_the_rest)
{
    float texels[] = {1, 100, 3};
    const tbc_texture_desc desc = {.format = TBC_FORMAT_R32_FLOAT, .width = 3, .contents = texels};
    tbc_texture *a = texture_of(desc), *b = texture_of(desc);
    OK(blurs(a, b, 1e300));
    OK(tbc_texture_read(b, NULL, texels, 0, 0, &error));
    assert_float_equal(texels[1], 2, 1e-5); // All of its weight lies beyond the edges.

    OK(tbc_texture_write(a, NULL, (float[]){1, INFINITY, 3}, 0, 0, &error) && blurs(a, b, 0.11));
    OK(tbc_texture_read(b, NULL, texels, 0, 0, &error));
    assert_true(texels[1] == INFINITY);

    const tbc_error_code bad = TBC_ERROR_INVALID_ARGUMENT;
    FAILS(blurs(a, b, -1), bad, "`sigma` is -1");
    FAILS(blurs(a, b, NAN), bad, "`sigma`");
    FAILS(blurs(a, b, INFINITY), bad, "`sigma`");
    FAILS(blurs(a, a, 1), bad, "overlaps");
    FAILS(blurs(a, NULL, 1), bad, "`destination` is NULL");
    FAILS(blurs(a, texture_of((tbc_texture_desc){.width = 3}), 1), bad, "must be alike");
    FAILS(blurs(texture_of((tbc_texture_desc){.format = TBC_FORMAT_RGBA8_UNORM_SRGB, .width = 3}), b, 1),
          TBC_ERROR_UNSUPPORTED, "rgba8unorm_srgb");
}
