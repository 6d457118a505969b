#include "check/plan.h"

#include <stdlib.h>

uint64_t tbc_plan_number(const json_t *entry, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(entry, key));
}

static uint32_t number_at(const json_t *list, size_t index)
{
    return (uint32_t)json_integer_value(json_array_get(list, index));
}

static void add_field(tbc_site *site, tbc_field field)
{
    site->fields[site->field_count++] = field;
    site->span = field.offset + field.size;
    if (site->kind == TBC_SITE_LOAD && field.flags & TBC_FIELD_IDLE)
        return;
    tbc_field *last = site->run_count ? &site->runs[site->run_count - 1] : NULL;
    if (last && last->offset + last->size == field.offset)
        last->size += field.size;
    else
        site->runs[site->run_count++] = field;
}

static void read_site(tbc_site *site, const json_t *json, tbc_arena *arena)
{
    const json_t *fields = json_object_get(json, "fields");
    site->kind = (tbc_site_kind)tbc_plan_number(json, "kind");
    site->place = (uint32_t)tbc_plan_number(json, "place");
    site->detail = (uint32_t)tbc_plan_number(json, "detail");
    site->alignment = (uint32_t)tbc_plan_number(json, "alignment");
    site->tag = (uint32_t)tbc_plan_number(json, "tag");
    site->name = json_object_get(json, "name") ? tbc_json_to_bytes(json_object_get(json, "name"), arena) : NULL;
    site->fields = tbc_arena_array(arena, json_array_size(fields), sizeof(tbc_field));
    site->runs = tbc_arena_array(arena, json_array_size(fields), sizeof(tbc_field));
    for (size_t i = 0; !arena->failed && i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        add_field(site, (tbc_field){number_at(field, 0), number_at(field, 1), number_at(field, 2)});
    }
}

static void summarise(tbc_plan *plan, const tbc_site *site)
{
    plan->join_count += site->kind == TBC_SITE_JOIN || site->kind == TBC_SITE_SIMD_JOIN;
    for (uint32_t i = 0; i < site->field_count; i++)
        plan->loads_pointers |= site->fields[i].flags == TBC_FIELD_POINTER;
}

tbc_plan *tbc_plan_create(const json_t *json, tbc_error **err)
{
    const json_t *sites = json_object_get(json, "sites");
    tbc_plan *plan = calloc(1, sizeof *plan);
    if (plan) {
        plan->places = json_incref(json_object_get(json, "places"));
        plan->objects = json_incref(json_object_get(json, "objects"));
        plan->site_count = json_array_size(sites);
        plan->sites = tbc_arena_array(&plan->arena, plan->site_count, sizeof(tbc_site));
        for (uint32_t i = 0; plan->sites && i < plan->site_count; i++) {
            plan->sites[i].index = i;
            read_site(&plan->sites[i], json_array_get(sites, i), &plan->arena);
            summarise(plan, &plan->sites[i]);
        }
    }
    if (plan && !plan->arena.failed)
        return plan;
    tbc_plan_free(plan);
    tbc_fail_memory(err);
    return NULL;
}

void tbc_plan_free(tbc_plan *plan)
{
    if (!plan)
        return;
    json_decref(plan->places);
    json_decref(plan->objects);
    tbc_arena_free(&plan->arena);
    free(plan);
}

bool tbc_plan_same_line(const tbc_plan *plan, size_t place, size_t other)
{
    const json_t *a = json_array_get(plan->places, place), *b = json_array_get(plan->places, other);
    return tbc_plan_number(a, "line") == tbc_plan_number(b, "line") &&
           json_equal(json_object_get(a, "file"), json_object_get(b, "file"));
}

const json_t *tbc_plan_locate(const tbc_plan *plan, size_t place, tbc_diagnostic *diagnostic, tbc_arena *arena)
{
    const json_t *entry = json_array_get(plan->places, place);
    const char *file = tbc_json_to_bytes(json_object_get(entry, "file"), arena);
    const char *text = tbc_json_to_bytes(json_object_get(entry, "text"), arena);
    diagnostic->file = file ? file : "";
    diagnostic->source_line = text ? text : "";
    diagnostic->line = (uint32_t)tbc_plan_number(entry, "line");
    diagnostic->column = (uint32_t)tbc_plan_number(entry, "column");
    return entry;
}
