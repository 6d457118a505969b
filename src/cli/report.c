#include "cli/report.h"

#include <stdlib.h>
#include <string.h>

#include "cli/terminal.h"

json_t *cli_json_string(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    tbc_text recoded = {0};
    tbc_text_append_latin1(&recoded, text, strlen(text));
    string = json_string(tbc_text_string(&recoded));
    tbc_text_free(&recoded);
    return string;
}

json_t *cli_size_to_json(tbc_size size)
{
    return json_pack("[III]", (json_int_t)size.width, (json_int_t)size.height, (json_int_t)size.depth);
}

const char *cli_size_text(cli_command *command, tbc_size size)
{
    if (size.depth != 1)
        return cli_format(command, "%zux%zux%zu", size.width, size.height, size.depth);
    return size.height != 1 ? cli_format(command, "%zux%zu", size.width, size.height)
                            : cli_format(command, "%zu", size.width);
}

const char *cli_seconds_text(cli_command *command, double seconds)
{
    if (seconds >= 1)
        return cli_format(command, "%.2f s", seconds);
    return seconds >= 1e-3 ? cli_format(command, "%.2f ms", seconds * 1e3)
                           : cli_format(command, "%.1f us", seconds * 1e6);
}

static int compare_seconds(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void cli_report_times(cli_command *command, double *seconds, size_t count)
{
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    double least = seconds[0], median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2, most = seconds[count - 1];
    json_object_set_new(command->report, "seconds",
                        json_pack("{sf sf sf}", "min", least, "median", median, "max", most));
    if (!command->report && cli_value(command, "--repeat"))
        cli_say(TBC_SEVERITY_NOTE, "device time of %zu run%s: median %s, min %s, max %s", count, count == 1 ? "" : "s",
                cli_seconds_text(command, median), cli_seconds_text(command, least), cli_seconds_text(command, most));
}
