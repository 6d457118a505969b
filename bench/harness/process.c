#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/programs.h"

static size_t list_length(const char *const *list)
{
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

static const char **environment_with(const char *const *settings)
{
    const size_t own = list_length(settings), inherited = list_length((const char *const *)environ);
    const char **merged = bench_allocate((own + inherited + 1) * sizeof *merged);
    size_t count = 0;
    for (; count < own; count++)
        merged[count] = settings[count];
    for (size_t i = 0; i < inherited; i++) {
        bool replaced = false;
        for (size_t j = 0; j < own; j++)
            replaced |= !strncmp(environ[i], settings[j], strcspn(settings[j], "=") + 1);
        if (!replaced)
            merged[count++] = environ[i];
    }
    return merged;
}

// Any program faults pages in as it starts, and the kernel counts those of a process's children in field 11.
static bool had_children(pid_t zombie)
{
    tbc_text status = {0};
    tbc_file_read(bench_path_format("/proc/%d/stat", (int)zombie).text, 4096, &status, NULL);
    const char *field = strrchr(tbc_text_string(&status), ')');
    for (int number = 2; field && number < 11; number++)
        field = strchr(field + 1, ' ');
    const bool had = !field || strncmp(field, " 0 ", 3) != 0;
    tbc_text_free(&status);
    return had;
}

bool bench_spawn(bench_process *process)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        bench_die("cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, process->output ? ends[1] : STDERR_FILENO, STDOUT_FILENO);
    const char **environment = environment_with(process->settings);

    const char *program = process->arguments[0];
    const double start = tbc_now();
    pid_t child;
    const int error = posix_spawnp(&child, program, &actions, NULL, (char **)process->arguments, (char **)environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    close(ends[1]);
    if (process->output)
        tbc_file_read_descriptor(ends[0], program, SIZE_MAX / 2, process->output, NULL);
    close(ends[0]);
    if (error) {
        bench_note("cannot run %s: %s", program, strerror(error));
        return false;
    }

    siginfo_t ending;
    waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT);
    process->seconds = tbc_now() - start;
    process->started_programs = had_children(child);
    int status = -1;
    struct rusage usage = {0};
    wait4(child, &status, 0, &usage);
    process->peak_bytes = (size_t)usage.ru_maxrss * 1024;
    if (WIFSIGNALED(status))
        bench_note("%s ended with: %s", program, strsignal(WTERMSIG(status)));
    return status == 0;
}

json_t *bench_delegate(bench_rig *rig, const char *name, unsigned cores, const char *setting)
{
    char core_count[16], seconds[32];
    snprintf(core_count, sizeof core_count, "%u", cores);
    snprintf(seconds, sizeof seconds, "%g", rig->seconds);
    const char *verbose = rig->verbose ? "--verbose" : NULL;
    const char *arguments[] = {"/proc/self/exe", name,        "--json", "--device", "cpu", "--cores",
                               core_count,       "--seconds", seconds,  verbose,    NULL};
    tbc_text output = {0};
    bench_process process = {.arguments = arguments, .settings = (const char *[]){setting, NULL}, .output = &output};
    rig->failed |= !bench_spawn(&process);
    json_t *results = json_loads(tbc_text_string(&output), 0, NULL);
    tbc_text_free(&output);
    json_t *result = json_incref(json_array_get(results, 0));
    json_decref(results);
    json_object_set_new(result, "cores", json_integer(cores));
    return result;
}
