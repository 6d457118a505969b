// Finds races, from who last touched each byte.
//
// A plane keeps one stamp for a cell: of the accesses that nothing has ordered since, the oldest, because whatever
// races with a later one races with it too, unless it is by the same thread or SIMD-group. Two flags cover that.
#include "base/numbers.h"
#include "check/watch.h"

enum { OTHER_LANES = 1, OTHER_SIMDGROUPS = 2, FLAGS = 3 }; // Of a stamp.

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
    enum {
        LOADS = 1 << TBC_SITE_LOAD,
        STORES = 1 << TBC_SITE_STORE,
        ATOMIC_LOADS = 1 << TBC_SITE_ATOMIC_LOAD,
        ATOMIC_STORES = 1 << TBC_SITE_ATOMIC_STORE,
        UPDATES = 1 << TBC_SITE_ATOMIC_UPDATE,
        ATOMIC_WRITES = ATOMIC_STORES | UPDATES | 1 << TBC_SITE_ATOMIC_EXCHANGE,
    };
    static const struct {
        unsigned anywhere, in_threadgroup;
    } rivals[TBC_PLANES] = {
        [TBC_SITE_LOAD] = {STORES | ATOMIC_WRITES, 0},
        [TBC_SITE_STORE] = {(1 << TBC_PLANES) - 1, 0},
        [TBC_SITE_ATOMIC_LOAD] = {STORES, ATOMIC_WRITES},
        [TBC_SITE_ATOMIC_PEEK] = {STORES, 0},
        [TBC_SITE_ATOMIC_STORE] = {LOADS | STORES, ATOMIC_LOADS | UPDATES},
        [TBC_SITE_ATOMIC_UPDATE] = {LOADS | STORES, ATOMIC_LOADS | ATOMIC_STORES},
        [TBC_SITE_ATOMIC_EXCHANGE] = {LOADS | STORES, ATOMIC_LOADS},
    };
    return rivals[kind].anywhere | (memory == TBC_MEMORY_THREADGROUP ? rivals[kind].in_threadgroup : 0);
}

static tbc_page *page_for(tbc_watch *watch, const tbc_site *site, tbc_memory_kind memory, uint64_t address,
                          uint32_t size)
{
    return tbc_stamps_page(&watch->stamps, address, size, site->kind, memory == TBC_MEMORY_THREADGROUP);
}

// The dispatch that was running at that time, and the number of its threadgroup.
static const tbc_watched_dispatch *dispatch_at(const tbc_watch *watch, uint64_t time, uint64_t *group)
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

const tbc_watched_dispatch *tbc_race_other_thread(const tbc_watch *watch, const tbc_race *race, uint32_t thread[3])
{
    uint64_t group = 0;
    const tbc_watched_dispatch *dispatch = dispatch_at(watch, race->time, &group);
    uint32_t position[3], size[3];
    tbc_group_geometry(dispatch->dispatch->block, group, position, size);
    tbc_thread_position(dispatch->dispatch->block, position, size, race->thread, thread);
    return dispatch;
}

// What a dispatch reads at its very start comes before any of its threads.
static tbc_relation relate_groups(const tbc_watch *watch, uint64_t time)
{
    if (time < watch->group.acquired) {
        uint64_t group = 0;
        const tbc_watched_dispatch *dispatch = dispatch_at(watch, time, &group);
        if (tbc_begun_groups(dispatch, &(size_t){0})[group].released > time)
            return TBC_ORDERED;
    }
    return time < watch->running->start    ? TBC_CONCURRENT_DISPATCH
           : time == watch->running->start ? TBC_ORDERED
                                           : TBC_SAME_DISPATCH;
}

static uint32_t thread_of(tbc_stamp earlier)
{
    return earlier >> TBC_THREAD_SHIFT & (TBC_MAX_GROUP_THREADS - 1);
}

