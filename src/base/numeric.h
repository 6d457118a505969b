// One number in host memory, at any alignment. A long double carries every kind exactly.
#ifndef TBC_BASE_NUMERIC_H
#define TBC_BASE_NUMERIC_H

#include "tombac/reflection.h"

// A tbc_scalar, or one of these.
typedef int tbc_number;
enum {
    TBC_NUMBER_OPAQUE = TBC_SCALAR_NONE, // A byte of something else.
    TBC_NUMBER_DOUBLE = TBC_SCALAR_FLOAT + 1,
    TBC_NUMBER_LONG_DOUBLE,
    TBC_NUMBER_COUNT,
};

typedef struct tbc_number_info {
    const char *name;  // NumPy's.
    const char *dtype; // As in an NPY header.
    const char *metal_name;
    size_t size;
    int digits; // Binary digits of precision.
    bool floating;
    long double lowest, highest; // Of an integer.
} tbc_number_info;

extern const tbc_number_info tbc_numbers[TBC_NUMBER_COUNT];

tbc_number tbc_number_of_dtype(const char *dtype); // As in the table above; else, or for NULL, TBC_NUMBER_OPAQUE.

long double tbc_number_load(tbc_number number, const void *bytes);
bool tbc_number_store(tbc_number number, void *bytes, long double value); // False when an integer cannot hold it.

// Returns how many were converted, which is `count` unless one did not fit.
size_t tbc_number_convert(tbc_number to_number, void *to, tbc_number from_number, const void *from, size_t count);

// Reads a number, `true` or `false` in any locale, and moves past it.
bool tbc_number_parse(const char **text, long double *value);
bool tbc_number_parse_size(const char **text, size_t *value); // The same, for a whole number from 0.

// The fewest digits that tell the value from its neighbours.
typedef struct tbc_number_text {
    char text[48];
} tbc_number_text;
tbc_number_text tbc_number_format(tbc_number number, long double value);

#endif
