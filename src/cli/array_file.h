// Arrays in files: NPY, PNG, JPEG or raw bytes, by the file's extension in any case.
#ifndef TBC_CLI_ARRAY_FILE_H
#define TBC_CLI_ARRAY_FILE_H

#include "base/text.h"
#include "tombac/bind.h"

enum { CLI_MAX_RANK = 32, CLI_MAX_PICTURE_SIDE = 16384 };

typedef enum cli_file_kind { CLI_FILE_RAW, CLI_FILE_NPY, CLI_FILE_PNG, CLI_FILE_JPEG } cli_file_kind;

// Start from {0}. The array points into the rest, so this must not move.
typedef struct cli_array_file {
    tbc_array array;
    size_t shape[CLI_MAX_RANK];
    ptrdiff_t strides[CLI_MAX_RANK];
    tbc_text dtype, read, pixels;
    void *mapping;
    size_t mapped;
} cli_array_file;

bool cli_has_extension(const char *path, const char *extension);
cli_file_kind cli_file_kind_of(const char *path);

static inline bool cli_is_picture(cli_file_kind kind)
{
    return kind == CLI_FILE_PNG || kind == CLI_FILE_JPEG;
}

// Pictures give (H, W, 4) of uint8 or uint16. Close the file whether or not this succeeds.
bool cli_array_load(cli_array_file *file, const char *path, cli_file_kind kind, tbc_error **err);
void cli_array_close(cli_array_file *file);

// For an array that the library returned. The file is replaced only by a complete new one.
bool cli_array_save(const tbc_array *array, const char *path, tbc_error **err);

bool cli_picture_allocate(cli_array_file *file, size_t width, size_t height, int depth, tbc_error **err); // RGBA.

// Makes RGBA of `depth` bits from (H, W) or (H, W, channels), whose floats run from 0 to 1. One channel is grey. A
// depth of 0 chooses: 16 bits for uint16 and for integers past 255.
bool cli_picture_from_array(cli_array_file *picture, const tbc_array *array, int depth, tbc_error **err);

// The formats. Messages say what is wrong, and the caller adds the file's name. An NPY array points into `bytes`.
bool cli_npy_decode(cli_array_file *file, const unsigned char *bytes, size_t size, tbc_error **err);
bool cli_npy_encode(const tbc_array *array, tbc_text *out, tbc_error **err);
bool cli_picture_decode(cli_array_file *file, const unsigned char *bytes, size_t size, tbc_error **err);
bool cli_png_encode(const tbc_array *array, tbc_text *out, tbc_error **err);

#endif
