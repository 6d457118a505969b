// The part of a message that helps with a misspelt name. Start from {.wanted = name} and offer each name that exists.
#ifndef TBC_BASE_NAMES_H
#define TBC_BASE_NAMES_H

#include "base/text.h"

typedef struct tbc_names {
    const char *wanted; // May be NULL, for just the list.
    tbc_text listed, nearest;
    size_t count, distance;
} tbc_names;

void tbc_names_offer(tbc_names *names, const char *name);
void tbc_names_free(tbc_names *names);

// Fails with the message and then "; did you mean 'b'? There are: a, b, c". Frees `names`.
bool tbc_fail_names(tbc_error **err, tbc_error_code code, tbc_names *names, const char *format, ...) TBC_PRINTF(4);

#endif
