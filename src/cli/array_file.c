#include "cli/array_file.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/terminal.h"

// What cannot be mapped, such as a pipe, has to be read into memory.
static const size_t max_streamed_bytes = (size_t)2 << 30;

bool cli_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

cli_file_kind cli_file_kind_of(const char *path)
{
    if (cli_has_extension(path, ".jpg") || cli_has_extension(path, ".jpeg"))
        return CLI_FILE_JPEG;
    return cli_has_extension(path, ".png")   ? CLI_FILE_PNG
           : cli_has_extension(path, ".npy") ? CLI_FILE_NPY
                                             : CLI_FILE_RAW;
}

// Leaves the bytes as a raw array. Mapping costs no memory until a size has been checked and the bytes are read.
static bool open_bytes(cli_array_file *file, const char *path, tbc_error **err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return tbc_fail(err, TBC_ERROR_FILE, "cannot open '%s': %m", path);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        file->mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        file->mapped = file->mapping == MAP_FAILED ? 0 : (size_t)status.st_size;
    }
    bool ok = file->mapped || tbc_file_read_descriptor(descriptor, path, max_streamed_bytes, &file->read, err);
    close(descriptor);
    file->shape[0] = file->mapped ? file->mapped : file->read.size;
    file->array = (tbc_array){.data = file->mapped ? file->mapping : file->read.data, .rank = 1, .shape = file->shape};
    return ok;
}

static bool explain(tbc_error **err, const char *verb, const char *path)
{
    tbc_text before = {0};
    tbc_text_format(&before, "cannot %s '%s': ", verb, path);
    cli_explain(err, tbc_text_string(&before), "");
    tbc_text_free(&before);
    return false;
}

bool cli_array_load(cli_array_file *file, const char *path, cli_file_kind kind, tbc_error **err)
{
    if (!open_bytes(file, path, err))
        return false;
    return kind == CLI_FILE_RAW ||
           (kind == CLI_FILE_NPY ? cli_npy_decode : cli_picture_decode)(file, file->array.data, file->shape[0], err) ||
           explain(err, "read", path);
}

void cli_array_close(cli_array_file *file)
{
    if (file->mapped)
        munmap(file->mapping, file->mapped);
    tbc_text_free(&file->dtype);
    tbc_text_free(&file->read);
    tbc_text_free(&file->pixels);
    *file = (cli_array_file){0};
}

// Ctrl-C waits, so that it leaves no temporary file.
static bool replace(const char *path, const void *bytes, size_t size, tbc_error **err)
{
    struct stat status;
    sigset_t held, previous;
    sigemptyset(&held);
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) {
        sigaddset(&held, SIGINT);
        sigaddset(&held, SIGTERM);
    }
    pthread_sigmask(SIG_BLOCK, &held, &previous);
    bool ok = tbc_file_replace(path, bytes, size, err);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return ok;
}

bool cli_array_save(const tbc_array *array, const char *path, tbc_error **err)
{
    cli_file_kind kind = cli_file_kind_of(path);
    size_t length;
    if (kind != CLI_FILE_NPY && kind != CLI_FILE_PNG)
        return tbc_array_measure(array, &length, err) && replace(path, array->data, length, err);
    tbc_text encoded = {0};
    bool ok = ((kind == CLI_FILE_NPY ? cli_npy_encode : cli_png_encode)(array, &encoded, err) ||
               explain(err, "write", path)) &&
              (!encoded.failed || tbc_fail_memory(err)) && replace(path, encoded.data, encoded.size, err);
    tbc_text_free(&encoded);
    return ok;
}
