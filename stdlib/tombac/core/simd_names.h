// <simd/simd.h>: the names by which headers shared with host code know Metal's vectors and matrices.
#pragma once

#include "matrix.h"

#define __TBC_SIMD_VECTOR(name)                                                                                        \
    typedef name simd_##name, vector_##name;                                                                           \
    typedef packed_##name simd_packed_##name;                                                                          \
    namespace simd                                                                                                     \
    {                                                                                                                  \
    namespace packed                                                                                                   \
    {                                                                                                                  \
    typedef ::packed_##name name;                                                                                      \
    }                                                                                                                  \
    }
#define __TBC_SIMD_VECTORS(T)                                                                                          \
    typedef T simd_##T##1;                                                                                             \
    __TBC_SIMD_VECTOR(T##2) __TBC_SIMD_VECTOR(T##3) __TBC_SIMD_VECTOR(T##4)
#define __TBC_SIMD_MATRIX(name) typedef metal::name simd_##name, matrix_##name;
#define __TBC_SIMD_COLUMNS(T) __TBC_SIMD_MATRIX(T##x2) __TBC_SIMD_MATRIX(T##x3) __TBC_SIMD_MATRIX(T##x4)
#define __TBC_SIMD_MATRICES(T) __TBC_SIMD_COLUMNS(T##2) __TBC_SIMD_COLUMNS(T##3) __TBC_SIMD_COLUMNS(T##4)

// clang-format off
__TBC_SIMD_VECTORS(char) __TBC_SIMD_VECTORS(uchar) __TBC_SIMD_VECTORS(short) __TBC_SIMD_VECTORS(ushort)
__TBC_SIMD_VECTORS(int) __TBC_SIMD_VECTORS(uint) __TBC_SIMD_VECTORS(long) __TBC_SIMD_VECTORS(ulong)
__TBC_SIMD_VECTORS(half) __TBC_SIMD_VECTORS(float)
__TBC_SIMD_MATRICES(half) __TBC_SIMD_MATRICES(float)

typedef bool simd_bool;

namespace simd
{
using namespace metal;
}
// clang-format on
