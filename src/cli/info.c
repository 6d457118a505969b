// tombac info. The text is printed from the JSON, so the two always agree.
#include <stdio.h>
#include <string.h>

#include "cli/function.h"
#include "cli/report.h"
#include "cli/sources.h"
#include "cli/terminal.h"

static json_t *members_to_json(const tbc_type *type);

static json_t *attributes_to_json(const tbc_member *member)
{
    json_t *attributes = json_object();
    for (size_t i = 0; i < member->attribute_count; i++) {
        const tbc_attribute *each = member->attributes[i];
        json_object_set_new(attributes, each->name,
                            each->has_value ? json_integer(each->value)
                            : *each->word   ? cli_json_string(each->word)
                                            : json_true());
    }
    return attributes;
}

static json_t *member_to_json(const tbc_member *member)
{
    json_t *json =
        json_pack("{so so sI sI}", "name", cli_json_string(member->name), "type", cli_json_string(member->type->name),
                  "offset", (json_int_t)member->offset, "size", (json_int_t)member->type->size);
    json_t *members = members_to_json(member->type);
    json_object_set_new(json_array_size(members) ? json : NULL, "members", members);
    if (member->bit_width)
        json_object_update_new(json,
                               json_pack("{si si}", "bit_offset", member->bit_offset, "bit_width", member->bit_width));
    if (member->attribute_count)
        json_object_set_new(json, "attributes", attributes_to_json(member));
    return json;
}

static json_t *members_to_json(const tbc_type *type)
{
    json_t *members = json_array();
    while (type->kind == TBC_TYPE_ARRAY)
        type = type->element;
    for (size_t i = 0; i < type->member_count; i++)
        json_array_append_new(members, member_to_json(type->members[i]));
    for (size_t i = 0; i < type->bit_field_count; i++)
        json_array_append_new(members, member_to_json(type->bit_fields[i]));
    return members;
}

static json_t *argument_to_json(const tbc_argument *argument)
{
    static const char *const kinds[] = {"buffer", "texture", "sampler", "threadgroup"};
    const char *access = !(argument->access & TBC_ACCESS_WRITE)
                             ? argument->access & TBC_ACCESS_SAMPLE ? "sample" : "read"
                         : argument->access & TBC_ACCESS_READ ? "read_write"
                                                              : "write";
    return json_pack("{so ss si si so ss sb sI sI so}", "name", cli_json_string(argument->name), "kind",
                     kinds[argument->kind], "index", argument->index, "count", argument->slot_count, "type",
                     cli_json_string(argument->type->name), "access", access, "reference", argument->reference, "size",
                     (json_int_t)argument->type->size, "alignment", (json_int_t)argument->type->alignment, "members",
                     members_to_json(argument->type));
}

static bool is_stage_in(const tbc_member *parameter)
{
    for (size_t i = 0; i < parameter->attribute_count; i++)
        if (strcmp(parameter->attributes[i]->name, "stage_in") == 0)
            return true;
    return false;
}

