// The state of a checked device.
#ifndef TBC_CHECK_CHECKER_H
#define TBC_CHECK_CHECKER_H

#include "base/text.h"
#include "format/check_abi.h"
#include "runtime/objects.h"

enum { TBC_FINDING_KINDS = TBC_FINDING_BINDING + 1 };

// Memory that a kernel may reach without its being bound, as through an argument buffer.
typedef struct tbc_region_entry {
    tbc_object_kind kind; // A buffer, a texture or a record.
    uint64_t address, size;
    const void *owner; // The tbc_buffer, tbc_texture or tbc_sampler.
} tbc_region_entry;

typedef struct tbc_checker {
    tbc_check_desc desc;  // Its `baseline` is not kept.
    json_t *baseline;     // An array of findings.
    char *report;         // The file that always holds the findings so far, or NULL.
    pthread_mutex_t lock; // For the rest.
    tbc_findings *findings;
    tbc_text regions; // An array of tbc_region_entry.
} tbc_checker;

// regions.c
bool tbc_regions_add(tbc_checker *checker, tbc_region_entry entry, tbc_error **err);
void tbc_regions_remove(tbc_checker *checker, const void *owner);
// Where a texture and its buffer both hold the address, `preferred` settles it.
bool tbc_regions_find(tbc_checker *checker, uint64_t address, tbc_object_kind preferred, tbc_region_entry *found);

// baseline.c
bool tbc_baseline_load(tbc_checker *checker, const char *path, tbc_error **err);
bool tbc_checker_accepts(const tbc_checker *checker, const tbc_finding *finding);

// findings.c. Copies the finding, unless it is accepted. `other` is a second place for it, as a race has, or NULL. A
// finding that must fail its command buffer, or lack of memory, goes to `err`.
void tbc_checker_add(tbc_checker *checker, const tbc_finding *finding, const tbc_diagnostic *other, tbc_error **err);

// export.c
bool tbc_checker_write_report(const tbc_checker *checker, tbc_error **err);
void tbc_finding_render(tbc_text *out, const tbc_finding *finding);
void tbc_findings_export(tbc_text *out, const tbc_findings *findings, tbc_findings_format format);

#endif
