// What LLVM's C API leaves to its callers.
#ifndef TBC_COMPILER_IR_H
#define TBC_COMPILER_IR_H

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include "compiler/support/memory.h"

// The compiler uses LLVM's global context throughout.
typedef TBC_LIST(LLVMValueRef) tbc_values;

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared.
#define TBC_EACH_FUNCTION(function, module)                                                                            \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
#define TBC_EACH_GLOBAL(global, module)                                                                                \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
#define TBC_EACH_BLOCK(block, function)                                                                                \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
#define TBC_EACH_INSTRUCTION(instruction, block)                                                                       \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;                                       \
         instruction = LLVMGetNextInstruction(instruction))
#define TBC_EACH_USE(use, value) for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
// NOLINTEND(bugprone-macro-parentheses)

// Address spaces in a tbc_kernel and the modules before it.
enum { TBC_IR_PRIVATE = 0, TBC_IR_DEVICE = 1, TBC_IR_THREADGROUP = 3 };

// Expands to an array of its arguments and their number.
#define TBC_VALUES(...)                                                                                                \
    (LLVMValueRef[]){__VA_ARGS__}, (unsigned)(sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(void *))

static inline bool tbc_is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

static inline bool tbc_is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

static inline bool tbc_is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

// ir.c: reading.

// Snapshots, which stay safe to walk while the function changes.
tbc_values tbc_instructions(LLVMValueRef function);
tbc_values tbc_users(LLVMValueRef value);
tbc_values tbc_definitions(LLVMModuleRef module); // The functions that have a body.
tbc_values tbc_module_instructions(LLVMModuleRef module);
tbc_values tbc_calls_to(LLVMModuleRef module, const char *name);

LLVMOpcode tbc_opcode(LLVMValueRef value); // Of an instruction or a constant expression; else 0.
LLVMValueRef tbc_function_of(LLVMValueRef instruction);
const char *tbc_value_name(LLVMValueRef value);
const char *tbc_file_of(LLVMValueRef value); // Of an instruction, function or variable; "" when it is unknown.
uint64_t tbc_size_in(LLVMValueRef instruction, LLVMTypeRef type); // In the instruction's module.
LLVMValueRef tbc_after_phis(LLVMValueRef instruction);            // Itself, or the first after it that is no phi.
// For a phi, the end of the block that it comes from.
LLVMValueRef tbc_place_of_use(LLVMValueRef user, unsigned operand);

LLVMValueRef tbc_strip_casts(LLVMValueRef pointer);
LLVMValueRef tbc_base_pointer(LLVMValueRef pointer); // Looks through casts and offsets.
tbc_values tbc_origins(LLVMValueRef pointer);        // Looks through phis and selects too.
unsigned tbc_space_of(LLVMValueRef pointer);
const char *tbc_constant_string(LLVMValueRef pointer); // What a constant global holds; else "".

bool tbc_is_load_or_store(LLVMValueRef value);
bool tbc_is_atomic_update(LLVMValueRef value);
bool tbc_is_volatile_or_atomic(LLVMValueRef load_or_store);
bool tbc_is_plain_load(LLVMValueRef value); // A load that is neither.

// The pointer and the type of a load, store or atomic operation.
LLVMValueRef tbc_accessed_pointer(LLVMValueRef access);
LLVMTypeRef tbc_accessed_type(LLVMValueRef access);

LLVMValueRef tbc_callee(LLVMValueRef value);     // NULL unless it is a direct call.
const char *tbc_callee_name(LLVMValueRef value); // "" unless it is a direct call.
bool tbc_calls(LLVMValueRef value, const char *name);
bool tbc_calls_prefix(LLVMValueRef value, const char *prefix);
unsigned tbc_argument_count(LLVMValueRef instruction); // Its operands, less a call's callee.

// The value of an operand that must be a constant integer; refuses the instruction otherwise.
uint64_t tbc_constant_operand(LLVMValueRef instruction, unsigned operand);

unsigned tbc_attribute_kind(const char *name);
unsigned tbc_metadata_kind(const char *name);
bool tbc_has_flag(LLVMValueRef instruction, const char *name); // A flag is metadata that holds nothing.
bool tbc_is_invariant(LLVMValueRef load);

// build.c: making and changing.

LLVMTypeRef tbc_pointer_in(unsigned space);
LLVMValueRef tbc_i1(bool value);
LLVMValueRef tbc_i32(int64_t value);
LLVMValueRef tbc_i64(int64_t value);

// A shared builder, placed before `instruction` and with its source line.
LLVMBuilderRef tbc_before(LLVMValueRef instruction);
void tbc_replace(LLVMValueRef instruction, LLVMValueRef replacement);              // Erases the instruction too.
void tbc_erase_calls(LLVMModuleRef module, const char *name, LLVMValueRef result); // `result` is NULL for void.

// Moves what precedes `instruction` into a new block, which takes over the predecessors and branches to the old one.
// Returns the new block.
LLVMBasicBlockRef tbc_split_before(LLVMValueRef instruction);

LLVMValueRef tbc_offset_pointer(LLVMBuilderRef builder, LLVMValueRef pointer, uint64_t bytes); // Within its object.
LLVMValueRef tbc_build_load(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef pointer, unsigned alignment);
LLVMValueRef tbc_build_store(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef pointer, unsigned alignment);
LLVMValueRef tbc_build_phi(LLVMBuilderRef builder, LLVMValueRef first, LLVMBasicBlockRef from);
LLVMValueRef tbc_build_variable(LLVMValueRef function, LLVMTypeRef type); // An alloca in the entry block.

// Calls a function by name, and declares it if need be. An LLVM intrinsic needs its full name, with any type suffix.
LLVMValueRef tbc_build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                            unsigned count);

// Calls an LLVM intrinsic that is overloaded on just the type of its first argument, such as "llvm.fabs".
LLVMValueRef tbc_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count);
LLVMValueRef tbc_build_builtin(LLVMBuilderRef builder, unsigned which); // A tbc_builtin.
LLVMValueRef tbc_build_assembly(LLVMBuilderRef builder, LLVMTypeRef result, const char *text, const char *constraints,
                                bool has_effects, LLVMValueRef *arguments, unsigned count);

void tbc_add_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name, uint64_t value);
void tbc_remove_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name);
void tbc_set_flag(LLVMValueRef instruction, const char *name);
void tbc_set_invariant(LLVMValueRef load);
void tbc_set_range(LLVMValueRef instruction, uint32_t first, uint32_t end); // Of its 32-bit result.

// Options such as "llvm.loop.unroll.count", for the loop whose back edge is `latch`. `value` may be NULL.
LLVMMetadataRef tbc_loop_option(const char *name, LLVMValueRef value);
void tbc_set_loop_options(LLVMValueRef latch, const LLVMMetadataRef *options, unsigned count);
void tbc_set_unrolling(LLVMValueRef latch, unsigned count); // 1 forbids it.

// pipeline.c: running LLVM.

#define TBC_COMBINE "instcombine<no-verify-fixpoint>"

// Runs a pipeline in `opt` syntax. `machine` may be NULL.
void tbc_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine);

// Marks the end of a stage. TOMBAC_DUMP=DIR writes the IR there and prints the time taken. With it or TOMBAC_VERIFY=1
// the module is verified, and a failure names the stage.
void tbc_stage_done(LLVMModuleRef module, const char *stage);

// `triple` is for x86-64 or nvptx64.
LLVMTargetMachineRef tbc_target_machine(const char *triple, const char *cpu, const char *features);

#endif
