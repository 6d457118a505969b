// Turns copies of structs into a load and a store for each field. Left to itself, LLVM moves small structs as wide
// integers and large ones through memory, and neither vectorises well across threads.
#include <llvm-c/Target.h>

#include "base/numbers.h"
#include "compiler/lower/passes.h"

enum { LARGEST_SPLIT = 256, SMALLEST_TABLE = 16, WORD = 4 };

typedef struct field {
    LLVMTypeRef type;
    uint64_t offset;
    bool is_padding;
} field;

typedef struct field_list {
    LLVMTargetDataRef layout;
    uint64_t alignment, end;
    TBC_LIST(field) fields;
} field_list;

static unsigned aligned_at(uint64_t alignment, uint64_t offset)
{
    return (unsigned)tbc_lowest_bit(alignment | offset);
}

// Bytes of no known type, such as padding, which a union's other members may use.
static void add_words(field_list *list, uint64_t end)
{
    while (list->end < end) {
        uint64_t size = aligned_at(WORD | list->alignment, list->end);
        while (size > end - list->end)
            size /= 2;
        TBC_PUSH(list->fields, (field){LLVMIntType(8 * (unsigned)size), list->end, true});
        list->end += size;
    }
}

// A narrower member may be the one in use. A vector's lanes are unions too, but of one scalar.
static bool is_wide_union(LLVMTypeRef type)
{
    const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    return name && tbc_starts_with(name, "union.") && tbc_element_count(type) &&
           tbc_is_aggregate(tbc_element_type(type, 0));
}

static void add_fields(field_list *list, LLVMTypeRef type, uint64_t offset, bool padding)
{
    if (!tbc_is_aggregate(type)) {
        add_words(list, offset);
        TBC_PUSH(list->fields, (field){type, offset, padding});
        list->end = offset + LLVMStoreSizeOfType(list->layout, type);
        return;
    }
    for (unsigned i = 0; !tbc_is_byte_array(type) && i < tbc_element_count(type); i++)
        add_fields(list, tbc_element_type(type, i), offset + tbc_element_offset(list->layout, type, i),
                   padding || is_wide_union(type) || tbc_may_be_padding(type, i));
}

static LLVMTypeRef pointee(LLVMValueRef pointer)
{
    pointer = tbc_strip_casts(pointer);
    if (LLVMIsAAllocaInst(pointer))
        return LLVMGetAllocatedType(pointer);
    if (LLVMIsAGlobalVariable(pointer))
        return LLVMGlobalGetValueType(pointer);
    if (tbc_opcode(pointer) != LLVMGetElementPtr)
        return NULL;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
    for (int i = 2; i < LLVMGetNumOperands(pointer); i++) {
        LLVMValueRef index = LLVMIsAConstantInt(LLVMGetOperand(pointer, i));
        type = tbc_element_type(type, index ? (unsigned)LLVMConstIntGetZExtValue(index) : 0);
    }
    return type;
}

// Assignment leaves out the padding at a struct's end.
static bool is_copied_by(LLVMTargetDataRef layout, LLVMTypeRef type, uint64_t size)
{
    unsigned count = LLVMGetTypeKind(type) == LLVMStructTypeKind ? tbc_element_count(type) : 0;
    return LLVMABISizeOfType(layout, type) == size ||
           (count > 1 && tbc_is_byte_array(tbc_element_type(type, count - 1)) &&
            tbc_element_offset(layout, type, count - 1) == size);
}

static LLVMTypeRef type_at(LLVMTargetDataRef layout, LLVMValueRef pointer, uint64_t size)
{
    LLVMTypeRef type = pointee(pointer);
    while (type && LLVMABISizeOfType(layout, type) > size && tbc_is_aggregate(type) &&
           !is_copied_by(layout, type, size))
        type = tbc_element_type(type, 0);
    return type && is_copied_by(layout, type, size) && !tbc_is_byte_array(type) ? type : NULL;
}

static unsigned operand_alignment(LLVMValueRef call, unsigned operand)
{
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, operand + 1, tbc_attribute_kind("align"));
    return attribute ? (unsigned)LLVMGetEnumAttributeValue(attribute) : 1;
}

