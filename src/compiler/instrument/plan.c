// The lists through which the checker knows a kernel.
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "base/numbers.h"
#include "compiler/instrument/steps.h"
#include "compiler/support/debug_info.h"

static const char *function_name(LLVMMetadataRef scope)
{
    while (scope && LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = tbc_di_node(scope, TBC_DI_SCOPE);
    return tbc_di_string(scope, TBC_DI_NAME);
}

// A vertex or fragment function's callers are the rasteriser, which is of no use to its author.
static bool calls_stage(LLVMMetadataRef location)
{
    const char *file = tbc_di_file(LLVMDILocationGetScope(location));
    return strstr(tbc_reported_line(file, LLVMDILocationGetLine(location)), "__tbc_call_stage()");
}

// Code that belongs to no one line stands at its caller's, or else at the kernel's.
static json_t *place_index(tbc_instrumenter *in, LLVMMetadataRef location)
{
    while (location && !LLVMDILocationGetLine(location))
        location = LLVMDILocationGetInlinedAt(location);
    if (!location) {
        LLVMMetadataRef kernel = LLVMGetSubprogram(in->kernel->function);
        const char *text = tbc_reported_line(tbc_di_file(kernel), in->reflection->line);
        const char *name = strstr(text, tbc_format("%s(", function_name(kernel)));
        location = LLVMDIBuilderCreateDebugLocation(LLVMGetGlobalContext(), in->reflection->line,
                                                    name ? (unsigned)(name - text) + 1 : 1, kernel, NULL);
    }
    json_t *index = tbc_map_get(&in->place_of, location);
    if (index)
        return index;
    LLVMMetadataRef scope = LLVMDILocationGetScope(location), caller = LLVMDILocationGetInlinedAt(location);
    const char *file = tbc_di_file(scope);
    unsigned line = LLVMDILocationGetLine(location);
    const char *text = tbc_reported_line(file, line);
    unsigned column = TBC_MAX(LLVMDILocationGetColumn(location), strspn(text, " \t") + 1); // A macro's may be less.
    if (caller && calls_stage(caller))
        caller = NULL;
    json_t *place = json_pack("{so si si so so sO*}", "file", tbc_json_from_bytes(file), "line", line, "column", column,
                              "function", tbc_json_from_bytes(function_name(scope)), "text", tbc_json_from_bytes(text),
                              "caller", caller ? place_index(in, caller) : NULL);
    index = json_integer((json_int_t)json_array_size(in->places));
    json_array_append_new(in->places, place);
    tbc_map_put(&in->place_of, location, index);
    return index;
}

uint32_t tbc_add_site(tbc_instrumenter *in, tbc_site_kind kind, LLVMValueRef where, uint64_t detail, json_t **json)
{
    size_t index = json_array_size(in->sites);
    if (index == TBC_CHECK_SITES)
        tbc_give_up(TBC_ERROR_LIMIT, "kernel '%s' is too large to check: it has over %d accesses", in->kernel->name,
                    TBC_CHECK_SITES);
    LLVMMetadataRef location = where ? LLVMInstructionGetDebugLoc(where) : NULL;
    json_t *site =
        json_pack("{si sO sI}", "kind", kind, "place", place_index(in, location), "detail", (json_int_t)detail);
    json_array_append_new(in->sites, site);
    if (json)
        *json = site;
    return (uint32_t)index;
}

void tbc_add_early_read(tbc_instrumenter *in, LLVMValueRef where, uint64_t tag, uint64_t offset, uint64_t size)
{
    json_t *site = NULL;
    tbc_add_site(in, TBC_SITE_LOAD, where, offset, &site);
    json_object_update_new(site, json_pack("{sI s[[iIi]]}", "tag", (json_int_t)tag, "fields", 0, (json_int_t)size, 0));
}

// Threadgroup variables are raw bytes, and metal::array is a struct, but the way that they are indexed shows the type.
static LLVMTypeRef indexed_as(LLVMTargetDataRef layout, LLVMValueRef variable, LLVMTypeRef type)
{
    TBC_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMTypeRef seen = LLVMIsAGetElementPtrInst(user) ? LLVMGetGEPSourceElementType(user) : type;
        if (LLVMGetTypeKind(seen) == LLVMArrayTypeKind &&
            LLVMABISizeOfType(layout, seen) == LLVMABISizeOfType(layout, type))
            return seen;
    }
    return type;
}

uint32_t tbc_add_object(tbc_instrumenter *in, tbc_object_kind kind, const char *name, LLVMValueRef variable,
                        LLVMTypeRef type)
{
    type = indexed_as(in->layout, variable, type);
    LLVMTypeRef element = type;
    while (LLVMGetTypeKind(element) == LLVMArrayTypeKind)
        element = LLVMGetElementType(element);
    json_int_t element_size =
        element == type || element == LLVMInt8Type() ? 0 : (json_int_t)LLVMABISizeOfType(in->layout, element);
    json_array_append_new(in->objects,
                          json_pack("{si so sI sI}", "kind", kind, "name", tbc_json_from_bytes(name), "size",
                                    (json_int_t)LLVMABISizeOfType(in->layout, type), "element", element_size));
    return (uint32_t)json_array_size(in->objects) - 1;
}
