// tombac compile. Each thread waits on a compiler process of its own.
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/numbers.h"
#include "cli/function.h"
#include "cli/report.h"
#include "cli/sources.h"
#include "cli/terminal.h"

static const cli_option options[] = {
    {"--device", "D", "cpu, cuda or a target such as sm_80 or avx2; it need not be present"},
    {"--link", NULL, "link the files into one library"},
    {"--only", "PATTERN", "just the functions whose names match, as in 'kernel_mul*'"},
    {"--sample", "N", "at most N functions of each library, chosen at random"},
    {"--seed", "N", "for --sample"},
    {"--jobs", "N", "compilers to run at once; by default one for each core"},
    {"-o", "DIR", "write each function's code there, as NAME.so or NAME.ptx, to look at"},
    {0},
};

enum { MOST_JOBS = 256 };

typedef struct unit {
    const char *title;
    tbc_library_desc desc;
    tbc_library *library;
    tbc_error *error;
    bool failed;
} unit;

typedef struct task {
    unit *unit;
    const char *name;
    tbc_error *error;
} task;

typedef struct build {
    const char *target, *folder;
    cli_words constants, patterns;
    size_t jobs, sample, seed;
    unit *units;
    task *tasks;
    size_t unit_count, task_count;
} build;

typedef struct pool {
    build *build;
    void (*work)(build *b, size_t index);
    const char *what;
    size_t count;
    atomic_size_t next, done;
} pool;

static void *serve(void *argument)
{
    pool *p = argument;
    for (size_t index; (index = atomic_fetch_add(&p->next, 1)) < p->count;) {
        p->work(p->build, index);
        cli_progress(p->what, atomic_fetch_add(&p->done, 1) + 1, p->count);
    }
    return NULL;
}

static void run_in_parallel(pool *p)
{
    pthread_t threads[MOST_JOBS];
    size_t started = 0, wanted = TBC_MIN(TBC_MIN(p->build->jobs, p->count), MOST_JOBS);
    cli_progress(p->what, 0, p->count);
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, serve, p) == 0)
        started++;
    serve(p);
    while (started)
        pthread_join(threads[--started], NULL);
}

static void create_library(build *b, size_t index)
{
    unit *u = &b->units[index];
    if (!(u->library = tbc_library_create(&u->desc, &u->error)))
        cli_show_error(u->error);
}

// With several libraries, the index of each keeps equal names apart.
static bool write_code(const build *b, task *t, const void *code, size_t size)
{
    tbc_text path = {0};
    tbc_text_format(&path, "%s/", b->folder);
    if (b->unit_count > 1)
        tbc_text_format(&path, "%td-", t->unit - b->units);
    for (const char *at = t->name; *at; at++)
        tbc_text_append(&path, *at == '/' ? "_" : at, 1);
    tbc_text_add(&path, *(const char *)code == '\177' ? ".so" : ".ptx");
    bool ok = tbc_file_replace(tbc_text_string(&path), code, size, &t->error);
    tbc_text_free(&path);
    return ok;
}

static void compile_function(build *b, size_t index)
{
    task *t = &b->tasks[index];
    tbc_function *function =
        tbc_function_specialize(t->unit->library, t->name, b->constants.items, b->constants.count, true, &t->error);
    size_t size;
    const void *code = function ? tbc_function_compile_stage(function, b->target, &size, &t->error) : NULL;
    if (!code || (b->folder && !write_code(b, t, code, size)))
        cli_say(TBC_SEVERITY_NOTE, "'%s' in %s does not compile:\n%s", t->name, t->unit->title,
                tbc_error_message(t->error));
    tbc_function_release(function);
}

static bool is_wanted(const build *b, const char *name)
{
    for (size_t i = 0; i < b->patterns.count; i++)
        if (fnmatch(b->patterns.items[i], name, 0) == 0)
            return true;
    return !b->patterns.count;
}

// Takes each wanted function with the chance that leaves exactly the sample's size, in source order.
static void add_tasks(build *b, unit *u)
{
    size_t count = tbc_library_function_count(u->library), left = 0;
    for (size_t i = 0; i < count; i++)
        left += is_wanted(b, tbc_library_function_name(u->library, i));
    uint64_t state = b->seed;
    for (size_t i = 0, needed = TBC_MIN(b->sample, left); needed; i++) {
        const char *name = tbc_library_function_name(u->library, i);
        if (is_wanted(b, name) && tbc_next_random(&state) % left-- < needed) {
            b->tasks[b->task_count++] = (task){.unit = u, .name = name};
            needed--;
        }
    }
}

static void add_failure(json_t *failures, unit *u, const char *name, const tbc_error *error)
{
    if (!error)
        return;
    u->failed = true;
    json_array_append_new(failures, json_pack("{so so so}", "file", cli_json_string(u->title), "function",
                                              name ? cli_json_string(name) : json_null(), "message",
                                              cli_json_string(tbc_error_message(error))));
}

