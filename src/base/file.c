#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_STEP = 64 * 1024 };

static bool fail_errno(tbc_error **err, const char *verb, const char *name)
{
    return tbc_fail(err, TBC_ERROR_FILE, "cannot %s '%s': %m", verb, name);
}

bool tbc_file_read_descriptor(int descriptor, const char *name, size_t limit, tbc_text *out, tbc_error **err)
{
    struct stat status;
    size_t expected = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    for (size_t total = 0; expected <= limit && total <= limit;) {
        char *end = tbc_text_reserve(out, total < expected ? expected - total + 1 : total == expected ? 1 : READ_STEP);
        if (!end)
            return tbc_fail_memory(err);
        ssize_t got = read(descriptor, end, out->capacity - out->size - 1);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return fail_errno(err, "read", name);
        if (got > 0) {
            end[got] = '\0';
            out->size += (size_t)got;
            total += (size_t)got;
        }
    }
    return tbc_fail(err, TBC_ERROR_LIMIT, "'%s' is larger than the limit of %zu bytes", name, limit);
}

bool tbc_file_read(const char *path, size_t limit, tbc_text *out, tbc_error **err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(err, "open", path);
    bool ok = tbc_file_read_descriptor(descriptor, path, limit, out, err);
    close(descriptor);
    return ok;
}

bool tbc_file_write_descriptor(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(descriptor, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

static bool write_and_close(int descriptor, const void *bytes, size_t size)
{
    if (descriptor < 0)
        return false;
    bool wrote = tbc_file_write_descriptor(descriptor, bytes, size);
    return close(descriptor) == 0 && wrote;
}

static int create_beside(const char *path, tbc_text *name)
{
    static atomic_uint serial;
    int descriptor;
    do {
        tbc_text_free(name);
        tbc_text_format(name, "%s.%d-%u.tmp", path, getpid(), atomic_fetch_add(&serial, 1));
        descriptor = open(tbc_text_string(name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

bool tbc_file_replace(const char *path, const void *bytes, size_t size, tbc_error **err)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, size) || fail_errno(err, "write", path);

    char *resolved = realpath(path, NULL); // A symbolic link keeps pointing at the file.
    const char *target = resolved ? resolved : path;
    tbc_text temporary = {0};
    int descriptor = create_beside(target, &temporary);
    if (descriptor >= 0 && exists)
        fchmod(descriptor, old.st_mode & 0777);
    bool ok = (write_and_close(descriptor, bytes, size) && rename(tbc_text_string(&temporary), target) == 0) ||
              fail_errno(err, "write", path);
    if (!ok && descriptor >= 0)
        unlink(tbc_text_string(&temporary));
    tbc_text_free(&temporary);
    free(resolved);
    return ok;
}

int tbc_file_in_memory(const char *name, const void *bytes, size_t size, tbc_error **err)
{
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor >= 0 && tbc_file_write_descriptor(descriptor, bytes, size) && lseek(descriptor, 0, SEEK_SET) == 0)
        return descriptor;
    fail_errno(err, "make the in-memory file", name);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}
