// Libraries, constants, pipelines, archives and the tuner.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

static const char scaling[] = METAL(
    constant uint factor [[function_constant(3)]];
    constant bool sloppy [[function_constant(4)]];
    constant bool wrong = is_function_constant_defined(sloppy) && sloppy;
    [[max_total_threads_per_threadgroup(64)]]
    kernel void scale(device uint *values, uint i [[thread_position_in_grid]]) { values[i] = values[i] * factor + wrong; }
    template <int N> kernel void put(device int *out) { *out = N; }
    kernel void greedy(device float *out, uint i [[thread_position_in_grid]]) {
        threadgroup float tile[9000];
        tile[i] = i;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        out[i] = tile[uint(out[i])];
    });

static tbc_constants *constants_of(uint32_t factor)
{
    tbc_constants *constants = KEEP(tbc_constants, tbc_constants_create());
    tbc_constants_set(constants, 3, TBC_SCALAR_UINT, 1, &(uint32_t){99});
    tbc_constants_set(constants, 3, TBC_SCALAR_UINT, 1, &factor);
    return constants;
}

// What a kernel makes of the number 5.
static uint32_t result_of(tbc_library *library, const char *name, const tbc_constants *constants)
{
    tbc_compute_pipeline_desc desc = {.library = library, .name = name, .constants = constants, .generic = true};
    tbc_buffer *value = buffer_of(4, &(uint32_t){5});
    tbc_compute_encoder *encoder =
        begin_compute(KEEP(tbc_compute_pipeline, tbc_compute_pipeline_create(device, &desc, &error)));
    tbc_compute_encoder_set_buffer(encoder, value, 0, 0);
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
    OK(run_compute(encoder));
    return *(uint32_t *)tbc_buffer_contents(value);
}

TEST(a_library_lists_describes_and_specialises_its_functions)
{
    tbc_library *library = library_of(scaling);
    assert_int_equal(tbc_library_function_count(library), 2);
    assert_string_equal(tbc_library_function_name(library, 1), "greedy");
    assert_string_equal(tbc_library_template_name(library, 0), "put");
    OK(tbc_library_reflect_all(library, &error));
    const tbc_reflection *scale = OK(tbc_library_reflect(library, "scale", &error));
    assert_true(scale->constant_count == 2 && scale->max_threads == 64 && scale->argument_count == 1);
    assert_int_equal(result_of(library, "scale", constants_of(3)), 15);
    assert_int_equal(result_of(library, "put<7>", NULL), 7);
    FAILS(tbc_function_create(library, "scael", NULL, &error), TBC_ERROR_NOT_FOUND, "did you mean 'scale'");
    FAILS(tbc_function_create(library, "put", NULL, &error), TBC_ERROR_NOT_FOUND, "template");
    FAILS(
        tbc_compute_pipeline_create(device, &(tbc_compute_pipeline_desc){.library = library, .name = "greedy"}, &error),
        TBC_ERROR_LIMIT, "36000");
    tbc_constants *bad = constants_of(1);
    tbc_constants_set_named(bad, "sloppy", TBC_SCALAR_BOOL, 5, "1234");
    FAILS(tbc_function_create(library, "scale", bad, &error), TBC_ERROR_INVALID_ARGUMENT, "5 components");
}

TEST(a_compile_error_carries_its_place_and_text)
{
    assert_null(tbc_library_create(
        &(tbc_library_desc){.source = "\nkernel void k() { missing(); }", .source_name = "mine.metal"}, &error));
    const tbc_diagnostic *first = tbc_error_diagnostic(error, 0);
    assert_non_null(first);
    assert_true(first->line == 2 && first->column == 19);
    assert_string_equal(first->source_line, "kernel void k() { missing(); }");
    FAILS(false, TBC_ERROR_COMPILE, "mine.metal:2:19");
    FAILS(tbc_library_create(NULL, &error), TBC_ERROR_INVALID_ARGUMENT, "source");
}

