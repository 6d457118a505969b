// The operations of format/protocol.h. Each fills tbc_reply(), or ends the process with an error.
#ifndef TBC_COMPILER_OPERATIONS_H
#define TBC_COMPILER_OPERATIONS_H

#include "format/bundle.h"

void tbc_operate_reflect(const tbc_bundle *request);
void tbc_operate_function(const tbc_bundle *request);
void tbc_operate_join(const tbc_bundle *request);
void tbc_operate_kernel(const tbc_bundle *request);

#endif
