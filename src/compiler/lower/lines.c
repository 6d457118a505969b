// Cuts debug info down to the user's lines. The library's functions lose theirs, so that once inlined they take the
// line of the call.
#include <llvm-c/DebugInfo.h>

#include "compiler/lower/passes.h"

void tbc_keep_user_lines(LLVMModuleRef module)
{
    tbc_run_passes(module, "strip-nonlinetable-debuginfo", NULL);
    tbc_values functions = tbc_definitions(module);
    TBC_EACH (function, functions) {
        if (!LLVMGetSubprogram(*function) || !tbc_is_library_function(*function))
            continue;
        LLVMGlobalEraseMetadata(*function, tbc_metadata_kind("dbg"));
        TBC_EACH_BLOCK (block, *function)
            TBC_EACH_INSTRUCTION (instruction, block)
                LLVMInstructionSetDebugLoc(instruction, NULL);
    }
}
