// What the API tests share. Each runs through the public headers, on the device that the command line names.
#ifndef TBC_TESTS_SUPPORT_H
#define TBC_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "tombac/tombac.h"

#define METAL(...) "#include <metal_stdlib>\nusing namespace metal;\n" #__VA_ARGS__
#define ROW(n) ((tbc_size){n, 1, 1})
#define ANY_GROUP ((tbc_size){0, 0, 0})

// Defines a test and adds it to the run.
#define TEST(name)                                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void register_##name(void)                                                     \
    {                                                                                                                  \
        register_test(#name, name);                                                                                    \
    }                                                                                                                  \
    static void name(void)

void register_test(const char *name, void (*body)(void));

extern tbc_device *device;
extern tbc_queue *queue;
extern tbc_error *error; // For calls to store into. A test that leaves one there fails.

// The test fails, with the message, unless the call gave something. Both release the error.
#define OK(call)                                                                                                       \
    (__extension__({                                                                                                   \
        __auto_type result_ = (call);                                                                                  \
        check_ok(result_ != 0, __FILE__, __LINE__);                                                                    \
        result_;                                                                                                       \
    }))
#define FAILS(call, code, words) check_fails((call) != 0, code, words, __FILE__, __LINE__)
void check_ok(bool succeeded, const char *file, int line);
void check_fails(bool succeeded, tbc_error_code code, const char *words, const char *file, int line);

// Releases an object when the test ends.
#define KEEP(type, call) ((type *)keep(OK(call), (void (*)(void))type##_release))
void *keep(void *object, void (*release)(void));

void need_cpu(void); // Skips the test on any other device.

tbc_library *library_of(const char *source);
tbc_compute_pipeline *pipeline_of(const char *source, const char *name);
tbc_buffer *buffer_of(size_t length, const void *contents); // Shared.
tbc_texture *texture_of(tbc_texture_desc desc);
const char *scratch_path(const char *name); // Of a file that is removed when the test ends.

// One pipeline for every test that only needs some work done: `values[i] = values[i] * step.x + step.y`.
tbc_compute_pipeline *step_pipeline(void);
void encode_step(tbc_command_buffer *commands, tbc_buffer *values, uint32_t times, uint32_t plus);

tbc_command_buffer *new_commands(void);
tbc_compute_encoder *begin_compute(tbc_compute_pipeline *pipeline); // In a new command buffer.
tbc_blit_encoder *begin_blit(void);

// Each commits and waits, after ending the encoder.
bool run_commands(tbc_command_buffer *commands);
bool run_compute(tbc_compute_encoder *encoder);
bool run_blit(tbc_blit_encoder *encoder);

#endif
