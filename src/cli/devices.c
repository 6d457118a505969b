// tombac devices
#include <stdio.h>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/terminal.h"

static json_t *to_json(const tbc_device_info *info, bool is_default)
{
    return json_pack("{ss ss so ss sb sb si si si sI sI sI}", "id", info->id, "kind", info->is_gpu ? "cuda" : "cpu",
                     "name", cli_json_string(info->name), "target", info->target, "default", is_default,
                     "unified_memory", info->unified_memory, "cores", info->cores, "simd_width", info->simd_width,
                     "max_threads_per_threadgroup", info->max_threads_per_threadgroup, "max_threadgroup_memory_length",
                     (json_int_t)info->max_threadgroup_memory_length, "max_buffer_length",
                     (json_int_t)info->max_buffer_length, "memory_size", (json_int_t)info->memory_size);
}

static void print(const tbc_device_info *info, bool is_default)
{
    printf("%-7s %s; %s, %u %s%s, %.1f GiB%s\n", info->id, info->name, info->target, info->cores,
           info->is_gpu ? "multiprocessor" : "thread", info->cores == 1 ? "" : "s",
           (double)info->memory_size / (1 << 30), is_default ? " (default)" : "");
}

// One device that cannot be opened does not hide the others.
static tbc_device *open_or_warn(const char *id)
{
    tbc_error *error = NULL;
    tbc_device *device = tbc_device_open(id, &error);
    if (!device)
        cli_say(TBC_SEVERITY_WARNING, "%s", tbc_error_message(error));
    tbc_error_release(error);
    return device;
}

static bool run(cli_command *command, tbc_error **err)
{
    if (command->words.count)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'devices' takes no '%s'", command->words.items[0]);
    tbc_device *usual = open_or_warn(NULL);
    json_t *devices = json_array();
    for (size_t i = 0; i < tbc_device_count(); i++) {
        tbc_device *device = open_or_warn(tbc_device_id(i));
        if (device && command->report)
            json_array_append_new(devices, to_json(tbc_device_get_info(device), device == usual));
        else if (device)
            print(tbc_device_get_info(device), device == usual);
        tbc_device_release(device);
    }
    json_object_set_new(command->report, "devices", devices);
    tbc_device_release(usual);
    return true;
}

const cli_verb cli_devices_verb = {.name = "devices", .usage = "[--json]", .summary = "List the devices.", .run = run};
