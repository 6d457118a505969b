// Sizes that depend on constants. Each axis is numbers and names joined by * and /, and division rounds up.
#include <ctype.h>
#include <string.h>

#include "base/numbers.h"
#include "base/numeric.h"
#include "cli/candidates.h"

// The longest name wins, since the x between axes may also be a letter of one.
static bool read_term(const cli_command *command, const char **text, size_t *value)
{
    if (isdigit((unsigned char)**text))
        return tbc_number_parse_size(text, value);
    const char *found = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < command->options.count; i++) {
        cli_pair option = command->options.items[i];
        size_t length = strcspn(option.value, "=");
        bool names = strcmp(option.name, "--constant") == 0 || strcmp(option.name, "-D") == 0;
        if (names && option.value[length] && length >= longest && strncmp(*text, option.value, length) == 0) {
            found = option.value + length + 1;
            longest = length;
        }
    }
    *text += longest;
    return found && tbc_number_parse_size(&found, value) && !*found;
}

static bool read_axis(const cli_command *command, const char **text, size_t *value, size_t *undivided)
{
    if (!read_term(command, text, value))
        return false;
    *undivided = *value;
    while (**text == '*' || **text == '/') {
        bool divides = *(*text)++ == '/';
        size_t term;
        if (!read_term(command, text, &term) || (divides ? !term : __builtin_mul_overflow(*value, term, value)))
            return false;
        *value = divides ? tbc_divide_up(*value, term) : *value;
    }
    return true;
}

bool cli_evaluate_size(cli_command *command, const char *option, const char *text, tbc_size *size, tbc_size *undivided,
                       tbc_error **err)
{
    size_t axes[3] = {1, 1, 1}, whole[3] = {1, 1, 1};
    const char *rest = text;
    bool ok = read_axis(command, &rest, &axes[0], &whole[0]);
    for (int axis = 1; ok && axis < 3 && tolower((unsigned char)*rest) == 'x'; axis++) {
        rest++;
        ok = read_axis(command, &rest, &axes[axis], &whole[axis]);
    }
    *size = (tbc_size){axes[0], axes[1], axes[2]};
    if (undivided)
        *undivided = (tbc_size){whole[0], whole[1], whole[2]};
    return (ok && !*rest && axes[0] && axes[1] && axes[2]) ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                    "%s takes a size such as 16x16 or 4096/cells, where 'cells' is a --constant or -D that is a whole "
                    "number above 0; not '%s'",
                    option, text);
}
