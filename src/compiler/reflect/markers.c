#include "compiler/reflect/markers.h"

#include <string.h>

tbc_values tbc_markers(LLVMValueRef function)
{
    tbc_values markers = {0};
    TBC_EACH_BLOCK (block, function)
        TBC_EACH_INSTRUCTION (instruction, block)
            if (tbc_calls(instruction, TBC_PARAMETER_MARKER) || tbc_calls(instruction, TBC_MEMBER_MARKER))
                TBC_PUSH(markers, instruction);
    return markers;
}

static bool belongs_to(LLVMValueRef marker, const tbc_member *member, int position)
{
    LLVMValueRef owner = LLVMGetOperand(marker, TBC_MARKER_OWNER);
    return LLVMIsAConstantInt(owner) ? LLVMConstIntGetSExtValue(owner) == position
                                     : strcmp(tbc_constant_string(owner), member->name) == 0;
}

static tbc_attribute *read_attribute(LLVMValueRef marker)
{
    tbc_attribute *attribute = TBC_NEW(tbc_attribute, 1);
    LLVMValueRef value = LLVMIsAConstantInt(LLVMGetOperand(marker, TBC_MARKER_VALUE));
    attribute->name = tbc_constant_string(LLVMGetOperand(marker, TBC_MARKER_NAME));
    attribute->word = tbc_constant_string(LLVMGetOperand(marker, TBC_MARKER_WORD));
    attribute->has_value = value && tbc_constant_operand(marker, TBC_MARKER_HAS_VALUE);
    attribute->value = attribute->has_value ? LLVMConstIntGetSExtValue(value) : 0;
    return attribute;
}

tbc_address_space tbc_read_attributes(tbc_member *member, tbc_values markers, int position)
{
    tbc_address_space space = TBC_SPACE_THREAD;
    TBC_LIST(const tbc_attribute *) attributes = {0};
    TBC_EACH (marker, markers) {
        if (!belongs_to(*marker, member, position))
            continue;
        const tbc_attribute *attribute = read_attribute(*marker);
        if (strcmp(attribute->name, "space") == 0)
            space = (tbc_address_space)attribute->value;
        else
            TBC_PUSH(attributes, attribute);
    }
    member->attributes = attributes.items;
    member->attribute_count = attributes.count;
    return space;
}

void tbc_drop_markers(LLVMModuleRef module)
{
    tbc_erase_calls(module, TBC_PARAMETER_MARKER, NULL);
    tbc_erase_calls(module, TBC_MEMBER_MARKER, NULL);
}
