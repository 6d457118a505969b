// The whole standard library. The build adapts and precompiles it, and it precedes every user's file.
#include "core.h"
#include "library.h"
