// Files built into the library. The build makes a C file depend on the .metal file of its name.
#ifndef TBC_RUNTIME_EMBED_H
#define TBC_RUNTIME_EMBED_H

// Declares `const char name[]`, holding a file and a NUL, which `name_end` points at.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name, not an expression.
#define TBC_EMBED_FILE(name, path)                                                                                     \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection");           \
    extern const char name[] __attribute__((visibility("hidden"))), name##_end[] __attribute__((visibility("hidden")))
// NOLINTEND(bugprone-macro-parentheses)

#define TBC_EMBED(name, path) TBC_EMBED_FILE(name, TBC_SOURCE_FOLDER "/" path)

#endif