static LLVMValueRef finish_access(LLVMValueRef access, LLVMValueRef call, unsigned operand, uint64_t offset)
{
    LLVMSetAlignment(access, aligned_at(operand_alignment(call, operand), offset));
    bool is_private = tbc_space_of(tbc_base_pointer(LLVMGetOperand(call, operand))) == TBC_IR_PRIVATE;
    LLVMSetVolatile(access, !LLVMIsNull(LLVMGetOperand(call, 3)) && !is_private);
    return access;
}

static bool is_fill(LLVMValueRef call)
{
    return tbc_calls_prefix(call, "llvm.memset");
}

static unsigned common_alignment(LLVMValueRef call)
{
    return aligned_at(operand_alignment(call, 0), is_fill(call) ? 0 : operand_alignment(call, 1));
}

// The part of a copy's source, or of a fill's pattern, at `source`.
static LLVMValueRef read_field(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef source, field part)
{
    if (!is_fill(call)) {
        source = tbc_offset_pointer(builder, source, part.offset);
        return finish_access(LLVMBuildLoad2(builder, part.type, source, ""), call, 1, part.offset);
    }
    uint64_t ones = 0x0101010101010101U >> (64 - LLVMGetIntTypeWidth(part.type));
    return LLVMBuildMul(builder, LLVMBuildZExt(builder, source, part.type, ""), LLVMConstInt(part.type, ones, false),
                        "");
}

static void split_call(LLVMTargetDataRef layout, LLVMValueRef call, LLVMTypeRef type, uint64_t size)
{
    field_list list = {.layout = layout, .alignment = common_alignment(call)};
    if (type)
        add_fields(&list, type, 0, false);
    add_words(&list, size);
    LLVMBuilderRef builder = tbc_before(call);
    LLVMValueRef *values = TBC_NEW(LLVMValueRef, list.fields.count);
    for (size_t i = 0; i < list.fields.count; i++)
        values[i] = read_field(builder, call, LLVMGetOperand(call, 1), list.fields.items[i]);
    for (size_t i = 0; i < list.fields.count; i++) {
        uint64_t offset = list.fields.items[i].offset;
        LLVMValueRef target = tbc_offset_pointer(builder, LLVMGetOperand(call, 0), offset);
        LLVMValueRef store = finish_access(LLVMBuildStore(builder, values[i], target), call, 0, offset);
        if (list.fields.items[i].is_padding)
            tbc_set_flag(store, TBC_PADDING);
    }
    LLVMInstructionEraseFromParent(call);
}

static uint64_t known_size(LLVMValueRef call)
{
    LLVMValueRef size = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
    return size ? LLVMConstIntGetZExtValue(size) : UINT64_MAX;
}

static LLVMTypeRef copied_type(LLVMTargetDataRef layout, LLVMValueRef call)
{
    LLVMTypeRef type = type_at(layout, LLVMGetOperand(call, 0), known_size(call));
    return type ? type : type_at(layout, LLVMGetOperand(call, 1), known_size(call));
}

static void split_typed_copy(LLVMTargetDataRef layout, LLVMValueRef call)
{
    // A table that is copied whole can be read in place, which LLVM sees only while the copy is one call.
    LLVMValueRef source = LLVMIsAGlobalVariable(tbc_base_pointer(LLVMGetOperand(call, 1)));
    uint64_t largest = source && LLVMIsGlobalConstant(source) ? SMALLEST_TABLE : LARGEST_SPLIT;
    LLVMTypeRef type = known_size(call) <= largest ? copied_type(layout, call) : NULL;
    if (type)
        split_call(layout, call, type, known_size(call));
}

typedef struct whole_access {
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    LLVMValueRef instruction, pointer;
} whole_access;

