// The steps of instrumentation, and what they share.
#ifndef TBC_COMPILER_INSTRUMENT_STEPS_H
#define TBC_COMPILER_INSTRUMENT_STEPS_H

#include "compiler/lower/passes.h"
#include "compiler/spmd/spmd.h"
#include "format/check_abi.h"

// Calls that carry what the source said through inlining and simplification.
#define TBC_NOTE_UNSET "__tbc_note_unset"     // i64 (): what a variable holds before it is set.
#define TBC_NOTE_DECLARE "__tbc_note_declare" // void (ptr): a private array, which must stay in memory.
#define TBC_NOTE_BRANCH "__tbc_note_branch"   // void (i64): the user's code branches on this.
#define TBC_NOTE_FAST "__tbc_note_fast"       // void (i32 function, float, float)
#define TBC_WATCHED "tbc.watched"             // Metadata on a load that the user made volatile.

typedef enum tbc_taint { TBC_TAINT_UNSET = 1, TBC_TAINT_OVERFLOW = 2 } tbc_taint;

typedef struct tbc_instrumenter {
    tbc_kernel *kernel;
    const tbc_reflection *reflection;
    LLVMTargetDataRef layout;
    json_t *places, *objects, *sites;
    tbc_map place_of;                          // By debug location: the JSON of its index.
    LLVMValueRef lanes, lane, simdgroup, hook; // Computed at the start of the kernel.
    tbc_map taints, shadows;
} tbc_instrumenter;

// notes.c
void tbc_add_notes(LLVMModuleRef callable);
void tbc_release_known_loads(LLVMModuleRef module);
bool tbc_needs_no_check(LLVMTargetDataRef layout, LLVMValueRef access);

// plan.c. A site may be given more keys through `json`, unless that is NULL.
uint32_t tbc_add_site(tbc_instrumenter *in, tbc_site_kind kind, LLVMValueRef where, uint64_t detail, json_t **json);
uint32_t tbc_add_object(tbc_instrumenter *in, tbc_object_kind kind, const char *name, LLVMTypeRef type);

// hook.c. Offsets are into tbc_check_lanes. Without a `condition`, the hook is called for all active lanes.
void tbc_find_hook(tbc_instrumenter *in);
void tbc_put_lanes(const tbc_instrumenter *in, LLVMBuilderRef builder, size_t offset, LLVMValueRef value);
LLVMValueRef tbc_get_lanes(const tbc_instrumenter *in, LLVMBuilderRef builder, size_t offset, LLVMTypeRef type);
void tbc_call_hook(const tbc_instrumenter *in, LLVMBuilderRef builder, uint32_t site, LLVMValueRef condition);
LLVMValueRef tbc_build_convergent(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                                  unsigned count);
LLVMValueRef tbc_build_ballot(LLVMBuilderRef builder, LLVMValueRef condition);

#define TBC_LANES_AT(member) offsetof(tbc_check_lanes, member)
#define TBC_VALUES_AT(field) (TBC_LANES_AT(values) + (field) * sizeof(tbc_lane_values))
#define TBC_SHADOWS_AT(field) (TBC_LANES_AT(shadows) + (field) * sizeof(uint32_t[TBC_SIMD_WIDTH]))

// shadows.c. Each tainted load gets a placeholder, which whoever instruments it must replace.
void tbc_build_shadows(tbc_instrumenter *in);
LLVMValueRef tbc_shadow_of(const tbc_instrumenter *in, LLVMValueRef value, unsigned taints); // NULL when surely sound.

// taints.c
void tbc_find_taints(tbc_instrumenter *in);
unsigned tbc_taints_of(const tbc_instrumenter *in, LLVMValueRef value);
bool tbc_is_access(LLVMValueRef instruction);
bool tbc_may_overflow(LLVMValueRef instruction);

void tbc_cut_wide_accesses(LLVMModuleRef module);                            // widths.c
void tbc_tag_pointers(tbc_instrumenter *in);                                 // pointers.c
void tbc_strip_tags(tbc_instrumenter *in);                                   // pointers.c
void tbc_instrument_accesses(tbc_instrumenter *in, tbc_values instructions); // accesses.c
void tbc_instrument_events(tbc_instrumenter *in, tbc_values instructions);   // events.c

#endif
