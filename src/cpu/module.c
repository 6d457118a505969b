#include "cpu/module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/spawn.h"

enum { LOCATE_SECONDS = 10 };

// The loader knows objects by path, and descriptors are reused, so each path spells a serial number in "./" and "/".
// It names the process, not "self", so that a debugger can open it too.
static void unique_path(int descriptor, tbc_text *path)
{
    static _Atomic uint64_t serial = 1;
    char process[32] = "self";
    ssize_t length = readlink("/proc/self", process, sizeof process - 1);
    tbc_text_format(path, "/proc/%.*s/fd/", length > 0 ? (int)length : (int)strlen(process), process);
    for (uint64_t bits = atomic_fetch_add(&serial, 1); bits; bits >>= 1)
        tbc_text_add(path, bits & 1 ? "./" : "/");
    tbc_text_format(path, "%d", descriptor);
}

static int find_mapping(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    tbc_module *module = argument;
    uintptr_t end = object->dlpi_addr, entry = (uintptr_t)module->entry;
    bool holds_entry = false;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        holds_entry |= segment->p_type == PT_LOAD && entry - start < segment->p_memsz;
        end = TBC_MAX(end, start + segment->p_memsz);
    }
    module->base = object->dlpi_addr;
    module->end = end;
    return holds_entry;
}

static bool open_object(tbc_module *module, tbc_error **err)
{
    int descriptor = tbc_file_in_memory("tombac-kernel", module->bytes, module->size, err);
    if (descriptor < 0)
        return false;
    tbc_text path = {0};
    unique_path(descriptor, &path);
    module->handle = path.failed ? NULL : dlopen(path.data, RTLD_NOW | RTLD_LOCAL);
    module->entry = module->handle ? (tbc_cpu_kernel *)dlsym(module->handle, TBC_KERNEL_SYMBOL) : NULL;
    if (module->entry)
        dl_iterate_phdr(find_mapping, module);
    else
        tbc_fail(err, TBC_ERROR_DEVICE, "cannot load a kernel's code: %s", path.failed ? "out of memory" : dlerror());
    tbc_text_free(&path);
    close(descriptor);
    return module->entry != NULL;
}

tbc_module *tbc_module_load(const char *bytes, size_t size, tbc_error **err)
{
    tbc_module *module = calloc(1, sizeof *module + size);
    if (!module) {
        tbc_fail_memory(err);
        return NULL;
    }
    module->size = size;
    memcpy(module->bytes, bytes, size);
    if (open_object(module, err))
        return module;
    tbc_module_unload(module);
    return NULL;
}

void tbc_module_unload(tbc_module *module)
{
    if (module->handle)
        dlclose(module->handle);
    free(module);
}

// addr2line comes with the linker that the compiler needs. It prints "FILE:LINE", perhaps with a remark after it, for
// each inlined call from the innermost out.
void tbc_module_locate(const tbc_module *module, uintptr_t instruction, tbc_text *out)
{
    if (instruction < module->base || instruction >= module->end)
        return;
    char address[32];
    snprintf(address, sizeof address, "%#lx", instruction - module->base);
    tbc_spawn spawn = {.arguments = (const char *[]){"addr2line", "-i", "-e", "/proc/self/fd/0", address, NULL},
                       .input = module->bytes,
                       .input_size = module->size,
                       .timeout = LOCATE_SECONDS};
    tbc_spawn_run(&spawn, NULL);
    const char *joint = " at ";
    for (char *lines = spawn.output.data; lines;) {
        const char *line = strsep(&lines, "\n"), *colon = strrchr(line, ':');
        long number = colon && *line != '?' ? strtol(colon + 1, NULL, 10) : 0;
        if (number > 0) {
            tbc_text_format(out, "%s%.*s:%ld", joint, (int)(colon - line), line, number);
            joint = ", called from ";
        }
    }
    tbc_text_free(&spawn.output);
    tbc_text_free(&spawn.messages);
}
