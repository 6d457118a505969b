#include "compiler/support/ir.h"

#include <llvm-c/Target.h>
#include <string.h>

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
    TBC_EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function))
            TBC_PUSH(all, function);
    return all;
}

tbc_values tbc_module_instructions(LLVMModuleRef module)
{
    tbc_values all = {0};
    TBC_EACH_FUNCTION (function, module)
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

tbc_values tbc_origins(LLVMValueRef pointer)
{
    tbc_values origins = {0}, work = {0};
    tbc_map seen = {0};
    for (TBC_PUSH(work, pointer); work.count;) {
        LLVMValueRef base = tbc_base_pointer(work.items[--work.count]);
        if (tbc_map_get(&seen, base))
            continue;
        tbc_map_put(&seen, base, base);
        if (!LLVMIsAPHINode(base) && !LLVMIsASelectInst(base))
            TBC_PUSH(origins, base);
        else
            for (int i = LLVMIsASelectInst(base) ? 1 : 0; i < LLVMGetNumOperands(base); i++)
                TBC_PUSH(work, LLVMGetOperand(base, i));
    }
    return origins;
}

unsigned tbc_space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

bool tbc_is_load_or_store(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) || LLVMIsAStoreInst(value);
}

bool tbc_is_atomic_update(LLVMValueRef value)
{
    return LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value);
}

bool tbc_is_volatile_or_atomic(LLVMValueRef load_or_store)
{
    return LLVMGetVolatile(load_or_store) || LLVMGetOrdering(load_or_store) != LLVMAtomicOrderingNotAtomic;
}

bool tbc_is_plain_load(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) && !tbc_is_volatile_or_atomic(value);
}

LLVMValueRef tbc_accessed_pointer(LLVMValueRef access)
{
    return LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0);
}

LLVMTypeRef tbc_accessed_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 0 : 1));
}

uint64_t tbc_size_in(LLVMValueRef instruction, LLVMTypeRef type)
{
    LLVMModuleRef module = LLVMGetGlobalParent(tbc_function_of(instruction));
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
}

unsigned tbc_argument_count(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}

LLVMValueRef tbc_after_phis(LLVMValueRef instruction)
{
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

LLVMValueRef tbc_place_of_use(LLVMValueRef user, unsigned operand)
{
    return LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand)) : user;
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

const char *tbc_file_of(LLVMValueRef value)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &length);
    return tbc_copy(file, length);
}

LLVMValueRef tbc_callee(LLVMValueRef value)
{
    return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

const char *tbc_callee_name(LLVMValueRef value)
{
    return tbc_callee(value) ? tbc_value_name(tbc_callee(value)) : "";
}

bool tbc_calls(LLVMValueRef value, const char *name)
{
    return strcmp(tbc_callee_name(value), name) == 0;
}

bool tbc_calls_prefix(LLVMValueRef value, const char *prefix)
{
    return tbc_starts_with(tbc_callee_name(value), prefix);
}

uint64_t tbc_constant_operand(LLVMValueRef instruction, unsigned operand)
{
    LLVMValueRef value = LLVMGetOperand(instruction, operand);
    if (!LLVMIsAConstantInt(value))
        tbc_refuse(instruction, "argument %u of %s must be a constant", operand + 1, tbc_callee_name(instruction));
    return LLVMConstIntGetZExtValue(value);
}

unsigned tbc_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

unsigned tbc_metadata_kind(const char *name)
{
    return LLVMGetMDKindID(name, (unsigned)strlen(name));
}

bool tbc_has_flag(LLVMValueRef instruction, const char *name)
{
    return LLVMGetMetadata(instruction, tbc_metadata_kind(name)) != NULL;
}

bool tbc_is_invariant(LLVMValueRef load)
{
    return tbc_has_flag(load, "invariant.load");
}
