#include "parallel/steps.h"

// On a GPU, small tiles put more of it to work on few items, and large ones hide the wait for notes.
static tbc_tunings tunings_for(const tbc_call *call, uint32_t count)
{
    if (!call->on_gpu)
        return (tbc_tunings){.simdgroups = 1, .rows = 1024};
    return count <= 1 << 20
               ? (tbc_tunings){.simdgroups = 8, .rows = 4}
               : (tbc_tunings){.simdgroups = 4, .rows = TBC_MOST_SCAN_ROWS, .width = TBC_MOST_SCAN_ROWS / 2};
}

void tbc_scan_step(tbc_call *call, uint32_t options, tbc_count count, tbc_extent input, tbc_extent output,
                   tbc_extent total)
{
    tbc_scan_parameters parameters = {.aligned = (tbc_extent_address(input) | tbc_extent_address(output)) % 16 == 0};
    tbc_tunings tunings = tunings_for(call, count.most);
    tunings.width = output.buffer ? tunings.width : 0;
    tunings.options = options | (output.buffer ? TBC_OPTION_OUTPUT : 0);
    tbc_call_run(
        call, (tbc_pass){
                  .file = TBC_KERNELS_SCAN,
                  .kernel = call->on_gpu ? "scan_in_registers" : "scan_in_cache",
                  .tunings = tunings,
                  TBC_PARAMETERS(parameters),
                  .count = &count,
                  .chain = &parameters.chain,
                  .tile_size = tunings.simdgroups * tunings.rows * TBC_SIMD_WIDTH * (call->on_gpu ? 4 : 1),
                  .arrays = {input, output, total},
                  .threadgroup_lengths = {tunings.simdgroups * tunings.width * TBC_SIMD_WIDTH * 4 * sizeof(uint32_t)},
              });
}

void tbc_scan_sized(tbc_command_buffer *commands, const tbc_scan_desc *given, size_t given_size)
{
    tbc_scan_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_scan", &desc, sizeof desc, given, given_size))
        return;
    uint32_t options = tbc_call_type_options(&call, desc.type);
    tbc_call_require(&call, (unsigned)desc.operation <= TBC_OPERATOR_MAX, "`operation` is %d, which is no tbc_operator",
                     desc.operation);
    if (desc.operation == TBC_OPERATOR_SUM)
        options &= ~TBC_OPTION_SIGNED; // The bits are the same, so the code may be.
    else
        options |= desc.operation == TBC_OPERATOR_MIN ? TBC_OPTION_MIN : TBC_OPTION_MAX;
    options |= desc.inclusive && desc.output.buffer ? TBC_OPTION_INCLUSIVE : 0;

    const tbc_count count = tbc_call_count(&call, desc.count, desc.count_from);
    tbc_call_require(&call, desc.output.buffer || desc.total.buffer || !desc.count,
                     "there is nothing to write; give `output`, `total` or both");
    const tbc_extent input = tbc_call_input(&call, "input", desc.input, count.most, sizeof(uint32_t));
    const tbc_extent output = tbc_call_output_over(&call, "output", desc.output, input);
    tbc_scan_step(&call, options, count, input, output,
                  tbc_call_output(&call, "total", desc.total, 1, sizeof(uint32_t)));
    tbc_call_end(&call);
}
