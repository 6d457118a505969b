#include "compiler/front/sources.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "compiler/front/front.h"
#include "compiler/support/report.h"

static tbc_source absent;

static const char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? tbc_copy(path, (size_t)(slash - path) + (slash == path)) : "";
}

static const char *join(const char *folder, const char *name)
{
    const char *path = *name == '/' || !folder || !*folder
                           ? name
                           : tbc_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    return path;
}

static bool is_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && !S_ISDIR(status.st_mode);
}

const char *tbc_data_folder(void)
{
    static const char *found;
    if (found)
        return found;
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        tbc_give_up(TBC_ERROR_COMPILER, "tombac-cc cannot find its own path in /proc/self/exe");
    const char *folder = program;
    for (int up = 0; up < 4; up++) {
        folder = folder_of(folder);
        if (is_file(join(folder, "share/tombac/prelude.h")))
            return found = join(folder, "share/tombac");
    }
    tbc_give_up(TBC_ERROR_COMPILER,
                "the Metal standard library, share/tombac/prelude.h, is neither beside nor above %s; "
                "build or install Tombac again",
                program);
}

static void decode_utf16(tbc_source *file, bool big_endian)
{
    const unsigned char *bytes = (const unsigned char *)file->text;
    char *text = TBC_NEW(char, 2 * file->size), *out = text;
    for (size_t i = 2; i + 1 < file->size; i += 2) {
        unsigned unit = (unsigned)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if (unit >= 0x800)
            *out++ = (char)(0xE0 | unit >> 12);
        if (unit >= 0x80)
            *out++ = (char)(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3F) : 0xC0 | unit >> 6);
        *out++ = (char)(unit >= 0x80 ? 0x80 | (unit & 0x3F) : unit);
    }
    file->text = text;
    file->size = (size_t)(out - text);
}

// `bytes` must be followed by a NUL.
static tbc_source *add(tbc_sources *sources, const char *path, const char *identity, const char *bytes, size_t size)
{
    tbc_source *file = TBC_NEW(tbc_source, 1);
    *file = (tbc_source){.path = path, .identity = tbc_word_of(identity), .text = bytes, .size = size};
    if (!strncmp(bytes, "\xEF\xBB\xBF", 3)) {
        file->text += 3;
        file->size -= 3;
    } else if (!strncmp(bytes, "\xFF\xFE", 2) || !strncmp(bytes, "\xFE\xFF", 2)) {
        decode_utf16(file, bytes[0] == '\xFE');
    }
    tbc_map_put(&sources->by_path, tbc_word_of(path), file);
    tbc_report_source(path, file->text, file->size);
    return file;
}

static tbc_source *add_to_snapshot(tbc_sources *sources, const char *path, const char *identity, const char *bytes,
                                   size_t size)
{
    json_t *files = json_object_get(sources->snapshot.json, "files");
    tbc_bundle_add(&sources->snapshot, tbc_format("file %zu", json_array_size(files)), bytes, size);
    json_array_append_new(
        files, json_pack("{so so}", "path", tbc_json_from_bytes(path), "identity", tbc_json_from_bytes(identity)));
    return add(sources, path, identity, bytes, size);
}

static void depend_on(tbc_sources *sources, const char *path, const tbc_text *content)
{
    json_t *hash = content ? json_string(tbc_hash_bytes(content->data, content->size).hex) : json_null();
    json_array_append_new(sources->dependencies, json_pack("{so so}", "path", tbc_json_from_bytes(path), "hash", hash));
}

static tbc_text read_or_give_up(const char *path)
{
    tbc_text content = {0};
    tbc_error *error = NULL;
    if (!tbc_file_read(path, TBC_MAX_SOURCE_BYTES, &content, &error))
        tbc_give_up(tbc_error_get_code(error), "%s", tbc_error_message(error));
    return content;
}

static tbc_source *read_user_file(tbc_sources *sources, const char *path, const char *on_disk)
{
    tbc_text content = read_or_give_up(on_disk);
    depend_on(sources, on_disk, &content);
    char real[PATH_MAX];
    const char *identity = realpath(on_disk, real) ? real : on_disk;
    // A hash, so that a library that is passed on does not hold the names of its author's folders.
    return add_to_snapshot(sources, path, tbc_hash_bytes(identity, strlen(identity)).hex, tbc_text_string(&content),
                           content.size);
}

// Files on a Mac are found whatever their case, and some includes rely on it.
static const char *in_any_case(const char *path)
{
    const char *folder = folder_of(path), *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *found = NULL;
    DIR *listing = opendir(*folder ? folder : ".");
    for (struct dirent *entry; listing && !found && (entry = readdir(listing));)
        if (!strcasecmp(entry->d_name, name))
            found = join(folder, tbc_copy(entry->d_name, strlen(entry->d_name)));
    if (listing)
        closedir(listing);
    return found && is_file(found) ? found : NULL;
}

static tbc_source *user_file(tbc_sources *sources, const char *path, bool any_case)
{
    tbc_source *known = tbc_map_get(&sources->by_path, tbc_word_of(path));
    if (known && known != &absent)
        return known;
    if (sources->from_snapshot || (known && !any_case))
        return NULL;
    const char *on_disk = join(sources->directory, path);
    const char *found = any_case ? in_any_case(on_disk) : is_file(on_disk) ? on_disk : NULL;
    if (found)
        return read_user_file(sources, path, found);
    if (!known)
        depend_on(sources, on_disk, NULL);
    tbc_map_put(&sources->by_path, tbc_word_of(path), &absent);
    return NULL;
}

