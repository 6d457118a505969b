// NumPy's descriptions of an item, to and from layouts and Metal types.
#ifndef TBC_BIND_DTYPE_H
#define TBC_BIND_DTYPE_H

#include "bind/layout.h"

// `native` receives the same description in the host's byte order, as an NPY header would hold it.
bool tbc_dtype_parse(const char *dtype, tbc_layout *layout, const char **native, tbc_arena *arena, tbc_error **err);

// By NumPy's name or Metal's; TBC_NUMBER_OPAQUE when there is none.
tbc_number tbc_dtype_find(const char *name);

// No dtype describes the bytes of a struct that has bfloat or bit-fields. So it is saved, and may be given, by value:
// with a field for each member, floats for bfloat, and no padding.
bool tbc_type_goes_by_value(const tbc_type *type);
bool tbc_dtype_has_values_of(const tbc_layout *layout, const tbc_type *type); // Whether an array is given in that way.

// The dtype with which a struct is saved: with the members' names and, unless it goes by value, their offsets.
bool tbc_dtype_for_struct(const tbc_type *type, tbc_layout *layout, const char **dtype, tbc_arena *arena,
                          tbc_error **err);

// Fails unless each of the type's numbers lies at the same place in the structured layout.
bool tbc_dtype_match(const tbc_layout *layout, const tbc_type *type, const char *name, tbc_error **err);

#endif