TEST(code_is_built_for_devices_that_are_absent)
{
    tbc_function *function = KEEP(tbc_function, tbc_function_create(library_of(scaling), "put<7>", NULL, &error));
    size_t size = 0;
    const char *ptx = OK(tbc_function_compile(function, "sm_80", &size, &error));
    assert_non_null(memmem(ptx, size, ".target sm_80", 13));
    assert_memory_equal(OK(tbc_function_compile(function, "cpu", NULL, &error)), "\177ELF", 4);
    FAILS(tbc_function_compile(function, "sm_50", NULL, &error), TBC_ERROR_NOT_FOUND, "sm_75");
}

static void restore_compiler(void *setting)
{
    setenv("TOMBAC_COMPILER", setting, 1);
    free(setting);
}

static void hide_compiler(void)
{
    const char *setting = getenv("TOMBAC_COMPILER");
    keep(strdup(setting ? setting : ""), (void (*)(void))restore_compiler);
    setenv("TOMBAC_COMPILER", scratch_path("absent"), 1);
}

TEST(an_archive_in_memory_runs_what_it_holds_with_no_compiler)
{
    const char *path = scratch_path("scale.tbclib"), *target = tbc_device_get_info(device)->target;
    tbc_library *source = library_of(scaling);
    tbc_function *extras[] = {KEEP(tbc_function, tbc_function_create(source, "put<7>", NULL, &error)),
                              KEEP(tbc_function, tbc_function_create(source, "scale", constants_of(4), &error))};
    tbc_archive_desc desc = {&target, 1, constants_of(3), extras, .function_count = 2};
    FAILS(tbc_library_write_archive(source, path, &desc, &error), TBC_ERROR_LIMIT, "36000");
    desc.keep_going = true;
    OK(tbc_library_write_archive(source, path, &desc, &error));
    static char bytes[1 << 18];
    FILE *file = OK(fopen(path, "rb"));
    tbc_library_desc stored = {.archive = bytes, .archive_size = fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    tbc_library *library = KEEP(tbc_library, tbc_library_create(&stored, &error));
    hide_compiler();
    assert_int_equal(result_of(library, "scale", NULL), 15);
    assert_int_equal(result_of(library, "scale", constants_of(4)), 20);
    assert_int_equal(result_of(library, "put<7>", NULL), 7);
    FAILS(tbc_function_create(library, "scale", constants_of(5), &error), TBC_ERROR_COMPILER, "is missing");
    bytes[stored.archive_size / 2] ^= 1;
    FAILS(tbc_library_create(&stored, &error), TBC_ERROR_FILE, "damaged");
}

static bool encode_trial(const tbc_trial *trial, tbc_compute_encoder *encoder, void *values, tbc_error **err)
{
    (void)err;
    tbc_compute_encoder_set_buffer(encoder, values, 0, 0);
    tbc_compute_encoder_dispatch_threads(encoder, ROW(2), trial->choice->group_size);
    return true;
}

TEST(the_tuner_restores_inputs_rejects_wrong_results_and_remembers)
{
    tbc_buffer *values = buffer_of(8, (uint32_t[]){1, 2});
    tbc_tuner *tuner =
        KEEP(tbc_tuner, tbc_tuner_create(queue, &(tbc_tuner_desc){.encode = encode_trial, .user = values}, &error));
    for (uint32_t factor = 3; factor <= 4; factor++) {
        tbc_function *function =
            KEEP(tbc_function, tbc_function_create(library_of(scaling), "scale", constants_of(factor), &error));
        OK(tbc_tuner_add(
            tuner, &(tbc_candidate_desc){function, (tbc_size[]){ROW(32), ROW(64), ROW(128)}, .group_size_count = 3},
            &error));
    }
    FAILS(tbc_tuner_run(tuner, &error), TBC_ERROR_INVALID_STATE, "watch");
    OK(tbc_tuner_watch_buffer(tuner, values, TBC_SCALAR_UINT, &error));
    const tbc_trial *best = OK(tbc_tuner_run(tuner, &error));
    const tbc_error_code outcomes[] = {0, 0, TBC_ERROR_LIMIT, TBC_ERROR_MISMATCH, TBC_ERROR_MISMATCH, TBC_ERROR_LIMIT};
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(tbc_error_get_code(tbc_tuner_trial(tuner, i)->error), outcomes[i]);
        assert_int_equal(tbc_tuner_trial(tuner, i)->correct, !outcomes[i]);
    }
    assert_memory_equal(tbc_buffer_contents(values), ((uint32_t[]){1, 2}), 8);

    const char *table = scratch_path("tuning.json");
    FAILS(tbc_tuning_find(table, "scale", device, ROW(2), &error), TBC_ERROR_NOT_FOUND, "not been tuned");
    OK(tbc_tuning_save(table, "scale", ROW(100), best, &error));
    OK(tbc_tuning_save(table, "scale", ROW(100), tbc_tuner_trial(tuner, 0), &error));
    OK(tbc_tuning_save(table, "scale", ROW(100000), tbc_tuner_trial(tuner, 1), &error));
    tbc_choice *small = KEEP(tbc_choice, tbc_tuning_find(table, "scale", device, ROW(1000), &error));
    tbc_choice *large = KEEP(tbc_choice, tbc_tuning_find(table, "scale", device, ROW(10000), &error));
    assert_true(small->group_size.width == 32 && large->group_size.width == 64);
    assert_true(tbc_constants_value(small->constants, "factor", 0) == 3 &&
                isnan(tbc_constants_value(small->constants, "sloppy", 0)));
    assert_int_equal(result_of(library_of(scaling), small->kernel, small->constants), 15);
}

