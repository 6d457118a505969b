// From Metal source to LLVM IR: preprocess, outline, rewrite into C++, run clang, link.
//
// A program's module is clang's unoptimised nvptx64 output (structs and vectors pass `byval`), with full debug info and
// no fast-math flags. Device and constant memory are both address space 1; in debug info, which does not tell them
// apart, an entry point's pointer has a "space" attribute instead (see below). Threadgroup variables are globals in
// space 3, named `...__tbc_shared_NAME`. Everything but the requested functions has internal linkage.
//
// Attributes are marker calls. Strings are constant globals, perhaps behind an addrspacecast. `value` is a constant
// unless it depends on function constants; then it folds once they are set.
//   void @__tbc_parameter_attribute(i32 position, ptr name, ptr word, i1 has_value, i64 value)
//       Opens the body of each entry point. `position` counts source parameters from 0; -1 is the function itself. One
//       entry point may call another, so read these before inlining.
//   void @__tbc_member_attribute(ptr member, ptr name, ptr word, i1 has_value, i64 value)
//       In the functions of tbc_front_program.structs, which nothing calls.
// Every parameter of an entry point, and every pointer or reference member of a struct, also gets the attribute
// "space", whose value is the tbc_address_space that it points into (0 for anything else).
//
//   i1 @__tbc_constant_defined(ptr variable)   is `is_function_constant_defined`; the operand is a tbc_front_global.
//
// Standard library code has file names that start with TBC_FRONT_STDLIB. Its vector and matrix operators have no debug
// info, so once inlined they take their caller's line: give fast-math flags, after inlining, to just the instructions
// whose own (innermost) location is in a user's file.
//
// In debug info the library's types are `vector<T[N]>` and `packed_vector<vector<T[N]>>` in namespace `__tbc_types`,
// and `matrix<T, Columns, Rows>` and `array<T, N>` in `metal`.
#ifndef TBC_COMPILER_FRONT_H
#define TBC_COMPILER_FRONT_H

#include <llvm-c/Core.h>

#include "compiler/support/memory.h"
#include "format/bundle.h"
#include "tombac/reflection.h"

// Absolute, or clang would put the build folder before it in the precompiled header.
#define TBC_FRONT_STDLIB "/<stdlib>/"

#define TBC_MARKERS_METHOD "__tbc_markers" // Of a struct; see tbc_front_struct.

typedef struct tbc_front_library tbc_front_library;

typedef struct tbc_front_function {
    const char *name;
    tbc_stage stage;
    // NULL when it could not be built; then `error` and the rest say why. One that needs a definition which no file has
    // keeps its value, so that it can be described, and has an error too.
    LLVMValueRef value;
    tbc_error_code error;
    const char *message;
    TBC_LIST(tbc_diagnostic) diagnostics; // Not yet reported. With TBC_ERROR_COMPILE they hold an error.
} tbc_front_function;

// A program-scope variable with an attribute: a function constant or a built-in. The variable is zero-filled, is not
// marked constant, is never stored to, and has debug info. Linked files may each have one for the same constant.
typedef struct tbc_front_global {
    LLVMValueRef variable;
    const char *name;
    const char *attribute; // "function_constant", "thread_position_in_grid", ...
    uint32_t index;        // Of a function constant.
    bool optional;         // The source passes it to `is_function_constant_defined`.
} tbc_front_global;

// A program-scope constant that is computed, as from function constants. llvm.global_ctors runs these in order.
typedef struct tbc_front_derived {
    LLVMValueRef variable, initialiser;
} tbc_front_derived;

typedef struct tbc_front_struct {
    LLVMMetadataRef type; // The DICompositeType.
    LLVMValueRef markers; // A function with its __tbc_member_attribute calls. It has external linkage: delete it.
} tbc_front_struct;

// Lines under `#pragma METAL fp`. A NULL field is as the library's options say.
typedef struct tbc_front_math_region {
    const char *file;
    uint32_t first_line, last_line;
    const char *math_mode; // "fast", "relaxed" or "safe".
    const char *contract;  // "off", "on" or "fast".
} tbc_front_math_region;

// Holds only what the requested functions can reach, and the markers of structs.
typedef struct tbc_front_program {
    LLVMModuleRef module;          // NULL when no function could be built.
    tbc_front_function *functions; // One for each name, in order.
    TBC_LIST(tbc_front_global) globals;
    TBC_LIST(tbc_front_derived) derived;
    TBC_LIST(tbc_front_struct) structs;
    TBC_LIST(tbc_front_math_region) math_regions;
} tbc_front_program;

// The whole "library" operation of format/protocol.h: reports diagnostics and fills tbc_reply(), which the caller
// sends.
void tbc_front_make_library(const tbc_bundle *request);

// Opens that reply's part "library", and makes its files known to tbc_report_source.
tbc_front_library *tbc_front_open(const tbc_part *library);

// The JSON of the request that made the library, for "math_mode" and the like.
const json_t *tbc_front_options(const tbc_front_library *library);

// Builds listed functions, or instantiations such as "square<float, 4>", into one module.
tbc_front_program tbc_front_build(tbc_front_library *library, const char *const *names, size_t count);

// tombac-cc with arguments, which is how the build makes the standard library. Returns the exit status.
int tbc_front_tool(int argc, char **argv);

#endif
