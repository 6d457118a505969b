// Where the time goes. Any thread may call these at any time.
#ifndef TOMBAC_TIMING_H
#define TOMBAC_TIMING_H

#include "queue.h"

TBC_API double tbc_now(void); // CLOCK_MONOTONIC, on which all times lie.

// When the device began and ended its work; 0 until the command buffer has finished.
TBC_API double tbc_command_buffer_start_time(const tbc_command_buffer *commands);
TBC_API double tbc_command_buffer_end_time(const tbc_command_buffer *commands);

// Owned by the command buffer; later releases may append fields.
typedef struct tbc_timing {
    const char *name;     // The debug group; else the pipeline's label or the kind of blit. For an encoder, its label.
    const char *category; // "compute", "blit" or "render".
    double start, end;
    size_t encoder; // Its encoder's index.
    size_t bytes;   // What a blit wrote; else 0.
} tbc_timing;

// Each dispatch and blit, or each encoder, of a finished command buffer that has `time_commands`. NULL past the end.
TBC_API size_t tbc_command_buffer_timing_count(const tbc_command_buffer *commands);
TBC_API const tbc_timing *tbc_command_buffer_timing(const tbc_command_buffer *commands, size_t index);
TBC_API size_t tbc_command_buffer_encoder_timing_count(const tbc_command_buffer *commands);
TBC_API const tbc_timing *tbc_command_buffer_encoder_timing(const tbc_command_buffer *commands, size_t index);

// Records every command, and the host's allocation, compilation, encoding and waits, as Chrome trace events, which
// Perfetto opens. The file is complete after tbc_trace_stop, or when the process exits. TOMBAC_TRACE=FILE starts one.
TBC_API bool tbc_trace_start(const char *path, tbc_error **err);
TBC_API bool tbc_trace_stop(tbc_error **err); // True when there is no trace.

// Adds the caller's own span, from `start` (a tbc_now) until now, to this thread's track. Free without a trace.
TBC_API void tbc_trace_span(const char *name, double start);

#endif
