// Devices, descriptors and buffers.
#include <stdlib.h>

#include "support.h"

static tbc_buffer *try_buffer(tbc_buffer_desc desc)
{
    return tbc_buffer_create(device, &desc, &error);
}

TEST(devices_are_listed_shared_and_named_when_absent)
{
    assert_string_equal(tbc_device_id(0), "cpu");
    assert_null(tbc_device_id(tbc_device_count()));
    const tbc_device_info *info = tbc_device_get_info(device);
    assert_ptr_equal(KEEP(tbc_device, tbc_device_open(info->id, &error)), device);
    assert_true(info->cores > 0 && info->simd_width == 32 && info->unified_memory != info->is_gpu);
    FAILS(tbc_device_open("cpus", &error), TBC_ERROR_NOT_FOUND, "did you mean 'cpu'");
    FAILS(tbc_device_open("cuda:99", &error), TBC_ERROR_NOT_FOUND, "cuda:99");
}

TEST(descriptors_of_other_releases_are_understood)
{
    struct {
        tbc_buffer_desc known;
        size_t later;
    } desc = {.known = {.length = 8, .label = "unseen"}};
    tbc_buffer *older =
        KEEP(tbc_buffer, tbc_buffer_create_sized(device, &desc.known, offsetof(tbc_buffer_desc, label), &error));
    assert_string_equal(tbc_buffer_label(older), "");
    KEEP(tbc_buffer, tbc_buffer_create_sized(device, &desc.known, sizeof desc, &error));
    desc.later = 1;
    FAILS(tbc_buffer_create_sized(device, &desc.known, sizeof desc, &error), TBC_ERROR_UNSUPPORTED, "knows only");
}

TEST(bad_buffers_are_refused_by_name)
{
    char bytes[8] = {0};
    FAILS(try_buffer((tbc_buffer_desc){.label = "empty"}), TBC_ERROR_INVALID_ARGUMENT, "'empty' has length 0");
    FAILS(try_buffer((tbc_buffer_desc){.length = SIZE_MAX}), TBC_ERROR_LIMIT, "18446744073709551615");
    FAILS(try_buffer((tbc_buffer_desc){.length = 8, .storage = 7}), TBC_ERROR_INVALID_ARGUMENT, "storage");
    FAILS(try_buffer((tbc_buffer_desc){.length = 8, .host_memory = bytes, .storage = TBC_STORAGE_PRIVATE}),
          TBC_ERROR_INVALID_ARGUMENT, "private");
    FAILS(tbc_buffer_create(NULL, NULL, &error), TBC_ERROR_INVALID_ARGUMENT, "NULL");
    FAILS(tbc_buffer_read(buffer_of(8, NULL), 4, bytes, 8, &error), TBC_ERROR_INVALID_ARGUMENT,
          "'data', which has 8 bytes");
    FAILS(tbc_buffer_write(buffer_of(8, NULL), SIZE_MAX, bytes, 2, &error), TBC_ERROR_INVALID_ARGUMENT, "do not fit");
}

TEST(buffers_are_zero_and_aligned_even_when_reused)
{
    size_t before = tbc_device_allocated_size(device);
    for (size_t length = 1; length < 9 << 20; length = 3 * length + 1) {
        for (int use = 0; use < 2; use++) {
            tbc_buffer *buffer = OK(try_buffer((tbc_buffer_desc){.length = length}));
            char *bytes = tbc_buffer_contents(buffer);
            assert_int_equal(tbc_buffer_gpu_address(buffer) % 256, 0);
            assert_int_equal(tbc_device_allocated_size(device), before + length);
            assert_true(!bytes[0] && memcmp(bytes, bytes + 1, length - 1) == 0);
            memset(bytes, 0xAB, length);
            tbc_buffer_release(buffer);
        }
    }
    assert_int_equal(tbc_device_allocated_size(device), before);
}

TEST(more_small_buffers_than_a_process_has_mappings)
{
    enum { COUNT = 70000 };
    static tbc_buffer *buffers[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        buffers[i] = OK(try_buffer((tbc_buffer_desc){.length = sizeof i, .contents = &i}));
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_int_equal(*(uint32_t *)tbc_buffer_contents(buffers[i]), i);
        tbc_buffer_release(buffers[i]);
    }
}

