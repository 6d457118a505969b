// Turns what os_log stored into text.
#ifndef TBC_RUNTIME_LOG_H
#define TBC_RUNTIME_LOG_H

#include "format/log_abi.h"
#include "tombac/log.h"

// Hands each message to `handler`, or prints it to stderr if that is NULL. No kernel may still be using the buffer,
// which may hold anything.
void tbc_log_deliver(const tbc_log_buffer *buffer, tbc_log_handler *handler, void *user);

#endif
