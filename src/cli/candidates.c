#include "cli/candidates.h"

#include <string.h>

#include "cli/terminal.h"

enum { MOST_CANDIDATES = 4096 };

typedef struct maker {
    cli_command *command;
    tbc_queue *queue;
    cli_candidate **list, **end;
    size_t count;
} maker;

static cli_pairs copy_pairs(cli_command *owner, cli_pairs pairs)
{
    cli_pairs copy = {cli_allocate(owner, 2 * pairs.count + 1, sizeof(cli_pair)), pairs.count};
    if (pairs.count)
        memcpy(copy.items, pairs.items, pairs.count * sizeof(cli_pair));
    return copy;
}

// The copy has an arena of its own, which the caller frees.
static cli_command copy_command(cli_command *owner, const cli_command *original)
{
    return (cli_command){.verb = original->verb,
                         .options = copy_pairs(owner, original->options),
                         .bindings = copy_pairs(owner, original->bindings),
                         .words = original->words};
}

static const char *join_values(cli_command *command, const char *option, const char *before)
{
    const char *joined = "";
    cli_words values = cli_values(command, option);
    for (size_t i = 0; i < values.count; i++)
        joined = cli_format(command, "%s%s%s%s", joined, i ? " " : "", before, values.items[i]);
    return joined;
}

static bool compile(const maker *make, cli_candidate *candidate, const char *kernel, tbc_error **err)
{
    cli_command *command = &candidate->command;
    candidate->defines = join_values(command, "-D", "-D ");
    for (const cli_candidate *other = *make->list; other != candidate && !candidate->library; other = other->next)
        if (strcmp(other->defines, candidate->defines) == 0 && other->variant == candidate->variant)
            candidate->library = tbc_library_retain(other->library);
    cli_sources sources;
    if (!candidate->library && cli_sources_read(command, 1, &sources, err))
        candidate->library = cli_library_create(command, &sources.desc, err);
    cli_progress("compiling candidate", make->count, 0);
    candidate->function =
        candidate->library ? cli_function_create(command, candidate->library, kernel, TBC_STAGE_KERNEL, err) : NULL;
    return candidate->function != NULL;
}

static const char *signature_of(cli_candidate *candidate)
{
    const tbc_reflection *reflection = tbc_function_reflection(candidate->function);
    const char *text =
        cli_format(&candidate->command, "%p %u", (void *)candidate->library, reflection->position_dimensions);
    for (size_t i = 0; i < reflection->argument_count; i++) {
        const tbc_argument *argument = reflection->arguments[i];
        text = cli_format(&candidate->command, "%s, %s %d %u %u %d %u %d %s %zu", text, argument->name, argument->kind,
                          argument->index, argument->slot_count, argument->space, argument->access, argument->used,
                          argument->type->name, argument->type->size);
    }
    return text;
}

static bool bind(const maker *make, cli_candidate *candidate, tbc_error **err)
{
    cli_command *command = &candidate->command;
    candidate->signature = signature_of(candidate);
    for (const cli_candidate *other = *make->list; other != candidate; other = other->next) {
        if (strcmp(other->signature, candidate->signature) == 0) {
            candidate->bindings = tbc_bindings_retain(other->bindings);
            return true;
        }
    }
    candidate->bindings = tbc_bindings_create(tbc_queue_device(make->queue), candidate->function, err);
    return candidate->bindings &&
           cli_inputs_set_all(command, &candidate->inputs, candidate->bindings, command->bindings, err) &&
           cli_upload(make->queue, candidate->bindings, err);
}

// The later of --threads and --groups counts, so that a variant's own overrides the command's.
static bool read_grid(cli_candidate *candidate, bool announce, tbc_error **err)
{
    cli_command *command = &candidate->command;
    for (size_t i = command->options.count; i-- > 0;) {
        cli_pair option = command->options.items[i];
        bool groups = strcmp(option.name, "--groups") == 0;
        candidate->dispatch = groups ? CLI_GROUPS : CLI_THREADS;
        if (groups || strcmp(option.name, "--threads") == 0)
            return cli_evaluate_size(command, option.name, option.value, &candidate->grid, &candidate->problem, err);
    }
    candidate->dispatch = CLI_THREADS;
    if (!tbc_bindings_default_threads(candidate->bindings, &candidate->grid, NULL, err))
        return cli_explain(err, "", "; give --threads or --groups");
    candidate->problem = candidate->grid;
    if (announce)
        cli_say(TBC_SEVERITY_NOTE, "--threads %s, by default", cli_size_text(command, candidate->grid));
    return true;
}

