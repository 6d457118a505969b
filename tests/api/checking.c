#include "support.h"

static const char *const source =
    METAL(
    kernel void fill(device uint *to, uint i [[thread_position_in_grid]]) { to[i] = i + 1; }
    kernel void total(const device uint *from, device uint *sum) { *sum = from[0] + from[63]; }
    kernel void nothing() {}
    kernel void by_reference(constant uint2 &from, device uint *sum) { *sum = from.y; }
    struct canvas { metal::texture2d<float, access::write> image; };
    kernel void paint(constant canvas &on) { on.image.write(1, uint2(0)); }
    kernel void second(metal::array<metal::texture2d<float>, 2> layers, device float4 *to) { *to = layers[1].read(uint2(0)); });

// The helpers that make objects use the test's own device.
static tbc_compute_pipeline *checked_pipeline(tbc_device *checked, const char *name)
{
    const tbc_compute_pipeline_desc desc = {.library = library_of(source), .name = name};
    return KEEP(tbc_compute_pipeline, tbc_compute_pipeline_create(checked, &desc, &error));
}

static tbc_compute_encoder *begin_checked(tbc_device *checked, bool concurrent)
{
    tbc_queue *own = KEEP(tbc_queue, tbc_queue_create(checked, NULL, &error));
    tbc_command_buffer *commands = KEEP(tbc_command_buffer, tbc_command_buffer_create(own, NULL, &error));
    return tbc_compute_encoder_begin(commands, &(tbc_compute_encoder_desc){.concurrent = concurrent});
}

static bool fill_and(const char *reader, tbc_device *checked, bool concurrent, bool barrier, size_t sum_offset)
{
    tbc_buffer *words = KEEP(tbc_buffer, tbc_buffer_create(checked, &(tbc_buffer_desc){.length = 512}, &error));
    tbc_compute_encoder *encoder = begin_checked(checked, concurrent);
    tbc_compute_encoder_set_buffer(encoder, words, 0, 0);
    tbc_compute_encoder_set_buffer(encoder, words, sum_offset, 1);
    tbc_compute_encoder_set_pipeline(encoder, checked_pipeline(checked, "fill"));
    tbc_compute_encoder_dispatch_threads(encoder, ROW(64), ANY_GROUP);
    if (barrier)
        tbc_compute_encoder_memory_barrier(encoder);
    tbc_compute_encoder_set_pipeline(encoder, checked_pipeline(checked, reader));
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
    return run_compute(encoder);
}

static tbc_findings *findings_of(tbc_device *checked)
{
    return KEEP(tbc_findings, tbc_device_take_findings(checked, &error));
}

TEST(concurrent_dispatches_race_unless_a_barrier_parts_them)
{
    need_cpu();
    tbc_device *checked = KEEP(tbc_device, tbc_device_open_checked(&(tbc_check_desc){.fail = true}, &error));
    OK(fill_and("total", checked, false, false, 256));
    OK(fill_and("total", checked, true, true, 256));
    assert_int_equal(tbc_findings_count(findings_of(checked)), 0);

    FAILS(fill_and("total", checked, true, false, 256), TBC_ERROR_CHECK, "concurrent encoder");
    const tbc_findings *findings = findings_of(checked);
    const tbc_finding *race = tbc_findings_get(findings, 0);
    assert_null(tbc_findings_get(findings, 1));
    assert_int_equal(race->kind, TBC_FINDING_RACE);
    assert_string_equal(race->kernel, "total");
    assert_non_null(strstr(race->notes[0]->message, "kernel 'fill'"));
    assert_non_null(strstr(tbc_findings_text(findings, TBC_FINDINGS_PLAIN), "memory barrier"));
    assert_int_equal(tbc_findings_count(findings_of(checked)), 0);

    OK(fill_and("by_reference", checked, true, true, 256));
    FAILS(fill_and("by_reference", checked, true, false, 256), TBC_ERROR_CHECK, "4 bytes at byte 4 of buffer 'from'");
}

