// Checks and performs the loads, stores and atomics of one SIMD-group.
#include <string.h>

#include "check/watch.h"

// Where each lane's access lands.
typedef struct targets {
    uint32_t sound;    // The lanes that stay inside their object.
    uint32_t racing;   // Those that need the history.
    uint32_t shadowed; // Those in private or threadgroup memory.
    uint32_t tags[TBC_SIMD_WIDTH];
    char *bytes[TBC_SIMD_WIDTH];
    uint16_t *shadows[TBC_SIMD_WIDTH];
} targets;

static bool writes(const tbc_site *site)
{
    return site->kind != TBC_SITE_LOAD && site->kind != TBC_SITE_ATOMIC_LOAD;
}

static void record(tbc_watch *watch, tbc_finding_kind kind, const tbc_site *site, uint32_t tag, uint64_t offset,
                   uint32_t thread)
{
    const tbc_argument *argument = watch->objects[tag].argument;
    if (!argument || argument->used) // Only a discarded load reaches an unused argument, which may stay unbound.
        tbc_record_incident(watch, &(tbc_incident){.kind = kind, .site = site, .tag = tag, .offset = (int64_t)offset},
                            thread);
}

static void resolve_lane(tbc_watch *watch, const tbc_site *site, uint32_t lane, uint32_t thread, targets *to)
{
    uint64_t pointer = watch->lanes.address[lane], address = pointer & TBC_ADDRESS_BITS;
    uint32_t tag = (uint32_t)(pointer >> TBC_TAG_SHIFT);
    tag = !tag                                                    ? tbc_objects_find(watch, address, TBC_OBJECT_TEXTURE)
          : tag < watch->object_count && watch->objects[tag].name ? tag
                                                                  : 0;
    const tbc_checked_object *object = &watch->objects[tag];
    uint64_t offset = tag ? address - object->origin : pointer;
    bool forbidden = writes(site) && (object->kind == TBC_OBJECT_TABLE || object->kind == TBC_OBJECT_RECORD);
    if (offset >= object->size || site->span > object->size - offset || forbidden) {
        record(watch, TBC_FINDING_OUT_OF_BOUNDS, site, tag, offset, thread);
        return;
    }
    if (address & (site->alignment - 1)) {
        record(watch, TBC_FINDING_MISALIGNED, site, tag, offset, thread);
        if (site->kind > TBC_SITE_STORE) // The kernel does atomics itself, and must not fault.
            return;
    }
    offset += thread * object->stride;
    to->tags[lane] = tag;
    to->bytes[lane] = object->bytes + offset;
    to->shadows[lane] = object->shadow ? object->shadow + offset : NULL;
    to->sound |= 1U << lane;
    to->racing |= (uint32_t)(object->may_race || (writes(site) && !object->stride)) << lane;
    to->shadowed |= (uint32_t)(object->shadow != NULL) << lane;
}

// Usually every lane is well inside one object.
static bool resolve_together(const tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t first_thread,
                             targets *to)
{
    uint64_t first = watch->lanes.address[__builtin_ctz(mask)];
    uint32_t tag = first >> TBC_TAG_SHIFT ? (uint32_t)(first >> TBC_TAG_SHIFT) : watch->recent_tag;
    const tbc_checked_object *object = tag < watch->object_count ? &watch->objects[tag] : NULL;
    if (!object || object->size < site->span || (writes(site) && !object->may_race && !object->stride))
        return false;
    uint64_t origin = (first & ~TBC_ADDRESS_BITS) | object->origin, last = object->size - site->span;
    uint64_t below = 0, above = 0;
    TBC_EACH_LANE (lane, mask) {
        uint64_t offset = watch->lanes.address[lane] - origin;
        below |= offset;
        above |= last - offset;
        offset += (first_thread + lane) * object->stride;
        to->tags[lane] = tag;
        to->bytes[lane] = tbc_pointer((uintptr_t)object->bytes + offset);
        to->shadows[lane] = tbc_pointer((uintptr_t)object->shadow + offset * sizeof(uint16_t));
    }
    if ((below | above) >> 63 || (below | origin) & (site->alignment - 1))
        return false;
    to->sound = mask;
    to->racing = object->may_race ? mask : 0;
    to->shadowed = object->shadow ? mask : 0;
    return true;
}

