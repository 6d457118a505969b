#include "compiler/instrument/instrument.h"
#include "compiler/lower/lower.h"
#include "compiler/operations/built_function.h"
#include "compiler/operations/operations.h"
#include "compiler/support/ir.h"
#include "compiler/support/report.h"
#include "format/reflection.h"

static void compile(tbc_kernel *kernel, const tbc_bundle *function, const tbc_reflection *reflection, tbc_text *code)
{
    kernel->module = tbc_load_module(function, "flat");
    tbc_finish_kernel(kernel, reflection);
    (tbc_variant_is_cuda(&kernel->variant) ? tbc_ptx_compile : tbc_spmd_compile)(kernel, code);
}

static void compile_checked(tbc_kernel *kernel, const tbc_bundle *function, const tbc_reflection *reflection,
                            tbc_text *code)
{
    kernel->module = tbc_load_module(function, "callable");
    tbc_bundle checked = {.json = tbc_instrument(kernel, reflection)};
    tbc_text object = {0};
    tbc_spmd_compile(kernel, &object);
    tbc_bundle_add(&checked, "code", object.data, object.size);
    code->failed = object.failed || !tbc_bundle_encode(&checked, code, NULL);
}

void tbc_operate_kernel(const tbc_bundle *request)
{
    static tbc_bundle function;
    const tbc_reflection *reflection = tbc_open_function(&function, tbc_required_part(request, "function"));
    tbc_kernel kernel = {0};
    if (!tbc_traits_from_json(json_object_get(function.json, "traits"), &kernel.traits) ||
        !tbc_variant_from_json(json_object_get(request->json, "variant"), &kernel.variant))
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler has a malformed function or variant");
    if (reflection->stage != TBC_STAGE_KERNEL)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "'%s' is not a kernel", reflection->name);
    kernel.name = reflection->name;
    kernel.word_count = tbc_argument_word(reflection, reflection->argument_count);
    kernel.reflection = reflection;
    tbc_text code = {0};
    if (tbc_variant_is_cuda(&kernel.variant) || !kernel.variant.checked)
        compile(&kernel, &function, reflection, &code);
    else
        compile_checked(&kernel, &function, reflection, &code);
    if (code.failed)
        tbc_out_of_memory();
    tbc_bundle_add(tbc_reply(), "code", code.data, code.size);
}
