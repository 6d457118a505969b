// Talking to tombac-cc. One process reads one request bundle on standard input and writes one reply bundle on standard
// output. Paths and source text in JSON go through tbc_json_from_bytes.
//
// Every request has "version" and "operation". Every reply has "diagnostics" (see below) and, on failure,
// "error": {"code": a tbc_error_code, "message"}. For TBC_ERROR_COMPILE the diagnostics are the message.
//
// "library"   Snapshots and checks the sources.
//   request   "sources": [{"path"} or {"name", "part"}], "include": [directory], "define": ["NAME" or "NAME=VALUE"],
//             "language": 320, "math_mode": "fast" | "relaxed" | "safe", "precise_functions": bool,
//             "round_texture_writes": bool, "directory": what relative paths start from
//   reply     "functions": [{"name", "stage": a tbc_stage}], "templates": [name of an entry point template],
//             "dependencies": [{"path", "hash": of its bytes, or null for a file that was sought and absent}],
//             part "library", which only the compiler reads
//             part "snapshot": a bundle of the request and every user file read, from which any release can rebuild
//   A request may hold just the part "snapshot" instead. The compiler then reads no user file.
//
// "reflect"   Describes functions without their constants, many in one run.
//   request   part "library", "names": [name]
//   reply     "functions": [reflection, or {"name", "code": a tbc_error_code, "error": message}]
//
// "function"  Builds one function with its constants.
//   request   part "library", "name": a listed name or a template's "square<float, 4>",
//             "constants": [{"name" or "index", "scalar": a tbc_scalar, "bits": [each component's bits]}]
//   reply     "reflection", "traits", part "function", which only the compiler reads
//
// "join"      Puts a vertex or fragment function inside a kernel that calls __tbc_call_stage. The result is a kernel
//             that takes the arguments of both, its own first.
//   request   part "functions": a bundle of the parts "kernel" and "stage", each a "function",
//             "inputs" and "outputs": [[a parameter's position, bytes into it or the result, a tbc_scalar, stage word]]
//   reply     as for "function"
//
// "kernel"    Makes machine code.
//   request   part "function", "variant"
//   reply     part "code": a shared object, or PTX text. Its entry point is TBC_KERNEL_SYMBOL.
#ifndef TBC_FORMAT_PROTOCOL_H
#define TBC_FORMAT_PROTOCOL_H

#include "format/bundle.h"

enum { TBC_PROTOCOL_VERSION = 1 };

// [{"severity": a tbc_severity, "file", "line", "column", "message", "source_line"}]
json_t *tbc_diagnostics_to_json(const tbc_diagnostic *diagnostics, size_t count);

// As many as the array holds; NULL when out of memory.
tbc_diagnostic *tbc_diagnostics_from_json(const json_t *json, tbc_arena *arena);

#endif
