#include "check/stamps.h"

#include <stdlib.h>

#include "base/numbers.h"

enum { WIDEST_CELL_SHIFT = 4, NARROWEST_WHOLE_SHIFT = 2, MOST_WHOLE_PLANES = 2 };
enum { FEWEST_LOW_BITS = 10, TIME_BITS_STEP = 4 }; // Widening is slow, so planes start with room, and grow by steps.
enum { MOST_PACKED_BITS = 57 };                    // A packed cell must lie within one unaligned word.

// No site has this number, so a new plane's first stamp never fits, and becomes its base.
static const tbc_stamp no_base = UINT64_MAX;

// Neighbouring pages get neighbouring slots, which share a cache line.
static tbc_page **slot_of(const tbc_stamps *stamps, uint64_t number)
{
    for (size_t at = (number / 8 * 0x9E3779B97F4A7C15U >> 32) * 8 + number % 8;; at++) {
        tbc_page **slot = &stamps->pages[at & (stamps->capacity - 1)];
        if (!*slot || (*slot)->number == number)
            return slot;
    }
}

static bool grow(tbc_stamps *stamps)
{
    tbc_stamps old = *stamps;
    tbc_page **pages = (tbc_page **)calloc(TBC_MAX(2 * old.capacity, 64), sizeof(tbc_page *));
    if (!pages)
        return false;
    stamps->pages = pages;
    stamps->capacity = TBC_MAX(2 * old.capacity, 64);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.pages[i])
            *slot_of(stamps, old.pages[i]->number) = old.pages[i];
    free((void *)old.pages);
    return true;
}

static tbc_page *find_page(tbc_stamps *stamps, uint64_t number)
{
    if (stamps->recent && stamps->recent->number == number)
        return stamps->recent;
    if (2 * stamps->count >= stamps->capacity && !grow(stamps))
        return NULL;
    tbc_page **slot = slot_of(stamps, number);
    if (!*slot) {
        *slot = tbc_slabs_allocate(&stamps->slabs, sizeof **slot);
        if (!*slot)
            return NULL;
        **slot = (tbc_page){.number = number, .shift = WIDEST_CELL_SHIFT};
        stamps->count++;
    }
    return stamps->recent = *slot;
}

static tbc_plane *new_whole_plane(tbc_stamps *stamps, size_t cell_count)
{
    tbc_plane *plane = tbc_slabs_allocate(&stamps->slabs, sizeof *plane + cell_count * sizeof(tbc_stamp));
    if (plane)
        *plane = (tbc_plane){.varying = UINT64_MAX, .cell_count = (uint16_t)cell_count, .cell_bits = TBC_WHOLE_STAMP};
    return plane;
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static tbc_plane *new_packed_plane(tbc_stamps *stamps, size_t cell_count, tbc_stamp base, tbc_stamp varying)
{
    unsigned low_bits = TBC_MAX(bit_length(varying & tbc_low_bits(TBC_TIME_SHIFT)), FEWEST_LOW_BITS);
    unsigned time_bits = (unsigned)tbc_round_up(bit_length(varying >> TBC_TIME_SHIFT | 1), TIME_BITS_STEP);
    unsigned cell_bits = time_bits + low_bits + 1;
    if (cell_bits > MOST_PACKED_BITS)
        return new_whole_plane(stamps, cell_count);
    tbc_plane *plane = calloc(1, sizeof *plane + cell_count * cell_bits / 8 + sizeof(uint64_t));
    if (plane)
        *plane = (tbc_plane){base, tbc_low_bits(time_bits) << TBC_TIME_SHIFT | tbc_low_bits(low_bits),
                             (uint16_t)cell_count, (uint8_t)cell_bits, (uint8_t)low_bits};
    return plane;
}

static void free_plane(tbc_plane *plane)
{
    if (plane && plane->cell_bits != TBC_WHOLE_STAMP)
        free(plane);
}

// The new plane may have more cells, or be NULL for want of memory.
static bool replace_plane(tbc_stamps *stamps, tbc_plane **slot, tbc_plane *fresh)
{
    stamps->starved |= !fresh;
    if (!fresh)
        return false;
    tbc_plane *old = *slot;
    *slot = fresh;
    unsigned finer = old ? bit_length(fresh->cell_count) - bit_length(old->cell_count) : 0;
    for (size_t cell = 0, count = old ? fresh->cell_count : 0; cell < count; cell++) {
        tbc_stamp stamp = tbc_plane_get(old, cell >> finer);
        if (stamp)
            tbc_plane_put(stamps, slot, cell, stamp);
    }
    free_plane(old);
    return true;
}

bool tbc_plane_widen(tbc_stamps *stamps, tbc_plane **plane, tbc_stamp stamp)
{
    tbc_plane *old = *plane;
    if (old->base == no_base) {
        old->base = stamp;
        return true;
    }
    return replace_plane(stamps, plane,
                         new_packed_plane(stamps, old->cell_count, old->base, old->varying | (stamp ^ old->base)));
}

// Gives the page a plane with cells of its present size.
static bool make_plane(tbc_stamps *stamps, tbc_page *page, unsigned plane, bool is_small)
{
    unsigned others = 0;
    for (unsigned i = 0; i < TBC_PLANES; i++)
        others += i != plane && page->planes[i];
    size_t cell_count = TBC_PAGE_BYTES >> page->shift;
    bool is_whole = is_small || (page->shift >= NARROWEST_WHOLE_SHIFT && others < MOST_WHOLE_PLANES);
    return replace_plane(stamps, &page->planes[plane],
                         is_whole ? new_whole_plane(stamps, cell_count)
                                  : new_packed_plane(stamps, cell_count, no_base, 0));
}

tbc_page *tbc_stamps_page(tbc_stamps *stamps, uint64_t address, uint32_t size, unsigned plane, bool is_small)
{
    tbc_page *page = stamps->starved ? NULL : find_page(stamps, address >> TBC_PAGE_SHIFT);
    stamps->starved = !page;
    unsigned shift = (unsigned)__builtin_ctzll(address | size);
    if (page && shift < page->shift) {
        page->shift = shift;
        for (unsigned i = 0; i < TBC_PLANES; i++)
            if (page->planes[i] && !make_plane(stamps, page, i, is_small))
                return NULL;
    }
    return page && (page->planes[plane] || make_plane(stamps, page, plane, is_small)) ? page : NULL;
}

void tbc_stamps_clear(tbc_stamps *stamps)
{
    for (size_t i = 0; i < stamps->capacity; i++)
        for (unsigned plane = 0; stamps->pages[i] && plane < TBC_PLANES; plane++)
            free_plane(stamps->pages[i]->planes[plane]);
    tbc_slabs_free(&stamps->slabs);
    free((void *)stamps->pages);
    *stamps = (tbc_stamps){.starved = stamps->starved};
}
