// Entries lie in 16 folders by their key's first digit. Each folder keeps to a sixteenth of the size limit, so a store
// has only a few files to look at.
#include "runtime/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/settings.h"

enum {
    FOLDERS = 16,
    KEY_LENGTH = sizeof(tbc_hash) - 1,
    DEFAULT_MEGABYTES = 2048,
    LARGEST_ENTRY = 1 << 30,
    HOUR = 3600,
};

typedef struct entry_file {
    char name[64];
    double age;
    double bytes;
} entry_file;

tbc_hash tbc_cache_key(const char *first, ...)
{
    tbc_hash chain[2] = {0};
    va_list strings;
    va_start(strings, first);
    for (const char *string = first; string; string = va_arg(strings, const char *)) {
        chain[1] = tbc_hash_bytes(string, strlen(string));
        chain[0] = tbc_hash_bytes(chain, sizeof chain);
    }
    va_end(strings);
    return chain[0];
}

static bool folder_for(const tbc_hash *key, tbc_text *path)
{
    if (tbc_setting("TOMBAC_CACHE"))
        tbc_text_add(path, tbc_setting("TOMBAC_CACHE"));
    else if (!tbc_user_folder("XDG_CACHE_HOME", ".cache", path))
        return false;
    tbc_text_format(path, "/%c/", key->hex[0]);
    return !path->failed;
}

// The cache holds code that we run, so an entry must be ours, root's or the folder owner's.
static int open_entry(const tbc_hash *key)
{
    tbc_text path = {0};
    int file = -1;
    struct stat folder, status;
    if (folder_for(key, &path) && stat(path.data, &folder) == 0) {
        tbc_text_add(&path, key->hex);
        file = open(path.data, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    tbc_text_free(&path);
    if (file < 0)
        return -1;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != geteuid() && status.st_uid != 0 && status.st_uid != folder.st_uid)) {
        close(file);
        return -1;
    }
    if (time(NULL) - status.st_mtime > HOUR)
        futimens(file, NULL); // Entries in use are the last to go.
    return file;
}

bool tbc_cache_load(const tbc_hash *key, tbc_bundle *entry)
{
    int file = open_entry(key);
    if (file < 0)
        return false;
    tbc_text bytes = {0};
    bool ok = tbc_file_read_descriptor(file, key->hex, LARGEST_ENTRY, &bytes, NULL) &&
              tbc_bundle_decode(entry, bytes.data, bytes.size, key->hex, NULL);
    tbc_text_free(&bytes);
    close(file);
    return ok;
}

// Only names that we could have written: TOMBAC_CACHE may be a folder that holds other things.
static bool is_ours(const char *name)
{
    size_t length = strlen(name);
    return strspn(name, "0123456789abcdef") == KEY_LENGTH && length < sizeof((entry_file){0}.name) &&
           (length == KEY_LENGTH || strcmp(name + length - strlen(".tmp"), ".tmp") == 0);
}

static int youngest_first(const void *left, const void *right)
{
    double a = ((const entry_file *)left)->age, b = ((const entry_file *)right)->age;
    return (a > b) - (a < b);
}

static void list_entries(DIR *folder, tbc_text *list)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (struct dirent *found = readdir(folder); found; found = readdir(folder)) {
        struct stat status;
        if (!is_ours(found->d_name) || fstatat(dirfd(folder), found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        entry_file file = {
            .age = (double)(now.tv_sec - status.st_mtim.tv_sec) + (double)(now.tv_nsec - status.st_mtim.tv_nsec) * 1e-9,
            .bytes = (double)status.st_size,
        };
        memcpy(file.name, found->d_name, strlen(found->d_name) + 1);
        if (strlen(file.name) == KEY_LENGTH)
            tbc_text_append(list, &file, sizeof file);
        else if (file.age > HOUR) // Its writer was killed.
            unlinkat(dirfd(folder), file.name, 0);
    }
}

static void trim(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    tbc_text list = {0};
    list_entries(folder, &list);
    entry_file *files = (entry_file *)list.data;
    size_t count = list.size / sizeof *files;
    if (count)
        qsort(files, count, sizeof *files, youngest_first);
    double room = tbc_setting_number("TOMBAC_CACHE_MB", DEFAULT_MEGABYTES) * (1 << 20) / FOLDERS;
    for (size_t i = 0; i < count; i++) {
        if (files[i].bytes > room)
            unlinkat(dirfd(folder), files[i].name, 0);
        else
            room -= files[i].bytes;
    }
    tbc_text_free(&list);
    closedir(folder);
}

void tbc_cache_store(const tbc_hash *key, const tbc_bundle *entry)
{
    tbc_text folder = {0}, path = {0}, bytes = {0};
    if (folder_for(key, &folder) && tbc_bundle_encode(entry, &bytes, NULL)) {
        tbc_make_folders(folder.data);
        tbc_text_format(&path, "%s%s", folder.data, key->hex);
        if (!path.failed) {
            unlink(path.data); // Whatever is there is stale or damaged, and might not even be a file.
            tbc_file_replace(path.data, bytes.data, bytes.size, NULL);
        }
        trim(folder.data);
    }
    tbc_text_free(&folder);
    tbc_text_free(&path);
    tbc_text_free(&bytes);
}
