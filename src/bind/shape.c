#include "bind/shape.h"

#include "bind/layout.h"

static size_t saturated_product(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

void tbc_shape_append(tbc_shape *shape, size_t axis)
{
    if (shape->rank == TBC_MAX_RANK)
        axis = saturated_product(axis, shape->axes[--shape->rank]);
    shape->axes[shape->rank++] = axis;
}

void tbc_shape_append_element(tbc_shape *shape, const tbc_type *type)
{
    const tbc_type *core = tbc_type_core(type, shape);
    if (core->kind == TBC_TYPE_MATRIX)
        tbc_shape_append(shape, core->columns);
    if (core->kind == TBC_TYPE_MATRIX || core->kind == TBC_TYPE_VECTOR)
        tbc_shape_append(shape, core->rows);
}

size_t tbc_shape_count(const tbc_shape *shape)
{
    size_t count = 1;
    for (size_t i = 0; i < shape->rank; i++)
        count = saturated_product(count, shape->axes[i]);
    return count;
}

void tbc_shape_describe(const tbc_shape *shape, tbc_text *out)
{
    tbc_text_add(out, "(");
    for (size_t i = 0; i < shape->rank; i++)
        tbc_text_format(out, "%s%zu", i ? ", " : "", shape->axes[i]);
    tbc_text_add(out, shape->rank == 1 ? ",)" : ")");
}
