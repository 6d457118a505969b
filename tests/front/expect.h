// A kernel of many small checks. It reports how many ran and the line of the first that failed.
#pragma once

#include <metal_stdlib>
using namespace metal;

struct Report {
    int checks, failed_line;
};

#define EXPECT(...)                                                                                                    \
    do {                                                                                                               \
        report.checks++;                                                                                               \
        if (!all(__VA_ARGS__) && !report.failed_line)                                                                  \
            report.failed_line = __LINE__;                                                                             \
    } while (0)

// `one` is 1, which the compiler cannot know. `memory` is 1024 zero bytes.
#define CHECKS kernel void checks(device Report &report, constant int &one, device char *memory)