// Stores `value` or, when that is NULL, loads and returns one.
static LLVMValueRef split_access(const whole_access *whole, LLVMTypeRef type, LLVMValueRef value, uint64_t offset)
{
    LLVMBuilderRef builder = whole->builder;
    if (!tbc_is_aggregate(type)) {
        LLVMValueRef place = tbc_offset_pointer(builder, whole->pointer, offset);
        LLVMValueRef access = value ? LLVMBuildStore(builder, value, place) : LLVMBuildLoad2(builder, type, place, "");
        LLVMSetAlignment(access, aligned_at(LLVMGetAlignment(whole->instruction), offset));
        LLVMSetVolatile(access, LLVMGetVolatile(whole->instruction));
        return access;
    }
    LLVMValueRef loaded = LLVMGetUndef(type);
    for (unsigned i = 0; i < tbc_element_count(type); i++) {
        LLVMValueRef part =
            split_access(whole, tbc_element_type(type, i), value ? LLVMBuildExtractValue(builder, value, i, "") : NULL,
                         offset + tbc_element_offset(whole->layout, type, i));
        if (!value)
            loaded = LLVMBuildInsertValue(builder, loaded, part, i, "");
    }
    return loaded;
}

static void split_whole_access(LLVMTargetDataRef layout, LLVMValueRef access)
{
    LLVMValueRef value = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : NULL;
    LLVMTypeRef type = LLVMTypeOf(value ? value : access);
    if (!tbc_is_aggregate(type))
        return;
    whole_access whole = {layout, tbc_before(access), access, LLVMGetOperand(access, value ? 1 : 0)};
    LLVMValueRef loaded = split_access(&whole, type, value, 0);
    if (!value)
        LLVMReplaceAllUsesWith(access, loaded);
    LLVMInstructionEraseFromParent(access);
}

void tbc_split_copies(LLVMModuleRef module)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (instruction, instructions) {
        if (LLVMIsAMemCpyInst(*instruction))
            split_typed_copy(layout, *instruction);
        else if (tbc_is_load_or_store(*instruction))
            split_whole_access(layout, *instruction);
    }
}

static void expand_to_loop(LLVMValueRef call)
{
    LLVMValueRef size = LLVMGetOperand(call, 2), source = LLVMGetOperand(call, 1);
    unsigned step = aligned_at(WORD | common_alignment(call), known_size(call));
    LLVMBasicBlockRef after = LLVMGetInstructionParent(call), before = tbc_split_before(call);
    LLVMBasicBlockRef loop = LLVMInsertBasicBlock(after, "");
    LLVMValueRef entry = LLVMGetBasicBlockTerminator(before), zero = LLVMConstNull(LLVMTypeOf(size));
    LLVMBuilderRef builder = tbc_before(call);
    LLVMPositionBuilderAtEnd(builder, before);
    LLVMInstructionEraseFromParent(entry);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, size, zero, ""), after, loop);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef at = LLVMBuildPhi(builder, LLVMTypeOf(size), "");
    if (!is_fill(call))
        source = LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), source, &at, 1, "");
    LLVMValueRef value = read_field(builder, call, source, (field){LLVMIntType(8 * step), 0, true});
    if (LLVMIsALoadInst(value))
        LLVMSetAlignment(value, step);
    LLVMValueRef target = LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), LLVMGetOperand(call, 0), &at, 1, "");
    LLVMValueRef store = finish_access(LLVMBuildStore(builder, value, target), call, 0, step);
    tbc_set_flag(store, TBC_PADDING);
    LLVMValueRef next = LLVMBuildNUWAdd(builder, at, LLVMConstInt(LLVMTypeOf(size), step, false), "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, size, ""), loop, after);
    LLVMAddIncoming(at, (LLVMValueRef[]){zero, next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMInstructionEraseFromParent(call);
}

// Leaves no memcpy or memset, so that no target needs them.
void tbc_expand_copies(LLVMModuleRef module)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (call, instructions) {
        if (!LLVMIsAMemCpyInst(*call) && !LLVMIsAMemSetInst(*call))
            continue;
        if (known_size(*call) <= LARGEST_SPLIT)
            split_call(layout, *call, is_fill(*call) ? NULL : copied_type(layout, *call), known_size(*call));
        else
            expand_to_loop(*call);
    }
}
