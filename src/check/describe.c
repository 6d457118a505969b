// Puts each tally into words: what happened, to what, and the likely cure.
#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "check/watch.h"

enum { MOST_NOTES = 16 };

typedef struct description {
    tbc_watch *watch;
    const tbc_tally *tally;
    const tbc_incident *incident;
    const tbc_checked_object *object;
    tbc_text message, cure;
    tbc_diagnostic notes[MOST_NOTES];
    size_t note_count;
    const tbc_diagnostic *other; // The note that shows the finding's other place, such as that of a race.
} description;

#define SAY(d, ...) tbc_text_format(&(d)->message, __VA_ARGS__)
#define CURE(d, ...) tbc_text_format(&(d)->cure, __VA_ARGS__)

// Returns the place's entry in the plan.
TBC_PRINTF(4) static const json_t *add_note(description *d, const tbc_plan *plan, size_t place, const char *format, ...)
{
    tbc_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&text, format, arguments);
    va_end(arguments);
    const char *message = tbc_arena_string(&d->watch->arena, text.data);
    tbc_text_free(&text);
    d->note_count += d->note_count < MOST_NOTES;
    tbc_diagnostic *note = &d->notes[d->note_count - 1];
    *note = (tbc_diagnostic){.severity = TBC_SEVERITY_NOTE, .message = message ? message : ""};
    return tbc_plan_locate(plan, place, note, &d->watch->arena);
}

static void add_callers(description *d, const tbc_plan *plan, const json_t *place)
{
    while (json_object_get(place, "caller") && d->note_count < MOST_NOTES / 2) {
        const char *function = json_string_value(json_object_get(place, "function"));
        place = add_note(d, plan, tbc_plan_number(place, "caller"), "in '%s', called here", function ? function : "");
    }
}

static const char *access_name(const tbc_site *site)
{
    static const char *const names[] = {"read",         "write",         "atomic read",    "atomic read",
                                        "atomic write", "atomic update", "atomic exchange"};
    return names[site->kind];
}

static const tbc_level_record *level_of(const tbc_checked_object *object, uint32_t level)
{
    return &object->texture->record.levels[level < object->texture->record.level_count ? level : 0];
}

static void say_object(description *d)
{
    static const char *const kinds[] = {"private array", "threadgroup memory", "constant", "buffer",
                                        "texture",       "texture or sampler"};
    const tbc_checked_object *object = d->object;
    SAY(d, *object->name ? "%s '%s'" : "a %s", kinds[object->kind], object->name);
    if (object->texture) {
        const tbc_level_record *level = level_of(object, 0);
        SAY(d, level->depth > 1 ? " (%ux%ux%u)" : " (%ux%u)", level->width, level->height, level->depth);
    } else if (object->element > 1) {
        SAY(d, " (%" PRIu64 " element%s, %" PRIu64 " bytes)", object->size / object->element,
            object->size / object->element == 1 ? "" : "s", object->size);
    } else {
        SAY(d, " (%" PRIu64 " bytes)", object->size);
    }
}

static void say_offset(description *d, int64_t offset)
{
    const tbc_checked_object *object = d->object;
    int64_t element = (int64_t)object->element;
    const tbc_level_record *level = object->texture ? level_of(object, 0) : NULL;
    uint64_t within = level ? object->origin + (uint64_t)offset - level->address : 0;
    if (level && within < (uint64_t)level->row_bytes * level->height)
        SAY(d, "texel (%" PRIu64 ", %" PRIu64 ")",
            within % level->row_bytes / TBC_LAYOUT_BYTES(object->texture->record.layout), within / level->row_bytes);
    else if (!level && element > 1 && offset % element == 0)
        SAY(d, "element %" PRId64, offset / element);
    else
        SAY(d, "byte %" PRId64, offset);
}

static void say_access(description *d, int64_t offset)
{
    const tbc_site *site = d->incident->site;
    SAY(d, "%s of ", access_name(site));
    if (!d->object->texture && site->span != d->object->element)
        SAY(d, "%u byte%s at ", site->span, site->span == 1 ? "" : "s");
    say_offset(d, offset);
}

