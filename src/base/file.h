// Whole files.
#ifndef TBC_BASE_FILE_H
#define TBC_BASE_FILE_H

#include "base/text.h"

// Appends the file to `out`. One of more than `limit` bytes is a TBC_ERROR_LIMIT.
bool tbc_file_read(const char *path, size_t limit, tbc_text *out, tbc_error **err);

// The same, from an open file's position. `name` is for messages.
bool tbc_file_read_descriptor(int descriptor, const char *name, size_t limit, tbc_text *out, tbc_error **err);

// Writes every byte, or returns false with errno set.
bool tbc_file_write_descriptor(int descriptor, const void *bytes, size_t size);

// Readers see the old file or the whole new one, never a part. A device or pipe is written in place.
bool tbc_file_replace(const char *path, const void *bytes, size_t size, tbc_error **err);

// A nameless file in memory with these contents, positioned at its start and closed on exec; or -1.
int tbc_file_in_memory(const char *name, const void *bytes, size_t size, tbc_error **err);

#endif