static void report(cli_command *command, build *b)
{
    json_t *failures = json_array();
    size_t files = 0, files_ok = 0, functions_ok = 0;
    for (task *t = b->tasks; t < b->tasks + b->task_count; t++) {
        add_failure(failures, t->unit, t->name, t->error);
        functions_ok += !t->error;
    }
    for (unit *u = b->units; u < b->units + b->unit_count; u++) {
        add_failure(failures, u, NULL, u->error);
        size_t own = u->desc.path_count + (u->desc.source != NULL);
        files += own;
        files_ok += u->failed ? 0 : own;
    }
    command->status = files_ok < files ? CLI_COMPILE_ERROR : CLI_FINE;
    cli_progress_end();
    if (!command->report)
        printf("%zu of %zu functions and %zu of %zu files compile for %s\n", functions_ok, b->task_count, files_ok,
               files, b->target);
    json_object_update_new(command->report,
                           json_pack("{ss sI sI sI sI so}", "target", b->target, "files", (json_int_t)files, "files_ok",
                                     (json_int_t)files_ok, "functions", (json_int_t)b->task_count, "functions_ok",
                                     (json_int_t)functions_ok, "failures", failures));
}

static bool is_target(const char *name)
{
    return strcmp(name, "cuda") == 0 || strcmp(name, "x86-64") == 0 || strncmp(name, "sm_", 3) == 0 ||
           strncmp(name, "avx", 3) == 0;
}

static bool read_options(cli_command *command, build *b, tbc_error **err)
{
    const char *name = cli_value(command, "--device");
    bool may_be_absent = name && is_target(name);
    tbc_device *device = tbc_device_open(name, may_be_absent ? NULL : err);
    tbc_device *cpu = device || may_be_absent ? tbc_device_open("cpu", err) : NULL;
    if (cpu)
        *b = (build){.target = device ? cli_format(command, "%s", tbc_device_get_info(device)->target) : name,
                     .folder = cli_value(command, "-o"),
                     .constants = cli_values(command, "--constant"),
                     .patterns = cli_values(command, "--only"),
                     .jobs = tbc_device_get_info(cpu)->cores,
                     .sample = SIZE_MAX};
    tbc_device_release(device);
    tbc_device_release(cpu);
    for (size_t i = 0; i < b->constants.count; i++)
        if (!cli_split(command, "--constant", b->constants.items[i], '=', &(cli_pair){0}, err))
            return false;
    if (b->folder && mkdir(b->folder, 0777) != 0 && errno != EEXIST)
        return tbc_fail(err, TBC_ERROR_FILE, "cannot make the folder '%s': %m", b->folder);
    return cpu && cli_get_count(command, "--jobs", 1, &b->jobs, err) &&
           cli_get_count(command, "--sample", 1, &b->sample, err) && cli_get_count(command, "--seed", 0, &b->seed, err);
}

static void add_units(cli_command *command, build *b, const cli_sources *sources)
{
    bool link = cli_value(command, "--link") || sources->desc.source;
    b->unit_count = link ? 1 : sources->files.count;
    b->units = cli_allocate(command, b->unit_count, sizeof *b->units);
    for (size_t i = 0; i < b->unit_count; i++) {
        unit *u = &b->units[i];
        *u = (unit){.title = link ? command->words.items[0] : sources->files.items[i], .desc = sources->desc};
        u->desc.paths += i;
        u->desc.path_count = link ? sources->files.count : 1;
    }
}

static bool compile_all(cli_command *command, build *b, tbc_error **err)
{
    size_t listed = 0;
    bool all_created = true;
    run_in_parallel(&(pool){.build = b, .work = create_library, .what = "reading file", .count = b->unit_count});
    for (unit *u = b->units; u < b->units + b->unit_count; u++) {
        listed += u->library ? tbc_library_function_count(u->library) : 0;
        all_created &= u->library != NULL;
    }
    b->tasks = cli_allocate(command, listed, sizeof *b->tasks);
    for (unit *u = b->units; u < b->units + b->unit_count; u++)
        if (u->library)
            add_tasks(b, u);
    if (b->patterns.count && !b->task_count && all_created)
        return tbc_fail(err, TBC_ERROR_NOT_FOUND, "none of the %zu functions matches --only '%s'", listed,
                        b->patterns.items[0]);
    run_in_parallel(
        &(pool){.build = b, .work = compile_function, .what = "compiling function", .count = b->task_count});
    report(command, b);
    return true;
}

static bool run(cli_command *command, tbc_error **err)
{
    cli_sources sources;
    build b = {0};
    if (!cli_sources_read(command, 0, &sources, err) || !read_options(command, &b, err))
        return false;
    add_units(command, &b, &sources);
    bool ok = compile_all(command, &b, err);
    for (size_t i = 0; i < b.task_count; i++)
        tbc_error_release(b.tasks[i].error);
    for (size_t i = 0; i < b.unit_count; i++) {
        tbc_library_release(b.units[i].library);
        tbc_error_release(b.units[i].error);
    }
    return ok;
}

const cli_verb cli_compile_verb = {
    .name = "compile",
    .usage = "FILE... [options]",
    .summary = "Compile every function to machine code, and give a tally. Function constants are 1 unless given.",
    .options = {options, cli_constant_options, cli_source_options},
    .run = run,
};
