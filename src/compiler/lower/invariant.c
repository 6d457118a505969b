// Marks the loads that no store can affect: from `constant` arguments, and from the records of textures and samplers.
// `const device` is not enough, since programs bind one buffer as both input and output.
#include "compiler/lower/passes.h"
#include "format/reflection.h"

static bool is_fixed(const tbc_map *roots, LLVMValueRef pointer)
{
    tbc_values origins = tbc_origins(pointer);
    TBC_EACH (origin, origins)
        if (!tbc_map_get(roots, *origin) && !(LLVMIsAGlobalVariable(*origin) && LLVMIsGlobalConstant(*origin)))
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
        if (tbc_is_plain_load(*load) && is_fixed(&roots, tbc_accessed_pointer(*load)))
            tbc_set_invariant(*load);
}
