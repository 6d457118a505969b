#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/bench.h"

static const char usage[] = "usage: ./dev bench [NAME...] [options]\n\n"
                            "NAME selects the cases, each GROUP/CASE, that begin with it.\n\n"
                            "  --device D    cpu or cuda[:N]. Default: TOMBAC_DEVICE, else a GPU if there is one\n"
                            "  --json        results on stdout, as JSON\n"
                            "  --cores N     confine Tombac and its peers to N cores, and stay in one process\n"
                            "  --seconds S   time each case for about this long. Default: 1\n"
                            "  --verbose     show every variant of every peer\n";

static struct {
    const char *name;
    bench_group *run;
} groups[16];
static size_t group_count;

void bench_register(const char *name, bench_group *run)
{
    if (group_count == TBC_COUNT(groups))
        bench_die("there are too many groups");
    groups[group_count].name = name;
    groups[group_count++].run = run;
}

static bool begins_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool bench_wants(const bench_session *session, const char *name)
{
    for (size_t i = 0; i < session->name_count; i++)
        if (begins_with(name, session->names[i]))
            return true;
    return !session->name_count;
}

static bool wants_group(const bench_session *session, const char *group)
{
    for (size_t i = 0; i < session->name_count; i++)
        if (begins_with(session->names[i], group))
            return true;
    return bench_wants(session, group);
}

static double positive_number(const char *option, const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number > 0 && number < 1e6))
        bench_die("%s takes a positive number, not '%s'", option, text);
    return number;
}

// Returns the device's name, if one is given.
static const char *parse_arguments(bench_session *session, char **words)
{
    const char *device = NULL;
    session->names = words;
    for (const char *word; (word = *words); words++) {
        if (word[0] != '-') {
            session->names[session->name_count++] = *words;
        } else if (!strcmp(word, "--json")) {
            session->json = true;
        } else if (!strcmp(word, "--verbose")) {
            session->verbose = true;
        } else if (!strcmp(word, "--device") && words[1]) {
            device = *++words;
        } else if (!strcmp(word, "--cores") && words[1]) {
            session->cores = (unsigned)positive_number(word, *++words);
        } else if (!strcmp(word, "--seconds") && words[1]) {
            session->seconds = positive_number(word, *++words);
        } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            fputs(usage, stdout);
            exit(0);
        } else {
            bench_die("'%s' is not an option, or lacks its value\n%s", word, usage);
        }
    }
    return device;
}

// Starts from the core that the scheduler chose, which is likelier to be idle than core 0.
static void confine(unsigned cores)
{
    cpu_set_t allowed, chosen;
    CPU_ZERO(&chosen);
    if (sched_getaffinity(0, sizeof allowed, &allowed) || CPU_COUNT(&allowed) < (int)cores)
        bench_die("--cores %u is more than this process may use", cores);
    for (int cpu = sched_getcpu(); CPU_COUNT(&chosen) < (int)cores; cpu = (cpu + 1) % CPU_SETSIZE)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &chosen);
    if (sched_setaffinity(0, sizeof chosen, &chosen))
        bench_die("cannot confine this process to %u cores", cores);
}

static void report_no_match(void)
{
    tbc_text names = {0};
    for (size_t i = 0; i < group_count; i++)
        tbc_text_format(&names, " %s", groups[i].name);
    bench_die("no case of that name runs on this device; the groups are%s", tbc_text_string(&names));
}

int main(int argc, char **argv)
{
    (void)argc;
    bench_session session = {.seconds = 1, .results = json_array()};
    const char *device = parse_arguments(&session, argv + 1);
    if (session.cores)
        confine(session.cores);

    tbc_error *error = NULL;
    if (!(session.device = tbc_device_open(device, &error)) ||
        !(session.queue = tbc_queue_create(session.device, NULL, &error)))
        bench_die("%s", tbc_error_message(error));
    session.info = tbc_device_get_info(session.device);
    if (!session.json)
        printf("%s: %s, %s\n", session.info->id, session.info->name, session.info->target);

    for (size_t i = 0; i < group_count; i++)
        if (wants_group(&session, groups[i].name))
            groups[i].run(&session);
    if (!json_array_size(session.results) && !session.failed)
        report_no_match();
    if (session.json) {
        json_dumpf(session.results, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }

    json_decref(session.results);
    tbc_queue_release(session.queue);
    tbc_device_release(session.device);
    return session.failed;
}
