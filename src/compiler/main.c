// tombac-cc serves one request of format/protocol.h.
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"
#include "compiler/front/front.h"
#include "compiler/operations/operations.h"
#include "compiler/support/report.h"
#include "format/protocol.h"

enum { CPU_SECONDS = 600 };
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static const rlim_t address_space_bytes = RLIM_INFINITY; // Their shadow memory takes terabytes of it.
#else
static const rlim_t address_space_bytes = 16ULL << 30;
#endif
static const rlim_t stack_bytes = 64 << 20;
static const size_t request_bytes = 1ULL << 30;

static tbc_text out_of_time; // A signal handler cannot build a reply.

static void on_out_of_time(int signal_number)
{
    (void)signal_number;
    _exit(write(STDOUT_FILENO, out_of_time.data, out_of_time.size) == (ssize_t)out_of_time.size ? 0 : 1);
}

static void set_limit(int resource, rlim_t value, bool may_raise)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur =
        may_raise ? TBC_MAX(limit.rlim_cur, TBC_MIN(value, limit.rlim_max)) : TBC_MIN(limit.rlim_cur, value);
    setrlimit(resource, &limit);
}

// clang inherits these.
static void set_limits(void)
{
    const char *message = tbc_format("the compiler stopped after its limit of %d seconds; look for a very large "
                                     "unrolled loop or template expansion",
                                     CPU_SECONDS);
    tbc_bundle reply = {
        .json = json_pack("{s[] s{si ss}}", "diagnostics", "error", "code", TBC_ERROR_COMPILER, "message", message)};
    if (tbc_bundle_encode(&reply, &out_of_time, NULL))
        sigaction(SIGXCPU, &(struct sigaction){.sa_handler = on_out_of_time}, NULL);
    tbc_bundle_free(&reply);
    set_limit(RLIMIT_CPU, CPU_SECONDS, false);
    set_limit(RLIMIT_CORE, 0, false);
    set_limit(RLIMIT_STACK, stack_bytes, true);
    set_limit(RLIMIT_AS, address_space_bytes, false);
}

static void on_fatal_error(const char *reason)
{
    tbc_give_up(TBC_ERROR_COMPILER, "internal error in LLVM: %.2000s", reason);
}

// LLVM's warnings and remarks are about passes, and mean nothing to the author of a kernel.
static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    (void)context;
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        on_fatal_error(LLVMGetDiagInfoDescription(diagnostic));
}

static void read_request(tbc_bundle *request)
{
    tbc_text bytes = {0};
    tbc_error *error = NULL;
    if (!tbc_file_read_descriptor(STDIN_FILENO, "the request", request_bytes, &bytes, &error) ||
        !tbc_bundle_decode(request, bytes.data, bytes.size, "the request to the compiler", &error))
        tbc_give_up(TBC_ERROR_COMPILER, "%s", tbc_error_message(error));
    tbc_text_free(&bytes);
    json_int_t version = json_integer_value(json_object_get(request->json, "version"));
    if (version != TBC_PROTOCOL_VERSION)
        tbc_give_up(TBC_ERROR_COMPILER,
                    "tombac-cc speaks protocol %d, but the library speaks %lld; install both from "
                    "one release",
                    TBC_PROTOCOL_VERSION, version);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*serve)(const tbc_bundle *request);
    } operations[] = {
        {"library", tbc_front_make_library}, {"reflect", tbc_operate_reflect}, {"function", tbc_operate_function},
        {"join", tbc_operate_join},          {"kernel", tbc_operate_kernel},
    };
    if (argc > 1)
        return tbc_front_tool(argc, argv);
    prctl(PR_SET_PDEATHSIG, SIGKILL); // Nobody else could use the reply.
    set_limits();
    LLVMInstallFatalErrorHandler(on_fatal_error);
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);
    static tbc_bundle request;
    read_request(&request);
    const char *name = json_string_value(json_object_get(request.json, "operation"));
    for (size_t i = 0; name && i < TBC_COUNT(operations); i++) {
        if (strcmp(name, operations[i].name) == 0) {
            operations[i].serve(&request);
            tbc_send_reply();
        }
    }
    tbc_give_up(TBC_ERROR_COMPILER, "tombac-cc has no operation '%s'", name ? name : "");
}
