// PNG through libspng and JPEG through libjpeg-turbo. Colours are never converted.
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>
#include <spng.h>

#include "base/numeric.h"
#include "cli/array_file.h"

// Past 3, files get hardly smaller and take several times as long.
enum { COMPRESSION_LEVEL = 3 };

static bool allocate_pixels(cli_array_file *file, size_t width, size_t height, int depth, tbc_error **err)
{
    size_t size = width * height * 4 * (size_t)depth / 8;
    if (!tbc_text_reserve(&file->pixels, size))
        return tbc_fail_memory(err);
    file->pixels.size = size;
    memcpy(file->shape, (size_t[]){height, width, 4}, 3 * sizeof(size_t));
    file->array = (tbc_array){file->pixels.data, depth == 16 ? "<u2" : "|u1", 3, file->shape, NULL};
    return true;
}

static bool start_decoding(cli_array_file *file, size_t width, size_t height, int depth, tbc_error **err)
{
    if (width > CLI_MAX_PICTURE_SIDE || height > CLI_MAX_PICTURE_SIDE)
        return tbc_fail(err, TBC_ERROR_LIMIT, "the picture is %zux%zu, and the limit for a side is %d", width, height,
                        CLI_MAX_PICTURE_SIDE);
    return allocate_pixels(file, width, height, depth, err);
}

static bool decode_png(cli_array_file *file, const unsigned char *bytes, size_t size, tbc_error **err)
{
    struct spng_ihdr header;
    spng_ctx *context = spng_ctx_new(0);
    int fault = context ? spng_set_png_buffer(context, bytes, size) : SPNG_EMEM;
    fault = fault ? fault : spng_get_ihdr(context, &header);
    bool ok = !fault && start_decoding(file, header.width, header.height, header.bit_depth == 16 ? 16 : 8, err);
    if (ok)
        fault = spng_decode_image(context, file->pixels.data, file->pixels.size,
                                  header.bit_depth == 16 ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8, SPNG_DECODE_TRNS);
    spng_ctx_free(context);
    return fault ? tbc_fail(err, TBC_ERROR_FILE, "the PNG is damaged (%s)", spng_strerror(fault)) : ok;
}

typedef struct jpeg_reader {
    struct jpeg_decompress_struct state;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
} jpeg_reader;

static void leave_jpeg(j_common_ptr state)
{
    longjmp(((jpeg_reader *)state)->escape, 1);
}

// After these warnings libjpeg would make up the missing pixels.
static void heed_jpeg_warning(j_common_ptr state, int level)
{
    int code = state->err->msg_code;
    if (level < 0 &&
        (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        leave_jpeg(state);
}

// Adobe's programs, which make nearly all such files, store the inks inverted.
static void inks_to_rgba(unsigned char *pixels, size_t size, bool inverted)
{
    for (unsigned char *pixel = pixels; pixel < pixels + size; pixel += 4) {
        int flip = inverted ? 0 : 255, light = pixel[3] ^ flip;
        for (int i = 0; i < 3; i++)
            pixel[i] = (unsigned char)(((pixel[i] ^ flip) * light + 127) / 255);
        pixel[3] = 255;
    }
}

static bool read_jpeg(struct jpeg_decompress_struct *state, cli_array_file *file, tbc_error **err)
{
    jpeg_read_header(state, TRUE);
    if (!start_decoding(file, state->image_width, state->image_height, 8, err))
        return false;
    if (state->out_color_space != JCS_CMYK)
        state->out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(state);
    while (state->output_scanline < state->output_height) {
        JSAMPROW row = (JSAMPROW)file->pixels.data + (size_t)state->output_scanline * state->output_width * 4;
        jpeg_read_scanlines(state, &row, 1);
    }
    if (state->out_color_space == JCS_CMYK)
        inks_to_rgba(file->array.data, file->pixels.size, state->saw_Adobe_marker);
    return true;
}

static bool decode_jpeg(jpeg_reader *reader, cli_array_file *file, const unsigned char *bytes, size_t size,
                        tbc_error **err)
{
    reader->state.err = jpeg_std_error(&reader->errors);
    reader->errors.error_exit = leave_jpeg;
    reader->errors.emit_message = heed_jpeg_warning;
    if (setjmp(reader->escape)) {
        char message[JMSG_LENGTH_MAX];
        reader->errors.format_message((j_common_ptr)&reader->state, message);
        return tbc_fail(err, TBC_ERROR_FILE, "the JPEG is damaged (%s)", message);
    }
    jpeg_create_decompress(&reader->state);
    jpeg_mem_src(&reader->state, bytes, size);
    return read_jpeg(&reader->state, file, err);
}

// Pictures are often saved under the other extension, so the contents decide.
bool cli_picture_decode(cli_array_file *file, const unsigned char *bytes, size_t size, tbc_error **err)
{
    if (size >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
        return decode_png(file, bytes, size, err);
    if (size < 2 || memcmp(bytes, "\xFF\xD8", 2) != 0)
        return tbc_fail(err, TBC_ERROR_FILE, "it is neither a PNG nor a JPEG");
    jpeg_reader reader = {0};
    bool ok = decode_jpeg(&reader, file, bytes, size, err);
    jpeg_destroy_decompress(&reader.state);
    return ok;
}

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
    if (!allocate_pixels(picture, from.width, from.height, depth, err))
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
