// `tombac-cc --stdlib OUTPUT STDLIB SRC`, which the build runs. It adapts the whole standard library once, and writes:
//   prelude.h, prelude.pch      its C++, which precedes every user's file
//   include/tombac/macros.h     its public macros, which is all that `#include <metal_stdlib>` has left to do
//   version                     a hash of both
#include <stdio.h>

#include "base/file.h"
#include "base/hash.h"
#include "compiler/front/clang.h"
#include "compiler/front/front.h"
#include "compiler/front/unit.h"

static bool write_file(const char *folder, const char *name, const char *text)
{
    tbc_error *error = NULL;
    if (!tbc_file_replace(tbc_format("%s/%s", folder, name), text, strlen(text), &error))
        (void)fprintf(stderr, "%s\n", tbc_error_message(error));
    return !error;
}

static const char *public_macros(const tbc_expander *expander)
{
    tbc_text text = {0};
    tbc_text_add(&text, "#pragma once\n");
    TBC_EACH (each, expander->defined) {
        const tbc_token *name = (*each)->name;
        bool is_private = tbc_starts_with(name->word->text + strspn(name->word->text, "_"), "TBC_");
        if (name->file->stdlib && !is_private && tbc_map_get(&expander->macros, name->word) == *each)
            tbc_text_format(&text, "#define %s\n", tbc_spell((*each)->definition));
    }
    return tbc_keep(&text);
}

int tbc_front_tool(int argc, char **argv)
{
    if (argc != 5 || strcmp(argv[1], "--stdlib") != 0) {
        (void)fputs("tombac-cc is the compiler behind the Tombac library; run `tombac` instead\n", stderr);
        return 2;
    }
    const char *folder = argv[2];
    tbc_sources *sources = tbc_sources_open(&(tbc_bundle){.json = json_object()});
    sources->stdlib_folder = argv[3];
    TBC_PUSH(sources->include_folders, argv[4]);
    tbc_source *root = tbc_sources_find(sources, &(tbc_source){.path = ""}, "tombac/prelude.h", true);
    if (!root)
        return 2;
    tbc_unit *unit = tbc_unit_read(sources, root);
    tbc_emitted emitted = tbc_emit(unit, (tbc_span){0});
    const char *prelude = tbc_text_string(&emitted.text), *macros = public_macros(&unit->preprocessor->expander);
    const char *both = tbc_format("%s%s", prelude, macros);
    if (!write_file(folder, "prelude.h", prelude) || !write_file(folder, "include/tombac/macros.h", macros) ||
        !write_file(folder, "version", tbc_hash_bytes(both, strlen(both)).hex))
        return 1;
    tbc_clang_result result =
        tbc_clang_precompile(tbc_format("%s/prelude.h", folder), tbc_format("%s/prelude.pch", folder));
    (void)fputs(tbc_text_string(&result.messages), stderr);
    return !result.succeeded;
}
