// Tables of winners, whose layout is in docs/formats.md.
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/constants.h"
#include "runtime/object.h"
#include "runtime/settings.h"

#define TABLE_FORMAT "tombac-tuning"
enum { TABLE_VERSION = 1, LARGEST_TABLE = 64 << 20 };

typedef struct found_choice {
    tbc_choice choice;
    tbc_arena arena;
} found_choice;

static bool resolve(const char *given, tbc_text *path, tbc_error **err)
{
    if (given || tbc_setting("TOMBAC_TUNING"))
        tbc_text_add(path, given ? given : tbc_setting("TOMBAC_TUNING"));
    else if (!tbc_user_folder("XDG_DATA_HOME", ".local/share", path))
        return tbc_fail(err, TBC_ERROR_NOT_FOUND, "there is no home folder for the tuning table; set TOMBAC_TUNING");
    else
        tbc_text_add(path, "/tuning.json");
    return path->failed ? tbc_fail_memory(err)
                        : path->size || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the tuning table's path is empty");
}

// A file that is not there, or holds nothing, is an empty table. Any other that we cannot read is left as it is.
static json_t *read_table(const char *path, tbc_error **err)
{
    tbc_text text = {0};
    if ((access(path, F_OK) == 0 || errno != ENOENT) && !tbc_file_read(path, LARGEST_TABLE, &text, err)) {
        tbc_text_free(&text);
        return NULL;
    }
    json_t *table = text.size ? json_loadb(text.data, text.size, 0, NULL)
                              : json_pack("{ss si s[]}", "format", TABLE_FORMAT, "version", TABLE_VERSION, "entries");
    tbc_text_free(&text);
    const char *format = json_string_value(json_object_get(table, "format"));
    json_int_t version = json_integer_value(json_object_get(table, "version"));
    bool ours = format && strcmp(format, TABLE_FORMAT) == 0;
    if (ours && version > TABLE_VERSION)
        tbc_fail(err, TBC_ERROR_UNSUPPORTED, "the tuning table '%s' has version %lld, but Tombac %s reads up to %d",
                 path, version, TBC_VERSION, TABLE_VERSION);
    else if (!ours || !json_is_array(json_object_get(table, "entries")))
        tbc_fail(err, TBC_ERROR_FILE, "'%s' is not a tuning table, or is damaged", path);
    else
        return table;
    json_decref(table);
    return NULL;
}

static json_t *size_to_json(tbc_size size)
{
    return json_pack("[III]", (json_int_t)size.width, (json_int_t)size.height, (json_int_t)size.depth);
}

static size_t axis_of(const json_t *entry, const char *key, size_t axis)
{
    return (size_t)json_integer_value(json_array_get(json_object_get(entry, key), axis));
}

static json_t *make_key(const char *name, const tbc_device *device, tbc_size problem)
{
    return json_pack("{so so ss si so}", "name", tbc_json_from_bytes(name), "device", tbc_json_from_bytes(device->name),
                     "target", device->target, "cores", device->info.cores, "problem", size_to_json(problem));
}

static bool same_field(const json_t *entry, const json_t *key, const char *field)
{
    return json_equal(json_object_get(entry, field), json_object_get(key, field));
}

// In doublings of the problem and of the cores; infinite for another name or device.
static double distance(const json_t *entry, const json_t *key)
{
    if (!same_field(entry, key, "name") || !same_field(entry, key, "device") || !same_field(entry, key, "target"))
        return INFINITY;
    double sum = fabs(log2((1 + json_number_value(json_object_get(entry, "cores"))) /
                           (1 + json_number_value(json_object_get(key, "cores")))));
    for (size_t axis = 0; axis < 3; axis++)
        sum += fabs(log2((1 + (double)axis_of(entry, "problem", axis)) / (1 + (double)axis_of(key, "problem", axis))));
    return sum;
}

static bool replace_entry(const char *path, json_t *entry, tbc_error **err)
{
    json_t *table = read_table(path, err), *entries = json_object_get(table, "entries");
    if (!table)
        return false;
    for (size_t i = json_array_size(entries); i-- > 0;)
        if (distance(json_array_get(entries, i), entry) == 0)
            json_array_remove(entries, i);
    char *text = json_array_append(entries, entry) == 0 ? json_dumps(table, JSON_INDENT(1)) : NULL;
    bool ok = text ? tbc_file_replace(path, text, strlen(text), err) : tbc_fail_memory(err);
    free(text);
    json_decref(table);
    return ok;
}

