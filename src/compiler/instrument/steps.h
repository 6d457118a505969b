// The steps of instrumentation, and what they share.
#ifndef TBC_COMPILER_INSTRUMENT_STEPS_H
#define TBC_COMPILER_INSTRUMENT_STEPS_H

#include "compiler/lower/passes.h"
#include "compiler/spmd/spmd.h"
#include "format/check_abi.h"

// Calls that carry what the source said through inlining and simplification.
#define TBC_NOTE_UNSET "__tbc_note_unset"     // i64 (i32 name): what a variable holds before it is set.
#define TBC_NOTE_DECLARE "__tbc_note_declare" // void (ptr, i32 name): a private array, which must stay in memory.
#define TBC_NOTE_JOIN "__tbc_note_join"       // void (i32 tbc_site_kind)
#define TBC_NOTE_BRANCH "__tbc_note_branch"   // void (i64): the user's code branches on this.
#define TBC_NOTE_LANE "__tbc_note_lane"       // i16 (i16 lane, i16 width): the lane that a shuffle asks for.
#define TBC_NOTE_FAST "__tbc_note_fast"       // void (i32 function, float, float)
#define TBC_WATCHED "tbc.watched"             // Metadata on a load that the user made volatile.
#define TBC_STATE "tbc.state"                 // Metadata on the load of a record's state.

typedef enum tbc_taint { TBC_TAINT_UNSET = 1, TBC_TAINT_OVERFLOW = 2 } tbc_taint;

typedef struct tbc_instrumenter {
    tbc_kernel *kernel;
    const tbc_reflection *reflection;
    LLVMTargetDataRef layout;
    json_t *places, *objects, *sites;
    tbc_map place_of;                          // By debug location: the JSON of its index.
    LLVMValueRef lanes, lane, simdgroup, hook; // Computed at the start of the kernel.
    tbc_map taints, shadows;
    TBC_LIST(const char *) names; // Of variables, as notes number them.
    uint32_t join_count;
} tbc_instrumenter;

void tbc_add_notes(tbc_instrumenter *in); // notes.c

// loads.c
void tbc_keep_load(LLVMValueRef load_or_copy);
bool tbc_is_bound_buffer(const tbc_instrumenter *in, LLVMValueRef pointer);
void tbc_check_record_states(LLVMModuleRef module);
void tbc_drop_absent_texels(LLVMModuleRef module);
void tbc_release_known_loads(const tbc_instrumenter *in);

// variables.c
void tbc_note_variables(tbc_instrumenter *in, LLVMValueRef function);
bool tbc_holds_array(LLVMTypeRef type);

// joins.c
void tbc_note_joins(LLVMModuleRef callable);
void tbc_drop_idle_joins(LLVMModuleRef module);

// paths.c. Offers `judge` the instructions that can follow `start`, and returns whether it found one.
typedef enum tbc_verdict { TBC_GO_ON, TBC_TURN_BACK, TBC_FOUND } tbc_verdict;
bool tbc_search_after(LLVMValueRef start, tbc_verdict (*judge)(LLVMValueRef start, LLVMValueRef instruction));
bool tbc_is_barrier(LLVMValueRef instruction);

// plan.c. A site may be given more keys through `json`, unless that is NULL.
uint32_t tbc_add_site(tbc_instrumenter *in, tbc_site_kind kind, LLVMValueRef where, uint64_t detail, json_t **json);
void tbc_add_early_read(tbc_instrumenter *in, LLVMValueRef where, uint64_t tag, uint64_t offset, uint64_t size);
uint32_t tbc_add_object(tbc_instrumenter *in, tbc_object_kind kind, const char *name, LLVMValueRef variable,
                        LLVMTypeRef type);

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

tbc_site_kind tbc_access_kind(LLVMValueRef access);                          // atomics.c
void tbc_guard_member_index(LLVMValueRef element);                           // members.c
void tbc_cut_wide_accesses(LLVMModuleRef module);                            // widths.c
void tbc_tag_pointers(tbc_instrumenter *in);                                 // pointers.c
void tbc_strip_tags(tbc_instrumenter *in);                                   // pointers.c
void tbc_instrument_accesses(tbc_instrumenter *in, tbc_values instructions); // accesses.c
void tbc_instrument_events(tbc_instrumenter *in, tbc_values instructions);   // events.c

#endif
