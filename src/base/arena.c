#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_CHUNK = 1024, LARGEST_SHARED_CHUNK = 256 * 1024 };

typedef struct tbc_arena_chunk {
    struct tbc_arena_chunk *next;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
} chunk;

void *tbc_arena_array(tbc_arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size) {
        arena->failed = true;
        return NULL;
    }
    size_t bytes = (count * size + alignof(max_align_t)) & ~(alignof(max_align_t) - 1);
    chunk *top = arena->chunks;
    if (!top || top->capacity - top->used < bytes) {
        size_t capacity = top ? 2 * top->capacity : SMALLEST_CHUNK;
        capacity = capacity > LARGEST_SHARED_CHUNK ? LARGEST_SHARED_CHUNK : capacity;
        capacity = capacity < bytes ? bytes : capacity;
        top = calloc(1, sizeof *top + capacity);
        if (!top) {
            arena->failed = true;
            return NULL;
        }
        top->next = arena->chunks;
        top->capacity = capacity;
        arena->chunks = top;
    }
    top->used += bytes;
    return top->bytes + top->used - bytes;
}

void *tbc_arena_copy(tbc_arena *arena, const void *bytes, size_t size)
{
    void *copy = tbc_arena_array(arena, size + 1, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *tbc_arena_string(tbc_arena *arena, const char *string)
{
    return tbc_arena_copy(arena, string, string ? strlen(string) : 0);
}

void tbc_arena_free(tbc_arena *arena)
{
    while (arena->chunks) {
        chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    arena->failed = false;
}
