#include "cli/terminal.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/diagnostic.h"
#include "tombac/timing.h"

#define CLEAR_LINE "\r\033[K"

static const double quiet_seconds = 0.5;

static struct {
    pthread_mutex_t lock;
    bool interactive, colour, ticking;
    volatile sig_atomic_t shown;
    char what[120];
    size_t done, total;
    double start;
} terminal = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void erase_progress(void)
{
    if (terminal.shown && write(STDERR_FILENO, CLEAR_LINE, sizeof CLEAR_LINE - 1) > 0)
        terminal.shown = false;
}

static void interrupt(int signal_number)
{
    erase_progress();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void cli_terminal_start(void)
{
    const char *kind = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    terminal.interactive = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
    terminal.colour = terminal.interactive && !(no_colour && *no_colour);
    signal(SIGXFSZ, SIG_IGN); // A file that cannot grow is then an error like a full disk.
    if (terminal.interactive && signal(SIGINT, interrupt) == SIG_IGN)
        signal(SIGINT, SIG_IGN);
}

static void write_line(const char *line, int length)
{
    static const char *const colours[] = {"\033[1;31m", "\033[1;35m", "\033[1;36m"};
    for (tbc_severity severity = TBC_SEVERITY_ERROR; terminal.colour && severity <= TBC_SEVERITY_NOTE; severity++) {
        const char *name = tbc_severity_name(severity), *word = memmem(line, (size_t)length, name, strlen(name));
        const char *rest = word ? word + strlen(name) : NULL;
        if (word && *rest == ':' && *line != ' ') {
            fprintf(stderr, "%.*s%s%s\033[0m%.*s\n", (int)(word - line), line, colours[severity], name,
                    length - (int)(rest - line), rest);
            return;
        }
    }
    fprintf(stderr, "%.*s\n", length, line);
}

void cli_show(const char *text)
{
    pthread_mutex_lock(&terminal.lock);
    erase_progress();
    while (*text) {
        size_t length = strcspn(text, "\n");
        write_line(text, (int)length);
        text += length + (text[length] != '\0');
    }
    pthread_mutex_unlock(&terminal.lock);
}

void cli_say(tbc_severity severity, const char *format, ...)
{
    tbc_text text = {0};
    tbc_text_add(&text, "tombac: ");
    if (severity != TBC_SEVERITY_NOTE)
        tbc_text_format(&text, "%s: ", tbc_severity_name(severity));
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&text, format, arguments);
    va_end(arguments);
    cli_show(tbc_text_string(&text));
    tbc_text_free(&text);
}

void cli_show_error(const tbc_error *error)
{
    if (tbc_error_diagnostic_count(error))
        cli_show(tbc_error_message(error));
    else
        cli_say(TBC_SEVERITY_ERROR, "%s", tbc_error_message(error));
}

static void draw_progress(double elapsed)
{
    char line[200], count[64] = "";
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    if (terminal.total)
        snprintf(count, sizeof count, " %zu of %zu", terminal.done, terminal.total);
    snprintf(line, sizeof line, "%s%s (%.0f s)", terminal.what, count, elapsed);
    terminal.shown = true;
    fprintf(stderr, "\r%-*.*s", (int)strlen(line) + 4, (window.ws_col ? window.ws_col : 80) - 5, line);
}

static void *tick(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;) {
        usleep(200 * 1000);
        pthread_mutex_lock(&terminal.lock);
        double elapsed = tbc_now() - terminal.start;
        if (*terminal.what && elapsed > quiet_seconds)
            draw_progress(elapsed);
        pthread_mutex_unlock(&terminal.lock);
    }
    return unused;
}

void cli_progress(const char *what, size_t done, size_t total)
{
    if (!terminal.interactive)
        return;
    pthread_t ticker;
    pthread_mutex_lock(&terminal.lock);
    if (!terminal.ticking && pthread_create(&ticker, NULL, tick, NULL) == 0)
        terminal.ticking = pthread_detach(ticker) == 0;
    if (strncmp(terminal.what, what, sizeof terminal.what - 1) != 0) {
        erase_progress();
        snprintf(terminal.what, sizeof terminal.what, "%s", what);
        terminal.start = tbc_now();
    }
    terminal.done = done;
    terminal.total = total;
    pthread_mutex_unlock(&terminal.lock);
}

void cli_progress_end(void)
{
    cli_progress("", 0, 0);
}

bool cli_explain(tbc_error **err, const char *before, const char *after)
{
    tbc_error *cause = err ? *err : NULL;
    if (!cause || tbc_error_diagnostic_count(cause))
        return false;
    *err = NULL;
    tbc_fail(err, tbc_error_get_code(cause), "%s%s%s", before, tbc_error_message(cause), after);
    tbc_error_release(cause);
    return false;
}
