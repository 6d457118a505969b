// Faults on the CPU end the command buffer and nothing else. On CUDA they would end the process's context.
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static const char faulty[] =
    "#include <metal_stdlib>\n"
    "using namespace metal;\n"
    "kernel void stray(device atomic_int *out, constant long &at, uint i [[threadgroup_position_in_grid]]) {\n"
    "    if (i == 5)\n"
    "        atomic_store_explicit(out + at, 1, memory_order_relaxed);\n"
    "    while (i == 40 && !atomic_load_explicit(out, memory_order_relaxed)) {}\n"
    "}\n"
    "kernel void deep(device int *out, constant long &at, uint i [[thread_index_in_threadgroup]]) {\n"
    "    int values[1 << 16];\n"
    "    values[at] = i;\n"
    "    threadgroup_barrier(mem_flags::mem_none);\n"
    "    *out = values[*out];\n"
    "}\n";

static tbc_command_buffer *encode_faulty(const char *kernel, int64_t at, size_t group_size, double timeout)
{
    tbc_command_buffer *commands = KEEP(
        tbc_command_buffer, tbc_command_buffer_create(queue, &(tbc_command_buffer_desc){.timeout = timeout}, &error));
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, pipeline_of(faulty, kernel));
    tbc_compute_encoder_set_buffer(encoder, buffer_of(1 << 20, NULL), 0, 0);
    tbc_compute_encoder_set_bytes(encoder, &at, sizeof at, 1);
    tbc_compute_encoder_dispatch_threadgroups(encoder, ROW(64), ROW(group_size));
    tbc_compute_encoder_end(encoder);
    return commands;
}

static bool run_faulty(const char *kernel, int64_t at, size_t group_size, double timeout)
{
    return run_commands(encode_faulty(kernel, at, group_size, timeout));
}

static bool device_works(void)
{
    tbc_buffer *values = buffer_of(4 << 16, NULL);
    tbc_command_buffer *commands = new_commands();
    encode_step(commands, values, 1, 7);
    return run_commands(commands) && ((uint32_t *)tbc_buffer_contents(values))[(1 << 16) - 1] == 7;
}

static void need_prompt_signals(void)
{
    need_cpu();
#ifdef __SANITIZE_THREAD__
    print_message("ThreadSanitizer holds signals back while a kernel runs\n");
    skip();
#endif
}

TEST(a_wild_write_names_its_kernel_line_and_buffer_and_stops_other_threads)
{
    need_prompt_signals();
    for (int round = 0; round < 3; round++) {
        FAILS(run_faulty("stray", (1 << 18) + 4096, 1, 0), TBC_ERROR_PAGE_FAULT,
              "'out' (offset 1064960 of 1048576 bytes)");
        FAILS(run_faulty("stray", -4096, 1, 0), TBC_ERROR_PAGE_FAULT, "program_source:5");
        FAILS(run_faulty("stray", (int64_t)1 << 58, 1, 0), TBC_ERROR_PAGE_FAULT, "kernel 'stray' faulted");
        OK(run_faulty("stray", 0, 1, 0));
    }
    OK(device_works());
}

TEST(a_stack_overflow_is_an_error)
{
    need_prompt_signals();
    FAILS(run_faulty("deep", 0, 1024, 0), TBC_ERROR_STACK_OVERFLOW, "kernel 'deep' overflowed its stack");
    OK(run_faulty("deep", 0, 32, 0));
}

TEST(a_time_out_stops_a_kernel_that_is_endless)
{
    need_prompt_signals();
    for (int round = 0; round < 4; round++)
        FAILS(run_faulty("stray", 1, 1, 0.02), TBC_ERROR_TIMEOUT, "'stray' timed out after 0.02 s");
    OK(run_faulty("stray", 0, 1, 600));
    OK(device_works());
}

TEST(cancelling_stops_a_kernel_that_is_endless)
{
    need_prompt_signals();
    for (int round = 0; round < 4; round++) {
        tbc_command_buffer *commands = encode_faulty("stray", 1, 1, 0);
        tbc_command_buffer_commit(commands);
        assert_false(tbc_command_buffer_wait_for(commands, 0.005 * round));
        tbc_command_buffer_cancel(commands);
        FAILS(tbc_command_buffer_wait(commands, &error), TBC_ERROR_CANCELLED, "cancelled");
    }
    OK(device_works());
}

TEST(a_blit_into_read_only_memory_is_an_error)
{
    need_prompt_signals();
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    tbc_buffer *buffer =
        KEEP(tbc_buffer, tbc_buffer_create(device, &(tbc_buffer_desc){.length = 4096, .host_memory = page}, &error));
    tbc_blit_encoder *blit = begin_blit();
    tbc_blit_encoder_fill_buffer(blit, buffer, 0, 4096, 1);
    FAILS(run_blit(blit), TBC_ERROR_PAGE_FAULT, "fill buffer");
    munmap(page, 4096);
}

static int status_of_child(bool (*body)(void))
{
    pid_t child = fork();
    if (child == 0)
        _exit(body() ? 0 : 1);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Reading past the end of a file's mapping raises SIGBUS, for which main.c installed a handler before the library did.
static bool fault_in_the_program(void)
{
    const volatile char *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    return *page;
}

TEST(other_faults_reach_the_handler_that_was_there_before)
{
    need_cpu();
    assert_int_equal(status_of_child(fault_in_the_program), SIGBUS);
}

TEST(the_device_works_in_the_child_of_a_fork)
{
    need_prompt_signals();
    OK(device_works());
    assert_int_equal(status_of_child(device_works), 0);
    OK(device_works());
}