static void say_access_of_object(description *d)
{
    say_access(d, d->incident->offset);
    SAY(d, " of ");
    say_object(d);
}

static int64_t without_member_mark(int64_t offset)
{
    const int64_t unmarked = (int64_t)((uint64_t)offset - TBC_OUTSIDE_MEMBER), reach = INT64_C(1) << 40;
    return unmarked > -reach && unmarked < reach ? unmarked : offset;
}

// One finding stands for the whole line, so it names the other objects that the line strays from.
static void add_other_strays(description *d)
{
    const tbc_tally *other;
    for (size_t next = 0;
         (other = tbc_next_tally_on_line(d->watch, d->incident->site, TBC_FINDING_OUT_OF_BOUNDS, &next));) {
        description also = {.object = &d->watch->objects[other->example.tag]};
        if (!other->example.tag || also.object == d->object)
            continue;
        say_object(&also);
        const char *object = tbc_text_string(&also.message);
        if (!d->note_count || !strstr(d->notes[d->note_count - 1].message, object))
            add_note(d, d->watch->running->plan, other->example.site->place, "this line strays outside %s too", object);
        tbc_text_free(&also.message);
    }
}

// An index just below 2^32 was most likely meant to be negative.
static bool has_wrapped(const tbc_checked_object *object, int64_t offset)
{
    return offset > 0 && object->element && (uint64_t)offset / object->element >> 24 == UINT8_MAX;
}

static void describe_stray_access(description *d)
{
    const tbc_incident *incident = d->incident;
    const tbc_checked_object *object = d->object;
    if (!incident->tag) {
        bool is_null = (uint64_t)incident->offset < UINT32_MAX; // Real addresses differ from run to run.
        SAY(d, "%s through a %s", access_name(incident->site),
            is_null ? "null pointer" : "pointer that is in no buffer");
        CURE(d, "the pointer is null, unset or far out of range, or its buffer has been released");
        return;
    }
    int64_t offset = without_member_mark(incident->offset);
    bool inside = offset >= 0 && (uint64_t)offset + incident->site->span <= object->size;
    bool left_member = inside && offset != incident->offset;
    say_access(d, offset);
    SAY(d, left_member  ? " is outside the member array that it indexes, in "
           : inside     ? " of read-only "
           : offset < 0 ? " is before the start of "
                        : " is past the end of ");
    say_object(d);
    if (d->tally->furthest != incident->offset) {
        SAY(d, "; the furthest is ");
        say_offset(d, without_member_mark(d->tally->furthest));
    }
    if (left_member)
        CURE(d, "test the index against the member's length, or make the member longer");
    else if (has_wrapped(object, offset))
        CURE(d, "an unsigned index has gone below 0 and wrapped; test it before subtracting");
    else if (object->kind == TBC_OBJECT_THREADGROUP && object->argument)
        CURE(d, "set a greater threadgroup memory length for '%s', or test the index first", object->name);
    else if (!incident->site->run_count)
        CURE(d, "the value is discarded, but the load still happens; test the index before it");
    else
        CURE(d, "test the index first%s",
             object->kind == TBC_OBJECT_BUFFER
                 ? ", bind a larger buffer, or launch no more threads than there are elements"
                 : "");
}

static void describe_edge(description *d, const tbc_level_record *level)
{
    static const char *const edges[3][2] = {{"right", "left"}, {"bottom", "top"}, {"back", "front"}};
    const uint32_t *at = d->incident->values, size[] = {level->width, level->height, level->depth};
    const uint32_t *grid = d->watch->running->dispatch->block->grid, *thread = d->tally->thread;
    const char *joint = "";
    bool is_volume = d->object->texture->info.type == TBC_TEXTURE_3D;
    for (int axis = 0; axis < 3; axis++) {
        int64_t first = (int32_t)at[axis],
                beyond = first < 0 ? -first : (int64_t)d->tally->furthest_texel[axis] + 1 - size[axis];
        if (beyond > 0 && axis == 2 && !is_volume) {
            SAY(d, "%s the last layer or face", *joint ? joint : ", past");
        } else if (beyond > 0) {
            SAY(d, "%s the %s edge by %" PRId64, *joint ? joint : ", past", edges[axis][first < 0], beyond);
            joint = " and";
        }
    }
    bool is_deep = at[2] >= level->depth;
    if (memcmp(at, thread, (2 + is_deep) * sizeof *at) == 0 && !tbc_is_drawing(d->watch)) {
        CURE(d, grid[2] > 1 ? "the grid of %ux%ux%u" : "the grid of %ux%u", grid[0], grid[1], grid[2]);
        CURE(d, " threads overshoots the texture; return early where the position is outside it, or use "
                "dispatchThreads with its size");
    } else if (is_deep) {
        CURE(d, "test the depth, layer or face against the texture's, which is %u", level->depth);
    } else {
        CURE(d, "clamp the coordinates, or test them against get_width() and get_height()");
    }
}

