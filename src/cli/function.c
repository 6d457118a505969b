#include "cli/function.h"

#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "cli/terminal.h"

const cli_option cli_constant_options[] = {
    {"--constant", "NAME=VALUE", "a function constant, by name or index"},
    {0},
};

const char *cli_stage_name(tbc_stage stage)
{
    static const char *const names[] = {"kernel", "vertex", "fragment"};
    return stage < TBC_STAGE_OTHER ? names[stage] : "other";
}

static bool fail_to_choose(tbc_library *library, const char *name, tbc_stage stage, tbc_error **err)
{
    const char *noun = stage == TBC_STAGE_KERNEL ? "" : " function";
    char base[128];
    snprintf(base, sizeof base, "%.*s<...>", name ? (int)strcspn(name, "<") : 0, name ? name : "");
    tbc_names names = {.wanted = name && strchr(name, '<') ? base : name};
    for (size_t i = 0; i < tbc_library_function_count(library); i++)
        if (tbc_library_function_stage(library, i) == stage)
            tbc_names_offer(&names, tbc_library_function_name(library, i));
    for (size_t i = 0; i < tbc_library_template_count(library); i++) {
        tbc_text text = {0};
        tbc_text_format(&text, "%s<...>", tbc_library_template_name(library, i));
        tbc_names_offer(&names, tbc_text_string(&text));
        tbc_text_free(&text);
    }
    if (name)
        return tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "there is no %s%s '%s'", cli_stage_name(stage), noun,
                              name);
    return tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "name the %s%s to use", cli_stage_name(stage), noun);
}

static bool names_template(tbc_library *library, const char *name)
{
    for (size_t i = 0; i < tbc_library_template_count(library); i++) {
        const char *listed = tbc_library_template_name(library, i), *rest = name + strlen(listed);
        if (strncmp(name, listed, strlen(listed)) == 0 && rest[strspn(rest, " ")] == '<')
            return true;
    }
    return false;
}

static const char *choose(tbc_library *library, const char *name, tbc_stage stage, tbc_error **err)
{
    const char *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < tbc_library_function_count(library); i++) {
        const char *listed = tbc_library_function_name(library, i);
        tbc_stage own = tbc_library_function_stage(library, i);
        if (name ? strcmp(name, listed) != 0 : own != stage)
            continue;
        if (own != stage && own != TBC_STAGE_OTHER) {
            tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is a %s function, where a %s function is needed", name,
                     cli_stage_name(own), cli_stage_name(stage));
            return NULL;
        }
        found = listed;
        matches++;
    }
    if (matches == 1 || (name && names_template(library, name)))
        return found ? found : name;
    fail_to_choose(library, name, stage, err);
    return NULL;
}

tbc_function *cli_function_create(cli_command *command, tbc_library *library, const char *name, tbc_stage stage,
                                  tbc_error **err)
{
    cli_words constants = cli_values(command, "--constant");
    if (!(name = choose(library, name, stage, err)))
        return NULL;
    tbc_function *function = tbc_function_specialize(library, name, constants.items, constants.count, false, err);
    if (!function && err && tbc_error_get_code(*err) == TBC_ERROR_INVALID_ARGUMENT)
        cli_explain(err, "", " (--constant NAME=VALUE)");
    return function;
}
