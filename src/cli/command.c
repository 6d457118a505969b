#include "cli/command.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/numeric.h"

const cli_option cli_common_options[] = {
    {"--json", NULL, "put one JSON object on standard output"},
    {"--help", NULL, "show this"},
    {0},
};

void *cli_allocate(cli_command *command, size_t count, size_t size)
{
    void *memory = tbc_arena_array(&command->arena, count, size);
    if (!memory) {
        fputs("tombac: error: out of memory\n", stderr);
        exit(CLI_BAD_INPUT);
    }
    return memory;
}

char *cli_format(cli_command *command, const char *format, ...)
{
    tbc_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&text, format, arguments);
    va_end(arguments);
    char *copy = cli_allocate(command, text.failed ? SIZE_MAX : text.size + 1, 1);
    memcpy(copy, tbc_text_string(&text), text.size);
    tbc_text_free(&text);
    return copy;
}

// Lists have room up to the next power of two.
static void *make_room(cli_command *command, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *larger = cli_allocate(command, 2 * count + 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void cli_words_add(cli_command *command, cli_words *words, const char *word)
{
    words->items = make_room(command, words->items, words->count, sizeof word);
    words->items[words->count++] = word;
}

void cli_words_add_list(cli_command *command, cli_words *words, const char *list, const char *marks)
{
    int depth = 0;
    for (const char *start = list, *at = list;; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at && (depth > 0 || !strchr(marks, *at)))
            continue;
        if (at > start || !strchr(marks, ' ')) // A run of spaces counts as one.
            cli_words_add(command, words, cli_format(command, "%.*s", (int)(at - start), start));
        if (!*at)
            return;
        start = at + 1;
    }
}

bool cli_words_contain(cli_words words, const char *word)
{
    for (size_t i = 0; i < words.count; i++)
        if (strcmp(words.items[i], word) == 0)
            return true;
    return false;
}

static void add_pair(cli_command *command, cli_pairs *pairs, cli_pair pair)
{
    pairs->items = make_room(command, pairs->items, pairs->count, sizeof pair);
    pairs->items[pairs->count++] = pair;
}

// Where the word goes on after the option's name, or NULL when it is another option.
static const char *match_option(const cli_option *option, const char *word)
{
    size_t length = strlen(option->name);
    if (strncmp(word, option->name, length) != 0)
        return NULL;
    bool joins = option->value && length == 2;
    return !word[length] || word[length] == '=' || joins ? word + length : NULL;
}

static const cli_option *find_option(cli_command *command, const char *word, tbc_error **err)
{
    tbc_names names = {.wanted = cli_format(command, "%.*s", (int)strcspn(word, "="), word)};
    for (size_t i = 0; i <= CLI_MAX_OPTION_LISTS; i++) {
        const cli_option *option = i < CLI_MAX_OPTION_LISTS ? command->verb->options[i] : cli_common_options;
        for (; option && option->name; option++) {
            if (match_option(option, word)) {
                tbc_names_free(&names);
                return option;
            }
            tbc_names_offer(&names, option->name);
        }
    }
    const char *guess = names.nearest.size ? cli_format(command, "did you mean '%s'? ", names.nearest.data) : "";
    tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' has no option '%s'; %s'tombac %s --help' lists them",
             command->verb->name, names.wanted, guess, command->verb->name);
    tbc_names_free(&names);
    return NULL;
}

static bool parse_option(cli_command *command, const char *const **word, const char *const *end, tbc_error **err)
{
    const cli_option *option = find_option(command, strcmp(**word, "-h") == 0 ? "--help" : **word, err);
    if (!option)
        return false;
    const char *rest = strcmp(**word, "-h") == 0 ? "" : match_option(option, **word);
    if (*rest && !option->value)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s takes no value", option->name);
    if (!*rest && option->value && *word + 1 == end)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s needs a value: %s", option->name, option->value);
    add_pair(command, &command->options,
             (cli_pair){option->name, !*rest && option->value ? *++*word : rest + (*rest == '=')});
    return true;
}

