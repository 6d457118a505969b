// Each fuzzer is one function. libFuzzer drives it in `./dev fuzz`, and replay.c in `./dev test`.
#ifndef TBC_TESTS_FUZZ_H
#define TBC_TESTS_FUZZ_H

#include "tombac/bind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// bound.c: empty bindings on the CPU for one of the kernels of tests/cli/kernels.metal, chosen by any number.
tbc_bindings *fuzz_bindings_create(size_t choice);
void fuzz_bindings_finish(tbc_bindings *bindings); // Uploads, reads back and releases them.

#endif