// With its flags, a stamp stands for several accesses; this gives the relation of the least ordered.
static tbc_relation relate(const tbc_watch *watch, const thread_access *access, tbc_stamp earlier)
{
    const tbc_group_state *group = &watch->group;
    uint64_t time = earlier >> TBC_TIME_SHIFT;
    if (time < group->start)
        return !earlier || access->memory == TBC_MEMORY_THREADGROUP ? TBC_ORDERED : relate_groups(watch, time);
    if (time < group->ordered[access->memory])
        return TBC_ORDERED;
    const tbc_simdgroup_state *ours = &group->simdgroups[access->thread / TBC_SIMD_WIDTH];
    const tbc_simdgroup_state *theirs = &group->simdgroups[thread_of(earlier) / TBC_SIMD_WIDTH];
    if (time < ours->acquired[access->memory] && time < theirs->released[access->memory])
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

static void note_race(const tbc_watch *watch, const thread_access *access, tbc_stamp earlier, bool repeats_value,
                      tbc_race *gravest)
{
    tbc_relation relation = relate(watch, access, earlier);
    uint32_t thread = thread_of(earlier), scope = relation == TBC_SAME_THREADGROUP ? TBC_SIMD_WIDTH : 1;
    uint64_t last_barrier = watch->group.last_barrier;
    if (relation == TBC_SAME_SIMDGROUP)
        last_barrier = TBC_MAX(last_barrier, watch->group.simdgroups[access->thread / TBC_SIMD_WIDTH].last_barrier);
    tbc_race race = {
        .relation = relation,
        .time = earlier >> TBC_TIME_SHIFT,
        .site = earlier >> TBC_SITE_SHIFT & UINT16_MAX,
        .thread = thread,
        .thread_is_known = relation > TBC_SAME_THREADGROUP || thread / scope != access->thread / scope,
        .same_value = repeats_value,
        .past_barrier = relation <= TBC_SAME_THREADGROUP && earlier >> TBC_TIME_SHIFT < last_barrier,
    };
    if (is_graver(&race, gravest))
        *gravest = race;
}

static tbc_stamp merge(tbc_stamp earlier, tbc_relation relation, tbc_stamp now)
{
    if (relation <= TBC_SAME_THREAD)
        return now;
    if (relation == TBC_SAME_SIMDGROUP)
        return earlier | OTHER_LANES;
    return relation == TBC_SAME_THREADGROUP ? earlier | OTHER_SIMDGROUPS : earlier;
}

// Threads that all store one value may each read it back. So the last store's stamp is kept, and its flags, which
// remember the others, count only against a store of another value.
static tbc_stamp merge_store(const thread_access *access, tbc_stamp earlier, tbc_relation relation, tbc_stamp now)
{
    if (relation <= TBC_SAME_THREAD || access->changes)
        return now;
    return now | (earlier & FLAGS) | (relation == TBC_SAME_SIMDGROUP ? OTHER_LANES : OTHER_SIMDGROUPS);
}

static tbc_stamp stamp_now(const tbc_watch *watch, const tbc_site *site, uint32_t thread)
{
    return watch->now << TBC_TIME_SHIFT | (tbc_stamp)site->index << TBC_SITE_SHIFT | thread << TBC_THREAD_SHIFT;
}

static void add_to_cell(tbc_watch *watch, const thread_access *access, tbc_page *p, size_t cell, tbc_race *race)
{
    unsigned own = access->site->kind;
    tbc_stamp kept = tbc_plane_get(p->planes[own], cell), now = stamp_now(watch, access->site, access->thread);
    tbc_relation relation = relate(watch, access, kept);
    // A store that only repeats a racing one is as harmless to readers as it is to that store.
    bool repeats_value = !access->changes && relation > TBC_SAME_THREAD;
    for (unsigned planes = rivals_of(own, access->memory); planes; planes &= planes - 1) {
        unsigned plane = (unsigned)__builtin_ctz(planes);
        tbc_stamp earlier = p->planes[plane] ? tbc_plane_get(p->planes[plane], cell) : 0;
        if (plane == TBC_SITE_STORE && own != TBC_SITE_STORE)
            earlier &= ~(tbc_stamp)FLAGS;
        if (earlier && relate(watch, access, earlier) > TBC_SAME_THREAD)
            note_race(watch, access, earlier, repeats_value && plane <= TBC_SITE_STORE, race);
    }
    tbc_plane_put(&watch->stamps, &p->planes[own], cell,
                  own == TBC_SITE_STORE ? merge_store(access, kept, relation, now) : merge(kept, relation, now));
}

static void add_bytes(tbc_watch *watch, const thread_access *access, uint64_t address, uint32_t size, tbc_race *race)
{
    while (size) {
        uint32_t offset = address % TBC_PAGE_BYTES, part = TBC_MIN(size, TBC_PAGE_BYTES - offset);
        tbc_page *p = page_for(watch, access->site, access->memory, address, part);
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
    bool is_mild = race.same_value || (race.relation == TBC_SAME_SIMDGROUP && !tbc_is_drawing(watch));
    tbc_incident incident = {.kind = TBC_FINDING_RACE,
                             .severity = is_mild ? TBC_SEVERITY_WARNING : TBC_SEVERITY_ERROR,
                             .site = site,
                             .tag = lanes->tag,
                             .offset = (int64_t)lanes->offsets[lane],
                             .race = race};
    tbc_record_incident(watch, &incident, access.thread);
}

// What `relate` needs where no fence has ordered anything, as stamps to compare with.
typedef struct shortcut {
    tbc_stamp group_start, lanes_ordered;
    tbc_stamp ordered_from, ordered_span;
    tbc_stamp first; // Of this access, for lane 0.
} shortcut;

static inline bool is_quiet(shortcut times, tbc_stamp earlier, tbc_stamp now)
{
    return earlier - times.ordered_from < times.ordered_span || !earlier ||
           (earlier >= times.group_start && !((earlier ^ now) & ((1 << TBC_SITE_SHIFT) - 1)));
}

// The stamp that add_to_cell would leave, where it is plain that nothing races; else 0.
static inline tbc_stamp merge_quietly(shortcut times, tbc_stamp earlier, tbc_stamp first_rival, tbc_stamp second_rival,
                                      tbc_stamp now)
{
    if (!is_quiet(times, first_rival, now) || !is_quiet(times, second_rival, now))
        return 0;
    if (is_quiet(times, earlier, now))
        return now;
    if (earlier < times.group_start || earlier & OTHER_SIMDGROUPS)
        return earlier;
    if ((earlier ^ now) & (TBC_MAX_GROUP_THREADS - TBC_SIMD_WIDTH) << TBC_THREAD_SHIFT)
        return earlier | OTHER_SIMDGROUPS;
    return earlier < times.lanes_ordered ? now : earlier | OTHER_LANES;
}

// A page as the quick loops see it. `kept` is NULL if they cannot use it. A rival that is absent is NULL too.
typedef struct page_view {
    uint64_t number;
    unsigned shift;
    tbc_plane **kept, **rivals[2];
    bool is_packed; // Any of the three.
} page_view;

static page_view view_page(tbc_page *p, unsigned own, unsigned rivals)
{
    if (!p)
        return (page_view){0};
    page_view view = {p->number, p->shift, &p->planes[own], .is_packed = p->planes[own]->cell_bits != TBC_WHOLE_STAMP};
    for (unsigned plane = 0, found = 0; plane < TBC_PLANES; plane++) {
        if (!(rivals >> plane & 1) || !p->planes[plane])
            continue;
        view.is_packed |= p->planes[plane]->cell_bits != TBC_WHOLE_STAMP;
        if (found == TBC_COUNT(view.rivals))
            view.kept = NULL;
        else
            view.rivals[found++] = &p->planes[plane];
    }
    return view;
}

static inline bool add_quietly(tbc_stamps *stamps, const page_view *view, shortcut times, size_t cell, unsigned lane)
{
    tbc_stamp earlier = tbc_plane_get(*view->kept, cell), rivals[2];
    for (int i = 0; i < 2; i++)
        rivals[i] = view->rivals[i] ? tbc_plane_get(*view->rivals[i], cell) : 0;
    tbc_stamp merged = merge_quietly(times, earlier, rivals[0], rivals[1], times.first | lane << TBC_THREAD_SHIFT);
    if (merged && merged != earlier)
        tbc_plane_put(stamps, view->kept, cell, merged);
    return merged;
}

// These two take lanes from the front of `mask` while each is quiet and within this page, and return the rest. `base`
// counts from the page.
static uint32_t add_cells(tbc_stamps *stamps, const page_view *view, const shortcut *times, const uint64_t *offsets,
                          uint64_t base, uint32_t size, uint32_t mask)
{
    for (; mask; mask &= mask - 1) {
        unsigned lane = (unsigned)__builtin_ctz(mask);
        uint64_t offset = base + offsets[lane];
        if (offset >= TBC_PAGE_BYTES || offset + size > TBC_PAGE_BYTES || offset & tbc_low_bits(view->shift))
            break;
        for (size_t cell = offset >> view->shift; cell < (offset + size) >> view->shift; cell++)
            if (!add_quietly(stamps, view, *times, cell, lane))
                return mask;
    }
    return mask;
}

// The usual case, of one whole stamp for a lane. It stands apart so that all it needs stays in registers.
static __attribute__((noinline)) uint32_t add_single_cells(const page_view *view, const shortcut *known,
                                                           const uint64_t *offsets, uint64_t base, uint32_t mask)
{
    static const tbc_stamp untouched[TBC_PAGE_BYTES];
    const shortcut times = *known;
    const unsigned shift = view->shift;
    tbc_stamp *kept = (*view->kept)->cells;
    const tbc_stamp *first = view->rivals[0] ? (*view->rivals[0])->cells : untouched;
    const tbc_stamp *second = view->rivals[1] ? (*view->rivals[1])->cells : untouched;
    for (; mask; mask &= mask - 1) {
        unsigned lane = (unsigned)__builtin_ctz(mask);
        uint64_t offset = base + offsets[lane], cell = offset >> shift | offset << (-shift & 63);
        if (cell >= (uint64_t)TBC_PAGE_BYTES >> shift) // The rotation puts a misaligned offset out of range too.
            break;
        tbc_stamp merged =
            merge_quietly(times, kept[cell], first[cell], second[cell], times.first | lane << TBC_THREAD_SHIFT);
        if (!merged)
            break;
        kept[cell] = merged;
    }
    return mask;
}

// Returns the lanes that need a closer look.
static uint32_t add_run_quickly(tbc_watch *watch, const tbc_lane_access *access, tbc_field run, const shortcut *times)
{
    const tbc_checked_object *object = &watch->objects[access->tag];
    uint64_t base = (uintptr_t)object->bytes + run.offset;
    unsigned own = access->site->kind, rivals = rivals_of(own, object->memory);
    uint32_t left = 0;
    for (uint32_t mask = access->mask; mask;) {
        unsigned lane = (unsigned)__builtin_ctz(mask);
        const page_view view = view_page(
            page_for(watch, access->site, object->memory, base + access->offsets[lane], run.size), own, rivals);
        uint64_t from_page = base - (view.number << TBC_PAGE_SHIFT);
        if (view.kept && !view.is_packed && run.size == 1U << view.shift)
            mask = add_single_cells(&view, times, access->offsets, from_page, mask);
        else if (view.kept)
            mask = add_cells(&watch->stamps, &view, times, access->offsets, from_page, run.size, mask);
        left |= mask & 1U << lane;
        mask &= ~(1U << lane);
    }
    return left;
}

void tbc_history_add(tbc_watch *watch, const tbc_lane_access *access)
{
    const tbc_group_state *group = &watch->group;
    const tbc_simdgroup_state *simdgroup = &group->simdgroups[access->first_thread / TBC_SIMD_WIDTH];
    tbc_memory_kind memory = watch->objects[access->tag].memory;
    shortcut times = {group->start << TBC_TIME_SHIFT, simdgroup->ordered[memory] << TBC_TIME_SHIFT,
                      .first = stamp_now(watch, access->site, access->first_thread)};
    times.ordered_from = memory == TBC_MEMORY_THREADGROUP ? 0 : times.group_start;
    times.ordered_span = (TBC_MAX(group->start, group->ordered[memory]) << TBC_TIME_SHIFT) - times.ordered_from;
    uint32_t left = group->acquired || simdgroup->acquired[memory] ? access->mask : 0;
    for (uint32_t run = 0; run < access->site->run_count && left != access->mask; run++)
        left |= add_run_quickly(watch, access, access->site->runs[run], &times);
    TBC_EACH_LANE (lane, left)
        add_lane(watch, access, lane);
}
