#include "runtime/compiler.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/spawn.h"
#include "runtime/cache.h"
#include "runtime/settings.h"
#include "runtime/trace.h"

enum { DEFAULT_TIMEOUT = 300, LARGEST_SOURCE = 1 << 28, QUOTED_BYTES = 2000, FOLDERS_UP = 3 };

static char library_folder[PATH_MAX];

// Before the program can change its working directory, since the loader may know us by a relative path.
__attribute__((constructor)) static void find_library_folder(void)
{
    Dl_info self;
    if (dladdr(library_folder, &self) && realpath(self.dli_fname, library_folder))
        *strrchr(library_folder, '/') = '\0';
}

// Beside the library in a build tree, and in a folder of its own once installed.
static void find_compiler(tbc_text *path)
{
    if (tbc_setting("TOMBAC_COMPILER")) {
        tbc_text_add(path, tbc_setting("TOMBAC_COMPILER"));
        return;
    }
    tbc_text_format(path, "%s/tombac/tombac-cc", library_folder);
    if (access(tbc_text_string(path), F_OK) != 0) {
        tbc_text_free(path);
        tbc_text_format(path, "%s/tombac-cc", library_folder);
    }
}

static bool add_stamp(tbc_text *identity, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    tbc_text_format(identity, " %ld.%ld %ld", status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size);
    return true;
}

// Changes whenever the compiler or its standard library is rebuilt. That lies in a share/ beside or above it.
static void describe_compiler(const char *compiler, tbc_text *identity)
{
    tbc_text_add(identity, TBC_VERSION);
    add_stamp(identity, compiler);
    const char *slash = strrchr(compiler, '/');
    bool found = false;
    for (int up = 0; !found && up <= FOLDERS_UP; up++) {
        tbc_text path = {0};
        tbc_text_format(&path, "%.*s%.*sshare/tombac/version", slash ? (int)(slash + 1 - compiler) : 0, compiler,
                        3 * up, "../../../");
        found = add_stamp(identity, tbc_text_string(&path));
        tbc_text_free(&path);
    }
}

tbc_input tbc_input_from(const tbc_part *part)
{
    return (tbc_input){part, tbc_hash_bytes(part->bytes, part->size)};
}

static bool make_key(const tbc_request *request, const char *compiler, tbc_hash *key)
{
    tbc_text identity = {0};
    describe_compiler(compiler, &identity);
    char *fields = json_dumps(request->fields, JSON_COMPACT | JSON_SORT_KEYS);
    bool ok = fields && !identity.failed;
    if (ok)
        *key = tbc_cache_key(identity.data, fields, request->input.hash.hex, NULL);
    free(fields);
    tbc_text_free(&identity);
    return ok;
}

static bool is_unchanged(const json_t *dependency, tbc_arena *arena)
{
    const char *path = tbc_json_to_bytes(json_object_get(dependency, "path"), arena);
    const char *hash = json_string_value(json_object_get(dependency, "hash"));
    struct stat status;
    bool exists = path && stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    if (!hash || !exists)
        return path && !hash && !exists;
    tbc_text bytes = {0}; // Reading a pipe would take its text from the compiler.
    bool same = S_ISREG(status.st_mode) && tbc_file_read(path, LARGEST_SOURCE, &bytes, NULL) &&
                strcmp(tbc_hash_bytes(bytes.data, bytes.size).hex, hash) == 0;
    tbc_text_free(&bytes);
    return same;
}

static bool is_complete(const tbc_request *request, const tbc_bundle *reply)
{
    return !request->expected || tbc_bundle_find(reply, request->expected);
}

static bool load_cached(const tbc_request *request, const tbc_hash *key, tbc_bundle *reply)
{
    bool fresh = tbc_cache_load(key, reply) && is_complete(request, reply);
    const json_t *dependencies = json_object_get(reply->json, "dependencies");
    for (size_t i = 0; fresh && i < json_array_size(dependencies); i++)
        fresh = is_unchanged(json_array_get(dependencies, i), &reply->arena);
    if (!fresh)
        tbc_bundle_free(reply);
    return fresh;
}