static bool is_binding(const char *word)
{
    const char *end = word;
    while (isalnum((unsigned char)*end) || (unsigned char)*end > 127 || (*end && strchr("_$.[]", *end)))
        end++;
    return end > word && *end == '=' && *word != '.';
}

bool cli_parse(cli_command *command, size_t count, const char *const *words, tbc_error **err)
{
    bool options_ended = false;
    for (const char *const *word = words; word < words + count; word++) {
        cli_pair binding;
        if (!options_ended && strcmp(*word, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && (*word)[0] == '-' && (*word)[1]) {
            if (!parse_option(command, &word, words + count, err))
                return false;
        } else if (command->verb->takes_bindings && is_binding(*word) &&
                   cli_split(command, "", *word, '=', &binding, NULL)) {
            add_pair(command, &command->bindings, binding);
        } else {
            cli_words_add(command, &command->words, *word);
        }
    }
    return true;
}

bool cli_split(cli_command *command, const char *option, const char *text, char mark, cli_pair *pair, tbc_error **err)
{
    const char *found = strchr(text, mark);
    if (!found)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s takes %s, not '%s'", option,
                        mark == '=' ? "NAME=VALUE" : "two names with a comma between", text);
    *pair = (cli_pair){cli_format(command, "%.*s", (int)(found - text), text), found + 1};
    return true;
}

const char *cli_value(const cli_command *command, const char *option)
{
    for (size_t i = command->options.count; i-- > 0;)
        if (strcmp(command->options.items[i].name, option) == 0)
            return command->options.items[i].value;
    return NULL;
}

cli_words cli_values(cli_command *command, const char *option)
{
    cli_words values = {0};
    for (size_t i = 0; i < command->options.count; i++)
        if (strcmp(command->options.items[i].name, option) == 0)
            cli_words_add(command, &values, command->options.items[i].value);
    return values;
}

bool cli_get_count(const cli_command *command, const char *option, size_t least, size_t *count, tbc_error **err)
{
    const char *text = cli_value(command, option), *rest = text;
    return !text || (tbc_number_parse_size(&rest, count) && !*rest && *count >= least) ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s takes a whole number from %zu, not '%s'", option, least, text);
}

bool cli_get_number(const cli_command *command, const char *option, double *number, tbc_error **err)
{
    const char *text = cli_value(command, option), *rest = text;
    long double value;
    if (!text)
        return true;
    if (!tbc_number_parse(&rest, &value) || *rest || !(value >= 0) || !isfinite((double)value) || isalpha(rest[-1]))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s takes a number from 0, not '%s'", option, text);
    *number = (double)value;
    return true;
}

bool cli_parse_size(const char **text, tbc_size *size)
{
    size_t axes[3] = {1, 1, 1};
    for (int i = 0; i < 3; i++, ++*text) {
        if (!tbc_number_parse_size(text, &axes[i]))
            return false;
        if (i == 2 || tolower((unsigned char)**text) != 'x')
            break;
    }
    *size = (tbc_size){axes[0], axes[1], axes[2]};
    return true;
}

bool cli_get_size(const cli_command *command, const char *option, tbc_size *size, tbc_error **err)
{
    const char *text = cli_value(command, option), *rest = text;
    return !text || (cli_parse_size(&rest, size) && !*rest) ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s takes a size such as 256, 16x16 or 8x8x4, not '%s'", option,
                    text);
}

bool cli_get_choice(const cli_command *command, const char *option, const char *const *choices, int *index,
                    tbc_error **err)
{
    tbc_names names = {.wanted = cli_value(command, option)};
    for (int i = 0; names.wanted && choices[i]; i++) {
        if (strcmp(names.wanted, choices[i]) == 0) {
            *index = i;
            tbc_names_free(&names);
            return true;
        }
        tbc_names_offer(&names, choices[i]);
    }
    return !names.wanted ||
           tbc_fail_names(err, TBC_ERROR_INVALID_ARGUMENT, &names, "%s cannot be '%s'", option, names.wanted);
}
