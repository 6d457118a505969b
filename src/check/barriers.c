// Whether all threads meet at the same barriers.
//
// A thread that is missing at a barrier may have returned, which Metal allows. It has diverged if it turns up at
// another, or at a join, where those that waited will come too. Lanes that part from their SIMD-group get there after
// the barrier. A whole SIMD-group may have run to its end before the others arrive, so its joins are counted.
#include "check/watch.h"

static bool is_for_lanes(const tbc_site *site)
{
    return site->kind == TBC_SITE_SIMD_BARRIER || site->kind == TBC_SITE_SIMD_JOIN;
}

static void record_divergence(tbc_watch *watch, const tbc_site *missed, const tbc_site *reached, uint32_t lanes,
                              uint32_t simdgroup)
{
    tbc_incident incident = {.kind = TBC_FINDING_BARRIER_DIVERGENCE, .site = missed, .other = reached};
    TBC_EACH_LANE (lane, lanes)
        tbc_record_incident(watch, &incident, simdgroup * TBC_SIMD_WIDTH + lane);
}

// Once lanes are out of step, they miss later barriers because of that. So none is expected any more.
static tbc_absence *turn_up(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup)
{
    tbc_absence *absence = &watch->group.simdgroups[simdgroup].absences[is_for_lanes(site)];
    TBC_EACH_LANE (lane, mask & absence->absent)
        record_divergence(watch, absence->barriers[lane], site, 1U << lane, simdgroup);
    if (mask & absence->absent)
        absence->expected = absence->absent = 0;
    return absence;
}

void tbc_check_barrier(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup)
{
    tbc_absence *absence = turn_up(watch, site, mask, simdgroup);
    TBC_EACH_LANE (lane, absence->expected & ~mask & ~absence->absent)
        absence->barriers[lane] = site;
    absence->absent |= absence->expected & ~mask;
    if (is_for_lanes(site)) {
        tbc_order_lanes(watch, site, simdgroup);
    } else {
        watch->group.simdgroups[simdgroup].waits_at = site;
        watch->group.simdgroups[simdgroup].waiting = mask;
    }
}

static tbc_passage *passages_of(const tbc_watch *watch, uint32_t simdgroup)
{
    return watch->passages + (size_t)simdgroup * watch->running->plan->join_count;
}

void tbc_check_join(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup)
{
    turn_up(watch, site, mask, simdgroup);
    tbc_passage *passage = &passages_of(watch, simdgroup)[site->detail];
    if (!is_for_lanes(site))
        *passage = (tbc_passage){site, passage->count + 1, mask};
}

// Judges a SIMD-group that has ended, once, by one that waits.
static void check_ended(tbc_watch *watch, uint32_t ended, uint32_t waiting)
{
    tbc_simdgroup_state *states = watch->group.simdgroups;
    const tbc_passage *own = passages_of(watch, ended), *others = passages_of(watch, waiting);
    for (size_t i = 0; states[ended].absences[0].expected && i < watch->running->plan->join_count; i++) {
        if (own[i].count > others[i].count) {
            record_divergence(watch, states[waiting].waits_at, own[i].join, own[i].lanes, ended);
            break;
        }
    }
    states[ended].absences[0].expected = 0;
}

// SIMD-groups take turns, so the barrier is complete when one that waited is seen again, or the threadgroup ends.
void tbc_check_barrier_passed(tbc_watch *watch)
{
    tbc_simdgroup_state *states = watch->group.simdgroups;
    uint32_t count = watch->group.simdgroup_count, flags = 0, first = 0;
    for (uint32_t i = 0; i < count; i++) {
        const tbc_site *site = states[i].waits_at;
        first = site && (!states[first].waits_at || site < states[first].waits_at) ? i : first;
        flags |= site ? site->detail : 0; // Where they differ, the divergence is the one fault.
    }
    const tbc_site *barrier = states[first].waits_at;
    for (uint32_t i = 0; barrier && i < count; i++) {
        if (!states[i].waits_at)
            check_ended(watch, i, first);
        else if (states[i].waits_at != barrier)
            record_divergence(watch, barrier, states[i].waits_at, states[i].waiting, i);
    }
    for (uint32_t i = 0; i < count; i++)
        states[i].waits_at = NULL;
    tbc_order_group(watch, barrier ? flags : TBC_ALL_MEMORY_FLAGS);
}
