// Runs a fuzzer on the files named, without libFuzzer.
#include <stdio.h>

#include "base/file.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        tbc_text bytes = {0};
        if (!tbc_file_read(argv[i], SIZE_MAX, &bytes, NULL))
            return 1;
        puts(argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)tbc_text_string(&bytes), bytes.size);
        tbc_text_free(&bytes);
    }
    return argc < 2;
}
