#include "base/names.h"

#include <ctype.h>
#include <string.h>

#include "base/numbers.h"

enum { MAX_LISTED = 20, MAX_COMPARED = 127 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, substitutions and swaps of neighbours, ignoring case.
static size_t edit_distance(const char *a, const char *b)
{
    size_t height = strnlen(a, MAX_COMPARED), width = strnlen(b, MAX_COMPARED);
    size_t rows[3][MAX_COMPARED + 1];
    for (size_t j = 0; j <= width; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= height; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= width; j++) {
            size_t substituted = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            row[j] = TBC_MIN(substituted, TBC_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = TBC_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[height % 3][width];
}

void tbc_names_offer(tbc_names *names, const char *name)
{
    if (names->count++ < MAX_LISTED)
        tbc_text_format(&names->listed, "%s%s", names->count > 1 ? ", " : "", name);
    if (!names->wanted)
        return;
    size_t length = strlen(names->wanted), distance = edit_distance(names->wanted, name);
    bool plausible = (distance <= (length + 2) / 3 && distance < length) || (length > 2 && strstr(name, names->wanted));
    if (plausible && (!names->nearest.size || distance < names->distance)) {
        tbc_text_free(&names->nearest);
        tbc_text_add(&names->nearest, name);
        names->distance = distance;
    }
}

void tbc_names_free(tbc_names *names)
{
    tbc_text_free(&names->listed);
    tbc_text_free(&names->nearest);
}

bool tbc_fail_names(tbc_error **err, tbc_error_code code, tbc_names *names, const char *format, ...)
{
    tbc_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&message, format, arguments);
    va_end(arguments);
    if (names->nearest.size)
        tbc_text_format(&message, "; did you mean '%s'?", names->nearest.data);
    else
        tbc_text_add(&message, ".");
    tbc_text_format(&message, " There %s", names->count == 0 ? "are none" : names->count == 1 ? "is only " : "are: ");
    tbc_text_add(&message, tbc_text_string(&names->listed));
    if (names->count > MAX_LISTED)
        tbc_text_format(&message, " and %zu more", names->count - MAX_LISTED);
    if (message.failed)
        tbc_fail_memory(err);
    tbc_fail(err, code, "%s", tbc_text_string(&message));
    tbc_text_free(&message);
    tbc_names_free(names);
    return false;
}
