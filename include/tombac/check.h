// Finding races, stray accesses and unset values. A checked device is the CPU with every kernel instrumented; use it
// like any other. Any thread may call these, and findings never change once they have been taken.
//
// With TOMBAC_CHECK=1, tbc_device_open gives a checked device whatever it is asked for, with `print` and `fail` set.
// TOMBAC_CHECK=strict sets `strict` too. TOMBAC_CHECK_BASELINE and TOMBAC_CHECK_IGNORE (names of kinds, with commas
// between) add to what any checked device accepts.
#ifndef TOMBAC_CHECK_H
#define TOMBAC_CHECK_H

#include "device.h"

typedef struct tbc_findings tbc_findings;

// Later releases may add kinds.
typedef enum tbc_finding_kind {
    TBC_FINDING_OUT_OF_BOUNDS = 0,
    TBC_FINDING_MISALIGNED = 1,
    TBC_FINDING_RACE = 2,
    TBC_FINDING_UNINITIALIZED = 3,
    TBC_FINDING_BARRIER_DIVERGENCE = 4,
    TBC_FINDING_INACTIVE_LANE = 5,
    TBC_FINDING_OVERFLOW = 6,
    TBC_FINDING_FAST_MATH = 7,
    TBC_FINDING_BINDING = 8,
} tbc_finding_kind;

// All that happened on one line, of one kind. Owned by its tbc_findings; later releases may append fields.
typedef struct tbc_finding {
    tbc_finding_kind kind;
    const tbc_diagnostic *diagnostic;   // Its severity, place and message.
    const tbc_diagnostic *const *notes; // The calls that led there, and the other party of a race.
    size_t note_count;
    const char *kernel;
    uint32_t thread[3]; // The lowest offender's position in the grid.
    uint64_t count;     // How often it happened.
    const char *cure;
} tbc_finding;

typedef struct tbc_check_desc {
    uint32_t ignored;     // `1 << kind` for each kind to drop.
    const char *baseline; // The path of known findings to drop, as tbc_findings_text writes them in TBC_FINDINGS_JSON.
    bool print;           // Write each finding to stderr when it is first made.
    bool fail;            // An error fails its command buffer with TBC_ERROR_CHECK, once its commands have run.
    bool strict;          // With `fail`, so does a warning.
} tbc_check_desc;

// Each call gives a device of its own, with its own findings.
TBC_API tbc_device *tbc_device_open_checked_sized(const tbc_check_desc *desc, size_t desc_size, tbc_error **err);
static inline tbc_device *tbc_device_open_checked(const tbc_check_desc *desc, tbc_error **err)
{
    return tbc_device_open_checked_sized(desc, sizeof *desc, err);
}

// The findings of the work that has finished since the last call, by file and line. The caller releases them.
TBC_API tbc_findings *tbc_device_take_findings(tbc_device *device, tbc_error **err);
TBC_API tbc_findings *tbc_findings_retain(tbc_findings *findings);
TBC_API void tbc_findings_release(tbc_findings *findings);

TBC_API size_t tbc_findings_count(const tbc_findings *findings);
TBC_API const tbc_finding *tbc_findings_get(const tbc_findings *findings, size_t index); // NULL past the end.

typedef enum tbc_findings_format {
    TBC_FINDINGS_PLAIN = 0, // Like a compiler's errors.
    TBC_FINDINGS_JSON = 1,
    TBC_FINDINGS_SARIF = 2, // Version 2.1.0.
} tbc_findings_format;

// Owned by `findings`. NULL for an unknown format.
TBC_API const char *tbc_findings_text(const tbc_findings *findings, tbc_findings_format format);

TBC_API const char *tbc_finding_kind_name(tbc_finding_kind kind); // "out-of-bounds"; NULL past the last kind.

// Adds to `kinds` a bit for each name in a list such as "race,overflow".
TBC_API bool tbc_finding_kinds_parse(const char *names, uint32_t *kinds, tbc_error **err);

#endif
