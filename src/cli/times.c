#include "cli/times.h"

#include <string.h>

#include "cli/report.h"
#include "cli/terminal.h"

typedef struct row {
    struct row *next;
    const char *name, *category;
    size_t count, bytes;
    double seconds;
} row;

static cli_command *timed;
static row *rows; // In the order first seen.

void cli_times_start(cli_command *command)
{
    timed = cli_value(command, "--times") ? command : NULL;
}

bool cli_times_wanted(void)
{
    return timed != NULL;
}

void cli_times_add(const tbc_command_buffer *finished)
{
    for (size_t i = 0; timed && i < tbc_command_buffer_timing_count(finished); i++) {
        const tbc_timing *timing = tbc_command_buffer_timing(finished, i);
        row **place = &rows;
        while (*place &&
               (strcmp((*place)->name, timing->name) != 0 || strcmp((*place)->category, timing->category) != 0))
            place = &(*place)->next;
        if (!*place) {
            *place = cli_allocate(timed, 1, sizeof(row));
            **place = (row){.name = cli_format(timed, "%s", timing->name),
                            .category = cli_format(timed, "%s", timing->category)};
        }
        (*place)->count++;
        (*place)->bytes += timing->bytes;
        (*place)->seconds += timing->end - timing->start;
    }
}

static void report_json(void)
{
    json_t *list = json_array();
    for (const row *each = rows; each; each = each->next)
        json_array_append_new(list, json_pack("{so ss sI sf sI}", "name", cli_json_string(each->name), "category",
                                              each->category, "count", (json_int_t)each->count, "seconds",
                                              each->seconds, "bytes", (json_int_t)each->bytes));
    json_object_set_new(timed->report, "times", list);
}

static void report_table(void)
{
    double total = 0;
    for (const row *each = rows; each; each = each->next)
        total += each->seconds;
    cli_show(
        cli_format(timed, "%-8s %7s %10s %10s %6s %8s  %s", "kind", "count", "total", "each", "share", "GB/s", "name"));
    for (const row *each = rows; each; each = each->next) {
        bool moves = each->bytes && each->seconds > 0;
        cli_show(cli_format(
            timed, "%-8s %7zu %10s %10s %5.0f%% %8s  %s", each->category, each->count,
            cli_seconds_text(timed, each->seconds), cli_seconds_text(timed, each->seconds / (double)each->count),
            total > 0 ? 100 * each->seconds / total : 0,
            moves ? cli_format(timed, "%.1f", (double)each->bytes / each->seconds * 1e-9) : "", each->name));
    }
}

void cli_times_report(void)
{
    if (timed && timed->report)
        report_json();
    else if (rows)
        report_table();
}