static void describe_stray_texel(description *d)
{
    const uint32_t *at = d->incident->values;
    SAY(d, "%s of texel (%d, %d", d->incident->site->detail ? "write" : "read", (int32_t)at[0], (int32_t)at[1]);
    bool is_cube_without_face = d->object->texture->info.type == TBC_TEXTURE_CUBE && at[2] == UINT32_MAX;
    SAY(d, (at[2] || level_of(d->object, 0)->depth > 1) && !is_cube_without_face ? ", %d)" : ")", (int32_t)at[2]);
    if (at[3])
        SAY(d, " of level %u", at[3]);
    SAY(d, " is outside ");
    say_object(d);
    const tbc_level_record *level = level_of(d->object, at[3]);
    uint32_t levels = d->object->texture->record.level_count;
    if (at[3] >= levels)
        CURE(d, "the texture has %u level%s", levels, levels == 1 ? "" : "s");
    else
        describe_edge(d, level);
}

static void describe_misalignment(description *d)
{
    say_access_of_object(d);
    SAY(d, " is not at a multiple of %u bytes, as its type needs", d->incident->site->alignment);
    CURE(d,
         "use a packed or narrower type, or align the offset; the access is suppressed unless you accept this finding");
}

static void describe_wrong_binding(description *d)
{
    if (!d->incident->tag || d->object->texture->is_blank) {
        SAY(d, "this uses a texture%s that is not bound", d->incident->tag ? "" : " or a sampler");
        CURE(d, "bind each element of the array, or member of the argument buffer, that the kernel reaches");
        return;
    }
    const char *usage = tbc_site_writes(d->incident->site) ? "WRITE" : "READ";
    say_access_of_object(d);
    SAY(d, " needs TBC_USAGE_SHADER_%s, which it lacks", usage);
    CURE(d, "create the texture with that usage");
}

static void add_other_party(description *d, const tbc_watched_dispatch *dispatch, const uint32_t thread[3],
                            const tbc_site *site)
{
    const tbc_race *race = &d->incident->race;
    const json_t *place =
        race->thread_is_known
            ? add_note(d, dispatch->plan, site->place, "the other %s, by thread (%u, %u, %u) of kernel '%s'",
                       access_name(site), thread[0], thread[1], thread[2],
                       dispatch->dispatch->pipeline->function->object.label)
            : add_note(d, dispatch->plan, site->place, "the other %s, which several threads make", access_name(site));
    d->other = &d->notes[d->note_count - 1];
    add_callers(d, dispatch->plan, place);
}

static void cure_race(description *d, bool mixes_atomics)
{
    static const char *const flags[] = {"mem_device", "mem_threadgroup", "mem_texture"};
    const tbc_race *race = &d->incident->race;
    const char *flag = flags[d->object->memory];
    tbc_relation widest = TBC_MAX(race->relation, d->tally->widest);
    if (race->same_value)
        CURE(d, "let one thread write it, or use an atomic store");
    else if (tbc_is_drawing(d->watch))
        CURE(d, "nothing orders vertices or fragments; use atomics, or give each its own element");
    else if (widest == TBC_CONCURRENT_DISPATCH)
        CURE(d, "put a memory barrier between the dispatches, or use a serial encoder");
    else if (widest == TBC_SAME_DISPATCH)
        CURE(d, "no barrier orders threadgroups; %s",
             mixes_atomics ? "make every access atomic, or set the value before the dispatch"
                           : "write to a second resource, use atomics, or split the work into two dispatches");
    else if (race->past_barrier)
        CURE(d, "a barrier lies between the two, but it lacks mem_flags::%s", flag);
    else
        CURE(d, "put %s_barrier(mem_flags::%s) between the two%s",
             race->relation == TBC_SAME_SIMDGROUP ? "simdgroup" : "threadgroup", flag,
             race->relation == TBC_SAME_SIMDGROUP ? "; Metal does not promise that lanes run in step"
                                                  : ", or give each thread its own element");
}

