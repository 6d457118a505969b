// The part "function" of format/protocol.h. It is a bundle of:
//   "reflection", "traits"
//   part "callable"       bitcode, for what must see the function as it was written
//   part "flat"           bitcode of a kernel after tbc_flatten
//   parts "source:FILE"   the user's files, blank but for the lines that the code came from
#ifndef TBC_COMPILER_BUILT_FUNCTION_H
#define TBC_COMPILER_BUILT_FUNCTION_H

#include <llvm-c/Types.h>

#include "format/bundle.h"
#include "tombac/reflection.h"

// Gives up when the bundle lacks it.
const tbc_part *tbc_required_part(const tbc_bundle *bundle, const char *name);

// Flattens a callable, and makes it the reply.
void tbc_reply_function(LLVMModuleRef callable, tbc_reflection *reflection);

// Fills an empty bundle, and makes its sources known to tbc_report_source.
tbc_reflection *tbc_open_function(tbc_bundle *function, const tbc_part *part);
LLVMModuleRef tbc_load_module(const tbc_bundle *function, const char *part);

#endif
