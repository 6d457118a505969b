#include "runtime/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numeric.h"

const char *tbc_setting(const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && *value ? value : NULL;
}

double tbc_setting_number(const char *variable, double fallback)
{
    const char *text = tbc_setting(variable);
    long double value;
    return text && tbc_number_parse(&text, &value) && value > 0 ? (double)value : fallback;
}

bool tbc_user_folder(const char *variable, const char *under_home, tbc_text *path)
{
    if (tbc_setting(variable))
        tbc_text_format(path, "%s/tombac", tbc_setting(variable));
    else if (tbc_setting("HOME"))
        tbc_text_format(path, "%s/%s/tombac", tbc_setting("HOME"), under_home);
    return path->size > 0;
}

void tbc_make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
}
