// Small arithmetic. The macros evaluate their arguments twice.
#ifndef TBC_BASE_NUMBERS_H
#define TBC_BASE_NUMBERS_H

#include <stdint.h>

#define TBC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TBC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TBC_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t tbc_divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t tbc_round_up(uint64_t value, uint64_t multiple)
{
    return tbc_divide_up(value, multiple) * multiple;
}

// The largest power of two that divides `bits`; 0 for 0. Of `a | b`, it is the alignment that both share.
static inline uint64_t tbc_lowest_bit(uint64_t bits)
{
    return bits & -bits;
}

// SplitMix64.
static inline uint64_t tbc_next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

#endif
