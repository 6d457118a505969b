// Memory for a process that serves one request: nothing is freed, and running out ends the request.
#ifndef TBC_COMPILER_MEMORY_H
#define TBC_COMPILER_MEMORY_H

#include "format/bundle.h"

_Noreturn void tbc_out_of_memory(void);

void *tbc_allocate(size_t count, size_t size) __attribute__((returns_nonnull)); // Zeroed.
char *tbc_copy(const void *bytes, size_t size);                                 // A NUL follows the copy.
char *tbc_keep(tbc_text *text);                                                 // A copy that lasts. Frees the text.
char *tbc_format(const char *format, ...) TBC_PRINTF(1);
char *tbc_format_va(const char *format, va_list arguments);
const char *tbc_json_string(const json_t *json); // Of tbc_json_from_bytes; NULL for anything else.
void tbc_add_bundle(tbc_bundle *outer, const char *name, const tbc_bundle *inner); // Encoded, as a part.
bool tbc_starts_with(const char *string, const char *prefix);

#define TBC_NEW(type, count) ((type *)tbc_allocate(count, sizeof(type)))

// A growing array. Start from {0}. Pushing may move the items, and evaluates `list` more than once.
#define TBC_LIST(type)                                                                                                 \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
#define TBC_PUSH(list, ...)                                                                                            \
    ((list).items = tbc_list_grow((list).items, (list).count, &(list).capacity, sizeof(__typeof__(*(list).items))),    \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)

// `item` points at each in turn.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared.
#define TBC_EACH(item, list)                                                                                           \
    for (__typeof__(&*(list).items) item = (list).items; item && item < (list).items + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

void *tbc_list_grow(void *items, size_t count, size_t *capacity, size_t size) __attribute__((returns_nonnull));

// From pointers to pointers. Start from {0}.
typedef struct tbc_map {
    struct tbc_map_entry *entries;
    size_t count, capacity;
} tbc_map;

void *tbc_map_get(const tbc_map *map, const void *key); // NULL when absent.
void tbc_map_put(tbc_map *map, const void *key, void *value);

#endif
