// Gives each pointer the tag of the object that it starts from. Variables become objects of the plan, which the
// checker holds, so the kernel keeps no memory of its own.
#include <string.h>

#include "compiler/instrument/steps.h"

static LLVMValueRef made_up_pointer(uint64_t tag, LLVMTypeRef type)
{
    return LLVMConstIntToPtr(tbc_i64((int64_t)(tag << TBC_TAG_SHIFT | tbc_made_up_address(tag))), type);
}

static void tag_buffer(LLVMValueRef call)
{
    uint64_t word = tbc_constant_operand(call, 0);
    LLVMBuilderRef builder = tbc_before(call);
    LLVMValueRef address =
        tbc_build_call(builder, TBC_ARGUMENT_VALUE, LLVMInt64Type(), TBC_VALUES(LLVMGetOperand(call, 0)));
    address = LLVMBuildOr(builder, address, tbc_i64((int64_t)((word + 1) << TBC_TAG_SHIFT)), "");
    tbc_replace(call, LLVMBuildIntToPtr(builder, address, LLVMTypeOf(call), ""));
}

// Loads that the kernel does itself need the real address.
static void detach_unchecked_loads(tbc_instrumenter *in)
{
    tbc_values instructions = tbc_instructions(in->kernel->function);
    TBC_EACH (load, instructions) {
        if (!LLVMIsALoadInst(*load) || tbc_is_access(*load))
            continue;
        uint64_t offset = 0;
        LLVMValueRef base = tbc_strip_constant_offsets(in->layout, LLVMGetOperand(*load, 0), &offset);
        LLVMBuilderRef builder = tbc_before(*load);
        if (tbc_is_bound_buffer(in, base))
            tbc_add_early_read(in, *load, tbc_constant_operand(base, 0) + 1, offset,
                               LLVMStoreSizeOfType(in->layout, LLVMTypeOf(*load)));
        if (tbc_calls(base, TBC_ARGUMENT_ADDRESS)) {
            LLVMValueRef address =
                tbc_build_call(builder, TBC_ARGUMENT_VALUE, LLVMInt64Type(), TBC_VALUES(LLVMGetOperand(base, 0)));
            address = LLVMBuildIntToPtr(builder, address, LLVMTypeOf(base), "");
            LLVMSetOperand(*load, 0, tbc_offset_pointer(builder, address, offset));
        } else if (LLVMIsAGlobalVariable(base)) { // It would have folded if it could.
            LLVMSetMetadata(*load, tbc_metadata_kind("invariant.load"), NULL);
        }
    }
}

static const char *variable_name(LLVMValueRef global)
{
    static const char shared[] = "__tbc_shared_";
    const char *name = tbc_demangled_name(global), *within = strstr(name, shared);
    if (within)
        return within + strlen(shared);
    within = strpbrk(name, ":.") ? name + strlen(name) : name;
    while (within > name && !strchr(":.", within[-1]))
        within--;
    return within;
}

static void tag_global(tbc_instrumenter *in, LLVMValueRef global)
{
    bool is_table = LLVMGetPointerAddressSpace(LLVMTypeOf(global)) != TBC_IR_THREADGROUP;
    uint32_t object = tbc_add_object(in, is_table ? TBC_OBJECT_TABLE : TBC_OBJECT_THREADGROUP, variable_name(global),
                                     global, LLVMGlobalGetValueType(global));
    LLVMReplaceAllUsesWith(global, made_up_pointer(TBC_FIRST_PLAN_TAG + object, LLVMTypeOf(global)));
    if (!is_table)
        return;
    LLVMValueRef start = LLVMGetNextInstruction(in->lane);
    LLVMBuilderRef builder = tbc_before(start);
    tbc_put_lanes(in, builder, TBC_LANES_AT(address), global);
    tbc_call_hook(in, builder, tbc_add_site(in, TBC_SITE_TABLE, start, object, NULL), NULL);
}