static void say_other_names(description *d)
{
    const tbc_checked_object *own = d->object;
    for (const tbc_checked_object *each = d->watch->objects; each < d->watch->objects + TBC_FIRST_PLAN_TAG; each++)
        if (each != own && each->argument && own->argument && tbc_objects_overlap(each, own))
            SAY(d, "; '%s' is the same memory", each->name);
}

static void describe_race(description *d)
{
    static const char *const parties[] = {
        [TBC_SAME_SIMDGROUP] = "another lane of its SIMD-group",
        [TBC_SAME_THREADGROUP] = "another thread of its threadgroup",
        [TBC_SAME_DISPATCH] = "another threadgroup",
        [TBC_CONCURRENT_DISPATCH] = "another dispatch of its concurrent encoder",
    };
    const tbc_race *race = &d->incident->race;
    uint32_t thread[3];
    const tbc_watched_dispatch *dispatch = tbc_race_other_thread(d->watch, race, thread);
    const tbc_site *other = &dispatch->plan->sites[race->site];
    say_access_of_object(d);
    if (!d->incident->site->index)
        SAY(d, ", for the counts of this indirect dispatch,");
    SAY(d, " races with %s %s%s by %s", other->kind > TBC_SITE_STORE ? "an" : "a", access_name(other),
        race->same_value && other->kind == TBC_SITE_STORE ? " of the same value" : "",
        tbc_is_drawing(d->watch) ? "another vertex or fragment" : parties[race->relation]);
    if (d->tally->widest > race->relation && !tbc_is_drawing(d->watch))
        SAY(d, ", and in other threads with %s", parties[d->tally->widest]);
    say_other_names(d);
    add_other_party(d, dispatch, thread, other);
    cure_race(d, other->kind > TBC_SITE_STORE || d->incident->site->kind > TBC_SITE_STORE);
}

static void describe_unset_variable(description *d, const tbc_site *variable, const char *fate)
{
    const char *name = variable->name;
    SAY(d, *name ? "the value of '%s', which" : "the value of a variable that", name);
    SAY(d, " was never set%s is %s", *name ? "," : "", fate);
    if (*name && variable != d->incident->site)
        add_note(d, d->watch->running->plan, variable->place, "'%s' is declared here", name);
    CURE(d, "give all of the variable a value before it is used");
}

static void describe_unsound_value(description *d)
{
    const tbc_incident *incident = d->incident;
    bool stands_at_use = incident->other->kind == TBC_SITE_VARIABLE;
    const tbc_site *use = stands_at_use ? incident->site : incident->other;
    const tbc_site *origin = stands_at_use ? incident->other : incident->site;
    const char *fate = incident->as_address           ? "used in an address"
                       : use->kind == TBC_SITE_BRANCH ? "used in a condition"
                                                      : "stored";
    if (incident->kind == TBC_FINDING_OVERFLOW) {
        SAY(d, "signed 32-bit arithmetic overflows, and the result is %s", fate);
        CURE(d, "compute the index in long, or in uint if it is meant to wrap");
    } else if (incident->kind == TBC_FINDING_INACTIVE_LANE) {
        SAY(d, "this reads a lane that is not active or does not exist, and the value is %s", fate);
        CURE(d, "make the call with all lanes, outside the branch, or ignore what comes from lanes that are off");
    } else if (origin->kind == TBC_SITE_VARIABLE) {
        describe_unset_variable(d, origin, fate);
    } else {
        SAY(d, "this reads a part of ");
        say_object(d);
        SAY(d, " that was never written, and the value is %s", fate);
        CURE(d, "%s memory starts with arbitrary contents; write it first, or read only the part that was written",
             d->object->kind == TBC_OBJECT_PRIVATE ? "private" : "threadgroup");
    }
    if (use->place != incident->site->place)
        add_note(d, d->watch->running->plan, use->place, "it is %s here", fate);
    if (!stands_at_use && origin->kind == TBC_SITE_VARIABLE && use->place != origin->place)
        d->other = &d->notes[d->note_count - 1]; // A baseline may name either line.
}

