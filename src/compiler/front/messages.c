#include "compiler/front/messages.h"

#include <regex.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "compiler/front/clang.h"

enum { MAX_SHOWN = 20, MAX_NOTES = 8, MAX_GROUPS = 4 };

static bool read_message(const tbc_emitted *emitted, const char *line, tbc_message *message)
{
    static const struct {
        const char *label;
        tbc_severity severity;
    } kinds[] = {{"error: ", TBC_SEVERITY_ERROR}, {"warning: ", TBC_SEVERITY_WARNING}, {"note: ", TBC_SEVERITY_NOTE}};
    const char *first = NULL;
    for (size_t i = 0; i < TBC_COUNT(kinds); i++) {
        const char *label = strstr(line, kinds[i].label);
        if (label && (!first || label < first)) {
            first = label;
            *message = (tbc_message){.severity = kinds[i].severity, .text = label + strlen(kinds[i].label)};
        }
    }
    if (first && !strncmp(line, TBC_CLANG_INPUT ":", sizeof TBC_CLANG_INPUT)) {
        char *end;
        uint32_t row = (uint32_t)strtoul(line + sizeof TBC_CLANG_INPUT, &end, 10);
        message->token = tbc_token_at(emitted, row, (uint32_t)strtoul(end + 1, NULL, 10));
    }
    return first != NULL;
}

tbc_messages tbc_read_messages(const tbc_emitted *emitted, const char *output)
{
    tbc_messages messages = {0};
    while (*output) {
        size_t length = strcspn(output, "\n");
        tbc_message message;
        if (read_message(emitted, tbc_copy(output, length), &message))
            TBC_PUSH(messages, message);
        output += length + (output[length] == '\n');
    }
    return messages;
}

// A digit in `replacement` stands for that group.
static const char *replace_all(const char *text, const char *pattern, const char *replacement)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED))
        return text;
    tbc_text out = {0};
    for (regmatch_t groups[MAX_GROUPS]; !regexec(&compiled, text, MAX_GROUPS, groups, 0); text += groups[0].rm_eo) {
        tbc_text_append(&out, text, (size_t)groups[0].rm_so);
        for (const char *at = replacement; *at; at++) {
            const regmatch_t *group = *at > '0' && *at < '0' + MAX_GROUPS ? &groups[*at - '0'] : NULL;
            tbc_text_append(&out, group ? text + group->rm_so : at, group ? (size_t)(group->rm_eo - group->rm_so) : 1);
        }
    }
    regfree(&compiled);
    tbc_text_add(&out, text);
    return tbc_keep(&out);
}

const char *tbc_in_metal_words(const char *text)
{
    static const char *const changes[][2] = {
        {"^static assertion failed due to requirement '[^']*': (tombac: )", "1"},
        {"^(static assertion failed: )?tombac: ", ""},
        {"(const )?(__attribute__\\(\\(opencl_global_host\\)\\)|__global_host)( const)?", "constant"},
        {"__attribute__\\(\\(opencl_global_device\\)\\)|__global_device", "device"},
        {"__attribute__\\(\\(opencl_local\\)\\)|__local", "threadgroup"},
        {"_Float16", "half"},
        {"__bf16", "bfloat"},
        {"unsigned (char|short|int|long)", "u1"},
        {"(__tbc_types::)?\\<vector<([a-z]+) ?\\[([234])]>", "23"},
        {"(__tbc_types::)?packed_vector<([a-z]+[234])>", "packed_2"},
        {"'[^']*__(tbc|mask|value|column|row|square)[^']*' \\(aka ('[^']*')\\)", "2"},
        {"__tbc_type_", ""},
        {"'([^']*)' \\(aka '\\1'\\)", "'1'"},
        {"^.* '(double[234](x[234])?)'; did you mean .*", "'1' is not supported in Metal; use 'float'"},
        {"^variably modified type .*", "the length of an array must be a constant, and not a function constant"},
        {"^no member named '__[gs]et' in (.*)", "1 is not a vector, and has no member of this name"},
        {"^no matching member function for call to '__set'", "this swizzle cannot be assigned"},
    };
    for (size_t i = 0; i < TBC_COUNT(changes); i++)
        text = replace_all(text, changes[i][0], changes[i][1]);
    return text;
}

static void explain(const tbc_message *message, const tbc_token *token, tbc_diagnostics *diagnostics)
{
    const char *text =
        message->token ? message->text : replace_all(message->text, "^static assertion failed[^']*('[^']*')?: ", "");
    TBC_PUSH(*diagnostics, tbc_diagnostic_at(token, message->severity, tbc_in_metal_words(text)));
    if (token && token->spelled && message->severity == TBC_SEVERITY_ERROR)
        TBC_PUSH(*diagnostics, tbc_diagnostic_at(token->spelled, TBC_SEVERITY_NOTE, "expanded from this macro"));
}

// clang's notes name the concept of texture/classes.h that a call failed.
static const char *lacking_access(const tbc_message *message, const tbc_message *end)
{
    static const char *const lacks[][2] = {
        {"satisfy 'readable'",
         "cannot read this texture; declare it with access::read, access::read_write or access::sample"},
        {"satisfy 'writable'", "cannot write this texture; declare it with access::write or access::read_write"},
        {"satisfy 'samplable'", "cannot sample this texture; declare it with access::sample"},
    };
    for (const tbc_message *note = message + 1; note < end; note++)
        for (size_t i = 0; i < TBC_COUNT(lacks); i++)
            if (strstr(note->text, lacks[i][0]))
                return lacks[i][1];
    return NULL;
}

// One inside the standard library is shown where the user's code led to it.
static void explain_with_notes(const tbc_message *message, const tbc_message *end, tbc_diagnostics *diagnostics)
{
    const tbc_message *placed = message;
    while (placed < end && !placed->token)
        placed++;
    if (placed == end && message->severity != TBC_SEVERITY_ERROR)
        return;
    tbc_message clearer = *message;
    if (lacking_access(message, end))
        clearer.text = lacking_access(message, end);
    explain(&clearer, placed < end ? placed->token : NULL, diagnostics);
    unsigned notes = 0;
    for (const tbc_message *note = placed + 1; note < end && notes < MAX_NOTES; note++) {
        if (note->token && !strstr(note->text, "'__tbc::")) {
            explain(note, note->token, diagnostics);
            notes++;
        }
    }
}

void tbc_explain_messages(tbc_messages messages, tbc_diagnostics *diagnostics)
{
    size_t shown[TBC_SEVERITY_NOTE + 1] = {0};
    for (size_t first = 0, end = 0; first < messages.count; first = end) {
        for (end++; end < messages.count && messages.items[end].severity == TBC_SEVERITY_NOTE;)
            end++;
        if (shown[messages.items[first].severity]++ < MAX_SHOWN)
            explain_with_notes(&messages.items[first], &messages.items[end], diagnostics);
    }
    if (shown[TBC_SEVERITY_ERROR] > MAX_SHOWN) {
        const char *rest = tbc_format("%zu more errors are not shown", shown[TBC_SEVERITY_ERROR] - MAX_SHOWN);
        TBC_PUSH(*diagnostics, tbc_diagnostic_at(NULL, TBC_SEVERITY_NOTE, rest));
    }
}
