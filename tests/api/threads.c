// Many threads on shared objects.
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "support.h"

enum { THREADS = 8, COMMAND_BUFFERS = 100000, ALLOWED_GROWTH = 1 << 20 };

typedef struct client {
    pthread_t thread;
    tbc_queue *queue;
    tbc_buffer *counter;
    uint32_t commits;
    atomic_uint handled;
    bool failed;
} client;

static void count_handler(tbc_command_buffer *commands, void *user)
{
    ((client *)user)->handled += tbc_command_buffer_status(commands) == TBC_STATUS_COMPLETED;
}

static void *commit_many(void *argument)
{
    client *self = argument;
    for (uint32_t i = 1; i <= self->commits; i++) {
        tbc_command_buffer *commands = tbc_command_buffer_create(self->queue, NULL, NULL);
        encode_step(commands, self->counter, 1, 1);
        tbc_command_buffer_add_completed_handler(commands, count_handler, self);
        tbc_command_buffer_commit(commands);
        if (i % 100 == 0 || i == self->commits)
            self->failed |= !tbc_command_buffer_wait(commands, NULL);
        tbc_command_buffer_release(commands);
    }
    return NULL;
}

// Half the threads share a queue, and half have their own.
static void run_clients(uint32_t commits, size_t counters)
{
    client clients[THREADS] = {0};
    step_pipeline();
    for (int i = 0; i < THREADS; i++) {
        clients[i].queue = i % 2 ? tbc_queue_retain(queue) : OK(tbc_queue_create(device, NULL, &error));
        clients[i].counter = buffer_of(counters * sizeof(uint32_t), NULL);
        clients[i].commits = commits;
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&clients[i].thread, NULL, commit_many, &clients[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(clients[i].thread, NULL);
    for (int i = 0; i < THREADS; i++) {
        tbc_queue_release(clients[i].queue);
        assert_false(clients[i].failed);
        assert_int_equal(clients[i].handled, commits);
        for (size_t k = 0; k < counters; k++)
            assert_int_equal(((uint32_t *)tbc_buffer_contents(clients[i].counter))[k], commits);
    }
}

TEST(eight_threads_lose_no_handler_and_no_result)
{
    run_clients(100, 1);
    size_t before = mallinfo2().uordblks;
    run_clients(COMMAND_BUFFERS / THREADS, 1);
    assert_in_range(mallinfo2().uordblks, 0, before + ALLOWED_GROWTH);
}

TEST(queues_take_turns_at_the_workers)
{
    need_cpu();
    run_clients(200, 100001);
}

static void *open_and_make(void *library)
{
    bool ok = true;
    for (int i = 0; ok && i < 20; i++) {
        tbc_device *cpu = tbc_device_open("cpu", NULL);
        tbc_compute_pipeline *pipeline =
            tbc_compute_pipeline_create(cpu, &(tbc_compute_pipeline_desc){.library = library, .name = "k"}, NULL);
        ok = tbc_library_reflect(library, "k", NULL) && tbc_compute_pipeline_compile(pipeline, NULL);
        tbc_compute_pipeline_release(pipeline);
        tbc_device_release(cpu);
    }
    return ok ? library : NULL;
}

TEST(threads_share_a_library)
{
    tbc_library *library = library_of("kernel void k(device int *out) { *out = 1; }");
    pthread_t threads[3];
    void *results[3];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_and_make, library), 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], &results[i]);
    for (int i = 0; i < 3; i++)
        assert_non_null(results[i]);
}