static void describe_divergence(description *d)
{
    const tbc_site *other = d->incident->other;
    SAY(d, "only some of the %s wait at this barrier",
        d->incident->site->kind == TBC_SITE_BARRIER ? "threadgroup's threads" : "SIMD-group's lanes");
    add_note(d, d->watch->running->plan, other->place,
             other->kind <= TBC_SITE_SIMD_BARRIER ? "the others go on to wait here" : "the others go on from here");
    CURE(d, "move the barrier out of the branch, or give its loop the same count in every thread");
}

static void describe_fast_call(description *d)
{
#define X(name, rule) {#name, rule},
    static const char *const functions[][2] = {TBC_FAST_FUNCTIONS(X)};
#undef X
    const char *const *function = functions[d->incident->site->detail];
    float operands[2];
    memcpy(operands, d->incident->values, sizeof operands);
    SAY(d, d->incident->site->detail < TBC_FAST_pow ? "%s(%g)" : "%s(%g, %g)", function[0], operands[0], operands[1]);
    SAY(d, ": Metal's fast %s %s", function[0], function[1]);
    CURE(d, "call precise::%s, or keep the argument in range", function[0]);
}

static void describe(description *d)
{
    switch (d->incident->kind) {
    case TBC_FINDING_OUT_OF_BOUNDS:
        (d->incident->site->kind == TBC_SITE_TEXEL ? describe_stray_texel : describe_stray_access)(d);
        add_other_strays(d);
        break;
    case TBC_FINDING_MISALIGNED: describe_misalignment(d); break;
    case TBC_FINDING_RACE: describe_race(d); break;
    case TBC_FINDING_UNINITIALIZED:
    case TBC_FINDING_INACTIVE_LANE:
    case TBC_FINDING_OVERFLOW: describe_unsound_value(d); break;
    case TBC_FINDING_BARRIER_DIVERGENCE: describe_divergence(d); break;
    case TBC_FINDING_FAST_MATH: describe_fast_call(d); break;
    case TBC_FINDING_BINDING: describe_wrong_binding(d); break;
    }
}

static void report(tbc_watch *watch, const tbc_tally *tally)
{
    const tbc_incident *incident = &tally->example;
    const tbc_plan *plan = watch->running->plan;
    description d = {.watch = watch, .tally = tally, .incident = incident, .object = &watch->objects[incident->tag]};
    tbc_diagnostic headline = {.severity = incident->severity};
    add_callers(&d, plan, tbc_plan_locate(plan, incident->site->place, &headline, &watch->arena));
    describe(&d);
    headline.message = tbc_text_string(&d.message);
    const tbc_diagnostic *notes[MOST_NOTES];
    for (size_t i = 0; i < d.note_count; i++)
        notes[i] = &d.notes[i];
    tbc_finding finding = {
        .kind = incident->kind,
        .diagnostic = &headline,
        .notes = notes,
        .note_count = d.note_count,
        .kernel = watch->running->dispatch->pipeline->function->object.label,
        .thread = {tally->thread[0], tally->thread[1], tally->thread[2]},
        .count = tally->count,
        .cure = tbc_text_string(&d.cure),
    };
    tbc_checker_add(watch->checker, &finding, d.other, &watch->error);
    tbc_text_free(&d.message);
    tbc_text_free(&d.cure);
}

void tbc_report_tallies(tbc_watch *watch)
{
    for (size_t i = 0; !watch->arena.failed && i < watch->running->plan->site_count * TBC_FINDING_KINDS; i++)
        if (watch->tallies[i] && !tbc_follows_from_another(watch, watch->tallies[i]))
            report(watch, watch->tallies[i]);
}
