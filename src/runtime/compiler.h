// Asking tombac-cc, through the disk cache. The requests are in format/protocol.h.
#ifndef TBC_RUNTIME_COMPILER_H
#define TBC_RUNTIME_COMPILER_H

#include "base/hash.h"
#include "format/protocol.h"

// A part of a request, hashed once however often it is sent.
typedef struct tbc_input {
    const tbc_part *part;
    tbc_hash hash;
} tbc_input;

tbc_input tbc_input_from(const tbc_part *part);

// Fills the empty bundle `reply`, and checks that it has the part `expected` unless that is NULL. Takes over `fields`,
// which is NULL if making it ran out of memory. `subject` names the work in messages and traces.
typedef struct tbc_request {
    const char *operation, *subject;
    json_t *fields;
    tbc_input input; // Optional.
    const char *expected;
} tbc_request;

bool tbc_compiler_ask(tbc_request request, tbc_bundle *reply, tbc_error **err);

#endif
