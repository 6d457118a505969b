// Who last touched each byte. A page has a plane of stamps for each way of touching it, made when first needed, and
// its cells are as wide as its accesses allow.
//
// A plane keeps one stamp for a cell: of the accesses that nothing has ordered since, the oldest, because whatever
// races with a later one races with it too, unless it is by the same thread or SIMD-group. Two flags cover that.
#include <stdlib.h>

#include "base/numbers.h"
#include "check/watch.h"

enum { PAGE_SHIFT = 10, PAGE_BYTES = 1 << PAGE_SHIFT, WIDEST_CELL = 16, PLANES = TBC_SITE_ATOMIC_SIGNAL + 1 };

// From the top: time, site, thread, flags. 0 is no access.
typedef uint64_t stamp;
enum { TIME_SHIFT = 28, SITE_SHIFT = 12, THREAD_SHIFT = 2, OTHER_LANES = 1, OTHER_SIMDGROUPS = 2, FLAGS = 3 };

typedef struct tbc_history_page {
    uint64_t number;
    unsigned shift;        // Of a cell's size.
    stamp *planes[PLANES]; // By tbc_site_kind.
} page;

typedef struct thread_access {
    const tbc_site *site;
    tbc_memory_kind memory;
    uint32_t thread;
    bool changes;
} thread_access;

// Atomics race only with plain accesses. But in threadgroup memory, clearing a counter while others update it, or
// reading it while they still count, is a missing barrier all the same.
static unsigned rivals_of(tbc_site_kind kind, tbc_memory_kind memory)
{
    enum { PLAIN = 1 << TBC_SITE_LOAD | 1 << TBC_SITE_STORE, ALL = (1 << PLANES) - 1 };
    static const unsigned anywhere[PLANES] = {
        [TBC_SITE_LOAD] = ALL & ~(1 << TBC_SITE_LOAD | 1 << TBC_SITE_ATOMIC_LOAD),
        [TBC_SITE_STORE] = ALL,
        [TBC_SITE_ATOMIC_LOAD] = 1 << TBC_SITE_STORE,
        [TBC_SITE_ATOMIC_STORE] = PLAIN,
        [TBC_SITE_ATOMIC_UPDATE] = PLAIN,
        [TBC_SITE_ATOMIC_COUNT] = PLAIN,
        [TBC_SITE_ATOMIC_SIGNAL] = PLAIN,
    };
    static const unsigned in_threadgroup[PLANES] = {
        [TBC_SITE_ATOMIC_LOAD] = 1 << TBC_SITE_ATOMIC_COUNT,
        [TBC_SITE_ATOMIC_STORE] = 1 << TBC_SITE_ATOMIC_UPDATE | 1 << TBC_SITE_ATOMIC_COUNT,
        [TBC_SITE_ATOMIC_UPDATE] = 1 << TBC_SITE_ATOMIC_STORE,
        [TBC_SITE_ATOMIC_COUNT] = 1 << TBC_SITE_ATOMIC_LOAD | 1 << TBC_SITE_ATOMIC_STORE,
    };
    return anywhere[kind] | (memory == TBC_MEMORY_THREADGROUP ? in_threadgroup[kind] : 0);
}

// Neighbouring pages get neighbouring slots, which share a cache line.
static page **slot_of(const tbc_history *history, uint64_t number)
{
    for (size_t at = (number / 8 * 0x9E3779B97F4A7C15U >> 32) * 8 + number % 8;; at++) {
        page **slot = &history->pages[at & (history->capacity - 1)];
        if (!*slot || (*slot)->number == number)
            return slot;
    }
}

static bool grow(tbc_history *history)
{
    tbc_history old = *history;
    page **pages = (page **)calloc(TBC_MAX(2 * old.capacity, 64), sizeof(page *));
    if (!pages)
        return false;
    history->pages = pages;
    history->capacity = TBC_MAX(2 * old.capacity, 64);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.pages[i])
            *slot_of(history, old.pages[i]->number) = old.pages[i];
    free((void *)old.pages);
    return true;
}

