#include "compiler/operations/built_function.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/lower/lower.h"
#include "compiler/support/debug_info.h"
#include "compiler/support/module.h"
#include "compiler/support/report.h"
#include "format/reflection.h"

static const char source_prefix[] = "source:";

const tbc_part *tbc_required_part(const tbc_bundle *bundle, const char *name)
{
    const tbc_part *part = tbc_bundle_find(bundle, name);
    if (!part)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler lacks its part '%s'", name);
    return part;
}

static void save_module(tbc_bundle *function, const char *part, LLVMModuleRef module)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    tbc_bundle_add(function, part, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
}

LLVMModuleRef tbc_load_module(const tbc_bundle *function, const char *part)
{
    const tbc_part *bitcode = tbc_required_part(function, part);
    return tbc_read_module(bitcode->bytes, bitcode->size, false);
}

typedef struct excerpt {
    const char *file, *text;
    size_t size;
    bool *wanted; // By line. A file has no more lines than bytes.
} excerpt;

typedef TBC_LIST(excerpt *) excerpts;

static excerpt *excerpt_of(excerpts *all, const char *file)
{
    TBC_EACH (known, *all)
        if (strcmp((*known)->file, file) == 0)
            return *known;
    excerpt *added = TBC_NEW(excerpt, 1);
    added->file = file;
    added->text = tbc_reported_source(file, &added->size);
    added->wanted = TBC_NEW(bool, added->size + 2);
    TBC_PUSH(*all, added);
    return added;
}

static void save_excerpt(tbc_bundle *function, const excerpt *from)
{
    char *kept = TBC_NEW(char, from->size);
    size_t length = 0, line = 1;
    for (const char *at = from->text, *end = at + from->size; at < end; at++) {
        bool ends_line = tbc_line_ending(at, end) == 1;
        if (ends_line || from->wanted[line])
            kept[length++] = (char)(ends_line ? '\n' : *at);
        line += ends_line;
    }
    tbc_bundle_add(function, tbc_format("%s%s", source_prefix, from->file), kept, length);
}

static void want_line(excerpt *in, unsigned line)
{
    if (line <= in->size)
        in->wanted[line] = true;
}

// The lines that have code, and those that name a function, where a fault in its bindings is shown.
static void save_sources(tbc_bundle *function, LLVMModuleRef module)
{
    excerpts all = {0};
    TBC_EACH_FUNCTION (each, module) {
        LLVMMetadataRef scope = LLVMGetSubprogram(each);
        if (scope)
            want_line(excerpt_of(&all, tbc_di_file(scope)), LLVMDISubprogramGetLine(scope));
    }
    tbc_map by_scope = {0};
    tbc_values instructions = tbc_module_instructions(module);
    TBC_EACH (instruction, instructions) {
        LLVMMetadataRef location = LLVMInstructionGetDebugLoc(*instruction);
        if (!location)
            continue;
        LLVMMetadataRef scope = LLVMDILocationGetScope(location);
        if (!tbc_map_get(&by_scope, scope))
            tbc_map_put(&by_scope, scope, excerpt_of(&all, tbc_di_file(scope)));
        want_line(tbc_map_get(&by_scope, scope), LLVMDILocationGetLine(location));
    }
    TBC_EACH (each, all)
        if ((*each)->text)
            save_excerpt(function, *each);
}

static void load_sources(const tbc_bundle *function)
{
    for (const tbc_part *part = function->parts; part; part = part->next)
        if (tbc_starts_with(part->name, source_prefix))
            tbc_report_source(part->name + strlen(source_prefix), part->bytes, part->size);
}

static void reply(tbc_bundle *function, const tbc_reflection *reflection, tbc_kernel_traits traits)
{
    function->json =
        json_pack("{so so}", "reflection", tbc_reflection_to_json(reflection), "traits", tbc_traits_to_json(&traits));
    tbc_add_bundle(tbc_reply(), "function", function);
    json_object_update(tbc_reply()->json, function->json);
}

void tbc_reply_function(LLVMModuleRef callable, tbc_reflection *reflection)
{
    tbc_bundle function = {0};
    save_module(&function, "callable", callable);
    save_sources(&function, callable);
    tbc_wrap_kernel(callable, reflection);
    tbc_flatten(callable, false);
    tbc_kernel_traits traits = tbc_inspect(callable, reflection);
    if (reflection->stage == TBC_STAGE_KERNEL)
        save_module(&function, "flat", callable);
    reply(&function, reflection, traits);
}

tbc_reflection *tbc_open_function(tbc_bundle *function, const tbc_part *part)
{
    tbc_reflection *reflection = NULL;
    if (tbc_bundle_decode(function, part->bytes, part->size, "the function", NULL))
        reflection = tbc_reflection_from_json(json_object_get(function->json, "reflection"), &function->arena);
    if (!reflection)
        tbc_give_up(TBC_ERROR_INVALID_ARGUMENT, "the request to the compiler has a malformed function");
    load_sources(function);
    return reflection;
}
