// Waiting for another thread, with a short spin first, because a wake-up costs more than a small dispatch.
//
//     for (unsigned seen = tbc_bell_peek(bell); !condition(); seen = tbc_bell_peek(bell))
//         tbc_bell_wait(bell, seen, INFINITY);
#ifndef TBC_RUNTIME_BELL_H
#define TBC_RUNTIME_BELL_H

#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>

// Start from {0}.
typedef struct tbc_bell {
    atomic_uint rings, sleepers;
    atomic_int rung_on;     // The core of the last ring. Spinning there would only keep the next one from coming.
    bool has_core_to_spare; // Spin without yielding: the work that is awaited needs no core.
} tbc_bell;

static inline unsigned tbc_bell_peek(const tbc_bell *bell)
{
    return atomic_load(&bell->rings);
}

void tbc_bell_ring(tbc_bell *bell); // After changing what others wait for.

// Returns true once the bell has rung since `seen`, or false at `deadline`, on the clock of tbc_now.
bool tbc_bell_wait(tbc_bell *bell, unsigned seen, double deadline);

double tbc_deadline(double seconds); // From now; INFINITY for TBC_FOREVER.

#endif
