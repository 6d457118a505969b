// Refuses what is left in a flat kernel that no device can run. Dead code may hold any of it.
#include "compiler/lower/passes.h"

static void check_call(LLVMValueRef call)
{
    LLVMValueRef callee = tbc_callee(call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return;
    if (!callee)
        tbc_refuse(call, "Tombac cannot call through a function pointer unless its target is known at compile time");
    if (!LLVMIsDeclaration(callee))
        tbc_refuse(call, "'%s' is recursive, and Tombac cannot run recursion; write it as a loop",
                   tbc_demangled_name(callee));
    if (tbc_calls(call, "__tbc_unsupported"))
        tbc_refuse(call, "%s is not supported", tbc_constant_string(LLVMGetOperand(call, 0)));
    if (!tbc_calls_prefix(call, "llvm.") && !tbc_calls_prefix(call, "__tbc_"))
        tbc_refuse(call, "the function '%s' is declared but never defined; link the file that defines it",
                   tbc_demangled_name(callee));
}

static void check_variables(LLVMValueRef instruction)
{
    bool updates = LLVMIsAMemIntrinsic(instruction) || tbc_is_atomic_update(instruction);
    int written = LLVMIsAStoreInst(instruction) ? 1 : updates ? 0 : -1;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef global = LLVMIsAGlobalVariable(tbc_base_pointer(LLVMGetOperand(instruction, i)));
        if (!global || tbc_space_of(global) == TBC_IR_THREADGROUP)
            continue;
        if (LLVMIsDeclaration(global))
            tbc_refuse(instruction, "the variable '%s' is declared but never defined; link the file that defines it",
                       tbc_demangled_name(global));
        if (i == written)
            tbc_refuse(instruction, "'%s' is written here, but a static or program-scope variable must be constant",
                       tbc_demangled_name(global));
        LLVMSetGlobalConstant(global, true);
    }
}

void tbc_refuse_impossible(LLVMModuleRef module)
{
    tbc_values instructions = tbc_instructions(LLVMGetNamedFunction(module, TBC_KERNEL_SYMBOL));
    TBC_EACH (instruction, instructions) {
        if (LLVMIsACallInst(*instruction))
            check_call(*instruction);
        if (LLVMIsAAllocaInst(*instruction) && !LLVMIsAConstantInt(LLVMGetOperand(*instruction, 0)))
            tbc_refuse(*instruction, "the length of an array must be a constant");
        check_variables(*instruction);
    }
}
