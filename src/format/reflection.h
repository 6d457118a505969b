// Reflection as JSON, and what compiler and runtime both derive from it.
#ifndef TBC_FORMAT_REFLECTION_H
#define TBC_FORMAT_REFLECTION_H

#include <jansson.h>

#include "base/arena.h"
#include "tombac/reflection.h"

json_t *tbc_reflection_to_json(const tbc_reflection *reflection);

// NULL when the JSON is malformed or memory runs out.
tbc_reflection *tbc_reflection_from_json(const json_t *json, tbc_arena *arena);

// Where an argument's words start in tbc_kernel_block. For `argument_count`, the number of words in all.
uint32_t tbc_argument_word(const tbc_reflection *reflection, size_t argument);
size_t tbc_argument_at_word(const tbc_reflection *reflection, uint32_t word);
uint32_t tbc_words_per_slot(tbc_argument_kind kind);

const tbc_attribute *tbc_member_attribute(const tbc_member *member, const char *name); // Or NULL.
bool tbc_scalar_is_number(tbc_scalar scalar); // False for TBC_SCALAR_NONE, and for a value outside the enumeration.
const char *tbc_scalar_name(tbc_scalar scalar);
size_t tbc_scalar_size(tbc_scalar scalar);

#endif
