// Compute encoders: grids, bindings and their mistakes.
#include "support.h"

static const char marking[] = METAL(
    kernel void mark(device uint *out, uint3 at [[thread_position_in_grid]], uint3 grid [[threads_per_grid]]) {
        out[at.x + grid.x * (at.y + grid.y * at.z)] += 1;
    }
    kernel void count(device uint *out, threadgroup atomic_uint *first, threadgroup atomic_uint *second,
                      uint3 at [[thread_position_in_grid]], uint3 grid [[threads_per_grid]]) {
        atomic_store_explicit(first, 0, memory_order_relaxed);
        atomic_store_explicit(second, 1000, memory_order_relaxed);
        threadgroup_barrier(mem_flags::mem_threadgroup);
        atomic_fetch_add_explicit(first, 1, memory_order_relaxed);
        threadgroup_barrier(mem_flags::mem_threadgroup);
        out[at.x + grid.x * (at.y + grid.y * at.z)] =
            atomic_load_explicit(first, memory_order_relaxed) + atomic_load_explicit(second, memory_order_relaxed);
    });

TEST(every_thread_of_any_grid_runs_once)
{
    tbc_compute_pipeline *pipeline = pipeline_of(marking, "mark");
    const tbc_size grids[] = {{1, 1, 1}, {4099, 1, 1}, {2048, 1, 1}, {3, 70, 2}, {37, 5, 3}, {16, 6, 1}, {7, 0, 1}};
    for (size_t k = 0; k < sizeof grids / sizeof *grids; k++) {
        size_t count = grids[k].width * grids[k].height * grids[k].depth;
        tbc_buffer *out = buffer_of(4 * (count + 64), NULL);
        tbc_compute_encoder *encoder = begin_compute(pipeline);
        tbc_compute_encoder_set_buffer(encoder, out, 0, 0);
        tbc_compute_encoder_dispatch_threads(encoder, grids[k], k % 2 ? ANY_GROUP : (tbc_size){5, 3, 2});
        OK(run_compute(encoder));
        for (size_t i = 0; i < count + 64; i++)
            assert_int_equal(((uint32_t *)tbc_buffer_contents(out))[i], i < count);
    }
}

TEST(edge_groups_shrink_in_specialised_and_generic_code)
{
    for (int generic = 0; generic < 2; generic++) {
        tbc_compute_pipeline_desc desc = {.library = library_of(marking), .name = "count", .generic = generic};
        tbc_buffer *out = buffer_of(4 * 10 * 7, NULL);
        tbc_compute_encoder *encoder =
            begin_compute(KEEP(tbc_compute_pipeline, tbc_compute_pipeline_create(device, &desc, &error)));
        tbc_compute_encoder_set_buffer(encoder, out, 0, 0);
        tbc_compute_encoder_set_threadgroup_memory_length(encoder, 4, 0);
        tbc_compute_encoder_set_threadgroup_memory_length(encoder, 32768 - 16, 1);
        tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){10, 7, 1}, (tbc_size){8, 5, 1});
        OK(run_compute(encoder));
        for (int i = 0; i < 70; i++)
            assert_int_equal(((uint32_t *)tbc_buffer_contents(out))[i],
                             1000 + (i % 10 < 8 ? 8 : 2) * (i / 10 < 5 ? 5 : 2));
    }
}

TEST(indirect_counts_are_read_when_the_dispatch_runs)
{
    tbc_buffer *counts = buffer_of(28, (uint32_t[]){9, 2, 1, 0, 4, 0, 4}), *out = buffer_of(4 * 400, NULL);
    tbc_command_buffer *commands = new_commands();
    encode_step(commands, counts, 1, 1);
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, &(tbc_compute_encoder_desc){.concurrent = true});
    tbc_compute_encoder_set_pipeline(encoder, pipeline_of(marking, "mark"));
    tbc_compute_encoder_set_buffer(encoder, out, 0, 0);
    tbc_compute_encoder_dispatch_indirect(encoder, counts, 4, ROW(32));
    tbc_compute_encoder_dispatch_indirect(encoder, buffer_of(12, (uint32_t[]){5, 0, 5}), 0, ROW(32));
    tbc_compute_encoder_memory_barrier(encoder);
    tbc_compute_encoder_set_buffer_offset(encoder, 4 * 128, 0);
    tbc_compute_encoder_dispatch_threadgroups(encoder, ROW(4), ROW(32));
    OK(run_compute(encoder));
    for (int i = 0; i < 400; i++)
        assert_int_equal(((uint32_t *)tbc_buffer_contents(out))[i], (i < 192) + (i >= 128 && i < 256));
}

