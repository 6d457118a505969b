// The part "function" of format/protocol.h. It is a bundle of:
//   "reflection", "traits"
//   part "callable"       bitcode, for what must see the function as it was written
//   part "flat"           bitcode of a kernel after tbc_flatten
//   parts "source:FILE"   the user's files, blank but for the lines that the code came from
#ifndef TBC_COMPILER_BUILT_FUNCTION_H
#define TBC_COMPILER_BUILT_FUNCTION_H

#include <llvm-c/Types.h>

#include "format/bundle.h"

// Gives up when the bundle lacks it.
const tbc_part *tbc_required_part(const tbc_bundle *bundle, const char *name);

void tbc_save_module(tbc_bundle *function, const char *part, LLVMModuleRef module);
LLVMModuleRef tbc_load_module(const tbc_bundle *function, const char *part);

void tbc_save_sources(tbc_bundle *function, LLVMModuleRef module);
void tbc_load_sources(const tbc_bundle *function); // Into tbc_report_source.

#endif
