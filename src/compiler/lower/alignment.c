// Lowers the alignment of accesses that cast a struct's field to a wider type than its place allows, as quantised
// blocks do with `*(device uint *)block->bytes` at offset 2. Apple's GPUs tolerate that; NVIDIA's fault.
// Needs:  pointers in registers, and offsets that still name their struct: after sroa, before instcombine.
#include "base/numbers.h"
#include "compiler/lower/passes.h"

static bool is_users_struct(LLVMTypeRef type)
{
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = LLVMGetElementType(type);
    const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    return name && !tbc_library_struct_name(type) && !tbc_starts_with(name, "union.");
}

// Bits whose lowest is the alignment that the structs along a chain of offsets allow; 0 for any.
static uint64_t limit_bits(LLVMTargetDataRef layout, LLVMValueRef pointer)
{
    uint64_t offset = 0, sizes = 0;
    for (pointer = tbc_strip_casts(pointer); tbc_opcode(pointer) == LLVMGetElementPtr;
         pointer = tbc_strip_casts(LLVMGetOperand(pointer, 0))) {
        LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
        offset += tbc_constant_offset(layout, pointer);
        if (is_users_struct(type))
            sizes = LLVMABISizeOfType(layout, type) | offset;
    }
    return sizes;
}

void tbc_lower_alignments(LLVMModuleRef module)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (access, instructions) {
        if (!tbc_is_load_or_store(*access) || LLVMGetOrdering(*access))
            continue;
        LLVMValueRef pointer = tbc_accessed_pointer(*access);
        if (LLVMIsAAllocaInst(tbc_base_pointer(pointer)))
            continue;
        uint64_t bits = limit_bits(layout, pointer) | LLVMGetAlignment(*access);
        LLVMSetAlignment(*access, (unsigned)tbc_lowest_bit(bits));
    }
}
