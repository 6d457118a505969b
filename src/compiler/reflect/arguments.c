#include "compiler/reflect/arguments.h"

#include "compiler/reflect/types.h"
#include "format/reflection.h"

enum { KINDS = TBC_ARGUMENT_THREADGROUP + 1, MOST_SLOTS = 128 };

static const struct {
    const char *attribute;
    int64_t slots;
} kinds[KINDS] = {
    [TBC_ARGUMENT_BUFFER] = {"buffer", 31},
    [TBC_ARGUMENT_TEXTURE] = {"texture", MOST_SLOTS},
    [TBC_ARGUMENT_SAMPLER] = {"sampler", 16},
    [TBC_ARGUMENT_THREADGROUP] = {"threadgroup", 31},
};

typedef struct slot_table {
    const char *owners[KINDS][MOST_SLOTS];
} slot_table;

static tbc_argument_kind kind_of(const tbc_type *type)
{
    if (type->kind == TBC_TYPE_POINTER)
        return type->space == TBC_SPACE_THREADGROUP ? TBC_ARGUMENT_THREADGROUP : TBC_ARGUMENT_BUFFER;
    return type->kind == TBC_TYPE_TEXTURE ? TBC_ARGUMENT_TEXTURE : TBC_ARGUMENT_SAMPLER;
}

static const char *check_resource(const tbc_input *input)
{
    const tbc_member *member = input->member;
    const tbc_type *type = input->slot_type;
    if (type->kind == TBC_TYPE_POINTER && type->space == TBC_SPACE_THREAD)
        return tbc_format("'%s' must point into device, constant or threadgroup memory", member->name);
    for (size_t kind = 0; kind < KINDS; kind++)
        if (kind != kind_of(type) && tbc_member_attribute(member, kinds[kind].attribute))
            return tbc_format("'%s' has type %s, so it takes [[%s(n)]] and not [[%s(n)]]", member->name, type->name,
                              kinds[kind_of(type)].attribute, kinds[kind].attribute);
    return NULL;
}

static const char *check_other(const tbc_input *input, tbc_stage stage)
{
    const tbc_member *member = input->member;
    if (tbc_type_is_deferred(input->slot_type))
        return tbc_format("'%s' has type %s, which Tombac does not support", member->name, input->slot_type->name);
    for (size_t kind = 0; kind < KINDS; kind++)
        if (tbc_member_attribute(member, kinds[kind].attribute))
            return tbc_format("[[%s(n)]] cannot bind '%s', of type %s; a buffer is a pointer or a reference, such as "
                              "'constant %s &%s'",
                              kinds[kind].attribute, member->name, member->type->name, member->type->name,
                              member->name);
    if (stage == TBC_STAGE_KERNEL && tbc_member_attribute(member, "stage_in"))
        return "Tombac does not support [[stage_in]] in a kernel; read the values from a buffer";
    bool conditional = tbc_member_attribute(member, "function_constant");
    if (member->attribute_count == conditional)
        return tbc_format(
            "'%s' is neither a resource nor a built-in; give it an attribute, or make it 'constant %s &%s'",
            member->name, member->type->name, member->name);
    if (stage != TBC_STAGE_KERNEL)
        return NULL;
    return tbc_format("[[%s]] on '%s' is not an input of a kernel", member->attributes[0]->name, member->name);
}

static const char *check(const tbc_input *input, tbc_stage stage)
{
    const tbc_member *member = input->member;
    if (input->role == TBC_INPUT_RESOURCE)
        return check_resource(input);
    if (input->role == TBC_INPUT_OTHER)
        return check_other(input, stage);
    const char *wanted = input->role == TBC_INPUT_BUILTIN ? tbc_builtin_mismatch(input->builtin, member->type) : NULL;
    return wanted ? tbc_format("'%s' has type %s, but [[%s]] needs %s", member->name, member->type->name,
                               input->builtin->name, wanted)
                  : NULL;
}

