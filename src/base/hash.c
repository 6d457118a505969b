#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

tbc_hash tbc_hash_bytes(const void *bytes, size_t size)
{
    XXH128_hash_t value = XXH3_128bits(bytes, size);
    tbc_hash hash;
    snprintf(hash.hex, sizeof hash.hex, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
    return hash;
}
