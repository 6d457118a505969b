// The calls that carry attributes; see front/front.h.
#ifndef TBC_COMPILER_MARKERS_H
#define TBC_COMPILER_MARKERS_H

#include "compiler/support/ir.h"
#include "tombac/reflection.h"

#define TBC_PARAMETER_MARKER "__tbc_parameter_attribute"
#define TBC_MEMBER_MARKER "__tbc_member_attribute"

enum { TBC_MARKER_OWNER, TBC_MARKER_NAME, TBC_MARKER_WORD, TBC_MARKER_HAS_VALUE, TBC_MARKER_VALUE };

tbc_values tbc_markers(LLVMValueRef function);

// Gives `member` the attributes of the parameter at `position` or, from a struct's markers, those under its name.
// Returns the space that it points into. A value that is not constant counts as missing.
tbc_address_space tbc_read_attributes(tbc_member *member, tbc_values markers, int position);

// Erases every marker in the module.
void tbc_drop_markers(LLVMModuleRef module);

#endif