static tbc_source *stdlib_file(tbc_sources *sources, const char *name)
{
    if (!sources->stdlib_folder)
        sources->stdlib_folder = join(tbc_data_folder(), "include");
    const char *path = tbc_format(TBC_FRONT_STDLIB "%s", name), *on_disk = join(sources->stdlib_folder, name);
    tbc_source *file = tbc_map_get(&sources->by_path, tbc_word_of(path));
    if (file || *name == '/' || !is_file(on_disk))
        return file;
    tbc_text content = read_or_give_up(on_disk);
    char real[PATH_MAX];
    file = add(sources, path, realpath(on_disk, real) ? real : path, tbc_text_string(&content), content.size);
    file->stdlib = true;
    return file;
}

static tbc_source *search_user_folders(tbc_sources *sources, const char *beside, const char *name, bool any_case)
{
    tbc_source *file = beside ? user_file(sources, join(beside, name), any_case) : NULL;
    TBC_EACH (folder, sources->include_folders)
        file = file ? file : user_file(sources, join(*folder, name), any_case);
    return file;
}

tbc_source *tbc_sources_find(tbc_sources *sources, const tbc_source *includer, const char *name, bool angled)
{
    tbc_source *file = NULL;
    if (includer->stdlib && !angled)
        file = stdlib_file(sources, join(folder_of(includer->path + strlen(TBC_FRONT_STDLIB)), name));
    if (!file && (angled || includer->stdlib))
        file = stdlib_file(sources, name);
    const char *beside = angled && *name != '/' ? NULL : folder_of(includer->path);
    file = file ? file : search_user_folders(sources, beside, name, false);
    file = file ? file : stdlib_file(sources, name);
    return file ? file : search_user_folders(sources, beside, name, true);
}

static tbc_sources *with_options(const json_t *options)
{
    tbc_sources *sources = TBC_NEW(tbc_sources, 1);
    sources->options = options;
    sources->dependencies = json_array();
    sources->directory = tbc_json_string(json_object_get(options, "directory"));
    const json_t *folders = json_object_get(options, "include");
    for (size_t i = 0; i < json_array_size(folders); i++)
        TBC_PUSH(sources->include_folders, tbc_json_string(json_array_get(folders, i)));
    return sources;
}

static _Noreturn void give_up_on_snapshot(void)
{
    tbc_give_up(TBC_ERROR_FILE, "the library's copy of its sources is damaged; build the library again");
}

tbc_sources *tbc_sources_restore(const tbc_part *snapshot)
{
    tbc_bundle bundle = {0};
    if (!snapshot || !tbc_bundle_decode(&bundle, snapshot->bytes, snapshot->size, "snapshot", NULL))
        give_up_on_snapshot();
    tbc_sources *sources = with_options(json_object_get(bundle.json, "request"));
    sources->snapshot = bundle;
    sources->from_snapshot = true;
    const json_t *files = json_object_get(bundle.json, "files");
    size_t roots = json_array_size(json_object_get(sources->options, "sources"));
    const tbc_part *part = bundle.parts;
    for (size_t i = 0; i < json_array_size(files); i++, part = part->next) {
        const char *path = tbc_json_string(json_object_get(json_array_get(files, i), "path"));
        const char *identity = tbc_json_string(json_object_get(json_array_get(files, i), "identity"));
        if (!part || !path || !identity)
            give_up_on_snapshot();
        tbc_source *file = add(sources, path, identity, part->bytes, part->size);
        if (i < roots)
            TBC_PUSH(sources->roots, file);
    }
    return sources;
}

static tbc_source *read_root(tbc_sources *sources, const tbc_bundle *request, const json_t *entry)
{
    const char *path = tbc_json_string(json_object_get(entry, "path"));
    if (path)
        return read_user_file(sources, join("", path), join(sources->directory, path));
    const char *name = tbc_json_string(json_object_get(entry, "name"));
    const char *part_name = json_string_value(json_object_get(entry, "part"));
    const tbc_part *part = part_name ? tbc_bundle_find(request, part_name) : NULL;
    if (!name || !part)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "a source needs a path, or a name and its text");
    if (part->size > TBC_MAX_SOURCE_BYTES)
        tbc_give_up(TBC_ERROR_LIMIT, "%s has %zu bytes of source, but the limit is %d; split it into several files",
                    name, part->size, TBC_MAX_SOURCE_BYTES);
    return add_to_snapshot(sources, name, name, part->bytes, part->size);
}

tbc_sources *tbc_sources_open(const tbc_bundle *request)
{
    const tbc_part *snapshot = tbc_bundle_find(request, "snapshot");
    if (snapshot)
        return tbc_sources_restore(snapshot);
    tbc_sources *sources = with_options(request->json);
    json_t *kept = json_deep_copy(request->json);
    json_object_del(kept, "directory");
    sources->snapshot.json = json_pack("{so s[]}", "request", kept, "files");
    const json_t *roots = json_object_get(request->json, "sources");
    for (size_t i = 0; i < json_array_size(roots); i++)
        TBC_PUSH(sources->roots, read_root(sources, request, json_array_get(roots, i)));
    return sources;
}
