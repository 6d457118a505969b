// Metal's keywords, and the names that only later C++ reserves.
#include "base/numbers.h"
#include "compiler/front/rewrite/rewrite.h"

static const char *const keywords[][2] = {
    {"device", "__attribute__((opencl_global_device))"},
    {"constant", "const __attribute__((opencl_global_host))"},
    {"threadgroup", "__attribute__((opencl_local))"},
    {"thread", ""},
    {"kernel", ""},
    {"vertex", ""},
    {"fragment", ""},
    {"register", ""},
};

static const char *const reserved_later[] = {"requires", "concept",  "consteval", "constinit",
                                             "char8_t",  "co_await", "co_return", "co_yield"};

static void rename_word(tbc_map *replacements, const char *word)
{
    tbc_map_put(replacements, tbc_word_of(word), tbc_format("%s_", word));
}

void tbc_rewrite_words(tbc_unit *unit)
{
    tbc_map replacements = {0};
    for (size_t i = 0; i < TBC_COUNT(keywords); i++)
        tbc_map_put(&replacements, tbc_word_of(keywords[i][0]), (void *)keywords[i][1]);
    for (size_t i = 0; !unit->stdlib && i < TBC_COUNT(reserved_later); i++)
        rename_word(&replacements, reserved_later[i]);
    if (tbc_declarations_named(unit, tbc_word_of("std"))->count)
        rename_word(&replacements, "std");

    TBC_EACH_TOKEN (token, unit->outline->tokens) {
        const char *replacement = tbc_map_get(&replacements, token->word);
        if (replacement)
            tbc_rewrite(token, replacement);
        // Device memory is always coherent here, once a fence has ordered it.
        if (tbc_is(token, "coherent") && tbc_is(token + 1, "(") && tbc_is_any(token + 2, "system " TBC_SPACES)) {
            tbc_erase((tbc_span){token, tbc_skip(token + 1)});
            token = token[1].partner;
        } else if (tbc_is_bare_coherent(token)) {
            tbc_rewrite(token, "");
        }
    }
}
