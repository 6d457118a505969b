#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "compiler/support/ir.h"
#include "compiler/support/report.h"

void tbc_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    if (error)
        tbc_give_up(TBC_ERROR_COMPILER, "LLVM refused the passes '%s': %s", passes, LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

static void dump(LLVMModuleRef module, const char *stage, const char *directory)
{
    static unsigned serial;
    static clock_t last;
    fprintf(stderr, "%7.1f ms  %s\n", (double)(clock() - last) * 1000 / CLOCKS_PER_SEC, stage);
    char *message = NULL;
    if (LLVMPrintModuleToFile(module, tbc_format("%s/%02u-%s.ll", directory, serial++, stage), &message))
        fprintf(stderr, "cannot write to TOMBAC_DUMP: %s\n", message);
    last = clock();
}

void tbc_stage_done(LLVMModuleRef module, const char *stage)
{
    const char *directory = getenv("TOMBAC_DUMP");
    if (directory)
        dump(module, stage, directory);
    char *message = NULL;
    if ((directory || getenv("TOMBAC_VERIFY")) && LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        tbc_give_up(TBC_ERROR_COMPILER, "internal error: invalid IR after '%s': %.2000s", stage, message);
    LLVMDisposeMessage(message);
}

LLVMTargetMachineRef tbc_target_machine(const char *triple, const char *cpu, const char *features)
{
    if (strstr(triple, "nvptx")) {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
    } else {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86AsmParser();
    }
    LLVMTargetRef target = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        tbc_give_up(TBC_ERROR_COMPILER, "this LLVM lacks the target %s: %s", triple, message);
    return LLVMCreateTargetMachine(target, triple, cpu, features, LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}
