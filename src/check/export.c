// Findings as text, JSON and SARIF.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/diagnostic.h"
#include "base/file.h"
#include "check/checker.h"

static void render_occurrence(tbc_text *out, const tbc_finding *finding)
{
    const uint32_t *thread = finding->thread;
    tbc_text_format(out, "in kernel '%s'", finding->kernel);
    if (finding->kind != TBC_FINDING_BINDING)
        tbc_text_format(out, ", thread (%u, %u, %u)", thread[0], thread[1], thread[2]);
    if (finding->count > 1)
        tbc_text_format(out, "; %" PRIu64 " times in all", finding->count);
}

void tbc_finding_render(tbc_text *out, const tbc_finding *finding)
{
    tbc_text message = {0};
    tbc_text_format(&message, "%s [%s]", finding->diagnostic->message, tbc_finding_kind_name(finding->kind));
    tbc_diagnostic headline = *finding->diagnostic;
    headline.message = tbc_text_string(&message);
    tbc_diagnostics_render(out, &headline, 1);
    tbc_text_free(&message);
    for (size_t i = 0; i < finding->note_count; i++) {
        tbc_text_add(out, "\n");
        tbc_diagnostics_render(out, finding->notes[i], 1);
    }
    tbc_text_add(out, "\n      = ");
    render_occurrence(out, finding);
    tbc_text_format(out, "\n      = help: %s\n", finding->cure);
}

// JSON must be UTF-8, and sources and paths need not be.
static json_t *text_json(const char *text)
{
    json_t *json = json_string(text);
    char *plain = json ? NULL : strdup(text);
    for (char *at = plain; at && *at; at++)
        *at = (char)(*at & 0x80 ? '?' : *at);
    json = plain ? json_string(plain) : json;
    free(plain);
    return json;
}

static json_t *place_json(const tbc_diagnostic *place)
{
    return json_pack("{so si si so so}", "file", text_json(place->file), "line", place->line, "column", place->column,
                     "source", text_json(place->source_line), "message", text_json(place->message));
}

static json_t *finding_json(const tbc_finding *finding)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < finding->note_count; i++)
        json_array_append_new(notes, place_json(finding->notes[i]));
    const uint32_t *thread = finding->thread;
    json_t *json = json_pack("{ss ss}", "kind", tbc_finding_kind_name(finding->kind), "severity",
                             tbc_severity_name(finding->diagnostic->severity));
    json_object_update_new(json, place_json(finding->diagnostic));
    json_object_update_new(json,
                           json_pack("{so s[III] sI so so}", "kernel", text_json(finding->kernel), "thread",
                                     (json_int_t)thread[0], (json_int_t)thread[1], (json_int_t)thread[2], "count",
                                     (json_int_t)finding->count, "cure", text_json(finding->cure), "notes", notes));
    return json;
}

static json_t *sarif_location(const tbc_diagnostic *place)
{
    tbc_text uri = {0};
    tbc_text_add(&uri, place->file[0] == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)place->file; *at; at++)
        tbc_text_format(&uri, *at < 0x80 && (isalnum(*at) || strchr("/-._~", *at)) ? "%c" : "%%%02X", *at);
    json_t *region = json_pack("{si si}", "startLine", place->line ? place->line : 1, "startColumn",
                               place->column ? place->column : 1);
    json_t *json = json_pack("{s{s{ss} so}}", "physicalLocation", "artifactLocation", "uri", tbc_text_string(&uri),
                             "region", region);
    tbc_text_free(&uri);
    return json;
}

static json_t *sarif_result(const tbc_finding *finding)
{
    json_t *related = json_array();
    for (size_t i = 0; i < finding->note_count; i++) {
        json_t *location = sarif_location(finding->notes[i]);
        json_object_update_new(
            location, json_pack("{si s{so}}", "id", (int)i, "message", "text", text_json(finding->notes[i]->message)));
        json_array_append_new(related, location);
    }
    tbc_text message = {0};
    tbc_text_format(&message, "%s (", finding->diagnostic->message);
    render_occurrence(&message, finding);
    tbc_text_format(&message, "). Help: %s.", finding->cure);
    json_t *json = json_pack("{ss ss s{so} s[o] so sI}", "ruleId", tbc_finding_kind_name(finding->kind), "level",
                             tbc_severity_name(finding->diagnostic->severity), "message", "text",
                             text_json(tbc_text_string(&message)), "locations", sarif_location(finding->diagnostic),
                             "relatedLocations", related, "occurrenceCount", (json_int_t)finding->count);
    tbc_text_free(&message);
    return json;
}

static json_t *sarif_log(json_t *results)
{
    static const char *const summaries[TBC_FINDING_KINDS] = {
        "An access lies outside its object",
        "An address is not aligned for its type",
        "Threads touch the same memory, and nothing orders them",
        "A value that was never set is used",
        "Only some threads reach a barrier",
        "A value from a lane that is not active is used",
        "Signed arithmetic overflows on its way to an address",
        "A fast maths function is called outside its domain",
        "What is bound does not suit the kernel's argument",
    };
    json_t *rules = json_array();
    for (unsigned kind = 0; kind < TBC_FINDING_KINDS; kind++)
        json_array_append_new(rules, json_pack("{ss s{ss}}", "id", tbc_finding_kind_name(kind), "shortDescription",
                                               "text", summaries[kind]));
    return json_pack("{ss ss s[{s{s{ss ss so}} so}]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json",
                     "version", "2.1.0", "runs", "tool", "driver", "name", "Tombac", "version", tbc_version(), "rules",
                     rules, "results", results);
}

void tbc_findings_export(tbc_text *out, const tbc_findings *findings, tbc_findings_format format)
{
    json_t *list = json_array();
    for (size_t i = 0; i < tbc_findings_count(findings); i++) {
        const tbc_finding *finding = tbc_findings_get(findings, i);
        if (format == TBC_FINDINGS_PLAIN)
            tbc_finding_render(out, finding);
        else
            out->failed |= json_array_append_new(list, format == TBC_FINDINGS_JSON ? finding_json(finding)
                                                                                   : sarif_result(finding)) != 0;
    }
    json_t *json = format == TBC_FINDINGS_SARIF ? sarif_log(list) : json_pack("{so}", "findings", list);
    if (format != TBC_FINDINGS_PLAIN) {
        char *text = json_dumps(json, JSON_INDENT(2));
        out->failed |= !text;
        tbc_text_format(out, "%s\n", text ? text : "");
        free(text);
    }
    json_decref(json);
}

bool tbc_checker_write_report(const tbc_checker *checker, tbc_error **err)
{
    if (!checker->report)
        return true;
    const char *extension = strrchr(checker->report, '.');
    bool is_sarif = extension && strcasecmp(extension, ".sarif") == 0;
    tbc_text text = {0};
    tbc_findings_export(&text, checker->findings, is_sarif ? TBC_FINDINGS_SARIF : TBC_FINDINGS_JSON);
    bool ok = text.failed ? tbc_fail_memory(err) : tbc_file_replace(checker->report, text.data, text.size, err);
    tbc_text_free(&text);
    return ok;
}