static bool read_group_sizes(cli_candidate *candidate, tbc_error **err)
{
    cli_command *command = &candidate->command;
    cli_words sizes = {0};
    if (cli_value(command, "--group-size"))
        cli_words_add_list(command, &sizes, cli_value(command, "--group-size"), ",");
    candidate->group_sizes = cli_allocate(command, sizes.count, sizeof(tbc_size));
    candidate->group_size_count = sizes.count;
    for (size_t i = 0; i < sizes.count; i++)
        if (!cli_evaluate_size(command, "--group-size", sizes.items[i], &candidate->group_sizes[i], NULL, err))
            return false;
    return true;
}

static bool add_candidate(maker *make, const cli_command *single, const char *variant, const char *kernel,
                          tbc_error **err)
{
    if (++make->count > MOST_CANDIDATES)
        return tbc_fail(err, TBC_ERROR_LIMIT, "the lists make more than %d candidates; shorten them", MOST_CANDIDATES);
    cli_candidate *candidate = cli_allocate(make->command, 1, sizeof *candidate);
    *candidate = (cli_candidate){.command = copy_command(make->command, single), .variant = variant};
    *make->end = candidate;
    make->end = &candidate->next;
    return compile(make, candidate, kernel, err) && bind(make, candidate, err) &&
           read_grid(candidate, make->count == 1, err) && read_group_sizes(candidate, err);
}

// Whether a later option, perhaps a variant's, gives the same name a value.
static bool is_overridden(const cli_pairs *options, size_t index)
{
    cli_pair option = options->items[index];
    for (size_t i = index + 1; i < options->count; i++)
        if (strcmp(options->items[i].name, option.name) == 0 &&
            strncmp(options->items[i].value, option.value, strcspn(option.value, "=") + 1) == 0)
            return true;
    return false;
}

// Tries each value of the first list from option `index` on. Within a value, colons part a vector's components.
static bool expand(maker *make, cli_command *single, size_t index, const char *variant, const char *kernel,
                   tbc_error **err)
{
    if (index == single->options.count)
        return add_candidate(make, single, variant, kernel, err);
    cli_pair *option = &single->options.items[index], original = *option;
    bool constant = strcmp(option->name, "--constant") == 0;
    const char *list = strchr(option->value, '=');
    if (!list || (!constant && strcmp(option->name, "-D") != 0))
        return expand(make, single, index + 1, variant, kernel, err);
    cli_words values = {0};
    cli_words_add_list(make->command, &values, list + 1, ",");
    bool ok = true, overridden = is_overridden(&single->options, index);
    for (size_t i = 0; ok && i < (overridden ? 1 : values.count); i++) {
        char *value =
            cli_format(make->command, "%.*s%s", (int)(list + 1 - original.value), original.value, values.items[i]);
        for (char *colon = strchr(value, ':'); constant && colon; colon = strchr(colon, ':'))
            *colon = ',';
        *option = (cli_pair){overridden ? "" : original.name, value};
        ok = expand(make, single, index + 1, variant, kernel, err);
    }
    *option = original;
    return ok;
}

static bool add_variant(maker *make, const char *variant, const char *default_kernels, tbc_error **err)
{
    cli_command *command = make->command, single = copy_command(command, command);
    cli_words words = {0}, kernels = {0};
    if (*variant)
        cli_words_add_list(command, &words, variant, " \t\n");
    single.words = (cli_words){0};
    bool ok = cli_parse(&single, words.count, words.items, err) &&
              (single.words.count <= 1 ||
               tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "--variant takes a kernel and options, not '%s'", variant));
    const char *names = single.words.count ? single.words.items[0] : default_kernels;
    single.words = command->words;
    if (names)
        cli_words_add_list(command, &kernels, names, ",");
    else
        cli_words_add(command, &kernels, NULL);
    for (size_t i = 0; ok && i < kernels.count; i++)
        ok = expand(make, &single, 0, variant, kernels.items[i], err);
    tbc_arena_free(&single.arena);
    return ok;
}

bool cli_candidates_make(cli_command *command, tbc_queue *queue, cli_candidate **list, tbc_error **err)
{
    maker make = {.command = command, .queue = queue, .list = list, .end = list};
    cli_words variants = cli_values(command, "--variant");
    if (!variants.count)
        cli_words_add(command, &variants, "");
    cli_sources sources;
    bool ok = cli_sources_read(command, 1, &sources, err);
    for (size_t i = 0; ok && i < variants.count; i++)
        ok = add_variant(&make, variants.items[i], sources.names.count ? sources.names.items[0] : NULL, err);
    return ok;
}

void cli_candidates_free(cli_candidate *list)
{
    for (const cli_candidate *candidate = list; candidate; candidate = candidate->next)
        tbc_bindings_release(candidate->bindings);
    for (cli_candidate *candidate = list; candidate; candidate = candidate->next) {
        cli_inputs_free(&candidate->inputs);
        tbc_function_release(candidate->function);
        tbc_library_release(candidate->library);
        tbc_arena_free(&candidate->command.arena);
    }
}
