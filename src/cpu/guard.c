// A signal is ours when it reaches one of our threads inside tbc_guard_run. Any other goes to the handler that was
// there before. Threads are stopped with SIGURG, which is ignored by default, so a stray one harms no program.
#include "cpu/guard.h"

#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "base/numbers.h"
#include "cpu/memory.h"
#include "format/kernel_abi.h"

enum {
    STOP_SIGNAL = SIGURG,
    SIGNAL_STACK = 256 * 1024,
    THREADGROUP_MEMORY = 2 * TBC_THREADGROUP_SLACK + 2 * TBC_MAX_THREADGROUP_BYTES,
    KERNEL_MXCSR = 0x9FC0, // Exceptions masked, round to nearest, subnormals flushed on the way in and out.
    RED_ZONE = 256,
    REPEAT_NANOSECONDS = 1000000,
};

typedef struct thread_state {
    tbc_guard *volatile guard;
    sigjmp_buf exit;
    uintptr_t stack_bottom;
    char *signal_stack, *threadgroup_memory;
} thread_state;

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, STOP_SIGNAL};
static struct sigaction previous[NSIG];
static pthread_key_t cleanup_key;

// Reaching this must not allocate, since the handler runs on every thread of the program.
static _Thread_local thread_state *self __attribute__((tls_model("initial-exec")));

static void pass_on(int number, siginfo_t *info, void *context)
{
    const struct sigaction *action = &previous[number];
    bool sent = info->si_code <= 0;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        if (number == STOP_SIGNAL || (sent && action->sa_handler == SIG_IGN))
            return;
        signal(number, SIG_DFL);
        if (sent || number == SIGTRAP) // A fault comes again by itself, with its own address.
            raise(number);
        return;
    }
    sigset_t mask = action->sa_mask;
    if (!(action->sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    if (action->sa_flags & SA_RESETHAND)
        signal(number, SIG_DFL);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(number, info, context);
    else
        action->sa_handler(number);
}

static void stop(tbc_guard *guard, tbc_fault fault)
{
    if (!atomic_exchange(&guard->stopped, true))
        guard->fault = fault;
}

void tbc_guard_time_out(tbc_guard *guard)
{
    stop(guard, (tbc_fault){.code = TBC_ERROR_TIMEOUT});
}

static tbc_fault describe(int number, const siginfo_t *info, const greg_t *registers)
{
    bool access = number == SIGSEGV || number == SIGBUS;
    uintptr_t address = (uintptr_t)info->si_addr, stack = (uintptr_t)registers[REG_RSP];
    return (tbc_fault){
        .code = !access                                 ? TBC_ERROR_DEVICE
                : stack < self->stack_bottom + RED_ZONE ? TBC_ERROR_STACK_OVERFLOW
                                                        : TBC_ERROR_PAGE_FAULT,
        .signal = number,
        .has_address = access && info->si_code != SI_KERNEL,
        .address = address,
        .instruction = (uintptr_t)registers[REG_RIP],
    };
}

static void handle(int number, siginfo_t *info, void *context)
{
    tbc_guard *guard = self ? self->guard : NULL;
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    if (number == STOP_SIGNAL && self && (info->si_code == SI_TIMER || info->si_code == SI_TKILL)) {
        uintptr_t instruction = (uintptr_t)registers[REG_RIP];
        if (guard && (info->si_code == SI_TIMER || (guard->cancelled && *guard->cancelled)))
            stop(guard, (tbc_fault){.code = TBC_ERROR_TIMEOUT, .instruction = instruction});
        if (guard && guard->stopped && instruction >= guard->code_start && instruction < guard->code_end)
            siglongjmp(self->exit, 1);
    } else if (number != STOP_SIGNAL && guard && info->si_code > 0) {
        stop(guard, describe(number, info, registers));
        siglongjmp(self->exit, 1);
    } else {
        pass_on(number, info, context);
    }
}

static void free_state(thread_state *state)
{
    tbc_cpu_free(state->signal_stack, SIGNAL_STACK);
    tbc_cpu_free(state->threadgroup_memory, THREADGROUP_MEMORY);
}

static void leave_thread(void *state)
{
    self = NULL;
    if (((thread_state *)state)->signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free_state(state);
}

static void install_handlers(void)
{
    pthread_key_create(&cleanup_key, leave_thread);
    // With SA_NODEFER, jumping out of the handler leaves no signal blocked, so there is no mask to save each time.
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (size_t i = 0; i < TBC_COUNT(signals); i++) {
        sigaction(signals[i], NULL, &previous[signals[i]]);
        sigaction(signals[i], &action, NULL);
    }
}

static uintptr_t find_stack_bottom(void)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)bottom;
}

void *tbc_guard_enter_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local thread_state state;
    if (self)
        return self->threadgroup_memory + TBC_THREADGROUP_SLACK;
    pthread_once(&once, install_handlers);
    stack_t existing; // A sanitizer gives each thread one.
    bool has_stack = sigaltstack(NULL, &existing) == 0 && !(existing.ss_flags & SS_DISABLE);
    state.signal_stack = has_stack ? NULL : tbc_cpu_allocate(SIGNAL_STACK);
    state.threadgroup_memory = tbc_cpu_allocate(THREADGROUP_MEMORY);
    if (!state.threadgroup_memory || (!has_stack && !state.signal_stack)) {
        free_state(&state);
        return NULL;
    }
    if (!has_stack)
        sigaltstack(&(stack_t){.ss_sp = state.signal_stack, .ss_size = SIGNAL_STACK}, NULL);
    state.stack_bottom = find_stack_bottom();
    pthread_setspecific(cleanup_key, &state);
    self = &state;
    sigset_t stop_signal;
    sigemptyset(&stop_signal);
    sigaddset(&stop_signal, STOP_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &stop_signal, NULL);
    return state.threadgroup_memory + TBC_THREADGROUP_SLACK;
}

bool tbc_guard_run(tbc_guard *guard, void (*body)(void *), void *argument)
{
    unsigned control = _mm_getcsr();
    if (sigsetjmp(self->exit, 0) == 0) {
        self->guard = guard;
        _mm_setcsr(KERNEL_MXCSR);
        body(argument);
    }
    self->guard = NULL;
    _mm_setcsr(control);
    return !guard->stopped;
}

void tbc_guard_interrupt(pthread_t thread)
{
    pthread_kill(thread, STOP_SIGNAL);
}

bool tbc_guard_start_timer(double seconds, timer_t *timer, tbc_error **err)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = STOP_SIGNAL};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, timer) != 0)
        return tbc_fail(err, TBC_ERROR_DEVICE, "cannot make a timer for the time-out: %m");
    int64_t nanoseconds = (int64_t)(TBC_MIN(seconds, 1e9) * 1e9) + 1;
    struct itimerspec times = {.it_value = {nanoseconds / 1000000000, nanoseconds % 1000000000},
                               .it_interval.tv_nsec = REPEAT_NANOSECONDS};
    timer_settime(*timer, 0, &times, NULL);
    return true;
}
