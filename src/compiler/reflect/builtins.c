#include "compiler/reflect/builtins.h"

#include <string.h>

#include "base/numbers.h"

enum { QUAD = 4 };

static const tbc_builtin_info builtins[] = {
    {"thread_position_in_grid", TBC_FORM_TRIPLE, TBC_BUILTIN_GRID_POSITION, 0},
    {"thread_position_in_threadgroup", TBC_FORM_TRIPLE, TBC_BUILTIN_LOCAL_POSITION, 0},
    {"threadgroup_position_in_grid", TBC_FORM_TRIPLE, TBC_BUILTIN_GROUP_POSITION, 0},
    {"threads_per_grid", TBC_FORM_TRIPLE, TBC_BUILTIN_GRID_SIZE, 0},
    {"threads_per_threadgroup", TBC_FORM_TRIPLE, TBC_BUILTIN_GROUP_SIZE, 0},
    {"dispatch_threads_per_threadgroup", TBC_FORM_TRIPLE, TBC_BUILTIN_DISPATCH_GROUP_SIZE, 0},
    {"threadgroups_per_grid", TBC_FORM_TRIPLE, TBC_BUILTIN_GROUP_COUNT, 0},
    // The stage-in region, which is always the whole grid.
    {"grid_origin", TBC_FORM_ORIGIN, TBC_BUILTIN_COUNT, 0},
    {"grid_size", TBC_FORM_TRIPLE, TBC_BUILTIN_GRID_SIZE, 0},
    {"thread_index_in_threadgroup", TBC_FORM_QUOTIENT, TBC_BUILTIN_LOCAL_INDEX, 1},
    {"thread_index_in_simdgroup", TBC_FORM_QUOTIENT, TBC_BUILTIN_LANE, 1},
    {"thread_index_in_quadgroup", TBC_FORM_REMAINDER, TBC_BUILTIN_LANE, QUAD},
    {"simdgroup_index_in_threadgroup", TBC_FORM_QUOTIENT, TBC_BUILTIN_SIMDGROUP, 1},
    {"quadgroup_index_in_threadgroup", TBC_FORM_QUOTIENT, TBC_BUILTIN_LOCAL_INDEX, QUAD},
    {"simdgroups_per_threadgroup", TBC_FORM_PIECES, TBC_BUILTIN_GROUP_SIZE, TBC_SIMD_WIDTH},
    {"quadgroups_per_threadgroup", TBC_FORM_PIECES, TBC_BUILTIN_GROUP_SIZE, QUAD},
    {"dispatch_simdgroups_per_threadgroup", TBC_FORM_PIECES, TBC_BUILTIN_DISPATCH_GROUP_SIZE, TBC_SIMD_WIDTH},
    {"dispatch_quadgroups_per_threadgroup", TBC_FORM_PIECES, TBC_BUILTIN_DISPATCH_GROUP_SIZE, QUAD},
    {"threads_per_simdgroup", TBC_FORM_WIDTH, TBC_BUILTIN_COUNT, TBC_SIMD_WIDTH},
    {"thread_execution_width", TBC_FORM_WIDTH, TBC_BUILTIN_COUNT, TBC_SIMD_WIDTH},
};

const tbc_builtin_info *tbc_builtin_named(const char *attribute)
{
    for (size_t i = 0; i < TBC_COUNT(builtins); i++)
        if (strcmp(builtins[i].name, attribute) == 0)
            return &builtins[i];
    return NULL;
}

const char *tbc_builtin_mismatch(const tbc_builtin_info *builtin, const tbc_type *type)
{
    bool is_unsigned = type->scalar == TBC_SCALAR_UINT || type->scalar == TBC_SCALAR_USHORT;
    if (builtin->form != TBC_FORM_TRIPLE && builtin->form != TBC_FORM_ORIGIN)
        return is_unsigned && type->kind == TBC_TYPE_SCALAR ? NULL : "uint or ushort";
    bool fits = type->kind == TBC_TYPE_SCALAR || (type->kind == TBC_TYPE_VECTOR && type->rows <= 3);
    return is_unsigned && fits ? NULL : "uint, uint2, uint3, ushort, ushort2 or ushort3";
}
