#include "base/error.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/diagnostic.h"
#include "base/text.h"

struct tbc_error {
    atomic_uint references;
    tbc_error_code code;
    const char *message;
    tbc_diagnostic *diagnostics;
    size_t diagnostic_count;
    tbc_arena arena;
};

static tbc_error out_of_memory = {.code = TBC_ERROR_OUT_OF_MEMORY, .message = "out of memory"};

bool tbc_fail_with(tbc_error **err, tbc_error *error)
{
    if (err && !*err)
        *err = error;
    else
        tbc_error_release(error);
    return false;
}

bool tbc_fail_memory(tbc_error **err)
{
    return tbc_fail_with(err, &out_of_memory);
}

// Takes over `message`.
static bool fail(tbc_error **err, tbc_error_code code, tbc_text *message, const tbc_diagnostic *diagnostics,
                 size_t count)
{
    tbc_error *error = message->failed ? NULL : calloc(1, sizeof *error);
    if (error) {
        atomic_init(&error->references, 1);
        error->code = code;
        error->message = tbc_arena_string(&error->arena, tbc_text_string(message));
        error->diagnostics = tbc_diagnostics_copy(&error->arena, diagnostics, count);
        error->diagnostic_count = count;
    }
    tbc_text_free(message);
    if (error && !error->arena.failed)
        return tbc_fail_with(err, error);
    tbc_error_release(error);
    return tbc_fail_memory(err);
}

bool tbc_fail_va(tbc_error **err, tbc_error_code code, const char *format, va_list arguments)
{
    if (!err || *err)
        return false;
    tbc_text message = {0};
    tbc_text_format_va(&message, format, arguments);
    return fail(err, code, &message, NULL, 0);
}

bool tbc_fail(tbc_error **err, tbc_error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tbc_fail_va(err, code, format, arguments);
    va_end(arguments);
    return false;
}

bool tbc_fail_diagnostics(tbc_error **err, const tbc_diagnostic *diagnostics, size_t count)
{
    tbc_text message = {0};
    tbc_diagnostics_render(&message, diagnostics, count);
    return fail(err, TBC_ERROR_COMPILE, &message, diagnostics, count);
}

tbc_error *tbc_error_retain(tbc_error *error)
{
    if (error && error != &out_of_memory)
        atomic_fetch_add(&error->references, 1);
    return error;
}

void tbc_error_release(tbc_error *error)
{
    if (!error || error == &out_of_memory || atomic_fetch_sub(&error->references, 1) != 1)
        return;
    tbc_arena_free(&error->arena);
    free(error);
}

tbc_error_code tbc_error_get_code(const tbc_error *error)
{
    return error ? error->code : TBC_ERROR_NONE;
}

const char *tbc_error_message(const tbc_error *error)
{
    return error ? error->message : "";
}

size_t tbc_error_diagnostic_count(const tbc_error *error)
{
    return error ? error->diagnostic_count : 0;
}

const tbc_diagnostic *tbc_error_diagnostic(const tbc_error *error, size_t index)
{
    return index < tbc_error_diagnostic_count(error) ? &error->diagnostics[index] : NULL;
}
