// Directives, and the stream of tokens that they leave.
#include "compiler/front/preprocess/preprocess.h"

#include "compiler/front/edits.h"
#include "compiler/support/report.h"

enum { MAX_INCLUDE_DEPTH = 200, MAX_TOKENS_READ = 1 << 24 };

typedef struct pushed_macro {
    tbc_macro *macro;
    struct pushed_macro *below;
} pushed_macro;

static tbc_open_file *current(tbc_preprocessor *in)
{
    return &in->files.items[in->files.count - 1];
}

static void enter(tbc_preprocessor *in, tbc_source *file, const tbc_token *where)
{
    if (in->files.count > MAX_INCLUDE_DEPTH)
        tbc_stop_at(where, "includes nest deeper than the limit of %d; does '%s' lack an include guard?",
                    MAX_INCLUDE_DEPTH, file->path);
    if (!file->tokens.count)
        file->tokens = tbc_lex(file, file->text, file->size);
    in->tokens_read += file->tokens.count;
    if (in->tokens_read > MAX_TOKENS_READ)
        tbc_stop_at(where, "the file and its includes pass the limit of %d tokens; split it", MAX_TOKENS_READ);
    tbc_map_put(&in->included, file->identity, file);
    TBC_PUSH(in->files, (tbc_open_file){.file = file, .next = file->tokens.items, .conditions = in->conditions.count});
}

tbc_source *tbc_find_header(tbc_preprocessor *preprocessor, const tbc_token *where, tbc_span operand, const char **name)
{
    tbc_token *close = operand.first < operand.end && tbc_is(operand.first, "<") ? tbc_find(operand, ">") : NULL;
    if (close)
        *name = tbc_spell((tbc_span){operand.first + 1, close});
    else if (operand.first < operand.end && operand.first->word->text[0] == '"' && operand.first->word->length > 1)
        *name = tbc_copy(operand.first->word->text + 1, operand.first->word->length - 2);
    else
        tbc_stop_at(where, "expected \"FILE\" or <FILE>");
    return tbc_sources_find(preprocessor->sources, current(preprocessor)->file, *name, close != NULL);
}

static void include(tbc_preprocessor *in, const tbc_token *directive, tbc_span operand)
{
    const tbc_token *where = operand.first < operand.end ? operand.first : directive;
    if (where->kind == TBC_TOKEN_NAME)
        operand = tbc_expand_all(&in->expander, operand);
    const char *name;
    tbc_source *file = tbc_find_header(in, where, operand, &name);
    if (!file)
        tbc_stop_at(where, "'%s' file not found; name its folder with -I", name);
    if (tbc_is(directive, "import"))
        tbc_map_put(&in->only_once, file->identity, file);
    if (!tbc_map_get(&in->only_once, file->identity) || !tbc_map_get(&in->included, file->identity))
        enter(in, file, where);
}

static const tbc_token *macro_name(const tbc_token *directive, tbc_span operand)
{
    if (operand.first == operand.end || operand.first->kind != TBC_TOKEN_NAME)
        tbc_stop_at(directive, "#%s needs a macro's name", directive->word->text);
    return operand.first;
}

static bool starts_directive(const tbc_token *token)
{
    return token->starts_line && tbc_is(token, "#");
}

// Moves to the directive that ends the branch.
static void skip_branch(tbc_open_file *file)
{
    for (int depth = 0; file->next->kind != TBC_TOKEN_END; file->next++) {
        if (!starts_directive(file->next) || file->next[1].starts_line)
            continue;
        const tbc_token *name = file->next + 1;
        if (!depth && tbc_is_any(name, "elif elifdef elifndef else endif"))
            return;
        depth += tbc_is_any(name, "if ifdef ifndef") - tbc_is(name, "endif");
    }
}

