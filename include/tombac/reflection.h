// What a function takes and returns. The library owns these structs, and they live as long as the object that returned
// them. They never change, so any thread may read them. Later releases may append fields and enumerators, which is why
// lists hold pointers: never copy a struct or make one of your own.
#ifndef TOMBAC_REFLECTION_H
#define TOMBAC_REFLECTION_H

#include "error.h"

typedef enum tbc_stage {
    TBC_STAGE_KERNEL = 0,
    TBC_STAGE_VERTEX = 1,
    TBC_STAGE_FRAGMENT = 2,
    TBC_STAGE_OTHER = 3, // Mesh, object, tile, intersection and visible functions, which cannot be created.
} tbc_stage;

typedef enum tbc_scalar {
    TBC_SCALAR_NONE = 0,
    TBC_SCALAR_BOOL = 1,
    TBC_SCALAR_CHAR = 2,
    TBC_SCALAR_UCHAR = 3,
    TBC_SCALAR_SHORT = 4,
    TBC_SCALAR_USHORT = 5,
    TBC_SCALAR_INT = 6,
    TBC_SCALAR_UINT = 7,
    TBC_SCALAR_LONG = 8,
    TBC_SCALAR_ULONG = 9,
    TBC_SCALAR_HALF = 10,
    TBC_SCALAR_BFLOAT = 11,
    TBC_SCALAR_FLOAT = 12,
} tbc_scalar;

typedef enum tbc_type_kind {
    TBC_TYPE_VOID = 0,
    TBC_TYPE_SCALAR = 1, // Enumerations and atomics too.
    TBC_TYPE_VECTOR = 2,
    TBC_TYPE_MATRIX = 3,
    TBC_TYPE_ARRAY = 4, // `T[N]` and `array<T, N>`.
    TBC_TYPE_STRUCT = 5,
    TBC_TYPE_POINTER = 6, // References too.
    TBC_TYPE_TEXTURE = 7,
    TBC_TYPE_SAMPLER = 8,
} tbc_type_kind;

typedef enum tbc_address_space {
    TBC_SPACE_THREAD = 0,
    TBC_SPACE_DEVICE = 1,
    TBC_SPACE_CONSTANT = 2,
    TBC_SPACE_THREADGROUP = 3,
} tbc_address_space;

// Bits. A texture with `access::sample` has READ and SAMPLE.
typedef enum tbc_access {
    TBC_ACCESS_READ = 1,
    TBC_ACCESS_WRITE = 2,
    TBC_ACCESS_SAMPLE = 4,
} tbc_access;

typedef enum tbc_texture_type {
    TBC_TEXTURE_2D = 0,
    TBC_TEXTURE_2D_ARRAY = 1,
    TBC_TEXTURE_1D = 2,
    TBC_TEXTURE_1D_ARRAY = 3,
    TBC_TEXTURE_3D = 4,
    TBC_TEXTURE_CUBE = 5,
    TBC_TEXTURE_CUBE_ARRAY = 6,
    TBC_TEXTURE_BUFFER = 7,
    TBC_TEXTURE_2D_MULTISAMPLE = 8, // Reflected, but cannot be created.
    TBC_TEXTURE_2D_MULTISAMPLE_ARRAY = 9,
} tbc_texture_type;

// `[[name]]`, `[[name(value)]]` or `[[name(word)]]`.
typedef struct tbc_attribute {
    const char *name;
    const char *word; // As in `user(word)` and `depth(less)`; else "".
    bool has_value;
    int64_t value;
} tbc_attribute;

typedef struct tbc_type tbc_type;

// A member of a struct, a parameter or a result.
typedef struct tbc_member {
    const char *name;
    const tbc_type *type;
    size_t offset; // In bytes, within its struct.
    const tbc_attribute *const *attributes;
    size_t attribute_count;
    uint32_t bit_offset, bit_width; // Of a bit-field, which starts at that bit, 0 to 7, of the byte at `offset`.
} tbc_member;

// Pointers may lead back to a type that contains them.
struct tbc_type {
    tbc_type_kind kind;
    const char *name;       // As Metal writes it: "packed_float3", "Params".
    size_t size, alignment; // In bytes.
    tbc_scalar scalar;      // Of a scalar, vector or matrix; a texture's component type.
    uint32_t rows, columns; // A scalar is 1x1, and a vector has one column. Columns are `size / columns` bytes apart.
    bool packed, atomic;
    const tbc_type *element;          // Of an array; what a pointer points to.
    size_t count;                     // An array's length.
    const tbc_member *const *members; // Those of base classes come first.
    size_t member_count;
    tbc_address_space space; // What a pointer points into.
    bool reference;
    uint32_t access; // tbc_access bits, of a pointer or texture.
    tbc_texture_type texture_type;
    bool depth;                          // `depth2d` and its kin.
    const tbc_member *const *bit_fields; // Those with names. They are not among the `members`.
    size_t bit_field_count;
};

typedef enum tbc_argument_kind {
    TBC_ARGUMENT_BUFFER = 0,
    TBC_ARGUMENT_TEXTURE = 1,
    TBC_ARGUMENT_SAMPLER = 2,
    TBC_ARGUMENT_THREADGROUP = 3,
} tbc_argument_kind;

// A resource that the host binds.
typedef struct tbc_argument {
    const char *name;
    tbc_argument_kind kind;
    uint32_t index;       // Its first slot.
    uint32_t slot_count;  // 1, or the length of an array of resources.
    const tbc_type *type; // One element of a buffer or of threadgroup memory; one texture or sampler.
    tbc_address_space space;
    bool reference;  // Declared `T &`, so it holds one element.
    uint32_t access; // tbc_access bits, as declared.
    bool used;       // False when the function, with its constants, never touches it. It may then stay unbound.
} tbc_argument;

typedef struct tbc_constant_info {
    const char *name;
    uint32_t index;
    const tbc_type *type; // A scalar or vector.
    bool required;        // False when the source tests it with `is_function_constant_defined`.
} tbc_constant_info;

typedef struct tbc_reflection {
    const char *name;
    tbc_stage stage;
    const char *file;
    uint32_t line;
    const tbc_argument *const *arguments; // In source order.
    size_t argument_count;
    const tbc_member *const *parameters; // All of them, built-ins included.
    size_t parameter_count;
    const tbc_member *result;                  // Carries the function's own attributes. Its type is void for a kernel.
    const tbc_constant_info *const *constants; // Those that the function can reach.
    size_t constant_count;
    size_t threadgroup_bytes;     // Declared inside the function.
    uint32_t max_threads;         // From `max_total_threads_per_threadgroup`; else 0.
    uint32_t position_dimensions; // Components of its position built-ins, 1 to 3; 0 when it has none.
} tbc_reflection;

#endif
