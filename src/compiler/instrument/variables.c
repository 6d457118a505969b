// Notes that each of the user's variables starts unset, each time that its declaration is reached.
#include <string.h>

#include "compiler/instrument/instrument.h"
#include "compiler/instrument/steps.h"
#include "compiler/support/debug_info.h"

#define DECLARES "tbc.declares" // Metadata with a name, on an idle pointer to that variable.

enum { LARGEST_VARIABLE = 256 };

// A parameter has its value before it is declared.
static void mark_declarations_in(LLVMValueRef function)
{
    tbc_map used = {0};
    tbc_values instructions = tbc_instructions(function);
    TBC_EACH (each, instructions) {
        for (int i = 0; i < LLVMGetNumOperands(*each) && !LLVMIsAAddrSpaceCastInst(*each); i++)
            if (tbc_is_pointer(LLVMTypeOf(LLVMGetOperand(*each, i))))
                tbc_map_put(&used, tbc_strip_casts(LLVMGetOperand(*each, i)), *each);
        LLVMValueRef variable = LLVMIsADbgDeclareInst(*each) ? LLVMGetOperand(LLVMGetOperand(*each, 0), 0) : NULL;
        variable = variable ? LLVMIsAAllocaInst(tbc_strip_casts(variable)) : NULL;
        if (!variable || tbc_map_get(&used, variable))
            continue;
        LLVMValueRef mark = LLVMBuildGEP2(tbc_before(*each), LLVMInt8Type(), variable, TBC_VALUES(tbc_i64(0)), "");
        const char *name = tbc_di_string(LLVMValueAsMetadata(LLVMGetOperand(*each, 1)), TBC_DI_VARIABLE_NAME);
        LLVMSetMetadata(mark, tbc_metadata_kind(DECLARES),
                        LLVMMDNode(TBC_VALUES(LLVMMDString(name, (unsigned)strlen(name)))));
    }
}

void tbc_mark_declarations(LLVMModuleRef module)
{
    bool had_records = LLVMIsNewDbgInfoFormat(module);
    LLVMSetIsNewDbgInfoFormat(module, false); // The C API cannot read debug records.
    tbc_values functions = tbc_definitions(module);
    TBC_EACH (function, functions)
        if (LLVMGetSubprogram(*function) && !tbc_is_library_function(*function))
            mark_declarations_in(*function);
    LLVMSetIsNewDbgInfoFormat(module, had_records);
}

// The library's vectors, matrices and the like hold arrays too, but index them soundly.
bool tbc_holds_array(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    const char *name = tbc_library_struct_name(type);
    if (name && !tbc_starts_with(name, "array"))
        return false;
    for (unsigned i = 0; i < tbc_element_count(type); i++)
        if (!tbc_may_be_padding(type, i) && tbc_holds_array(tbc_element_type(type, i)))
            return true;
    return false;
}

static void store_unset(LLVMBuilderRef builder, LLVMTargetDataRef layout, LLVMValueRef variable, LLVMValueRef name,
                        LLVMTypeRef type, uint64_t offset)
{
    if (tbc_is_aggregate(type)) {
        for (unsigned i = 0; i < tbc_element_count(type); i++)
            if (!tbc_may_be_padding(type, i))
                store_unset(builder, layout, variable, name, tbc_element_type(type, i),
                            offset + tbc_element_offset(layout, type, i));
        return;
    }
    LLVMValueRef value = tbc_build_call(builder, TBC_NOTE_UNSET, LLVMInt64Type(), &name, 1);
    value = LLVMBuildIntCast2(builder, value, LLVMIntType((unsigned)LLVMSizeOfTypeInBits(layout, type)), false, "");
    value =
        tbc_is_pointer(type) ? LLVMBuildIntToPtr(builder, value, type, "") : LLVMBuildBitCast(builder, value, type, "");
    tbc_build_store(builder, value, tbc_offset_pointer(builder, variable, offset), 1);
}

// A variable with no mark, such as a temporary, starts with its function.
static void note_variable(tbc_instrumenter *in, LLVMValueRef variable)
{
    LLVMValueRef start = LLVMGetNextInstruction(variable), name = tbc_i32((int64_t)in->names.count);
    TBC_PUSH(in->names, "");
    TBC_EACH_USE (use, variable) {
        LLVMValueRef mark = LLVMGetMetadata(LLVMGetUser(use), tbc_metadata_kind(DECLARES));
        if (mark) {
            start = LLVMGetUser(use);
            in->names.items[in->names.count - 1] = tbc_di_string(LLVMValueAsMetadata(mark), 0);
        }
    }
    LLVMTypeRef type = LLVMGetAllocatedType(variable);
    if (tbc_holds_array(type) || LLVMABISizeOfType(in->layout, type) > LARGEST_VARIABLE)
        tbc_build_call(tbc_before(start), TBC_NOTE_DECLARE, LLVMVoidType(), TBC_VALUES(variable, name));
    else
        store_unset(tbc_before(start), in->layout, variable, name, type, 0);
}

void tbc_note_variables(tbc_instrumenter *in, LLVMValueRef function)
{
    tbc_values instructions = tbc_instructions(function);
    TBC_EACH (variable, instructions)
        if (LLVMIsAAllocaInst(*variable))
            note_variable(in, *variable);
}
