// Some rewrites need types. Those are made where clang reports the error that they cure, and clang runs again.
#include <stdlib.h>

#include "base/file.h"
#include "compiler/front/clang.h"
#include "compiler/front/messages.h"
#include "compiler/front/rewrite/rewrite.h"

enum { MAX_RUNS = 12 };

static void dump(const tbc_text *text)
{
    const char *folder = getenv("TOMBAC_DUMP");
    if (folder && *folder)
        tbc_file_replace(tbc_format("%s/adapted.cpp", folder), text->data, text->size, NULL);
}

static bool clashes_with_stdlib(const tbc_message *error, const tbc_message *end)
{
    if (!strstr(error->text, "redefinition") && !strstr(error->text, "reference to '"))
        return false;
    for (const tbc_message *note = error + 1; note < end && note->severity == TBC_SEVERITY_NOTE; note++)
        if (!note->token && (strstr(note->text, "previous definition") || strstr(note->text, "found by name lookup")))
            return true;
    return false;
}

static bool mend_all(tbc_unit *unit, tbc_messages messages)
{
    bool mended = false;
    TBC_EACH (message, messages) {
        if (message->severity == TBC_SEVERITY_NOTE || !message->token)
            continue;
        bool clashes = clashes_with_stdlib(message, messages.items + messages.count);
        mended |= tbc_mend(unit, message->token, clashes ? TBC_CLASHES_WITH_STDLIB : message->text);
    }
    return mended;
}

bool tbc_unit_compile(tbc_unit *unit, tbc_span tail, tbc_text *bitcode, tbc_diagnostics *diagnostics)
{
    for (int run = 1;; run++) {
        tbc_emitted emitted = tbc_emit(unit, tail);
        dump(&emitted.text);
        tbc_clang_result result = tbc_clang_compile(&emitted.text);
        tbc_text_free(&emitted.text);
        tbc_messages messages = tbc_read_messages(&emitted, tbc_text_string(&result.messages));
        if (run < MAX_RUNS && mend_all(unit, messages))
            continue;
        tbc_explain_messages(messages, diagnostics);
        size_t before_check = diagnostics->count;
        *bitcode = result.output;
        if (result.succeeded)
            tbc_check_spaces(unit, bitcode, diagnostics);
        return result.succeeded && diagnostics->count == before_check;
    }
}
