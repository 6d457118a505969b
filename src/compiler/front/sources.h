// The files of one library, read from disk or from a snapshot of an earlier reading.
#ifndef TBC_FRONT_SOURCES_H
#define TBC_FRONT_SOURCES_H

#include "compiler/front/token.h"
#include "format/bundle.h"

enum { TBC_MAX_SOURCE_BYTES = 16 << 20 };

struct tbc_source {
    const char *path;         // As messages and debug info show it.
    const tbc_word *identity; // The same for every path to one file.
    const char *text;         // Without a byte-order mark.
    size_t size;
    bool stdlib;
    tbc_tokens tokens; // Empty until the file is first included.
    // For a file that `#line` makes up: where each of its lines starts in a real one.
    TBC_LIST(const char *) lines;
};

typedef struct tbc_sources {
    const json_t *options; // The request.
    TBC_LIST(tbc_source *) roots;
    TBC_LIST(const char *) include_folders;
    const char *stdlib_folder; // Where <metal_stdlib> is.
    const char *directory;
    bool from_snapshot;
    tbc_bundle snapshot;
    json_t *dependencies;
    tbc_map by_path; // Of words.
} tbc_sources;

// From a "library" request, or one that holds just the part "snapshot".
tbc_sources *tbc_sources_open(const tbc_bundle *request);
tbc_sources *tbc_sources_restore(const tbc_part *snapshot);

// The file that `#include` finds from `includer`; or NULL.
tbc_source *tbc_sources_find(tbc_sources *sources, const tbc_source *includer, const char *name, bool angled);

// The folder with the standard library's built files, found beside tombac-cc.
const char *tbc_data_folder(void);

#endif
