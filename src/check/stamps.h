// Shadow memory for races: a stamp for each cell of memory and each way of touching it. A page has a plane for each of
// those ways, made when first needed, and its cells are as wide as its accesses allow.
//
// Whole stamps would take 16 times the memory of bytes that are read and written. So narrow cells are packed: a plane
// keeps one stamp whole, and for each cell only the bits in which its stamps have ever differed from that.
#ifndef TBC_CHECK_STAMPS_H
#define TBC_CHECK_STAMPS_H

#include <stdbool.h>
#include <string.h>

#include "check/slabs.h"
#include "format/check_abi.h"

enum { TBC_PAGE_SHIFT = 10, TBC_PAGE_BYTES = 1 << TBC_PAGE_SHIFT, TBC_PLANES = TBC_SITE_ATOMIC_EXCHANGE + 1 };

// From the top: time, site, thread, flags. 0 is no access.
typedef uint64_t tbc_stamp;
enum { TBC_TIME_SHIFT = 28, TBC_SITE_SHIFT = 12, TBC_THREAD_SHIFT = 2, TBC_WHOLE_STAMP = 64 };

// From the top, a packed cell has the low bits of the time, the `low_bits` of the stamp, and a 1 if it is in use.
typedef struct tbc_plane {
    tbc_stamp base, varying; // The latter has the bits that cells hold.
    uint16_t cell_count;
    uint8_t cell_bits, low_bits;
    tbc_stamp cells[];
} tbc_plane;

typedef struct tbc_page {
    uint64_t number;
    unsigned shift;                // Of a cell's size.
    tbc_plane *planes[TBC_PLANES]; // By tbc_site_kind.
} tbc_page;

// Start from {0}.
typedef struct tbc_stamps {
    tbc_page **pages, *recent;
    size_t count, capacity;
    tbc_slabs slabs;
    bool starved;
} tbc_stamps;

// The page, with that plane, and with cells that these bytes fill exactly. NULL when memory runs out. Memory that
// `is_small` is never packed.
tbc_page *tbc_stamps_page(tbc_stamps *stamps, uint64_t address, uint32_t size, unsigned plane, bool is_small);
void tbc_stamps_clear(tbc_stamps *stamps);

// Replaces a packed plane with one that can hold the stamp.
bool tbc_plane_widen(tbc_stamps *stamps, tbc_plane **plane, tbc_stamp stamp);

static inline uint64_t tbc_low_bits(unsigned count)
{
    return (UINT64_C(1) << count) - 1;
}

static inline tbc_stamp tbc_plane_get(const tbc_plane *plane, size_t cell)
{
    if (plane->cell_bits == TBC_WHOLE_STAMP)
        return plane->cells[cell];
    uint64_t bits;
    memcpy(&bits, (const char *)plane->cells + cell * plane->cell_bits / 8, sizeof bits);
    bits >>= cell * plane->cell_bits % 8;
    uint64_t spread = (bits >> 1 & tbc_low_bits(plane->low_bits)) | bits >> (1 + plane->low_bits) << TBC_TIME_SHIFT;
    return bits & 1 ? plane->base ^ (spread & plane->varying) : 0;
}

// `stamp` is not 0.
static inline void tbc_plane_put(tbc_stamps *stamps, tbc_plane **slot, size_t cell, tbc_stamp stamp)
{
    if ((stamp ^ (*slot)->base) & ~(*slot)->varying && !tbc_plane_widen(stamps, slot, stamp))
        return;
    tbc_plane *plane = *slot;
    if (plane->cell_bits == TBC_WHOLE_STAMP) {
        plane->cells[cell] = stamp;
        return;
    }
    uint64_t changes = stamp ^ plane->base, bits, at = cell * plane->cell_bits;
    uint64_t packed =
        (changes >> TBC_TIME_SHIFT << plane->low_bits | (changes & tbc_low_bits(plane->low_bits))) << 1 | 1;
    memcpy(&bits, (char *)plane->cells + at / 8, sizeof bits);
    bits = (bits & ~(tbc_low_bits(plane->cell_bits) << at % 8)) | packed << at % 8;
    memcpy((char *)plane->cells + at / 8, &bits, sizeof bits);
}

#endif
