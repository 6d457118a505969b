// Seeded arrays on the device, for the tests of parallel.h.
#ifndef TBC_TESTS_ARRAYS_H
#define TBC_TESTS_ARRAYS_H

#include <math.h>
#include <stdlib.h>

#include "tombac/parallel.h"

#include "../support.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define AT(array, word) ((tbc_buffer_ref){(array).buffer, (word) * sizeof(uint32_t)})
#define UNTOUCHED 0xDEADBEEFU

// Both live until the test ends. `words` is the host's copy.
typedef struct array {
    tbc_buffer *buffer;
    uint32_t *words;
    size_t count;
} array;

void *host_memory(size_t size); // Zeroed.
array new_array(size_t count);  // Every word is UNTOUCHED.
void upload(array a);
void download(array a);

// Runs the commands, which must succeed.
void finish(tbc_command_buffer *commands);

// 0, 1, and both sides of every tile boundary on either device, rising to `largest_size`.
size_t size_count(void);
size_t size_at(size_t index);
size_t largest_size(void);
size_t huge_size(void);                  // 2^28. Skips the test unless it may take that much memory.
enum { STREAMED_SIZE = (1 << 23) + 77 }; // The CPU writes this much past its caches.

void seed(uint64_t value);
uint32_t random_word(void);
float random_float(float low, float high);
uint32_t bits_of(float value);
float float_of(uint32_t bits);

void assert_words(const uint32_t *found, const uint32_t *wanted, size_t count, const char *what);
void assert_work_set(array set, uint32_t count, uint32_t wanted, uint32_t items_per_group);

#endif
