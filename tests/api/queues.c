// Order, events, handlers and times.
#include "support.h"

static uint32_t value_of(tbc_buffer *buffer)
{
    return *(uint32_t *)tbc_buffer_contents(buffer);
}

static tbc_event *new_event(void)
{
    return KEEP(tbc_event, tbc_event_create(&error));
}

TEST(command_buffers_run_in_the_order_enqueued)
{
    tbc_buffer *value = buffer_of(4, NULL);
    tbc_command_buffer *first = new_commands(), *second = new_commands();
    tbc_command_buffer *abandoned = OK(tbc_command_buffer_create(queue, NULL, &error));
    FAILS(tbc_command_buffer_wait(first, &error), TBC_ERROR_INVALID_STATE, "not been committed");
    tbc_command_buffer_enqueue(first);
    tbc_command_buffer_enqueue(abandoned);
    encode_step(second, value, 10, 2);
    tbc_command_buffer_commit(second);
    assert_false(tbc_command_buffer_wait_for(second, 0.01));
    assert_int_equal(tbc_command_buffer_status(first), TBC_STATUS_ENQUEUED);
    assert_int_equal(tbc_command_buffer_status(second), TBC_STATUS_COMMITTED);
    encode_step(first, value, 10, 1);
    OK(run_commands(first));
    tbc_command_buffer_release(abandoned);
    OK(run_commands(second));
    assert_int_equal(value_of(value), 12);
    assert_int_equal(tbc_command_buffer_status(second), TBC_STATUS_COMPLETED);
}

TEST(events_order_two_queues_and_the_host)
{
    tbc_queue *other = KEEP(tbc_queue, tbc_queue_create(device, NULL, &error));
    tbc_event *event = new_event();
    tbc_buffer *value = buffer_of(4, NULL);
    tbc_command_buffer *waiter = KEEP(tbc_command_buffer, tbc_command_buffer_create(other, NULL, &error));
    tbc_command_buffer_wait_for_event(waiter, event, 1);
    encode_step(waiter, value, 10, 2);
    tbc_command_buffer_signal_event(waiter, event, 2);
    tbc_command_buffer_wait_for_event(waiter, event, 3);
    encode_step(waiter, value, 10, 3);
    tbc_command_buffer_commit(waiter);
    tbc_command_buffer_wait_until_scheduled(waiter);
    assert_false(tbc_event_wait(event, 2, 0.01));

    tbc_command_buffer *signaller = new_commands();
    encode_step(signaller, value, 10, 1);
    tbc_command_buffer_signal_event(signaller, event, 1);
    OK(run_commands(signaller));
    assert_true(tbc_event_wait(event, 2, TBC_FOREVER));
    assert_int_equal(value_of(value), 12);
    tbc_event_signal(event, 7);
    tbc_event_signal(event, 4);
    OK(tbc_command_buffer_wait(waiter, &error));
    assert_int_equal(value_of(value), 123);
    assert_int_equal(tbc_event_value(event), 7);
}

TEST(cancelling_ends_a_wait_and_skips_the_rest)
{
    tbc_buffer *value = buffer_of(4, NULL);
    tbc_event *event = new_event();
    tbc_command_buffer *commands = new_commands();
    encode_step(commands, value, 10, 1);
    tbc_command_buffer_signal_event(commands, event, 1);
    tbc_command_buffer_wait_for_event(commands, event, 2);
    encode_step(commands, value, 10, 2);
    tbc_command_buffer_commit(commands);
    assert_true(tbc_event_wait(event, 1, 60));
    tbc_command_buffer_cancel(commands);
    FAILS(tbc_command_buffer_wait(commands, &error), TBC_ERROR_CANCELLED, "cancelled");
    assert_int_equal(value_of(value), 1);
}

static void note_status(tbc_command_buffer *commands, void *log)
{
    bool finished = tbc_command_buffer_end_time(commands) > 0;
    ((char *)log)[strlen(log)] =
        "sCE"[finished + (finished && tbc_command_buffer_status(commands) == TBC_STATUS_ERROR)];
}

static void wait_for_itself(tbc_command_buffer *commands, void *log)
{
    ((char *)log)[strlen(log)] = tbc_command_buffer_wait(commands, NULL) ? '?' : '.';
}

