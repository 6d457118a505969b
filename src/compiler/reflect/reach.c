#include "compiler/reflect/reach.h"

#include "base/numbers.h"

static void note(tbc_reach *reach, LLVMValueRef value)
{
    if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || tbc_reaches(reach, value))
        return;
    tbc_map_put(&reach->seen, value, value);
    if (LLVMIsAGlobalValue(value))
        TBC_PUSH(reach->globals, value);
    else
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            note(reach, LLVMGetOperand(value, i));
}

static void visit(tbc_reach *reach, LLVMValueRef global)
{
    if (LLVMIsAFunction(global)) {
        TBC_EACH_BLOCK (block, global)
            TBC_EACH_INSTRUCTION (instruction, block)
                for (int i = 0, count = LLVMGetNumOperands(instruction); i < count; i++)
                    note(reach, LLVMGetOperand(instruction, i));
        return;
    }
    if (LLVMGetNumOperands(global))
        note(reach, LLVMGetOperand(global, 0));
    if (reach->program)
        TBC_EACH (derived, reach->program->derived)
            if (derived->variable == global)
                note(reach, derived->initialiser);
}

void tbc_reach_add(tbc_reach *reach, LLVMValueRef root)
{
    size_t next = reach->globals.count;
    for (note(reach, root); next < reach->globals.count; next++)
        visit(reach, reach->globals.items[next]);
}

bool tbc_reaches(const tbc_reach *reach, LLVMValueRef global)
{
    return tbc_map_get(&reach->seen, global) != NULL;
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