static bool fail_without_reply(const tbc_request *request, const tbc_spawn *spawn, tbc_error **err)
{
    if (spawn->timed_out)
        return tbc_fail(err, TBC_ERROR_COMPILER,
                        "the compiler was stopped after %g s on '%s'; TOMBAC_COMPILE_TIMEOUT raises the limit",
                        spawn->timeout, request->subject);
    if (strstr(tbc_text_string(&spawn->messages), "error while loading shared libraries: libLLVM"))
        return tbc_fail(err, TBC_ERROR_COMPILER,
                        "compiling '%s' needs clang-19 and its LLVM; install them with: sudo apt-get install clang-19",
                        request->subject);
    bool crashed = WIFSIGNALED(spawn->status);
    size_t quoted = TBC_MIN(spawn->messages.size, QUOTED_BYTES);
    while (quoted && spawn->messages.data[quoted - 1] == '\n')
        quoted--;
    return tbc_fail(err, TBC_ERROR_COMPILER, "the compiler %s %d on '%s'%s%.*s",
                    crashed ? "crashed with signal" : "gave no reply and exit status",
                    crashed ? WTERMSIG(spawn->status) : WEXITSTATUS(spawn->status), request->subject,
                    quoted ? ":\n" : "", (int)quoted, tbc_text_string(&spawn->messages));
}

static bool check_reply(const tbc_request *request, tbc_bundle *reply, tbc_error **err)
{
    const json_t *error = json_object_get(reply->json, "error"), *list = json_object_get(reply->json, "diagnostics");
    if (!error)
        return is_complete(request, reply) ||
               tbc_fail(err, TBC_ERROR_COMPILER, "the compiler's reply for '%s' has no %s", request->subject,
                        request->expected);
    tbc_error_code code = (tbc_error_code)json_integer_value(json_object_get(error, "code"));
    const tbc_diagnostic *diagnostics = tbc_diagnostics_from_json(list, &reply->arena);
    if (code == TBC_ERROR_COMPILE && diagnostics && json_array_size(list))
        return tbc_fail_diagnostics(err, diagnostics, json_array_size(list));
    const char *message = tbc_json_to_bytes(json_object_get(error, "message"), &reply->arena);
    return tbc_fail(err, code ? code : TBC_ERROR_COMPILER, "%s", message ? message : "the compiler failed");
}

static bool encode(const tbc_request *request, tbc_text *out, tbc_error **err)
{
    tbc_part part = request->input.part ? *request->input.part : (tbc_part){0};
    part.next = NULL;
    return tbc_bundle_encode(&(tbc_bundle){.json = request->fields, .parts = part.name ? &part : NULL}, out, err);
}

static bool run(const tbc_request *request, const char *compiler, tbc_bundle *reply, tbc_error **err)
{
    if (access(compiler, X_OK) != 0)
        return tbc_fail(err, TBC_ERROR_COMPILER,
                        "cannot compile '%s': the compiler '%s' is missing; reinstall Tombac, or set TOMBAC_COMPILER",
                        request->subject, compiler);
    tbc_text bytes = {0};
    bool ok = encode(request, &bytes, err);
    tbc_spawn spawn = {.arguments = (const char *[]){compiler, NULL},
                       .input = bytes.data,
                       .input_size = bytes.size,
                       .timeout = tbc_setting_number("TOMBAC_COMPILE_TIMEOUT", DEFAULT_TIMEOUT)};
    ok = ok && tbc_spawn_run(&spawn, err) &&
         (tbc_bundle_decode(reply, spawn.output.data, spawn.output.size, "the reply", NULL) ||
          fail_without_reply(request, &spawn, err));
    if (ok) // Empty unless someone is debugging the compiler.
        tbc_file_write_descriptor(STDERR_FILENO, spawn.messages.data, spawn.messages.size);
    tbc_text_free(&bytes);
    tbc_text_free(&spawn.output);
    tbc_text_free(&spawn.messages);
    return ok && check_reply(request, reply, err);
}

bool tbc_compiler_ask(tbc_request request, tbc_bundle *reply, tbc_error **err)
{
    double start = tbc_trace_clock();
    tbc_text compiler = {0};
    find_compiler(&compiler);
    tbc_hash key;
    bool ok =
        (!compiler.failed && json_object_set_new(request.fields, "version", json_integer(TBC_PROTOCOL_VERSION)) == 0 &&
         json_object_set_new(request.fields, "operation", json_string(request.operation)) == 0 &&
         make_key(&request, compiler.data, &key)) ||
        tbc_fail_memory(err);
    bool cached = ok && load_cached(&request, &key, reply);
    if (ok && !cached) {
        ok = run(&request, compiler.data, reply, err);
        if (ok)
            tbc_cache_store(&key, reply);
        else
            tbc_bundle_free(reply);
    }
    tbc_trace_host(start, "%s %s %s", cached ? "load" : "compile", request.operation, request.subject);
    tbc_text_free(&compiler);
    json_decref(request.fields);
    return ok;
}
