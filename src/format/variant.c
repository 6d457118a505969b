#include "format/variant.h"

#include <string.h>

bool tbc_variant_serves(const tbc_variant *offered, const tbc_variant *wanted)
{
    bool carries = offered->carried_count <= wanted->carried_count;
    for (uint32_t i = 0; carries && i < offered->carried_count; i++)
        carries =
            offered->carried[i].word == wanted->carried[i].word && offered->carried[i].size >= wanted->carried[i].size;
    return carries && !offered->state_count && !offered->disjoint && !offered->small_buffers &&
           memcmp(offered->group_size, wanted->group_size, sizeof offered->group_size) == 0 &&
           offered->lane_row == wanted->lane_row && offered->whole_width == wanted->whole_width &&
           offered->max_threads == wanted->max_threads && offered->whole_groups == wanted->whole_groups &&
           offered->whole_rows == wanted->whole_rows && offered->indirect == wanted->indirect &&
           offered->checked == wanted->checked;
}

static json_t *states_to_json(const tbc_variant *variant)
{
    json_t *states = json_array();
    for (uint32_t i = 0; i < variant->state_count; i++)
        json_array_append_new(
            states, json_pack("[II]", (json_int_t)variant->states[i].word, (json_int_t)variant->states[i].value));
    return states;
}

static json_t *carried_to_json(const tbc_variant *variant)
{
    json_t *carried = json_array();
    for (uint32_t i = 0; i < variant->carried_count; i++)
        json_array_append_new(carried, json_pack("[ii]", variant->carried[i].word, variant->carried[i].size));
    return carried;
}

json_t *tbc_variant_to_json(const tbc_variant *variant)
{
    const uint16_t *size = variant->group_size;
    return json_pack("{ss s[iii] si si sb sb sb sb sb sb sb sb so so}", "target", variant->target, "group_size",
                     size[0], size[1], size[2], "lane_row", variant->lane_row, "max_threads", variant->max_threads,
                     "whole_width", variant->whole_width, "small_buffers", variant->small_buffers, "whole_groups",
                     variant->whole_groups, "whole_rows", variant->whole_rows, "indirect", variant->indirect,
                     "cancellable", variant->cancellable, "checked", variant->checked, "disjoint", variant->disjoint,
                     "states", states_to_json(variant), "carried", carried_to_json(variant));
}

static uint32_t number(const json_t *json)
{
    return (uint32_t)json_integer_value(json);
}

static bool flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool tbc_variant_from_json(const json_t *json, tbc_variant *variant)
{
    const json_t *target = json_object_get(json, "target"), *states = json_object_get(json, "states");
    const json_t *carried = json_object_get(json, "carried");
    if (!json_is_string(target) || json_string_length(target) >= sizeof variant->target ||
        json_array_size(states) > TBC_MAX_VARIANT_STATES || json_array_size(carried) > TBC_MAX_VARIANT_CARRIED)
        return false;
    *variant = (tbc_variant){
        .lane_row = (uint8_t)number(json_object_get(json, "lane_row")),
        .whole_width = flag(json, "whole_width"),
        .small_buffers = flag(json, "small_buffers"),
        .max_threads = (uint16_t)number(json_object_get(json, "max_threads")),
        .whole_groups = flag(json, "whole_groups"),
        .whole_rows = flag(json, "whole_rows"),
        .indirect = flag(json, "indirect"),
        .cancellable = flag(json, "cancellable"),
        .checked = flag(json, "checked"),
        .disjoint = flag(json, "disjoint"),
        .state_count = (uint32_t)json_array_size(states),
        .carried_count = (uint32_t)json_array_size(carried),
    };
    memcpy(variant->target, json_string_value(target), json_string_length(target));
    for (size_t axis = 0; axis < 3; axis++)
        variant->group_size[axis] = (uint16_t)number(json_array_get(json_object_get(json, "group_size"), axis));
    for (size_t i = 0; i < variant->state_count; i++) {
        variant->states[i].word = number(json_array_get(json_array_get(states, i), 0));
        variant->states[i].value = number(json_array_get(json_array_get(states, i), 1));
    }
    for (size_t i = 0; i < variant->carried_count; i++) {
        variant->carried[i].word = (uint16_t)number(json_array_get(json_array_get(carried, i), 0));
        variant->carried[i].size = (uint16_t)number(json_array_get(json_array_get(carried, i), 1));
    }
    return true;
}

json_t *tbc_traits_to_json(const tbc_kernel_traits *traits)
{
    return json_pack("{sb sb sb sb sb sb sb}", "stores", traits->stores, "discards", traits->discards, "derives",
                     traits->derives, "sees_lanes", traits->sees_lanes, "sees_groups", traits->sees_groups,
                     "has_barriers", traits->has_barriers, "logs", traits->logs);
}

bool tbc_traits_from_json(const json_t *json, tbc_kernel_traits *traits)
{
    *traits = (tbc_kernel_traits){
        .sees_lanes = flag(json, "sees_lanes"),
        .sees_groups = flag(json, "sees_groups"),
        .has_barriers = flag(json, "has_barriers"),
        .logs = flag(json, "logs"),
        .stores = flag(json, "stores"),
        .discards = flag(json, "discards"),
        .derives = flag(json, "derives"),
    };
    return json_is_object(json);
}
