// Watching one batch run. Its threadgroups run one after another on one thread, so findings are the same every time.
//
// A clock ticks whenever something orders memory: a new threadgroup, a barrier, a fence. Each access is stamped with
// the time and its thread, and two accesses race if nothing that orders them happened between their stamps. That does
// not depend on which of them happened to run first.
#ifndef TBC_CHECK_WATCH_H
#define TBC_CHECK_WATCH_H

#include "check/checker.h"
#include "check/plan.h"
#include "check/stamps.h"
#include "runtime/commands.h"

enum { TBC_MAX_SIMDGROUPS = TBC_MAX_GROUP_THREADS / TBC_SIMD_WIDTH };

// In the order of the bits of mem_flags.
typedef enum tbc_memory_kind {
    TBC_MEMORY_DEVICE,
    TBC_MEMORY_THREADGROUP,
    TBC_MEMORY_TEXTURE,
    TBC_MEMORY_KINDS
} tbc_memory_kind;

// In the shadow of private or threadgroup memory, a byte is sound (0), has never been set, or holds something unsound
// that began at the site one less than its number.
enum { TBC_NEVER_SET = 0xFFFF };

// What a pointer's tag names.
typedef struct tbc_checked_object {
    tbc_object_kind kind;
    tbc_memory_kind memory;
    const char *name; // "" for none.
    const tbc_argument *argument;
    const tbc_texture *texture;
    uint64_t origin, size, element; // `origin` is its address as the kernel sees it.
    char *bytes;
    uint16_t *shadow; // Of private and threadgroup memory.
    size_t stride;    // Between the threads' copies of private memory.
    bool may_race;    // False when nothing can write it during this dispatch.
} tbc_checked_object;

static inline bool tbc_objects_overlap(const tbc_checked_object *a, const tbc_checked_object *b)
{
    return a->origin < b->origin + b->size && b->origin < a->origin + a->size;
}

typedef struct tbc_group_times {
    uint64_t start, released; // See ordering.c.
} tbc_group_times;

// A dispatch that nothing has yet ordered before the one that is running, or that one itself.
typedef struct tbc_watched_dispatch {
    struct tbc_watched_dispatch *previous;
    const tbc_dispatch *dispatch;
    const tbc_plan *plan;
    uint64_t start;
    bool is_concurrent; // With the one before or the one after.
    tbc_text groups;    // A tbc_group_times for each that has begun.
} tbc_watched_dispatch;

static inline tbc_group_times *tbc_begun_groups(const tbc_watched_dispatch *dispatch, size_t *count)
{
    *count = dispatch->groups.size / sizeof(tbc_group_times);
    return (void *)dispatch->groups.data;
}

// How an earlier access stands to the present one. All from TBC_SAME_SIMDGROUP on are races.
typedef enum tbc_relation {
    TBC_ORDERED,
    TBC_SAME_THREAD,
    TBC_SAME_SIMDGROUP,
    TBC_SAME_THREADGROUP,
    TBC_SAME_DISPATCH,
    TBC_CONCURRENT_DISPATCH,
} tbc_relation;

typedef struct tbc_race {
    tbc_relation relation;
    uint64_t time;
    uint32_t site, thread; // The other party. Its thread counts within its threadgroup.
    bool thread_is_known, same_value, past_barrier;
} tbc_race;

// One thing that went wrong.
typedef struct tbc_incident {
    tbc_finding_kind kind;
    tbc_severity severity;
    const tbc_site *site;  // Where it is reported.
    const tbc_site *other; // Where an unsound value was used, or the other barrier.
    bool as_address;
    uint32_t tag;
    int64_t offset;
    uint32_t values[4]; // A texel's x, y, z and level, or a function's operands.
    tbc_race race;
} tbc_incident;

// All the incidents of one kind at one site, with the gravest and lowest as their example.
typedef struct tbc_tally {
    tbc_incident example;
    uint32_t thread[3];
    uint64_t count;
    bool is_accepted;    // By the baseline, or its kind is ignored.
    tbc_relation widest; // Of the races that are errors.
    int64_t furthest;    // Of the offsets in the example's object.
    int32_t furthest_texel[3];
} tbc_tally;

// Lanes that were not at a barrier, of the threadgroup or of the SIMD-group, and may have returned.
typedef struct tbc_absence {
    uint32_t expected, absent; // Masks of lanes.
    const tbc_site *barriers[TBC_SIMD_WIDTH];
} tbc_absence;

// ordering.c explains the times.
typedef struct tbc_simdgroup_state {
    const tbc_site *waits_at;
    uint32_t waiting;
    uint64_t ordered[TBC_MEMORY_KINDS], fenced[TBC_MEMORY_KINDS], released[TBC_MEMORY_KINDS],
        acquired[TBC_MEMORY_KINDS];
    uint64_t last_barrier, last_atomic_read;
    tbc_absence absences[2];
} tbc_simdgroup_state;

