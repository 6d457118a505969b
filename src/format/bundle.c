#include "format/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

static const char magic[] = "TBCBNDL1";
enum { MAGIC_SIZE = sizeof magic - 1, CHECKSUM_SIZE = sizeof(tbc_hash) - 1, HEADER_SIZE = MAGIC_SIZE + CHECKSUM_SIZE };

typedef struct span {
    const char *bytes;
    size_t size;
} span;

static void add_part(tbc_bundle *bundle, span name, span contents)
{
    tbc_part *part = tbc_arena_array(&bundle->arena, 1, sizeof *part);
    const char *name_copy = tbc_arena_copy(&bundle->arena, name.bytes, name.size);
    const char *copy = tbc_arena_copy(&bundle->arena, contents.bytes, contents.size);
    if (!part || !name_copy || !copy)
        return;
    *part = (tbc_part){.name = name_copy, .bytes = copy, .size = contents.size};
    tbc_part **end = &bundle->parts;
    while (*end)
        end = &(*end)->next;
    *end = part;
}

void tbc_bundle_add(tbc_bundle *bundle, const char *name, const void *bytes, size_t size)
{
    add_part(bundle, (span){name, strlen(name)}, (span){bytes, size});
}

const tbc_part *tbc_bundle_find(const tbc_bundle *bundle, const char *name)
{
    const tbc_part *part = bundle->parts;
    while (part && strcmp(part->name, name) != 0)
        part = part->next;
    return part;
}

static void put(tbc_text *out, const char *bytes, uint64_t size)
{
    tbc_text_append(out, &size, sizeof size);
    tbc_text_append(out, bytes, size);
}

bool tbc_bundle_encode(const tbc_bundle *bundle, tbc_text *out, tbc_error **err)
{
    char *json = bundle->arena.failed ? NULL : json_dumps(bundle->json, JSON_COMPACT | JSON_SORT_KEYS);
    if (!json)
        return tbc_fail_memory(err);
    size_t start = out->size;
    tbc_hash checksum = {0};
    tbc_text_add(out, magic);
    tbc_text_append(out, checksum.hex, CHECKSUM_SIZE);
    put(out, json, strlen(json));
    free(json);
    for (const tbc_part *part = bundle->parts; part; part = part->next) {
        put(out, part->name, strlen(part->name));
        put(out, part->bytes, part->size);
    }
    if (out->failed)
        return tbc_fail_memory(err);
    checksum = tbc_hash_bytes(out->data + start + HEADER_SIZE, out->size - start - HEADER_SIZE);
    memcpy(out->data + start + MAGIC_SIZE, checksum.hex, CHECKSUM_SIZE);
    return true;
}

static bool take(span *rest, span *field)
{
    uint64_t size;
    if (rest->size < sizeof size)
        return false;
    memcpy(&size, rest->bytes, sizeof size);
    if (size > rest->size - sizeof size)
        return false;
    *field = (span){rest->bytes + sizeof size, size};
    *rest = (span){field->bytes + size, rest->size - sizeof size - size};
    return true;
}

static bool decode(tbc_bundle *bundle, const char *bytes, size_t size)
{
    if (size < HEADER_SIZE || memcmp(bytes, magic, MAGIC_SIZE) != 0)
        return false;
    span rest = {bytes + HEADER_SIZE, size - HEADER_SIZE}, json, name, contents;
    tbc_hash checksum = tbc_hash_bytes(rest.bytes, rest.size);
    if (memcmp(checksum.hex, bytes + MAGIC_SIZE, CHECKSUM_SIZE) != 0 || !take(&rest, &json))
        return false;
    bundle->json = json_loadb(json.bytes, json.size, 0, NULL);
    while (rest.size) {
        if (!take(&rest, &name) || !take(&rest, &contents))
            return false;
        add_part(bundle, name, contents);
    }
    return json_is_object(bundle->json);
}

bool tbc_bundle_decode(tbc_bundle *bundle, const void *bytes, size_t size, const char *name, tbc_error **err)
{
    bool whole = decode(bundle, bytes, size), starved = bundle->arena.failed;
    if (whole && !starved)
        return true;
    tbc_bundle_free(bundle);
    return starved ? tbc_fail_memory(err) : tbc_fail(err, TBC_ERROR_FILE, "%s is damaged or cut short", name);
}

void tbc_bundle_free(tbc_bundle *bundle)
{
    json_decref(bundle->json);
    tbc_arena_free(&bundle->arena);
    *bundle = (tbc_bundle){0};
}

json_t *tbc_json_from_bytes(const char *string)
{
    json_t *json = json_string(string);
    if (json)
        return json;
    json = json_array();
    for (const char *at = string; at && *at; at++)
        json_array_append_new(json, json_integer((unsigned char)*at));
    return json;
}

const char *tbc_json_to_bytes(const json_t *json, tbc_arena *arena)
{
    if (!json_is_array(json))
        return json_is_string(json) ? tbc_arena_string(arena, json_string_value(json)) : NULL;
    char *string = tbc_arena_array(arena, json_array_size(json) + 1, 1);
    for (size_t i = 0; string && i < json_array_size(json); i++)
        string[i] = (char)json_integer_value(json_array_get(json, i));
    return string;
}
