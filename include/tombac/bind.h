// Host arrays as a function's arguments, matched by reflection: what the command line and Python do, for any program.
// The rules of tombac.h hold. One thread at a time may use a set of bindings.
//
//     tbc_bindings *bindings = tbc_bindings_create(device, function, &err);
//     tbc_bindings_set_array(bindings, "points", &points, NULL, 0, &err);
//     tbc_bindings_set_text(bindings, "p.gain", "2", &err);
//     tbc_bindings_run(bindings, queue, pipeline, NULL, &err);
//     tbc_array *result = tbc_bindings_read(bindings, "points", 0, &err);
#ifndef TOMBAC_BIND_H
#define TOMBAC_BIND_H

#include "encoder.h"

typedef struct tbc_bindings tbc_bindings;

// An array as NumPy describes one. This struct will not grow.
typedef struct tbc_array {
    void *data;
    // A name ("float32", "bfloat16"), or the `descr` of an NPY header: "<f4", "[('gain', '<f4'), ('', '|V12')]".
    // NULL means bytes that have no type of their own.
    const char *dtype;
    size_t rank;
    const size_t *shape;      // The slowest axis first.
    const ptrdiff_t *strides; // In bytes. NULL means C order with no gaps.
} tbc_array;

// The arrays that this library returns are in C order and the host's byte order. Release only those; NULL is ignored.
TBC_API void tbc_array_release(tbc_array *array);

// The bytes that the items take with no gaps. `data` and `strides` are not read.
TBC_API bool tbc_array_measure(const tbc_array *array, size_t *length, tbc_error **err);

// A copy. With a `dtype`, which must be one number, values convert, and one that an integer cannot hold is an error.
TBC_API tbc_array *tbc_array_convert(const tbc_array *array, const char *dtype, tbc_error **err);

// A copy of one field of a structured array. Nested fields count singly, with names like "light.color"; the name lives
// as long as the copy. Past the last field, returns NULL with no error.
TBC_API tbc_array *tbc_array_field(const tbc_array *array, size_t index, const char **name, tbc_error **err);

// Values agree when |got - want| <= absolute + relative * |want|, or both are NaN.
typedef struct tbc_tolerance {
    double relative, absolute;
} tbc_tolerance;

// For either part: 1e-5 relative and 1e-6 absolute, but 0 for the integers of `got`.
#define TBC_DEFAULT_TOLERANCE (-1.0)

// Compares value by value, whatever the shapes and dtypes. `tolerance` may be NULL, for the defaults. A difference is a
// TBC_ERROR_MISMATCH that says how many values differ, and the worst.
TBC_API bool tbc_array_compare(const tbc_array *got, const tbc_array *want, const tbc_tolerance *tolerance,
                               tbc_error **err);

// Bits. Without BORROW or IN_PLACE an array is copied at once.
typedef enum tbc_bind_flags {
    TBC_BIND_BORROW = 1,    // The array's data outlives the bindings and their work, so it need not be copied.
    TBC_BIND_IN_PLACE = 2,  // As BORROW, and the array receives the results. The CPU uses its memory when it can.
    TBC_BIND_READ_ONLY = 4, // Refuse an argument that the function may write, since its results would be lost.
    TBC_BIND_RAW = 8,       // The bytes as they are, whatever the argument's type.
    TBC_BIND_NUMBERS = 16,  // A list of numbers whose dtype means nothing: by value, even for a struct or `char *`.
    TBC_BIND_PICTURE = 32,  // Unsigned integers stand for 0 to 1, and a format may drop channels.
} tbc_bind_flags;

// The array is (H, W) or (H, W, channels), with a leading axis for volumes, arrays and cubes, and channels in RGBA
// order whatever the format. `format` is a name, or NULL for the one that suits the dtype and `shaded`, the type that
// kernels will see. Append ":mipmaps" for every level, of which this fills the first.
TBC_API tbc_texture *tbc_texture_create_from_array(tbc_device *device, tbc_texture_type type, tbc_scalar shaded,
                                                   const tbc_array *array, const char *format, tbc_error **err);
