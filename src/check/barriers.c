// What barriers and fences order, and whether all threads meet at the same barrier.
//
// A thread that is missing at a barrier may have returned, which Metal allows. It has diverged only if it turns up at
// another.
#include "base/numbers.h"
#include "check/watch.h"

static void set_times(uint64_t times[TBC_MEMORY_KINDS], uint32_t flags, uint64_t now)
{
    for (unsigned memory = 0; memory < TBC_MEMORY_KINDS; memory++)
        if (flags >> memory & 1)
            times[memory] = now;
}

static void record_divergence(tbc_watch *watch, const tbc_site *missed, const tbc_site *reached, uint32_t lanes,
                              uint32_t simdgroup)
{
    tbc_incident incident = {.kind = TBC_FINDING_BARRIER_DIVERGENCE, .site = missed, .other = reached};
    TBC_EACH_LANE (lane, lanes)
        tbc_record_incident(watch, &incident, simdgroup * TBC_SIMD_WIDTH + lane);
}

static void arrive(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup)
{
    tbc_simdgroup_state *state = &watch->group.simdgroups[simdgroup];
    record_divergence(watch, state->skipped, site, mask & state->skipping, simdgroup);
    // Once lanes are out of step, the rest miss this barrier because of that.
    state->threads &= mask & state->skipping ? 0 : UINT32_MAX;
    state->skipping &= state->threads;
    if (state->threads & ~mask & ~state->skipping)
        state->skipped = site;
    state->skipping |= state->threads & ~mask;
    state->waits_at = site;
    state->waiting = mask;
}

void tbc_check_synchronisation(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup)
{
    tbc_simdgroup_state *state = &watch->group.simdgroups[simdgroup];
    if (site->kind == TBC_SITE_BARRIER) {
        arrive(watch, site, mask, simdgroup);
        return;
    }
    set_times(site->kind == TBC_SITE_FENCE ? state->fenced : state->ordered, site->detail, ++watch->now);
    if (site->detail & TBC_FENCE_SPANS_DEVICE &&
        site->detail & TBC_ALL_MEMORY_FLAGS & ~(1U << TBC_MEMORY_THREADGROUP)) {
        size_t count = 0;
        tbc_group_times *groups = tbc_begun_groups(watch->running, &count);
        groups[count - 1].fenced = watch->now;
        watch->group.has_fenced = true;
    }
}

// SIMD-groups take turns, so the barrier is complete when one that waited is seen again, or the threadgroup ends.
void tbc_check_barrier_passed(tbc_watch *watch)
{
    tbc_group_state *group = &watch->group;
    uint32_t count =
        (uint32_t)tbc_divide_up((uint64_t)group->size[0] * group->size[1] * group->size[2], TBC_SIMD_WIDTH);
    uint32_t flags = TBC_ALL_MEMORY_FLAGS;
    const tbc_site *first = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const tbc_site *site = group->simdgroups[i].waits_at;
        first = site && (!first || site < first) ? site : first;
        flags &= site ? site->detail : flags;
    }
    for (uint32_t i = 0; first && i < count; i++) {
        tbc_simdgroup_state *state = &group->simdgroups[i];
        if (state->waits_at && state->waits_at != first)
            record_divergence(watch, first, state->waits_at, state->waiting, i);
        state->waits_at = NULL;
    }
    group->last_barrier = ++watch->now;
    set_times(group->ordered, flags, watch->now);
}
