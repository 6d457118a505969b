#include "arrays.h"

static int compare_words(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

// A number that orders as the key does.
static uint32_t rank_of(const tbc_sort_desc *desc, uint32_t key)
{
    if (desc->type == TBC_SCALAR_FLOAT)
        return signbit(float_of(key)) ? INT32_MAX - (key & INT32_MAX) : key + (1U << 31);
    if (desc->type == TBC_SCALAR_INT)
        return (uint32_t)((int64_t)(int32_t)key - INT32_MIN);
    return desc->key_bits ? key & ((1U << desc->key_bits) - 1) : key;
}

// In place, each item has its number plus one as its value; otherwise the values are left to the default.
static void check_sorts(tbc_sort_desc desc, bool in_place, size_t most)
{
    array keys = new_array(most + 1), values = new_array(most + 1);
    const array found = new_array(1);
    uint64_t *order = host_memory(most * sizeof *order);
    uint32_t *given = host_memory(most * sizeof *given);
    for (size_t trial = 0; trial < size_count() && size_at(trial) <= most; trial++) {
        seed(trial);
        const size_t count = size_at(trial);
        for (size_t i = 0; i < count; i++) {
            keys.words[i] = given[i] = trial % 2 ? random_word() : (random_word() % 5 - 2) * 0x40000001U;
            values.words[i] = (uint32_t)i + 1;
            order[i] = (uint64_t)rank_of(&desc, given[i]) << 32 | i;
        }
        qsort(order, count, sizeof *order, compare_words);
        keys.count = values.count = count + 1;
        keys.words[count] = values.words[count] = UNTOUCHED;
        found.words[0] = (uint32_t)count;
        upload(keys), upload(values), upload(found);
        desc.keys = AT(keys, 0);
        desc.sorted_values = AT(values, 0);
        desc.values = in_place ? AT(values, 0) : (tbc_buffer_ref){0};
        desc.sorted_keys = in_place ? AT(keys, 0) : (tbc_buffer_ref){0};
        desc.count = trial % 3 == 1 ? most : count;
        desc.count_from = trial % 3 == 1 ? AT(found, 0) : (tbc_buffer_ref){0};
        tbc_command_buffer *commands = new_commands();
        tbc_sort(commands, &desc);
        finish(commands);
        download(keys), download(values);
        for (size_t i = 0; i < count; i++) {
            const uint32_t item = (uint32_t)order[i];
            if (values.words[i] != item + in_place || keys.words[i] != given[in_place ? item : i])
                fail_msg("of %zu items, number %zu is wrong", count, i);
        }
        assert_true(keys.words[count] == UNTOUCHED && values.words[count] == UNTOUCHED);
    }
}

TEST(parallel_sort_is_stable_for_every_type)
{
    check_sorts((tbc_sort_desc){0}, false, 100000);
    check_sorts((tbc_sort_desc){.type = TBC_SCALAR_INT}, true, 40000);
    check_sorts((tbc_sort_desc){.type = TBC_SCALAR_FLOAT}, true, 40000);
}

// Each output may be absent, and the values may be given or not.
static void check_outputs(tbc_scalar type, bool has_keys, bool has_values, bool gives_values)
{
    const uint32_t keys[] = {3, 1, 2, 1}, values[] = {10, 11, 12, 13},
                   untouched[] = {UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED};
    const array sorted_keys = new_array(4), sorted_values = new_array(4);
    tbc_command_buffer *commands = new_commands();
    tbc_sort(commands, &(tbc_sort_desc){.keys = {buffer_of(sizeof keys, keys), 0},
                                        .values = {gives_values ? buffer_of(sizeof values, values) : NULL, 0},
                                        .count = 4,
                                        .type = type,
                                        .key_bits = type == TBC_SCALAR_UINT ? 2 : 0,
                                        .sorted_keys = {has_keys ? sorted_keys.buffer : NULL, 0},
                                        .sorted_values = {has_values ? sorted_values.buffer : NULL, 0}});
    finish(commands);
    download(sorted_keys), download(sorted_values);
    const uint32_t *moved = gives_values ? (uint32_t[]){11, 13, 12, 10} : (uint32_t[]){1, 3, 2, 0};
    assert_words(sorted_keys.words, has_keys ? (uint32_t[]){1, 1, 2, 3} : untouched, 4, "the keys");
    assert_words(sorted_values.words, has_values ? moved : untouched, 4, "the values");
}

TEST(parallel_sort_writes_only_what_it_is_asked_for)
{
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        const tbc_scalar type = is_signed ? TBC_SCALAR_INT : TBC_SCALAR_UINT;
        check_outputs(type, true, false, false);
        for (int choice = 0; choice < 4; choice++)
            check_outputs(type, choice & 1, true, choice & 2);
    }
}

TEST(parallel_sort_compares_only_the_key_bits)
{
    check_sorts((tbc_sort_desc){.key_bits = 1}, true, 6000);
    check_sorts((tbc_sort_desc){.key_bits = 8}, false, 6000);
    check_sorts((tbc_sort_desc){.key_bits = 23}, true, 6000);
}

TEST(parallel_sort_takes_2_to_the_28_items)
{
    const size_t count = huge_size();
    const array keys = new_array(count), order = new_array(count);
    for (size_t i = 0; i < count; i++)
        keys.words[i] = (uint32_t)((i * 2654435761U) % count); // Each once.
    upload(keys);
    tbc_command_buffer *commands = new_commands();
    tbc_sort(commands, &(tbc_sort_desc){.keys = AT(keys, 0), .count = count, .sorted_values = AT(order, 0)});
    finish(commands);
    tbc_queue_release_scratch(queue);
    download(order);
    for (size_t i = 0; i < count; i++)
        if ((order.words[i] * 2654435761U) % count != i)
            fail_msg("item %zu is wrong", i);
}
