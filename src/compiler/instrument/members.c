// An index past a struct's member array usually lands in the next member, still inside the object. So its pointer is
// moved to where no object lies, and the access is caught like any other.
#include <string.h>

#include "compiler/instrument/steps.h"

// It becomes a reference, or goes to one of the library's atomic functions.
static bool is_accessed_by_call(LLVMValueRef pointer, LLVMValueRef call)
{
    unsigned reference = tbc_attribute_kind("dereferenceable");
    for (unsigned i = 0; tbc_callee(call) && i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == pointer && LLVMGetCallSiteEnumAttribute(call, i + 1, reference))
            return true;
    return tbc_calls_prefix(call, "_ZN5metal") && strstr(tbc_callee_name(call), "atomic_");
}

// A pointer that is only formed may lie at the end. One that is stored or returned is taken for that kind.
static bool is_only_accessed(LLVMValueRef pointer)
{
    TBC_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_part =
            LLVMIsAAddrSpaceCastInst(user) || (LLVMIsAGetElementPtrInst(user) && LLVMGetNumOperands(user) > 2);
        bool accesses = LLVMIsAMemIntrinsic(user) || is_accessed_by_call(pointer, user) ||
                        (tbc_is_load_or_store(user) && tbc_accessed_pointer(user) == pointer);
        if (is_part ? !is_only_accessed(user) : !accesses)
            return false;
    }
    return true;
}

static bool picks_member(LLVMValueRef pointer, LLVMTypeRef array)
{
    LLVMTypeRef owner = LLVMIsAGetElementPtrInst(pointer) ? LLVMGetGEPSourceElementType(pointer) : NULL;
    return owner && LLVMGetTypeKind(owner) == LLVMStructTypeKind && LLVMGetNumOperands(pointer) == 3 &&
           tbc_element_type(owner, (unsigned)tbc_constant_operand(pointer, 2)) == array;
}

// An array of one element or none is how a struct says that any number follow.
void tbc_guard_member_index(LLVMValueRef element)
{
    LLVMTypeRef array = LLVMGetGEPSourceElementType(element);
    if (LLVMGetTypeKind(array) != LLVMArrayTypeKind || tbc_element_count(array) <= 1 ||
        LLVMGetNumOperands(element) != 3 || !picks_member(LLVMGetOperand(element, 0), array) ||
        !is_only_accessed(element))
        return;
    LLVMBuilderRef builder = tbc_before(element);
    LLVMValueRef index = LLVMGetOperand(element, 2);
    LLVMValueRef inside =
        LLVMBuildICmp(builder, LLVMIntULT, index, LLVMConstInt(LLVMTypeOf(index), tbc_element_count(array), false), "");
    LLVMValueRef shift = LLVMBuildSelect(builder, inside, tbc_i64(0), tbc_i64(TBC_OUTSIDE_MEMBER), "");
    LLVMSetOperand(element, 0, LLVMBuildGEP2(builder, LLVMInt8Type(), LLVMGetOperand(element, 0), &shift, 1, ""));
    LLVMGEPSetNoWrapFlags(element, 0);
}
