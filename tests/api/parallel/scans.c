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

static uint32_t identity_of(const tbc_scan_desc *desc)
{
    const bool least = desc->operation == TBC_OPERATOR_MIN;
    if (desc->operation == TBC_OPERATOR_SUM)
        return 0;
    if (desc->type == TBC_SCALAR_FLOAT)
        return bits_of(least ? INFINITY : -INFINITY);
    return desc->type == TBC_SCALAR_INT ? (least ? INT32_MAX : (uint32_t)INT32_MIN) : least ? UINT32_MAX : 0;
}

typedef struct scan_arrays {
    array input, output, total, found;
    uint32_t *wanted;
    size_t most;
} scan_arrays;

static scan_arrays arrays_for(size_t most)
{
    return (scan_arrays){new_array(most + 8),
                         new_array(most + 8),
                         new_array(1),
                         new_array(1),
                         host_memory((most + 8) * sizeof(uint32_t)),
                         most};
}

// Trials take turns at being unaligned, in place, and counted on the device.
static void check_scan(scan_arrays a, tbc_scan_desc desc, bool has_output, size_t count, size_t trial)
{
    seed(trial);
    const size_t start = trial % 3 == 1;
    a.input.count = a.output.count = count + 8;
    const array target = trial % 4 == 2 ? a.input : a.output;
    for (size_t i = 0; i < a.input.count; i++)
        a.input.words[i] = a.output.words[i] = a.wanted[i] = random_item(&desc);
    uint32_t sum = identity_of(&desc);
    for (size_t i = start; i < start + count; i++) {
        const uint32_t next = combine(&desc, sum, a.input.words[i]);
        a.wanted[i] = !has_output ? a.wanted[i] : desc.inclusive ? next : sum;
        sum = next;
    }
    a.found.words[0] = (uint32_t)count;
    upload(a.input), upload(a.output), upload(a.found);
    desc.input = AT(a.input, start);
    desc.output = has_output ? AT(target, start) : (tbc_buffer_ref){0};
    desc.total = AT(a.total, 0);
    desc.count = trial % 5 == 3 ? a.most : count;
    desc.count_from = trial % 5 == 3 ? AT(a.found, 0) : (tbc_buffer_ref){0};
    tbc_command_buffer *commands = new_commands();
    tbc_scan(commands, &desc);
    finish(commands);
    download(target), download(a.total);
    assert_words(target.words, a.wanted, count + 8, "the scan");
    assert_words(a.total.words, &sum, 1, "the total");
}

TEST(parallel_scans_match_plain_c_at_every_size)
{
    const scan_arrays a = arrays_for(largest_size());
    for (size_t trial = 0; trial < size_count(); trial++) {
        const size_t count = size_at(trial);
        check_scan(a, (tbc_scan_desc){0}, true, count, trial);
        check_scan(a, (tbc_scan_desc){0}, false, count, trial);
        check_scan(a, (tbc_scan_desc){.type = TBC_SCALAR_FLOAT, .inclusive = true}, true, count, trial);
        check_scan(a, (tbc_scan_desc){.type = TBC_SCALAR_INT, .operation = TBC_OPERATOR_MAX}, true, count, trial);
    }
}

// Trial 3 has room for the most, and so takes the kernels for large inputs.
TEST(parallel_scans_match_plain_c_for_every_type_and_operation)
{
    const tbc_scalar types[] = {TBC_SCALAR_UINT, TBC_SCALAR_INT, TBC_SCALAR_FLOAT};
    const scan_arrays a = arrays_for(STREAMED_SIZE);
    for (size_t type = 0; type < COUNT_OF(types); type++)
        for (int operation = 0; operation <= TBC_OPERATOR_MAX; operation++)
            for (size_t trial = 1; trial <= 3; trial++) {
                const size_t count = trial == 1 ? 0 : 70001;
                tbc_scan_desc desc = {.type = types[type], .operation = operation};
                check_scan(a, desc, false, count, trial);
                check_scan(a, desc, true, count, trial);
                desc.inclusive = true;
                check_scan(a, desc, true, count, trial);
            }
    check_scan(a, (tbc_scan_desc){0}, true, 70001, 13); // Unaligned too.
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
    const size_t count = huge_size();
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
