// Marks the loads that no store can affect: from `constant` arguments, and from the records of textures and samplers.
// `const device` is not enough, since programs bind one buffer as both input and output.
#include "compiler/lower/passes.h"
#include "format/reflection.h"

static bool is_fixed(const tbc_map *roots, LLVMValueRef pointer, tbc_map *visited)
{
    pointer = tbc_base_pointer(pointer);
    if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))
        return tbc_map_get(roots, pointer) || (LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer));
    if (tbc_map_get(visited, pointer))
        return true;
    tbc_map_put(visited, pointer, pointer);
    for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
        if (!is_fixed(roots, LLVMGetOperand(pointer, i), visited))
            return false;
    return true;
}

void tbc_mark_invariant_loads(LLVMModuleRef module, const tbc_reflection *reflection)
{
    tbc_map roots = {0};
    tbc_values addresses = tbc_calls_to(module, TBC_ARGUMENT_ADDRESS),
               states = tbc_calls_to(module, "__tbc_record_state");
    TBC_EACH (address, addresses) {
        const tbc_argument *argument =
            reflection->arguments[tbc_argument_at_word(reflection, (uint32_t)tbc_constant_operand(*address, 0))];
        if (argument->kind != TBC_ARGUMENT_BUFFER || argument->space == TBC_SPACE_CONSTANT)
            tbc_map_put(&roots, *address, *address);
    }
    TBC_EACH (state, states) // Records that came from an argument buffer.
        tbc_map_put(&roots, tbc_base_pointer(LLVMGetOperand(*state, 0)), *state);
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (load, instructions)
        if (LLVMIsALoadInst(*load) && !LLVMGetVolatile(*load) && !LLVMGetOrdering(*load) &&
            is_fixed(&roots, LLVMGetOperand(*load, 0), &(tbc_map){0}))
            tbc_set_invariant(*load);
}
