// The reply. The compiler serves one request, so a failure anywhere writes the reply and ends the process.
#ifndef TBC_COMPILER_REPORT_H
#define TBC_COMPILER_REPORT_H

#include <llvm-c/Types.h>

#include "format/bundle.h"

tbc_bundle *tbc_reply(void);

// Makes a file's text known, so that diagnostics can quote it. Neither is copied. The last for a name wins.
void tbc_report_source(const char *file, const char *text, size_t size);
const char *tbc_reported_source(const char *file, size_t *size); // NULL when the file is unknown.

const char *tbc_reported_line(const char *file, uint32_t line); // "" when it is unknown.

const char *tbc_line_of(const char *text, size_t size, uint32_t line);

// Adds a diagnostic to the reply. Fills in `source_line` if that is NULL and the file is known.
void tbc_report(tbc_diagnostic diagnostic);

// Sends the reply, as a compile error if any error was reported.
_Noreturn void tbc_send_reply(void);

// Sends a failure that is not the source's fault.
_Noreturn void tbc_give_up(tbc_error_code code, const char *format, ...) TBC_PRINTF(2);

// Sends a compile error at the user's line that an instruction or function came from. `where` may be NULL.
_Noreturn void tbc_refuse(LLVMValueRef where, const char *format, ...) TBC_PRINTF(2);

#endif
