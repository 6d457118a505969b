// The passes that lower.h's stages are made of. Each has a file, which says what it is for.
#ifndef TBC_COMPILER_LOWER_PASSES_H
#define TBC_COMPILER_LOWER_PASSES_H

#include "compiler/lower/lower.h"
#include "compiler/reflect/builtins.h"
#include "compiler/support/layout.h"
#include "compiler/support/module.h"
#include "compiler/support/report.h"

#define TBC_STAGE_PUT "__tbc_stage_put"
#define TBC_STAGE_GET "__tbc_stage_get"
#define TBC_CONFINED "tbc.confined" // Metadata on the address of a buffer whose loads must stay inside it.

#define TBC_NOTE_TEXEL "__tbc_note_texel"
#define TBC_PADDING "tbc.padding" // Metadata on a store whose bytes may mean nothing.

// library.c
bool tbc_is_library_function(LLVMValueRef function); // Reliable until tbc_keep_user_lines.
bool tbc_is_library_internal(LLVMValueRef function); // It is exact, and keeps its own operands in range.
void tbc_apply_options(LLVMModuleRef module, const json_t *options, tbc_stage stage);
void tbc_describe_intrinsics(LLVMModuleRef module);
bool tbc_is_convergent(LLVMValueRef declaration);

// derived.c
void tbc_fold_derived(tbc_front_program *program, const json_t *options);

// builtins.c
void tbc_store_builtin(LLVMBuilderRef builder, const tbc_builtin_info *builtin, const tbc_type *type, LLVMValueRef to);
void tbc_lower_global_builtins(const tbc_front_program *program);

LLVMValueRef tbc_clone_function(LLVMValueRef function); // clone.c
void tbc_define_behaviour(LLVMModuleRef module);        // behaviour.c
void tbc_zero_variables(LLVMModuleRef module);          // variables.c
void tbc_keep_user_lines(LLVMModuleRef module);         // lines.c
void tbc_drop_converge(LLVMModuleRef module);           // converge.c
void tbc_lower_alignments(LLVMModuleRef module);        // alignment.c

// fast_math.c
void tbc_set_fast_math(const tbc_front_program *program, const json_t *options);

// copies.c
void tbc_split_copies(LLVMModuleRef module);
void tbc_expand_copies(LLVMModuleRef module);

// unroll.c
void tbc_set_unroll_limit(unsigned instructions); // For loops that ask for it. It holds for the rest of the process.
void tbc_soften_unroll_pragmas(LLVMModuleRef module);
bool tbc_mark_array_loops(LLVMModuleRef module); // Returns whether there are any.
void tbc_clear_unroll_marks(LLVMModuleRef module);

// specialise.c
void tbc_specialise(LLVMModuleRef module, const tbc_variant *variant);
void tbc_load_record_states(LLVMModuleRef module, const tbc_variant *variant);

// stage.c
void tbc_lower_stage(LLVMModuleRef module, bool for_checker);
bool tbc_may_store_to_device(LLVMValueRef instruction);

// invariant.c
void tbc_mark_invariant_loads(LLVMModuleRef module, const tbc_reflection *reflection);

// optimise.c. `reflection` may be NULL.
void tbc_optimise(LLVMModuleRef module, const tbc_variant *variant, const tbc_reflection *reflection);
void tbc_run_scalar_passes(LLVMModuleRef module, const char *passes);
void tbc_erase_hints(LLVMModuleRef module);

// refusals.c
void tbc_refuse_impossible(LLVMModuleRef module);

#endif
