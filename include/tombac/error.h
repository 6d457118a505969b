// Errors. A function that can fail takes `tbc_error **err` last. On failure it returns NULL or false and, unless `err`
// is NULL, stores an error there for the caller to release. `*err` must start as NULL. Errors never change, so any
// thread may read them.
#ifndef TOMBAC_ERROR_H
#define TOMBAC_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TBC_API extern "C" __attribute__((visibility("default")))
#else
#define TBC_API __attribute__((visibility("default")))
#endif

typedef struct tbc_error tbc_error;

// Later releases may add codes.
typedef enum tbc_error_code {
    TBC_ERROR_NONE = 0,
    TBC_ERROR_INVALID_ARGUMENT = 1, // A value that the call cannot take.
    TBC_ERROR_INVALID_STATE = 2,    // A call at the wrong time, such as a second commit.
    TBC_ERROR_NOT_FOUND = 3,        // No function, constant or device of that name.
    TBC_ERROR_LIMIT = 4,            // Past one of Metal's limits, or the device's.
    TBC_ERROR_UNSUPPORTED = 5,      // Valid in Metal, but Tombac cannot do it faithfully.
    TBC_ERROR_FILE = 6,             // A file is missing, unreadable, unwritable or damaged.
    TBC_ERROR_OUT_OF_MEMORY = 7,
    TBC_ERROR_COMPILE = 8,     // The source is at fault; see the diagnostics.
    TBC_ERROR_COMPILER = 9,    // The compiler is missing, crashed or ran out of time.
    TBC_ERROR_PAGE_FAULT = 10, // A kernel touched memory that is not its own.
    TBC_ERROR_STACK_OVERFLOW = 11,
    TBC_ERROR_TIMEOUT = 12,
    TBC_ERROR_DEVICE = 13,      // The driver reported a failure.
    TBC_ERROR_DEVICE_LOST = 14, // The device cannot be used again in this process.
    TBC_ERROR_MISMATCH = 15,    // Compared values differ.
    TBC_ERROR_CHECK = 16,       // The checker found a fault; see check.h.
    TBC_ERROR_CANCELLED = 17,
} tbc_error_code;

typedef enum tbc_severity {
    TBC_SEVERITY_ERROR = 0,
    TBC_SEVERITY_WARNING = 1,
    TBC_SEVERITY_NOTE = 2,
} tbc_severity;

// One message of the compiler. Owned by what returned it; later releases may append fields.
typedef struct tbc_diagnostic {
    tbc_severity severity;
    const char *file;      // "" when the message has no place.
    uint32_t line, column; // From 1; 0 when unknown.
    const char *message;
    const char *source_line; // The user's own text of that line, or "".
} tbc_diagnostic;

TBC_API tbc_error *tbc_error_retain(tbc_error *error);
TBC_API void tbc_error_release(tbc_error *error); // NULL is ignored.

TBC_API tbc_error_code tbc_error_get_code(const tbc_error *error); // TBC_ERROR_NONE for NULL.

// Ready to show. That of a compile error holds its diagnostics, each with its source line. "" for NULL.
TBC_API const char *tbc_error_message(const tbc_error *error);

TBC_API size_t tbc_error_diagnostic_count(const tbc_error *error);
TBC_API const tbc_diagnostic *tbc_error_diagnostic(const tbc_error *error, size_t index); // NULL past the end.

#endif
