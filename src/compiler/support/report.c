#include "compiler/support/report.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "compiler/support/ir.h"
#include "format/protocol.h"

typedef struct source {
    const char *file, *text;
    size_t size;
} source;

static tbc_bundle reply;
static TBC_LIST(source) sources;
static TBC_LIST(tbc_diagnostic) diagnostics;
static size_t errors;

tbc_bundle *tbc_reply(void)
{
    if (!reply.json)
        reply.json = json_object();
    return &reply;
}

void tbc_report_source(const char *file, const char *text, size_t size)
{
    TBC_PUSH(sources, (source){file, text, size});
}

const char *tbc_reported_source(const char *file, size_t *size)
{
    for (size_t i = sources.count; i-- > 0;) {
        const source *known = &sources.items[i];
        if (strcmp(known->file, file) == 0) {
            *size = known->size;
            return known->text;
        }
    }
    return NULL;
}

const char *tbc_line_of(const char *text, size_t size, uint32_t line)
{
    const char *at = text, *end = text + size;
    for (; line > 1 && at < end; at++)
        line -= tbc_line_ending(at, end) == 1;
    size_t length = 0;
    while (at + length < end && !tbc_line_ending(at + length, end))
        length++;
    return tbc_copy(at, length);
}

const char *tbc_reported_line(const char *file, uint32_t line)
{
    size_t size = 0;
    const char *text = tbc_reported_source(file, &size);
    return text && line ? tbc_line_of(text, size, line) : "";
}

void tbc_report(tbc_diagnostic diagnostic)
{
    if (!diagnostic.source_line && diagnostic.file)
        diagnostic.source_line = tbc_reported_line(diagnostic.file, diagnostic.line);
    errors += diagnostic.severity == TBC_SEVERITY_ERROR;
    TBC_PUSH(diagnostics, diagnostic);
}

static _Noreturn void send(tbc_error_code code, const char *message)
{
    json_t *json = tbc_reply()->json;
    json_object_set_new(json, "diagnostics", tbc_diagnostics_to_json(diagnostics.items, diagnostics.count));
    if (code != TBC_ERROR_NONE) {
        json_object_set_new(json, "error", json_pack("{si so}", "code", code, "message", tbc_json_from_bytes(message)));
        reply.parts = NULL;
    }
    tbc_text bytes = {0};
    bool sent =
        tbc_bundle_encode(&reply, &bytes, NULL) && tbc_file_write_descriptor(STDOUT_FILENO, bytes.data, bytes.size);
    _exit(sent ? 0 : 1); // LLVM's destructors would only cost time.
}

void tbc_send_reply(void)
{
    send(errors ? TBC_ERROR_COMPILE : TBC_ERROR_NONE, "the source has errors");
}

void tbc_give_up(tbc_error_code code, const char *format, ...)
{
    tbc_text message = {0}; // Not tbc_format, which may be what failed.
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&message, format, arguments);
    va_end(arguments);
    send(code, tbc_text_string(&message));
}

void tbc_refuse(LLVMValueRef where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tbc_diagnostic diagnostic = {.message = tbc_format_va(format, arguments)};
    va_end(arguments);
    if (where && LLVMIsAInstruction(where) && !LLVMGetDebugLocLine(where))
        where = tbc_function_of(where);
    if (where) {
        diagnostic.file = tbc_file_of(where);
        diagnostic.line = LLVMGetDebugLocLine(where);
        diagnostic.column = LLVMGetDebugLocColumn(where);
    }
    tbc_report(diagnostic);
    tbc_send_reply();
}
