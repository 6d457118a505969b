#include "compiler/spmd/shape/shape.h"

#include "base/numbers.h"

int64_t tbc_shape_span(const tbc_shape *shape)
{
    int64_t span = 0;
    for (unsigned lane = 0; lane < TBC_LANES; lane++)
        span = TBC_MAX(span, shape->offsets[lane]);
    return span;
}

bool tbc_shape_is_uniform(const tbc_shape *shape)
{
    return shape->row == TBC_LANES && !shape->guarded && !tbc_shape_span(shape);
}

bool tbc_shape_is_constant(const tbc_shape *shape)
{
    return shape->row == TBC_LANES && !shape->guarded && shape->base.low == shape->base.high;
}

void tbc_shape_normalise(tbc_shape *shape, unsigned bits)
{
    tbc_facts fixes = {0};
    for (unsigned first = 0; first < TBC_LANES; first += shape->row) {
        int64_t *offsets = &shape->offsets[first], least = offsets[0];
        for (unsigned i = 0; i < shape->row; i++)
            least = TBC_MIN(least, offsets[i]);
        for (unsigned i = 0; i < shape->row; i++)
            offsets[i] -= least;
        shape->fixes[first / shape->row] = least;
        fixes = first ? tbc_facts_either(fixes, tbc_facts_exactly(least)) : tbc_facts_exactly(least);
    }
    shape->base = tbc_facts_sum(shape->base, fixes, bits);
}

tbc_shape tbc_shape_with_row(const tbc_shape *shape, unsigned row, unsigned bits)
{
    tbc_shape result = *shape;
    result.row = row;
    tbc_shape_normalise(&result, bits);
    return result;
}

unsigned tbc_shape_row_with_step(const tbc_shape *shape, int64_t step)
{
    unsigned row = shape->row;
    for (unsigned lane = 1; lane < TBC_LANES && row; lane++)
        if (shape->offsets[lane] - shape->offsets[lane - 1] != step)
            row = TBC_MIN(row, lane & -lane);
    return row >= TBC_SHORTEST_ROW ? row : 0;
}

bool tbc_shape_cannot_wrap(const tbc_shape *shape, unsigned bits, bool is_signed)
{
    int64_t span = tbc_shape_span(shape);
    if (span >> TBC_MIN(shape->base.zeros, bits - 1) == 0)
        return true;
    return (is_signed || shape->base.low >= 0) && shape->base.high <= tbc_facts_unknown(bits).high - span;
}
