// From a tbc_kernel to PTX text.
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/ptx/ptx.h"
#include "compiler/support/report.h"

static unsigned generation_of(const tbc_variant *variant)
{
    char *end = NULL;
    unsigned long generation = strncmp(variant->target, "sm_", 3) ? 0 : strtoul(variant->target + 3, &end, 10);
    if (generation < 75 || *end)
        tbc_give_up(TBC_ERROR_UNSUPPORTED, "cannot compile for '%s'; CUDA targets are sm_75 and later",
                    variant->target);
    return (unsigned)generation;
}

// The newest that PTX 7.8 knows and the device can run. The driver translates it for later ones.
static const char *processor_for(unsigned generation)
{
    return generation >= 90 ? "sm_90" : generation >= 86 ? "sm_86" : generation >= 80 ? "sm_80" : "sm_75";
}

static tbc_ptx survey(const tbc_kernel *kernel)
{
    const uint16_t *size = kernel->variant.group_size;
    tbc_ptx ptx = {
        .kernel = kernel,
        .variant = &kernel->variant,
        .module = kernel->module,
        .function = kernel->function,
        .generation = generation_of(&kernel->variant),
        .group_threads = (unsigned)size[0] * size[1] * size[2],
        .loops = tbc_cuda_variant_loops(&kernel->variant),
    };
    tbc_values instructions = tbc_instructions(kernel->function);
    TBC_EACH (instruction, instructions) {
        ptx.has_barriers |= tbc_ptx_is_barrier(*instruction);
        ptx.crosses_lanes |= tbc_ptx_is_collective(*instruction) && !tbc_ptx_is_barrier(*instruction);
        ptx.renumbered |= tbc_ptx_is_matrix_call(*instruction);
    }
    return ptx;
}

// Lanes that are not threads return at once, so everything after this treats them as any other inactive lane.
static void dismiss_spare_lanes(const tbc_ptx *ptx)
{
    if (ptx->variant->whole_groups && ptx->group_threads && ptx->group_threads % TBC_SIMD_WIDTH == 0)
        return;
    LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(ptx->function);
    LLVMBasicBlockRef head = LLVMInsertBasicBlock(body, ""), leave = LLVMAppendBasicBlock(ptx->function, "");
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, head);
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (instruction, instructions)
        if (LLVMIsAAllocaInst(*instruction) && LLVMGetInstructionParent(*instruction) == body) {
            LLVMInstructionRemoveFromParent(*instruction);
            LLVMInsertIntoBuilder(builder, *instruction);
        }
    LLVMBuildCondBr(builder, tbc_build_call(builder, TBC_PTX_THREAD_EXISTS, LLVMInt1Type(), NULL, 0), body, leave);
    LLVMPositionBuilderAtEnd(builder, leave);
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
}

static tbc_variance variance(LLVMValueRef instruction, const void *kernel)
{
    return tbc_ptx_is_matrix_call(instruction) ? TBC_ALWAYS_VARYING : tbc_lane_variance(instruction, kernel);
}

static void refuse_unknown_calls(const tbc_ptx *ptx)
{
    tbc_values instructions = tbc_instructions(ptx->function);
    TBC_EACH (call, instructions)
        if (*tbc_callee_name(*call) && !tbc_calls_prefix(*call, "llvm.") && !tbc_ptx_is_matrix_call(*call))
            tbc_refuse(*call, "the CUDA device has no %s", tbc_callee_name(*call));
}

static void check_threadgroup_memory(const tbc_ptx *ptx)
{
    unsigned long long bytes = 0;
    TBC_EACH_GLOBAL (global, ptx->module)
        if (tbc_space_of(global) == TBC_IR_THREADGROUP)
            bytes += LLVMABISizeOfType(LLVMGetModuleDataLayout(ptx->module), LLVMGlobalGetValueType(global));
    if (bytes > TBC_MAX_THREADGROUP_BYTES)
        tbc_refuse(ptx->function, "threadgroup variables take %llu bytes, but the limit is %d", bytes,
                   TBC_MAX_THREADGROUP_BYTES);
}

// When the assembler of CUDA 13.0 unrolls a loop whose bound is an integer negation, it drops the sign. LLVM makes
// negations up to its last step, so they are disguised in its text.
static void append_line(tbc_text *out, const char *line, size_t size)
{
    char bits[3], result[32], operand[32];
    if (strncmp(line, "\tneg.s", strlen("\tneg.s")) == 0 &&
        sscanf(tbc_copy(line, size), " neg.s%2[0-9] %31[^,], %31[^;]", bits, result, operand) == 3)
        tbc_text_format(out, "\tadd.s%s \t%s, %s, -1;\n\tnot.b%s \t%s, %s;\n", bits, result, operand, bits, result,
                        result);
    else
        tbc_text_append(out, line, size);
}

static void emit(const tbc_ptx *ptx, LLVMTargetMachineRef machine, tbc_text *out)
{
    char *message = NULL;
    LLVMMemoryBufferRef text = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, ptx->module, LLVMAssemblyFile, &message, &text))
        tbc_give_up(TBC_ERROR_COMPILER, "cannot make PTX for '%s': %s", ptx->kernel->name, message);
    for (const char *line = tbc_copy(LLVMGetBufferStart(text), LLVMGetBufferSize(text)), *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end == '\n';
        append_line(out, line, (size_t)(end - line));
    }
}

void tbc_ptx_compile(tbc_kernel *kernel, tbc_text *out)
{
    tbc_ptx ptx = survey(kernel);
    LLVMTargetMachineRef machine = tbc_target_machine("nvptx64-nvidia-cuda", processor_for(ptx.generation), "+ptx78");
    LLVMSetModuleDataLayout(ptx.module, LLVMCreateTargetDataLayout(machine));

    check_threadgroup_memory(&ptx);
    tbc_ptx_mark_read_only(&ptx);
    dismiss_spare_lanes(&ptx);
    tbc_flow_normalise(ptx.function);
    tbc_ptx_isolate_collectives(&ptx);
    const tbc_flow *flow = tbc_flow_analyse(ptx.function);
    TBC_EACH (block, flow->blocks)
        ptx.thread_loops |= tbc_is_loop_header(*block);
    const tbc_divergence *divergence = tbc_divergence_analyse(flow, variance, kernel);
    tbc_ptx_carry_arguments(&ptx, divergence);
    tbc_ptx_run_in_lockstep(&ptx, divergence);
    tbc_stage_done(ptx.module, "lockstep");

    tbc_ptx_build_entry(&ptx);
    tbc_ptx_select_instructions(&ptx);
    refuse_unknown_calls(&ptx);
    // With line tables NVPTX asks for a debug build, which the driver would not optimise.
    LLVMStripModuleDebugInfo(ptx.module);
    tbc_stage_done(ptx.module, "entry");

    tbc_run_passes(ptx.module, "function(sroa,infer-address-spaces),default<O3>", machine);
    tbc_ptx_lower_matrices(&ptx);
    tbc_map tested = tbc_ptx_widen_loads(&ptx);
    tbc_ptx_guard_wide_accesses(&ptx, machine, &tested);
    tbc_ptx_speed_up_conversions(&ptx);
    tbc_ptx_watch_deadline(&ptx);
    tbc_stage_done(ptx.module, "optimised");
    emit(&ptx, machine, out);
}
