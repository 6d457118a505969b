// What the examples share, so that each shows only its own subject. A failure prints its message and ends the program.
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <tombac/tombac.h>

extern tbc_error *error; // For every call to store into.

// Gives the call's result, which must not be NULL or false.
#define MUST(call)                                                                                                     \
    (__extension__({                                                                                                   \
        __auto_type result_ = (call);                                                                                  \
        require(result_ != 0, #call);                                                                                  \
        result_;                                                                                                       \
    }))
void require(bool condition, const char *what);

tbc_queue *open_queue(void);                 // On TOMBAC_DEVICE, else the best device.
tbc_library *load_library(const char *file); // Of the examples' folder.
tbc_compute_pipeline *make_pipeline(tbc_queue *queue, tbc_library *library, const char *kernel);
tbc_buffer *make_buffer(tbc_queue *queue, size_t length, const void *contents); // Private.

// Commits, waits, releases the command buffer, and returns its device time.
double run(tbc_command_buffer *commands);

void save_png(const char *path, const void *rgba, size_t width, size_t height);
size_t number_argument(int argc, char **argv, int index, size_t fallback);

#endif
