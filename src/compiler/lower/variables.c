// Starts the user's small variables at zero. Reading one that was never set gives some value on a GPU, and programs
// get away with it; LLVM would make it NaN, or delete the code around a branch on it. In registers this is free.
#include <llvm-c/DebugInfo.h>

#include "compiler/lower/passes.h"

enum { LARGEST_ZEROED = 64 };

void tbc_zero_variables(LLVMModuleRef module)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    tbc_values functions = tbc_definitions(module);
    TBC_EACH (function, functions) {
        if (!LLVMGetSubprogram(*function))
            continue;
        TBC_EACH_INSTRUCTION (variable, LLVMGetEntryBasicBlock(*function)) {
            LLVMTypeRef type = LLVMIsAAllocaInst(variable) ? LLVMGetAllocatedType(variable) : NULL;
            // Not bytes, such as the kernel's parameters, whose fields would then be cut into bytes too.
            if (type && !tbc_is_byte_array(type) && LLVMABISizeOfType(layout, type) <= LARGEST_ZEROED)
                LLVMSetAlignment(
                    LLVMBuildStore(tbc_before(LLVMGetNextInstruction(variable)), LLVMConstNull(type), variable),
                    LLVMGetAlignment(variable));
        }
    }
}
