// Zeroed memory that is freed all at once. Large amounts come in huge pages, since faulting in small ones would take
// longer than the checks that use them. Start from {0}.
#ifndef TBC_CHECK_SLABS_H
#define TBC_CHECK_SLABS_H

#include <stddef.h>

typedef struct tbc_slabs {
    struct tbc_slab *newest;
    size_t used;
} tbc_slabs;

void *tbc_slabs_allocate(tbc_slabs *slabs, size_t size); // At most 16 KiB, aligned to 8. NULL when memory runs out.
void tbc_slabs_free(tbc_slabs *slabs);

#endif