TBC_API tbc_array *tbc_array_from_texture(const tbc_texture *texture, size_t level, tbc_error **err);

// As tbc_function_create, with constants as text: "cells=4", "0=true", "tint=1,0.5,0". A required constant that is not
// given is an error, unless `default_to_one`, which sets all that are left to 1 and ignores names that do not apply.
TBC_API tbc_function *tbc_function_specialize(tbc_library *library, const char *name, const char *const *constants,
                                              size_t constant_count, bool default_to_one, tbc_error **err);

// Sets one constant of a reflection from text. One number serves every component of a vector.
TBC_API bool tbc_constants_set_text(tbc_constants *constants, const tbc_constant_info *constant, const char *text,
                                    tbc_error **err);

// Later releases may add kinds.
typedef enum tbc_binding_kind {
    TBC_BINDING_BUFFER = 0,
    TBC_BINDING_TEXTURE = 1,
    TBC_BINDING_SAMPLER = 2,
    TBC_BINDING_THREADGROUP = 3,
    TBC_BINDING_ATTRIBUTE = 4, // A member of a vertex function's `[[stage_in]]`, as "in.position": a row a vertex.
    TBC_BINDING_COLOR = 5,     // A fragment function's target, as "color0".
    TBC_BINDING_EXTRA = 6,     // From tbc_bindings_add_buffer.
} tbc_binding_kind;

#define TBC_NO_SLOT UINT32_MAX

// One place for a resource. Owned by the bindings; later releases may append fields.
typedef struct tbc_binding {
    const char *name; // "out", "layers[2]", "p.table".
    tbc_binding_kind kind;
    uint32_t index;       // Its slot, attribute or target number; TBC_NO_SLOT when nested or switched off.
    const tbc_type *type; // As tbc_argument.type.
    uint32_t access;      // tbc_access bits.
    bool nested;          // It is reached through an argument buffer.
    bool required, bound;
    uint32_t components; // Of an attribute: scalars of `type` in each row. Rows are padded to multiples of 4 bytes.
    // The rest is set by tbc_bindings_upload.
    tbc_buffer *buffer;
    size_t offset;
    size_t length;     // From `offset` to the buffer's end; or of threadgroup memory, or of `bytes`.
    const void *bytes; // For `set_bytes`, when a small constant needs no buffer.
    tbc_texture *texture;
    tbc_sampler *sampler;
} tbc_binding;

TBC_API tbc_bindings *tbc_bindings_create(tbc_device *device, tbc_function *function, tbc_error **err);
TBC_API tbc_bindings *tbc_bindings_retain(tbc_bindings *bindings);
TBC_API void tbc_bindings_release(tbc_bindings *bindings);

// Adds a place for a buffer of `scalar` that the function does not take, such as indirect arguments or indices.
TBC_API bool tbc_bindings_add_buffer(tbc_bindings *bindings, const char *name, tbc_scalar scalar, tbc_error **err);
TBC_API void tbc_bindings_set_seed(tbc_bindings *bindings, uint64_t seed); // Of "random:". Default: 0.

// `name` is an argument's name or slot ("buffer3"), and may go on into it: "p.inner.n", "p.dims[1]", "layers[2]". For a
// member that is no resource, `find` gives the buffer that holds it.
TBC_API const tbc_binding *tbc_bindings_find(tbc_bindings *bindings, const char *name, tbc_error **err);
TBC_API const tbc_binding *tbc_bindings_at(const tbc_bindings *bindings, size_t index); // NULL past the end.

// Setting comes before the first upload. Set a whole buffer before its members; those that are not set are zero.
//
// Numbers fill scalars, vectors and matrix columns in order, by value. For `void *`, `char *` and structs an array's
// bytes go in as they are. `as` may be NULL, or words between colons: a dtype or "raw" for a buffer, a pixel format or
// "mipmaps" for a texture. `flags` holds tbc_bind_flags.
TBC_API bool tbc_bindings_set_array(tbc_bindings *bindings, const char *name, const tbc_array *array, const char *as,
                                    uint32_t flags, tbc_error **err);

