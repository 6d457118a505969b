#include "compiler/front/reach.h"

#include "base/numbers.h"

static void note(tbc_reach *reach, LLVMValueRef value, LLVMValueRef user)
{
    if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || tbc_reaches(reach, value))
        return;
    tbc_map_put(&reach->first_user, value, user);
    if (LLVMIsAGlobalValue(value))
        TBC_PUSH(reach->globals, value);
    else
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            note(reach, LLVMGetOperand(value, i), user);
}

void tbc_reach_add_named_by(tbc_reach *reach, LLVMValueRef function)
{
    TBC_EACH_BLOCK (block, function)
        TBC_EACH_INSTRUCTION (instruction, block)
            for (int i = 0, count = LLVMGetNumOperands(instruction); i < count; i++)
                note(reach, LLVMGetOperand(instruction, i), instruction);
}

static void visit(tbc_reach *reach, LLVMValueRef global)
{
    if (LLVMIsAFunction(global)) {
        tbc_reach_add_named_by(reach, global);
        return;
    }
    if (LLVMGetNumOperands(global))
        note(reach, LLVMGetOperand(global, 0), global);
    if (reach->program)
        TBC_EACH (derived, reach->program->derived)
            if (derived->variable == global)
                note(reach, derived->initialiser, global);
}

void tbc_reach_add(tbc_reach *reach, LLVMValueRef root)
{
    size_t next = reach->globals.count;
    for (note(reach, root, root); next < reach->globals.count; next++)
        visit(reach, reach->globals.items[next]);
}

bool tbc_reaches(const tbc_reach *reach, LLVMValueRef global)
{
    return tbc_map_get(&reach->first_user, global) != NULL;
}

size_t tbc_threadgroup_bytes(const tbc_reach *reach)
{
    size_t bytes = 0;
    TBC_EACH (global, reach->globals) {
        if (tbc_space_of(*global) != TBC_IR_THREADGROUP)
            continue;
        bytes = tbc_round_up(bytes, TBC_MAX(LLVMGetAlignment(*global), 1));
        bytes +=
            LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(*global)), LLVMGlobalGetValueType(*global));
    }
    return bytes;
}
