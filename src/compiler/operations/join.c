#include "compiler/lower/lower.h"
#include "compiler/operations/built_function.h"
#include "compiler/operations/operations.h"
#include "compiler/support/report.h"

void tbc_operate_join(const tbc_bundle *request)
{
    static tbc_bundle both, kernel, stage;
    const tbc_part *part = tbc_required_part(request, "functions");
    if (!tbc_bundle_decode(&both, part->bytes, part->size, "the functions", NULL))
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler has malformed functions");
    LLVMContextSetDiscardValueNames(LLVMGetGlobalContext(), true);
    tbc_reflection *reflection = tbc_open_function(&kernel, tbc_required_part(&both, "kernel"));
    LLVMModuleRef module = tbc_load_module(&kernel, "callable");
    const tbc_reflection *inner = tbc_open_function(&stage, tbc_required_part(&both, "stage"));
    tbc_join_stage(module, reflection, tbc_load_module(&stage, "callable"), inner, request->json);
    tbc_reply_function(module, reflection);
}
