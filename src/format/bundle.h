// A JSON object and named byte strings under one checksum. Requests to the compiler, its replies and cache entries are
// all bundles. On disk, little-endian:
//
//   "TBCBNDL1"
//   32 hex digits: the XXH3-128 of all that follows
//   u64 size, JSON
//   for each part: u64 size, name, u64 size, bytes
#ifndef TBC_FORMAT_BUNDLE_H
#define TBC_FORMAT_BUNDLE_H

#include <jansson.h>

#include "base/arena.h"
#include "base/text.h"

typedef struct tbc_part {
    const char *name;
    const char *bytes; // A NUL follows them.
    size_t size;
    struct tbc_part *next;
} tbc_part;

// Start from {0}. Owns `json` and its parts.
typedef struct tbc_bundle {
    json_t *json;
    tbc_part *parts; // In the order added.
    tbc_arena arena;
} tbc_bundle;

// Copies the name and the bytes. Lack of memory shows when the bundle is encoded.
void tbc_bundle_add(tbc_bundle *bundle, const char *name, const void *bytes, size_t size);
const tbc_part *tbc_bundle_find(const tbc_bundle *bundle, const char *name); // Or NULL.

// Appends to `out`. Equal bundles give equal bytes, so their hash can be a cache key.
bool tbc_bundle_encode(const tbc_bundle *bundle, tbc_text *out, tbc_error **err);

// Fills an empty bundle. Damaged bytes are a TBC_ERROR_FILE that mentions `name`.
bool tbc_bundle_decode(tbc_bundle *bundle, const void *bytes, size_t size, const char *name, tbc_error **err);

void tbc_bundle_free(tbc_bundle *bundle);

// Paths and source lines need not be UTF-8, but JSON must be. These carry any bytes there and back: the result of the
// first is a string, or an array of byte values. The second gives NULL for anything else.
json_t *tbc_json_from_bytes(const char *string);
const char *tbc_json_to_bytes(const json_t *json, tbc_arena *arena);

#endif