// A GPU gives each block a run of threadgroups along the last axis that the kernel reads, and shapes its grid after
// the counts that it saw last.
TEST(large_indirect_grids_run_each_thread_once)
{
    static const char source[] = METAL(
        kernel void line(device uchar *out, uint at [[thread_position_in_grid]]) { out[at]++; }
        kernel void plane(device uchar *out, uint2 at [[thread_position_in_grid]], uint2 size [[threads_per_grid]]) { out[at.y * size.x + at.x]++;
        }
        kernel void volume(device uchar *out, uint3 at [[thread_position_in_grid]], uint3 size [[threads_per_grid]]) { out[(at.z * size.y + at.y) * size.x + at.x]++;
        });
    const struct {
        const char *kernel;
        uint32_t counts[3];
    } cases[] = {
        {"line", {100003, 1, 1}}, {"plane", {3, 9001, 1}}, {"volume", {2, 3001, 13}}, {"volume", {1, 70001, 1}}};
    enum { THREADS = 40, ROOM = 100004 * THREADS, REPEATS = 3 };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const uint32_t *counts = cases[i].counts;
        tbc_compute_pipeline *pipeline = pipeline_of(source, cases[i].kernel);
        tbc_buffer *arguments = buffer_of(sizeof cases[i].counts, counts), *out = buffer_of(ROOM, NULL);
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            tbc_compute_encoder *encoder = begin_compute(pipeline);
            tbc_compute_encoder_set_buffer(encoder, out, 0, 0);
            tbc_compute_encoder_dispatch_indirect(encoder, arguments, 0, ROW(THREADS));
            OK(run_compute(encoder));
        }
        const uint8_t *visits = tbc_buffer_contents(out);
        for (size_t at = 0; at < ROOM; at++)
            if (visits[at] != (at < (size_t)counts[0] * counts[1] * counts[2] * THREADS ? REPEATS : 0))
                fail_msg("in case %zu, thread %zu ran %d times", i, at, visits[at]);
    }
}

TEST(each_dispatch_captures_its_own_bytes)
{
    tbc_buffer *value = buffer_of(4, NULL);
    tbc_command_buffer *commands = new_commands();
    uint32_t want = 0;
    for (uint32_t i = 0; i < 300; i++) {
        encode_step(commands, value, 3, i);
        want = 3 * want + i;
    }
    OK(run_commands(commands));
    assert_int_equal(*(uint32_t *)tbc_buffer_contents(value), want);
}

TEST(constants_may_start_at_any_multiple_of_four)
{
    tbc_buffer *value = buffer_of(4, &(uint32_t){5}), *constants = buffer_of(12, (uint32_t[]){0, 1, 2});
    tbc_command_buffer *commands = new_commands();
    encode_step(commands, constants, 3, 0);
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, step_pipeline());
    tbc_compute_encoder_set_buffer(encoder, value, 0, 0);
    tbc_compute_encoder_set_buffer(encoder, constants, 4, 1);
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
    OK(run_compute(encoder));
    assert_int_equal(*(uint32_t *)tbc_buffer_contents(value), 5 * 3 + 6);
}

static tbc_compute_encoder *ready_encoder(void)
{
    tbc_compute_encoder *encoder = begin_compute(step_pipeline());
    tbc_compute_encoder_set_buffer(encoder, buffer_of(64, NULL), 0, 0);
    tbc_compute_encoder_set_bytes(encoder, (uint32_t[2]){0}, 8, 1);
    return encoder;
}

