// Gives function constants their values. One that the host left unset reads as zero.
#include <string.h>

#include "compiler/lower/passes.h"
#include "compiler/reflect/reflect.h"
#include "format/reflection.h"

// The last entry for a constant wins. Entries for constants that the function lacks are ignored, as in Metal.
static const json_t *find_value(const json_t *constants, const tbc_front_global *global)
{
    for (size_t i = json_array_size(constants); i-- > 0;) {
        const json_t *entry = json_array_get(constants, i), *index = json_object_get(entry, "index");
        const char *name = json_string_value(json_object_get(entry, "name"));
        if (name ? strcmp(name, global->name) == 0 : index && json_integer_value(index) == global->index)
            return entry;
    }
    return NULL;
}

static tbc_scalar without_sign(tbc_scalar scalar)
{
    switch (scalar) {
    case TBC_SCALAR_CHAR: return TBC_SCALAR_UCHAR;
    case TBC_SCALAR_SHORT: return TBC_SCALAR_USHORT;
    case TBC_SCALAR_INT: return TBC_SCALAR_UINT;
    case TBC_SCALAR_LONG: return TBC_SCALAR_ULONG;
    default: return scalar;
    }
}

static void check_type(const tbc_front_global *global, const tbc_type *type, const json_t *entry)
{
    tbc_scalar scalar = (tbc_scalar)json_integer_value(json_object_get(entry, "scalar"));
    size_t count = json_array_size(json_object_get(entry, "bits"));
    if (without_sign(scalar) != without_sign(type->scalar) || count != type->rows)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "function constant %u, '%s', has type %s, but its value has type %s%s",
                    global->index, global->name, type->name, tbc_scalar_name(scalar),
                    count == 1 ? "" : tbc_format("%zu", count));
}

typedef struct components {
    const json_t *bits;
    size_t next;
    bool are_bool;
} components;

// A vector's padding takes components past the end, which are zero.
static LLVMValueRef constant_of(LLVMTypeRef type, components *from)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (!tbc_is_aggregate(type)) {
        uint64_t bits = (uint64_t)json_integer_value(json_array_get(from->bits, from->next++));
        unsigned width = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : kind == LLVMFloatTypeKind ? 32 : 16;
        bits = from->are_bool ? bits != 0 : bits & UINT64_MAX >> (64 - width);
        return LLVMConstBitCast(LLVMConstInt(LLVMIntType(width), bits, false), type);
    }
    unsigned count = tbc_element_count(type);
    LLVMValueRef *parts = TBC_NEW(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        parts[i] = constant_of(tbc_element_type(type, i), from);
    return kind == LLVMStructTypeKind ? LLVMConstNamedStruct(type, parts, count)
                                      : LLVMConstArray2(LLVMGetElementType(type), parts, count);
}

static void set_value(const tbc_front_program *program, const tbc_front_global *global, const json_t *entry)
{
    const tbc_type *type = tbc_global_type(program, global);
    check_type(global, type, entry);
    components from = {json_object_get(entry, "bits"), 0, type->scalar == TBC_SCALAR_BOOL};
    LLVMSetInitializer(global->variable, constant_of(LLVMGlobalGetValueType(global->variable), &from));
}

void tbc_apply_constants(tbc_front_program *program, const json_t *constants, const json_t *options)
{
    tbc_map defined = {0};
    TBC_EACH (global, program->globals) {
        if (!tbc_is_function_constant(global))
            continue;
        const json_t *entry = find_value(constants, global);
        if (entry) {
            set_value(program, global, entry);
            tbc_map_put(&defined, global->variable, global);
        }
        LLVMSetLinkage(global->variable, LLVMInternalLinkage);
        LLVMSetExternallyInitialized(global->variable, false);
        LLVMSetGlobalConstant(global->variable, true);
    }
    // The calls stay for now, since reflection finds the constant through them.
    tbc_values tests = tbc_calls_to(program->module, "__tbc_constant_defined");
    TBC_EACH (test, tests) {
        bool is_defined = tbc_map_get(&defined, tbc_base_pointer(LLVMGetOperand(*test, 0)));
        LLVMReplaceAllUsesWith(*test, tbc_i1(is_defined));
    }
    tbc_fold_derived(program, options);
}
