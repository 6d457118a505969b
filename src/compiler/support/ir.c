#include "compiler/support/ir.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "compiler/support/report.h"

tbc_values tbc_instructions(LLVMValueRef function)
{
    tbc_values all = {0};
    TBC_EACH_BLOCK (block, function)
        TBC_EACH_INSTRUCTION (instruction, block)
            TBC_PUSH(all, instruction);
    return all;
}

tbc_values tbc_users(LLVMValueRef value)
{
    tbc_values users = {0};
    TBC_EACH_USE (use, value)
        TBC_PUSH(users, LLVMGetUser(use));
    return users;
}

tbc_values tbc_definitions(LLVMModuleRef module)
{
    tbc_values all = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            TBC_PUSH(all, function);
    return all;
}

tbc_values tbc_module_instructions(LLVMModuleRef module)
{
    tbc_values all = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        TBC_EACH_BLOCK (block, function)
            TBC_EACH_INSTRUCTION (instruction, block)
                TBC_PUSH(all, instruction);
    return all;
}

tbc_values tbc_calls_to(LLVMModuleRef module, const char *name)
{
    tbc_values calls = {0};
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (function)
        TBC_EACH_USE (use, function)
            if (tbc_calls(LLVMGetUser(use), name))
                TBC_PUSH(calls, LLVMGetUser(use));
    return calls;
}

LLVMOpcode tbc_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