static bool branch_holds(tbc_preprocessor *in, const tbc_token *directive, tbc_span operand)
{
    if (tbc_is_any(directive, "if elif"))
        return tbc_condition_holds(in, directive, operand);
    return tbc_is(directive, "else") ||
           tbc_is_defined(in, macro_name(directive, operand)) == tbc_is_any(directive, "ifdef elifdef");
}

static void branch(tbc_preprocessor *in, const tbc_token *directive, tbc_span operand)
{
    if (tbc_is_any(directive, "if ifdef ifndef"))
        TBC_PUSH(in->conditions, (tbc_open_condition){.directive = directive});
    else if (in->conditions.count == current(in)->conditions)
        tbc_stop_at(directive, "#%s without #if", directive->word->text);
    tbc_open_condition *condition = &in->conditions.items[in->conditions.count - 1];
    if (tbc_is(directive, "endif"))
        in->conditions.count--;
    else if (!condition->taken && branch_holds(in, directive, operand))
        condition->taken = true;
    else
        skip_branch(current(in));
}

static void push_or_pop_macro(tbc_preprocessor *in, bool push, const tbc_word *name)
{
    pushed_macro *top = tbc_map_get(&in->pushed_macros, name);
    if (push) {
        pushed_macro *added = TBC_NEW(pushed_macro, 1);
        *added = (pushed_macro){tbc_map_get(&in->expander.macros, name), top};
        tbc_map_put(&in->pushed_macros, name, added);
    } else if (top) {
        tbc_map_put(&in->expander.macros, name, top->macro);
        tbc_map_put(&in->pushed_macros, name, top->below);
    }
}

// Obeys the preprocessor's own pragmas. Any other becomes a token; else the result is a TBC_TOKEN_END.
static tbc_token pragma(tbc_preprocessor *in, const tbc_token *where, tbc_span words)
{
    tbc_token token = *where;
    token.kind = TBC_TOKEN_END;
    if (words.first == words.end)
        return token;
    if (tbc_is(words.first, "once")) {
        tbc_map_put(&in->only_once, current(in)->file->identity, current(in)->file);
    } else if (tbc_is_any(words.first, "push_macro pop_macro")) {
        if (words.first + 2 < words.end && words.first[2].kind == TBC_TOKEN_STRING)
            push_or_pop_macro(in, tbc_is(words.first, "push_macro"), tbc_word_of(tbc_unquote(words.first + 2)));
    } else {
        tbc_span rest = {words.first + 1, words.end};
        if (tbc_is_any(words.first, "unroll clang GCC pack"))
            rest = tbc_expand_all(&in->expander, rest);
        token.kind = TBC_TOKEN_PRAGMA;
        token.word = tbc_word_of(tbc_format("%s %s", words.first->word->text, tbc_spell(rest)));
    }
    return token;
}

static void obey(tbc_preprocessor *in, const tbc_token *directive, tbc_span operand)
{
    if (tbc_is(directive, "define") && macro_name(directive, operand))
        tbc_macro_define(&in->expander, operand);
    else if (tbc_is_any(directive, "if ifdef ifndef elif elifdef elifndef else endif"))
        branch(in, directive, operand);
    else if (tbc_is_any(directive, "include import"))
        include(in, directive, operand);
    else if (tbc_is(directive, "undef"))
        tbc_map_put(&in->expander.macros, macro_name(directive, operand)->word, NULL);
    else if (tbc_is(directive, "error"))
        tbc_stop_at(directive, "%s", tbc_spell(operand));
    else if (tbc_is(directive, "warning"))
        TBC_PUSH(in->warnings, tbc_diagnostic_at(directive, TBC_SEVERITY_WARNING, tbc_spell(operand)));
    else if (tbc_is(directive, "line") || directive->kind == TBC_TOKEN_NUMBER)
        tbc_obey_line(in, current(in), directive, (tbc_span){operand.first - !tbc_is(directive, "line"), operand.end});
    else if (!tbc_is(directive, "ident"))
        tbc_stop_at(directive, "unknown directive '#%s'", directive->word->text);
}

