// Writes a new function in which each instruction of the scalar kernel acts for 32 lanes.
//
// Idle lanes compute too, on whatever they hold, so nothing here may trap or give poison in them. A mask is an i32.
// Halves are held as i16, and all pointers are in address space 0.
#ifndef TBC_COMPILER_SPMD_EMIT_H
#define TBC_COMPILER_SPMD_EMIT_H

#include "compiler/spmd/shape/shape.h"

// What was emitted for one scalar value. With a shape it has bases, and its vector is made where it is needed.
typedef struct tbc_value {
    LLVMValueRef bases[TBC_MOST_ROWS];
    LLVMValueRef guard;
    LLVMValueRef vector;
    LLVMBasicBlockRef vector_made_in; // NULL if the vector serves everywhere.
} tbc_value;

typedef struct tbc_emitter {
    const tbc_isa *isa;
    bool one_simdgroup; // For each threadgroup.
    tbc_shapes *shapes;
    LLVMValueRef function;
    LLVMBuilderRef b;
    LLVMValueRef mask; // The lanes that run the current block. Never 0 where memory is touched.
    tbc_map values, access_groups, mask_of_lanes;
    tbc_values scratch;
    size_t scratch_used;
    struct {
        LLVMValueRef source, copy;
        LLVMBasicBlockRef block;
    } matrix_operands[4]; // Of the last product.
    int64_t copies_made;
} tbc_emitter;

// Replaces the kernel's function with one of type tbc_cpu_kernel that runs one SIMD-group.
void tbc_emit_kernel(tbc_kernel *kernel, const tbc_isa *isa);

// vectors.c: building blocks.

unsigned tbc_element_bytes(LLVMTypeRef type);
LLVMTypeRef tbc_emitted_type(LLVMTypeRef scalar);
LLVMTypeRef tbc_lanes_type(LLVMTypeRef scalar);
LLVMTypeRef tbc_shaped_like(LLVMTypeRef element, LLVMValueRef model); // A vector if the model is one.
LLVMValueRef tbc_splat(tbc_emitter *e, LLVMValueRef scalar, unsigned count);
LLVMValueRef tbc_shuffle(tbc_emitter *e, LLVMValueRef a, LLVMValueRef b, const int *picks, unsigned count); // -1: any.
LLVMValueRef tbc_slice(tbc_emitter *e, LLVMValueRef vector, unsigned first, unsigned count); // Pads past its end.
LLVMValueRef tbc_concatenate(tbc_emitter *e, LLVMValueRef *parts, unsigned count);           // Overwrites `parts`.
LLVMValueRef tbc_mask_lanes(tbc_emitter *e, LLVMValueRef mask);
LLVMValueRef tbc_lanes_mask(tbc_emitter *e, LLVMValueRef lanes);
LLVMValueRef tbc_blend(tbc_emitter *e, LLVMValueRef mask, LLVMValueRef active, LLVMValueRef idle);
LLVMValueRef tbc_mask_is_full(tbc_emitter *e, LLVMValueRef mask);
bool tbc_all_lanes_run(const tbc_emitter *e); // Known at compile time.
LLVMValueRef tbc_first_active(tbc_emitter *e, LLVMValueRef vector);
LLVMValueRef tbc_last_active(tbc_emitter *e, LLVMValueRef vector);
LLVMValueRef tbc_load_masked(tbc_emitter *e, LLVMTypeRef type, LLVMValueRef pointer,
                             LLVMValueRef lanes); // Of integers.
LLVMValueRef tbc_store_masked(tbc_emitter *e, LLVMValueRef value, LLVMValueRef pointer, LLVMValueRef lanes);
LLVMValueRef tbc_both(tbc_emitter *e, LLVMValueRef a, LLVMValueRef b); // Of two i1; NULL stands for true.
LLVMBasicBlockRef tbc_new_block(tbc_emitter *e);

// Code with a usual and a rare way: fork, emit the usual way, tbc_fork_otherwise, emit the rare way, join.
typedef struct tbc_fork {
    LLVMBasicBlockRef rare, end, usual_end;
} tbc_fork;
tbc_fork tbc_fork_on(tbc_emitter *e, LLVMValueRef usual);
tbc_fork tbc_fork_evenly(tbc_emitter *e, LLVMValueRef usual); // Where either way may be the common one.
void tbc_fork_otherwise(tbc_emitter *e, tbc_fork *fork);
// Replaces each of `usual` with whichever of it and `rare` was computed.
void tbc_fork_join(tbc_emitter *e, tbc_fork *fork, LLVMValueRef *usual, LLVMValueRef *rare, unsigned count);