LLVMValueRef tbc_strip_casts(LLVMValueRef pointer)
{
    while (tbc_opcode(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

LLVMValueRef tbc_base_pointer(LLVMValueRef pointer)
{
    while (tbc_opcode(pointer) == LLVMAddrSpaceCast || tbc_opcode(pointer) == LLVMGetElementPtr)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

LLVMValueRef tbc_function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

const char *tbc_constant_string(LLVMValueRef pointer)
{
    LLVMValueRef global = LLVMIsAGlobalVariable(tbc_base_pointer(pointer));
    LLVMValueRef bytes = global ? LLVMIsAConstantDataArray(LLVMGetInitializer(global)) : NULL;
    size_t length = 0;
    const char *text = bytes && LLVMIsConstantString(bytes) ? LLVMGetAsString(bytes, &length) : NULL;
    return tbc_copy(text, length);
}

const char *tbc_value_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *tbc_callee_name(LLVMValueRef value)
{
    LLVMValueRef callee = LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
    return callee ? tbc_value_name(callee) : "";
}

bool tbc_calls(LLVMValueRef value, const char *name)
{
    return strcmp(tbc_callee_name(value), name) == 0;
}

bool tbc_calls_prefix(LLVMValueRef value, const char *prefix)
{
    return strncmp(tbc_callee_name(value), prefix, strlen(prefix)) == 0;
}

LLVMValueRef tbc_i32(int64_t value)
{
    return LLVMConstInt(LLVMInt32Type(), (uint32_t)value, false);
}

LLVMValueRef tbc_i64(int64_t value)
{
    return LLVMConstInt(LLVMInt64Type(), (uint64_t)value, false);
}

uint64_t tbc_constant_operand(LLVMValueRef instruction, unsigned operand)
{
    LLVMValueRef value = LLVMGetOperand(instruction, operand);
    if (!LLVMIsAConstantInt(value))
        tbc_refuse(instruction, "argument %u of %s must be a constant", operand + 1, tbc_callee_name(instruction));
    return LLVMConstIntGetZExtValue(value);
}

LLVMBuilderRef tbc_before(LLVMValueRef instruction)
{
    static LLVMBuilderRef builder;
    if (!builder)
        builder = LLVMCreateBuilder();
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    return builder;
}

void tbc_replace(LLVMValueRef instruction, LLVMValueRef replacement)
{
    LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

void tbc_erase_calls(LLVMModuleRef module, const char *name, LLVMValueRef result)
{
    tbc_values calls = tbc_calls_to(module, name);
    TBC_EACH (call, calls) {
        if (result)
            LLVMReplaceAllUsesWith(*call, result);
        LLVMInstructionEraseFromParent(*call);
    }
}

static LLVMModuleRef module_of(LLVMBuilderRef builder)
{
    return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
}

LLVMValueRef tbc_build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                            unsigned count)
{
    LLVMValueRef callee = LLVMGetNamedFunction(module_of(builder), name);
    if (!callee) {
        LLVMTypeRef *types = TBC_NEW(LLVMTypeRef, count);
        for (unsigned i = 0; i < count; i++)
            types[i] = LLVMTypeOf(arguments[i]);
        callee = LLVMAddFunction(module_of(builder), name, LLVMFunctionType(result, types, count, false));
    }
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

LLVMValueRef tbc_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(module_of(builder), LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

unsigned tbc_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

unsigned tbc_metadata_kind(const char *name)
{
    return LLVMGetMDKindID(name, (unsigned)strlen(name));
}

void tbc_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value)
{
    unsigned kind = tbc_attribute_kind(name);
    LLVMAddAttributeAtIndex(function, index, LLVMCreateEnumAttribute(LLVMGetGlobalContext(), kind, value));
}

bool tbc_is_invariant(LLVMValueRef load)
{
    return LLVMGetMetadata(load, tbc_metadata_kind("invariant.load")) != NULL;
}

void tbc_set_invariant(LLVMValueRef load)
{
    LLVMSetMetadata(load, tbc_metadata_kind("invariant.load"), LLVMMDNode(NULL, 0));
}

// The head moves rather than the tail, because the C API cannot change the blocks that a successor's phis name.
LLVMBasicBlockRef tbc_split_before(LLVMValueRef instruction)
{
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlock(tail, "");
    tbc_values branches = tbc_users(LLVMBasicBlockAsValue(tail));
    TBC_EACH (branch, branches)
        for (unsigned i = 0; i < LLVMGetNumSuccessors(*branch); i++)
            if (LLVMGetSuccessor(*branch, i) == tail)
                LLVMSetSuccessor(*branch, i, head);

    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef moved = LLVMGetFirstInstruction(tail); moved != instruction;
         moved = LLVMGetFirstInstruction(tail)) {
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(builder, moved);
    }
    LLVMBuildBr(builder, tail);
    LLVMDisposeBuilder(builder);
    return head;
}

void tbc_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    if (error)
        tbc_give_up(TBC_ERROR_COMPILER, "LLVM refused the passes '%s': %s", passes, LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

static void dump(LLVMModuleRef module, const char *stage, const char *directory)
{
    static unsigned serial;
    static clock_t last;
    fprintf(stderr, "%7.1f ms  %s\n", (double)(clock() - last) * 1000 / CLOCKS_PER_SEC, stage);
    char *message = NULL;
    if (LLVMPrintModuleToFile(module, tbc_format("%s/%02u-%s.ll", directory, serial++, stage), &message))
        fprintf(stderr, "cannot write to TOMBAC_DUMP: %s\n", message);
    last = clock();
}

void tbc_stage_done(LLVMModuleRef module, const char *stage)
{
    const char *directory = getenv("TOMBAC_DUMP");
    if (directory)
        dump(module, stage, directory);
    char *message = NULL;
    if ((directory || getenv("TOMBAC_VERIFY")) && LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        tbc_give_up(TBC_ERROR_COMPILER, "internal error: invalid IR after '%s': %.2000s", stage, message);
    LLVMDisposeMessage(message);
}

LLVMTargetMachineRef tbc_target_machine(const char *triple, const char *cpu, const char *features)
{
    if (strstr(triple, "nvptx")) {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
    } else {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86AsmParser();
    }
    LLVMTargetRef target = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        tbc_give_up(TBC_ERROR_COMPILER, "this LLVM lacks the target %s: %s", triple, message);
    return LLVMCreateTargetMachine(target, triple, cpu, features, LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}