// The lock is on the folder, since the file is replaced.
static bool replace_entry_locked(char *path, json_t *entry, tbc_error **err)
{
    const char *slash = strrchr(path, '/');
    tbc_text folder = {0};
    tbc_text_format(&folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    tbc_make_folders(path);
    int lock = open(tbc_text_string(&folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR) {
    }
    bool ok = replace_entry(path, entry, err);
    if (lock >= 0) {
        flock(lock, LOCK_UN); // A child forked meanwhile shares the descriptor.
        close(lock);
    }
    tbc_text_free(&folder);
    return ok;
}

bool tbc_tuning_save(const char *path, const char *name, tbc_size problem, const tbc_trial *trial, tbc_error **err)
{
    if (!tbc_require(name, "the tuning's name", err) || !tbc_require(trial, "the trial", err))
        return false;
    if (!trial->correct)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "a trial that is not correct cannot be saved as '%s'", name);
    const tbc_choice *choice = trial->choice;
    json_t *entry = make_key(name, trial->pipeline->device, problem);
    json_t *winner =
        json_pack("{so so so so sf}", "kernel", tbc_json_from_bytes(choice->kernel), "constants",
                  tbc_constants_to_json(choice->constants, err), "group_size", size_to_json(choice->group_size),
                  "label", tbc_json_from_bytes(choice->label), "seconds", trial->seconds);
    tbc_text file = {0};
    bool ok = (json_object_update(entry, winner) == 0 || tbc_fail_memory(err)) && resolve(path, &file, err) &&
              replace_entry_locked(file.data, entry, err);
    tbc_text_free(&file);
    json_decref(winner);
    json_decref(entry);
    return ok;
}

static tbc_choice *read_choice(const json_t *entry, const char *path, tbc_error **err)
{
    found_choice *found = calloc(1, sizeof *found);
    if (!found) {
        tbc_fail_memory(err);
        return NULL;
    }
    found->choice = (tbc_choice){
        .kernel = tbc_json_to_bytes(json_object_get(entry, "kernel"), &found->arena),
        .constants = tbc_constants_from_json(json_object_get(entry, "constants")),
        .group_size = {axis_of(entry, "group_size", 0), axis_of(entry, "group_size", 1),
                       axis_of(entry, "group_size", 2)},
        .label = tbc_json_to_bytes(json_object_get(entry, "label"), &found->arena),
    };
    if (found->choice.kernel && found->choice.label && json_is_array(json_object_get(entry, "constants")))
        return &found->choice;
    tbc_choice_release(&found->choice);
    tbc_fail(err, TBC_ERROR_FILE, "the tuning table '%s' is damaged", path);
    return NULL;
}

tbc_choice *tbc_tuning_find(const char *path, const char *name, const tbc_device *device, tbc_size problem,
                            tbc_error **err)
{
    tbc_text file = {0};
    bool ok = tbc_require(name, "the tuning's name", err) && tbc_require(device, "the device", err) &&
              resolve(path, &file, err);
    json_t *table = ok ? read_table(file.data, err) : NULL, *key = table ? make_key(name, device, problem) : NULL;
    const json_t *entries = json_object_get(table, "entries"), *nearest = NULL;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (distance(json_array_get(entries, i), key) < (nearest ? distance(nearest, key) : INFINITY))
            nearest = json_array_get(entries, i);
    tbc_choice *choice = nearest ? read_choice(nearest, file.data, err) : NULL;
    if (table && !nearest)
        tbc_fail(err, TBC_ERROR_NOT_FOUND, "'%s' has not been tuned for %s in '%s'", name, device->name, file.data);
    json_decref(key);
    json_decref(table);
    tbc_text_free(&file);
    return choice;
}

void tbc_choice_release(tbc_choice *choice)
{
    if (!choice)
        return;
    tbc_release((tbc_constants *)choice->constants);
    tbc_arena_free(&((found_choice *)choice)->arena);
    free(choice);
}
