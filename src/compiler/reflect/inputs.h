// What an entry point's parameters ask for. A struct that is passed by value asks through its members.
#ifndef TBC_COMPILER_INPUTS_H
#define TBC_COMPILER_INPUTS_H

#include "compiler/reflect/builtins.h"
#include "compiler/support/memory.h"

typedef enum tbc_input_role {
    TBC_INPUT_ABSENT,   // A function constant switched it off.
    TBC_INPUT_RESOURCE, // These are the reflection's arguments, in order.
    TBC_INPUT_BUILTIN,
    TBC_INPUT_OTHER, // In a vertex or fragment function, what the renderer supplies. In a kernel, a mistake.
} tbc_input_role;

typedef struct tbc_input {
    tbc_input_role role;
    const tbc_member *member;
    size_t parameter, offset;        // Its place: a parameter's position, and bytes into it.
    const tbc_builtin_info *builtin; // Of a built-in.
    const tbc_type *slot_type;       // Of a resource: a pointer, texture or sampler.
    size_t slot_count;
} tbc_input;

typedef TBC_LIST(tbc_input) tbc_inputs;

// Reads just the reflection's parameters.
tbc_inputs tbc_list_inputs(const tbc_reflection *reflection);

#endif
