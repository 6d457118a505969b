#include <fcntl.h>

#include "base/file.h"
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

    // The linker reads and writes files in memory, so no folder need be writable.
    tbc_error *error = NULL;
    int output = tbc_file_in_memory("kernel", "", 0, &error);
    if (output < 0 || fcntl(output, F_SETFD, 0) != 0)
        tbc_give_up(TBC_ERROR_COMPILER, "cannot prepare to link: %s", tbc_error_message(error));
    const char *arguments[] = {"ld",
                               "-shared",
                               "--no-undefined",
                               "-znoexecstack",
                               "-znoseparate-code",
                               "-znorelro",
                               tbc_format("--output=/proc/self/fd/%d", output),
                               "/proc/self/fd/0",
                               NULL};
    tbc_spawn linker = {.arguments = arguments,
                        .input = LLVMGetBufferStart(object),
                        .input_size = LLVMGetBufferSize(object),
                        .timeout = LINK_SECONDS,
                        .tied = true};
    if (!tbc_spawn_run(&linker, &error))
        tbc_give_up(TBC_ERROR_COMPILER, "%s; install it with: sudo apt install binutils", tbc_error_message(error));
    if (linker.status || !tbc_file_read_descriptor(output, "the linker's output", SIZE_MAX, shared_object, &error))
        tbc_give_up(TBC_ERROR_COMPILER, "the linker failed: %s%s", tbc_text_string(&linker.messages),
                    tbc_error_message(error));
}
