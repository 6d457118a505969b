#include "arrays.h"

// clang-format off
static const size_t sizes[] = {
    0, 1, 2, 31, 32, 33, 129, 257, 1023, 1025, 4096, 4097, 5121, 8192, 8193, 16385, 32768, 32769, 100000,
    (1 << 19) + 1, (1 << 20) + 1, 88 * 12288, 88 * 12288 + 1,
};
// clang-format on

static uint64_t state;

void *host_memory(size_t size)
{
    return keep(OK(calloc(size + 1, 1)), (void (*)(void))free);
}

array new_array(size_t count)
{
    const tbc_buffer_desc desc = {.length = count * sizeof(uint32_t), .storage = TBC_STORAGE_PRIVATE, .label = "array"};
    const array a = {KEEP(tbc_buffer, tbc_buffer_create(device, &desc, &error)), host_memory(desc.length), count};
    for (size_t i = 0; i < count; i++)
        a.words[i] = UNTOUCHED;
    upload(a);
    return a;
}

void upload(array a)
{
    OK(tbc_buffer_write(a.buffer, 0, a.words, a.count * sizeof(uint32_t), &error));
}

void download(array a)
{
    OK(tbc_buffer_read(a.buffer, 0, a.words, a.count * sizeof(uint32_t), &error));
}

void finish(tbc_command_buffer *commands)
{
    OK(run_commands(commands));
}

size_t size_count(void)
{
    return COUNT_OF(sizes);
}

size_t size_at(size_t index)
{
    return sizes[index];
}

size_t largest_size(void)
{
    return sizes[size_count() - 1];
}

size_t huge_size(void)
{
    if (!getenv("TOMBAC_TEST_LARGE")) {
        print_message("needs 12 GiB: set TOMBAC_TEST_LARGE=1\n");
        skip();
    }
    return (size_t)1 << 28;
}

void seed(uint64_t value)
{
    state = value;
}

uint32_t random_word(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

float random_float(float low, float high)
{
    return low + (high - low) * (float)(random_word() >> 8) / (1 << 24);
}

uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void assert_words(const uint32_t *found, const uint32_t *wanted, size_t count, const char *what)
{
    for (size_t i = 0; i < count; i++)
        if (found[i] != wanted[i])
            fail_msg("%s: word %zu of %zu is %#x, not %#x", what, i, count, found[i], wanted[i]);
}

void assert_work_set(array set, uint32_t count, uint32_t wanted, uint32_t items_per_group)
{
    download(set);
    const uint32_t groups = (uint32_t)(((uint64_t)count + items_per_group - 1) / items_per_group);
    const tbc_work_set expected = {count, wanted, wanted > count, 0, {groups, 1, 1}, {count, 1, 0, 0, 0}};
    assert_words(set.words, (const uint32_t *)&expected, sizeof expected / sizeof(uint32_t), "the work set");
}