// lane_loop.c: one active lane at a time, through scratch memory that is reused by the next loop.

typedef struct tbc_lane_loop {
    bool is_hot, counts;
    LLVMValueRef lane, state;
    LLVMBasicBlockRef header;
    tbc_fork fork;
} tbc_lane_loop;

// The statement emits the work of `loop.lane`. It may run twice.
#define TBC_EACH_LANE(loop, e, hot) for (tbc_lane_loop loop = {.is_hot = (hot)}; tbc_lane_loop_step(e, &(loop));)

LLVMValueRef tbc_scratch(tbc_emitter *e);
LLVMValueRef tbc_spill(tbc_emitter *e, LLVMValueRef vector);
LLVMValueRef tbc_reload(tbc_emitter *e, LLVMValueRef scratch, LLVMTypeRef element);
LLVMValueRef tbc_read_lane(tbc_emitter *e, LLVMValueRef scratch, LLVMTypeRef element, LLVMValueRef lane);
void tbc_write_lane(tbc_emitter *e, LLVMValueRef scratch, LLVMValueRef value, LLVMValueRef lane);
bool tbc_lane_loop_step(tbc_emitter *e, tbc_lane_loop *loop);

// values.c: the forms of a scalar value.

const tbc_shape *tbc_shape_in(tbc_emitter *e, LLVMValueRef source);
bool tbc_is_uniform(tbc_emitter *e, LLVMValueRef source);
tbc_value *tbc_value_of(tbc_emitter *e, LLVMValueRef source);
LLVMValueRef tbc_scalar_of(tbc_emitter *e, LLVMValueRef source); // It must be the same in all active lanes.
LLVMValueRef tbc_vector_of(tbc_emitter *e, LLVMValueRef source);
LLVMValueRef tbc_operand_of(tbc_emitter *e, LLVMValueRef source); // The scalar if uniform, else the vector.
void tbc_bases_of(tbc_emitter *e, LLVMValueRef source, unsigned row, LLVMValueRef *bases);
LLVMValueRef tbc_guard_of(tbc_emitter *e, LLVMValueRef source); // NULL when there is none.
LLVMValueRef tbc_add_constant(tbc_emitter *e, LLVMValueRef base, int64_t constant);
void tbc_define(tbc_emitter *e, LLVMValueRef source, LLVMValueRef scalar_or_vector);

// The emitters of each kind of instruction.

void tbc_emit_instruction(tbc_emitter *e, LLVMValueRef instruction);
void tbc_emit_bases(tbc_emitter *e, LLVMValueRef instruction);
LLVMValueRef tbc_compare_by_bases(tbc_emitter *e, LLVMValueRef instruction); // Or NULL.

// The same operation on other operands, all scalars or all vectors. Only a select's condition and a step's operands
// may be scalars among vectors.
LLVMValueRef tbc_rebuild(tbc_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands);
LLVMValueRef tbc_widen(tbc_emitter *e, LLVMValueRef instruction);
LLVMValueRef tbc_divide_lanes(tbc_emitter *e, LLVMValueRef instruction);
LLVMValueRef tbc_emit_x86(tbc_emitter *e, LLVMValueRef call, LLVMValueRef operand);             // NULL for other calls.
LLVMValueRef tbc_emit_extreme(tbc_emitter *e, bool is_maximum, LLVMValueRef a, LLVMValueRef b); // Of floats.
LLVMValueRef tbc_permute(tbc_emitter *e, LLVMValueRef values, LLVMValueRef lanes);

void tbc_group_accesses(tbc_emitter *e, const tbc_block *block);
void tbc_emit_access(tbc_emitter *e, LLVMValueRef access);
void tbc_emit_atomic(tbc_emitter *e, LLVMValueRef access);

LLVMValueRef tbc_emit_simd(tbc_emitter *e, LLVMValueRef call);
LLVMValueRef tbc_emit_matrix_product(tbc_emitter *e, LLVMValueRef call);
LLVMValueRef tbc_reduce(tbc_emitter *e, LLVMValueRef lanes, enum tbc_simd_operation operation);
LLVMValueRef tbc_scan(tbc_emitter *e, LLVMValueRef lanes, enum tbc_simd_operation operation, bool inclusive);

#endif
