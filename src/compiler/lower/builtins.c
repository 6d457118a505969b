// Makes built-in inputs from __tbc_builtin. A function that names a program-scope built-in gets its own copy.
#include "compiler/lower/passes.h"
#include "compiler/reflect/reflect.h"
#include "format/reflection.h"

static LLVMValueRef component(LLVMBuilderRef builder, const tbc_builtin_info *builtin, unsigned axis)
{
    LLVMValueRef width = tbc_i32(builtin->width);
    switch (builtin->form) {
    case TBC_FORM_TRIPLE: return tbc_build_builtin(builder, builtin->source + axis);
    case TBC_FORM_ORIGIN: return tbc_i32(0);
    case TBC_FORM_QUOTIENT: return LLVMBuildUDiv(builder, tbc_build_builtin(builder, builtin->source), width, "");
    case TBC_FORM_REMAINDER: return LLVMBuildURem(builder, tbc_build_builtin(builder, builtin->source), width, "");
    case TBC_FORM_WIDTH: return width;
    case TBC_FORM_PIECES: break;
    }
    LLVMValueRef threads = tbc_build_builtin(builder, builtin->source);
    for (unsigned i = 1; i < 3; i++)
        threads = LLVMBuildMul(builder, threads, tbc_build_builtin(builder, builtin->source + i), "");
    return LLVMBuildUDiv(builder, LLVMBuildAdd(builder, threads, tbc_i32(builtin->width - 1), ""), width, "");
}

void tbc_store_builtin(LLVMBuilderRef builder, const tbc_builtin_info *builtin, const tbc_type *type, LLVMValueRef to)
{
    size_t size = tbc_scalar_size(type->scalar);
    for (unsigned axis = 0; axis < type->size / size; axis++) {
        LLVMValueRef value = axis < type->rows ? component(builder, builtin, axis) : tbc_i32(0);
        LLVMBuildStore(builder, LLVMBuildTruncOrBitCast(builder, value, LLVMIntType(8 * size), ""),
                       tbc_offset_pointer(builder, to, axis * size));
    }
}

typedef struct global_builtin {
    const tbc_front_global *global;
    const tbc_type *type;
    tbc_map copies; // By function.
} global_builtin;

static LLVMValueRef copy_in(global_builtin *builtin, LLVMValueRef function)
{
    LLVMValueRef copy = tbc_map_get(&builtin->copies, function);
    if (copy)
        return copy;
    LLVMBuilderRef builder = tbc_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    copy = LLVMBuildAlloca(builder, LLVMGlobalGetValueType(builtin->global->variable), "");
    LLVMSetAlignment(copy, (unsigned)builtin->type->alignment);
    tbc_store_builtin(builder, tbc_builtin_named(builtin->global->attribute), builtin->type, copy);
    tbc_map_put(&builtin->copies, function, copy);
    return copy;
}

// `address` is the variable or a constant expression on it, `offset` bytes in.
static void redirect(global_builtin *builtin, LLVMValueRef address, uint64_t offset)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(builtin->global->variable));
    tbc_values users = tbc_users(address);
    TBC_EACH (user, users) {
        if (LLVMIsAConstantExpr(*user))
            redirect(builtin, *user, offset + tbc_constant_offset(layout, *user));
        if (!LLVMIsAInstruction(*user))
            continue;
        LLVMValueRef copy = copy_in(builtin, tbc_function_of(*user));
        LLVMValueRef place = LLVMIsAPHINode(*user) ? LLVMGetNextInstruction(copy) : *user;
        LLVMValueRef pointer = tbc_offset_pointer(tbc_before(place), copy, offset);
        if (!LLVMIsALoadInst(*user))
            pointer = LLVMBuildPointerCast(tbc_before(place), pointer, LLVMTypeOf(address), "");
        for (int i = 0; i < LLVMGetNumOperands(*user); i++)
            if (LLVMGetOperand(*user, i) == address)
                LLVMSetOperand(*user, i, pointer);
    }
}

void tbc_lower_global_builtins(const tbc_front_program *program)
{
    TBC_EACH (global, program->globals)
        if (tbc_builtin_named(global->attribute))
            redirect(&(global_builtin){global, tbc_global_type(program, global), {0}}, global->variable, 0);
}
