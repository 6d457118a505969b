#include "runtime/process.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/numbers.h"

enum { GUARD_PER_STACK = 8, SMALLEST_STACK = 1 << 20 };

static atomic_uint generation;
static pthread_mutex_t locks[TBC_LOCK_COUNT];

static void lock_all(void)
{
    for (int id = 0; id < TBC_LOCK_COUNT; id++)
        pthread_mutex_lock(&locks[id]);
}

static void unlock_all(void)
{
    for (int id = 0; id < TBC_LOCK_COUNT; id++)
        pthread_mutex_unlock(&locks[id]);
}

static void enter_child(void)
{
    generation++;
    unlock_all();
}

__attribute__((constructor)) static void watch_forks(void)
{
    for (int id = 0; id < TBC_LOCK_COUNT; id++)
        pthread_mutex_init(&locks[id], NULL);
    pthread_atfork(lock_all, unlock_all, enter_child);
}

unsigned tbc_process_generation(void)
{
    return generation;
}

void tbc_lock(tbc_lock_id id)
{
    pthread_mutex_lock(&locks[id]);
}

void tbc_unlock(tbc_lock_id id)
{
    pthread_mutex_unlock(&locks[id]);
}

static int start_with_stack(pthread_t *thread, size_t stack, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack) {
        pthread_attr_setstacksize(&attributes, stack);
        pthread_attr_setguardsize(&attributes, stack * GUARD_PER_STACK);
    }
    int status = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return status;
}

bool tbc_thread_start(pthread_t *thread, const char *name, size_t stack, void *(*run)(void *), void *argument,
                      tbc_error **err)
{
    static const int own_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS, SIGPROF};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < TBC_COUNT(own_signals); i++)
        sigdelset(&blocked, own_signals[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int status = start_with_stack(thread, stack, run, argument);
    while (status && (stack /= 4) >= SMALLEST_STACK) // The address space may be limited.
        status = start_with_stack(thread, stack, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = status;
    if (status)
        return tbc_fail(err, TBC_ERROR_OUT_OF_MEMORY, "cannot start a thread: %m");
    pthread_setname_np(*thread, name);
    return true;
}
