#include "compiler/spmd/emit/emit.h"

const tbc_shape *tbc_shape_in(tbc_emitter *e, LLVMValueRef source)
{
    return tbc_shape_of(e->shapes, source);
}

bool tbc_is_uniform(tbc_emitter *e, LLVMValueRef source)
{
    return tbc_shape_is_uniform(tbc_shape_in(e, source));
}

static LLVMValueRef emitted_constant(LLVMValueRef constant)
{
    LLVMTypeRef type = tbc_emitted_type(LLVMTypeOf(constant));
    if (LLVMIsUndef(constant) || LLVMIsAConstantPointerNull(constant))
        return LLVMConstNull(type);
    return tbc_is_pointer(type) ? LLVMConstPointerCast(constant, type) : LLVMConstBitCast(constant, type);
}

tbc_value *tbc_value_of(tbc_emitter *e, LLVMValueRef source)
{
    tbc_value *value = tbc_map_get(&e->values, source);
    if (!value) {
        value = TBC_NEW(tbc_value, 1);
        if (LLVMIsAConstant(source))
            value->bases[0] = emitted_constant(source);
        tbc_map_put(&e->values, source, value);
    }
    return value;
}

void tbc_define(tbc_emitter *e, LLVMValueRef source, LLVMValueRef scalar_or_vector)
{
    tbc_value *value = tbc_value_of(e, source);
    bool is_vector = tbc_is_vector(LLVMTypeOf(scalar_or_vector));
    if (tbc_is_uniform(e, source))
        value->bases[0] = is_vector ? tbc_first_active(e, scalar_or_vector) : scalar_or_vector;
    else
        value->vector = is_vector ? scalar_or_vector : tbc_splat(e, scalar_or_vector, TBC_LANES);
}

LLVMValueRef tbc_scalar_of(tbc_emitter *e, LLVMValueRef source)
{
    return tbc_is_uniform(e, source) ? tbc_value_of(e, source)->bases[0]
                                     : tbc_first_active(e, tbc_vector_of(e, source));
}

LLVMValueRef tbc_operand_of(tbc_emitter *e, LLVMValueRef source)
{
    return tbc_is_uniform(e, source) ? tbc_scalar_of(e, source) : tbc_vector_of(e, source);
}

LLVMValueRef tbc_guard_of(tbc_emitter *e, LLVMValueRef source)
{
    return tbc_shape_in(e, source)->guarded ? tbc_value_of(e, source)->guard : NULL;
}

LLVMValueRef tbc_add_constant(tbc_emitter *e, LLVMValueRef base, int64_t constant)
{
    if (tbc_is_pointer(LLVMTypeOf(base)))
        return tbc_build_offset(e->b, base, constant);
    return constant ? LLVMBuildAdd(e->b, base, tbc_integer(LLVMTypeOf(base), constant), "") : base;
}

void tbc_bases_of(tbc_emitter *e, LLVMValueRef source, unsigned row, LLVMValueRef *bases)
{
    const tbc_shape *shape = tbc_shape_in(e, source);
    tbc_shape view = tbc_shape_with_row(shape, row, 64);
    for (unsigned first = 0; first < TBC_LANES; first += row)
        bases[first / row] =
            tbc_add_constant(e, tbc_value_of(e, source)->bases[first / shape->row], view.fixes[first / row]);
}

static LLVMValueRef vector_from_bases(tbc_emitter *e, const tbc_shape *shape, const LLVMValueRef *bases)
{
    LLVMTypeRef type = LLVMTypeOf(bases[0]), offset_type = tbc_is_pointer(type) ? LLVMInt64Type() : type;
    LLVMValueRef rows[TBC_MOST_ROWS], offsets[TBC_LANES];
    for (unsigned i = 0; i < TBC_LANES / shape->row; i++)
        rows[i] = tbc_splat(e, bases[i], shape->row);
    LLVMValueRef vector = tbc_concatenate(e, rows, TBC_LANES / shape->row);
    if (!tbc_shape_span(shape))
        return vector;
    for (unsigned lane = 0; lane < TBC_LANES; lane++)
        offsets[lane] = tbc_integer(offset_type, shape->offsets[lane]);
    if (tbc_is_pointer(type))
        return tbc_build_step(e->b, shape->row == TBC_LANES ? bases[0] : vector, LLVMConstVector(offsets, TBC_LANES),
                              1);
    return LLVMBuildAdd(e->b, vector, LLVMConstVector(offsets, TBC_LANES), "");
}

// Making a shaped value's vector at its use keeps it out of loops, frames and usual paths that need only its bases.
LLVMValueRef tbc_vector_of(tbc_emitter *e, LLVMValueRef source)
{
    tbc_value *value = tbc_value_of(e, source);
    if (value->vector && (!value->vector_made_in || value->vector_made_in == LLVMGetInsertBlock(e->b)))
        return value->vector;
    const tbc_shape *shape = tbc_shape_in(e, source);
    value->vector = shape->guarded ? tbc_widen(e, source) : vector_from_bases(e, shape, value->bases);
    value->vector_made_in = LLVMGetInsertBlock(e->b);
    return value->vector;
}