TEST(indirect_counts_race_with_the_dispatch_that_writes_them)
{
    need_cpu();
    tbc_device *checked = KEEP(tbc_device, tbc_device_open_checked(&(tbc_check_desc){.fail = true}, &error));
    tbc_buffer *counts = KEEP(tbc_buffer, tbc_buffer_create(checked, &(tbc_buffer_desc){.length = 12}, &error));
    for (int barrier = 0; barrier < 2; barrier++) {
        tbc_compute_encoder *encoder = begin_checked(checked, true);
        tbc_compute_encoder_set_buffer(encoder, counts, 0, 0);
        tbc_compute_encoder_set_pipeline(encoder, checked_pipeline(checked, "fill"));
        tbc_compute_encoder_dispatch_threads(encoder, ROW(3), ANY_GROUP);
        if (barrier)
            tbc_compute_encoder_memory_barrier(encoder);
        tbc_compute_encoder_set_pipeline(encoder, checked_pipeline(checked, "nothing"));
        tbc_compute_encoder_dispatch_indirect(encoder, counts, 0, ROW(1));
        if (barrier)
            OK(run_compute(encoder));
        else
            FAILS(run_compute(encoder), TBC_ERROR_CHECK, "the counts of this indirect dispatch");
    }
}

TEST(a_texture_in_an_argument_buffer_needs_its_usage)
{
    need_cpu();
    tbc_device *checked = KEEP(tbc_device, tbc_device_open_checked(&(tbc_check_desc){.fail = true}, &error));
    const tbc_texture_desc desc = {.width = 1, .height = 1, .usage = TBC_USAGE_SHADER_READ};
    const uint64_t id = tbc_texture_resource_id(KEEP(tbc_texture, tbc_texture_create(checked, &desc, &error)));
    tbc_compute_encoder *encoder = begin_checked(checked, false);
    tbc_compute_encoder_set_bytes(encoder, &id, sizeof id, 0);
    tbc_compute_encoder_set_pipeline(encoder, checked_pipeline(checked, "paint"));
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
    FAILS(run_compute(encoder), TBC_ERROR_CHECK, "TBC_USAGE_SHADER_WRITE, which it lacks [binding]");
}

TEST(a_gap_in_an_array_of_textures_is_a_binding_fault)
{
    need_cpu();
    tbc_device *checked = KEEP(tbc_device, tbc_device_open_checked(&(tbc_check_desc){.fail = true}, &error));
    tbc_buffer *to = KEEP(tbc_buffer, tbc_buffer_create(checked, &(tbc_buffer_desc){.length = 16}, &error));
    tbc_compute_encoder *encoder = begin_checked(checked, false);
    tbc_compute_encoder_set_buffer(encoder, to, 0, 0);
    tbc_compute_encoder_set_pipeline(encoder, checked_pipeline(checked, "second"));
    tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
    FAILS(run_compute(encoder), TBC_ERROR_CHECK, "a texture that is not bound [binding]");
}

TEST(a_refused_binding_is_a_finding_too)
{
    need_cpu();
    tbc_device *checked = KEEP(tbc_device, tbc_device_open_checked(NULL, &error));
    FAILS(fill_and("total", checked, false, false, 258), TBC_ERROR_INVALID_ARGUMENT, "multiple of 4");
    assert_int_equal(tbc_findings_get(findings_of(checked), 0)->kind, TBC_FINDING_BINDING);
}

TEST(only_a_checked_device_has_findings)
{
    FAILS(tbc_device_take_findings(device, &error), TBC_ERROR_INVALID_STATE, "tbc_device_open_checked");
    FAILS(tbc_device_open_checked(&(tbc_check_desc){.baseline = scratch_path("absent.json")}, &error), TBC_ERROR_FILE,
          "absent.json");
}
