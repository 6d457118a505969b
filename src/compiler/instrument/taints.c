// Finds the values that could be unsound, so that only those get shadows.
#include "compiler/instrument/steps.h"

bool tbc_is_access(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction))
        return !tbc_is_invariant(instruction);
    return LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

bool tbc_may_overflow(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) &&
           LLVMTypeOf(instruction) == LLVMInt32Type() && LLVMGetNSW(instruction);
}

// The map holds addresses within this array, since it holds only pointers.
static char taint_sets[(TBC_TAINT_UNSET | TBC_TAINT_OVERFLOW) + 1];

unsigned tbc_taints_of(const tbc_instrumenter *in, LLVMValueRef value)
{
    const char *set = tbc_map_get(&in->taints, value);
    return set ? (unsigned)(set - taint_sets) : 0;
}

static bool passes_values_on(LLVMValueRef instruction)
{
    return LLVMIsAInstruction(instruction) && !LLVMIsALoadInst(instruction) && !tbc_is_access(instruction) &&
           LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind;
}

// With `within`, the taint keeps to those values.
static void spread(tbc_instrumenter *in, LLVMValueRef value, tbc_taint taint, const tbc_map *within)
{
    if (tbc_taints_of(in, value) & taint || (within && !tbc_map_get(within, value)))
        return;
    tbc_map_put(&in->taints, value, &taint_sets[tbc_taints_of(in, value) | taint]);
    TBC_EACH_USE (use, value)
        if (passes_values_on(LLVMGetUser(use)))
            spread(in, LLVMGetUser(use), taint, within);
}

static void add_sources(tbc_map *sources, LLVMValueRef value)
{
    if (!passes_values_on(value) || LLVMIsACmpInst(value) || tbc_map_get(sources, value))
        return;
    tbc_map_put(sources, value, value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        add_sources(sources, LLVMGetOperand(value, i));
}

// Device memory always has a value.
static bool may_be_unset(LLVMValueRef instruction)
{
    if (tbc_is_access(instruction))
        return !LLVMIsAStoreInst(instruction) &&
               LLVMGetPointerAddressSpace(LLVMTypeOf(tbc_accessed_pointer(instruction))) != TBC_IR_DEVICE;
    return tbc_calls(instruction, TBC_NOTE_UNSET) || tbc_calls(instruction, TBC_NOTE_LANE) ||
           tbc_calls(instruction, "__tbc_simd_shuffle");
}

void tbc_find_taints(tbc_instrumenter *in)
{
    tbc_map feeds_address = {0};
    tbc_values instructions = tbc_instructions(in->kernel->function);
    TBC_EACH (instruction, instructions) {
        if (tbc_is_access(*instruction))
            add_sources(&feeds_address, tbc_accessed_pointer(*instruction));
        if (may_be_unset(*instruction))
            spread(in, *instruction, TBC_TAINT_UNSET, NULL);
    }
    TBC_EACH (instruction, instructions)
        if (tbc_may_overflow(*instruction))
            spread(in, *instruction, TBC_TAINT_OVERFLOW, &feeds_address);
}
