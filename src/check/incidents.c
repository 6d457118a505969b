// Counts incidents as they happen. This can run for every thread, so words come later.
#include <string.h>

#include "check/watch.h"

static bool comes_before(const uint32_t a[3], const uint32_t b[3])
{
    return a[2] != b[2] ? a[2] < b[2] : a[1] != b[1] ? a[1] < b[1] : a[0] < b[0];
}

// A coordinate that went below 0 has wrapped, and counts as negative.
static void extend(tbc_tally *tally, const tbc_incident *incident)
{
    if (incident->tag != tally->example.tag)
        return;
    if ((incident->offset < 0) == (tally->furthest < 0) &&
        (incident->offset < 0) == (incident->offset < tally->furthest))
        tally->furthest = incident->offset;
    for (int axis = 0; axis < 3; axis++)
        if ((int32_t)incident->values[axis] > tally->furthest_texel[axis])
            tally->furthest_texel[axis] = (int32_t)incident->values[axis];
}

static bool is_accepted(tbc_watch *watch, const tbc_incident *incident)
{
    tbc_diagnostic place = {.severity = incident->severity};
    tbc_plan_locate(watch->running->plan, incident->site->place, &place, &watch->arena);
    return tbc_checker_accepts(watch->checker, &(tbc_finding){.kind = incident->kind, .diagnostic = &place});
}

// Both parties to a race on one line offend there, so the lower becomes the example, whichever ran first.
static void prefer_other_party(const tbc_watch *watch, tbc_tally *tally, const tbc_incident *incident, uint32_t thread)
{
    const tbc_race *race = &incident->race;
    if (!race->thread_is_known || race->relation == TBC_CONCURRENT_DISPATCH ||
        incident->severity != tally->example.severity)
        return;
    uint32_t position[3];
    tbc_race_other_thread(watch, race, position);
    const tbc_site *other = &watch->running->plan->sites[race->site];
    if (!comes_before(position, tally->thread) || other->span != incident->site->span ||
        !tbc_plan_same_line(watch->running->plan, other->place, incident->site->place))
        return;
    tally->example = *incident;
    tally->example.site = other;
    tally->example.race.site = incident->site->index;
    tally->example.race.thread = thread;
    tally->example.race.time = watch->now;
    memcpy(tally->thread, position, sizeof position);
}

bool tbc_record_incident(tbc_watch *watch, const tbc_incident *incident, uint32_t thread)
{
    tbc_tally **slot = &watch->tallies[incident->site->index * TBC_FINDING_KINDS + incident->kind];
    tbc_tally *tally = *slot = *slot ? *slot : tbc_arena_array(&watch->arena, 1, sizeof **slot);
    if (!tally)
        return false;
    if (!tally->count)
        tally->is_accepted = is_accepted(watch, incident);
    uint32_t position[3];
    tbc_thread_position(watch->running->dispatch->block, watch->group.position, watch->group.size, thread, position);
    if (!tally->count || incident->severity < tally->example.severity ||
        (incident->severity == tally->example.severity && comes_before(position, tally->thread))) {
        if (!tally->count || incident->tag != tally->example.tag)
            tally->furthest = incident->offset;
        tally->example = *incident;
        memcpy(tally->thread, position, sizeof position);
    }
    prefer_other_party(watch, tally, incident, thread);
    tally->count++;
    if (incident->severity == TBC_SEVERITY_ERROR && incident->race.relation > tally->widest)
        tally->widest = incident->race.relation;
    if (incident->kind == TBC_FINDING_RACE && incident->severity == TBC_SEVERITY_ERROR && !tally->is_accepted &&
        incident->race.relation == TBC_SAME_THREADGROUP)
        watch->racing_sites[incident->race.site] = true;
    extend(tally, incident);
    return tally->is_accepted;
}

// It is reported where the value went wrong. For a variable that is where it is used, unless the use may be the
// rasteriser's.
void tbc_record_unsound(tbc_watch *watch, const tbc_site *use, uint32_t shadow, uint32_t thread)
{
    const tbc_site *origin = &watch->running->plan->sites[shadow >> TBC_SHADOW_SITE_SHIFT & UINT16_MAX];
    tbc_incident incident = {
        .kind = TBC_FINDING_UNINITIALIZED, .site = origin, .other = use, .as_address = shadow & TBC_USED_AS_ADDRESS};
    if (origin->kind == TBC_SITE_VARIABLE && !tbc_is_drawing(watch)) {
        incident.site = use;
        incident.other = origin;
    } else if (origin->kind == TBC_SITE_OVERFLOW) {
        incident.kind = TBC_FINDING_OVERFLOW;
    } else if (origin->kind == TBC_SITE_SHUFFLE) {
        incident.kind = TBC_FINDING_INACTIVE_LANE;
        incident.severity = TBC_SEVERITY_WARNING;
    } else {
        incident.tag = watch->unset_objects[origin->index];
    }
    tbc_record_incident(watch, &incident, thread);
}

const tbc_tally *tbc_next_tally_on_line(const tbc_watch *watch, const tbc_site *site, tbc_finding_kind kind,
                                        size_t *next)
{
    const tbc_plan *plan = watch->running->plan;
    while (*next < plan->site_count) {
        const tbc_tally *tally = watch->tallies[(*next)++ * TBC_FINDING_KINDS + kind];
        if (tally && tbc_plan_same_line(plan, site->place, tally->example.site->place))
            return tally;
    }
    return NULL;
}

// A read that overtook the write that it races with found nothing there. And a pointer or a texture that could not be
// read is null, so that what the line does with it goes wrong too.
bool tbc_follows_from_another(const tbc_watch *watch, const tbc_tally *tally)
{
    const tbc_incident *incident = &tally->example;
    if (incident->kind == TBC_FINDING_UNINITIALIZED)
        return watch->objects[incident->tag].kind == TBC_OBJECT_THREADGROUP && incident->site->kind == TBC_SITE_LOAD &&
               watch->racing_sites[incident->site->index];
    bool is_stray = incident->kind == TBC_FINDING_OUT_OF_BOUNDS;
    if (incident->tag || (!is_stray && incident->kind != TBC_FINDING_BINDING))
        return false;
    const tbc_tally *other;
    for (size_t next = 0; (other = tbc_next_tally_on_line(watch, incident->site, TBC_FINDING_OUT_OF_BOUNDS, &next));)
        if (other->example.tag)
            return true;
    return is_stray && tbc_next_tally_on_line(watch, incident->site, TBC_FINDING_BINDING, &(size_t){0});
}
