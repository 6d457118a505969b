#include "arrays.h"

static uint32_t combine(const tbc_scan_desc *desc, uint32_t a, uint32_t b)
{
    if (desc->operation == TBC_OPERATOR_SUM)
        return desc->type == TBC_SCALAR_FLOAT ? bits_of(float_of(a) + float_of(b)) : a + b;
    if (desc->type == TBC_SCALAR_FLOAT)
        return bits_of((desc->operation == TBC_OPERATOR_MIN ? fminf : fmaxf)(float_of(a), float_of(b)));
    const bool less = desc->type == TBC_SCALAR_INT ? (int32_t)a < (int32_t)b : a < b;
    return less == (desc->operation == TBC_OPERATOR_MIN) ? a : b;
}

// Float sums are of small whole numbers, which are exact in any order.
static uint32_t random_item(const tbc_scan_desc *desc)
{
    if (desc->type != TBC_SCALAR_FLOAT)
        return random_word();
    if (desc->operation == TBC_OPERATOR_SUM)
        return bits_of((float)(random_word() % 9) - 4);
    return bits_of(random_word() % 4 ? random_float(-1e6F, 1e6F) : NAN);
}

// Sizes take turns at being unaligned, in place, and counted on the device.
static void check_scans(tbc_scan_desc desc, uint32_t identity, bool has_output)
{
    const size_t room = largest_size() + 8;
    array input = new_array(room), output = new_array(room), total = new_array(1), found = new_array(1);
    uint32_t *wanted = host_memory(room * sizeof *wanted);
    for (size_t trial = 0; trial < size_count(); trial++) {
        seed(trial);
        const size_t count = size_at(trial), start = trial % 3 == 1;
        input.count = output.count = count + 8;
        const array target = trial % 4 == 2 ? input : output;
        for (size_t i = 0; i < input.count; i++)
            input.words[i] = output.words[i] = wanted[i] = random_item(&desc);
        uint32_t sum = identity;
        for (size_t i = start; i < start + count; i++) {
            const uint32_t next = combine(&desc, sum, input.words[i]);
            wanted[i] = !has_output ? wanted[i] : desc.inclusive ? next : sum;
            sum = next;
        }
        found.words[0] = (uint32_t)count;
        upload(input), upload(output), upload(found);
        desc.input = AT(input, start);
        desc.output = has_output ? AT(target, start) : (tbc_buffer_ref){0};
        desc.total = AT(total, 0);
        desc.count = trial % 5 == 3 ? largest_size() : count;
        desc.count_from = trial % 5 == 3 ? AT(found, 0) : (tbc_buffer_ref){0};
        tbc_command_buffer *commands = new_commands();
        tbc_scan(commands, &desc);
        finish(commands);
        download(target), download(total);
        assert_words(target.words, wanted, count + 8, "the scan");
        assert_words(total.words, &sum, 1, "the total");
    }
}

TEST(parallel_sums_match_plain_c)
{
    check_scans((tbc_scan_desc){0}, 0, true);
    check_scans((tbc_scan_desc){.type = TBC_SCALAR_INT, .inclusive = true}, 0, true);
    check_scans((tbc_scan_desc){.type = TBC_SCALAR_FLOAT}, 0, true);
    check_scans((tbc_scan_desc){0}, 0, false);
}

TEST(parallel_minima_and_maxima_match_plain_c)
{
    check_scans((tbc_scan_desc){.type = TBC_SCALAR_INT, .operation = TBC_OPERATOR_MIN}, INT32_MAX, true);
    check_scans((tbc_scan_desc){.operation = TBC_OPERATOR_MAX}, 0, false);
    check_scans((tbc_scan_desc){.type = TBC_SCALAR_FLOAT, .operation = TBC_OPERATOR_MAX, .inclusive = true},
                bits_of(-INFINITY), true);
}

