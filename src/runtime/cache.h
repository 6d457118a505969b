// The disk cache, which processes share without locks: an entry appears whole or not at all, and carries a checksum.
// Nothing here fails. A cache that is missing, damaged, full or read-only only costs time.
#ifndef TBC_RUNTIME_CACHE_H
#define TBC_RUNTIME_CACHE_H

#include "base/hash.h"
#include "format/bundle.h"

bool tbc_cache_load(const tbc_hash *key, tbc_bundle *entry); // Fills an empty bundle, or says that there is none.
void tbc_cache_store(const tbc_hash *key, const tbc_bundle *entry);

// A hash of several strings, which end at a NULL.
tbc_hash tbc_cache_key(const char *first, ...) __attribute__((sentinel));

#endif