static void describe(json_t *function, const tbc_reflection *reflection)
{
    json_t *constants = json_array();
    for (size_t i = 0; i < reflection->argument_count; i++)
        json_array_append_new(json_object_get(function, "arguments"), argument_to_json(reflection->arguments[i]));
    for (size_t i = 0; i < reflection->constant_count; i++) {
        const tbc_constant_info *constant = reflection->constants[i];
        json_array_append_new(constants,
                              json_pack("{so si ss sb}", "name", cli_json_string(constant->name), "index",
                                        constant->index, "type", constant->type->name, "required", constant->required));
    }
    json_object_update_new(function,
                           json_pack("{ss so si so sI si}", "stage", cli_stage_name(reflection->stage), "file",
                                     cli_json_string(reflection->file), "line", reflection->line, "constants",
                                     constants, "threadgroup_bytes", (json_int_t)reflection->threadgroup_bytes,
                                     "position_dimensions", reflection->position_dimensions));
    if (reflection->max_threads)
        json_object_set_new(function, "max_threads", json_integer(reflection->max_threads));
    for (size_t i = 0; i < reflection->parameter_count; i++)
        if (is_stage_in(reflection->parameters[i]))
            json_object_set_new(function, "stage_in", member_to_json(reflection->parameters[i]));
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static long long number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void print_members(const json_t *parent, int indent, long long base)
{
    size_t i;
    const json_t *member;
    json_array_foreach (json_object_get(parent, "members"), i, member) {
        long long offset = base + number_of(member, "offset");
        printf("%*sat %-5lld %s %s", indent, "", offset, text_of(member, "type"), text_of(member, "name"));
        if (number_of(member, "bit_width"))
            printf(" : %lld, from bit %lld", number_of(member, "bit_width"), number_of(member, "bit_offset"));
        putchar('\n');
        print_members(member, indent + 2, offset);
    }
}

static void print_argument(cli_command *command, const json_t *argument)
{
    const char *kind = text_of(argument, "kind");
    printf("  %-15s %s", cli_format(command, "%s%lld", kind, number_of(argument, "index")), text_of(argument, "name"));
    if (number_of(argument, "count") > 1)
        printf("[%lld]", number_of(argument, "count"));
    printf(": %s", text_of(argument, "type"));
    if (strcmp(kind, "buffer") == 0 || strcmp(kind, "threadgroup") == 0)
        printf(" %s, %s, %lld bytes", json_is_true(json_object_get(argument, "reference")) ? "&" : "*",
               text_of(argument, "access"), number_of(argument, "size"));
    putchar('\n');
    print_members(argument, 20, 0);
}

static void print_function(cli_command *command, const json_t *function)
{
    size_t i;
    const json_t *item, *stage_in = json_object_get(function, "stage_in");
    printf("%s %s", text_of(function, "stage"), text_of(function, "name"));
    if (json_object_get(function, "error"))
        printf("  (cannot be used)\n");
    else
        printf("  (%s:%lld)\n", text_of(function, "file"), number_of(function, "line"));
    json_array_foreach (json_object_get(stage_in, "members"), i, item)
        printf("  %-15s %s.%s: %s\n", "stage_in", text_of(stage_in, "name"), text_of(item, "name"),
               text_of(item, "type"));
    json_array_foreach (json_object_get(function, "arguments"), i, item)
        print_argument(command, item);
    json_array_foreach (json_object_get(function, "constants"), i, item)
        printf("  %-15s %s: %s%s\n", cli_format(command, "constant %lld", number_of(item, "index")),
               text_of(item, "name"), text_of(item, "type"),
               json_is_true(json_object_get(item, "required")) ? "" : ", optional");
    if (number_of(function, "threadgroup_bytes"))
        printf("  declares %lld bytes of threadgroup memory\n", number_of(function, "threadgroup_bytes"));
}

// A function that Tombac refuses is listed with the reason. One that Metal would reject too is a compile error.
static bool add_function(cli_command *command, tbc_library *library, const char *name, tbc_stage stage,
                         json_t *functions, tbc_error **err)
{
    tbc_error *error = NULL;
    const tbc_reflection *reflection = tbc_library_reflect(library, name, &error);
    tbc_error_code code = tbc_error_get_code(error);
    if (!reflection && code != TBC_ERROR_UNSUPPORTED && code != TBC_ERROR_COMPILE)
        return tbc_fail_with(err, error);
    json_t *function =
        json_pack("{so ss s[]}", "name", cli_json_string(name), "stage", cli_stage_name(stage), "arguments");
    cli_progress_end();
    if (reflection) {
        describe(function, reflection);
    } else {
        json_object_set_new(function, "error", cli_json_string(tbc_error_message(error)));
        cli_show(tbc_error_message(error));
    }
    if (code == TBC_ERROR_COMPILE)
        command->status = CLI_COMPILE_ERROR;
    if (!command->report)
        print_function(command, function);
    json_array_append_new(functions, function);
    tbc_error_release(error);
    return true;
}

static bool list_all(cli_command *command, tbc_library *library, json_t *functions, tbc_error **err)
{
    bool ok = tbc_library_reflect_all(library, err);
    for (size_t i = 0; ok && i < tbc_library_function_count(library); i++)
        ok = add_function(command, library, tbc_library_function_name(library, i),
                          tbc_library_function_stage(library, i), functions, err);
    json_t *templates = json_array();
    for (size_t i = 0; ok && i < tbc_library_template_count(library); i++) {
        json_array_append_new(templates, cli_json_string(tbc_library_template_name(library, i)));
        if (!command->report)
            printf("template %s<...>\n", tbc_library_template_name(library, i));
    }
    json_object_set_new(command->report, "templates", templates);
    return ok;
}

static bool run(cli_command *command, tbc_error **err)
{
    cli_sources sources;
    tbc_library *library =
        cli_sources_read(command, 1, &sources, err) ? cli_library_create(command, &sources.desc, err) : NULL;
    if (!library)
        return false;
    json_t *functions = json_array();
    json_object_set(command->report, "functions", functions);
    bool ok = sources.names.count
                  ? add_function(command, library, sources.names.items[0], TBC_STAGE_OTHER, functions, err)
                  : list_all(command, library, functions, err);
    json_decref(functions);
    tbc_library_release(library);
    return ok;
}

const cli_verb cli_info_verb = {
    .name = "info",
    .usage = "FILE... [FUNCTION] [options]",
    .summary = "Show the functions, with their arguments, struct layouts and constants.",
    .options = {cli_source_options},
    .run = run,
};
