// The rewrites from Metal to C++, one to a file. stdlib/tombac/core/adaptor.h has what they call.
#ifndef TBC_FRONT_REWRITE_H
#define TBC_FRONT_REWRITE_H

#include "compiler/front/unit.h"

// Starts the text of a static_assert that speaks for Tombac, so that it is shown without clang's preamble.
#define TBC_OWN_ASSERTION "tombac: "

#define TBC_SELF "__tbc_self"

void tbc_reject_what_metal_does(tbc_unit *unit);
void tbc_reject_words(tbc_unit *unit, tbc_span span);
bool tbc_is_number_type(const tbc_token *name); // A scalar, vector or matrix; `name` may be NULL.

void tbc_rewrite_words(tbc_unit *unit);
void tbc_rewrite_literals(tbc_span span);
void tbc_rewrite_swizzles(tbc_unit *unit);
void tbc_rewrite_parameters(tbc_unit *unit);
void tbc_rewrite_special_members(tbc_unit *unit);
void tbc_rewrite_methods(tbc_unit *unit);
void tbc_rewrite_overloads(tbc_unit *unit);
void tbc_rewrite_globals(tbc_unit *unit);
void tbc_rewrite_attributes(tbc_unit *unit);
void tbc_rewrite_locals(tbc_unit *unit);
void tbc_rewrite_loop_exits(tbc_unit *unit);

// One place at a time, for mends.
bool tbc_drop_constexpr(const tbc_unit *unit, const tbc_declaration *variable);
bool tbc_rewrite_swizzle(tbc_token *name);
void tbc_rewrite_threadgroup_variables(const tbc_unit *unit, tbc_declaration *declaration);

// The keyword of the named or `thread` space after a method's parameters; or NULL.
tbc_token *tbc_method_space(const tbc_declaration *function);
bool tbc_is_constructor(const tbc_declaration *function);

#define TBC_CLASHES_WITH_STDLIB "clashes with the standard library" // An error that tbc_mend knows.

// Makes the rewrite that cures one of clang's errors, if there is one and it has not been tried there.
bool tbc_mend(tbc_unit *unit, const tbc_token *where, const char *error);
void tbc_repeat_mends(tbc_unit *unit, const json_t *made);

#endif
