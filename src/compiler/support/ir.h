// What LLVM's C API leaves to its callers.
#ifndef TBC_COMPILER_IR_H
#define TBC_COMPILER_IR_H

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include "compiler/support/memory.h"

// The compiler uses LLVM's global context throughout.
typedef TBC_LIST(LLVMValueRef) tbc_values;

#define TBC_EACH_BLOCK(block, function)                                                                                \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
#define TBC_EACH_INSTRUCTION(instruction, block)                                                                       \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;                                       \
         instruction = LLVMGetNextInstruction(instruction))
#define TBC_EACH_USE(use, value) for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

// Snapshots, which stay safe to walk while the function changes.
tbc_values tbc_instructions(LLVMValueRef function);
tbc_values tbc_users(LLVMValueRef value);
tbc_values tbc_definitions(LLVMModuleRef module); // The functions that have a body.
tbc_values tbc_module_instructions(LLVMModuleRef module);
tbc_values tbc_calls_to(LLVMModuleRef module, const char *name);

// Address spaces in a tbc_kernel and the modules before it.
enum { TBC_IR_PRIVATE = 0, TBC_IR_DEVICE = 1, TBC_IR_THREADGROUP = 3 };

LLVMOpcode tbc_opcode(LLVMValueRef value); // Of an instruction or a constant expression; else 0.
LLVMValueRef tbc_strip_casts(LLVMValueRef pointer);
LLVMValueRef tbc_base_pointer(LLVMValueRef pointer); // Looks through casts and offsets.
LLVMValueRef tbc_function_of(LLVMValueRef instruction);
const char *tbc_constant_string(LLVMValueRef pointer); // What a constant global holds; else "".

const char *tbc_value_name(LLVMValueRef value);
const char *tbc_callee_name(LLVMValueRef value); // "" unless it is a direct call.
bool tbc_calls(LLVMValueRef value, const char *name);
bool tbc_calls_prefix(LLVMValueRef value, const char *prefix);

LLVMValueRef tbc_i32(int64_t value);
LLVMValueRef tbc_i64(int64_t value);

// The value of an operand that must be a constant integer; refuses the instruction otherwise.
uint64_t tbc_constant_operand(LLVMValueRef instruction, unsigned operand);

// A shared builder, placed before `instruction` and with its source line.
LLVMBuilderRef tbc_before(LLVMValueRef instruction);
void tbc_replace(LLVMValueRef instruction, LLVMValueRef replacement);              // Erases the instruction too.
void tbc_erase_calls(LLVMModuleRef module, const char *name, LLVMValueRef result); // `result` is NULL for void.

// Calls a function by name, and declares it if need be. An LLVM intrinsic needs its full name, with any type suffix.
LLVMValueRef tbc_build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                            unsigned count);

// Calls an LLVM intrinsic that is overloaded on just the type of its first argument, such as "llvm.fabs".
LLVMValueRef tbc_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count);

// Expands to an array of its arguments and their number.
#define TBC_VALUES(...)                                                                                                \
    (LLVMValueRef[]){__VA_ARGS__}, (unsigned)(sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(void *))

void tbc_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value);
unsigned tbc_attribute_kind(const char *name);
unsigned tbc_metadata_kind(const char *name);
bool tbc_is_invariant(LLVMValueRef load);
void tbc_set_invariant(LLVMValueRef load);

// Moves what precedes `instruction` into a new block, which takes over the predecessors and branches to the old one.
// Returns the new block.
LLVMBasicBlockRef tbc_split_before(LLVMValueRef instruction);

// Runs a pipeline in `opt` syntax. `machine` may be NULL.
void tbc_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine);

// Marks the end of a stage. TOMBAC_DUMP=DIR writes the IR there and prints the time taken. With it or TOMBAC_VERIFY=1
// the module is verified, and a failure names the stage.
void tbc_stage_done(LLVMModuleRef module, const char *stage);

// `triple` is for x86-64 or nvptx64.
LLVMTargetMachineRef tbc_target_machine(const char *triple, const char *cpu, const char *features);

#endif
