// Checking a dispatch's sizes and recording it.
#include "base/numbers.h"
#include "format/log_abi.h"
#include "runtime/bindings.h"
#include "runtime/variants.h"

static bool check_group_size(const tbc_compute_pipeline *pipeline, tbc_size size, tbc_error **err)
{
    const char *name = pipeline->function->object.label;
    size_t most = pipeline->max_threads;
    if (!size.width || !size.height || !size.depth)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "kernel '%s': the threadgroup size is %zux%zux%zu, but needs at least 1 on each axis", name,
                        size.width, size.height, size.depth);
    return (size.width <= most && size.height <= most && size.depth <= most &&
            size.width * size.height * size.depth <= most) ||
           tbc_fail(
               err, TBC_ERROR_LIMIT,
               "kernel '%s': a threadgroup of %zux%zux%zu has %.0f threads, but the limit is %zu; use more, smaller "
               "threadgroups",
               name, size.width, size.height, size.depth, (double)size.width * (double)size.height * (double)size.depth,
               most);
}

static bool set_grid(tbc_dispatch *dispatch, const tbc_launch *launch, tbc_error **err)
{
    const size_t counts[] = {launch->size.width, launch->size.height, launch->size.depth};
    const size_t group[] = {launch->group_size.width, launch->group_size.height, launch->group_size.depth};
    tbc_kernel_block *block = dispatch->block;
    block->indirect = launch->indirect;
    double all_threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        size_t scale = launch->kind == TBC_LAUNCH_THREADS ? 1 : group[axis];
        if (counts[axis] > UINT32_MAX / scale)
            return tbc_fail(
                err, TBC_ERROR_LIMIT,
                "kernel '%s': the grid has %.0f threads in %c, but the limit is %u; spread it over another axis",
                dispatch->pipeline->function->object.label, (double)counts[axis] * (double)scale, "xyz"[axis],
                UINT32_MAX);
        block->grid[axis] = (uint32_t)(counts[axis] * scale);
        block->group_size[axis] = (uint32_t)group[axis];
        block->groups[axis] = (uint32_t)tbc_divide_up(block->grid[axis], group[axis]);
        all_threads *= block->grid[axis];
    }
    return all_threads < (double)INT64_MAX ||
           tbc_fail(err, TBC_ERROR_LIMIT, "kernel '%s': the grid has %g threads, but the limit is 2^63",
                    dispatch->pipeline->function->object.label, all_threads);
}

static bool open_log(tbc_command_buffer *commands, tbc_error **err)
{
    const tbc_buffer_desc desc = {.length = sizeof(tbc_log_buffer), .storage = TBC_STORAGE_SHARED, .label = "os_log"};
    if (!commands->log)
        commands->log = tbc_buffer_create(commands->device, &desc, err);
    return commands->log;
}

static bool bind(const tbc_slot_table *bindings, tbc_command_buffer *commands, tbc_dispatch *dispatch,
                 tbc_variant *variant, tbc_error **err)
{
    if (tbc_slot_table_apply(bindings, commands, dispatch, variant, err))
        return true;
    if (commands->device->backend->binding_refused && tbc_error_get_code(*err) == TBC_ERROR_INVALID_ARGUMENT)
        commands->device->backend->binding_refused(dispatch, *err);
    return false;
}

tbc_command *tbc_encoder_dispatch(tbc_encoder *encoder, tbc_compute_pipeline *pipeline, const tbc_slot_table *bindings,
                                  const tbc_launch *launch)
{
    tbc_command_buffer *commands = encoder->commands;
    bool empty =
        launch->kind != TBC_LAUNCH_INDIRECT && (!launch->size.width || !launch->size.height || !launch->size.depth);
    if (empty)
        return NULL;
    tbc_dispatch dispatch = {.pipeline = pipeline, .cancellable = commands->timeout > 0};
    dispatch.block = tbc_commands_allocate(commands, tbc_dispatch_block_size(&dispatch));
    tbc_variant variant = tbc_variant_generic(commands->device);
    tbc_error *error = NULL;
    bool ok = dispatch.block && check_group_size(pipeline, launch->group_size, &error) &&
              set_grid(&dispatch, launch, &error) && (!pipeline->function->traits.logs || open_log(commands, &error)) &&
              bind(bindings, commands, &dispatch, &variant, &error) &&
              commands->device->backend->prepare(&dispatch, &variant, &error);
    tbc_commands_keep_error(commands, error);
    tbc_command *command = ok ? tbc_encoder_add(encoder, TBC_COMMAND_DISPATCH, pipeline->object.label) : NULL;
    if (command)
        command->dispatch = dispatch;
    return command;
}