static void add_to_history(tbc_watch *watch, tbc_access_record *access, const targets *to, uint32_t lane)
{
    const tbc_site *site = access->site;
    const tbc_checked_object *object = &watch->objects[to->tags[lane]];
    access->memory = object->memory;
    bool reported = false;
    for (const tbc_field *run = site->runs; run < site->runs + site->run_count; run++) {
        tbc_race race;
        if (!tbc_history_add(watch, access, (uintptr_t)to->bytes[lane] + run->offset, run->size, &race) || reported)
            continue;
        bool is_mild = race.same_value || race.relation == TBC_SAME_SIMDGROUP;
        tbc_incident incident = {.kind = TBC_FINDING_RACE,
                                 .severity = is_mild ? TBC_SEVERITY_WARNING : TBC_SEVERITY_ERROR,
                                 .site = site,
                                 .tag = to->tags[lane],
                                 .offset = to->bytes[lane] - object->bytes,
                                 .race = race};
        tbc_record_incident(watch, &incident, access->thread);
        reported = !is_mild;
    }
}

static uint32_t load_shadow(tbc_watch *watch, const tbc_site *site, const targets *from, uint32_t lane,
                            const tbc_field *field)
{
    const uint16_t *shadow = from->shadows[lane] + field->offset;
    uint32_t size = field->size;
    static const uint16_t sound[sizeof(uint64_t)];
    if (size == sizeof(uint32_t) ? memcmp(shadow, sound, 4 * sizeof *shadow) == 0
                                 : memcmp(shadow, sound, size * sizeof *shadow) == 0)
        return 0;
    watch->unset_objects[site->index] = from->tags[lane];
    uint32_t bytes = 0, origin = 0;
    for (uint32_t i = 0; i < size; i++) {
        bytes |= (uint32_t)(shadow[i] != 0) << i;
        origin = shadow[i] ? shadow[i] : origin;
    }
    return TBC_SHADOW_UNSET | (origin == TBC_NEVER_SET ? site->index : origin - 1) << TBC_SHADOW_SITE_SHIFT | bytes;
}

static void store_shadow(uint16_t *shadow, uint32_t size, uint32_t value)
{
    uint16_t origin = (uint16_t)((value >> TBC_SHADOW_SITE_SHIFT) + 1);
    value = value >= TBC_SHADOW_UNSET ? value : 0;
    for (uint32_t i = 0; i < size; i++)
        shadow[i] = value >> i & 1 ? origin : 0;
}

// A pointer that comes out of device memory gets the tag of the buffer that it points into.
static void tag_pointers(tbc_watch *watch, tbc_lane_values *values, uint32_t mask)
{
    TBC_EACH_LANE (lane, mask) {
        uint64_t address = values->longs[lane];
        uint64_t tag = address && address <= TBC_ADDRESS_BITS ? tbc_objects_find(watch, address, TBC_OBJECT_BUFFER) : 0;
        if (watch->objects[tag].kind == TBC_OBJECT_BUFFER && tag < TBC_TAGS)
            values->longs[lane] |= tag << TBC_TAG_SHIFT;
    }
}

#define GATHER(member)                                                                                                 \
    TBC_EACH_LANE (lane, from->sound)                                                                                  \
    memcpy(&values->member[lane], from->bytes[lane] + offset, sizeof values->member[lane])

static void gather(tbc_lane_values *values, const targets *from, uint32_t offset, uint32_t size)
{
    switch (size) {
    case sizeof(uint8_t): GATHER(bytes); break;
    case sizeof(uint16_t): GATHER(shorts); break;
    case sizeof(uint32_t): GATHER(words); break;
    default: GATHER(longs); break;
    }
}

static void load_shadows(tbc_watch *watch, const tbc_site *site, const targets *from, uint32_t index)
{
    const tbc_field *field = &site->fields[index];
    uint32_t *shadows = watch->lanes.shadows[index];
    memset(shadows, 0, sizeof watch->lanes.shadows[index]);
    TBC_EACH_LANE (lane, from->shadowed)
        shadows[lane] = load_shadow(watch, site, from, lane, field);
}

// A suppressed load gives zeros.
static void load(tbc_watch *watch, const tbc_site *site, const targets *from, uint32_t mask)
{
    for (uint32_t i = 0; i < site->field_count; i++) {
        const tbc_field *field = &site->fields[i];
        tbc_lane_values *values = &watch->lanes.values[i];
        if (field->flags & TBC_FIELD_IDLE)
            continue;
        if (from->sound != mask)
            memset(values, 0, sizeof *values);
        gather(values, from, field->offset, field->size);
        if (field->flags & TBC_FIELD_POINTER)
            tag_pointers(watch, values, from->sound & ~from->shadowed);
        if (field->flags & TBC_FIELD_SHADOW)
            load_shadows(watch, site, from, i);
    }
}