typedef struct tbc_group_state {
    uint32_t position[3], size[3], simdgroup_count;
    uint64_t start, last_barrier;
    uint64_t ordered[TBC_MEMORY_KINDS];
    uint64_t fenced, acquired, last_atomic_read; // Towards other threadgroups.
    tbc_simdgroup_state simdgroups[TBC_MAX_SIMDGROUPS];
} tbc_group_state;

// How often a SIMD-group has passed a join, and with which lanes the last time.
typedef struct tbc_passage {
    const tbc_site *join;
    uint32_t count, lanes;
} tbc_passage;

typedef struct tbc_watch {
    tbc_check_lanes lanes; // First, so that the hook finds the rest.
    tbc_checker *checker;
    tbc_error *error; // A finding that fails the batch.
    bool starved;
    uint64_t now;
    tbc_stamps stamps;
    tbc_watched_dispatch *running; // The head of a list.

    // These last for one dispatch, and `arena` holds what they need.
    tbc_arena arena;
    tbc_checked_object *objects; // By tag.
    size_t object_count, object_capacity;
    uint32_t recent_tag;     // The last that was found by address.
    tbc_tally **tallies;     // By site, then kind.
    uint32_t *unset_objects; // By site: the tag of the last object in which it loaded something unsound.
    bool *racing_sites;      // By site: it is a party to a race that is an error, and not accepted.
    tbc_passage *passages;   // By SIMD-group, then join.
    tbc_group_state group;
} tbc_watch;

static inline bool tbc_is_drawing(const tbc_watch *watch)
{
    return watch->running->dispatch->pipeline->function->is_joined;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared.
#define TBC_EACH_LANE(lane, mask)                                                                                      \
    for (uint32_t rest = (mask), lane = 0; rest && ((lane) = (uint32_t)__builtin_ctz(rest), 1); rest &= rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

// watch.c
bool tbc_watch_batch(tbc_checker *checker, tbc_batch *batch, tbc_error **err);
void tbc_group_geometry(const tbc_kernel_block *block, uint64_t group, uint32_t position[3], uint32_t size[3]);
void tbc_thread_position(const tbc_kernel_block *block, const uint32_t group[3], const uint32_t size[3],
                         uint32_t thread, uint32_t position[3]);

// objects.c
bool tbc_objects_begin_dispatch(tbc_watch *watch);
void tbc_objects_begin_group(tbc_watch *watch);
uint32_t tbc_objects_find(tbc_watch *watch, uint64_t address, tbc_object_kind preferred); // A tag, or 0.
uint32_t tbc_objects_of_record(tbc_watch *watch, uint64_t address); // The tag of its texture, or 0.

// access.c
void tbc_check_access(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup);

// Lanes of one SIMD-group that touch one object, within its bounds.
typedef struct tbc_lane_access {
    const tbc_site *site;
    uint32_t first_thread, mask, tag;
    uint32_t changed; // The lanes of a store that do not leave memory as it was.
    uint64_t offsets[TBC_SIMD_WIDTH];
} tbc_lane_access;

// history.c. Remembers the access, and records the races that it is part of.
void tbc_history_add(tbc_watch *watch, const tbc_lane_access *access);
// Gives the other party's position in its grid, and returns its dispatch.
const tbc_watched_dispatch *tbc_race_other_thread(const tbc_watch *watch, const tbc_race *race, uint32_t thread[3]);

// ordering.c
void tbc_order_lanes(tbc_watch *watch, const tbc_site *barrier, uint32_t simdgroup);
void tbc_order_group(tbc_watch *watch, uint32_t flags);
void tbc_order_by_fence(tbc_watch *watch, const tbc_site *fence, uint32_t simdgroup);
void tbc_order_by_atomic(tbc_watch *watch, const tbc_site *atomic, uint32_t simdgroup);

// barriers.c
void tbc_check_barrier(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup);
void tbc_check_join(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup);
void tbc_check_barrier_passed(tbc_watch *watch);

// incidents.c
bool tbc_record_incident(tbc_watch *watch, const tbc_incident *incident, uint32_t thread); // Is it accepted?
#define TBC_USED_AS_ADDRESS (1U << 31) // May be added to the shadow.
void tbc_record_unsound(tbc_watch *watch, const tbc_site *use, uint32_t shadow, uint32_t thread);

// The next tally of this kind on the line of `site`, from site number `*next` on; or NULL.
const tbc_tally *tbc_next_tally_on_line(const tbc_watch *watch, const tbc_site *site, tbc_finding_kind kind,
                                        size_t *next);
bool tbc_follows_from_another(const tbc_watch *watch, const tbc_tally *tally);

// describe.c. Turns the dispatch's tallies into findings.
void tbc_report_tallies(tbc_watch *watch);

#endif
