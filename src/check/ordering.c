// What barriers and fences order. Each keeps a time, and accesses before it are ordered before those to come.
//
// Fences work only with atomics. A fence and then an atomic write *release* what came before the fence; an atomic read
// and then a fence *acquire* what had been released by the time of the read. Which atomic saw which is not followed.
#include "check/watch.h"

static void set_times(uint64_t times[TBC_MEMORY_KINDS], uint32_t flags, uint64_t now)
{
    for (unsigned memory = 0; memory < TBC_MEMORY_KINDS; memory++)
        if (flags >> memory & 1)
            times[memory] = now;
}

void tbc_order_lanes(tbc_watch *watch, const tbc_site *barrier, uint32_t simdgroup)
{
    set_times(watch->group.simdgroups[simdgroup].ordered, barrier->detail, ++watch->now);
    watch->group.simdgroups[simdgroup].last_barrier = watch->now;
}

void tbc_order_group(tbc_watch *watch, uint32_t flags)
{
    watch->group.last_barrier = ++watch->now;
    set_times(watch->group.ordered, flags, watch->now);
}

void tbc_order_by_fence(tbc_watch *watch, const tbc_site *fence, uint32_t simdgroup)
{
    tbc_group_state *group = &watch->group;
    tbc_simdgroup_state *state = &group->simdgroups[simdgroup];
    set_times(state->fenced, fence->detail, ++watch->now);
    set_times(state->acquired, fence->detail, state->last_atomic_read);
    if (fence->detail & TBC_FENCE_SPANS_DEVICE &&
        fence->detail & (1U << TBC_MEMORY_DEVICE | 1U << TBC_MEMORY_TEXTURE)) {
        group->fenced = watch->now;
        group->acquired = group->last_atomic_read;
    }
}

void tbc_order_by_atomic(tbc_watch *watch, const tbc_site *atomic, uint32_t simdgroup)
{
    tbc_group_state *group = &watch->group;
    tbc_simdgroup_state *state = &group->simdgroups[simdgroup];
    if (atomic->kind != TBC_SITE_ATOMIC_STORE)
        group->last_atomic_read = state->last_atomic_read = watch->now;
    if (!tbc_site_writes(atomic))
        return;
    memcpy(state->released, state->fenced, sizeof state->released);
    size_t count = 0;
    tbc_group_times *groups = tbc_begun_groups(watch->running, &count);
    groups[count - 1].released = group->fenced;
}