TEST(parallel_float_scan_is_accurate_and_the_same_on_every_run)
{
    enum { RUNS = 4 };
    const size_t count = largest_size();
    const array input = new_array(count), output = new_array(RUNS * count);
    seed(1);
    for (size_t i = 0; i < count; i++)
        input.words[i] = bits_of(random_float(0, 1));
    upload(input);
    tbc_command_buffer *commands = new_commands();
    for (size_t run = 0; run < RUNS; run++)
        tbc_scan(commands, &(tbc_scan_desc){.input = AT(input, 0),
                                            .count = count,
                                            .type = TBC_SCALAR_FLOAT,
                                            .output = AT(output, run * count)});
    finish(commands);
    download(output);
    for (size_t run = 1; run < RUNS; run++)
        assert_words(output.words + run * count, output.words, count, "a later run");
    double sum = 0;
    for (size_t i = 0; i < count; sum += float_of(input.words[i++]))
        assert_true(fabs(float_of(output.words[i]) - sum) <= 2e-6 * sum);
}

TEST(parallel_scan_and_compaction_take_2_to_the_28_items)
{
    if (!getenv("TOMBAC_TEST_LARGE")) {
        print_message("needs 4 GiB: set TOMBAC_TEST_LARGE=1\n");
        skip();
    }
    const size_t count = (size_t)1 << 28;
    const array items = new_array(count), indices = new_array(count), set = new_array(12);
    for (size_t i = 0; i < count; i++)
        items.words[i] = i % 3 == 0;
    upload(items);
    tbc_queue_release_scratch(queue);
    const size_t allocated = tbc_device_allocated_size(device);
    tbc_command_buffer *commands = new_commands();
    tbc_compact(
        commands,
        &(tbc_select_desc){.weights = AT(items, 0), .count = count, .indices = AT(indices, 0), .work_set = AT(set, 0)});
    tbc_scan(commands, &(tbc_scan_desc){.input = AT(items, 0), .count = count, .output = AT(items, 0)});
    finish(commands);
    assert_in_range(tbc_device_allocated_size(device) - allocated, 1, count * sizeof(uint32_t) / 1000);
    download(items), download(indices);
    assert_work_set(set, count / 3 + 1, count / 3 + 1, 1);
    for (size_t i = 0; i < count; i++)
        if (items.words[i] != (i + 2) / 3 || indices.words[i] != (3 * i < count ? 3 * i : UNTOUCHED))
            fail_msg("item %zu is wrong", i);
}

static bool scans(tbc_scan_desc desc)
{
    tbc_command_buffer *commands = new_commands();
    tbc_scan(commands, &desc);
    return run_commands(commands);
}

TEST(parallel_scan_refuses_bad_arrays)
{
    const array a = new_array(16), b = new_array(16);
    const tbc_error_code bad = TBC_ERROR_INVALID_ARGUMENT;
    FAILS(scans((tbc_scan_desc){.count = 4, .output = AT(b, 0)}), bad, "`input` has no buffer");
    FAILS(scans((tbc_scan_desc){.input = AT(a, 0), .count = 4}), bad, "nothing to write");
    FAILS(scans((tbc_scan_desc){.input = AT(a, 0), .count = 16, .output = AT(b, 1)}), bad,
          "`output` needs 16 times 4 bytes at offset 4, but buffer 'array' has 64");
    FAILS(scans((tbc_scan_desc){.input = {a.buffer, 2}, .count = 4, .total = AT(b, 0)}), bad, "multiple of 4");
    FAILS(scans((tbc_scan_desc){.input = AT(a, 0), .count = 8, .output = AT(a, 1)}), bad, "`output` overlaps `input`");
    FAILS(scans((tbc_scan_desc){.input = AT(a, 0), .count = 8, .output = AT(a, 0), .total = AT(a, 7)}), bad,
          "`total` overlaps `output`");
    FAILS(scans((tbc_scan_desc){.input = AT(a, 0), .count_from = AT(b, 0), .total = AT(b, 1)}), bad, "must not be 0");
    FAILS(scans((tbc_scan_desc){.type = TBC_SCALAR_HALF}), bad, "`type`");
    FAILS(scans((tbc_scan_desc){.input = AT(a, 0), .count = SIZE_MAX, .total = AT(b, 0)}), TBC_ERROR_LIMIT, "limit");

    tbc_command_buffer *commands = tbc_blit_encoder_command_buffer(begin_blit());
    tbc_scan(commands, NULL);
    FAILS(run_commands(commands), TBC_ERROR_INVALID_STATE, "encoder open");
}
