// Reflection's types, from debug info and the markers of structs.
#ifndef TBC_COMPILER_TYPES_H
#define TBC_COMPILER_TYPES_H

#include "compiler/front/reach.h"

// Start with just `reach` set. The markers of every struct met are added to it.
typedef struct tbc_types {
    tbc_reach *reach;
    tbc_map known;
} tbc_types;

// `space` is where the type points, if it is a pointer or an array of them. NULL is void.
const tbc_type *tbc_reflect_type(tbc_types *types, LLVMMetadataRef node, tbc_address_space space);

// Whether it is a class of the standard library that stands for a feature which Tombac lacks.
bool tbc_type_is_deferred(const tbc_type *type);

#endif
