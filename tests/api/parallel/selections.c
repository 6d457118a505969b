// Compaction, expansion and append.
#include "arrays.h"

enum { SET_WORDS = sizeof(tbc_work_set) / sizeof(uint32_t) };

typedef struct selection {
    bool expands, lacks_indices;
    size_t weight_size, record_words, most;
    array weights, source, indices, records, set, found;
    uint32_t *wanted;
} selection;

// Returns how many items are chosen. Trials run from none of them to all.
static uint32_t choose_weights(selection *s, size_t trial, size_t count, size_t capacity)
{
    static const uint32_t percents[] = {50, 100, 1, 0, 90, 10, 50};
    uint32_t chosen = 0;
    s->weights.count = count + 1;
    for (size_t i = 0; i < count; i++) {
        const bool kept = random_word() % 100 < percents[trial % COUNT_OF(percents)];
        const uint32_t copies = !s->expands ? 1 : random_word() % 4096 ? 1 + random_word() % 3 : 3000;
        const uint32_t flag = 1U << random_word() % (8 * s->weight_size);
        const uint32_t weight = !kept ? 0 : s->expands ? copies : flag;
        memcpy((char *)s->weights.words + i * s->weight_size, &weight, s->weight_size);
        for (uint32_t copy = 0; kept && copy < copies; copy++, chosen++)
            if (chosen < capacity)
                s->wanted[chosen] = (uint32_t)i;
    }
    upload(s->weights);
    return chosen;
}

// Trials take turns at being cut, unaligned, and counted on the device.
static void check_selection(selection *s, size_t count, size_t trial)
{
    seed(trial);
    const size_t capacity = trial % 3 == 2 ? count / 3 + 1 : count + 1, words = s->record_words, start = trial % 5;
    const uint32_t chosen = choose_weights(s, trial, count, capacity), kept = chosen < capacity ? chosen : capacity;
    s->indices.count = start + capacity + 1;
    s->records.count = capacity * words + 1;
    s->indices.words[start + kept] = s->records.words[kept * words] = s->wanted[kept] = UNTOUCHED;
    s->found.words[0] = (uint32_t)count;
    upload(s->indices), upload(s->records), upload(s->found);
    const tbc_select_desc desc = {
        .weights = AT(s->weights, 0),
        .weight_size = s->weight_size,
        .count = trial % 4 == 1 ? s->most : count,
        .count_from = trial % 4 == 1 ? AT(s->found, 0) : (tbc_buffer_ref){0},
        .indices = s->lacks_indices ? (tbc_buffer_ref){0} : AT(s->indices, start),
        .records = words ? AT(s->records, 0) : (tbc_buffer_ref){0},
        .source_records = words ? AT(s->source, 0) : (tbc_buffer_ref){0},
        .record_size = words * sizeof(uint32_t),
        .capacity = capacity,
        .work_set = AT(s->set, 0),
        .items_per_group = 64,
    };
    tbc_command_buffer *commands = new_commands();
    (s->expands ? tbc_expand : tbc_compact)(commands, &desc);
    finish(commands);
    download(s->indices), download(s->records);
    assert_work_set(s->set, kept, chosen, 64);
    if (!s->lacks_indices)
        assert_words(s->indices.words + start, s->wanted, kept + 1, "the indices");
    for (size_t i = 0; words && i < kept; i++)
        assert_words(s->records.words + i * words, s->source.words + s->wanted[i] * words, words, "a record");
    assert_int_equal(s->records.words[kept * words], UNTOUCHED);
}

// At every size up to `largest`, with room for `most` items.
static void check_selections(selection s, size_t largest)
{
    s.most = s.most ? s.most : largest;
    const size_t room = s.most + 8, record_room = room * s.record_words + 1;
    s.weights = new_array(room), s.indices = new_array(room), s.set = new_array(SET_WORDS), s.found = new_array(1);
    s.source = new_array(record_room), s.records = new_array(record_room);
    s.wanted = host_memory(room * sizeof *s.wanted);
    for (size_t i = 0; i < s.source.count; i++)
        s.source.words[i] = (uint32_t)i * 7;
    upload(s.source);
    for (size_t trial = 0; trial < size_count() && size_at(trial) <= largest; trial++)
        check_selection(&s, size_at(trial), trial);
}

TEST(parallel_compaction_matches_plain_c)
{
    check_selections((selection){.weight_size = 4, .most = STREAMED_SIZE}, largest_size());
    check_selections((selection){.weight_size = 1, .most = STREAMED_SIZE}, 100000);
    check_selections((selection){.weight_size = 1, .record_words = 3}, largest_size());
    check_selections((selection){.weight_size = 4, .lacks_indices = true}, largest_size());
}

TEST(parallel_expansion_matches_plain_c)
{
    check_selections((selection){.expands = true, .weight_size = 4, .record_words = 3}, largest_size());
    check_selections((selection){.expands = true, .weight_size = 4, .most = STREAMED_SIZE}, 100000);
}

TEST(parallel_records_may_have_any_size)
{
    const size_t sizes[] = {1, 2, 7, 31, 32, 33, 100};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_selections(
            (selection){.expands = i % 2, .lacks_indices = true, .weight_size = 4, .record_words = sizes[i]}, 5000);
}

TEST(parallel_expansion_takes_2_to_the_28_items)
{
    const size_t count = huge_size();
    const array weights = new_array(count), indices = new_array(count), set = new_array(SET_WORDS);
    for (size_t i = 0; i < count; i++)
        weights.words[i] = i % 2 * 2;
    upload(weights);
    tbc_command_buffer *commands = new_commands();
    tbc_expand(commands,
               &(tbc_select_desc){
                   .weights = AT(weights, 0), .count = count, .indices = AT(indices, 0), .work_set = AT(set, 0)});
    finish(commands);
    tbc_queue_release_scratch(queue);
    download(indices);
    assert_work_set(set, count, count, 1);
    for (size_t i = 0; i < count; i++)
        if (indices.words[i] != (i | 1))
            fail_msg("item %zu is wrong", i);
}

