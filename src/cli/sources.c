#include "cli/sources.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diagnostic.h"
#include "base/file.h"
#include "cli/array_file.h"
#include "cli/terminal.h"

enum { MAX_STREAMED_SOURCE = 16 << 20 };

const cli_option cli_source_options[] = {
    {"-I", "DIR", "look for headers there"},
    {"-D", "NAME[=VALUE]", "define a macro"},
    {"-std", "metal3.1", "the version of the language"},
    {"-fno-fast-math", NULL, "safe arithmetic and precise functions"},
    {"-ffast-math", NULL, "the default"},
    {"-fmetal-math-mode", "MODE", "fast, relaxed or safe"},
    {"-fmetal-math-fp32-functions", "KIND", "fast or precise"},
    {"-ftexture-write-rounding-mode", "MODE", "native, rtz or rte"},
    {"-fmetal-enable-logging", NULL, "accepted; os_log always prints"},
    {"-w", NULL, "show no compiler warnings"},
    {0},
};

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool add_folder(cli_command *command, cli_words *files, const char *folder, tbc_error **err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0)
        return tbc_fail(err, TBC_ERROR_FILE, "cannot list '%s': %m", folder);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
        const char *path = cli_format(command, "%s%s%s", folder, separator, entries[i]->d_name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            ok = ok && add_folder(command, files, path, err);
        else if (cli_has_extension(path, ".metal"))
            cli_words_add(command, files, path);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

// The compiler is another process, which cannot read our pipes.
static bool read_stream(cli_command *command, tbc_library_desc *desc, const char *path, tbc_error **err)
{
    tbc_text text = {0};
    if (desc->source)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "only one source can be a pipe, and '%s' is a second", path);
    bool ok = tbc_file_read(path, MAX_STREAMED_SOURCE, &text, err);
    desc->source = cli_format(command, "%s", tbc_text_string(&text));
    desc->source_name = path;
    tbc_text_free(&text);
    return ok;
}

static bool add_path(cli_command *command, cli_sources *sources, const char *path, tbc_error **err)
{
    struct stat status;
    cli_words *files = &sources->files;
    size_t before = files->count;
    path = strcmp(path, "-") == 0 ? "/dev/stdin" : path;
    if (stat(path, &status) != 0)
        return tbc_fail(err, TBC_ERROR_FILE, "cannot open '%s': %m", path);
    if (cli_has_extension(path, ".metallib") || cli_has_extension(path, ".air"))
        return tbc_fail(err, TBC_ERROR_FILE, "'%s' is Apple's compiled code; give the Metal source instead", path);
    if (strcmp(path, "/dev/stdin") == 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return read_stream(command, &sources->desc, path, err);
    if (!S_ISDIR(status.st_mode))
        cli_words_add(command, files, path);
    else if (!add_folder(command, files, path, err))
        return false;
    return files->count > before || tbc_fail(err, TBC_ERROR_FILE, "the folder '%s' has no .metal files", path);
}

static bool looks_like_path(const char *word)
{
    return cli_has_extension(word, ".metal") || cli_has_extension(word, ".tbclib") ||
           word[strcspn(word, "/<")] == '/' || strcmp(word, "-") == 0;
}

// A function may share its name with a folder, so what exists decides only when there are too many names.
static bool sort_words(cli_command *command, size_t most_names, cli_sources *sources, tbc_error **err)
{
    const cli_words *words = &command->words;
    size_t doubtful = 0;
    if (!words->count)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "no file is named; usage: tombac %s %s", command->verb->name,
                        command->verb->usage);
    for (size_t i = 0; i < words->count; i++)
        doubtful += !looks_like_path(words->items[i]);
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        bool is_path = looks_like_path(word) || !most_names;
        if (!is_path && (i == 0 || doubtful > most_names) && (access(word, F_OK) == 0 || doubtful == words->count)) {
            is_path = true;
            doubtful--;
        }
        if (is_path && !add_path(command, sources, word, err))
            return false;
        if (!is_path && sources->names.count == most_names)
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                            "'%s' is not a file, an option or NAME=VALUE, and follows the function '%s'", word,
                            sources->names.items[most_names - 1]);
        if (!is_path)
            cli_words_add(command, &sources->names, word);
    }
    return true;
}

static bool read_version(const cli_command *command, uint32_t *version, tbc_error **err)
{
    const char *text = cli_value(command, "-std"), *number = text ? strstr(text, "metal") : NULL;
    if (!text)
        return true;
    number = number ? number + strlen("metal") : "";
    if (strspn(number, "0123456789") != 1 || number[1] != '.' || strspn(number + 2, "0123456789") != 1 || number[3] ||
        number[0] == '0')
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "-std takes a version such as metal3.1, not '%s'", text);
    *version = (uint32_t)(100 * (number[0] - '0') + 10 * (number[2] - '0'));
    return true;
}

static bool read_modes(const cli_command *command, tbc_library_desc *desc, tbc_error **err)
{
    int mode = TBC_MATH_FAST, precise = false, rounding = 0;
    for (size_t i = 0; i < command->options.count; i++) {
        const char *name = command->options.items[i].name;
        if (strcmp(name, "-ffast-math") == 0 || strcmp(name, "-fno-fast-math") == 0) {
            precise = name[2] == 'n';
            mode = precise ? TBC_MATH_SAFE : TBC_MATH_FAST;
        }
    }
    bool ok =
        cli_get_choice(command, "-fmetal-math-mode", (const char *[]){"fast", "relaxed", "safe", NULL}, &mode, err) &&
        cli_get_choice(command, "-fmetal-math-fp32-functions", (const char *[]){"fast", "precise", NULL}, &precise,
                       err) &&
        cli_get_choice(command, "-ftexture-write-rounding-mode", (const char *[]){"native", "rtz", "rte", NULL},
                       &rounding, err);
    desc->math_mode = (tbc_math_mode)mode;
    desc->precise_functions = precise;
    desc->round_texture_writes = rounding == 2;
    return ok;
}

bool cli_sources_read(cli_command *command, size_t most_names, cli_sources *sources, tbc_error **err)
{
    *sources = (cli_sources){0};
    if (!sort_words(command, most_names, sources, err))
        return false;
    cli_words includes = cli_values(command, "-I"), defines = cli_values(command, "-D");
    sources->desc = (tbc_library_desc){.source = sources->desc.source,
                                       .source_name = sources->desc.source_name,
                                       .paths = sources->files.items,
                                       .path_count = sources->files.count,
                                       .include_directories = includes.items,
                                       .include_directory_count = includes.count,
                                       .defines = defines.items,
                                       .define_count = defines.count};
    return read_version(command, &sources->desc.language_version, err) && read_modes(command, &sources->desc, err);
}

tbc_library *cli_library_create(const cli_command *command, const tbc_library_desc *desc, tbc_error **err)
{
    cli_progress("compiling", 0, 0);
    tbc_library *library = tbc_library_create(desc, err);
    for (size_t i = 0; library && !cli_value(command, "-w") && i < tbc_library_diagnostic_count(library); i++) {
        tbc_text text = {0};
        tbc_diagnostics_render(&text, tbc_library_diagnostic(library, i), 1);
        cli_show(tbc_text_string(&text));
        tbc_text_free(&text);
    }
    return library;
}
