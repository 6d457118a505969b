// Running clang.
#ifndef TBC_FRONT_CLANG_H
#define TBC_FRONT_CLANG_H

#include "base/text.h"

#define TBC_CLANG_INPUT "<stdin>" // What its messages call the text.

typedef struct tbc_clang_result {
    bool succeeded;
    tbc_text output, messages;
} tbc_clang_result;

// From C++ to bitcode, with the standard library. A clang that is missing or crashes ends the request.
tbc_clang_result tbc_clang_compile(const tbc_text *text);

tbc_clang_result tbc_clang_precompile(const char *header, const char *precompiled);

#endif
