// What kernels print with os_log.
#ifndef TOMBAC_LOG_H
#define TOMBAC_LOG_H

#include "queue.h"

typedef enum tbc_log_level {
    TBC_LOG_DEBUG = 0,
    TBC_LOG_INFO = 1,
    TBC_LOG_DEFAULT = 2,
    TBC_LOG_ERROR = 3,
    TBC_LOG_FAULT = 4,
} tbc_log_level;

// The strings last only for the call. `subsystem` and `category` are empty for os_log_default.
typedef void tbc_log_handler(tbc_log_level level, const char *subsystem, const char *category, const char *message,
                             void *user);

// Before commit. The handler gets each message on one of the queue's threads, before the completed handlers run.
// Without one, messages go to stderr. A command buffer holds 1 MiB of messages; a last one says when more were dropped.
TBC_API void tbc_command_buffer_set_log_handler(tbc_command_buffer *commands, tbc_log_handler *handler, void *user);

#endif