static tbc_argument *describe(const tbc_input *input)
{
    const tbc_type *type = input->slot_type;
    tbc_argument *argument = TBC_NEW(tbc_argument, 1);
    *argument = (tbc_argument){
        .name = input->member->name,
        .kind = kind_of(type),
        .slot_count = (uint32_t)input->slot_count,
        .type = type->kind == TBC_TYPE_POINTER ? type->element : type,
        .space = type->space,
        .reference = type->reference,
        .access = type->kind == TBC_TYPE_SAMPLER ? TBC_ACCESS_READ : type->access,
        .used = true,
    };
    return argument;
}

static const char *first_owner(const slot_table *table, const tbc_argument *argument, int64_t index)
{
    for (int64_t slot = index; slot < index + argument->slot_count && slot < MOST_SLOTS; slot++)
        if (table->owners[argument->kind][slot])
            return table->owners[argument->kind][slot];
    return NULL;
}

static const char *claim(slot_table *table, tbc_argument *argument, int64_t index, bool may_share)
{
    const char *attribute = kinds[argument->kind].attribute;
    int64_t slots = kinds[argument->kind].slots;
    if (index < 0 || index > slots - argument->slot_count)
        return tbc_format("'%s' needs %s slot %ld, but the slots run from 0 to %ld", argument->name, attribute,
                          index < 0 ? index : index + argument->slot_count - 1, slots - 1);
    const char *owner = first_owner(table, argument, index);
    if (owner && !may_share)
        return tbc_format("'%s' and '%s' share a %s slot at index %ld; give one of them another index", owner,
                          argument->name, attribute, index);
    argument->index = (uint32_t)index;
    for (uint32_t i = 0; i < argument->slot_count; i++)
        table->owners[argument->kind][index + i] = argument->name;
    return NULL;
}

// Slots are claimed in these rounds, so that an argument without an index gets the lowest that no other asks for.
// Undecided arguments wait on function constants, and may share.
typedef enum claim_round { NUMBERED, UNDECIDED, UNNUMBERED, ROUNDS } claim_round;

static const char *place(slot_table *table, const tbc_member *member, tbc_argument *argument, claim_round now)
{
    const tbc_attribute *index = tbc_member_attribute(member, kinds[argument->kind].attribute);
    const tbc_attribute *condition = tbc_member_attribute(member, "function_constant");
    claim_round turn = !index || !index->has_value          ? UNNUMBERED
                       : condition && !condition->has_value ? UNDECIDED
                                                            : NUMBERED;
    if (turn != now)
        return NULL;
    int64_t slot = turn == UNNUMBERED ? 0 : index->value;
    while (turn == UNNUMBERED && first_owner(table, argument, slot))
        slot++;
    return claim(table, argument, slot, turn == UNDECIDED);
}

const char *tbc_assign_arguments(tbc_reflection *reflection, tbc_inputs inputs, size_t *culprit)
{
    tbc_argument **arguments = TBC_NEW(tbc_argument *, inputs.count);
    tbc_inputs resources = {0};
    const char *mistake = NULL;
    TBC_EACH (input, inputs) {
        *culprit = input->parameter;
        mistake = check(input, reflection->stage);
        if (mistake)
            return mistake;
        if (input->role == TBC_INPUT_RESOURCE) {
            arguments[resources.count] = describe(input);
            TBC_PUSH(resources, *input);
        }
    }
    slot_table *table = TBC_NEW(slot_table, 1);
    for (claim_round now = NUMBERED; now < ROUNDS; now++) {
        for (size_t i = 0; i < resources.count && !mistake; i++) {
            *culprit = resources.items[i].parameter;
            mistake = place(table, resources.items[i].member, arguments[i], now);
        }
    }
    reflection->arguments = (const tbc_argument *const *)arguments;
    reflection->argument_count = resources.count;
    return mistake;
}
