#include "parallel/steps.h"

void tbc_scan_step(tbc_call *call, tbc_scan_kind kind, tbc_count count, tbc_extent input, tbc_extent output,
                   tbc_extent total)
{
    tbc_scan_parameters parameters = {
        .aligned = (tbc_extent_address(input) | tbc_extent_address(output)) % 16 == 0,
        .inclusive = kind.inclusive,
        .flip = kind.flip,
    };
    const tbc_kernel_choice kernel =
        tbc_scan_kernel(call->on_gpu, kind.options | (output.buffer ? TBC_OPTION_OUTPUT : 0), count.most);
    tbc_call_run(call,
                 (tbc_pass){
                     .kernel = kernel,
                     TBC_PARAMETERS(parameters),
                     .count = &count,
                     .chain = &parameters.chain,
                     .tile_size = tbc_kernel_tile(&kernel) * (call->on_gpu ? 4 : 1),
                     .arrays = {input, output, total},
                     .threadgroup_lengths = {tbc_kernel_threads(&kernel) * kernel.tunings.width * 4 * sizeof(uint32_t)},
                 });
}

static tbc_scan_kind kind_of(const tbc_scan_desc *desc)
{
    const bool is_float = desc->type == TBC_SCALAR_FLOAT;
    const uint32_t sign = 1U << 31, reversal = is_float ? sign : UINT32_MAX;
    return (tbc_scan_kind){
        .options = (is_float ? TBC_OPTION_FLOAT : 0) | (desc->operation == TBC_OPERATOR_SUM ? 0 : TBC_OPTION_MIN),
        .flip = (desc->type == TBC_SCALAR_INT ? sign : 0) ^ (desc->operation == TBC_OPERATOR_MAX ? reversal : 0),
        .inclusive = desc->inclusive,
    };
}

void tbc_scan_sized(tbc_command_buffer *commands, const tbc_scan_desc *given, size_t given_size)
{
    tbc_scan_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_scan", &desc, sizeof desc, given, given_size))
        return;
    tbc_call_check_type(&call, desc.type);
    tbc_call_require(&call, (unsigned)desc.operation <= TBC_OPERATOR_MAX, "`operation` is %d, which is no tbc_operator",
                     desc.operation);

    const tbc_count count = tbc_call_count(&call, desc.count, desc.count_from);
    tbc_call_require(&call, desc.output.buffer || desc.total.buffer || !desc.count,
                     "there is nothing to write; give `output`, `total` or both");
    const tbc_extent input = tbc_call_input(&call, "input", desc.input, count.most, sizeof(uint32_t));
    const tbc_extent output = tbc_call_output_over(&call, "output", desc.output, input);
    tbc_scan_step(&call, kind_of(&desc), count, input, output,
                  tbc_call_output(&call, "total", desc.total, 1, sizeof(uint32_t)));
    tbc_call_end(&call);
}