// Each variant departs from the first in one way.
static const char departing[] = METAL(
    constant uint way [[function_constant(0)]];
    kernel void depart(device uchar *bytes, device float *number, texture2d<uint, access::write> image) {
        bytes[6] = way == 1;
        *number = way == 2 ? 1.000001f : way == 3 ? 1.001f : 1;
        image.write(uint4(way == 4), uint2(2, 0));
    });

typedef struct results {
    tbc_buffer *bytes, *number;
    tbc_texture *image;
} results;

static bool encode_departure(const tbc_trial *trial, tbc_compute_encoder *encoder, void *user, tbc_error **err)
{
    (void)trial, (void)err;
    const results *watched = user;
    tbc_compute_encoder_set_buffer(encoder, watched->bytes, 0, 0);
    tbc_compute_encoder_set_buffer(encoder, watched->number, 0, 1);
    tbc_compute_encoder_set_texture(encoder, watched->image, 0);
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ROW(1));
    return true;
}

TEST(the_tuner_compares_last_bytes_and_texels_but_allows_rounding)
{
    results watched = {buffer_of(7, NULL), buffer_of(4, NULL),
                       texture_of((tbc_texture_desc){.format = TBC_FORMAT_R8_UINT, .width = 3})};
    const tbc_tuner_desc desc = {.encode = encode_departure, .user = &watched};
    tbc_tuner *tuner = KEEP(tbc_tuner, tbc_tuner_create(queue, &desc, &error));
    OK(tbc_tuner_watch_buffer(tuner, watched.bytes, TBC_SCALAR_UCHAR, &error) &&
       tbc_tuner_watch_buffer(tuner, watched.number, TBC_SCALAR_FLOAT, &error) &&
       tbc_tuner_watch_texture(tuner, watched.image, &error));
    const bool correct[] = {true, false, true, false, false, true};
    for (uint32_t way = 0; way < sizeof correct; way++) {
        tbc_constants *constants = KEEP(tbc_constants, tbc_constants_create());
        tbc_constants_set(constants, 0, TBC_SCALAR_UINT, 1, &way);
        tbc_function *function =
            KEEP(tbc_function, tbc_function_create(library_of(departing), "depart", constants, &error));
        OK(tbc_tuner_add(tuner, &(tbc_candidate_desc){.function = function}, &error));
    }
    OK(tbc_tuner_run(tuner, &error));
    for (size_t way = 0; way < sizeof correct; way++)
        assert_int_equal(tbc_tuner_trial(tuner, way)->correct, correct[way]);
}