static page *find_page(tbc_history *history, uint64_t number)
{
    if (history->recent && history->recent->number == number)
        return history->recent;
    if (2 * history->count >= history->capacity && !grow(history))
        return NULL;
    page **slot = slot_of(history, number);
    if (!*slot) {
        *slot = tbc_slabs_allocate(&history->slabs, sizeof **slot);
        if (!*slot)
            return NULL;
        **slot = (page){.number = number, .shift = (unsigned)__builtin_ctz(WIDEST_CELL)};
        history->count++;
    }
    return history->recent = *slot;
}

void tbc_history_clear(tbc_history *history)
{
    tbc_slabs_free(&history->slabs);
    free((void *)history->pages);
    *history = (tbc_history){0};
}

static stamp *new_plane(tbc_history *history, unsigned shift)
{
    return tbc_slabs_allocate(&history->slabs, (PAGE_BYTES >> shift) * sizeof(stamp));
}

static bool narrow_cells(tbc_history *history, page *p, unsigned shift)
{
    page narrowed = {.number = p->number, .shift = shift};
    for (size_t plane = 0; plane < PLANES; plane++) {
        if (!p->planes[plane])
            continue;
        narrowed.planes[plane] = new_plane(history, shift);
        if (!narrowed.planes[plane])
            return false;
        for (size_t cell = 0; cell < (size_t)PAGE_BYTES >> shift; cell++)
            narrowed.planes[plane][cell] = p->planes[plane][cell >> (p->shift - shift)];
    }
    *p = narrowed;
    return true;
}

// The page, with that plane, and with cells that these bytes fill exactly.
static page *prepare_page(tbc_history *history, uint64_t address, uint32_t size, unsigned plane)
{
    page *p = find_page(history, address >> PAGE_SHIFT);
    unsigned shift = (unsigned)__builtin_ctzll(address | size);
    if (!p || (shift < p->shift && !narrow_cells(history, p, shift)))
        return NULL;
    if (!p->planes[plane])
        p->planes[plane] = new_plane(history, p->shift);
    return p->planes[plane] ? p : NULL;
}

const tbc_watched_dispatch *tbc_history_when(const tbc_watch *watch, uint64_t time, uint64_t *group)
{
    const tbc_watched_dispatch *dispatch = watch->running;
    while (time < dispatch->start)
        dispatch = dispatch->previous;
    size_t first = 0, end = 0;
    const tbc_group_times *groups = tbc_begun_groups(dispatch, &end);
    while (end - first > 1) {
        size_t middle = first + (end - first) / 2;
        if (groups[middle].start <= time)
            first = middle;
        else
            end = middle;
    }
    *group = first;
    return dispatch;
}

// Fences order accesses only together with atomics. Which atomic saw which is not followed: it is enough that the
// earlier thread fenced after its access, and the later one before its own.
static tbc_relation relate_groups(const tbc_watch *watch, uint64_t time)
{
    if (watch->group.has_fenced) {
        uint64_t group = 0;
        const tbc_watched_dispatch *dispatch = tbc_history_when(watch, time, &group);
        if (tbc_begun_groups(dispatch, &(size_t){0})[group].fenced > time)
            return TBC_ORDERED;
    }
    return time < watch->running->start ? TBC_CONCURRENT_DISPATCH : TBC_SAME_DISPATCH;
}

static uint32_t thread_of(stamp earlier)
{
    return earlier >> THREAD_SHIFT & (TBC_MAX_GROUP_THREADS - 1);
}

