#include "runtime/bindings.h"

#include "base/numbers.h"
#include "format/reflection.h"
#include "runtime/devices.h"
#include "runtime/object.h"
#include "runtime/resource.h"

enum { CONSTANT_ALIGNMENT = 4 };

// One slot of one argument.
typedef struct slot {
    const tbc_slot_table *bindings;
    tbc_command_buffer *commands;
    tbc_dispatch *dispatch;
    tbc_variant *variant;
    const tbc_argument *argument;
    uint32_t index, word;
    tbc_error **err;
} slot;

static const struct {
    const char *name;
    uint32_t slots;
} kinds[] = {
    [TBC_ARGUMENT_BUFFER] = {"buffer", TBC_ALL_BUFFER_SLOTS},
    [TBC_ARGUMENT_TEXTURE] = {"texture", TBC_TEXTURE_SLOTS},
    [TBC_ARGUMENT_SAMPLER] = {"sampler", TBC_SAMPLER_SLOTS},
    [TBC_ARGUMENT_THREADGROUP] = {"threadgroup", TBC_THREADGROUP_SLOTS},
};

TBC_PRINTF(2) static bool fail(const slot *at, const char *format, ...)
{
    tbc_text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&reason, format, arguments);
    va_end(arguments);
    tbc_fail(at->err, TBC_ERROR_INVALID_ARGUMENT, "%s '%s': argument '%s' [[%s(%u)]] %s",
             at->dispatch->pipeline->function->is_joined ? "function" : "kernel",
             at->dispatch->pipeline->function->object.label, at->argument->name, kinds[at->argument->kind].name,
             at->index, tbc_text_string(&reason));
    tbc_text_free(&reason);
    return false;
}

// An array of resources may have gaps, which the kernel must not touch.
static bool check_unbound(const slot *at, const char *setter)
{
    return !at->argument->used || at->argument->slot_count > 1 || fail(at, "is not bound; call %s first", setter);
}

static void add_state(const slot *at, uint32_t value)
{
    tbc_variant *variant = at->variant;
    if (!at->argument->used || variant->state_count == TBC_MAX_VARIANT_STATES)
        return;
    variant->states[variant->state_count].word = at->word;
    variant->states[variant->state_count++].value = value;
}

static bool check_buffer(const slot *at, const tbc_buffer_binding *binding)
{
    const tbc_type *type = at->argument->type;
    size_t length = binding->length - binding->offset;
    if (length < type->size && (length || at->argument->reference))
        return fail(at, "is bound to %zu bytes, but one %s takes %zu", length, type->name, type->size);
    if (type->alignment > 1 && (binding->base + binding->offset) & (type->alignment - 1))
        return fail(at, "is bound at offset %zu%s, but %s must lie at a multiple of %zu", binding->offset,
                    binding->base % type->alignment ? " of misaligned memory" : "", type->name, type->alignment);
    return true;
}

// Hands a new object over to the command buffer.
static void *stand_in(const slot *at, void *object)
{
    bool held = tbc_commands_hold(at->commands, object);
    tbc_release(object);
    return held ? object : NULL;
}

// Metal lets constants of any type start at a multiple of 4, but our code counts on the type's own alignment. So the
// kernel gets a copy, made just before it runs.
static bool realign_constants(const slot *at, tbc_buffer_binding *binding)
{
    const tbc_argument *argument = at->argument;
    size_t address = binding->base + binding->offset, length = binding->length - binding->offset;
    if (!(address & (argument->type->alignment - 1)) || address % CONSTANT_ALIGNMENT ||
        argument->space != TBC_SPACE_CONSTANT || !argument->used || !argument->type->alignment || !binding->buffer ||
        !length)
        return true;
    tbc_buffer_desc desc = {argument->reference ? TBC_MIN(length, argument->type->size) : length, TBC_STORAGE_PRIVATE,
                            .label = argument->name};
    tbc_buffer *copy = stand_in(at, tbc_buffer_create(at->commands->device, &desc, at->err));
    tbc_command *command =
        copy ? tbc_encoder_add(at->commands->open_encoder, TBC_COMMAND_COPY, "align constants") : NULL;
    if (!command)
        return false;
    command->copy =
        tbc_copy_run(tbc_device_side(binding->buffer, binding->offset), tbc_device_side(copy, 0), desc.length);
    *binding = (tbc_buffer_binding){copy, copy->memory.address, desc.length, 0};
    return true;
}

// A checked kernel keeps the loads whose values it discards, so it may read an argument that it does not use.
static bool is_read(const slot *at)
{
    return at->argument->used || tbc_device_checks(at->commands->device);
}

static bool bind_buffer(const slot *at)
{
    tbc_buffer_binding own = at->bindings->buffers[at->index], *binding = &own;
    if (!binding->length)
        return check_unbound(at, "set_buffer or set_bytes");
    if (!realign_constants(at, binding))
        return false;
    tbc_dispatch *dispatch = at->dispatch;
    if (!binding->buffer) {
        if (!is_read(at))
            return true;
        if (dispatch->inline_count == TBC_COUNT(dispatch->inline_words))
            return fail(at, "shares its slot with too many others");
        dispatch->inline_words[dispatch->inline_count++] = (uint16_t)at->word;
    }
    dispatch->block->words[at->word] = binding->base + binding->offset;
    dispatch->block->words[at->word + 1] = binding->length - binding->offset;
    return !at->argument->used || check_buffer(at, binding);
}

