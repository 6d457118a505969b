// Allocations that are freed together. Start from {0}. A failure returns NULL and sets `failed`.
#ifndef TBC_BASE_ARENA_H
#define TBC_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tbc_arena {
    struct tbc_arena_chunk *chunks;
    bool failed;
} tbc_arena;

void *tbc_arena_array(tbc_arena *arena, size_t count, size_t size);     // Zeroed, and aligned for any type.
void *tbc_arena_copy(tbc_arena *arena, const void *bytes, size_t size); // A NUL follows the copy.
char *tbc_arena_string(tbc_arena *arena, const char *string);           // NULL is copied as "".
void tbc_arena_free(tbc_arena *arena);

#endif
