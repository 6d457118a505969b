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

bool bench_wants(const bench_rig *rig, const char *name)
{
    for (size_t i = 0; i < rig->name_count; i++)
        if (begins_with(name, rig->names[i]))
            return true;
    return !rig->name_count;
}

static bool wants_group(const bench_rig *rig, const char *group)
{
    for (size_t i = 0; i < rig->name_count; i++)
        if (begins_with(rig->names[i], group))
            return true;
    return bench_wants(rig, group);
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
static const char *parse_arguments(bench_rig *rig, char **words)
{
    const char *device = NULL;
    rig->names = words;
    for (const char *word; (word = *words); words++) {
        if (word[0] != '-') {
            rig->names[rig->name_count++] = *words;
        } else if (!strcmp(word, "--json")) {
            rig->json = true;
        } else if (!strcmp(word, "--verbose")) {
            rig->verbose = true;
        } else if (!strcmp(word, "--device") && words[1]) {
            device = *++words;
        } else if (!strcmp(word, "--cores") && words[1]) {
            rig->cores = (unsigned)positive_number(word, *++words);
        } else if (!strcmp(word, "--seconds") && words[1]) {
            rig->seconds = positive_number(word, *++words);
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
    bench_rig rig = {.seconds = 1, .results = json_array()};
    const char *device = parse_arguments(&rig, argv + 1);
    if (rig.cores)
        confine(rig.cores);

    tbc_error *error = NULL;
    rig.device = tbc_device_open(device, &error);
    bench_require(error);
    rig.queue = tbc_queue_create(rig.device, NULL, &error);
    bench_require(error);
    rig.info = tbc_device_get_info(rig.device);
    if (!rig.json)
        printf("%s: %s, %s\n", rig.info->id, rig.info->name, rig.info->target);

    for (size_t i = 0; i < group_count; i++)
        if (wants_group(&rig, groups[i].name))
            groups[i].run(&rig);
    if (!json_array_size(rig.results) && !rig.failed)
        report_no_match();
    if (rig.json) {
        json_dumpf(rig.results, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }

    json_decref(rig.results);
    tbc_queue_release(rig.queue);
    tbc_device_release(rig.device);
    return rig.failed;
}
