// Content hashes, for cache keys and checksums. They guard against accidents, not attackers.
#ifndef TBC_BASE_HASH_H
#define TBC_BASE_HASH_H

#include <stddef.h>

typedef struct tbc_hash {
    char hex[33]; // XXH3, 128 bits.
} tbc_hash;

tbc_hash tbc_hash_bytes(const void *bytes, size_t size);

#endif
