#include "compiler/front/clang.h"

#include <math.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/spawn.h"
#include "compiler/front/sources.h"
#include "compiler/support/report.h"

// SYCL's device mode is the one in which named address spaces both overload and convert to the default space.
static const char *const fixed_flags[] = {
    // clang-format off
    "clang-19", "-cc1", "-x", "c++", "-std=c++23", "-fsycl-is-device", "-triple", "nvptx64-nvidia-cuda",
    "-aux-triple", "x86_64-unknown-linux-gnu", // Without it, mangling __bf16 crashes.
    "-faddress-space-map-mangling=no",         // Without it, `const device` and `constant` overloads collide.
    "-undef", "-nostdsysteminc", "-nobuiltininc", "-fno-builtin", "-fno-rtti", "-fno-threadsafe-statics",
    "-mconstructor-aliases", "-fconvergent-functions", "-ffp-contract=off",
    "-ffloat16-excess-precision=none", "-fbfloat16-excess-precision=none",
    // Metal defines what these would let LLVM assume away.
    "-relaxed-aliasing", "-no-enable-noundef-analysis", "-fno-strict-return", "-fno-finite-loops",
    "-fno-strict-float-cast-overflow",
    "-O1", "-funroll-loops", "-disable-llvm-passes", "-disable-llvm-verifier", "-disable-free", "-disable-lifetime-markers",
    "-debug-info-kind=standalone", "-fdebug-compilation-dir=.",
    "-Wno-everything", "-Wreturn-type", "-Wshift-count-overflow", "-Wshift-count-negative", "-Wdivision-by-zero",
    "-ferror-limit", "0", "-ftemplate-backtrace-limit=0",
    "-fno-caret-diagnostics", "-fno-diagnostics-fixit-info", "-fno-diagnostics-show-option",
    // clang-format on
};

static tbc_clang_result run(const char *const *flags, const tbc_text *input)
{
    TBC_LIST(const char *) arguments = {0};
    for (size_t i = 0; i < TBC_COUNT(fixed_flags); i++)
        TBC_PUSH(arguments, fixed_flags[i]);
    do
        TBC_PUSH(arguments, *flags);
    while (*flags++);
    tbc_spawn clang = {arguments.items, input->data, input->size, .timeout = INFINITY, .tied = true};
    tbc_error *error = NULL;
    if (!tbc_spawn_run(&clang, &error))
        tbc_give_up(TBC_ERROR_COMPILER, "%s; compiling Metal needs it: sudo apt-get install clang-19",
                    tbc_error_message(error));
    return (tbc_clang_result){!clang.status, clang.output, clang.messages};
}

static tbc_clang_result compile_after(const char *option, const char *prelude, const tbc_text *text)
{
    return run((const char *[]){option, prelude, "-fno-diagnostics-use-presumed-location", "-emit-llvm-bc", "-o", "-",
                                "-", NULL},
               text);
}

// Only the very build of clang that wrote a precompiled header reads it.
static bool rejects_precompiled_header(const tbc_clang_result *result)
{
    const char *messages = tbc_text_string(&result->messages);
    return !result->succeeded && !tbc_starts_with(messages, TBC_CLANG_INPUT) &&
           (strstr(messages, "PCH") || strstr(messages, "AST file") || strstr(messages, "precompiled"));
}

tbc_clang_result tbc_clang_compile(const tbc_text *text)
{
    static bool rejected;
    const char *precompiled = tbc_format("%s/prelude.pch", tbc_data_folder());
    tbc_clang_result result = {0};
    rejected = rejected || access(precompiled, R_OK);
    if (!rejected) {
        result = compile_after("-include-pch", precompiled, text);
        rejected = rejects_precompiled_header(&result);
    }
    if (rejected) {
        const char *header = tbc_format("%s/prelude.h", tbc_data_folder());
        result = compile_after("-include", header, text);
    }
    const char *messages = tbc_text_string(&result.messages);
    if (!result.succeeded && !strstr(messages, " error: "))
        tbc_give_up(TBC_ERROR_COMPILER, "clang-19 failed on this source without naming an error%s%.2000s",
                    *messages ? ":\n" : "", messages);
    return result;
}

tbc_clang_result tbc_clang_precompile(const char *header, const char *precompiled)
{
    return run((const char *[]){"-fpch-instantiate-templates", "-fmodules-embed-all-files", "-fno-pch-timestamp",
                                "-emit-pch", "-o", precompiled, header, NULL},
               &(tbc_text){0});
}
