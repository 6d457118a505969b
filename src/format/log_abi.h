// How os_log messages travel from kernels to the host. Private, and valid as both C and Metal, like kernel_abi.h.
#ifndef TBC_FORMAT_LOG_ABI_H
#define TBC_FORMAT_LOG_ABI_H

#include "kernel_abi.h"

enum { TBC_LOG_WORDS = 1 << 17 };

// A thread reserves words by adding to `used`, and writes nothing if they pass the end. Unwritten words are zero.
//
// A message is its length in words; its log_type; the number of arguments; for each, a TBC_LOG_ARGUMENT and a word for
// each lane; and last three strings that end in NUL: subsystem, category and format.
typedef struct tbc_log_buffer {
    uint32_t used;
    uint32_t reserved;
    uint64_t words[TBC_LOG_WORDS];
} tbc_log_buffer;

enum { TBC_LOG_HEADER_WORDS = 3 };

// A lane holds the bits of a float, or an integer of `bytes` bytes, extended as its type says.
#define TBC_LOG_ARGUMENT(lanes, bytes, is_float) ((lanes) | (bytes) << 8 | (is_float) << 16)
#define TBC_LOG_LANES(argument) ((argument) & 0xFF)
#define TBC_LOG_BYTES(argument) ((argument) >> 8 & 0xFF)
#define TBC_LOG_IS_FLOAT(argument) ((argument) >> 16 & 1)

#endif