TEST(each_storage_mode_carries_data_there_and_back)
{
    for (tbc_storage storage = TBC_STORAGE_SHARED; storage <= TBC_STORAGE_PRIVATE; storage++) {
        uint32_t values[3] = {1, 2, 3}, nine = 9;
        tbc_buffer *buffer =
            KEEP(tbc_buffer, try_buffer((tbc_buffer_desc){sizeof values, storage, .contents = values}));
        uint32_t *mapped = tbc_buffer_contents(buffer);
        assert_int_equal(!mapped, storage == TBC_STORAGE_PRIVATE);
        if (mapped)
            mapped[1] = nine;
        OK(mapped ? tbc_buffer_did_modify(buffer, 4, 4, &error) : tbc_buffer_write(buffer, 4, &nine, 4, &error));
        tbc_command_buffer *commands = new_commands();
        encode_step(commands, buffer, 10, 1);
        tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, NULL);
        tbc_blit_encoder_synchronize_buffer(blit, buffer);
        OK(run_blit(blit));
        OK(tbc_buffer_read(buffer, 0, values, sizeof values, &error));
        assert_memory_equal(values, ((uint32_t[]){11, 91, 31}), sizeof values);
        if (mapped)
            assert_memory_equal(mapped, values, sizeof values);
    }
}

static void count_call(void *counter)
{
    ++*(int *)counter;
}

TEST(wrapped_memory_lives_until_its_work_ends)
{
    static uint32_t values[40] = {[3] = 5};
    int freed = 0;
    tbc_buffer *buffer = OK(try_buffer(
        (tbc_buffer_desc){.length = 8, .host_memory = values + 3, .deallocate = count_call, .user = &freed}));
    tbc_buffer *alias =
        OK(try_buffer((tbc_buffer_desc){.length = 4, .device_memory = tbc_buffer_gpu_address(buffer) + 4}));
    tbc_command_buffer *commands = new_commands();
    encode_step(commands, buffer, 2, 1);
    encode_step(commands, alias, 7, 0);
    tbc_buffer_release(alias);
    tbc_buffer_release(buffer);
    assert_int_equal(freed, 0);
    OK(run_commands(commands));
    assert_int_equal(freed, 1);
    assert_memory_equal(values + 2, ((uint32_t[]){0, 11, 7, 0}), 16);
}

TEST(blits_copy_and_fill_exactly_their_range)
{
    const size_t lengths[] = {1, 65537, (33 << 20) + 5};
    for (size_t k = 0; k < 3; k++) {
        size_t length = lengths[k];
        tbc_buffer *from = buffer_of(length + 3, NULL), *to = buffer_of(2 * length + 3, NULL);
        uint8_t *source = tbc_buffer_contents(from), *result = tbc_buffer_contents(to);
        for (size_t i = 0; i < length + 3; i += 1 + i / 4096)
            source[i] = (uint8_t)(1 + i % 251);
        tbc_blit_encoder *blit = begin_blit();
        tbc_blit_encoder_copy_buffer(blit, from, 2, to, 1, length);
        tbc_blit_encoder_fill_buffer(blit, to, length + 2, length, 0xEE);
        tbc_blit_encoder_copy_buffer(blit, from, 0, to, 0, 0);
        OK(run_blit(blit));
        assert_true(memcmp(result + 1, source + 2, length) == 0);
        assert_true(result[length + 2] == 0xEE && memcmp(result + length + 2, result + length + 3, length - 1) == 0);
        assert_true(!result[0] && !result[length + 1] && !result[2 * length + 2]);
    }
}

TEST(a_bad_blit_runs_nothing)
{
    tbc_buffer *buffer = buffer_of(16, NULL);
    tbc_blit_encoder *blit = begin_blit();
    tbc_blit_encoder_fill_buffer(blit, buffer, 0, 16, 1);
    tbc_blit_encoder_copy_buffer(blit, buffer, 0, buffer, 7, 8);
    tbc_blit_encoder_fill_buffer(blit, buffer, 9, 8, 1);
    FAILS(run_blit(blit), TBC_ERROR_INVALID_ARGUMENT, "overlap");
    assert_int_equal(*(char *)tbc_buffer_contents(buffer), 0);
    tbc_blit_encoder_fill_buffer(blit = begin_blit(), buffer, 9, 8, 1);
    FAILS(run_blit(blit), TBC_ERROR_INVALID_ARGUMENT, "8 bytes at offset 9");
    tbc_blit_encoder_copy_buffer(blit = begin_blit(), NULL, 0, buffer, 0, 1);
    FAILS(run_blit(blit), TBC_ERROR_INVALID_ARGUMENT, "NULL");
}

TEST(a_gpu_without_room_for_a_buffer_goes_on_working)
{
    const tbc_device_info *info = tbc_device_get_info(device);
    if (!info->is_gpu) {
        print_message("needs a GPU\n");
        skip();
    }
    const tbc_buffer_desc desc = {.length = info->max_buffer_length, .storage = TBC_STORAGE_PRIVATE};
    FAILS(tbc_buffer_create(device, &desc, &error), TBC_ERROR_OUT_OF_MEMORY, "out of memory");
    tbc_buffer *value = buffer_of(4, NULL);
    tbc_command_buffer *commands = new_commands();
    encode_step(commands, value, 1, 7);
    OK(run_commands(commands));
    assert_int_equal(*(uint32_t *)tbc_buffer_contents(value), 7);
}
