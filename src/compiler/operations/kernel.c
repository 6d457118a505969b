#include "compiler/lower/lower.h"
#include "compiler/operations/built_function.h"
#include "compiler/operations/operations.h"
#include "compiler/support/ir.h"
#include "compiler/support/report.h"
#include "format/reflection.h"

#pragma weak tbc_spmd_compile

void tbc_operate_kernel(const tbc_bundle *request)
{
    static tbc_bundle function;
    const tbc_part *part = tbc_required_part(request, "function");
    tbc_kernel kernel = {0};
    const tbc_reflection *reflection = NULL;
    if (tbc_bundle_decode(&function, part->bytes, part->size, "the function", NULL))
        reflection = tbc_reflection_from_json(json_object_get(function.json, "reflection"), &function.arena);
    if (!reflection || !tbc_traits_from_json(json_object_get(function.json, "traits"), &kernel.traits) ||
        !tbc_variant_from_json(json_object_get(request->json, "variant"), &kernel.variant))
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler has a malformed function or variant");
    if (reflection->stage != TBC_STAGE_KERNEL)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "'%s' is not a kernel", reflection->name);
    tbc_load_sources(&function);
    kernel.name = reflection->name;
    kernel.word_count = tbc_argument_word(reflection, reflection->argument_count);
    kernel.module = tbc_load_module(&function, "flat");
    tbc_finish_kernel(&kernel, reflection);

    tbc_text code = {0};
    (tbc_variant_is_cuda(&kernel.variant) ? tbc_ptx_compile : tbc_spmd_compile)(&kernel, &code);
    if (code.failed)
        tbc_give_up(TBC_ERROR_OUT_OF_MEMORY, "the compiler ran out of memory");
    tbc_bundle_add(tbc_reply(), "code", code.data, code.size);
}
