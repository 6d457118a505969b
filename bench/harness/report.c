#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/bench.h"

static void print_note(const char *format, va_list arguments)
{
    fflush(stdout);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void bench_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_note(format, arguments);
    va_end(arguments);
}

void bench_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_note(format, arguments);
    va_end(arguments);
    exit(2);
}

void bench_conclude(const bench_rig *rig, const char *format, ...)
{
    FILE *stream = rig->json ? stderr : stdout;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    fputc('\n', stream);
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static const char *string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double bench_speed_over(const json_t *result, const char *peer)
{
    return result ? number(json_object_get(result, "peers"), peer) / number(result, "seconds") : 0;
}

static void print_time(double seconds)
{
    if (seconds < 1e-3)
        printf("%8.2f us", seconds * 1e6);
    else
        printf("%8.2f ms", seconds * 1e3);
}

static void print_result(const json_t *result)
{
    printf("%-30s", string(result, "name"));
    print_time(number(result, "seconds"));
    const char *peer;
    json_t *seconds;
    json_object_foreach (json_object_get(result, "peers"), peer, seconds) {
        const char *variant = string(json_object_get(result, "variants"), peer);
        printf(" | %s ", peer);
        print_time(json_number_value(seconds));
        printf(" %6.2fx%s%s", bench_speed_over(result, peer), *variant ? "  " : "", variant);
    }
    putchar('\n');
    fflush(stdout);
}

json_t *bench_report(bench_rig *rig, const char *name, json_t *result)
{
    json_object_set_new(result, "name", json_string(name));
    json_array_append_new(rig->results, result);
    if (result && !rig->json)
        print_result(result);
    return result;
}

void bench_summarise(const bench_rig *rig, const char *label, const char *peer, size_t first, size_t count)
{
    double logarithms = 0, least = INFINITY;
    const char *slowest = "";
    size_t found = 0;
    for (size_t i = first; i < first + count; i++) {
        const json_t *result = json_array_get(rig->results, i);
        double speed = bench_speed_over(result, peer);
        if (speed <= 0)
            continue;
        found++;
        logarithms += log(speed);
        if (speed < least) {
            least = speed;
            slowest = string(result, "name");
        }
    }
    if (found > 1)
        bench_conclude(rig, "%s: %.2fx %s in geometric mean over %zu; least %.2fx, %s", label,
                       exp(logarithms / (double)found), peer, found, least, slowest);
}