static void tag_variable(tbc_instrumenter *in, LLVMValueRef variable)
{
    tbc_values users = tbc_users(variable);
    const char *name = "";
    TBC_EACH (note, users)
        if (tbc_calls(*note, TBC_NOTE_DECLARE))
            name = in->names.items[tbc_constant_operand(*note, 1)];
    uint32_t object = tbc_add_object(in, TBC_OBJECT_PRIVATE, name, variable, LLVMGetAllocatedType(variable));
    TBC_EACH (note, users)
        if (tbc_calls(*note, TBC_NOTE_DECLARE))
            tbc_call_hook(in, tbc_before(*note), tbc_add_site(in, TBC_SITE_DECLARE, *note, object, NULL), NULL);
    tbc_replace(variable, made_up_pointer(TBC_FIRST_PLAN_TAG + object, LLVMTypeOf(variable)));
}

void tbc_tag_pointers(tbc_instrumenter *in)
{
    LLVMModuleRef module = in->kernel->module;
    tbc_values instructions = tbc_instructions(in->kernel->function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        if (LLVMGetFirstUse(global))
            tag_global(in, global);
    TBC_EACH (each, instructions) {
        if (LLVMIsAAllocaInst(*each))
            tag_variable(in, *each);
        else if (tbc_is_bound_buffer(in, *each))
            tag_buffer(*each);
        else if (tbc_calls(*each, TBC_THREADGROUP_ADDRESS))
            tbc_replace(*each, made_up_pointer(tbc_constant_operand(*each, 0) + 1, LLVMTypeOf(*each)));
    }
    tbc_erase_calls(module, TBC_NOTE_DECLARE, NULL);
}

static void untag_operand(LLVMValueRef instruction, unsigned operand)
{
    LLVMBuilderRef builder = tbc_before(instruction);
    LLVMValueRef pointer = LLVMGetOperand(instruction, operand);
    LLVMValueRef address =
        LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, pointer, LLVMInt64Type(), ""), tbc_i64(TBC_ADDRESS_BITS), "");
    LLVMSetOperand(instruction, operand, LLVMBuildIntToPtr(builder, address, LLVMTypeOf(pointer), ""));
}

// How many pointers go into this integer, as far as a short search shows. `found` gets one of them.
static unsigned count_pointers(LLVMValueRef integer, unsigned depth, LLVMValueRef *found)
{
    if (tbc_opcode(integer) == LLVMPtrToInt) {
        *found = LLVMGetOperand(integer, 0);
        return 1;
    }
    if (!LLVMIsABinaryOperator(integer))
        return 0;
    if (!depth)
        return 2;
    unsigned left = count_pointers(LLVMGetOperand(integer, 0), depth - 1, found);
    unsigned right = count_pointers(LLVMGetOperand(integer, 1), depth - 1, found);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(integer);
    bool moves = opcode == LLVMAdd || opcode == LLVMAnd || (opcode == LLVMSub && !right);
    return moves ? left + right : 2 * (left + right);
}

// A pointer that becomes an integer, is moved or rounded, and becomes a pointer again, is still into its object.
static void restore_tag(LLVMValueRef cast)
{
    LLVMValueRef integer = LLVMGetOperand(cast, 0), origin = NULL;
    if (LLVMTypeOf(integer) != LLVMInt64Type() || count_pointers(integer, 8, &origin) != 1)
        return;
    LLVMBuilderRef builder = tbc_before(cast);
    LLVMValueRef tag = LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, origin, LLVMInt64Type(), ""),
                                    tbc_i64((int64_t)~TBC_ADDRESS_BITS), "");
    LLVMSetOperand(cast, 0, LLVMBuildOr(builder, integer, tag, ""));
}

// Wherever the kernel could see a tag.
void tbc_strip_tags(tbc_instrumenter *in)
{
    detach_unchecked_loads(in);
    tbc_values instructions = tbc_instructions(in->kernel->function);
    TBC_EACH (each, instructions)
        if (LLVMIsAIntToPtrInst(*each))
            restore_tag(*each);
    TBC_EACH (each, instructions) {
        if (!LLVMIsAPtrToIntInst(*each) && !LLVMIsAICmpInst(*each))
            continue;
        for (int i = 0; i < LLVMGetNumOperands(*each); i++)
            if (tbc_is_pointer(LLVMTypeOf(LLVMGetOperand(*each, i))))
                untag_operand(*each, (unsigned)i);
    }
}