// With its flags, a stamp stands for several accesses; this gives the relation of the least ordered.
static tbc_relation relate(const tbc_watch *watch, const thread_access *access, stamp earlier)
{
    const tbc_group_state *group = &watch->group;
    uint64_t time = earlier >> TIME_SHIFT;
    if (time < group->start)
        return !earlier || access->memory == TBC_MEMORY_THREADGROUP ? TBC_ORDERED : relate_groups(watch, time);
    if (time < group->ordered[access->memory])
        return TBC_ORDERED;
    const tbc_simdgroup_state *ours = &group->simdgroups[access->thread / TBC_SIMD_WIDTH];
    const tbc_simdgroup_state *theirs = &group->simdgroups[thread_of(earlier) / TBC_SIMD_WIDTH];
    if (time < ours->fenced[access->memory] && time < theirs->fenced[access->memory])
        return TBC_ORDERED;
    if (ours != theirs || earlier & OTHER_SIMDGROUPS)
        return TBC_SAME_THREADGROUP;
    if (time < ours->ordered[access->memory])
        return TBC_ORDERED;
    return thread_of(earlier) != access->thread || earlier & OTHER_LANES ? TBC_SAME_SIMDGROUP : TBC_SAME_THREAD;
}

static bool is_graver(const tbc_race *a, const tbc_race *b)
{
    if (!b->relation || a->same_value == b->same_value)
        return a->relation > b->relation;
    return a->same_value ? b->relation == TBC_SAME_SIMDGROUP : a->relation > TBC_SAME_SIMDGROUP;
}

static void note_race(const tbc_watch *watch, const thread_access *access, stamp earlier, bool repeats_value,
                      tbc_race *gravest)
{
    tbc_relation relation = relate(watch, access, earlier);
    uint32_t thread = thread_of(earlier), scope = relation == TBC_SAME_THREADGROUP ? TBC_SIMD_WIDTH : 1;
    tbc_race race = {
        .relation = relation,
        .time = earlier >> TIME_SHIFT,
        .site = earlier >> SITE_SHIFT & UINT16_MAX,
        .thread = thread,
        .thread_is_known = relation > TBC_SAME_THREADGROUP || thread / scope != access->thread / scope,
        .same_value = repeats_value,
        .past_barrier = relation <= TBC_SAME_THREADGROUP && earlier >> TIME_SHIFT < watch->group.last_barrier,
    };
    if (is_graver(&race, gravest))
        *gravest = race;
}

static stamp merge(stamp earlier, tbc_relation relation, stamp now)
{
    if (relation <= TBC_SAME_THREAD)
        return now;
    if (relation == TBC_SAME_SIMDGROUP)
        return earlier | OTHER_LANES;
    return relation == TBC_SAME_THREADGROUP ? earlier | OTHER_SIMDGROUPS : earlier;
}

// Threads that all store one value may each read it back. So the last store's stamp is kept, and its flags, which
// remember the others, count only against a store of another value.
static stamp merge_store(const thread_access *access, stamp earlier, tbc_relation relation, stamp now)
{
    if (relation <= TBC_SAME_THREAD || access->changes)
        return now;
    return now | (earlier & FLAGS) | (relation == TBC_SAME_SIMDGROUP ? OTHER_LANES : OTHER_SIMDGROUPS);
}

static stamp stamp_now(const tbc_watch *watch, const tbc_site *site, uint32_t thread)
{
    return watch->now << TIME_SHIFT | (stamp)site->index << SITE_SHIFT | thread << THREAD_SHIFT;
}

static void add_to_cell(const tbc_watch *watch, const thread_access *access, const page *p, size_t cell, tbc_race *race)
{
    unsigned own = access->site->kind;
    // A store that only repeats a racing one is as harmless to readers as it is to that store.
    bool repeats_value = !access->changes && relate(watch, access, p->planes[own][cell]) > TBC_SAME_THREAD;
    for (unsigned planes = rivals_of(own, access->memory); planes; planes &= planes - 1) {
        unsigned plane = (unsigned)__builtin_ctz(planes);
        stamp earlier = p->planes[plane] ? p->planes[plane][cell] : 0;
        if (plane == TBC_SITE_STORE && own != TBC_SITE_STORE)
            earlier &= ~(stamp)FLAGS;
        if (earlier && relate(watch, access, earlier) > TBC_SAME_THREAD)
            note_race(watch, access, earlier, repeats_value && plane <= TBC_SITE_STORE, race);
    }
    stamp *kept = &p->planes[own][cell];
    stamp now = stamp_now(watch, access->site, access->thread);
    tbc_relation relation = relate(watch, access, *kept);
    *kept = own == TBC_SITE_STORE ? merge_store(access, *kept, relation, now) : merge(*kept, relation, now);
}

