// Checks and performs the loads, stores and atomics of one SIMD-group, an object at a time. There is usually just one.
#include <string.h>

#include "check/watch.h"

static const tbc_checked_object *object_of(const tbc_watch *watch, const tbc_lane_access *access)
{
    return &watch->objects[access->tag];
}

// Returns whether the user has accepted it.
static bool record(tbc_watch *watch, tbc_finding_kind kind, const tbc_lane_access *access, uint32_t lane)
{
    const tbc_checked_object *object = object_of(watch, access);
    bool is_unbound = object->argument && !object->argument->used && !object->size;
    // A discarded load may go to an argument that is left out, or that a function constant has made null.
    if (is_unbound || (!access->tag && !access->site->run_count))
        return false;
    if (!access->tag && access->site->fields->flags & TBC_FIELD_STATE)
        kind = TBC_FINDING_BINDING;
    tbc_incident incident = {
        .kind = kind, .site = access->site, .tag = access->tag, .offset = (int64_t)access->offsets[lane]};
    return tbc_record_incident(watch, &incident, access->first_thread + lane);
}

static uint32_t tag_of(tbc_watch *watch, uint64_t pointer)
{
    uint32_t tag = (uint32_t)(pointer >> TBC_TAG_SHIFT);
    if (!tag)
        return tbc_objects_find(watch, pointer & ~TBC_OUTSIDE_MEMBER, TBC_OBJECT_TEXTURE);
    return tag < watch->object_count && watch->objects[tag].name ? tag : 0;
}

// Returns whether to go on with it. That is safe for a load or a store, so once the finding is accepted, the kernel
// gets its results. A store that is dropped still counts as setting its bytes, or their readers would be reported too.
static bool judge_misaligned(tbc_watch *watch, const tbc_lane_access *access, uint32_t lane)
{
    const tbc_checked_object *object = object_of(watch, access);
    if (record(watch, TBC_FINDING_MISALIGNED, access, lane) && access->site->kind <= TBC_SITE_STORE)
        return true;
    if (object->shadow && tbc_site_writes(access->site))
        memset(object->shadow + (access->first_thread + lane) * object->stride + access->offsets[lane], 0,
               access->site->span * sizeof *object->shadow);
    return false;
}

// The lanes of `mask` that point into the same object as its first, and are sound, become the access. Returns the
// lanes that are left.
static uint32_t resolve_slowly(tbc_watch *watch, tbc_lane_access *access, uint32_t mask)
{
    const tbc_site *site = access->site;
    access->mask = 0;
    TBC_EACH_LANE (lane, mask) {
        uint64_t pointer = watch->lanes.address[lane];
        if (tag_of(watch, pointer) != access->tag)
            continue;
        mask &= ~(1U << lane);
        const tbc_checked_object *object = object_of(watch, access);
        uint64_t offset = access->offsets[lane] = access->tag ? (pointer & TBC_ADDRESS_BITS) - object->origin : pointer;
        bool forbidden =
            tbc_site_writes(site) && (object->kind == TBC_OBJECT_TABLE || object->kind == TBC_OBJECT_RECORD);
        bool stray = offset >= object->size || site->span > object->size - offset || forbidden;
        if (stray)
            record(watch, TBC_FINDING_OUT_OF_BOUNDS, access, lane);
        else if (!(pointer & (site->alignment - 1)) || judge_misaligned(watch, access, lane))
            access->mask |= 1U << lane;
    }
    return mask;
}

// The same, but first tries a loop that vectorises.
static uint32_t resolve(tbc_watch *watch, tbc_lane_access *access, uint32_t mask)
{
    const tbc_site *site = access->site;
    uint64_t first = watch->lanes.address[__builtin_ctz(mask)];
    access->tag = tag_of(watch, first);
    const tbc_checked_object *object = object_of(watch, access);
    if (object->size < site->span || (tbc_site_writes(site) && !object->may_race && !object->stride))
        return resolve_slowly(watch, access, mask);
    memcpy(access->offsets, watch->lanes.address, sizeof access->offsets);
    TBC_EACH_LANE (lane, ~mask)
        access->offsets[lane] = first;
    uint64_t origin = (first & ~TBC_ADDRESS_BITS) | object->origin, last = object->size - site->span, below = 0,
             above = 0;
    for (uint32_t lane = 0; lane < TBC_SIMD_WIDTH; lane++) {
        uint64_t offset = access->offsets[lane] -= origin;
        below |= offset;
        above |= last - offset;
    }
    if ((below | above) >> 63 || (below | origin) & (site->alignment - 1))
        return resolve_slowly(watch, access, mask);
    access->mask = mask;
    return 0;
}

