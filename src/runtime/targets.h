// The names of what machine code is built for.
#ifndef TBC_RUNTIME_TARGETS_H
#define TBC_RUNTIME_TARGETS_H

#include "base/error.h"
#include "format/variant.h"

// 0 for a name that is no target. A device runs the code of its own kind that ranks no higher than its target.
int tbc_target_rank(const char *target);

// The generic variant for a target as tbc_function_compile takes it.
bool tbc_variant_for_target(const char *target, tbc_variant *variant, tbc_error **err);

#endif
