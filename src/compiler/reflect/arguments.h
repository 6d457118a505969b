// Checks an entry point's inputs and gives each resource its slots.
#ifndef TBC_COMPILER_ARGUMENTS_H
#define TBC_COMPILER_ARGUMENTS_H

#include "compiler/reflect/inputs.h"

// Fills in the reflection's arguments. On a mistake, returns what it is and sets the position of the parameter at
// fault.
const char *tbc_assign_arguments(tbc_reflection *reflection, tbc_inputs inputs, size_t *culprit);

#endif
