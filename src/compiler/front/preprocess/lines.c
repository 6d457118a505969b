// `#line`. Each name that it gives becomes a file whose lines are the text that was numbered so, which lets a message
// quote the text that it is about.
#include <stdlib.h>

#include "base/numbers.h"
#include "compiler/front/preprocess/preprocess.h"

enum { MAX_LINE = 1 << 20 };

static tbc_source *renumbered(tbc_preprocessor *preprocessor, const char *path)
{
    TBC_EACH (known, preprocessor->renumbered)
        if (!strcmp((*known)->path, path))
            return *known;
    tbc_source *added = TBC_NEW(tbc_source, 1);
    added->path = path;
    TBC_PUSH(preprocessor->renumbered, added);
    return added;
}

void tbc_obey_line(tbc_preprocessor *preprocessor, tbc_open_file *in, const tbc_token *directive, tbc_span operand)
{
    operand = tbc_expand_all(&preprocessor->expander, operand);
    char *end;
    unsigned long number = strtoul(operand.first->word->text, &end, 10);
    if (operand.first->kind != TBC_TOKEN_NUMBER || *end || number > MAX_LINE)
        tbc_stop_at(directive, "#line takes a number up to %d, and then perhaps a file's name in quotes", MAX_LINE);
    const char *path = operand.first[1].kind == TBC_TOKEN_STRING ? tbc_unquote(operand.first + 1)
                       : in->renumbered                          ? in->renumbered->path
                                                                 : in->file->path;
    in->renumbered = renumbered(preprocessor, path);
    in->line_shift = (uint32_t)TBC_MAX(number, 1) - in->next[-1].line - 1;
}

// Where the line that `token` is on starts. Calls come in the order of the file.
static const char *physical_line(tbc_open_file *in, const tbc_token *token)
{
    const char *text = in->file->text;
    for (; in->quoted_line + 1 < token->line && text[in->quoted_offset]; in->quoted_line++) {
        in->quoted_offset += strcspn(text + in->quoted_offset, "\r\n");
        in->quoted_offset += tbc_line_ending(text + in->quoted_offset, text + in->file->size);
    }
    return text + in->quoted_offset;
}

tbc_token tbc_renumber(tbc_open_file *in, const tbc_token *token)
{
    tbc_token moved = *token;
    if (!in->renumbered)
        return moved;
    moved.file = in->renumbered;
    moved.line += in->line_shift;
    while (in->renumbered->lines.count < moved.line)
        TBC_PUSH(in->renumbered->lines, "");
    in->renumbered->lines.items[moved.line - 1] = physical_line(in, token);
    return moved;
}

void tbc_join_renumbered_lines(tbc_source *renumbered)
{
    tbc_text text = {0};
    TBC_EACH (line, renumbered->lines) {
        tbc_text_append(&text, *line, strcspn(*line, "\r\n"));
        tbc_text_add(&text, "\n");
    }
    renumbered->size = text.size;
    renumbered->text = tbc_keep(&text);
}
