// A load can be at fault even if its value is discarded. So the user's loads are made volatile, until it is known that
// they lie inside their objects.
#include "compiler/instrument/steps.h"
#include "format/reflection.h"

// Single constants, such as function constants, must still fold, and single variables must still become registers.
static bool is_worth_keeping(LLVMValueRef pointer)
{
    LLVMValueRef base = tbc_base_pointer(pointer);
    if (LLVMIsAAllocaInst(base))
        return tbc_holds_array(LLVMGetAllocatedType(base));
    if (LLVMIsAGlobalVariable(base) && LLVMIsGlobalConstant(base) && !tbc_holds_array(LLVMGlobalGetValueType(base)))
        return false;
    return tbc_space_of(base) != TBC_IR_PRIVATE;
}

void tbc_keep_load(LLVMValueRef load_or_copy)
{
    bool is_load = LLVMIsALoadInst(load_or_copy);
    if (is_load && LLVMGetVolatile(load_or_copy))
        tbc_set_flag(load_or_copy, TBC_WATCHED);
    else if (is_load && is_worth_keeping(LLVMGetOperand(load_or_copy, 0)))
        LLVMSetVolatile(load_or_copy, true);
    else if (!is_load && is_worth_keeping(LLVMGetOperand(load_or_copy, 1)))
        LLVMSetOperand(load_or_copy, 3, tbc_i1(true));
}

// A texture or a sampler that comes out of an array or an argument buffer may be missing.
void tbc_check_record_states(LLVMModuleRef module)
{
    tbc_values calls = tbc_calls_to(module, "__tbc_record_state");
    TBC_EACH (call, calls) {
        LLVMValueRef record = LLVMGetOperand(*call, 0);
        if (tbc_calls(tbc_strip_casts(record), TBC_ARGUMENT_ADDRESS))
            continue;
        LLVMValueRef load = tbc_build_load(tbc_before(*call), LLVMTypeOf(*call), record, sizeof(uint32_t));
        tbc_set_flag(load, TBC_STATE);
        tbc_replace(*call, load);
    }
}

// A texture that a function constant has removed is null. Reading it is a fault only if the texel is used.
void tbc_drop_absent_texels(LLVMModuleRef module)
{
    tbc_values notes = tbc_calls_to(module, TBC_NOTE_TEXEL);
    TBC_EACH (note, notes)
        if (LLVMIsNull(tbc_strip_casts(LLVMGetOperand(*note, 0))))
            LLVMInstructionEraseFromParent(*note);
}

static uint64_t readable_bytes(LLVMTargetDataRef layout, LLVMValueRef base)
{
    if (LLVMIsAAllocaInst(base))
        return LLVMABISizeOfType(layout, LLVMGetAllocatedType(base));
    if (LLVMIsAGlobalVariable(base) && LLVMIsGlobalConstant(base))
        return LLVMABISizeOfType(layout, LLVMGlobalGetValueType(base));
    unsigned kind = tbc_attribute_kind("dereferenceable");
    LLVMAttributeRef promise =
        LLVMIsACallInst(base) ? LLVMGetCallSiteEnumAttribute(base, LLVMAttributeReturnIndex, kind) : NULL;
    return promise ? LLVMGetEnumAttributeValue(promise) : 0;
}

bool tbc_is_bound_buffer(const tbc_instrumenter *in, LLVMValueRef pointer)
{
    if (!tbc_calls(pointer, TBC_ARGUMENT_ADDRESS))
        return false;
    size_t argument = tbc_argument_at_word(in->reflection, (uint32_t)tbc_constant_operand(pointer, 0));
    return in->reflection->arguments[argument]->kind == TBC_ARGUMENT_BUFFER;
}

// Lets loads fold and move again where they are aligned and lie at a fixed place in their object. Those in a table, a
// record or a `constant` reference, whose binding has been validated, then need no call to the checker, unless they
// give a pointer.
static void release_if_known(const tbc_instrumenter *in, LLVMValueRef load)
{
    uint64_t offset = 0, size = LLVMStoreSizeOfType(in->layout, LLVMTypeOf(load));
    LLVMValueRef base = tbc_strip_constant_offsets(in->layout, LLVMGetOperand(load, 0), &offset);
    uint64_t readable = readable_bytes(in->layout, base);
    if (offset >= readable || size > readable - offset || offset % LLVMGetAlignment(load))
        return;
    LLVMSetVolatile(load, false);
    bool needs_tag = tbc_is_pointer(LLVMTypeOf(load)) && tbc_is_bound_buffer(in, base);
    if (!LLVMIsAAllocaInst(base) && !needs_tag)
        tbc_set_invariant(load);
}

void tbc_release_known_loads(const tbc_instrumenter *in)
{
    tbc_values instructions = tbc_module_instructions(in->kernel->module);
    TBC_EACH (load, instructions)
        if (LLVMIsALoadInst(*load))
            release_if_known(in, *load);
}
