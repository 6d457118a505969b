#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

#include "compiler/spmd/spmd.h"

LLVMTypeRef tbc_pointer_type(void)
{
    return LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0);
}

static LLVMValueRef repeated(LLVMValueRef element, unsigned count)
{
    LLVMValueRef *elements = TBC_NEW(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        elements[i] = element;
    return LLVMConstVector(elements, count);
}

LLVMValueRef tbc_integer(LLVMTypeRef type, int64_t value)
{
    if (tbc_is_vector(type))
        return repeated(tbc_integer(LLVMGetElementType(type), value), LLVMGetVectorSize(type));
    return LLVMConstInt(type, (uint64_t)value, true);
}

LLVMValueRef tbc_real(LLVMTypeRef type, double value)
{
    if (tbc_is_vector(type))
        return repeated(tbc_real(LLVMGetElementType(type), value), LLVMGetVectorSize(type));
    return LLVMConstReal(type, value);
}

uint64_t tbc_size_in(LLVMValueRef instruction, LLVMTypeRef type)
{
    LLVMModuleRef module = LLVMGetGlobalParent(tbc_function_of(instruction));
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
}

LLVMValueRef tbc_build_step(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef index, uint64_t stride)
{
    LLVMTypeRef element = stride == 1 ? LLVMInt8Type() : LLVMArrayType2(LLVMInt8Type(), stride);
    return LLVMBuildGEP2(builder, element, pointer, &index, 1, "");
}

LLVMValueRef tbc_build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t bytes)
{
    return bytes ? tbc_build_step(builder, pointer, tbc_i64(bytes), 1) : pointer;
}

int64_t tbc_step_stride(LLVMValueRef step)
{
    LLVMTypeRef element = LLVMGetGEPSourceElementType(step);
    return tbc_is_integer(element) ? 1 : (int64_t)LLVMGetArrayLength2(element);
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

LLVMValueRef tbc_accessed_pointer(LLVMValueRef access)
{
    return LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0);
}

LLVMTypeRef tbc_accessed_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 0 : 1));
}

bool tbc_is_plain_access(LLVMValueRef instruction)
{
    if (!LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction))
        return false;
    // One core runs a whole threadgroup.
    return LLVMGetPointerAddressSpace(LLVMTypeOf(tbc_accessed_pointer(instruction))) == TBC_IR_THREADGROUP ||
           (!LLVMGetVolatile(instruction) && LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic);
}

unsigned tbc_argument_count(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}

void tbc_set_unrolling(LLVMValueRef branch, unsigned count)
{
    LLVMContextRef context = LLVMGetGlobalContext();
    const char *name = count > 1 ? "llvm.loop.unroll.count" : "llvm.loop.unroll.disable";
    LLVMMetadataRef hint[] = {LLVMMDStringInContext2(context, name, strlen(name)), LLVMValueAsMetadata(tbc_i32(count))};
    LLVMMetadataRef itself = LLVMTemporaryMDNode(context, NULL, 0);
    LLVMMetadataRef fields[] = {itself, LLVMMDNodeInContext2(context, hint, count > 1 ? 2 : 1)};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(context, fields, 2);
    LLVMMetadataReplaceAllUsesWith(itself, loop);
    LLVMSetMetadata(branch, tbc_metadata_kind("llvm.loop"), LLVMMetadataAsValue(context, loop));
}
