#include "runtime/log.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum { MAX_FIELD_WIDTH = 999 };

typedef struct words {
    const uint64_t *next, *end;
} words;

typedef struct argument {
    uint64_t type; // A TBC_LOG_ARGUMENT.
    const uint64_t *lanes;
} argument;

// One conversion of a format, as in %-8.3v4hlf.
typedef struct conversion {
    char flags[8];
    int width, precision;
    unsigned bytes; // What `h` or `hh` narrows an integer to; otherwise 8.
    char letter;
} conversion;

static bool take_argument(words *from, argument *taken)
{
    if (from->next == from->end || TBC_LOG_LANES(*from->next) >= (size_t)(from->end - from->next))
        return false;
    *taken = (argument){*from->next, from->next + 1};
    from->next += 1 + TBC_LOG_LANES(taken->type);
    return true;
}

static int parse_number(const char **at, words *arguments)
{
    int64_t number = 0;
    argument given;
    if (**at == '*') {
        ++*at;
        if (take_argument(arguments, &given) && TBC_LOG_LANES(given.type))
            number = (int64_t)given.lanes[0];
    } else {
        for (; **at >= '0' && **at <= '9'; ++*at)
            number = number > MAX_FIELD_WIDTH ? number : 10 * number + (**at - '0');
    }
    return number > MAX_FIELD_WIDTH ? MAX_FIELD_WIDTH : number < -MAX_FIELD_WIDTH ? -MAX_FIELD_WIDTH : (int)number;
}

// `at` starts after the %. The argument itself says how many lanes it has, and how long they are.
static conversion parse_conversion(const char **at, words *arguments)
{
    conversion found = {.precision = -1, .bytes = 8};
    for (size_t count = 0; **at && strchr("-+ #0", **at); ++*at)
        if (!strchr(found.flags, **at))
            found.flags[count++] = **at;
    found.width = parse_number(at, arguments);
    if (**at == '.') {
        ++*at;
        found.precision = parse_number(at, arguments);
    }
    if (**at == 'v')
        *at += 1 + strspn(*at + 1, "0123456789");
    if ((*at)[0] == 'h' && (*at)[1] != 'l')
        found.bytes = (*at)[1] == 'h' ? 1 : 2;
    *at += strspn(*at, "hljztL");
    found.letter = **at;
    *at += **at != '\0';
    return found;
}

// A lane of the wrong kind for its conversion is printed as what it is.
static void print_lane(tbc_text *text, conversion how, uint64_t type, uint64_t lane)
{
    const bool wants_float = strchr("aAeEfFgG", how.letter);
    char format[24];
    if (TBC_LOG_IS_FLOAT(type) || wants_float) {
        const uint32_t bits = (uint32_t)lane;
        float value;
        memcpy(&value, &bits, sizeof value);
        snprintf(format, sizeof format, "%%%s*.*%c", how.flags, wants_float ? how.letter : 'g');
        tbc_text_format(text, format, how.width, how.precision, TBC_LOG_IS_FLOAT(type) ? value : (double)(int64_t)lane);
    } else if (how.letter == 'c') {
        tbc_text_format(text, strchr(how.flags, '-') ? "%-*c" : "%*c", how.width, (unsigned char)lane);
    } else {
        const unsigned bytes = TBC_LOG_BYTES(type) < how.bytes ? TBC_LOG_BYTES(type) : how.bytes;
        const unsigned spare = (64 - 8 * bytes) % 64;
        const bool is_signed = strchr("di", how.letter), is_pointer = how.letter == 'p';
        lane = is_signed ? (uint64_t)((int64_t)(lane << spare) >> spare) : lane << spare >> spare;
        snprintf(format, sizeof format, "%%%s%s*.*ll%c", is_pointer ? "#" : "", how.flags,
                 is_pointer ? 'x' : how.letter);
        tbc_text_format(text, format, how.width, how.precision, (unsigned long long)lane);
    }
}

// A conversion that is unknown, or has no argument, stays as it was written.
static void expand(tbc_text *text, const char *format, words arguments)
{
    for (const char *percent; (percent = strchr(format, '%'));) {
        tbc_text_append(text, format, (size_t)(percent - format));
        format = percent + 1;
        const conversion how = parse_conversion(&format, &arguments);
        argument given;
        if (how.letter == '%') {
            tbc_text_add(text, "%");
        } else if (how.letter && take_argument(&arguments, &given) && strchr("diouxXcpaAeEfFgG", how.letter)) {
            for (size_t i = 0; i < TBC_LOG_LANES(given.type); i++) {
                tbc_text_add(text, i ? "," : "");
                print_lane(text, how, given.type, given.lanes[i]);
            }
        } else {
            tbc_text_append(text, percent, (size_t)(format - percent));
        }
    }
    tbc_text_add(text, format);
}

static void print_message(tbc_log_level level, const char *subsystem, const char *category, const char *message,
                          void *user)
{
    (void)user;
    const char *severity = level == TBC_LOG_ERROR ? "error: " : level == TBC_LOG_FAULT ? "fault: " : "";
    const char *ending = *message && message[strlen(message) - 1] == '\n' ? "" : "\n";
    if (*subsystem || *category)
        fprintf(stderr, "[%s:%s] %s%s%s", subsystem, category, severity, message, ending);
    else
        fprintf(stderr, "%s%s%s", severity, message, ending);
}

static void deliver_message(words message, tbc_log_handler *handler, void *user)
{
    const uint64_t level = message.next[1], count = message.next[2];
    message.next += TBC_LOG_HEADER_WORDS;
    words arguments = message;
    argument skipped;
    for (uint64_t i = 0; i < count; i++)
        if (!take_argument(&message, &skipped))
            return;
    arguments.end = message.next;

    const char *strings[3], *at = (const char *)message.next, *end = (const char *)message.end;
    for (size_t i = 0; i < 3; i++) {
        strings[i] = at;
        at = memchr(at, 0, (size_t)(end - at));
        if (!at++)
            return;
    }
    tbc_text text = {0};
    expand(&text, strings[2], arguments);
    handler(level > TBC_LOG_FAULT ? TBC_LOG_DEFAULT : (tbc_log_level)level, strings[0], strings[1],
            text.failed ? strings[2] : tbc_text_string(&text), user);
    tbc_text_free(&text);
}

void tbc_log_deliver(const tbc_log_buffer *buffer, tbc_log_handler *handler, void *user)
{
    if (!handler)
        handler = print_message;
    const uint64_t *at = buffer->words, *end = at + TBC_LOG_WORDS;
    for (; at < end && *at > TBC_LOG_HEADER_WORDS && *at <= (uint64_t)(end - at); at += *at)
        deliver_message((words){at, at + *at}, handler, user);
    if (buffer->used > TBC_LOG_WORDS)
        handler(TBC_LOG_ERROR, "tombac", "log",
                "the command buffer's log is full, and later messages were dropped; log from fewer threads", user);
}
