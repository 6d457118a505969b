// The list of verbs, and the help that comes from it.
#include <stdio.h>
#include <string.h>

#include "cli/command.h"

extern const cli_verb cli_run_verb;
extern const cli_verb cli_check_verb;
extern const cli_verb cli_tune_verb;
extern const cli_verb cli_draw_verb;
extern const cli_verb cli_info_verb;
extern const cli_verb cli_build_verb;
extern const cli_verb cli_compile_verb;
extern const cli_verb cli_devices_verb;

// clang-format off
const cli_verb *const cli_verbs[] = {
    &cli_run_verb,
    &cli_check_verb,
    &cli_tune_verb,
    &cli_draw_verb,
    &cli_info_verb,
    &cli_build_verb,
    &cli_compile_verb,
    &cli_devices_verb,
    NULL,
};
// clang-format on

static const char bindings_help[] =
    "\nBindings, as NAME=VALUE. NAME is an argument, a slot (buffer3) or a member (p.gain, layers[2]):\n"
    "  buffer              FILE.npy, a raw file, 1,2,0.5, zeros:N, iota:N, random:N; then :DTYPE or :raw\n"
    "  texture             FILE.png, .jpg or .npy, zeros:WxH, random:WxH; then :FORMAT or :mipmaps\n"
    "  sampler             linear,repeat\n"
    "  threadgroup memory  its length in bytes\n"
    "  the same again      @NAME or @NAME+BYTES\n";

static void print_options(const cli_option *option)
{
    for (; option && option->name; option++) {
        const char *separator = !option->value ? "" : option->name[1] != '-' && option->name[2] ? "=" : " ";
        int width = printf("  %s%s%s", option->name, separator, option->value ? option->value : "");
        printf(width < 28 ? "%*s%s\n" : "\n%*s%s\n", width < 28 ? 28 - width : 28, "", option->help);
    }
}

void cli_print_help(const cli_verb *verb)
{
    if (!verb) {
        puts("Tombac runs Metal code on the CPU and on NVIDIA GPUs.\n\nusage: tombac VERB ...\n");
        for (size_t i = 0; cli_verbs[i]; i++)
            printf("  %-9s%s\n", cli_verbs[i]->name, cli_verbs[i]->summary);
        puts("\n'tombac VERB --help' gives a verb's options. For example:\n"
             "  tombac run ramp.metal image=zeros:640x360 --save image=ramp.png\n\n"
             "Exit status: 0 fine; 1 a finding or mismatch; 2 bad usage or input; 3 compile error; 4 device fault.");
        return;
    }
    printf("usage: tombac %s %s\n\n%s\n%s\nOptions:\n", verb->name, verb->usage, verb->summary,
           verb->takes_bindings ? bindings_help : "");
    for (size_t i = 0; i < CLI_MAX_OPTION_LISTS; i++)
        print_options(verb->options[i]);
    print_options(cli_common_options);
}
