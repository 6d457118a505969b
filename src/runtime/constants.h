// Function constants as the protocol's JSON array.
#ifndef TBC_RUNTIME_CONSTANTS_H
#define TBC_RUNTIME_CONSTANTS_H

#include "runtime/objects.h"

json_t *tbc_constants_to_json(const tbc_constants *constants, tbc_error **err); // A new array. `constants` may be NULL.
tbc_constants *tbc_constants_from_json(const json_t *values);
json_t *tbc_constants_join(const json_t *defaults, const json_t *values); // A new array. `defaults` may be NULL.

const json_t *tbc_constants_find(const json_t *values, const tbc_constant_info *constant); // The last, or NULL.

// A new array of those that a function reaches, by name and in its order, so that equal sets compare equal.
json_t *tbc_constants_reached(const json_t *values, const tbc_reflection *reflection);

#endif
