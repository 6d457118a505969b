// Cuts each load and store to widths of 1, 2, 4 or 8 bytes, which is all that a lane's slot can hold. Bit-fields and
// LLVM's own vectors make others.
#include "compiler/instrument/steps.h"

static bool fits_slot(LLVMTargetDataRef layout, LLVMTypeRef type)
{
    uint64_t size = LLVMStoreSizeOfType(layout, type);
    return !tbc_is_vector(type) && size <= sizeof(uint64_t) && !(size & (size - 1));
}

static void cut(LLVMTargetDataRef layout, LLVMValueRef access)
{
    LLVMBuilderRef builder = tbc_before(access);
    LLVMTypeRef type = tbc_accessed_type(access), whole = LLVMIntType((unsigned)LLVMSizeOfTypeInBits(layout, type));
    bool loads = LLVMIsALoadInst(access);
    LLVMValueRef bits = loads ? LLVMConstNull(whole) : LLVMBuildBitCast(builder, LLVMGetOperand(access, 0), whole, "");
    for (unsigned at = 0, size = (unsigned)LLVMStoreSizeOfType(layout, type), width = sizeof(uint32_t); at < size;
         at += width) {
        while (width > size - at)
            width /= 2;
        unsigned alignment = (LLVMGetAlignment(access) | at) & -(LLVMGetAlignment(access) | at);
        LLVMValueRef place = tbc_offset_pointer(builder, tbc_accessed_pointer(access), at),
                     shift = LLVMConstInt(whole, 8ULL * at, false);
        if (loads) {
            LLVMValueRef part =
                LLVMBuildZExt(builder, tbc_build_load(builder, LLVMIntType(8 * width), place, alignment), whole, "");
            bits = LLVMBuildOr(builder, bits, LLVMBuildShl(builder, part, shift, ""), "");
        } else {
            tbc_build_store(
                builder, LLVMBuildTrunc(builder, LLVMBuildLShr(builder, bits, shift, ""), LLVMIntType(8 * width), ""),
                place, alignment);
        }
    }
    if (loads)
        LLVMReplaceAllUsesWith(access, LLVMBuildBitCast(builder, bits, type, ""));
    LLVMInstructionEraseFromParent(access);
}

void tbc_cut_wide_accesses(LLVMModuleRef module)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (access, instructions)
        if ((LLVMIsALoadInst(*access) || LLVMIsAStoreInst(*access)) && !fits_slot(layout, tbc_accessed_type(*access)))
            cut(layout, *access);
}
