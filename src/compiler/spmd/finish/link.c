#include "base/spawn.h"
#include "compiler/spmd/finish/finish.h"
#include "compiler/support/report.h"

enum { LINK_SECONDS = 60 };

void tbc_link_shared_object(LLVMModuleRef module, LLVMTargetMachineRef machine, tbc_text *shared_object)
{
    char *message = NULL;
    LLVMMemoryBufferRef object;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object))
        tbc_give_up(TBC_ERROR_COMPILER, "LLVM could not make machine code: %s", message);
    tbc_stage_done(module, "spmd-machine-code");

    // Standard input and output are files in memory, so no folder need be writable.
    static const char *const arguments[] = {
        "ld", "-shared",         "--no-undefined",  "-z", "noexecstack", "-z", "noseparate-code", "-z", "norelro",
        "-o", "/proc/self/fd/1", "/proc/self/fd/0", NULL};
    tbc_spawn linker = {.arguments = arguments,
                        .input = LLVMGetBufferStart(object),
                        .input_size = LLVMGetBufferSize(object),
                        .timeout = LINK_SECONDS};
    tbc_error *error = NULL;
    if (!tbc_spawn_run(&linker, &error))
        tbc_give_up(TBC_ERROR_COMPILER, "%s; install it with: sudo apt install binutils", tbc_error_message(error));
    if (linker.status || !linker.output.size)
        tbc_give_up(TBC_ERROR_COMPILER, "the linker failed: %s", tbc_text_string(&linker.messages));
    tbc_text_append(shared_object, linker.output.data, linker.output.size);
}
