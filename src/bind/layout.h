// Where the numbers lie in one item of an array or one element of a buffer.
#ifndef TBC_BIND_LAYOUT_H
#define TBC_BIND_LAYOUT_H

#include "base/arena.h"
#include "base/numeric.h"
#include "bind/shape.h"

// Numbers side by side.
typedef struct tbc_run {
    size_t offset, count;
    tbc_number number;
    bool swapped;
    const char *field;           // In a structured dtype; else "".
    const tbc_member *bit_field; // Set when the one number is that.
} tbc_run;

typedef struct tbc_layout {
    tbc_run *runs; // In order, without padding.
    size_t run_count;
    size_t size, value_count;
    bool structured, swapped, opaque; // `opaque`: some of it is not numbers.
} tbc_layout;

// Lack of memory shows in the arena.
void tbc_layout_add(tbc_layout *layout, tbc_run run, tbc_arena *arena);
tbc_layout tbc_layout_of_number(tbc_number number, tbc_arena *arena);
tbc_layout tbc_layout_of_type(const tbc_type *type, tbc_arena *arena);   // `void` is one uchar.
tbc_layout tbc_layout_of_fields(const tbc_type *type, tbc_arena *arena); // The same, with its bit-fields.

bool tbc_layout_is_dense(const tbc_layout *layout); // One run fills it.

// What is left of a type without its arrays, whose lengths are appended to `shape` unless that is NULL.
const tbc_type *tbc_type_core(const tbc_type *type, tbc_shape *shape);
bool tbc_type_is_numeric(const tbc_type *type);
bool tbc_type_is_resource(const tbc_type *type); // A pointer, texture or sampler.
tbc_argument_kind tbc_type_argument_kind(const tbc_type *resource);

// A struct's members by offset, without a union's later ones.
typedef struct tbc_member_walk {
    const tbc_type *type;
    bool with_bit_fields;
    size_t members, bit_fields, end; // How far it has come.
} tbc_member_walk;
const tbc_member *tbc_member_next(tbc_member_walk *walk); // NULL past the last.

// Bit-fields follow the members. NULL past the end.
const tbc_member *tbc_type_field(const tbc_type *type, size_t index);

#endif
