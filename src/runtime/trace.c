// Chrome trace events, written as they come so that a long run keeps its memory flat.
#include "runtime/trace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/object.h"
#include "runtime/process.h"
#include "runtime/settings.h"

enum { HOST_PROCESS = 1, DEVICE_PROCESS = 2, FLUSH_BYTES = 64 * 1024 };

static struct {
    atomic_bool on;
    unsigned serial, generation, tracks;
    int file;
    bool failed;
    double start;
    tbc_text path, pending;
} trace;

static void flush(void)
{
    trace.failed |=
        trace.pending.failed || !tbc_file_write_descriptor(trace.file, trace.pending.data, trace.pending.size);
    tbc_text_free(&trace.pending);
}

static void add_string(const char *string)
{
    json_t *json = json_string(string);
    char *quoted = json ? json_dumps(json, JSON_ENCODE_ANY) : NULL;
    if (quoted) {
        tbc_text_add(&trace.pending, quoted);
    } else { // Not UTF-8, so take it as Latin-1.
        tbc_text_add(&trace.pending, "\"");
        for (const char *at = string; *at; at++)
            tbc_text_format(&trace.pending, "\\u%04x", (unsigned char)*at);
        tbc_text_add(&trace.pending, "\"");
    }
    free(quoted);
    json_decref(json);
}

static void add_name(const char *separator, const char *what, int process, unsigned thread, const char *name)
{
    tbc_text_format(&trace.pending,
                    "%s{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%u,\"args\":{\"name\":", separator, what,
                    process, thread);
    add_string(name);
    tbc_text_add(&trace.pending, "}}");
}

static int64_t nanoseconds(double time)
{
    return time > trace.start ? (int64_t)((time - trace.start) * 1e9) : 0;
}

// Microseconds are printed from integers, since the locale may spell a decimal point as a comma.
static void add_span(int process, unsigned thread, const tbc_timing *timing)
{
    int64_t start = nanoseconds(timing->start), end = nanoseconds(timing->end), length = end > start ? end - start : 0;
    tbc_text_add(&trace.pending, ",\n{\"ph\":\"X\",\"name\":");
    add_string(timing->name);
    tbc_text_format(
        &trace.pending, ",\"cat\":\"%s\",\"pid\":%d,\"tid\":%u,\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64 ".%03d",
        timing->category, process, thread, start / 1000, (int)(start % 1000), length / 1000, (int)(length % 1000));
    if (timing->bytes)
        tbc_text_format(&trace.pending, ",\"args\":{\"bytes\":%zu}", timing->bytes);
    tbc_text_add(&trace.pending, "}");
    if (trace.pending.size >= FLUSH_BYTES)
        flush();
}

// The child of a fork leaves the file to its parent.
static bool is_on(void)
{
    return trace.on && trace.generation == tbc_process_generation();
}

static bool start_locked(const char *path, tbc_error **err)
{
    if (is_on())
        return tbc_fail(err, TBC_ERROR_INVALID_STATE, "a trace is already going to '%s'", tbc_text_string(&trace.path));
    trace.file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (trace.file < 0)
        return tbc_fail(err, TBC_ERROR_FILE, "cannot write the trace '%s': %m", path);
    tbc_text_free(&trace.pending);
    tbc_text_free(&trace.path);
    tbc_text_add(&trace.path, path);
    trace.serial++;
    trace.generation = tbc_process_generation();
    trace.failed = false;
    trace.start = tbc_now();
    add_name("{\"traceEvents\":[\n", "process_name", HOST_PROCESS, 0, "host");
    add_name(",\n", "process_name", DEVICE_PROCESS, 0, "devices");
    trace.on = true;
    return true;
}

bool tbc_trace_start(const char *path, tbc_error **err)
{
    if (!tbc_require(path, "the trace's path", err))
        return false;
    tbc_lock(TBC_LOCK_TRACE);
    bool ok = start_locked(path, err);
    tbc_unlock(TBC_LOCK_TRACE);
    return ok;
}

bool tbc_trace_stop(tbc_error **err)
{
    bool ok = true;
    tbc_lock(TBC_LOCK_TRACE);
    if (is_on()) {
        tbc_text_add(&trace.pending, "\n]}\n");
        flush();
        if (close(trace.file) != 0 || trace.failed)
            ok = tbc_fail(err, TBC_ERROR_FILE, "cannot write all of the trace '%s'", tbc_text_string(&trace.path));
    }
    trace.on = false;
    tbc_unlock(TBC_LOCK_TRACE);
    return ok;
}

// A trace that the environment asked for has no caller to take its errors.
static void complain(tbc_error *error)
{
    if (error)
        fprintf(stderr, "tombac: %s\n", tbc_error_message(error));
    tbc_error_release(error);
}

static void start_from_environment(void)
{
    tbc_error *error = NULL;
    if (tbc_setting("TOMBAC_TRACE") && !trace.on)
        tbc_trace_start(tbc_setting("TOMBAC_TRACE"), &error);
    complain(error);
}

__attribute__((destructor)) static void stop_at_exit(void)
{
    tbc_error *error = NULL;
    tbc_trace_stop(&error);
    complain(error);
}

bool tbc_tracing(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_from_environment);
    return atomic_load_explicit(&trace.on, memory_order_relaxed);
}

double tbc_trace_clock(void)
{
    return tbc_tracing() ? tbc_now() : 0;
}

static void add_host_span(const char *name, const char *category, double start)
{
    tbc_timing timing = {.name = name, .category = category, .start = start, .end = tbc_now()};
    tbc_lock(TBC_LOCK_TRACE);
    if (is_on())
        add_span(HOST_PROCESS, (unsigned)gettid(), &timing);
    tbc_unlock(TBC_LOCK_TRACE);
}

void tbc_trace_span(const char *name, double start)
{
    if (tbc_tracing())
        add_host_span(name ? name : "", "user", start);
}

void tbc_trace_host(double start, const char *format, ...)
{
    if (start == 0)
        return;
    tbc_text name = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&name, format, arguments);
    va_end(arguments);
    if (name.size && name.data[name.size - 1] == ' ') // An empty label came last.
        name.data[--name.size] = '\0';
    add_host_span(tbc_text_string(&name), "host", start);
    tbc_text_free(&name);
}

void tbc_trace_device(tbc_track *track, const tbc_timing *timing)
{
    tbc_lock(TBC_LOCK_TRACE);
    if (is_on()) {
        track->id = track->id ? track->id : ++trace.tracks;
        if (track->named_in != trace.serial)
            add_name(",\n", "thread_name", DEVICE_PROCESS, track->id, track->name);
        track->named_in = trace.serial;
        add_span(DEVICE_PROCESS, track->id, timing);
    }
    tbc_unlock(TBC_LOCK_TRACE);
}
