// A large buffer has a mapping of its own. Small ones come in sizes that double, and are reused. The first few thousand
// get their own guard regions too; later ones share, because a process may have only about 65,000 mappings.
#include "cpu/memory.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "base/numbers.h"
#include "base/text.h"
#include "runtime/process.h"

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    GUARD = HUGE_PAGE,
    ALIGNMENT = 256,
    PADDING = 512, // One SIMD-group's float4s.
    SMALLEST_BLOCK = 1024,
    SIZE_CLASSES = 8,
    SOLITARY_BLOCKS = 2048,
    SHARED_MAPPING = 4 << 20,
};

// Lists of pointers, kept apart from the blocks, where a stray write cannot damage them.
static tbc_text free_blocks[SIZE_CLASSES];
static size_t small_mappings;

// `size` bytes, a multiple of the page size, with a guard region on each side.
static char *map_guarded(size_t size)
{
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0, whole = GUARD + size + GUARD;
    char *reserved = mmap(NULL, whole + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED)
        return NULL;
    size_t skipped = slack ? -(uintptr_t)reserved % HUGE_PAGE : 0;
    char *start = reserved + skipped;
    if (skipped)
        munmap(reserved, skipped);
    if (slack)
        munmap(start + whole, slack - skipped);
    if (mprotect(start + GUARD, size, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, whole);
        return NULL;
    }
    if (slack)
        madvise(start + GUARD, size, MADV_HUGEPAGE);
    return start + GUARD;
}

// SIZE_CLASSES for a large buffer.
static int size_class(size_t length)
{
    int order = 0;
    while (order < SIZE_CLASSES && length > ((size_t)SMALLEST_BLOCK << order) - ALIGNMENT - PADDING)
        order++;
    return order;
}

static void refill(tbc_text *list, size_t block)
{
    bool solitary = small_mappings < SOLITARY_BLOCKS;
    size_t size = solitary ? tbc_round_up(block, PAGE) : SHARED_MAPPING;
    char *mapping = map_guarded(size);
    small_mappings += mapping != NULL;
    for (size_t offset = solitary ? size - block : 0; mapping && offset < size; offset += block) {
        char *start = mapping + offset;
        tbc_text_append(list, (const void *)&start, sizeof start);
    }
}

static void *allocate_small(int order)
{
    size_t size = (size_t)SMALLEST_BLOCK << order;
    tbc_text *list = &free_blocks[order];
    char *block = NULL;
    tbc_lock(TBC_LOCK_MEMORY);
    list->failed = false;
    if (!list->size)
        refill(list, size);
    if (list->size) {
        list->size -= sizeof block;
        memcpy((void *)&block, list->data + list->size, sizeof block);
    }
    tbc_unlock(TBC_LOCK_MEMORY);
    return block ? (char *)memset(block, 0, size) + ALIGNMENT : NULL;
}

static size_t mapped_size(size_t offset, size_t length)
{
    return tbc_round_up(offset + length + PADDING, PAGE);
}

void *tbc_cpu_allocate(size_t length)
{
    if (size_class(length) < SIZE_CLASSES)
        return allocate_small(size_class(length));
    // Buffers that all began at the same place in a page would fight over the same cache sets.
    static atomic_uint serial;
    size_t offset = (size_t)(1 + atomic_fetch_add(&serial, 1) * 4 % (PAGE / ALIGNMENT - 1)) * ALIGNMENT;
    char *mapping = map_guarded(mapped_size(offset, length));
    return mapping ? mapping + offset : NULL;
}

void tbc_cpu_free(void *memory, size_t length)
{
    if (!memory)
        return;
    if (size_class(length) == SIZE_CLASSES) {
        size_t offset = (uintptr_t)memory % PAGE;
        munmap((char *)memory - offset - GUARD, GUARD + mapped_size(offset, length) + GUARD);
        return;
    }
    char *block = (char *)memory - ALIGNMENT;
    tbc_lock(TBC_LOCK_MEMORY);
    tbc_text_append(&free_blocks[size_class(length)], (const void *)&block, sizeof block);
    tbc_unlock(TBC_LOCK_MEMORY);
}