static tbc_scalar shaded_as(tbc_scalar scalar)
{
    if (scalar == TBC_SCALAR_UINT || scalar == TBC_SCALAR_USHORT || scalar == TBC_SCALAR_ULONG)
        return TBC_SCALAR_UINT;
    return scalar == TBC_SCALAR_INT || scalar == TBC_SCALAR_SHORT ? TBC_SCALAR_INT : TBC_SCALAR_FLOAT;
}

static bool check_texture(const slot *at, const tbc_texture *texture)
{
    const tbc_type *type = at->argument->type;
    if (texture->info.type != type->texture_type)
        return fail(at, "takes a %s texture, but %s is a %s one", tbc_texture_type_name(type->texture_type),
                    tbc_object_title("texture", texture).text, tbc_texture_type_name(texture->info.type));
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(texture->info.format);
    if (format->shaded != shaded_as(type->scalar))
        return fail(at, "has %s texels, but %s is %s, which holds %s; change the format or the argument's type",
                    tbc_scalar_name(type->scalar), tbc_object_title("texture", texture).text, format->name,
                    tbc_scalar_name(format->shaded));
    uint32_t needed = (at->argument->access & TBC_ACCESS_WRITE ? TBC_USAGE_SHADER_WRITE : 0) |
                      (at->argument->access & TBC_ACCESS_READ ? TBC_USAGE_SHADER_READ : 0);
    uint32_t missing = needed & ~texture->info.usage;
    return !missing ||
           fail(at, "needs TBC_USAGE_SHADER_%s, which %s lacks", missing & TBC_USAGE_SHADER_WRITE ? "WRITE" : "READ",
                tbc_object_title("texture", texture).text);
}

// Vectorised code may look at a record that no thread uses, so gaps get one too.
static bool bind_texture(const slot *at)
{
    tbc_command_buffer *commands = at->commands;
    const tbc_texture *texture = at->bindings->textures[at->index];
    if (texture && at->argument->used && !check_texture(at, texture))
        return false;
    if (!texture && is_read(at)) {
        if (!check_unbound(at, "set_texture"))
            return false;
        if (!commands->blank_texture)
            commands->blank_texture =
                stand_in(at, tbc_texture_create(commands->device,
                                                &(tbc_texture_desc){.type = TBC_TEXTURE_CUBE, .width = 1}, at->err));
        texture = commands->blank_texture;
        if (texture)
            commands->blank_texture->is_blank = true;
    }
    if (!texture)
        return !is_read(at);
    at->dispatch->block->words[at->word] = texture->record_address;
    add_state(at, texture->record.layout);
    return true;
}

static bool bind_sampler(const slot *at)
{
    tbc_command_buffer *commands = at->commands;
    const tbc_sampler *sampler = at->bindings->samplers[at->index];
    if (!sampler && is_read(at)) {
        if (!check_unbound(at, "set_sampler"))
            return false;
        if (!commands->blank_sampler)
            commands->blank_sampler = stand_in(at, tbc_sampler_create(commands->device, NULL, at->err));
        sampler = commands->blank_sampler;
    }
    if (!sampler)
        return !is_read(at);
    at->dispatch->block->words[at->word] = sampler->record_address;
    add_state(at, sampler->record.state);
    return true;
}

// A length of 0 is fine: kernels often use their memory only for some launches.
static bool bind_threadgroup(const slot *at)
{
    if (at->bindings->threadgroups_unset >> at->index & 1)
        return check_unbound(at, "set_threadgroup_memory_length");
    uint32_t length = at->bindings->threadgroup_lengths[at->index];
    at->dispatch->block->words[at->word] = at->dispatch->bound_threadgroup_bytes;
    at->dispatch->block->words[at->word + 1] = length;
    at->dispatch->bound_threadgroup_bytes += length;
    return true;
}

static bool bind(const slot *at)
{
    if (at->index >= kinds[at->argument->kind].slots)
        return !at->argument->used || fail(at, "is past the last slot, %u", kinds[at->argument->kind].slots - 1);
    switch (at->argument->kind) {
    case TBC_ARGUMENT_BUFFER: return bind_buffer(at);
    case TBC_ARGUMENT_TEXTURE: return bind_texture(at);
    case TBC_ARGUMENT_SAMPLER: return bind_sampler(at);
    case TBC_ARGUMENT_THREADGROUP: break;
    }
    return bind_threadgroup(at);
}

bool tbc_slot_table_apply(const tbc_slot_table *bindings, tbc_command_buffer *commands, tbc_dispatch *dispatch,
                          tbc_variant *variant, tbc_error **err)
{
    const tbc_function *function = dispatch->pipeline->function;
    const tbc_reflection *reflection = function->reflection;
    slot at = {.bindings = bindings, .commands = commands, .dispatch = dispatch, .variant = variant, .err = err};
    for (size_t i = 0; i < reflection->argument_count; i++) {
        at.argument = reflection->arguments[i];
        for (uint32_t element = 0; element < at.argument->slot_count; element++) {
            at.index = at.argument->index + element;
            if (!bind(&at))
                return false;
            at.word += tbc_words_per_slot(at.argument->kind);
        }
    }
    return reflection->threadgroup_bytes + dispatch->bound_threadgroup_bytes <= TBC_MAX_THREADGROUP_BYTES ||
           tbc_fail(err, TBC_ERROR_LIMIT,
                    "kernel '%s' needs %zu bytes of threadgroup memory (%zu declared, %u bound) but Metal allows %d",
                    function->object.label, reflection->threadgroup_bytes + dispatch->bound_threadgroup_bytes,
                    reflection->threadgroup_bytes, dispatch->bound_threadgroup_bytes, TBC_MAX_THREADGROUP_BYTES);
}
