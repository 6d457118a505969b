// One source file with all that it includes, on its way from Metal to C++ to bitcode.
#ifndef TBC_FRONT_UNIT_H
#define TBC_FRONT_UNIT_H

#include "compiler/front/edits.h"
#include "compiler/front/outline/outline.h"
#include "compiler/front/preprocess/preprocess.h"
#include "tombac/reflection.h"

// An entry point's function is annotated with this and its name.
#define TBC_ENTRY_ANNOTATION "tombac entry "

// In a library, this and a name from `#line` are the name of a part with that file's text.
#define TBC_RENUMBERED_PART "lines of "

typedef TBC_LIST(tbc_diagnostic) tbc_diagnostics;

typedef struct tbc_entry {
    const char *name;
    tbc_stage stage;
    tbc_declaration *declaration; // A function, a function template or an explicit instantiation.
    const tbc_token *where;
    bool is_template;
} tbc_entry;

typedef struct tbc_unit {
    tbc_preprocessor *preprocessor;
    tbc_outline *outline;
    bool stdlib; // It is the standard library, which may use all of C++23.
    TBC_LIST(tbc_entry) entries;
    tbc_declarations top_level;         // What its namespaces declare.
    tbc_map by_name;                    // From words to lists of those.
    tbc_map refusals;                   // From those to the token of a feature that Tombac lacks.
    tbc_diagnostics errors;             // Found without clang.
    TBC_LIST(const tbc_word *) renamed; // Its own names that the standard library has too.
    json_t *mends;                      // [[token, kind]] of those made so far.
} tbc_unit;

// Preprocesses, outlines and rewrites.
tbc_unit *tbc_unit_read(tbc_sources *sources, tbc_source *root);
void tbc_unit_error(tbc_unit *unit, const tbc_token *where, const char *format, ...) TBC_PRINTF(3);

// entries.c
void tbc_list_entries(tbc_unit *unit);
bool tbc_declared_stage(const tbc_unit *unit, const tbc_declaration *declaration, tbc_stage *stage);

// selection.c: which declarations clang gets.
void tbc_index_declarations(tbc_unit *unit);
const tbc_declarations *tbc_declarations_named(const tbc_unit *unit, const tbc_word *name); // Never NULL.
void tbc_select_all_but_instantiations(tbc_unit *unit);
void tbc_select_nothing(tbc_unit *unit);
void tbc_select(tbc_unit *unit, tbc_declaration *declaration); // With all that it names, and so on.
void tbc_select_named_in(tbc_unit *unit, tbc_span span);

// refusals.c
void tbc_refuse_deferred_features(tbc_unit *unit);
tbc_diagnostic tbc_refusal(const tbc_token *token, const char *function);

// math_regions.c: [{"file", "first", "last", "math_mode", "contract"}]
json_t *tbc_math_regions(tbc_unit *unit);

// emit.c
typedef struct tbc_mark {
    uint32_t line, column;
    const tbc_token *token;
} tbc_mark;

typedef struct tbc_emitted {
    tbc_text text;
    TBC_LIST(tbc_mark) marks; // In order.
} tbc_emitted;

// The C++ of the selected declarations, and then of `tail`.
tbc_emitted tbc_emit(const tbc_unit *unit, tbc_span tail);
const tbc_token *tbc_token_at(const tbc_emitted *emitted, uint32_t line, uint32_t column);

// compile.c: false when `diagnostics` gained an error.
bool tbc_unit_compile(tbc_unit *unit, tbc_span tail, tbc_text *bitcode, tbc_diagnostics *diagnostics);

// space_check.c: finds the pointers that change address space, which clang lets pass.
void tbc_check_spaces(const tbc_unit *unit, const tbc_text *bitcode, tbc_diagnostics *diagnostics);

#endif