// Returns whether the bytes changed.
static bool store_field(char *to, const tbc_lane_values *values, uint32_t lane, uint32_t size)
{
    const char *from = (const char *)values + (size_t)lane * size;
    bool common = size == sizeof(uint32_t),
         changes = common ? memcmp(to, from, sizeof(uint32_t)) != 0 : memcmp(to, from, size) != 0;
    if (common)
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
    return changes;
}

// Unsound values may pass through private and threadgroup memory. They are faults once they leave the threadgroup.
static bool store_lane(tbc_watch *watch, const tbc_site *site, const targets *to, uint32_t lane, uint32_t thread)
{
    bool changes = false, stays_inside = to->shadowed >> lane & 1;
    uint32_t gravest = 0;
    for (uint32_t i = 0; i < site->field_count; i++) {
        const tbc_field *field = &site->fields[i];
        uint32_t shadow = field->flags & TBC_FIELD_SHADOW ? watch->lanes.shadows[i][lane] : 0;
        if (stays_inside)
            store_shadow(to->shadows[lane] + field->offset, field->size, shadow);
        else if (field->flags & TBC_FIELD_POINTER)
            watch->lanes.values[i].longs[lane] &= TBC_ADDRESS_BITS;
        changes |= store_field(to->bytes[lane] + field->offset, &watch->lanes.values[i], lane, field->size);
        gravest = !(field->flags & TBC_FIELD_IDLE) && shadow > gravest ? shadow : gravest;
    }
    if (!stays_inside && gravest >= TBC_SHADOW_UNSET)
        tbc_record_unsound(watch, site, gravest, thread);
    return changes;
}

// A suppressed atomic acts on a spare word.
static void prepare_atomic(tbc_watch *watch, const tbc_site *site, const targets *to, uint32_t lane, uint32_t thread)
{
    tbc_check_lanes *lanes = &watch->lanes;
    uint32_t size = site->fields[0].size, operand = writes(site) ? lanes->shadows[0][lane] : 0, result = 0;
    lanes->values[0].longs[lane] = 0;
    lanes->address[lane] = (uintptr_t)(to->sound >> lane & 1 ? (void *)to->bytes[lane] : &lanes->values[0].longs[lane]);
    if (to->shadowed >> lane & 1) {
        result = load_shadow(watch, site, to, lane, site->fields);
        if (site->kind == TBC_SITE_ATOMIC_STORE || operand > result)
            store_shadow(to->shadows[lane], size, operand);
    } else if (operand >= TBC_SHADOW_UNSET) {
        tbc_record_unsound(watch, site, operand, thread);
    }
    lanes->shadows[0][lane] = result;
}

static void check_addresses(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t first_thread)
{
    uint32_t any = 0;
    for (uint32_t lane = 0; lane < TBC_SIMD_WIDTH; lane++)
        any |= watch->lanes.address_shadow[lane];
    TBC_EACH_LANE (lane, any ? mask : 0)
        if (watch->lanes.address_shadow[lane])
            tbc_record_unsound(watch, site, watch->lanes.address_shadow[lane] | TBC_USED_AS_ADDRESS,
                               first_thread + lane);
}

void tbc_check_access(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup)
{
    uint32_t first_thread = simdgroup * TBC_SIMD_WIDTH;
    if (site->detail)
        check_addresses(watch, site, mask, first_thread);
    targets to;
    if (!resolve_together(watch, site, mask, first_thread, &to)) {
        to.sound = to.racing = to.shadowed = 0;
        TBC_EACH_LANE (lane, mask)
            resolve_lane(watch, site, lane, first_thread + lane, &to);
    }
    tbc_access_record access = {.site = site, .changes = true};
    TBC_EACH_LANE (lane, site->kind == TBC_SITE_STORE ? to.sound : to.racing) {
        access.thread = first_thread + lane;
        if (site->kind == TBC_SITE_STORE)
            access.changes = store_lane(watch, site, &to, lane, access.thread);
        if (to.racing >> lane & 1)
            add_to_history(watch, &access, &to, lane);
    }
    if (site->kind == TBC_SITE_LOAD)
        load(watch, site, &to, mask);
    else if (site->kind != TBC_SITE_STORE)
        TBC_EACH_LANE (lane, mask)
            prepare_atomic(watch, site, &to, lane, first_thread + lane);
}