TEST(handlers_and_signals_come_even_after_an_error)
{
    for (int fails = 0; fails < 2; fails++) {
        char log[8] = "";
        tbc_event *event = new_event();
        tbc_command_buffer *commands = new_commands();
        tbc_command_buffer_add_completed_handler(commands, note_status, log);
        tbc_command_buffer_add_completed_handler(commands, wait_for_itself, log);
        tbc_command_buffer_add_scheduled_handler(commands, note_status, log);
        if (fails)
            tbc_command_buffer_pop_debug_group(commands);
        tbc_command_buffer_signal_event(commands, event, 1);
        if (fails)
            FAILS(run_commands(commands), TBC_ERROR_INVALID_STATE, "debug group");
        else
            OK(run_commands(commands));
        assert_string_equal(log, fails ? "sE." : "sC.");
        assert_int_equal(tbc_event_value(event), 1);
    }
}

static void wait_for_event(tbc_command_buffer *commands, void *event)
{
    (void)commands;
    tbc_event_wait(event, 1, TBC_FOREVER);
}

TEST(a_slow_handler_does_not_hold_up_the_device)
{
    tbc_event *event = new_event();
    tbc_buffer *value = buffer_of(4, NULL);
    tbc_command_buffer *first = new_commands(), *second = new_commands();
    tbc_command_buffer_add_completed_handler(first, wait_for_event, event);
    encode_step(second, value, 1, 1);
    tbc_command_buffer_commit(first);
    tbc_command_buffer_commit(second);
    tbc_command_buffer_wait_until_scheduled(second);
    assert_false(tbc_command_buffer_wait_for(first, 0.001));
    tbc_event_signal(event, 1);
    OK(tbc_command_buffer_wait(second, &error));
    assert_int_equal(value_of(value), 1);
}

static void signal_event(void *event)
{
    tbc_event_signal(event, 2);
    tbc_event_release(event);
}

TEST(work_goes_on_after_all_its_objects_are_released)
{
    static uint32_t value;
    tbc_event *event = new_event();
    tbc_buffer_desc desc = {
        .length = 4, .host_memory = &value, .deallocate = signal_event, .user = tbc_event_retain(event)};
    tbc_buffer *buffer = OK(tbc_buffer_create(device, &desc, &error));
    tbc_queue *own = OK(tbc_queue_create(device, NULL, &error));
    tbc_command_buffer *commands = OK(tbc_command_buffer_create(own, NULL, &error));
    tbc_command_buffer_wait_for_event(commands, event, 1);
    encode_step(commands, buffer, 1, 42);
    tbc_command_buffer_commit(commands);
    tbc_command_buffer_release(commands);
    tbc_queue_release(own);
    tbc_buffer_release(buffer);
    tbc_event_signal(event, 1);
    assert_true(tbc_event_wait(event, 2, 60));
    assert_int_equal(value, 42);
}

TEST(each_command_and_encoder_has_its_time)
{
    tbc_buffer *buffer = buffer_of(4096, NULL);
    tbc_command_buffer *commands =
        KEEP(tbc_command_buffer,
             tbc_command_buffer_create(queue, &(tbc_command_buffer_desc){.time_commands = true}, &error));
    tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, &(tbc_blit_encoder_desc){.label = "set-up"});
    tbc_blit_encoder_fill_buffer(blit, buffer, 0, 100, 1);
    tbc_command_buffer_push_debug_group(commands, "shift");
    tbc_blit_encoder_copy_buffer(blit, buffer, 0, buffer, 2048, 2048);
    tbc_command_buffer_pop_debug_group(commands);
    tbc_blit_encoder_end(blit);
    encode_step(commands, buffer, 1, 1);
    assert_int_equal(tbc_command_buffer_timing_count(commands), 0);
    OK(run_commands(commands));

    const char *names[] = {"fill buffer", "shift", "advance"};
    assert_int_equal(tbc_command_buffer_timing_count(commands), 3);
    double time = tbc_command_buffer_start_time(commands);
    for (size_t i = 0; i < 3; i++) {
        const tbc_timing *timing = tbc_command_buffer_timing(commands, i);
        assert_string_equal(timing->name, names[i]);
        assert_string_equal(timing->category, i < 2 ? "blit" : "compute");
        assert_true(timing->start >= time && timing->end > timing->start);
        time = timing->end;
    }
    assert_true(time <= tbc_command_buffer_end_time(commands));
    const tbc_timing *setup = tbc_command_buffer_encoder_timing(commands, 0);
    assert_string_equal(setup->name, "set-up");
    assert_true(setup->bytes == 2148 && setup->end == tbc_command_buffer_timing(commands, 1)->end);
    assert_null(tbc_command_buffer_encoder_timing(commands, 2));
}
