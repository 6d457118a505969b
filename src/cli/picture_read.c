// Reading PNG through libspng and JPEG through libjpeg-turbo. Colours are never converted.
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>
#include <spng.h>

#include "cli/array_file.h"

bool cli_picture_allocate(cli_array_file *file, size_t width, size_t height, int depth, tbc_error **err)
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
    return cli_picture_allocate(file, width, height, depth, err);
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
