// NumPy's descriptions of an item, to and from layouts and Metal types.
#ifndef TBC_BIND_DTYPE_H
#define TBC_BIND_DTYPE_H

#include "bind/layout.h"

// `native` receives the same description in the host's byte order, as an NPY header would hold it.
bool tbc_dtype_parse(const char *dtype, tbc_layout *layout, const char **native, tbc_arena *arena, tbc_error **err);

// By NumPy's name or Metal's; TBC_NUMBER_OPAQUE when there is none.
tbc_number tbc_dtype_find(const char *name);

// A structured dtype with the members' names and offsets.
void tbc_dtype_of_struct(const tbc_type *type, tbc_text *out);

// Fails unless each of the type's numbers lies at the same place in the structured layout.
bool tbc_dtype_match(const tbc_layout *layout, const tbc_type *type, const char *name, tbc_error **err);

#endif