// Any value of the command line but a file: "1,2,0.5", "zeros:8x4096:float32", "random:640x360:r32float", "@x+256",
// "linear,repeat", or a length of threadgroup memory.
TBC_API bool tbc_bindings_set_text(tbc_bindings *bindings, const char *name, const char *text, tbc_error **err);

// `holds` may be NULL. Otherwise it describes the contents, which must already lie as the argument's type needs.
TBC_API bool tbc_bindings_set_buffer(tbc_bindings *bindings, const char *name, tbc_buffer *buffer, size_t offset,
                                     const tbc_array *holds, tbc_error **err);
TBC_API bool tbc_bindings_set_texture(tbc_bindings *bindings, const char *name, tbc_texture *texture, tbc_error **err);
TBC_API bool tbc_bindings_set_sampler(tbc_bindings *bindings, const char *name, tbc_sampler *sampler, tbc_error **err);

// Checks that nothing is missing, makes the resources, and records blits that fill them; with NULL `commands`, fills
// them at once. Another upload undoes swaps and restores the contents, except of what the caller made or set IN_PLACE.
TBC_API bool tbc_bindings_upload(tbc_bindings *bindings, tbc_command_buffer *commands, tbc_error **err);

// The rest follow an upload.

// The size of the first writable texture, else of the first writable buffer, that has the dimensions of the kernel's
// position argument; one thread when it has none. `source`, unless NULL, receives that argument's name, or "".
TBC_API bool tbc_bindings_default_threads(tbc_bindings *bindings, tbc_size *threads, const char **source,
                                          tbc_error **err);
// For a dispatch of whole threadgroups: a size that suits the device, in the dimensions of the position argument.
TBC_API tbc_size tbc_bindings_default_group_size(const tbc_bindings *bindings, const tbc_compute_pipeline *pipeline);

TBC_API void tbc_bindings_encode(const tbc_bindings *bindings, tbc_compute_encoder *encoder);
TBC_API bool tbc_bindings_swap(tbc_bindings *bindings, const char *first, const char *second, tbc_error **err);
TBC_API bool tbc_bindings_clear(tbc_bindings *bindings, const char *name, tbc_blit_encoder *encoder, tbc_error **err);

// Once the work has finished. `read` gives the element's dtype, without padding, in the shape that was set. `flags` may
// be TBC_BIND_RAW for the bytes, or TBC_BIND_PICTURE for floats from normalised formats that are not 8 or 16-bit unorm.
TBC_API tbc_array *tbc_bindings_read(tbc_bindings *bindings, const char *name, uint32_t flags, tbc_error **err);
TBC_API bool tbc_bindings_download(tbc_bindings *bindings, tbc_error **err); // Into the arrays set IN_PLACE.

// A size of all zeros is one that is not given.
typedef struct tbc_run_desc {
    tbc_size threads;    // Default: tbc_bindings_default_threads.
    tbc_size groups;     // Instead of `threads`.
    tbc_size group_size; // Default: one that suits the device and the kernel.
    double timeout;      // Default: never.
    double *seconds;     // Receives the device time.
    // For a caller that must stay responsive. Work that outlasts a tenth of a second leaves its command buffer here,
    // and the call succeeds: waiting for it, releasing it, `seconds` and the download are then the caller's.
    tbc_command_buffer **unfinished;
} tbc_run_desc;

// Uploads, dispatches once, waits and downloads.
TBC_API bool tbc_bindings_run_sized(tbc_bindings *bindings, tbc_queue *queue, tbc_compute_pipeline *pipeline,
                                    const tbc_run_desc *desc, size_t desc_size, tbc_error **err);
static inline bool tbc_bindings_run(tbc_bindings *bindings, tbc_queue *queue, tbc_compute_pipeline *pipeline,
                                    const tbc_run_desc *desc, tbc_error **err)
{
    return tbc_bindings_run_sized(bindings, queue, pipeline, desc, sizeof *desc, err);
}

#endif
