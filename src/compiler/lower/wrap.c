// Moves a callable's body into the kernel, after code that builds each parameter from the kernel's block.
#include <llvm-c/DebugInfo.h>

#include "base/numbers.h"
#include "compiler/lower/passes.h"
#include "compiler/reflect/inputs.h"
#include "compiler/reflect/reflect.h"
#include "format/reflection.h"
#include "format/texture_abi.h"

typedef struct wrapper {
    const tbc_reflection *reflection;
    LLVMBuilderRef builder;
    LLVMValueRef *homes; // Each parameter's memory.
    uint32_t word;
} wrapper;

// What is known to be readable can be loaded ahead of a branch or loop.
static void promise_readable(LLVMValueRef address, size_t size, size_t alignment)
{
    tbc_add_attribute(address, LLVMAttributeReturnIndex, "align", alignment);
    if (size)
        tbc_add_attribute(address, LLVMAttributeReturnIndex, "dereferenceable", size);
}

static LLVMValueRef fetch_resource(wrapper *w, const tbc_type *type)
{
    LLVMValueRef word = tbc_i32(w->word);
    w->word += tbc_words_per_slot(type->kind == TBC_TYPE_POINTER ? TBC_ARGUMENT_BUFFER : TBC_ARGUMENT_TEXTURE);
    if (type->space == TBC_SPACE_THREADGROUP)
        return tbc_build_call(w->builder, TBC_THREADGROUP_ADDRESS, tbc_pointer_in(TBC_IR_THREADGROUP),
                              TBC_VALUES(word));
    LLVMValueRef address =
        tbc_build_call(w->builder, TBC_ARGUMENT_ADDRESS, tbc_pointer_in(TBC_IR_DEVICE), TBC_VALUES(word));
    if (type->kind == TBC_TYPE_TEXTURE)
        promise_readable(address, sizeof(tbc_texture_record), _Alignof(tbc_texture_record));
    else if (type->kind == TBC_TYPE_SAMPLER)
        promise_readable(address, sizeof(tbc_sampler_record), _Alignof(tbc_sampler_record));
    else if (type->reference && type->space == TBC_SPACE_CONSTANT)
        promise_readable(address, type->element->size, type->element->alignment);
    return address;
}

static void fill(wrapper *w, const tbc_input *input)
{
    LLVMValueRef place = tbc_offset_pointer(w->builder, w->homes[input->parameter], input->offset);
    const tbc_type *type = input->member->type;
    switch (input->role) {
    case TBC_INPUT_ABSENT:
        LLVMBuildMemSet(w->builder, place, LLVMConstNull(LLVMInt8Type()), tbc_i64((int64_t)type->size), 1);
        break;
    case TBC_INPUT_BUILTIN: tbc_store_builtin(w->builder, input->builtin, type, place); break;
    case TBC_INPUT_OTHER: tbc_build_call(w->builder, "__tbc_stage_input", LLVMVoidType(), TBC_VALUES(place)); break;
    case TBC_INPUT_RESOURCE:
        for (size_t i = 0; i < input->slot_count; i++) {
            LLVMValueRef address = fetch_resource(w, input->slot_type);
            LLVMBuildStore(w->builder, address, tbc_offset_pointer(w->builder, place, i * sizeof(uint64_t)));
        }
        break;
    }
}

static LLVMValueRef allocate(LLVMBuilderRef builder, const tbc_type *type)
{
    LLVMValueRef home = LLVMBuildAlloca(builder, LLVMArrayType2(LLVMInt8Type(), type->size), "");
    LLVMSetAlignment(home, (unsigned)TBC_MAX(type->alignment, sizeof(uint64_t)));
    return home;
}

static void build_parameters(wrapper *w, LLVMValueRef entry)
{
    const tbc_reflection *reflection = w->reflection;
    for (size_t i = 0; i < reflection->parameter_count; i++)
        w->homes[i] = allocate(w->builder, reflection->parameters[i]->type);
    tbc_inputs inputs = tbc_list_inputs(reflection);
    TBC_EACH (input, inputs)
        fill(w, input);
    for (size_t i = 0; i < reflection->parameter_count; i++) {
        LLVMValueRef parameter = tbc_entry_parameter(entry, reflection, i);
        tbc_type_kind kind = reflection->parameters[i]->type->kind;
        bool in_memory = kind != TBC_TYPE_POINTER && tbc_is_pointer(LLVMTypeOf(parameter));
        LLVMReplaceAllUsesWith(
            parameter, in_memory ? w->homes[i] : LLVMBuildLoad2(w->builder, LLVMTypeOf(parameter), w->homes[i], ""));
    }
}

static void discard_result(const wrapper *w, LLVMValueRef entry, LLVMValueRef kernel)
{
    LLVMValueRef home = allocate(w->builder, w->reflection->result->type);
    if (LLVMCountParams(entry) > w->reflection->parameter_count)
        LLVMReplaceAllUsesWith(LLVMGetParam(entry, 0), home);
    TBC_EACH_BLOCK (block, kernel) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        if (!LLVMIsAReturnInst(end))
            continue;
        LLVMBuilderRef builder = tbc_before(end);
        if (LLVMGetNumOperands(end))
            LLVMBuildStore(builder, LLVMGetOperand(end, 0), home);
        tbc_build_call(builder, "__tbc_stage_output", LLVMVoidType(), TBC_VALUES(home));
        LLVMBuildRetVoid(builder);
        LLVMInstructionEraseFromParent(end);
    }
}

void tbc_wrap_kernel(LLVMModuleRef module, const tbc_reflection *reflection)
{
    LLVMValueRef entry = LLVMGetNamedFunction(module, TBC_CALLABLE_SYMBOL);
    if (LLVMGetFirstUse(entry) && LLVMIsAInstruction(LLVMGetUser(LLVMGetFirstUse(entry))))
        tbc_refuse(LLVMGetUser(LLVMGetFirstUse(entry)), "'%s' calls itself; Tombac cannot run recursion",
                   reflection->name);
    LLVMValueRef kernel = LLVMAddFunction(module, TBC_KERNEL_SYMBOL, LLVMFunctionType(LLVMVoidType(), NULL, 0, false));
    tbc_add_attribute(kernel, LLVMAttributeFunctionIndex, "convergent", 0);
    tbc_add_attribute(kernel, LLVMAttributeFunctionIndex, "nounwind", 0);
    LLVMSetSubprogram(kernel, LLVMGetSubprogram(entry));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(entry); block; block = LLVMGetFirstBasicBlock(entry)) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(kernel, block);
    }
    wrapper w = {reflection, LLVMCreateBuilder(), TBC_NEW(LLVMValueRef, reflection->parameter_count), 0};
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(kernel));
    LLVMValueRef anchor = LLVMBuildAlloca(tbc_before(start), LLVMInt8Type(), ""); // `start` may be a return.
    LLVMPositionBuilderBefore(w.builder, anchor);
    build_parameters(&w, entry);
    if (reflection->result->type->kind != TBC_TYPE_VOID)
        discard_result(&w, entry, kernel);
    LLVMDisposeBuilder(w.builder);
    LLVMReplaceAllUsesWith(entry, LLVMGetUndef(LLVMTypeOf(entry)));
    LLVMDeleteFunction(entry);
}
