// Compiled apart from the rest of the library, since the rest makes what this holds.
#include "parallel/library.h"

#ifdef TBC_BUILT_FOLDER
#include "runtime/embed.h"

#define X(name) TBC_EMBED_FILE(tbc_##name##_built, TBC_BUILT_FOLDER "/" #name ".tbclib");
TBC_KERNEL_FILES(X)
#undef X
#define X(name) {tbc_##name##_built, tbc_##name##_built_end},
#else
#define X(name) {NULL, NULL},
#endif

const struct tbc_built_file tbc_built_files[TBC_KERNEL_FILE_COUNT] = {TBC_KERNEL_FILES(X)};
