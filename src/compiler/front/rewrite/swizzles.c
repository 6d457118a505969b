// `v.zy` becomes `v.template __get<2, 1>()`, or `__set` where it is written. A name that is also a member of one of the
// file's classes stays, until clang says that a vector has no such member.
#include "compiler/front/rewrite/rewrite.h"

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"

typedef struct swizzle {
    size_t count; // 0 when the name is not a swizzle.
    size_t lanes[4];
} swizzle;

static swizzle read_swizzle(const tbc_token *name)
{
    const char *text = name->word->text, *letters = strchr("xyzw", text[0]) ? "xyzw" : "rgba";
    swizzle result = {0};
    if (name->kind != TBC_TOKEN_NAME || name->word->length > 4 || text[strspn(text, letters)] ||
        !tbc_is_any(name - 1, ". ->") || tbc_is(name + 1, "("))
        return result;
    for (; *text; text++)
        result.lanes[result.count++] = (size_t)(strchr(letters, *text) - letters);
    return result;
}

// Folds `.xyz.yx` into one swizzle, and gives the token after it.
static tbc_token *fold_chain(tbc_token *name, swizzle *folded)
{
    for (; folded->count > 1 && tbc_is(name + 1, "."); name += 2) {
        swizzle next = read_swizzle(name + 2);
        for (size_t i = 0; i < next.count; i++) {
            if (next.lanes[i] >= folded->count)
                return name + 1;
            next.lanes[i] = folded->lanes[next.lanes[i]];
        }
        if (!next.count)
            break;
        *folded = next;
    }
    return name + 1;
}

static tbc_token *start_of_postfix_expression(tbc_token *last)
{
    for (;;) {
        if (tbc_is_any(last, ") ]")) {
            last = last->partner;
            if (!tbc_is(last - 1, "]") && (last[-1].kind != TBC_TOKEN_NAME || tbc_is_any(last - 1, "else return do")))
                return last;
            last--;
        } else if (tbc_is_any(last - 1, ". -> ::") && last[-2].kind != TBC_TOKEN_END) {
            last -= 2;
        } else {
            return last;
        }
    }
}

static bool is_written(tbc_token *name, tbc_token *after)
{
    tbc_token *before = start_of_postfix_expression(name) - 1;
    while (tbc_is(after, ")") && after->partner == before &&
           (before[-1].kind != TBC_TOKEN_NAME || tbc_is_any(before - 1, "else return do"))) {
        before--;
        after++;
    }
    if (tbc_is(after, "["))
        after = tbc_skip(after);
    return tbc_is_any(after, ASSIGNMENTS) || tbc_is_any(before, "++ --");
}

bool tbc_rewrite_swizzle(tbc_token *name)
{
    swizzle folded = read_swizzle(name);
    if (!folded.count)
        return false;
    tbc_token *after = fold_chain(name, &folded);
    tbc_erase((tbc_span){name + 1, after});
    if (folded.count == 1) { // A constant expression may read only the member that was set, which is never `r`.
        tbc_rewrite(name, tbc_format("%c", "xyzw"[folded.lanes[0]]));
        return true;
    }
    const char *lanes = tbc_format("%zu", folded.lanes[0]);
    for (size_t i = 1; i < folded.count; i++)
        lanes = tbc_format("%s, %zu", lanes, folded.lanes[i]);
    tbc_rewrite(name, tbc_format("template %s<%s>()", is_written(name, after) ? "__set" : "__get", lanes));
    return true;
}

void tbc_rewrite_swizzles(tbc_unit *unit)
{
    tbc_map members = {0};
    TBC_EACH (declaration, unit->outline->all)
        if ((*declaration)->parent->class.body)
            TBC_EACH (declarator, (*declaration)->declarators)
                if (declarator->name)
                    tbc_map_put(&members, declarator->name->word, declarator);
    TBC_EACH_TOKEN (token, unit->outline->tokens) {
        bool is_plain_lane = token->word->length == 1 && !strchr("rgba", token->word->text[0]);
        bool folded_away = token->edits && token->edits->replacement;
        if (token->kind == TBC_TOKEN_NAME && !is_plain_lane && !folded_away && !tbc_map_get(&members, token->word))
            tbc_rewrite_swizzle(token);
    }
}