static uint32_t load_shadow(tbc_watch *watch, const tbc_lane_access *access, uint32_t lane, const tbc_field *field)
{
    const uint16_t *shadow = object_of(watch, access)->shadow + access->offsets[lane] + field->offset;
    if (field->size == sizeof(uint32_t) && memcmp(shadow, &(uint64_t){0}, sizeof(uint64_t)) == 0)
        return 0;
    uint32_t bytes = 0, origin = 0;
    for (uint32_t i = 0; i < field->size; i++) {
        bytes |= (uint32_t)(shadow[i] != 0) << i;
        origin = shadow[i] ? shadow[i] : origin;
    }
    if (!bytes)
        return 0;
    watch->unset_objects[access->site->index] = access->tag;
    return TBC_SHADOW_UNSET | (origin == TBC_NEVER_SET ? access->site->index : origin - 1) << TBC_SHADOW_SITE_SHIFT |
           bytes;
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

// Calls `function` with a constant for its last argument, so that its copies and comparisons become single moves.
#define WITH_SIZE(size, function, ...)                                                                                 \
    ((size) == 4   ? function(__VA_ARGS__, 4)                                                                          \
     : (size) == 2 ? function(__VA_ARGS__, 2)                                                                          \
     : (size) == 1 ? function(__VA_ARGS__, 1)                                                                          \
                   : function(__VA_ARGS__, 8))
#define SIZED static inline __attribute__((always_inline))

// Returns the lanes whose bytes have a shadow that is not sound.
SIZED uint32_t gather(const tbc_checked_object *object, const tbc_lane_access *access, uint32_t offset, char *values,
                      size_t size)
{
    static const uint16_t sound[sizeof(uint64_t)];
    const char *bytes = object->bytes + offset;
    const uint16_t *shadow = object->shadow;
    uint32_t unsound = 0;
    if (!shadow && access->mask == UINT32_MAX) {
#pragma GCC unroll 8
        for (uint32_t lane = 0; lane < TBC_SIMD_WIDTH; lane++)
            memcpy(values + lane * size, bytes + access->offsets[lane], size);
        return 0;
    }
    TBC_EACH_LANE (lane, access->mask) {
        uint64_t at = access->offsets[lane];
        memcpy(values + lane * size, bytes + at, size);
        if (shadow && memcmp(shadow + offset + at, sound, size * sizeof *shadow) != 0)
            unsound |= 1U << lane;
    }
    return unsound;
}

// Returns the lanes that change their bytes.
SIZED uint32_t scatter(const tbc_checked_object *object, const tbc_lane_access *access, uint32_t offset,
                       const char *values, size_t size)
{
    char *bytes = object->bytes + offset;
    uint16_t *shadow = object->shadow;
    uint32_t changed = 0;
    TBC_EACH_LANE (lane, access->mask) {
        uint64_t at = access->offsets[lane];
        changed |= (uint32_t)(memcmp(bytes + at, values + lane * size, size) != 0) << lane;
        memcpy(bytes + at, values + lane * size, size);
        if (shadow)
            memset(shadow + offset + at, 0, size * sizeof *shadow);
    }
    return changed;
}

static void load(tbc_watch *watch, const tbc_lane_access *access)
{
    for (uint32_t i = 0; i < access->site->field_count; i++) {
        const tbc_field *field = &access->site->fields[i];
        const tbc_checked_object *object = object_of(watch, access);
        if (field->flags & TBC_FIELD_IDLE)
            continue;
        uint32_t unsound =
            WITH_SIZE(field->size, gather, object, access, field->offset, (char *)&watch->lanes.values[i]);
        TBC_EACH_LANE (lane, unsound)
            watch->lanes.shadows[i][lane] = load_shadow(watch, access, lane, field);
        if (field->flags & TBC_FIELD_POINTER && object->kind == TBC_OBJECT_BUFFER)
            tag_pointers(watch, &watch->lanes.values[i], access->mask);
    }
}

// Unsound values may pass through private and threadgroup memory. They are faults once they leave the threadgroup.
// Returns the lanes that have been reported.
static uint32_t store_shadows(tbc_watch *watch, const tbc_lane_access *access, uint32_t index, uint32_t reported)
{
    const tbc_field *field = &access->site->fields[index];
    const tbc_checked_object *object = object_of(watch, access);
    TBC_EACH_LANE (lane, field->flags & TBC_FIELD_SHADOW ? access->mask : 0) {
        uint32_t shadow = watch->lanes.shadows[index][lane];
        if (shadow < TBC_SHADOW_UNSET)
            continue;
        if (object->shadow) {
            store_shadow(object->shadow + access->offsets[lane] + field->offset, field->size, shadow);
        } else if (!(field->flags & TBC_FIELD_IDLE) && !(reported >> lane & 1)) {
            tbc_record_unsound(watch, access->site, shadow, access->first_thread + lane);
            reported |= 1U << lane;
        }
    }
    return reported;
}

static void store(tbc_watch *watch, tbc_lane_access *access)
{
    const tbc_checked_object *object = object_of(watch, access);
    uint32_t reported = 0;
    access->changed = 0;
    for (uint32_t i = 0; i < access->site->field_count; i++) {
        const tbc_field *field = &access->site->fields[i];
        TBC_EACH_LANE (lane, field->flags & TBC_FIELD_POINTER && !object->shadow ? access->mask : 0)
            watch->lanes.values[i].longs[lane] &= TBC_ADDRESS_BITS;
        access->changed |=
            WITH_SIZE(field->size, scatter, object, access, field->offset, (char *)&watch->lanes.values[i]);
        reported = store_shadows(watch, access, i, reported);
    }
}

static void prepare_atomics(tbc_watch *watch, const tbc_lane_access *access)
{
    const tbc_site *site = access->site;
    const tbc_checked_object *object = object_of(watch, access);
    tbc_check_lanes *lanes = &watch->lanes;
    TBC_EACH_LANE (lane, access->mask) {
        uint32_t operand = lanes->shadows[0][lane];
        uint32_t result = object->shadow ? load_shadow(watch, access, lane, site->fields) : 0;
        if (object->shadow && (site->kind == TBC_SITE_ATOMIC_STORE || operand > result))
            store_shadow(object->shadow + access->offsets[lane], site->fields->size, operand);
        else if (!object->shadow && operand >= TBC_SHADOW_UNSET)
            tbc_record_unsound(watch, site, operand, access->first_thread + lane);
        lanes->address[lane] = (uintptr_t)(object->bytes + access->offsets[lane]);
        lanes->shadows[0][lane] = result;
    }
}

// The runtime has checked a texture that is bound, but neither a gap in an array nor one in an argument buffer.
static void check_usage(tbc_watch *watch, const tbc_lane_access *access)
{
    uint32_t needed = tbc_site_writes(access->site) ? TBC_USAGE_SHADER_WRITE : TBC_USAGE_SHADER_READ;
    const tbc_texture *texture = object_of(watch, access)->texture;
    TBC_EACH_LANE (lane, texture->info.usage & needed && !texture->is_blank ? 0 : access->mask)
        record(watch, TBC_FINDING_BINDING, access, lane);
}

static void perform(tbc_watch *watch, tbc_lane_access *access)
{
    const tbc_checked_object *object = object_of(watch, access);
    if (object->texture && (!object->argument || (object->texture->is_blank && object->argument->used)))
        check_usage(watch, access);
    TBC_EACH_LANE (lane, object->stride ? access->mask : 0)
        access->offsets[lane] += (access->first_thread + lane) * object->stride;
    access->changed = UINT32_MAX;
    if (access->site->kind == TBC_SITE_STORE)
        store(watch, access);
    if (object->may_race || (tbc_site_writes(access->site) && !object->stride))
        tbc_history_add(watch, access);
    if (access->site->kind == TBC_SITE_LOAD)
        load(watch, access);
    else if (access->site->kind != TBC_SITE_STORE)
        prepare_atomics(watch, access);
}

// A suppressed load gives zeros, and a suppressed atomic acts on a spare word.
static void suppress(tbc_check_lanes *lanes, const tbc_site *site, uint32_t mask)
{
    TBC_EACH_LANE (lane, site->kind == TBC_SITE_STORE ? 0 : mask) {
        for (uint32_t i = 0; i < site->field_count; i++) {
            memset((char *)&lanes->values[i] + (size_t)lane * site->fields[i].size, 0, site->fields[i].size);
            lanes->shadows[i][lane] = 0;
        }
        lanes->address[lane] = (uintptr_t)&lanes->values[0] + (size_t)lane * site->fields->size;
    }
}

static void check_addresses(tbc_watch *watch, const tbc_lane_access *access, uint32_t mask)
{
    uint32_t any = 0;
    for (uint32_t lane = 0; lane < TBC_SIMD_WIDTH; lane++)
        any |= watch->lanes.address_shadow[lane];
    TBC_EACH_LANE (lane, any ? mask : 0)
        if (watch->lanes.address_shadow[lane])
            tbc_record_unsound(watch, access->site, watch->lanes.address_shadow[lane] | TBC_USED_AS_ADDRESS,
                               access->first_thread + lane);
}

void tbc_check_access(tbc_watch *watch, const tbc_site *site, uint32_t mask, uint32_t simdgroup)
{
    tbc_lane_access access;
    access.site = site;
    access.first_thread = simdgroup * TBC_SIMD_WIDTH;
    if (site->kind > TBC_SITE_STORE)
        tbc_order_by_atomic(watch, site, simdgroup);
    if (site->detail)
        check_addresses(watch, &access, mask);
    for (uint32_t i = 0; site->kind == TBC_SITE_LOAD && i < site->field_count; i++)
        if (site->fields[i].flags & TBC_FIELD_SHADOW)
            memset(watch->lanes.shadows[i], 0, sizeof watch->lanes.shadows[i]);
    while (mask) {
        uint32_t left = resolve(watch, &access, mask);
        if (access.mask)
            perform(watch, &access);
        suppress(&watch->lanes, site, mask & ~left & ~access.mask);
        mask = left;
    }
}