static bool dispatch(tbc_compute_encoder *encoder)
{
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
    return run_compute(encoder);
}

TEST(mistakes_in_bindings_name_the_argument_and_the_numbers)
{
    tbc_compute_encoder *encoder;
    tbc_compute_encoder_set_buffer(encoder = ready_encoder(), NULL, 0, 0);
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_ARGUMENT, "'advance': argument 'values' [[buffer(0)]] is not bound");
    tbc_compute_encoder_set_buffer_offset(encoder = ready_encoder(), 2, 0);
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_ARGUMENT, "multiple of 4");
    tbc_compute_encoder_set_buffer_offset(encoder = ready_encoder(), 68, 0);
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_ARGUMENT, "'data', which has 64 bytes");
    tbc_compute_encoder_set_bytes(encoder = ready_encoder(), "abc", 4, 1);
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_ARGUMENT, "one uint2 takes 8");
    tbc_compute_encoder_set_bytes(encoder = ready_encoder(), "", 4097, 1);
    FAILS(dispatch(encoder), TBC_ERROR_LIMIT, "4096");
    tbc_compute_encoder_set_texture(encoder = ready_encoder(), NULL, 128);
    FAILS(dispatch(encoder), TBC_ERROR_LIMIT, "127");
    tbc_compute_encoder_set_pipeline(encoder = ready_encoder(), NULL);
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_STATE, "no pipeline");
    tbc_compute_encoder_set_pipeline(encoder = ready_encoder(), pipeline_of(marking, "count"));
    tbc_compute_encoder_set_threadgroup_memory_length(encoder, 32768, 0);
    tbc_compute_encoder_set_threadgroup_memory_length(encoder, 1, 1);
    FAILS(dispatch(encoder), TBC_ERROR_LIMIT, "32784");
    tbc_compute_encoder_set_pipeline(encoder = ready_encoder(), pipeline_of(marking, "count"));
    tbc_compute_encoder_set_threadgroup_memory_length(encoder, 0, 0);
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_ARGUMENT, "'second' [[threadgroup(1)]] is not bound");
}

TEST(mistakes_in_grids_and_order_stick_to_the_command_buffer)
{
    tbc_compute_encoder *encoder;
    tbc_compute_encoder_dispatch_threads(encoder = ready_encoder(), ROW(1), (tbc_size){33, 32, 1});
    FAILS(dispatch(encoder), TBC_ERROR_LIMIT, "1056 threads, but the limit is 1024");
    tbc_compute_encoder_dispatch_threadgroups(encoder = ready_encoder(), ROW(1), (tbc_size){32, 0, 0});
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_ARGUMENT, "32x0x0");
    tbc_compute_encoder_dispatch_threadgroups(encoder = ready_encoder(), ROW(1 << 27), ROW(32));
    FAILS(dispatch(encoder), TBC_ERROR_LIMIT, "4294967296 threads in x");
    tbc_compute_encoder_dispatch_indirect(encoder = ready_encoder(), buffer_of(16, NULL), 2, ROW(1));
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_ARGUMENT, "multiple of 4");
    tbc_compute_encoder_end(encoder = ready_encoder());
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_STATE, "after its end");
    tbc_blit_encoder_begin(tbc_compute_encoder_command_buffer(encoder = ready_encoder()), NULL);
    FAILS(dispatch(encoder), TBC_ERROR_INVALID_STATE, "compute encoder open");
    tbc_command_buffer *commands = tbc_compute_encoder_command_buffer(ready_encoder());
    FAILS(run_commands(commands), TBC_ERROR_INVALID_STATE, "committed with a compute encoder open");
    assert_int_equal(tbc_command_buffer_status(commands), TBC_STATUS_ERROR);
    FAILS(dispatch(NULL), TBC_ERROR_INVALID_ARGUMENT, "NULL");
}
