// Metal source, taken as far as the C++ that clang would get. The compiler serves one request and never frees, so this
// stands in for its reply and its arenas. Each allocation is then its own, and the sanitizer sees overruns.
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/front/unit.h"
#include "compiler/support/report.h"
#include "fuzz.h"

typedef struct allocation {
    struct allocation *next;
    _Alignas(max_align_t) char bytes[];
} allocation;

static allocation *allocations;
static jmp_buf finished;

static void *allocate(size_t size)
{
    allocation *made = calloc(1, sizeof *made + size);
    if (!made)
        longjmp(finished, 1);
    made->next = allocations;
    allocations = made;
    return made->bytes;
}

static void keep(void *memory)
{
    (void)memory;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
void *tbc_arena_array(tbc_arena *arena, size_t count, size_t size)
{
    return size && count > SIZE_MAX / 2 / size ? NULL : allocate(count * size);
}

void *tbc_arena_copy(tbc_arena *arena, const void *bytes, size_t size)
{
    return memcpy(allocate(size + 1), bytes ? bytes : "", size);
}

char *tbc_arena_string(tbc_arena *arena, const char *string)
{
    return tbc_arena_copy(arena, string, string ? strlen(string) : 0);
}

void tbc_arena_free(tbc_arena *arena)
{
}

void tbc_report_source(const char *file, const char *text, size_t size)
{
}

const char *tbc_line_of(const char *text, size_t size, uint32_t line)
{
    return tbc_arena_copy(NULL, text, size);
}

void tbc_report(tbc_diagnostic diagnostic)
{
}

void tbc_send_reply(void)
{
    longjmp(finished, 1);
}

void tbc_give_up(tbc_error_code code, const char *format, ...)
{
    longjmp(finished, 1);
}

static void adapt(const uint8_t *data, size_t size)
{
    tbc_bundle request = {.json = json_pack("{s[{ss ss}]}", "sources", "name", "fuzz.metal", "part", "text")};
    tbc_bundle_add(&request, "text", data, size);
    tbc_sources *sources = tbc_sources_open(&request);
    sources->from_snapshot = true; // No #include reaches the disk, but for the standard library.
    sources->stdlib_folder = FUZZ_FOLDER "/../../stdlib/include";
    tbc_unit *unit = tbc_unit_read(sources, sources->roots.items[0]);
    tbc_math_regions(unit);
    tbc_select_all_but_instantiations(unit);
    tbc_emitted emitted = tbc_emit(unit, (tbc_span){0});
    tbc_text_free(&emitted.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_set_alloc_funcs(allocate, keep);
    if (!setjmp(finished))
        adapt(data, size);
    tbc_forget_words();
    while (allocations) {
        allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
    return 0;
}
