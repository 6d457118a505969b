// Files built into the library. The build makes a C file depend on the .metal file of its name.
#ifndef TBC_RUNTIME_EMBED_H
#define TBC_RUNTIME_EMBED_H

// Declares `const char name[]`, holding the file at `path` below src/ and a NUL.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name, not an expression.
#define TBC_EMBED(name, path)                                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" TBC_SOURCE_FOLDER "/" path "\"\n.byte 0\n.popsection");     \
    extern const char name[] __attribute__((visibility("hidden")))
// NOLINTEND(bugprone-macro-parentheses)

#endif
