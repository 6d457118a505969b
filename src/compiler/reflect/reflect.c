#include "compiler/reflect/reflect.h"

#include <string.h>

#include "compiler/reflect/arguments.h"
#include "compiler/reflect/markers.h"
#include "compiler/reflect/types.h"
#include "compiler/support/debug_info.h"
#include "format/reflection.h"

static LLVMMetadataRef parameter_variable(LLVMValueRef entry, size_t position)
{
    return tbc_di_node(tbc_di_node(LLVMGetSubprogram(entry), TBC_DI_SUBPROGRAM_VARIABLES), position);
}

static void read_signature(tbc_reflection *reflection, tbc_types *types, LLVMValueRef entry)
{
    tbc_values markers = tbc_markers(entry);
    LLVMMetadataRef type = tbc_di_node(LLVMGetSubprogram(entry), TBC_DI_SUBPROGRAM_TYPE);
    LLVMMetadataRef signature = tbc_di_node(type, TBC_DI_SUBROUTINE_TYPES);
    size_t count = tbc_di_count(signature) ? tbc_di_count(signature) : 1; // LLVM shows `void ()` as an empty list.
    const tbc_member **members = TBC_NEW(const tbc_member *, count);
    for (size_t i = 0; i < count; i++) {
        tbc_member *member = TBC_NEW(tbc_member, 1);
        member->name = i ? tbc_di_string(parameter_variable(entry, i - 1), TBC_DI_VARIABLE_NAME) : "";
        tbc_address_space space = tbc_read_attributes(member, markers, (int)i - 1);
        member->type = tbc_reflect_type(types, tbc_di_node(signature, i), space);
        members[i] = member;
    }
    reflection->result = members[0];
    reflection->parameters = members + 1;
    reflection->parameter_count = count - 1;
}

static void read_constants(tbc_reflection *reflection, const tbc_reach *reach)
{
    TBC_LIST(const tbc_constant_info *) constants = {0};
    TBC_EACH (global, reach->program->globals) {
        bool wanted = tbc_is_function_constant(global) && tbc_reaches(reach, global->variable);
        TBC_EACH (known, constants)
            wanted &= (*known)->index != global->index || strcmp((*known)->name, global->name) != 0;
        if (!wanted)
            continue;
        tbc_constant_info *info = TBC_NEW(tbc_constant_info, 1);
        *info = (tbc_constant_info){global->name, global->index, tbc_global_type(reach->program, global),
                                    !global->optional};
        TBC_PUSH(constants, info);
    }
    reflection->constants = constants.items;
    reflection->constant_count = constants.count;
}

static void note_position(tbc_reflection *reflection, const tbc_builtin_info *builtin, const tbc_type *type)
{
    bool is_position = builtin->form == TBC_FORM_TRIPLE && builtin->source < TBC_BUILTIN_GRID_SIZE;
    if (is_position && (!reflection->position_dimensions || builtin->source == TBC_BUILTIN_GRID_POSITION))
        reflection->position_dimensions = type->rows;
}

static bool read_global_builtins(tbc_reflection *reflection, const tbc_reach *reach, tbc_diagnostic *mistake)
{
    TBC_EACH (global, reach->program->globals) {
        if (tbc_is_function_constant(global) || !tbc_reaches(reach, global->variable))
            continue;
        const tbc_builtin_info *builtin = tbc_builtin_named(global->attribute);
        const tbc_type *type = tbc_global_type(reach->program, global);
        const char *wanted = builtin ? tbc_builtin_mismatch(builtin, type) : NULL;
        if (builtin && !wanted) {
            note_position(reflection, builtin, type);
            continue;
        }
        LLVMMetadataRef variable = tbc_di_variable(global->variable);
        mistake->file = tbc_di_file(LLVMDIVariableGetFile(variable));
        mistake->line = LLVMDIVariableGetLine(variable);
        mistake->message = wanted ? tbc_format("'%s' has type %s, but [[%s]] needs %s", global->name, type->name,
                                               builtin->name, wanted)
                                  : tbc_format("Tombac does not support [[%s]] at program scope; make '%s' a parameter",
                                               global->attribute, global->name);
        return false;
    }
    return true;
}

static bool read_inputs(tbc_reflection *reflection, LLVMValueRef entry, tbc_diagnostic *mistake)
{
    tbc_inputs inputs = tbc_list_inputs(reflection);
    TBC_EACH (input, inputs)
        if (input->role == TBC_INPUT_BUILTIN)
            note_position(reflection, input->builtin, input->member->type);
    size_t culprit = 0;
    mistake->message = tbc_assign_arguments(reflection, inputs, &culprit);
    if (mistake->message && parameter_variable(entry, culprit))
        mistake->line = LLVMDIVariableGetLine(parameter_variable(entry, culprit));
    return !mistake->message;
}

static bool read_function_attributes(tbc_reflection *reflection, tbc_diagnostic *mistake)
{
    const tbc_attribute *limit = tbc_member_attribute(reflection->result, "max_total_threads_per_threadgroup");
    if (reflection->stage == TBC_STAGE_KERNEL && reflection->result->type->kind != TBC_TYPE_VOID)
        mistake->message = tbc_format("the kernel '%s' must return void", reflection->name);
    else if (limit && limit->has_value && (limit->value < 1 || limit->value > UINT32_MAX))
        mistake->message = tbc_format("max_total_threads_per_threadgroup cannot be %ld", limit->value);
    reflection->max_threads = limit ? (uint32_t)limit->value : 0;
    return !mistake->message;
}

tbc_reflection *tbc_reflect(const tbc_front_program *program, const tbc_front_function *function,
                            tbc_diagnostic *mistake)
{
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function->value);
    tbc_reflection *reflection = TBC_NEW(tbc_reflection, 1);
    reflection->name = function->name;
    reflection->stage = function->stage;
    reflection->file = tbc_di_file(subprogram);
    reflection->line = LLVMDISubprogramGetLine(subprogram);
    *mistake = (tbc_diagnostic){.file = reflection->file, .line = reflection->line};

    tbc_reach reach = {.program = program};
    tbc_reach_add(&reach, function->value);
    read_signature(reflection, &(tbc_types){.reach = &reach}, function->value);
    read_constants(reflection, &reach);
    reflection->threadgroup_bytes = tbc_threadgroup_bytes(&reach);
    bool sound = read_function_attributes(reflection, mistake) && read_global_builtins(reflection, &reach, mistake) &&
                 read_inputs(reflection, function->value, mistake);
    return sound ? reflection : NULL;
}

const tbc_type *tbc_global_type(const tbc_front_program *program, const tbc_front_global *global)
{
    LLVMMetadataRef type = tbc_di_node(tbc_di_variable(global->variable), TBC_DI_VARIABLE_TYPE);
    return tbc_reflect_type(&(tbc_types){.reach = &(tbc_reach){.program = program}}, type, TBC_SPACE_THREAD);
}

bool tbc_is_function_constant(const tbc_front_global *global)
{
    return strcmp(global->attribute, "function_constant") == 0;
}

LLVMValueRef tbc_entry_parameter(LLVMValueRef entry, const tbc_reflection *reflection, size_t position)
{
    size_t hidden = LLVMCountParams(entry) - reflection->parameter_count; // A result that is returned in memory.
    return LLVMGetParam(entry, (unsigned)(hidden + position));
}
