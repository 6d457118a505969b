// Arrays as pictures, and those as PNG files through libspng.
#include <math.h>
#include <spng.h>
#include <string.h>

#include "base/numeric.h"
#include "cli/array_file.h"

// Past 3, files get hardly smaller and take several times as long.
enum { COMPRESSION_LEVEL = 3 };

// The layers of a volume or an array go from top to bottom.
typedef struct source {
    tbc_number number;
    size_t width, height, channels;
    const unsigned char *bytes;
} source;

static bool describe_source(source *from, const tbc_array *array, tbc_error **err)
{
    size_t rank = array->rank;
    *from = (source){.number = tbc_number_of_dtype(array->dtype), .height = 1, .channels = 1, .bytes = array->data};
    if (from->number == TBC_NUMBER_OPAQUE || !rank)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "only an array of numbers makes a picture; save it as .npy");
    if (rank > 2 && array->shape[rank - 1] <= 4)
        from->channels = array->shape[--rank];
    from->width = array->shape[--rank];
    while (rank)
        from->height *= array->shape[--rank];
    return true;
}

static int choose_depth(const source *from)
{
    const tbc_number_info *info = &tbc_numbers[from->number];
    for (size_t i = 0; !info->floating && info->size > 1 && i < from->width * from->height * from->channels; i++)
        if (from->number == TBC_SCALAR_USHORT || tbc_number_load(from->number, from->bytes + i * info->size) > 255)
            return 16;
    return 8;
}

static bool convert_pixel(const source *from, size_t index, tbc_number number, unsigned char *pixel, tbc_error **err)
{
    const tbc_number_info *given = &tbc_numbers[from->number], *stored = &tbc_numbers[number];
    for (size_t i = 0; i < 4; i++, pixel += stored->size) {
        size_t channel = from->channels == 1 && i < 3 ? 0 : i;
        const unsigned char *bytes = from->bytes + (index * from->channels + channel) * given->size;
        if (channel >= from->channels) {
            memset(pixel, i == 3 ? 0xFF : 0, stored->size);
            continue;
        }
        long double value = tbc_number_load(from->number, bytes);
        if (given->floating)
            value = rint(fmin(fmax((double)value, 0), 1) * (double)stored->highest);
        if (!tbc_number_store(number, pixel, value))
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "a picture holds 0 to %.0Lf, not %.0Lf; use .npy",
                            stored->highest, value);
    }
    return true;
}

bool cli_picture_from_array(cli_array_file *picture, const tbc_array *array, int depth, tbc_error **err)
{
    source from;
    if (!describe_source(&from, array, err))
        return false;
    depth = depth ? depth : choose_depth(&from);
    tbc_number number = depth == 16 ? TBC_SCALAR_USHORT : TBC_SCALAR_UCHAR;
    if (!cli_picture_allocate(picture, from.width, from.height, depth, err))
        return false;
    if (from.number == number && from.channels == 4)
        return memcpy(picture->pixels.data, from.bytes, picture->pixels.size);
    for (size_t i = 0; i < from.width * from.height; i++)
        if (!convert_pixel(&from, i, number, (unsigned char *)picture->pixels.data + i * (size_t)depth / 2, err))
            return false;
    return true;
}

static int append_png(spng_ctx *context, void *out, void *bytes, size_t size)
{
    (void)context;
    tbc_text_append(out, bytes, size);
    return 0;
}

static void keep_channels(tbc_text *pixels, size_t kept, size_t channel_size)
{
    size_t count = pixels->size / channel_size / 4;
    for (size_t i = 0; kept < 4 && i < count; i++)
        memmove(pixels->data + i * kept * channel_size, pixels->data + i * 4 * channel_size, kept * channel_size);
    pixels->size = count * kept * channel_size;
}

bool cli_png_encode(const tbc_array *array, tbc_text *out, tbc_error **err)
{
    static const uint8_t colour_types[] = {
        [1] = SPNG_COLOR_TYPE_GRAYSCALE, [3] = SPNG_COLOR_TYPE_TRUECOLOR, [4] = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    source from;
    cli_array_file picture = {0};
    if (!describe_source(&from, array, err) || !cli_picture_from_array(&picture, array, 0, err)) {
        cli_array_close(&picture);
        return false;
    }
    size_t kept = from.channels == 2 ? 3 : from.channels;
    size_t channel_size = tbc_numbers[tbc_number_of_dtype(picture.array.dtype)].size;
    keep_channels(&picture.pixels, kept, channel_size);
    struct spng_ihdr header = {.width = (uint32_t)from.width,
                               .height = (uint32_t)from.height,
                               .bit_depth = (uint8_t)(8 * channel_size),
                               .color_type = colour_types[kept]};
    spng_ctx *context = spng_ctx_new(SPNG_CTX_ENCODER);
    int fault = context ? spng_set_png_stream(context, append_png, out) : SPNG_EMEM;
    fault = fault ? fault : spng_set_option(context, SPNG_IMG_COMPRESSION_LEVEL, COMPRESSION_LEVEL);
    fault = fault ? fault : spng_set_ihdr(context, &header);
    fault = fault ? fault
                  : spng_encode_image(context, picture.pixels.data, picture.pixels.size, SPNG_FMT_PNG,
                                      SPNG_ENCODE_FINALIZE);
    spng_ctx_free(context);
    cli_array_close(&picture);
    return !fault || tbc_fail(err, TBC_ERROR_FILE, "%s", spng_strerror(fault));
}