static void add_bytes(tbc_watch *watch, const thread_access *access, uint64_t address, uint32_t size, tbc_race *race)
{
    while (size) {
        uint32_t offset = address % PAGE_BYTES, part = TBC_MIN(size, PAGE_BYTES - offset);
        const page *p = prepare_page(&watch->history, address, part, access->site->kind);
        watch->starved |= !p;
        for (size_t cell = p ? offset >> p->shift : 0; p && cell < (offset + part) >> p->shift; cell++)
            add_to_cell(watch, access, p, cell, race);
        address += part;
        size -= part;
    }
}

static void add_lane(tbc_watch *watch, const tbc_lane_access *lanes, uint32_t lane)
{
    const tbc_site *site = lanes->site;
    const tbc_checked_object *object = &watch->objects[lanes->tag];
    thread_access access = {site, object->memory, lanes->first_thread + lane, lanes->changed >> lane & 1};
    tbc_race race = {0};
    for (const tbc_field *run = site->runs; run < site->runs + site->run_count; run++)
        add_bytes(watch, &access, (uintptr_t)object->bytes + lanes->offsets[lane] + run->offset, run->size, &race);
    if (race.relation == TBC_ORDERED)
        return;
    bool is_mild = race.same_value || race.relation == TBC_SAME_SIMDGROUP;
    tbc_incident incident = {.kind = TBC_FINDING_RACE,
                             .severity = is_mild ? TBC_SEVERITY_WARNING : TBC_SEVERITY_ERROR,
                             .site = site,
                             .tag = lanes->tag,
                             .offset = (int64_t)lanes->offsets[lane],
                             .race = race};
    tbc_record_incident(watch, &incident, access.thread);
}

// What `relate` needs in a threadgroup that has not fenced, as stamps to compare with.
typedef struct shortcut {
    stamp group_start, lanes_ordered;
    stamp ordered_from, ordered_span;
    stamp first; // Of this access, for lane 0.
} shortcut;

static inline bool is_quiet(shortcut times, stamp earlier, stamp now)
{
    return earlier - times.ordered_from < times.ordered_span || !earlier ||
           (earlier >= times.group_start && !((earlier ^ now) & ((1 << SITE_SHIFT) - 1)));
}

// What add_to_cell does where it is plain that nothing races. False where it is not.
static inline bool add_quietly(shortcut times, stamp *kept, stamp first_rival, stamp second_rival, stamp now)
{
    if (!is_quiet(times, first_rival, now) || !is_quiet(times, second_rival, now))
        return false;
    stamp earlier = *kept, simdgroup_bits = (TBC_MAX_GROUP_THREADS - TBC_SIMD_WIDTH) << THREAD_SHIFT;
    if (is_quiet(times, earlier, now))
        *kept = now;
    else if (earlier < times.group_start || earlier & OTHER_SIMDGROUPS)
        return true;
    else if ((earlier ^ now) & simdgroup_bits)
        *kept = earlier | OTHER_SIMDGROUPS;
    else
        *kept = earlier < times.lanes_ordered ? now : earlier | OTHER_LANES;
    return true;
}

// A page as the quick loop sees it. `kept` is NULL if the loop cannot use it.
typedef struct page_view {
    uint64_t number;
    unsigned shift;
    stamp *kept;
    const stamp *rivals[2];
} page_view;

