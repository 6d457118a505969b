// What the environment says: variables, and the user's folders.
#ifndef TBC_RUNTIME_SETTINGS_H
#define TBC_RUNTIME_SETTINGS_H

#include "base/text.h"

const char *tbc_setting(const char *variable);                    // NULL when unset or empty.
double tbc_setting_number(const char *variable, double fallback); // `fallback` unless it is a positive number.

// Tombac's folder in the place that an XDG variable names. False when the user has no home.
bool tbc_user_folder(const char *variable, const char *under_home, tbc_text *path);
void tbc_make_folders(char *path); // Those up to its last slash, as far as it can.

#endif
