#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"
#include "tombac/timing.h"

enum { STREAMS = 3, READ_STEP = 64 * 1024, MAX_MESSAGES = 64 << 20, LONGEST_POLL_MS = 60000 };

// In a program that has closed its standard streams, a new descriptor may be one of them.
static int above_standard(int descriptor)
{
    if (descriptor < 0 || descriptor >= STREAMS)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STREAMS);
    close(descriptor);
    return moved;
}

static int start(const tbc_spawn *spawn, const int streams[STREAMS], pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    sigset_t none, reset;
    sigemptyset(&none);
    sigemptyset(&reset);
    sigaddset(&reset, SIGCHLD);
    sigaddset(&reset, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &reset);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int status =
        posix_spawnp(child, spawn->arguments[0], &actions, &attributes, (char *const *)spawn->arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

// posix_spawn cannot ask for a signal at the parent's death.
static int start_tied(const tbc_spawn *spawn, const int streams[STREAMS], pid_t *child)
{
    volatile int status = 0;
    pid_t parent = getpid(), forked = vfork(); // NOLINT(bugprone-unsafe-functions): see above.
    if (forked == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int i = 0; i < STREAMS; i++)
            dup2(streams[i], i);
        if (getppid() == parent)
            execvp(spawn->arguments[0], (char *const *)spawn->arguments);
        status = errno;
        _exit(127);
    }
    if (forked < 0)
        return errno;
    if (status)
        waitpid(forked, NULL, 0);
    *child = forked;
    return status;
}

// Whether the output came to its end.
static bool collect(tbc_spawn *spawn, int output)
{
    double deadline = tbc_now() + spawn->timeout;
    for (;;) {
        double left = deadline - tbc_now();
        spawn->timed_out = left <= 0;
        char *end = tbc_text_reserve(&spawn->output, READ_STEP);
        if (spawn->timed_out || !end)
            return false;
        int milliseconds = (int)TBC_MIN(left * 1000 + 1, LONGEST_POLL_MS);
        if (poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, milliseconds) <= 0)
            continue;
        ssize_t got = read(output, end, READ_STEP);
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0;
        if (got > 0) {
            end[got] = '\0';
            spawn->output.size += (size_t)got;
        }
    }
}

static void finish(tbc_spawn *spawn, pid_t child, int output, int messages)
{
    if (!collect(spawn, output))
        kill(child, SIGKILL);
    while (waitpid(child, &spawn->status, 0) < 0 && errno == EINTR) {
    }
    if (lseek(messages, 0, SEEK_SET) == 0)
        tbc_file_read_descriptor(messages, "messages", MAX_MESSAGES, &spawn->messages, NULL);
}

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

bool tbc_spawn_run(tbc_spawn *spawn, tbc_error **err)
{
    int ends[2] = {-1, -1};
    int status = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    int streams[STREAMS] = {
        above_standard(tbc_file_in_memory("tombac-input", spawn->input, spawn->input_size, NULL)),
        above_standard(ends[1]),
        above_standard(tbc_file_in_memory("tombac-messages", "", 0, NULL)),
    };
    if (!status && (streams[0] < 0 || streams[1] < 0 || streams[2] < 0))
        status = errno;
    pid_t child = 0;
    if (!status)
        status = (spawn->tied ? start_tied : start)(spawn, streams, &child);
    close_if_open(streams[0]);
    close_if_open(streams[1]);
    if (!status)
        finish(spawn, child, ends[0], streams[2]);
    close_if_open(streams[2]);
    close_if_open(ends[0]);
    if (spawn->output.failed)
        return tbc_fail_memory(err);
    errno = status;
    return !status || tbc_fail(err, TBC_ERROR_COMPILER, "cannot run '%s': %m", spawn->arguments[0]);
}
