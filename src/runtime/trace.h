// Adding to the trace. Without one, each of these is a load and a branch.
#ifndef TBC_RUNTIME_TRACE_H
#define TBC_RUNTIME_TRACE_H

#include "base/error.h"
#include "tombac/timing.h"

bool tbc_tracing(void);
double tbc_trace_clock(void); // tbc_now, or 0 without a trace.

// A span on this thread's track, from `start` until now. Nothing when `start` is 0.
void tbc_trace_host(double start, const char *format, ...) TBC_PRINTF(2);

// A queue's track. Start from {.name}.
typedef struct tbc_track {
    const char *name;
    unsigned id, named_in; // `named_in` is the last trace that was told its name.
} tbc_track;

void tbc_trace_device(tbc_track *track, const tbc_timing *timing);

#endif
