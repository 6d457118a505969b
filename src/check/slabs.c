#include "check/slabs.h"

#include <sys/mman.h>

#include "base/numbers.h"

enum { FIRST_SLAB = 128 << 10, LARGEST_SLAB = 16 << 20 };

typedef struct tbc_slab {
    struct tbc_slab *older;
    size_t size;
} slab;

void *tbc_slabs_allocate(tbc_slabs *slabs, size_t size)
{
    size = tbc_round_up(size, sizeof(uint64_t));
    if (!slabs->newest || size > slabs->newest->size - slabs->used) {
        size_t length = slabs->newest ? TBC_MIN(2 * slabs->newest->size, LARGEST_SLAB) : FIRST_SLAB;
        slab *added = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (added == MAP_FAILED)
            return NULL;
        madvise(added, length, MADV_HUGEPAGE);
        *added = (slab){slabs->newest, length};
        *slabs = (tbc_slabs){added, sizeof *added};
    }
    slabs->used += size;
    return (char *)slabs->newest + slabs->used - size;
}

void tbc_slabs_free(tbc_slabs *slabs)
{
    for (slab *each = slabs->newest, *older; each; each = older) {
        older = each->older;
        munmap(each, each->size);
    }
    *slabs = (tbc_slabs){0};
}
