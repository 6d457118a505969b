#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *tbc_text_reserve(tbc_text *text, size_t extra)
{
    text->failed |= extra > SIZE_MAX / 4 - text->size;
    if (text->failed)
        return NULL;
    if (text->size + extra >= text->capacity) {
        size_t capacity = 2 * text->size + extra + 64;
        char *data = realloc(text->data, capacity);
        if (!data) {
            text->failed = true;
            return NULL;
        }
        data[text->size] = '\0';
        text->data = data;
        text->capacity = capacity;
    }
    return text->data + text->size;
}

void tbc_text_append(tbc_text *text, const void *bytes, size_t size)
{
    char *end = tbc_text_reserve(text, size);
    if (!end || !size)
        return;
    memcpy(end, bytes, size);
    end[size] = '\0';
    text->size += size;
}

void tbc_text_add(tbc_text *text, const char *string)
{
    tbc_text_append(text, string, strlen(string));
}

void tbc_text_append_latin1(tbc_text *text, const void *bytes, size_t size)
{
    for (const unsigned char *at = bytes; size--; at++) {
        if (*at < 0x80)
            tbc_text_append(text, at, 1);
        else
            tbc_text_append(text, (unsigned char[]){0xC0 | *at >> 6, 0x80 | (*at & 0x3F)}, 2);
    }
}

void tbc_text_format_va(tbc_text *text, const char *format, va_list arguments)
{
    char *formatted = NULL;
    int size = vasprintf(&formatted, format, arguments);
    if (size < 0) {
        text->failed = true;
        return;
    }
    tbc_text_append(text, formatted, (size_t)size);
    free(formatted);
}

void tbc_text_format(tbc_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(text, format, arguments);
    va_end(arguments);
}

const char *tbc_text_string(const tbc_text *text)
{
    return text->data ? text->data : "";
}

void tbc_text_free(tbc_text *text)
{
    free(text->data);
    *text = (tbc_text){0};
}
