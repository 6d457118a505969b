#include "check/watch.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "cpu/execute.h"
#include "cpu/module.h"

void tbc_group_geometry(const tbc_kernel_block *block, uint64_t group, uint32_t position[3], uint32_t size[3])
{
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = (uint32_t)(group % block->groups[axis]);
        group /= block->groups[axis];
        size[axis] = TBC_MIN(block->group_size[axis], block->grid[axis] - position[axis] * block->group_size[axis]);
    }
}

void tbc_thread_position(const tbc_kernel_block *block, const uint32_t group[3], const uint32_t size[3],
                         uint32_t thread, uint32_t position[3])
{
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = group[axis] * block->group_size[axis] + thread % size[axis];
        thread /= size[axis];
    }
}

static void report_lane(tbc_watch *watch, const tbc_site *site, uint32_t lane, uint32_t thread)
{
    const tbc_check_lanes *lanes = &watch->lanes;
    if (site->kind == TBC_SITE_BRANCH) {
        tbc_record_unsound(watch, site, lanes->address_shadow[lane], thread);
        return;
    }
    tbc_incident incident = {.kind = TBC_FINDING_FAST_MATH, .severity = TBC_SEVERITY_WARNING, .site = site};
    if (site->kind == TBC_SITE_TEXEL) {
        uint32_t tag = tbc_objects_of_record(watch, lanes->address[lane]);
        if (!tag) // Reading its record has been reported, or it is neither bound nor used.
            return;
        incident = (tbc_incident){.kind = watch->objects[tag].texture->is_blank ? TBC_FINDING_BINDING
                                                                                : TBC_FINDING_OUT_OF_BOUNDS,
                                  .site = site,
                                  .tag = tag};
    }
    for (size_t i = 0; i < TBC_COUNT(incident.values); i++)
        incident.values[i] = lanes->values[i].words[lane];
    tbc_record_incident(watch, &incident, thread);
}

static void declare(const tbc_checked_object *object, uint32_t mask, uint32_t simdgroup)
{
    TBC_EACH_LANE (lane, mask)
        memset(object->shadow + (simdgroup * TBC_SIMD_WIDTH + lane) * object->stride, 0xFF,
               object->size * sizeof *object->shadow);
}

static void hook(tbc_check_lanes *lanes, uint32_t index, uint32_t mask, uint32_t simdgroup)
{
    tbc_watch *watch = (tbc_watch *)lanes;
    if (!mask)
        return;
    if (watch->group.simdgroups[simdgroup].waits_at)
        tbc_check_barrier_passed(watch);
    const tbc_site *site = &watch->running->plan->sites[index];
    if (site->kind <= TBC_SITE_ATOMIC_EXCHANGE)
        tbc_check_access(watch, site, mask, simdgroup);
    else if (site->kind <= TBC_SITE_SIMD_BARRIER)
        tbc_check_barrier(watch, site, mask, simdgroup);
    else if (site->kind == TBC_SITE_FENCE)
        tbc_order_by_fence(watch, site, simdgroup);
    else if (site->kind <= TBC_SITE_SIMD_JOIN)
        tbc_check_join(watch, site, mask, simdgroup);
    else if (site->kind == TBC_SITE_TABLE)
        watch->objects[TBC_FIRST_PLAN_TAG + site->detail].bytes = tbc_pointer(lanes->address[__builtin_ctz(mask)]);
    else if (site->kind == TBC_SITE_DECLARE)
        declare(&watch->objects[TBC_FIRST_PLAN_TAG + site->detail], mask, simdgroup);
    else
        TBC_EACH_LANE (lane, mask)
            report_lane(watch, site, lane, simdgroup * TBC_SIMD_WIDTH + lane);
}

static void begin_group(tbc_watch *watch, uint64_t number)
{
    tbc_group_state *group = &watch->group;
    memset(group, 0, offsetof(tbc_group_state, simdgroups));
    group->start = ++watch->now;
    tbc_group_geometry(watch->running->dispatch->block, number, group->position, group->size);
    uint32_t threads = group->size[0] * group->size[1] * group->size[2];
    group->simdgroup_count = (uint32_t)tbc_divide_up(threads, TBC_SIMD_WIDTH);
    for (uint32_t i = 0; i < group->simdgroup_count; i++) {
        uint32_t lanes = (uint32_t)tbc_low_bits(TBC_MIN(threads - i * TBC_SIMD_WIDTH, TBC_SIMD_WIDTH));
        group->simdgroups[i] = (tbc_simdgroup_state){.absences = {{.expected = lanes}, {.expected = lanes}}};
    }
    memset(watch->passages, 0, group->simdgroup_count * watch->running->plan->join_count * sizeof *watch->passages);
    tbc_text_append(&watch->running->groups, &(tbc_group_times){.start = group->start}, sizeof(tbc_group_times));
    watch->starved |= watch->running->groups.failed || watch->stamps.starved;
    tbc_objects_begin_group(watch);
}

