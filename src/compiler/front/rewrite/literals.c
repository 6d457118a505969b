// `1.0` is a float, `1.0h` a half, `1.0bf` a bfloat, and `1ULL` a ulong.
#include <strings.h>

#include "compiler/front/rewrite/rewrite.h"

static const char *floating(const char *text, bool hexadecimal)
{
    const char *exponent = hexadecimal ? strpbrk(text, "pP") : text;
    int digits = (int)(exponent - text) + (int)strspn(exponent, "0123456789.'eEpP+-");
    const char *suffix = text + digits;
    if (!*suffix)
        return tbc_format("%sf", text);
    if (!strcasecmp(suffix, "h"))
        return tbc_format("%.*sf16", digits, text);
    return strcasecmp(suffix, "bf") ? NULL : tbc_format("static_cast<__bf16>(%.*sf)", digits, text);
}

static const char *integer(const char *text)
{
    const char *doubled = strcasestr(text, "ll");
    return doubled ? tbc_format("%.*s%s", (int)(doubled - text), text, doubled + 1) : NULL;
}

void tbc_rewrite_literals(tbc_span span)
{
    TBC_EACH_TOKEN (token, span) {
        if (token->kind != TBC_TOKEN_NUMBER)
            continue;
        const char *text = token->word->text;
        bool hexadecimal = !strncasecmp(text, "0x", 2);
        const char *changed = strpbrk(text, hexadecimal ? "pP" : ".eE") ? floating(text, hexadecimal) : integer(text);
        if (changed)
            tbc_rewrite(token, changed);
    }
}
