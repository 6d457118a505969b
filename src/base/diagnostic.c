#include "base/diagnostic.h"

const char *tbc_severity_name(tbc_severity severity)
{
    return severity == TBC_SEVERITY_ERROR ? "error" : severity == TBC_SEVERITY_WARNING ? "warning" : "note";
}

tbc_diagnostic *tbc_diagnostics_copy(tbc_arena *arena, const tbc_diagnostic *diagnostics, size_t count)
{
    tbc_diagnostic *copies = tbc_arena_array(arena, count, sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = diagnostics[i];
        copies[i].file = tbc_arena_string(arena, diagnostics[i].file);
        copies[i].message = tbc_arena_string(arena, diagnostics[i].message);
        copies[i].source_line = tbc_arena_string(arena, diagnostics[i].source_line);
    }
    return copies;
}

static void render_source(tbc_text *out, const tbc_diagnostic *diagnostic)
{
    const char *line = diagnostic->source_line;
    tbc_text_format(out, "\n%5u | %s", diagnostic->line, line);
    if (!diagnostic->column)
        return;
    tbc_text_add(out, "\n      | ");
    for (uint32_t i = 0; i + 1 < diagnostic->column && line[i]; i++) {
        bool continues_character = (line[i] & 0xC0) == 0x80;
        if (!continues_character)
            tbc_text_add(out, line[i] == '\t' ? "\t" : " ");
    }
    tbc_text_add(out, "^");
}

void tbc_diagnostics_render(tbc_text *out, const tbc_diagnostic *diagnostics, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tbc_diagnostic *diagnostic = &diagnostics[i];
        if (i)
            tbc_text_add(out, "\n");
        if (diagnostic->file && *diagnostic->file) {
            tbc_text_format(out, "%s:", diagnostic->file);
            if (diagnostic->line)
                tbc_text_format(out, "%u:", diagnostic->line);
            if (diagnostic->line && diagnostic->column)
                tbc_text_format(out, "%u:", diagnostic->column);
            tbc_text_add(out, " ");
        }
        tbc_text_format(out, "%s: %s", tbc_severity_name(diagnostic->severity), diagnostic->message);
        if (diagnostic->source_line && *diagnostic->source_line)
            render_source(out, diagnostic);
    }
}