TEST(parallel_expansion_gives_offsets_and_a_draw)
{
    const array offsets = new_array(9), indices = new_array(4), set = new_array(SET_WORDS);
    tbc_command_buffer *commands = new_commands();
    tbc_expand(commands, &(tbc_select_desc){.weights = {buffer_of(32, (uint32_t[]){0, 1, 0, 0, 0, 1, 1, 0}), 0},
                                            .count = 8,
                                            .indices = AT(indices, 0),
                                            .offsets = AT(offsets, 0),
                                            .work_set = AT(set, 0),
                                            .vertices_per_item = 6});
    finish(commands);
    download(offsets), download(indices), download(set);
    assert_words(offsets.words, (uint32_t[]){0, 0, 1, 1, 1, 1, 2, 3, 3}, 9, "the offsets");
    assert_words(indices.words, (uint32_t[]){1, 5, 6, UNTOUCHED}, 4, "the indices");
    assert_words(set.words, (uint32_t[]){3, 3, 0, 0, 3, 1, 1, 6, 3, 0, 0, 0}, SET_WORDS, "the work set");
}

TEST(parallel_expansion_past_32_bits_is_cut_and_flagged)
{
    const array indices = new_array(5), set = new_array(SET_WORDS);
    tbc_command_buffer *commands = new_commands();
    tbc_expand(commands, &(tbc_select_desc){.weights = {buffer_of(16, (uint32_t[]){2, 1U << 31, 1U << 31, 1}), 0},
                                            .count = 4,
                                            .indices = AT(indices, 0),
                                            .work_set = AT(set, 0)});
    finish(commands);
    download(indices);
    assert_words(indices.words, (uint32_t[]){0, 0, 1, 1, 1}, 5, "the indices");
    assert_work_set(set, 5, UINT32_MAX, 1);
}

TEST(sparse_append_keeps_each_item_once)
{
    enum { THREADS = 3001, WANTED = 1001 + 1000 * 2 };
    static const char source[] = "#include <tombac/append.h>\n"
                                 "kernel void pick(device uint *items, device metal::atomic_uint *counter,\n"
                                 "                 constant uint &capacity, uint i [[thread_position_in_grid]]) {\n"
                                 "    for (uint copy = 0; copy < (i + 1) % 3; copy++)\n"
                                 "        tombac::append(items, capacity, counter, i);\n"
                                 "}";
    tbc_compute_pipeline *pipeline = pipeline_of(source, "pick");
    const array counter = new_array(1), set = new_array(SET_WORDS);
    counter.words[0] = 0;
    upload(counter);
    for (uint32_t capacity = 100; capacity < 2 * WANTED; capacity += WANTED) {
        const array items = new_array(capacity + 1);
        tbc_compute_encoder *encoder = begin_compute(pipeline);
        tbc_compute_encoder_set_buffer(encoder, items.buffer, 0, 0);
        tbc_compute_encoder_set_buffer(encoder, counter.buffer, 0, 1);
        tbc_compute_encoder_set_bytes(encoder, &capacity, sizeof capacity, 2);
        tbc_compute_encoder_dispatch_threads(encoder, ROW(THREADS), ANY_GROUP);
        tbc_compute_encoder_end(encoder);
        tbc_command_buffer *commands = tbc_compute_encoder_command_buffer(encoder);
        tbc_finish_append(commands,
                          &(tbc_append_desc){.counter = AT(counter, 0), .capacity = capacity, .work_set = AT(set, 0)});
        finish(commands);
        const uint32_t kept = capacity < WANTED ? capacity : WANTED;
        assert_work_set(set, kept, WANTED, 1);
        download(items);
        uint8_t copies[THREADS] = {0};
        for (uint32_t *item = items.words; item < items.words + kept; item++)
            assert_true(*item < THREADS && ++copies[*item] <= (*item + 1) % 3);
        assert_int_equal(items.words[kept], UNTOUCHED);
    }
}

static bool compacts(tbc_select_desc desc)
{
    tbc_command_buffer *commands = new_commands();
    tbc_compact(commands, &desc);
    return run_commands(commands);
}

TEST(parallel_compaction_refuses_bad_arrays)
{
    const array a = new_array(16), b = new_array(16);
    const tbc_error_code bad = TBC_ERROR_INVALID_ARGUMENT;
    FAILS(compacts((tbc_select_desc){.weights = AT(a, 0), .count = 8, .indices = AT(a, 0)}), bad, "overlaps");
    FAILS(compacts((tbc_select_desc){.weights = AT(a, 0), .count = 8, .indices = AT(b, 12), .capacity = 8}), bad,
          "`indices` needs 8 times 4 bytes");
    FAILS(compacts((tbc_select_desc){.weights = AT(a, 0), .count = 8, .indices = AT(b, 17)}), bad, "`indices` needs");
    FAILS(compacts((tbc_select_desc){.weights = AT(a, 0), .count = 8, .records = AT(b, 0), .record_size = 6}), bad,
          "`record_size` is 6");
    FAILS(compacts((tbc_select_desc){.weights = AT(a, 0), .count = 8, .records = AT(b, 0), .record_size = 4}), bad,
          "`source_records` has no buffer");
    FAILS(compacts((tbc_select_desc){.weight_size = 2}), bad, "`weight_size` is 2");
}
