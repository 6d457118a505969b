// A growing string of text or bytes. Start from {0}. A failed allocation sticks, so check `failed` once at the end.
#ifndef TBC_BASE_TEXT_H
#define TBC_BASE_TEXT_H

#include "base/error.h"

typedef struct tbc_text {
    char *data; // NULL, or ends in a NUL that `size` does not count.
    size_t size, capacity;
    bool failed;
} tbc_text;

// Makes room for `extra` more bytes and returns where they go, or NULL. `size` stays as it is.
char *tbc_text_reserve(tbc_text *text, size_t extra);
void tbc_text_append(tbc_text *text, const void *bytes, size_t size);
void tbc_text_add(tbc_text *text, const char *string);
void tbc_text_append_latin1(tbc_text *text, const void *bytes, size_t size); // As UTF-8.
void tbc_text_format(tbc_text *text, const char *format, ...) TBC_PRINTF(2);
void tbc_text_format_va(tbc_text *text, const char *format, va_list arguments);
const char *tbc_text_string(const tbc_text *text); // Never NULL.
void tbc_text_free(tbc_text *text);

// The length of the LF, CR or CR LF at `at`; 0 if there is none before `end`.
static inline size_t tbc_line_ending(const char *at, const char *end)
{
    if (at == end || (*at != '\n' && *at != '\r'))
        return 0;
    return *at == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
}

#endif
