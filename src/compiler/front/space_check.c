// To clang, `thread` is the space that every other converts to. Metal has no such conversion, and one could hide a call
// to the wrong overload, so the casts are looked for in the IR. Those to a method's `this` are how copies work.
#include <llvm-c/DebugInfo.h>

#include "compiler/front/modules.h"
#include "compiler/front/unit.h"

static const char *file_of(LLVMValueRef value)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &length);
    return tbc_copy(file, length);
}

static bool is_users(LLVMValueRef function)
{
    return LLVMIsAFunction(function) && LLVMGetSubprogram(function) &&
           strncmp(file_of(function), TBC_FRONT_STDLIB, strlen(TBC_FRONT_STDLIB)) != 0;
}

static bool has_overload_for_a_named_space(const tbc_unit *unit, const char *name)
{
    const tbc_word *word = tbc_intern(name, strcspn(name, "<"));
    TBC_EACH (each, unit->outline->all) {
        const tbc_declaration *parameter = *each;
        if (parameter->kind != TBC_DECLARE_PARAMETER)
            continue;
        const tbc_token *function = tbc_first_declarator(parameter->parent)->name;
        if (function && function->word == word && tbc_find_specifier(unit->outline, parameter, TBC_NAMED_SPACES))
            return true;
    }
    return false;
}

static bool passes_as_thread(const tbc_unit *unit, LLVMValueRef call, LLVMValueRef cast)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (!is_users(callee))
        return false;
    unsigned reference = LLVMGetEnumAttributeKindForName("dereferenceable", strlen("dereferenceable"));
    unsigned by_value = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    for (unsigned i = 0; i < LLVMCountParams(callee); i++) {
        if (LLVMGetOperand(call, i) != cast || !strcmp(tbc_value_name(LLVMGetParam(callee, i)), "this") ||
            LLVMGetEnumAttributeAtIndex(callee, i + 1, by_value))
            continue;
        if (!LLVMGetEnumAttributeAtIndex(callee, i + 1, reference) ||
            has_overload_for_a_named_space(unit, tbc_source_name(callee)))
            return true;
    }
    return false;
}

// The instruction at fault; or NULL.
static LLVMValueRef changes_space(const tbc_unit *unit, LLVMValueRef cast)
{
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(cast)))
        return cast;
    TBC_EACH_USE (use, cast) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAReturnInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == cast) ||
            (LLVMIsACallInst(user) && passes_as_thread(unit, user, cast)))
            return user;
    }
    return NULL;
}

static void check_function(const tbc_unit *unit, LLVMValueRef function, tbc_diagnostics *diagnostics)
{
    TBC_EACH_BLOCK (block, function) {
        TBC_EACH_INSTRUCTION (cast, block) {
            LLVMValueRef fault = LLVMIsAAddrSpaceCastInst(cast) ? changes_space(unit, cast) : NULL;
            if (!fault)
                continue;
            unsigned from = LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(cast, 0)));
            unsigned to = LLVMGetPointerAddressSpace(LLVMTypeOf(cast));
            static const char *const names[] = {"thread", "device or constant", "", "threadgroup"};
            bool placed = LLVMGetDebugLocLine(fault) != 0;
            TBC_PUSH(*diagnostics,
                     (tbc_diagnostic){
                         .file = file_of(placed ? fault : function),
                         .line = LLVMGetDebugLocLine(placed ? fault : function),
                         .column = placed ? LLVMGetDebugLocColumn(fault) : 0,
                         .message =
                             tbc_format("a pointer or reference cannot change address space, here from %s to %s; give "
                                        "both sides the same space, or copy the value",
                                        names[from % 4], names[to % 4])});
            return;
        }
    }
}

void tbc_check_spaces(const tbc_unit *unit, const tbc_text *bitcode, tbc_diagnostics *diagnostics)
{
    LLVMModuleRef module = tbc_read_module(bitcode->data, bitcode->size, false);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (is_users(function))
            check_function(unit, function, diagnostics);
}
