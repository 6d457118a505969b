#include "compiler/reflect/inputs.h"

#include "compiler/reflect/types.h"
#include "format/reflection.h"

static bool is_absent(const tbc_member *member)
{
    const tbc_attribute *condition = tbc_member_attribute(member, "function_constant");
    return condition && condition->has_value && !condition->value;
}

static bool is_resource(const tbc_type *type)
{
    return type->kind == TBC_TYPE_POINTER || type->kind == TBC_TYPE_TEXTURE || type->kind == TBC_TYPE_SAMPLER;
}

static tbc_input classify(const tbc_member *member)
{
    tbc_input input = {.role = TBC_INPUT_OTHER, .member = member, .slot_type = member->type, .slot_count = 1};
    for (; input.slot_type->kind == TBC_TYPE_ARRAY; input.slot_type = input.slot_type->element)
        input.slot_count *= input.slot_type->count;
    for (size_t i = 0; i < member->attribute_count && !input.builtin; i++)
        input.builtin = tbc_builtin_named(member->attributes[i]->name);
    if (is_absent(member))
        input.role = TBC_INPUT_ABSENT;
    else if (input.builtin)
        input.role = TBC_INPUT_BUILTIN;
    else if (is_resource(input.slot_type))
        input.role = TBC_INPUT_RESOURCE;
    return input;
}

static void add(tbc_inputs *inputs, const tbc_member *member, size_t parameter, size_t offset)
{
    tbc_input input = classify(member);
    input.parameter = parameter;
    input.offset = offset;
    const tbc_type *type = member->type;
    if (input.role != TBC_INPUT_OTHER || type->kind != TBC_TYPE_STRUCT || tbc_type_is_deferred(type) ||
        tbc_member_attribute(member, "stage_in")) {
        TBC_PUSH(*inputs, input);
        return;
    }
    for (size_t i = 0; i < type->member_count; i++)
        add(inputs, type->members[i], parameter, offset + type->members[i]->offset);
}

tbc_inputs tbc_list_inputs(const tbc_reflection *reflection)
{
    tbc_inputs inputs = {0};
    for (size_t i = 0; i < reflection->parameter_count; i++)
        add(&inputs, reflection->parameters[i], i, 0);
    return inputs;
}
