#include "cpu/execute.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cpu/blit.h"
#include "cpu/module.h"
#include "format/reflection.h"

enum { NEARBY_BYTES = 1 << 30 };

typedef struct execution {
    tbc_batch *batch;
    const tbc_supervisor *supervisor;
    double deadline;
    tbc_kernel_context context;
} execution;

// Names the bound buffer that lies closest to a faulting address, if any is near enough to be the one that was meant.
static void describe_address(const tbc_dispatch *dispatch, uint64_t address, tbc_text *out)
{
    const tbc_reflection *reflection = dispatch->pipeline->function->reflection;
    const tbc_argument *nearest = NULL;
    const uint64_t *nearest_words = NULL;
    uint64_t least = NEARBY_BYTES;
    for (size_t i = 0; i < reflection->argument_count; i++) {
        const uint64_t *words = &dispatch->block->words[tbc_argument_word(reflection, i)];
        if (reflection->arguments[i]->kind != TBC_ARGUMENT_BUFFER || !words[0])
            continue;
        uint64_t end = words[0] + words[1];
        uint64_t distance = address < words[0] ? words[0] - address : address > end ? address - end : 0;
        if (distance < least) {
            least = distance;
            nearest = reflection->arguments[i];
            nearest_words = words;
        }
    }
    tbc_text_format(out, ": it touched address %#" PRIx64, address);
    if (nearest)
        tbc_text_format(out, ", nearest to argument '%s' (offset %" PRId64 " of %" PRIu64 " bytes)", nearest->name,
                        (int64_t)(address - nearest_words[0]), nearest_words[1]);
}

static bool fail_dispatch(const execution *run, const tbc_dispatch *dispatch, const tbc_fault *fault, tbc_error **err)
{
    if (*run->batch->cancelled) // The queue reports that.
        return false;
    tbc_text message = {0};
    tbc_text_format(&message, "kernel '%s' ", dispatch->pipeline->function->object.label);
    if (fault->code == TBC_ERROR_TIMEOUT)
        tbc_text_format(&message, "timed out after %g s and was stopped", run->batch->timeout);
    else
        tbc_text_add(&message, fault->code == TBC_ERROR_STACK_OVERFLOW ? "overflowed its stack" : "faulted");
    tbc_module_locate(dispatch->code->state, fault->instruction, &message);
    if (fault->code == TBC_ERROR_STACK_OVERFLOW)
        tbc_text_format(&message,
                        ": a threadgroup's private memory must fit in %d MiB; use smaller arrays or threadgroups",
                        TBC_WORKER_STACK >> 20);
    else if (fault->code == TBC_ERROR_DEVICE)
        tbc_text_format(&message, ": it reached a trap (signal %d)", fault->signal);
    else if (fault->has_address)
        describe_address(dispatch, fault->address, &message);
    else if (fault->code == TBC_ERROR_PAGE_FAULT)
        tbc_text_add(&message, ": it used a misaligned or wild address");
    tbc_fail(err, fault->code, "%s", tbc_text_string(&message));
    tbc_text_free(&message);
    return false;
}

static bool read_indirect(const tbc_dispatch *dispatch, tbc_error **err)
{
    tbc_kernel_block *block = dispatch->block;
    memcpy(block->groups, tbc_pointer(block->indirect), sizeof block->groups);
    double threads = 1;
    bool fits = true;
    for (int axis = 0; axis < 3; axis++) {
        fits &= !__builtin_mul_overflow(block->groups[axis], block->group_size[axis], &block->grid[axis]);
        threads *= (double)block->groups[axis] * block->group_size[axis];
    }
    return threads == 0 || (fits && threads < (double)INT64_MAX) ||
           tbc_fail(err, TBC_ERROR_LIMIT,
                    "kernel '%s': its indirect counts, %ux%ux%u, make a grid past the limit of %u threads on an axis",
                    dispatch->pipeline->function->object.label, block->groups[0], block->groups[1], block->groups[2],
                    UINT32_MAX);
}

static void run_groups(const void *argument, uint64_t first, uint64_t end, void *threadgroup_memory)
{
    const tbc_dispatch *dispatch = argument;
    ((const tbc_module *)dispatch->code->state)->entry(dispatch->block, first, end, threadgroup_memory);
}

static bool run_dispatch(execution *run, tbc_command *command, tbc_error **err)
{
    tbc_dispatch *dispatch = &command->dispatch;
    tbc_kernel_block *block = dispatch->block;
    tbc_module *module = dispatch->code->state;
    if (block->indirect && !read_indirect(dispatch, err))
        return false;
    block->context = (uintptr_t)&run->context;
    tbc_dispatch_place_bytes(dispatch, (uintptr_t)run->batch->bytes);
    double group_threads = block->group_size[0] * block->group_size[1] * block->group_size[2];
    tbc_job job = {
        .run = run_groups,
        .argument = dispatch,
        .count = (uint64_t)block->groups[0] * block->groups[1] * block->groups[2],
        .item_cost = atomic_load_explicit(&module->thread_cost, memory_order_relaxed) * group_threads,
        .deadline = run->deadline,
        .guard = {.code_start = module->base, .code_end = module->end, .cancelled = run->batch->cancelled},
    };
    if (!job.count)
        return true;
    if (!(run->supervisor ? run->supervisor->run(run->supervisor->state, command, &job) : tbc_pool_run(&job)))
        return fail_dispatch(run, dispatch, &job.guard.fault, err);
    atomic_store_explicit(&module->thread_cost, (float)(job.item_cost / group_threads), memory_order_relaxed);
    return true;
}

static bool run_blit(const execution *run, const tbc_command *command, tbc_error **err)
{
    tbc_job job = tbc_blit_job(command);
    job.deadline = run->deadline;
    job.guard.cancelled = run->batch->cancelled;
    if (tbc_pool_run(&job))
        return true;
    if (job.guard.fault.code == TBC_ERROR_TIMEOUT)
        return tbc_fail(err, TBC_ERROR_TIMEOUT, "blit '%s' timed out after %g s", command->timing.name,
                        run->batch->timeout);
    return tbc_fail(err, TBC_ERROR_PAGE_FAULT,
                    "blit '%s' faulted at address %#" PRIxPTR "; wrapped memory must be there and allow the access",
                    command->timing.name, job.guard.fault.address);
}

bool tbc_cpu_execute(tbc_batch *batch, const tbc_supervisor *supervisor, tbc_error **err)
{
    if (!tbc_guard_enter_thread())
        return tbc_fail_memory(err);
    timer_t timer;
    if (batch->timeout > 0 && !tbc_guard_start_timer(batch->timeout, &timer, err))
        return false;
    batch->start = tbc_now();
    execution run = {.batch = batch,
                     .supervisor = supervisor,
                     .deadline = batch->timeout > 0 ? batch->start + batch->timeout : INFINITY};
    run.context.log = batch->log;
    bool ok = true;
    for (tbc_command *command = batch->commands; ok && command; command = command->next) {
        command->timing.start = batch->timed ? tbc_now() : 0;
        ok = !*batch->cancelled &&
             (command->kind == TBC_COMMAND_DISPATCH ? run_dispatch(&run, command, err) : run_blit(&run, command, err));
        command->timing.end = batch->timed ? tbc_now() : 0;
    }
    batch->end = tbc_now();
    if (batch->timeout > 0)
        timer_delete(timer);
    return ok;
}
