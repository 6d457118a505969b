// What the compiler knows about the standard library and its intrinsics.
#include <string.h>

#include "base/numbers.h"
#include "compiler/lower/passes.h"
#include "compiler/support/debug_info.h"

// Values of LLVM's `memory` attribute.
enum { NO_MEMORY = 0, INACCESSIBLE_MEMORY = 3 << 2 };

bool tbc_is_library_function(LLVMValueRef function)
{
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    return !subprogram || tbc_starts_with(tbc_di_file(subprogram), TBC_FRONT_STDLIB);
}

bool tbc_is_library_internal(LLVMValueRef function)
{
    const char *name = tbc_value_name(function);
    if (!tbc_starts_with(name, "_Z"))
        return false;
    name += strspn(name, "_ZNKVRHO");
    if (!tbc_starts_with(name, "5__tbc"))
        return false;
    name += strlen("5__tbc");
    return !tbc_starts_with(name, "7convert") && !tbc_starts_with(name, "7swizzle"); // These act for the user.
}

static void answer(LLVMModuleRef module, const char *question, bool value)
{
    tbc_erase_calls(module, question, tbc_i1(value));
}

void tbc_apply_options(LLVMModuleRef module, const json_t *options, tbc_stage stage)
{
    answer(module, "__tbc_precise_functions", json_is_true(json_object_get(options, "precise_functions")));
    answer(module, "__tbc_round_texture_writes", json_is_true(json_object_get(options, "round_texture_writes")));
    answer(module, "__tbc_in_fragment", stage == TBC_STAGE_FRAGMENT);
}

static LLVMAttributeRef function_attribute(LLVMValueRef function, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, tbc_attribute_kind(name));
}

bool tbc_is_convergent(LLVMValueRef declaration)
{
    return function_attribute(declaration, "convergent") != NULL;
}

// clang makes every call convergent, which would pin even a built-in's value to its place.
static void make_movable(LLVMValueRef function)
{
    tbc_remove_attribute(function, LLVMAttributeFunctionIndex, "convergent");
    TBC_EACH_USE (use, function)
        if (LLVMIsACallInst(LLVMGetUser(use)))
            tbc_remove_attribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, "convergent");
}

static bool is_pure(LLVMValueRef function)
{
    static const char *const ours[] = {"__tbc_builtin", "__tbc_context", TBC_ARGUMENT_ADDRESS, TBC_ARGUMENT_VALUE,
                                       TBC_THREADGROUP_ADDRESS};
    for (size_t i = 0; i < TBC_COUNT(ours); i++)
        if (strcmp(tbc_value_name(function), ours[i]) == 0)
            return true;
    LLVMAttributeRef memory = function_attribute(function, "memory");
    return memory && LLVMGetEnumAttributeValue(memory) == NO_MEMORY;
}

static void describe(LLVMValueRef function, const char *name)
{
    const LLVMAttributeIndex whole = LLVMAttributeFunctionIndex;
    tbc_add_attribute(function, whole, "nounwind", 0);
    tbc_add_attribute(function, whole, "willreturn", 0);
    bool across_lanes = tbc_starts_with(name, "__tbc_simd_") && strcmp(name, "__tbc_simd_barrier") != 0;
    if (across_lanes || strcmp(name, "__tbc_converge") == 0) {
        tbc_add_attribute(function, whole, "memory", INACCESSIBLE_MEMORY);
    } else if (is_pure(function) && !tbc_starts_with(name, "__tbc_tensor_")) {
        make_movable(function);
        tbc_add_attribute(function, whole, "memory", NO_MEMORY);
        if (strcmp(name, "__tbc_record_state") != 0 && strcmp(name, "__tbc_gpu_sample") != 0) // Those can fault.
            tbc_add_attribute(function, whole, "speculatable", 0);
        return;
    }
    tbc_add_attribute(function, whole, "nomerge", 0); // The two sides of a branch have different lanes.
}

void tbc_describe_intrinsics(LLVMModuleRef module)
{
    TBC_EACH_FUNCTION (function, module)
        if (LLVMIsDeclaration(function) && tbc_starts_with(tbc_value_name(function), "__tbc_"))
            describe(function, tbc_value_name(function));
}
