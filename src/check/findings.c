// Gathers findings: one for each line and kind.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/diagnostic.h"
#include "base/names.h"
#include "base/numbers.h"
#include "check/checker.h"
#include "runtime/backend.h"
#include "runtime/devices.h"
#include "runtime/object.h"

typedef struct entry {
    tbc_finding finding;
    const tbc_diagnostic *other;
} entry;

struct tbc_findings {
    tbc_object object;
    tbc_arena arena;
    tbc_text entries; // An array of them.
    tbc_text texts[TBC_FINDINGS_SARIF + 1];
};

const char *tbc_finding_kind_name(tbc_finding_kind kind)
{
    static const char *const names[TBC_FINDING_KINDS] = {"out-of-bounds", "misaligned",         "race",
                                                         "uninitialized", "barrier-divergence", "inactive-lane",
                                                         "overflow",      "fast-math",          "binding"};
    return (size_t)kind < TBC_COUNT(names) ? names[kind] : NULL;
}

static bool parse_kind(const char *name, uint32_t *kinds, tbc_error **err)
{
    for (unsigned kind = 0; kind < TBC_FINDING_KINDS; kind++) {
        if (strcmp(name, tbc_finding_kind_name(kind)) == 0) {
            *kinds |= 1U << kind;
            return true;
        }
    }
    tbc_names names = {.wanted = name};
    for (unsigned kind = 0; kind < TBC_FINDING_KINDS; kind++)
        tbc_names_offer(&names, tbc_finding_kind_name(kind));
    return tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "there is no kind of finding '%s'", name);
}

bool tbc_finding_kinds_parse(const char *names, uint32_t *kinds, tbc_error **err)
{
    if (!tbc_require(names, "the list of kinds", err) || !tbc_require(kinds, "the set of kinds", err))
        return false;
    while (*names) {
        char name[64];
        size_t length = strcspn(names, ",");
        snprintf(name, sizeof name, "%.*s", (int)TBC_MIN(length, sizeof name), names);
        if (!parse_kind(name, kinds, err))
            return false;
        names += length + (names[length] == ',');
    }
    return true;
}

static void destroy(void *object)
{
    tbc_findings *findings = object;
    tbc_arena_free(&findings->arena);
    tbc_text_free(&findings->entries);
    for (size_t i = 0; i < TBC_COUNT(findings->texts); i++)
        tbc_text_free(&findings->texts[i]);
}

TBC_DEFINE_REFERENCES(tbc_findings)

size_t tbc_findings_count(const tbc_findings *findings)
{
    return findings ? findings->entries.size / sizeof(entry) : 0;
}

static entry *entry_at(const tbc_findings *findings, size_t index)
{
    entry *entries = (void *)findings->entries.data;
    return &entries[index];
}

const tbc_finding *tbc_findings_get(const tbc_findings *findings, size_t index)
{
    return index < tbc_findings_count(findings) ? &entry_at(findings, index)->finding : NULL;
}

const char *tbc_findings_text(const tbc_findings *findings, tbc_findings_format format)
{
    return findings && (size_t)format < TBC_COUNT(findings->texts) ? tbc_text_string(&findings->texts[format]) : NULL;
}

static bool same_line(const tbc_diagnostic *a, const tbc_diagnostic *b)
{
    return a && b && a->line == b->line && strcmp(a->file, b->file) == 0;
}

// A race shows at both of its accesses, and is still one finding.
static entry *find(const tbc_findings *findings, const entry *wanted)
{
    entry *mirrored = NULL;
    for (size_t i = 0; i < tbc_findings_count(findings); i++) {
        entry *known = entry_at(findings, i);
        if (known->finding.kind != wanted->finding.kind)
            continue;
        if (same_line(known->finding.diagnostic, wanted->finding.diagnostic))
            return known;
        if (same_line(known->other, wanted->finding.diagnostic) && same_line(known->finding.diagnostic, wanted->other))
            mirrored = known;
    }
    return mirrored;
}

static bool is_better_example(const tbc_finding *a, const tbc_finding *b)
{
    if (a->diagnostic->severity != b->diagnostic->severity)
        return a->diagnostic->severity < b->diagnostic->severity;
    int axis = 2;
    while (axis && a->thread[axis] == b->thread[axis])
        axis--;
    return a->thread[axis] < b->thread[axis];
}