static void read_early(tbc_watch *watch, const tbc_site *site, uint32_t tag, uint64_t offset)
{
    if (offset < watch->objects[tag].size)
        tbc_history_add(watch, &(tbc_lane_access){site, .mask = 1, .tag = tag, .changed = 1, .offsets = {offset}});
}

// Indirect counts and `constant` references are read without the hook, but can race with another dispatch.
static void add_early_reads(tbc_watch *watch)
{
    const tbc_plan *plan = watch->running->plan;
    uint64_t counts = watch->running->dispatch->block->indirect;
    watch->group = (tbc_group_state){.size = {1, 1, 1}, .start = watch->now};
    if (counts) {
        uint32_t tag = tbc_objects_find(watch, counts, TBC_OBJECT_BUFFER);
        read_early(watch, plan->sites, tag, counts - watch->objects[tag].origin);
    }
    for (const tbc_site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        read_early(watch, site, site->tag, site->detail);
}

static void run_groups(const void *argument, uint64_t first, uint64_t end, void *threadgroup_memory)
{
    (void)first, (void)end;
    tbc_watch *watch = *(tbc_watch *const *)argument;
    const tbc_dispatch *dispatch = watch->running->dispatch;
    const uint32_t *groups = dispatch->block->groups;
    for (uint64_t group = 0; group < (uint64_t)groups[0] * groups[1] * groups[2]; group++) {
        if (group == 0 && watch->running->is_concurrent)
            add_early_reads(watch);
        begin_group(watch, group);
        if (watch->starved)
            return;
        ((const tbc_module *)dispatch->code->state)->entry(dispatch->block, group, group + 1, threadgroup_memory);
        tbc_check_barrier_passed(watch);
    }
}

static void forget_dispatches(tbc_watch *watch)
{
    while (watch->running) {
        tbc_watched_dispatch *previous = watch->running->previous;
        tbc_text_free(&watch->running->groups);
        free(watch->running);
        watch->running = previous;
    }
    tbc_stamps_clear(&watch->stamps);
    watch->now = 0;
}

static bool begin_dispatch(tbc_watch *watch, const tbc_command *command)
{
    tbc_watched_dispatch *running = malloc(sizeof *running);
    if (!running)
        return false;
    const tbc_plan *plan = ((const tbc_module *)command->dispatch.code->state)->plan;
    *running =
        (tbc_watched_dispatch){.previous = watch->running,
                               .dispatch = &command->dispatch,
                               .plan = plan,
                               .start = ++watch->now,
                               .is_concurrent = command->concurrent || (command->next && command->next->concurrent)};
    watch->running = running;
    watch->tallies = (tbc_tally **)tbc_arena_array(&watch->arena, plan->site_count * TBC_FINDING_KINDS, sizeof(void *));
    watch->unset_objects = tbc_arena_array(&watch->arena, plan->site_count, sizeof *watch->unset_objects);
    watch->racing_sites = tbc_arena_array(&watch->arena, plan->site_count, sizeof *watch->racing_sites);
    watch->passages = tbc_arena_array(&watch->arena, TBC_MAX_SIMDGROUPS * plan->join_count, sizeof *watch->passages);
    return !watch->arena.failed && tbc_objects_begin_dispatch(watch);
}

static bool supervise(void *state, const tbc_command *command, tbc_job *job)
{
    tbc_watch *watch = state;
    if (!command->concurrent)
        forget_dispatches(watch);
    bool ran = true;
    if (!watch->starved && begin_dispatch(watch, command)) {
        ((tbc_kernel_context *)tbc_pointer(command->dispatch.block->context))->checker = (uintptr_t)&watch->lanes;
        job->run = run_groups;
        job->argument = (const void *)&watch;
        job->count = 1;
        ran = tbc_pool_run(job);
        tbc_report_tallies(watch);
    } else {
        watch->starved = true;
    }
    watch->starved |= watch->arena.failed || watch->stamps.starved;
    tbc_arena_free(&watch->arena);
    return ran;
}

bool tbc_watch_batch(tbc_checker *checker, tbc_batch *batch, tbc_error **err)
{
    tbc_watch watch = {.lanes.hook = hook, .checker = checker};
    bool ok = tbc_cpu_execute(batch, &(tbc_supervisor){supervise, &watch}, err);
    forget_dispatches(&watch);
    if (watch.starved)
        ok = tbc_fail(err, TBC_ERROR_OUT_OF_MEMORY, "the checker ran out of memory; check a smaller grid");
    return watch.error ? tbc_fail_with(err, watch.error) : ok;
}
