#include "compiler/support/memory.h"

#include <string.h>

#include "compiler/support/report.h"

typedef struct tbc_map_entry {
    const void *key;
    void *value;
} entry;

static tbc_arena everything;

void tbc_out_of_memory(void)
{
    tbc_give_up(TBC_ERROR_OUT_OF_MEMORY, "the compiler ran out of memory");
}

void *tbc_allocate(size_t count, size_t size)
{
    void *memory = tbc_arena_array(&everything, count, size);
    if (!memory)
        tbc_out_of_memory();
    return memory;
}

char *tbc_copy(const void *bytes, size_t size)
{
    char *copy = tbc_allocate(size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *tbc_keep(tbc_text *text)
{
    if (text->failed)
        tbc_out_of_memory();
    char *string = tbc_copy(text->data, text->size);
    tbc_text_free(text);
    return string;
}

char *tbc_format_va(const char *format, va_list arguments)
{
    tbc_text text = {0};
    tbc_text_format_va(&text, format, arguments);
    return tbc_keep(&text);
}

char *tbc_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = tbc_format_va(format, arguments);
    va_end(arguments);
    return string;
}

const char *tbc_json_string(const json_t *json)
{
    const char *string = tbc_json_to_bytes(json, &everything);
    if (everything.failed)
        tbc_out_of_memory();
    return string;
}

void tbc_add_bundle(tbc_bundle *outer, const char *name, const tbc_bundle *inner)
{
    tbc_text bytes = {0};
    if (!inner->json || !tbc_bundle_encode(inner, &bytes, NULL))
        tbc_out_of_memory();
    tbc_bundle_add(outer, name, bytes.data, bytes.size);
    tbc_text_free(&bytes);
}

bool tbc_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

void *tbc_list_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *grown = tbc_allocate(*capacity, size);
    return count ? memcpy(grown, items, count * size) : grown;
}

static entry *find(const tbc_map *map, const void *key)
{
    size_t at = (uintptr_t)key * 0x9E3779B97F4A7C15U >> 32;
    for (;; at++) {
        entry *candidate = &map->entries[at & (map->capacity - 1)];
        if (!candidate->key || candidate->key == key)
            return candidate;
    }
}

void *tbc_map_get(const tbc_map *map, const void *key)
{
    return map->capacity ? find(map, key)->value : NULL;
}

void tbc_map_put(tbc_map *map, const void *key, void *value)
{
    if (2 * map->count >= map->capacity) {
        tbc_map old = *map;
        map->capacity = old.capacity ? 2 * old.capacity : 16;
        map->entries = TBC_NEW(entry, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *find(map, old.entries[i].key) = old.entries[i];
    }
    entry *slot = find(map, key);
    map->count += !slot->key;
    *slot = (entry){key, value};
}