static bool copy_entry(tbc_arena *arena, entry *e)
{
    tbc_finding *finding = &e->finding;
    const tbc_diagnostic **notes = (const tbc_diagnostic **)tbc_arena_array(arena, finding->note_count, sizeof(void *));
    for (size_t i = 0; notes && i < finding->note_count; i++)
        notes[i] = tbc_diagnostics_copy(arena, finding->notes[i], 1);
    finding->notes = notes;
    finding->diagnostic = tbc_diagnostics_copy(arena, finding->diagnostic, 1);
    finding->kernel = tbc_arena_string(arena, finding->kernel);
    finding->cure = tbc_arena_string(arena, finding->cure);
    e->other = e->other ? tbc_diagnostics_copy(arena, e->other, 1) : NULL;
    return !arena->failed;
}

static void print(const tbc_finding *finding)
{
    tbc_text text = {0};
    tbc_finding_render(&text, finding);
    fputs(tbc_text_string(&text), stderr);
    tbc_text_free(&text);
}

static bool merge(tbc_checker *checker, entry added)
{
    if (!checker->findings)
        checker->findings = tbc_object_create(sizeof(tbc_findings), "", destroy, NULL);
    tbc_findings *findings = checker->findings;
    if (!findings)
        return false;
    entry *known = find(findings, &added);
    if (checker->desc.print && (!known || added.finding.diagnostic->severity < known->finding.diagnostic->severity))
        print(&added.finding);
    if (known)
        added.finding.count = known->finding.count += added.finding.count;
    if (known && !is_better_example(&added.finding, &known->finding))
        return true;
    if (!copy_entry(&findings->arena, &added))
        return false;
    if (known)
        *known = added;
    else
        tbc_text_append(&findings->entries, &added, sizeof added);
    return !findings->entries.failed;
}

void tbc_checker_add(tbc_checker *checker, const tbc_finding *finding, const tbc_diagnostic *other, tbc_error **err)
{
    tbc_finding mirrored = *finding;
    tbc_diagnostic other_side = other ? *other : *finding->diagnostic;
    other_side.severity = finding->diagnostic->severity;
    mirrored.diagnostic = &other_side;
    if (tbc_checker_accepts(checker, finding) || tbc_checker_accepts(checker, &mirrored))
        return;
    pthread_mutex_lock(&checker->lock);
    bool merged =
        (merge(checker, (entry){*finding, other}) || tbc_fail_memory(err)) && tbc_checker_write_report(checker, err);
    pthread_mutex_unlock(&checker->lock);
    const tbc_diagnostic *place = finding->diagnostic;
    if (merged && checker->desc.fail && (checker->desc.strict || place->severity == TBC_SEVERITY_ERROR))
        tbc_fail(err, TBC_ERROR_CHECK, "the checker found a fault in kernel '%s': %s:%u: %s [%s]", finding->kernel,
                 place->file, place->line, place->message, tbc_finding_kind_name(finding->kind));
}

static int by_place(const void *left, const void *right)
{
    const tbc_finding *a = &((const entry *)left)->finding, *b = &((const entry *)right)->finding;
    int order = strcmp(a->diagnostic->file, b->diagnostic->file);
    if (!order)
        order = (a->diagnostic->line > b->diagnostic->line) - (a->diagnostic->line < b->diagnostic->line);
    return order ? order : (int)a->kind - (int)b->kind;
}

tbc_findings *tbc_device_take_findings(tbc_device *device, tbc_error **err)
{
    if (!tbc_require(device, "the device", err))
        return NULL;
    if (!tbc_device_checks(device)) {
        tbc_fail(err, TBC_ERROR_INVALID_STATE, "device %s does not check; open one with tbc_device_open_checked",
                 device->info.id);
        return NULL;
    }
    tbc_checker *checker = device->state;
    pthread_mutex_lock(&checker->lock);
    tbc_findings *findings = checker->findings;
    checker->findings = NULL;
    pthread_mutex_unlock(&checker->lock);
    findings = findings ? findings : tbc_object_create(sizeof *findings, "", destroy, err);
    if (tbc_findings_count(findings))
        qsort(findings->entries.data, tbc_findings_count(findings), sizeof(entry), by_place);
    bool ok = findings != NULL;
    for (unsigned format = 0; ok && format < TBC_COUNT(findings->texts); format++) {
        tbc_findings_export(&findings->texts[format], findings, format);
        ok = !findings->texts[format].failed || tbc_fail_memory(err);
    }
    return tbc_object_finish(findings, ok);
}
