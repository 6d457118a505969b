// api-tests DEVICE [PATTERN]
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support.h"

enum { MOST_TESTS = 256, MOST_KEPT = 1024, SKIPPED = 77 };

tbc_device *device;
tbc_queue *queue;
tbc_error *error;

typedef void test_body(void);
static struct CMUnitTest tests[MOST_TESTS];
static test_body *bodies[MOST_TESTS];
static size_t test_count;

static struct {
    void *object;
    void (*release)(void);
} kept[MOST_KEPT];
static size_t kept_count;

// cmocka replaces these handlers around each test, and the library needs its own.
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
static struct sigaction library_handlers[NSIG];

void *keep(void *object, void (*release)(void))
{
    assert_true(kept_count < MOST_KEPT);
    kept[kept_count].object = object;
    kept[kept_count++].release = release;
    return object;
}

static int release_kept(void **state)
{
    (void)state;
    while (kept_count) {
        kept_count--;
        ((void (*)(void *))kept[kept_count].release)(kept[kept_count].object);
    }
    tbc_error_release(error);
    error = NULL;
    return 0;
}

static void run_test_body(void **state)
{
    for (size_t i = 0; i < sizeof fault_signals / sizeof *fault_signals; i++)
        sigaction(fault_signals[i], &library_handlers[fault_signals[i]], NULL);
    (*(test_body **)*state)();
    assert_string_equal(tbc_error_message(error), "");
}

void register_test(const char *name, void (*body)(void))
{
    if (test_count == MOST_TESTS)
        abort();
    bodies[test_count] = body;
    tests[test_count] = (struct CMUnitTest){name, run_test_body, NULL, release_kept, (void *)&bodies[test_count]};
    test_count++;
}

// Stands for the handler of a program that uses the library.
static void exit_on_fault(int number)
{
    _exit(number);
}

static bool start_library(void)
{
    signal(SIGBUS, exit_on_fault);
    queue = tbc_queue_create(device, NULL, &error);
    tbc_buffer *buffer = tbc_buffer_create(device, &(tbc_buffer_desc){.length = 4}, &error);
    tbc_command_buffer *commands = tbc_command_buffer_create(queue, NULL, &error);
    tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, NULL);
    tbc_blit_encoder_fill_buffer(blit, buffer, 0, 4, 0);
    bool ok = run_blit(blit);
    tbc_command_buffer_release(commands);
    tbc_buffer_release(buffer);
    for (size_t i = 0; i < sizeof fault_signals / sizeof *fault_signals; i++)
        sigaction(fault_signals[i], NULL, &library_handlers[fault_signals[i]]);
    return ok;
}

int main(int argc, char **argv)
{
    device = tbc_device_open(argc > 1 ? argv[1] : NULL, &error);
    if (!device || !start_library()) {
        bool absent = tbc_error_get_code(error) == TBC_ERROR_NOT_FOUND;
        fprintf(stderr, "%s: %s\n", absent ? "skipped" : "error", tbc_error_message(error));
        tbc_error_release(error);
        return absent ? SKIPPED : EXIT_FAILURE;
    }
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    int failures = _cmocka_run_group_tests(tbc_device_get_info(device)->id, tests, test_count, NULL, NULL);
    tbc_queue_release(queue);
    tbc_device_release(device);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