static page_view view_page(tbc_history *history, uint64_t address, uint32_t size, unsigned own, unsigned rivals)
{
    static const stamp untouched[PAGE_BYTES];
    const page *p = prepare_page(history, address, size, own);
    page_view view = {address >> PAGE_SHIFT, p ? p->shift : 0, p ? p->planes[own] : NULL, {untouched, untouched}};
    for (unsigned plane = 0, found = 0; p && plane < PLANES; plane++) {
        if (!(rivals >> plane & 1) || !p->planes[plane])
            continue;
        if (found == TBC_COUNT(view.rivals))
            view.kept = NULL;
        else
            view.rivals[found++] = p->planes[plane];
    }
    return view;
}

// Takes lanes from the front of `mask` while each is one quiet cell of this page, and returns the rest. It stands apart
// so that all it needs stays in registers.
static __attribute__((noinline)) uint32_t add_single_cells(const page_view *page_seen, const shortcut *known,
                                                           const uint64_t *offsets, uint64_t base, uint32_t mask)
{
    const page_view view = *page_seen;
    const shortcut times = *known;
    base -= view.number << PAGE_SHIFT;
    for (; mask; mask &= mask - 1) {
        unsigned lane = (unsigned)__builtin_ctz(mask);
        uint64_t offset = base + offsets[lane], cell = offset >> view.shift | offset << (-view.shift & 63);
        if (cell >= (uint64_t)PAGE_BYTES >> view.shift || // The rotation puts a misaligned offset out of range too.
            !add_quietly(times, &view.kept[cell], view.rivals[0][cell], view.rivals[1][cell],
                         times.first | lane << THREAD_SHIFT))
            break;
    }
    return mask;
}

// Returns the lanes that need a closer look.
static uint32_t add_run_quickly(tbc_watch *watch, const tbc_lane_access *access, tbc_field run, const shortcut *times)
{
    uint64_t base = (uintptr_t)watch->objects[access->tag].bytes + run.offset;
    unsigned rivals = rivals_of(access->site->kind, watch->objects[access->tag].memory);
    uint32_t left = 0;
    for (uint32_t mask = access->mask; mask;) {
        unsigned lane = (unsigned)__builtin_ctz(mask);
        uint64_t address = base + access->offsets[lane];
        const page_view view = view_page(&watch->history, address, run.size, access->site->kind, rivals);
        uint32_t offset = address % PAGE_BYTES, end = offset + run.size;
        bool quiet = view.kept && end <= PAGE_BYTES;
        uint32_t rest =
            quiet && run.size == 1U << view.shift ? add_single_cells(&view, times, access->offsets, base, mask) : mask;
        for (size_t cell = offset >> view.shift; rest == mask && quiet && cell < end >> view.shift; cell++)
            quiet = add_quietly(*times, &view.kept[cell], view.rivals[0][cell], view.rivals[1][cell],
                                times->first | lane << THREAD_SHIFT);
        left |= (uint32_t)!quiet << lane;
        mask = rest & ~(1U << lane);
    }
    return left;
}

void tbc_history_add(tbc_watch *watch, const tbc_lane_access *access)
{
    const tbc_group_state *group = &watch->group;
    const tbc_simdgroup_state *simdgroup = &group->simdgroups[access->first_thread / TBC_SIMD_WIDTH];
    tbc_memory_kind memory = watch->objects[access->tag].memory;
    shortcut times = {group->start << TIME_SHIFT, simdgroup->ordered[memory] << TIME_SHIFT,
                      .first = stamp_now(watch, access->site, access->first_thread)};
    times.ordered_from = memory == TBC_MEMORY_THREADGROUP ? 0 : times.group_start;
    times.ordered_span = (TBC_MAX(group->start, group->ordered[memory]) << TIME_SHIFT) - times.ordered_from;
    uint32_t left = group->has_fenced || simdgroup->fenced[memory] ? access->mask : 0;
    for (uint32_t run = 0; run < access->site->run_count && left != access->mask; run++)
        left |= add_run_quickly(watch, access, access->site->runs[run], &times);
    TBC_EACH_LANE (lane, left)
        add_lane(watch, access, lane);
}
