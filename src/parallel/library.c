#include "parallel/library.h"

#include "runtime/embed.h"

TBC_EMBED(tbc_parallel_parameters, "parallel/parameters.h");
TBC_EMBED(tbc_parallel_common, "parallel/common.metal");
#define X(name) TBC_EMBED(tbc_##name##_source, "parallel/" #name ".metal");
TBC_KERNEL_FILES(X)
#undef X

static const struct {
    const char *name, *label, *text;
} files[TBC_KERNEL_FILE_COUNT] = {
#define X(name) {#name, #name ".metal", tbc_##name##_source},
    TBC_KERNEL_FILES(X)
#undef X
};

const char *tbc_kernel_file_name(tbc_kernel_file file)
{
    return files[file].name;
}

tbc_library *tbc_kernel_file_open(tbc_kernel_file file, tbc_error **err)
{
    const char *label = files[file].label;
    const struct tbc_built_file *built = &tbc_built_files[file];
    if (built->start) {
        const size_t size = (size_t)(built->end - built->start);
        return tbc_library_create(&(tbc_library_desc){.archive = built->start, .archive_size = size, .label = label},
                                  err);
    }
    tbc_text source = {0};
    tbc_text_format(&source, "%s#line 1 \"common.metal\"\n%s#line 1 \"%s\"\n%s", tbc_parallel_parameters,
                    tbc_parallel_common, label, files[file].text);
    const tbc_library_desc desc = {.source = source.data, .source_name = "parameters.h", .label = label};
    tbc_library *library = !source.failed || tbc_fail_memory(err) ? tbc_library_create(&desc, err) : NULL;
    tbc_text_free(&source);
    return library;
}

tbc_function *tbc_kernel_function(tbc_library *library, const tbc_kernel_choice *kernel, tbc_error **err)
{
    const tbc_tunings *tunings = &kernel->tunings;
    const uint32_t values[TBC_TUNINGS] = {tunings->options, tunings->simdgroups, tunings->rows, tunings->width};
    tbc_constants *constants = tbc_constants_create();
    for (uint32_t i = 0; i < TBC_TUNINGS; i++)
        tbc_constants_set(constants, i, TBC_SCALAR_UINT, 1, &values[i]);
    tbc_function *function =
        constants || tbc_fail_memory(err) ? tbc_function_create(library, kernel->name, constants, err) : NULL;
    tbc_constants_release(constants);
    return function;
}
