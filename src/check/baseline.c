// Findings that the user has accepted. One is known by its kind, its file and the text of its line, so that it stays
// accepted when lines above it come and go. An entry without "source" is known by its line number instead.
#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "check/checker.h"

enum { LARGEST_BASELINE = 64 << 20 };

bool tbc_baseline_load(tbc_checker *checker, const char *path, tbc_error **err)
{
    tbc_text text = {0};
    json_error_t problem = {0};
    bool read = tbc_file_read(path, LARGEST_BASELINE, &text, err);
    json_t *json = read ? json_loadb(tbc_text_string(&text), text.size, 0, &problem) : NULL;
    bool ok = json_array_extend(checker->baseline, json_object_get(json, "findings")) == 0;
    if (read && !ok)
        tbc_fail(err, TBC_ERROR_FILE, "%s is not a baseline: %s; write one with `tombac check --json`", path,
                 json ? "it has no array \"findings\"" : problem.text);
    json_decref(json);
    tbc_text_free(&text);
    return ok;
}

static const char *string_of(const json_t *entry, const char *key)
{
    const char *string = json_string_value(json_object_get(entry, key));
    return string ? string : "";
}

// Spacing does not count, nor do bytes that JSON may not have been able to hold.
static bool same_text(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a && (!isgraph((unsigned char)*a) || *a == '?' || *a & 0x80))
            a++;
        while (*b && (!isgraph((unsigned char)*b) || *b == '?' || *b & 0x80))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

// The same file is named by different paths from different folders.
static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool matches(const json_t *entry, const tbc_finding *finding)
{
    const tbc_diagnostic *place = finding->diagnostic;
    const char *source = string_of(entry, "source");
    bool has_worsened = place->severity == TBC_SEVERITY_ERROR && strcmp(string_of(entry, "severity"), "warning") == 0;
    return !has_worsened && strcmp(string_of(entry, "kind"), tbc_finding_kind_name(finding->kind)) == 0 &&
           same_text(file_name(string_of(entry, "file")), file_name(place->file)) &&
           (*source ? same_text(source, place->source_line)
                    : json_integer_value(json_object_get(entry, "line")) == place->line);
}

bool tbc_checker_accepts(const tbc_checker *checker, const tbc_finding *finding)
{
    for (size_t i = 0; i < json_array_size(checker->baseline); i++)
        if (matches(json_array_get(checker->baseline, i), finding))
            return true;
    return checker->desc.ignored >> finding->kind & 1;
}
