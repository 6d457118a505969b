#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/support/ir.h"

LLVMTypeRef tbc_pointer_in(unsigned space)
{
    return LLVMPointerTypeInContext(LLVMGetGlobalContext(), space);
}

LLVMValueRef tbc_i1(bool value)
{
    return LLVMConstInt(LLVMInt1Type(), value, false);
}

LLVMValueRef tbc_i32(int64_t value)
{
    return LLVMConstInt(LLVMInt32Type(), (uint32_t)value, false);
}

LLVMValueRef tbc_i64(int64_t value)
{
    return LLVMConstInt(LLVMInt64Type(), (uint64_t)value, false);
}

LLVMBuilderRef tbc_before(LLVMValueRef instruction)
{
    static LLVMBuilderRef builder;
    if (!builder)
        builder = LLVMCreateBuilder();
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    return builder;
}

void tbc_replace(LLVMValueRef instruction, LLVMValueRef replacement)
{
    LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

void tbc_erase_calls(LLVMModuleRef module, const char *name, LLVMValueRef result)
{
    tbc_values calls = tbc_calls_to(module, name);
    TBC_EACH (call, calls) {
        if (result)
            LLVMReplaceAllUsesWith(*call, result);
        LLVMInstructionEraseFromParent(*call);
    }
}

// The head moves rather than the tail, because the C API cannot change the blocks that a successor's phis name.
LLVMBasicBlockRef tbc_split_before(LLVMValueRef instruction)
{
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlock(tail, "");
    tbc_values branches = tbc_users(LLVMBasicBlockAsValue(tail));
    TBC_EACH (branch, branches)
        for (unsigned i = 0; i < LLVMGetNumSuccessors(*branch); i++)
            if (LLVMGetSuccessor(*branch, i) == tail)
                LLVMSetSuccessor(*branch, i, head);

    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef moved = LLVMGetFirstInstruction(tail); moved != instruction;
         moved = LLVMGetFirstInstruction(tail)) {
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(builder, moved);
    }
    LLVMBuildBr(builder, tail);
    LLVMDisposeBuilder(builder);
    return head;
}

LLVMValueRef tbc_offset_pointer(LLVMBuilderRef builder, LLVMValueRef pointer, uint64_t bytes)
{
    return bytes ? LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), pointer, TBC_VALUES(tbc_i64((int64_t)bytes)), "")
                 : pointer;
}

LLVMValueRef tbc_build_load(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef pointer, unsigned alignment)
{
    LLVMValueRef load = LLVMBuildLoad2(builder, type, pointer, "");
    LLVMSetAlignment(load, alignment);
    return load;
}

LLVMValueRef tbc_build_store(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef pointer, unsigned alignment)
{
    LLVMValueRef store = LLVMBuildStore(builder, value, pointer);
    LLVMSetAlignment(store, alignment);
    return store;
}

LLVMValueRef tbc_build_phi(LLVMBuilderRef builder, LLVMValueRef first, LLVMBasicBlockRef from)
{
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(phi, &first, &from, 1);
    return phi;
}

LLVMValueRef tbc_build_variable(LLVMValueRef function, LLVMTypeRef type)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    return variable;
}

static LLVMModuleRef module_of(LLVMBuilderRef builder)
{
    return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
}

static LLVMTypeRef signature(LLVMTypeRef result, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef *types = TBC_NEW(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    return LLVMFunctionType(result, types, count, false);
}

LLVMValueRef tbc_build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                            unsigned count)
{
    LLVMValueRef callee = LLVMGetNamedFunction(module_of(builder), name);
    if (!callee)
        callee = LLVMAddFunction(module_of(builder), name, signature(result, arguments, count));
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

LLVMValueRef tbc_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(module_of(builder), LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

LLVMValueRef tbc_build_builtin(LLVMBuilderRef builder, unsigned which)
{
    return tbc_build_call(builder, "__tbc_builtin", LLVMInt32Type(), TBC_VALUES(tbc_i32(which)));
}

LLVMValueRef tbc_build_assembly(LLVMBuilderRef builder, LLVMTypeRef result, const char *text, const char *constraints,
                                bool has_effects, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef type = signature(result, arguments, count);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), has_effects, false,
                                         LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(builder, type, code, arguments, count, "");
}

void tbc_add_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name, uint64_t value)
{
    LLVMAttributeRef attribute = LLVMCreateEnumAttribute(LLVMGetGlobalContext(), tbc_attribute_kind(name), value);
    (LLVMIsACallInst(function_or_call) ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(function_or_call, index,
                                                                                             attribute);
}

void tbc_remove_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name)
{
    (LLVMIsACallInst(function_or_call) ? LLVMRemoveCallSiteEnumAttribute : LLVMRemoveEnumAttributeAtIndex)(
        function_or_call, index, tbc_attribute_kind(name));
}

void tbc_set_flag(LLVMValueRef instruction, const char *name)
{
    LLVMSetMetadata(instruction, tbc_metadata_kind(name), LLVMMDNode(NULL, 0));
}

void tbc_set_invariant(LLVMValueRef load)
{
    tbc_set_flag(load, "invariant.load");
}

void tbc_set_range(LLVMValueRef instruction, uint32_t first, uint32_t end)
{
    LLVMSetMetadata(instruction, tbc_metadata_kind("range"), LLVMMDNode(TBC_VALUES(tbc_i32(first), tbc_i32(end))));
}

LLVMMetadataRef tbc_loop_option(const char *name, LLVMValueRef value)
{
    LLVMMetadataRef parts[] = {LLVMMDStringInContext2(LLVMGetGlobalContext(), name, strlen(name)),
                               value ? LLVMValueAsMetadata(value) : NULL};
    return LLVMMDNodeInContext2(LLVMGetGlobalContext(), parts, value ? 2 : 1);
}

void tbc_set_loop_options(LLVMValueRef latch, const LLVMMetadataRef *options, unsigned count)
{
    LLVMContextRef context = LLVMGetGlobalContext();
    LLVMMetadataRef *parts = TBC_NEW(LLVMMetadataRef, count + 1);
    parts[0] = LLVMTemporaryMDNode(context, NULL, 0);
    for (unsigned i = 0; i < count; i++)
        parts[i + 1] = options[i];
    LLVMMetadataRef loop = LLVMMDNodeInContext2(context, parts, count + 1);
    LLVMMetadataReplaceAllUsesWith(parts[0], loop); // A loop's node starts with itself.
    LLVMSetMetadata(latch, tbc_metadata_kind("llvm.loop"), LLVMMetadataAsValue(context, loop));
}

void tbc_set_unrolling(LLVMValueRef latch, unsigned count)
{
    LLVMMetadataRef option = count > 1 ? tbc_loop_option("llvm.loop.unroll.count", tbc_i32(count))
                                       : tbc_loop_option("llvm.loop.unroll.disable", NULL);
    tbc_set_loop_options(latch, &option, 1);
}
