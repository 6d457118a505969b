// Making errors. Reading them is public.
#ifndef TBC_BASE_ERROR_H
#define TBC_BASE_ERROR_H

#include <stdarg.h>

#include "tombac/error.h"

#define TBC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Stores a new error unless `err` is NULL or already holds one: the first error is the cause. Always returns false.
bool tbc_fail(tbc_error **err, tbc_error_code code, const char *format, ...) TBC_PRINTF(3);
bool tbc_fail_va(tbc_error **err, tbc_error_code code, const char *format, va_list arguments);

// The same, without allocating.
bool tbc_fail_memory(tbc_error **err);

// The same, for TBC_ERROR_COMPILE. Copies the diagnostics and renders them as the message.
bool tbc_fail_diagnostics(tbc_error **err, const tbc_diagnostic *diagnostics, size_t count);

// Moves `error` into `err` by the same rule, or releases it.
bool tbc_fail_with(tbc_error **err, tbc_error *error);

#endif
