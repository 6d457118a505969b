// Makes a vertex or fragment function the body of a kernel's __tbc_call_stage. Values cross as 32-bit stage words.
#include <llvm-c/Linker.h>
#include <string.h>

#include "compiler/lower/passes.h"
#include "compiler/reflect/inputs.h"
#include "format/reflection.h"

typedef struct link {
    size_t parameter, offset;
    tbc_scalar scalar;
    uint32_t word;
} link;

static link read_link(const json_t *json)
{
    json_int_t parameter, offset, scalar, word;
    if (json_unpack((json_t *)json, "[IIII]", &parameter, &offset, &scalar, &word) != 0)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler has a malformed link");
    return (link){(size_t)parameter, (size_t)offset, (tbc_scalar)scalar, (uint32_t)word};
}

static LLVMTypeRef stored_type(tbc_scalar scalar)
{
    return scalar == TBC_SCALAR_HALF    ? LLVMHalfType()
           : scalar == TBC_SCALAR_FLOAT ? LLVMFloatType()
                                        : LLVMIntType(8 * (unsigned)tbc_scalar_size(scalar));
}

static bool is_floating(tbc_scalar scalar)
{
    return scalar == TBC_SCALAR_HALF || scalar == TBC_SCALAR_FLOAT;
}

static void store_word(LLVMBuilderRef builder, link from, LLVMValueRef place)
{
    LLVMValueRef value = tbc_build_call(builder, TBC_STAGE_GET, LLVMInt32Type(), TBC_VALUES(tbc_i32(from.word)));
    if (is_floating(from.scalar))
        value = LLVMBuildFPCast(builder, LLVMBuildBitCast(builder, value, LLVMFloatType(), ""),
                                stored_type(from.scalar), "");
    else
        value = LLVMBuildIntCast2(builder, value, stored_type(from.scalar), false, "");
    LLVMSetAlignment(LLVMBuildStore(builder, value, place), (unsigned)tbc_scalar_size(from.scalar));
}

static void load_word(LLVMBuilderRef builder, link to, LLVMValueRef place)
{
    LLVMValueRef value = LLVMBuildLoad2(builder, stored_type(to.scalar), place, "");
    if (is_floating(to.scalar))
        value = LLVMBuildBitCast(builder, LLVMBuildFPCast(builder, value, LLVMFloatType(), ""), LLVMInt32Type(), "");
    else
        value = LLVMBuildIntCast2(builder, value, LLVMInt32Type(),
                                  to.scalar == TBC_SCALAR_CHAR || to.scalar == TBC_SCALAR_SHORT, "");
    tbc_build_call(builder, TBC_STAGE_PUT, LLVMVoidType(), TBC_VALUES(tbc_i32(to.word), value));
}

// What no link names is zero.
static void fill_input(LLVMValueRef call, const tbc_input *input, const json_t *links)
{
    LLVMBuilderRef builder = tbc_before(call);
    LLVMValueRef place = LLVMGetOperand(call, 0);
    size_t size = input->member->type->size;
    LLVMBuildMemSet(builder, place, LLVMConstNull(LLVMInt8Type()), tbc_i64((int64_t)size), 1);
    for (size_t i = 0; i < json_array_size(links); i++) {
        link from = read_link(json_array_get(links, i));
        if (from.parameter == input->parameter && from.offset - input->offset < size)
            store_word(builder, from, tbc_offset_pointer(builder, place, from.offset - input->offset));
    }
    LLVMInstructionEraseFromParent(call);
}

static void read_output(LLVMValueRef call, const json_t *links)
{
    LLVMBuilderRef builder = tbc_before(call);
    for (size_t i = 0; i < json_array_size(links); i++) {
        link to = read_link(json_array_get(links, i));
        load_word(builder, to, tbc_offset_pointer(builder, LLVMGetOperand(call, 0), to.offset));
    }
    LLVMInstructionEraseFromParent(call);
}

static void connect(LLVMValueRef stage, const tbc_reflection *reflection, uint32_t first_word, const json_t *links)
{
    const tbc_input *input = tbc_list_inputs(reflection).items;
    tbc_values instructions = tbc_instructions(stage);
    TBC_EACH (call, instructions) {
        if (tbc_calls(*call, TBC_ARGUMENT_ADDRESS) || tbc_calls(*call, TBC_THREADGROUP_ADDRESS)) {
            uint32_t word = (uint32_t)tbc_constant_operand(*call, 0);
            bool is_confined =
                reflection->stage == TBC_STAGE_VERTEX &&
                reflection->arguments[tbc_argument_at_word(reflection, word)]->kind == TBC_ARGUMENT_BUFFER;
            LLVMSetOperand(*call, 0, tbc_i32(word + first_word));
            if (is_confined)
                tbc_set_flag(*call, TBC_CONFINED);
        } else if (tbc_calls(*call, "__tbc_stage_output")) {
            read_output(*call, json_object_get(links, "outputs"));
        } else if (tbc_calls(*call, "__tbc_stage_input")) {
            while (input->role != TBC_INPUT_OTHER)
                input++;
            fill_input(*call, input++, json_object_get(links, "inputs"));
        }
    }
}

static void append_arguments(tbc_reflection *kernel, const tbc_reflection *stage)
{
    const tbc_argument **all = TBC_NEW(const tbc_argument *, kernel->argument_count + stage->argument_count);
    for (size_t i = 0; i < kernel->argument_count; i++)
        all[i] = kernel->arguments[i];
    for (size_t i = 0; i < stage->argument_count; i++)
        all[kernel->argument_count + i] = stage->arguments[i];
    kernel->arguments = all;
    kernel->argument_count += stage->argument_count;
    kernel->name = stage->name;
}

void tbc_join_stage(LLVMModuleRef kernel, tbc_reflection *kernel_reflection, LLVMModuleRef stage,
                    const tbc_reflection *stage_reflection, const json_t *links)
{
    static const char name[] = "__tbc_call_stage", inner_name[] = "tbc_stage";
    tbc_wrap_kernel(stage, stage_reflection);
    LLVMValueRef body = LLVMGetNamedFunction(stage, TBC_KERNEL_SYMBOL);
    connect(body, stage_reflection, tbc_argument_word(kernel_reflection, kernel_reflection->argument_count), links);
    LLVMSetValueName2(body, name, strlen(name));
    if (LLVMLinkModules2(kernel, stage))
        tbc_give_up(TBC_ERROR_COMPILER, "cannot join '%s' with the rasteriser", stage_reflection->name);
    body = LLVMGetNamedFunction(kernel, name);
    LLVMSetValueName2(body, inner_name, strlen(inner_name));
    LLVMSetLinkage(body, LLVMInternalLinkage);
    append_arguments(kernel_reflection, stage_reflection);
    tbc_stage_done(kernel, "joined");
}
