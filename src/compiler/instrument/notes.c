// Writes into a callable what simplification would otherwise lose: which variables start unset, which accesses and
// branches the user wrote, and which calls are to fast maths.
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/instrument/steps.h"

enum { LARGEST_VARIABLE = 256 };

// The library's vectors, matrices and the like hold arrays too, but index them soundly.
static bool holds_array(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    const char *name = tbc_library_struct_name(type);
    if (name && !tbc_starts_with(name, "array"))
        return false;
    for (unsigned i = 0; i < tbc_element_count(type); i++)
        if (!tbc_may_be_padding(type, i) && holds_array(tbc_element_type(type, i)))
            return true;
    return false;
}

static void store_unset(LLVMBuilderRef builder, LLVMTargetDataRef layout, LLVMValueRef variable, LLVMTypeRef type,
                        uint64_t offset)
{
    if (tbc_is_aggregate(type)) {
        for (unsigned i = 0; i < tbc_element_count(type); i++)
            if (!tbc_may_be_padding(type, i))
                store_unset(builder, layout, variable, tbc_element_type(type, i),
                            offset + tbc_element_offset(layout, type, i));
        return;
    }
    LLVMValueRef value = tbc_build_call(builder, TBC_NOTE_UNSET, LLVMInt64Type(), NULL, 0);
    value = LLVMBuildIntCast2(builder, value, LLVMIntType((unsigned)LLVMSizeOfTypeInBits(layout, type)), false, "");
    value =
        tbc_is_pointer(type) ? LLVMBuildIntToPtr(builder, value, type, "") : LLVMBuildBitCast(builder, value, type, "");
    tbc_build_store(builder, value, tbc_offset_pointer(builder, variable, offset), 1);
}

static void note_variable(LLVMTargetDataRef layout, LLVMValueRef variable)
{
    LLVMTypeRef type = LLVMGetAllocatedType(variable);
    LLVMBuilderRef builder = tbc_before(LLVMGetNextInstruction(variable));
    if (holds_array(type) || LLVMABISizeOfType(layout, type) > LARGEST_VARIABLE)
        tbc_build_call(builder, TBC_NOTE_DECLARE, LLVMVoidType(), &variable, 1);
    else
        store_unset(builder, layout, variable, type, 0);
}

static bool leaves_private_memory(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(tbc_base_pointer(pointer))) != TBC_IR_PRIVATE;
}

// A single constant, such as a function constant, must still fold.
static bool is_worth_keeping(LLVMValueRef pointer)
{
    LLVMValueRef global = LLVMIsAGlobalVariable(tbc_base_pointer(pointer));
    bool folds = global && LLVMIsGlobalConstant(global) && !holds_array(LLVMGlobalGetValueType(global));
    return leaves_private_memory(pointer) && !folds;
}

static void note_branch(LLVMValueRef branch)
{
    LLVMValueRef tested = LLVMIsABranchInst(branch) ? LLVMGetCondition(branch) : LLVMGetOperand(branch, 0);
    LLVMBuilderRef builder = tbc_before(branch);
    LLVMValueRef condition = LLVMBuildZExt(builder, tested, LLVMInt64Type(), "");
    if (!tbc_calls(tested, "__tbc_converge"))
        tbc_build_call(builder, TBC_NOTE_BRANCH, LLVMVoidType(), &condition, 1);
}

static void note_user_code(LLVMTargetDataRef layout, LLVMValueRef instruction)
{
    if (LLVMIsAAllocaInst(instruction))
        note_variable(layout, instruction);
    else if (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction))
        tbc_set_flag(instruction, TBC_WATCHED);
    else if (LLVMIsALoadInst(instruction) && is_worth_keeping(LLVMGetOperand(instruction, 0)))
        LLVMSetVolatile(instruction, true);
    else if (LLVMIsAMemCpyInst(instruction) && is_worth_keeping(LLVMGetOperand(instruction, 1)))
        LLVMSetOperand(instruction, 3, LLVMConstAllOnes(LLVMInt1Type()));
    else if (LLVMIsASwitchInst(instruction) || (LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction)))
        note_branch(instruction);
}

// The library has each as `__tbc::NAME<false>`. Its forms for half use them too, but only where they are exact.
static void note_fast_calls(LLVMValueRef function, tbc_fast_function which, const char *name)
{
    if (!tbc_starts_with(tbc_value_name(function), tbc_format("_ZN5__tbc%zu%sILb0E", strlen(name), name)))
        return;
    tbc_values calls = tbc_users(function);
    TBC_EACH (call, calls) {
        LLVMValueRef caller = LLVMIsACallInst(*call) ? tbc_function_of(*call) : NULL;
        if (!caller || tbc_is_library_internal(caller) ||
            LLVMGetReturnType(LLVMGlobalGetValueType(caller)) != LLVMFloatType())
            continue;
        LLVMValueRef first = LLVMGetOperand(*call, 0), last = LLVMGetOperand(*call, LLVMGetNumArgOperands(*call) - 1);
        tbc_build_call(tbc_before(*call), TBC_NOTE_FAST, LLVMVoidType(), TBC_VALUES(tbc_i32(which), first, last));
    }
}

void tbc_add_notes(LLVMModuleRef callable)
{
    LLVMValueRef unset = LLVMAddFunction(callable, TBC_NOTE_UNSET, LLVMFunctionType(LLVMInt64Type(), NULL, 0, false));
    tbc_add_attribute(unset, LLVMAttributeFunctionIndex, "memory", 0);
    tbc_values functions = tbc_definitions(callable);
    TBC_EACH (function, functions) {
        tbc_values instructions = LLVMGetSubprogram(*function) ? tbc_instructions(*function) : (tbc_values){0};
        TBC_EACH (instruction, instructions)
            note_user_code(LLVMGetModuleDataLayout(callable), *instruction);
        if (!tbc_is_library_internal(*function))
            continue;
#define X(name, rule) note_fast_calls(*function, TBC_FAST_##name, #name);
        TBC_FAST_FUNCTIONS(X)
#undef X
    }
}

static uint64_t readable_bytes(LLVMTargetDataRef layout, LLVMValueRef base)
{
    if (LLVMIsAGlobalVariable(base) && LLVMIsGlobalConstant(base))
        return LLVMABISizeOfType(layout, LLVMGlobalGetValueType(base));
    unsigned kind = tbc_attribute_kind("dereferenceable");
    LLVMAttributeRef promise =
        LLVMIsACallInst(base) ? LLVMGetCallSiteEnumAttribute(base, LLVMAttributeReturnIndex, kind) : NULL;
    return promise ? LLVMGetEnumAttributeValue(promise) : 0;
}

// An aligned load at a fixed place in a table, a record or a `constant` reference, whose binding has been validated.
bool tbc_needs_no_check(LLVMTargetDataRef layout, LLVMValueRef access)
{
    if (!LLVMIsALoadInst(access))
        return false;
    uint64_t offset = 0, size = LLVMStoreSizeOfType(layout, LLVMTypeOf(access));
    uint64_t readable = readable_bytes(layout, tbc_strip_constant_offsets(layout, LLVMGetOperand(access, 0), &offset));
    return offset < readable && size <= readable - offset && offset % LLVMGetAlignment(access) == 0;
}

// Lets those loads fold and move again.
void tbc_release_known_loads(LLVMModuleRef module)
{
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (access, instructions) {
        if (tbc_needs_no_check(LLVMGetModuleDataLayout(module), *access)) {
            LLVMSetVolatile(*access, false);
            tbc_set_invariant(*access);
        }
    }
}