// The rest of the line that `#` starts.
static tbc_span read_directive(tbc_open_file *file)
{
    tbc_span line = {.first = ++file->next};
    while (!file->next->starts_line)
        file->next++;
    line.end = file->next;
    if (!file->renumbered)
        return line;
    size_t count = (size_t)(line.end - line.first);
    tbc_token *moved = TBC_NEW(tbc_token, count + 1);
    for (size_t i = 0; i < count; i++)
        moved[i] = tbc_renumber(file, &line.first[i]);
    moved[count] = *line.end;
    return (tbc_span){moved, moved + count};
}

static tbc_token read_files(void *reader)
{
    for (tbc_preprocessor *in = reader;;) {
        tbc_open_file *file = current(in);
        if (file->next->kind == TBC_TOKEN_END) {
            if (in->conditions.count > file->conditions)
                tbc_stop_at(in->conditions.items[in->conditions.count - 1].directive, "this condition has no #endif");
            if (in->files.count == 1)
                return *file->next;
            in->files.count--;
            continue;
        }
        if (!starts_directive(file->next))
            return tbc_renumber(file, file->next++);
        tbc_span line = read_directive(file);
        if (line.first == line.end)
            continue;
        const tbc_token *directive = line.first;
        tbc_span operand = {line.first + 1, line.end};
        if (!tbc_is(directive, "pragma")) {
            obey(in, directive, operand);
            continue;
        }
        tbc_token token = pragma(in, directive, operand);
        if (token.kind == TBC_TOKEN_PRAGMA)
            return token;
    }
}

static tbc_token pragma_operator(tbc_preprocessor *in, const tbc_token *where)
{
    tbc_token open = tbc_expand_next(&in->expander), string = tbc_expand_next(&in->expander);
    tbc_token close = tbc_expand_next(&in->expander);
    if (!tbc_is(&open, "(") || string.kind != TBC_TOKEN_STRING || !tbc_is(&close, ")"))
        tbc_stop_at(where, "_Pragma takes one string in parentheses");
    const char *text = tbc_unquote(&string);
    tbc_tokens words = tbc_lex(NULL, text, strlen(text));
    return pragma(in, where, (tbc_span){words.items, words.items + words.count - 1});
}

static void read_all(tbc_preprocessor *in)
{
    tbc_tokens output = {0};
    TBC_PUSH(output, (tbc_token){.word = tbc_word_of("")});
    tbc_token carrier = {0}; // Holds the pragmas until their token comes.
    for (bool ended = false; !ended;) {
        tbc_token token = tbc_expand_next(&in->expander);
        ended = token.kind == TBC_TOKEN_END;
        if (tbc_is(&token, "_Pragma"))
            token = pragma_operator(in, &token);
        if (token.kind == TBC_TOKEN_PRAGMA) {
            tbc_add_pragma(&carrier, &token);
        } else if (token.kind != TBC_TOKEN_END || ended) {
            token.edits = carrier.edits;
            carrier.edits = NULL;
            TBC_PUSH(output, token);
        }
    }
    in->output = (tbc_span){output.items + 1, output.items + output.count - 1};
}

tbc_preprocessor *tbc_preprocess(tbc_sources *sources, tbc_source *root)
{
    tbc_preprocessor *in = TBC_NEW(tbc_preprocessor, 1);
    *in = (tbc_preprocessor){.sources = sources, .expander = {.read = read_files, .reader = in}};
    tbc_source *options = TBC_NEW(tbc_source, 1);
    const char *text = tbc_predefinitions(sources->options);
    *options =
        (tbc_source){.path = "<options>", .identity = tbc_word_of("<options>"), .text = text, .size = strlen(text)};
    enter(in, root, NULL);
    enter(in, options, NULL);
    read_all(in);
    TBC_EACH (each, in->renumbered) {
        tbc_join_renumbered_lines(*each);
        tbc_report_source((*each)->path, (*each)->text, (*each)->size);
    }
    return in;
}
