// A checked kernel's plan, read for use. See format/check_abi.h.
#ifndef TBC_CHECK_PLAN_H
#define TBC_CHECK_PLAN_H

#include "format/bundle.h"
#include "format/check_abi.h"

typedef struct tbc_field {
    uint32_t offset, size, flags;
} tbc_field;

typedef struct tbc_site {
    tbc_site_kind kind;
    uint32_t index, place, detail, alignment, tag;
    uint32_t span; // From the address to the end of the last field.
    uint32_t field_count, run_count;
    const char *name; // Of a variable, or NULL.
    tbc_field *fields;
    tbc_field *runs; // The bytes that can race: fields that are not idle loads, joined where they touch.
} tbc_site;

static inline bool tbc_site_writes(const tbc_site *access)
{
    return access->kind == TBC_SITE_STORE || access->kind >= TBC_SITE_ATOMIC_STORE;
}

typedef struct tbc_plan {
    json_t *places, *objects;
    tbc_site *sites;
    size_t site_count, join_count;
    bool loads_pointers; // So it may write to buffers that are bound only for reading.
    tbc_arena arena;
} tbc_plan;

tbc_plan *tbc_plan_create(const json_t *json, tbc_error **err);
void tbc_plan_free(tbc_plan *plan); // NULL is ignored.

uint64_t tbc_plan_number(const json_t *entry, const char *key);

bool tbc_plan_same_line(const tbc_plan *plan, size_t place, size_t other);

// Fills in a diagnostic's file, line, column and text. Returns the place's entry.
const json_t *tbc_plan_locate(const tbc_plan *plan, size_t place, tbc_diagnostic *diagnostic, tbc_arena *arena);

#endif
