// Tombac: Metal's objects and commands, for C and C++. These rules hold throughout.
//
// Ownership    What `create` or `open` returns, the caller releases. Any other pointer is borrowed from the object that
//              returned it. `retain` returns its argument; `retain` and `release` ignore NULL. Objects keep alive what
//              they need, so anything may be released at any time, even while work that uses it runs.
// Descriptors  Zero selects a field's default, and NULL all defaults. Nothing in one has to outlive the call. Later
//              releases append fields, so an inline wrapper passes the descriptor's size to a `_sized` function;
//              bindings for other languages call that one.
// Errors       See error.h. Calls that record commands return nothing: their first error sticks to the command buffer.
// Threads      Stated for each type. `retain` and `release` are always safe.
// Units        Lengths and offsets are in bytes, times in seconds, and sizes go width first.
#ifndef TOMBAC_TOMBAC_H
#define TOMBAC_TOMBAC_H

#include "archive.h"
#include "buffer.h"
#include "check.h"
#include "device.h"
#include "encoder.h"
#include "error.h"
#include "library.h"
#include "log.h"
#include "pipeline.h"
#include "pixel_format.h"
#include "queue.h"
#include "reflection.h"
#include "render.h"
#include "sampler.h"
#include "texture.h"
#include "timing.h"
#include "tune.h"

#endif
