// Messages that point into a source file.
#ifndef TBC_BASE_DIAGNOSTIC_H
#define TBC_BASE_DIAGNOSTIC_H

#include "base/arena.h"
#include "base/text.h"

const char *tbc_severity_name(tbc_severity severity);

// A deep copy, in which NULL strings become "".
tbc_diagnostic *tbc_diagnostics_copy(tbc_arena *arena, const tbc_diagnostic *diagnostics, size_t count);

// Appends "file:line:column: error: message", the source line and a caret for each. No newline follows the last.
void tbc_diagnostics_render(tbc_text *out, const tbc_diagnostic *diagnostics, size_t count);

#endif
