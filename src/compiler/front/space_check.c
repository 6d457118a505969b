// To clang, `thread` is the space that every other converts to. Metal has no such conversion, and one could hide a call
// to the wrong overload, so the casts are looked for in the IR. One to a reference or to a method's object is how
// copies work; it is a fault only where the reference is writable, or an overload for a named space was passed over.
#include <llvm-c/DebugInfo.h>

#include "compiler/front/modules.h"
#include "compiler/front/rewrite/rewrite.h"

static bool is_users(LLVMValueRef function)
{
    return LLVMIsAFunction(function) && LLVMGetSubprogram(function) &&
           !tbc_starts_with(tbc_file_of(function), TBC_FRONT_STDLIB);
}

// `name` is from debug info, as in "load<float>" or "operator[]".
static bool is_named(const tbc_declaration *function, const char *name)
{
    const tbc_token *own = function->kind == TBC_DECLARE_FUNCTION ? tbc_first_declarator(function)->name : NULL;
    if (!own || !tbc_starts_with(name, own->word->text))
        return false;
    const char *rest = name + own->word->length;
    return tbc_is(own, "operator") ? tbc_starts_with(rest + (*rest == ' '), own[1].word->text) : !*rest || *rest == '<';
}

static bool has_overload_for_a_named_space(const tbc_unit *unit, const char *name, bool of_object)
{
    TBC_EACH (each, unit->outline->all) {
        const tbc_declaration *function = *each;
        if (!is_named(function, name))
            continue;
        const tbc_token *space = tbc_method_space(function);
        if (of_object && space && !tbc_is(space, "thread") && !tbc_is_constructor(function) &&
            strcmp(name, "operator=") != 0)
            return true;
        TBC_EACH (parameter, function->parameters)
            if (!of_object && tbc_find_specifier(unit->outline, *parameter, TBC_NAMED_SPACES))
                return true;
    }
    return false;
}

// As `thread float &x` is. A const reference may stand for a copy.
static bool is_writable_reference(const tbc_unit *unit, LLVMValueRef callee, const char *parameter_name)
{
    const char *name = tbc_source_name(callee);
    bool found = false;
    TBC_EACH (each, unit->outline->all) {
        const tbc_token *own = (*each)->kind == TBC_DECLARE_PARAMETER ? tbc_first_declarator(*each)->name : NULL;
        if (!own || !tbc_is(own, parameter_name) || !is_named((*each)->parent, name))
            continue;
        if (!tbc_find_specifier(unit->outline, *each, "thread") || tbc_find_specifier(unit->outline, *each, "const"))
            return false;
        found = true;
    }
    return found;
}

static bool passes_as_thread(const tbc_unit *unit, LLVMValueRef call, LLVMValueRef cast)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (!is_users(callee))
        return false;
    unsigned reference = tbc_attribute_kind("dereferenceable");
    unsigned by_value = tbc_attribute_kind("byval");
    for (unsigned i = 0; i < LLVMCountParams(callee); i++) {
        if (LLVMGetOperand(call, i) != cast || LLVMGetEnumAttributeAtIndex(callee, i + 1, by_value))
            continue;
        const char *parameter = tbc_value_name(LLVMGetParam(callee, i));
        bool is_object = !strcmp(parameter, "this");
        bool is_pointer = !is_object && !LLVMGetEnumAttributeAtIndex(callee, i + 1, reference);
        if (is_pointer || is_writable_reference(unit, callee, parameter) ||
            has_overload_for_a_named_space(unit, tbc_source_name(callee), is_object))
            return true;
    }
    return false;
}

// The instruction at fault; or NULL.
static LLVMValueRef changes_space(const tbc_unit *unit, LLVMValueRef cast)
{
    if (tbc_space_of(cast))
        return cast;
    TBC_EACH_USE (use, cast) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAReturnInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == cast) ||
            (LLVMIsACallInst(user) && passes_as_thread(unit, user, cast)))
            return user;
    }
    return NULL;
}

static tbc_diagnostic describe_fault(LLVMValueRef cast, LLVMValueRef fault)
{
    static const char *const names[] = {"thread", "device or constant", "", "threadgroup"};
    LLVMValueRef where = LLVMGetDebugLocLine(fault) ? fault : tbc_function_of(fault);
    return (tbc_diagnostic){
        .file = tbc_file_of(where),
        .line = LLVMGetDebugLocLine(where),
        .column = LLVMGetDebugLocColumn(where),
        .message = tbc_format("a pointer or reference cannot change address space, here from %s to %s; give both sides "
                              "the same space, or copy the value",
                              names[tbc_space_of(LLVMGetOperand(cast, 0)) % 4], names[tbc_space_of(cast) % 4]),
    };
}

static void check_function(const tbc_unit *unit, LLVMValueRef function, tbc_diagnostics *diagnostics)
{
    TBC_EACH_BLOCK (block, function) {
        TBC_EACH_INSTRUCTION (cast, block) {
            LLVMValueRef fault = LLVMIsAAddrSpaceCastInst(cast) ? changes_space(unit, cast) : NULL;
            if (fault) {
                TBC_PUSH(*diagnostics, describe_fault(cast, fault));
                return;
            }
        }
    }
}

void tbc_check_spaces(const tbc_unit *unit, const tbc_text *bitcode, tbc_diagnostics *diagnostics)
{
    LLVMModuleRef module = tbc_read_module(bitcode->data, bitcode->size, false);
    TBC_EACH_FUNCTION (function, module)
        if (is_users(function))
            check_function(unit, function, diagnostics);
}
