#include "format/protocol.h"

static json_t *from_optional(const char *string)
{
    return tbc_json_from_bytes(string ? string : "");
}

json_t *tbc_diagnostics_to_json(const tbc_diagnostic *diagnostics, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const tbc_diagnostic *d = &diagnostics[i];
        json_array_append_new(list, json_pack("{si so si si so so}", "severity", d->severity, "file",
                                              from_optional(d->file), "line", d->line, "column", d->column, "message",
                                              from_optional(d->message), "source_line", from_optional(d->source_line)));
    }
    return list;
}

static const char *string_field(const json_t *object, const char *key, tbc_arena *arena)
{
    const char *string = tbc_json_to_bytes(json_object_get(object, key), arena);
    return string ? string : "";
}

tbc_diagnostic *tbc_diagnostics_from_json(const json_t *json, tbc_arena *arena)
{
    tbc_diagnostic *diagnostics = tbc_arena_array(arena, json_array_size(json), sizeof *diagnostics);
    for (size_t i = 0; diagnostics && i < json_array_size(json); i++) {
        const json_t *entry = json_array_get(json, i);
        diagnostics[i] = (tbc_diagnostic){
            .severity = (tbc_severity)json_integer_value(json_object_get(entry, "severity")),
            .file = string_field(entry, "file", arena),
            .line = (uint32_t)json_integer_value(json_object_get(entry, "line")),
            .column = (uint32_t)json_integer_value(json_object_get(entry, "column")),
            .message = string_field(entry, "message", arena),
            .source_line = string_field(entry, "source_line", arena),
        };
    }
    return diagnostics;
}
