// A set of bindings is a list of places. Setting one prepares its contents on the host; uploading makes its resource.
#ifndef TBC_BIND_BINDINGS_H
#define TBC_BIND_BINDINGS_H

#include <stdatomic.h>

#include "bind/array.h"

// What the words after a value, and the flags, ask for.
typedef struct tbc_bind_options {
    uint32_t flags;
    tbc_number number; // TBC_NUMBER_OPAQUE when none is named.
    const tbc_pixel_format_info *format;
    bool mipmaps;
} tbc_bind_options;

typedef struct tbc_contents {
    tbc_block block;   // As the device will hold it.
    const char *dtype; // Set when an array's bytes went in as they are.
    const tbc_shape *shape;
    const tbc_array *target;                  // Receives the results.
    tbc_layout target_layout, element_layout; // Of its items and of the block's, when it was converted.
    const char *alias;                        // The name of the place whose resource this shares, from `offset`.
    bool external;                            // The memory is the caller's, so uploads leave it alone.
    tbc_buffer *buffer;
    size_t offset;
    tbc_texture *texture;
    tbc_sampler *sampler;
} tbc_contents;

typedef struct tbc_place {
    tbc_binding info; // Its resources are borrowed from the contents of this place or, after a swap, of another.
    bool reference;
    bool constant;            // Declared so that `set_bytes` suits it.
    struct tbc_place *parent; // The buffer that holds this resource's address, at `parent_offset`.
    size_t parent_offset;
    tbc_layout layout; // Of one element; see tbc_place_layout.
    tbc_contents contents;
    struct tbc_place *next;
} tbc_place;

// What a name stands for: a place, or a member of its buffer.
typedef struct tbc_path {
    const char *name;
    tbc_place *place;
    const tbc_type *member;      // NULL for the whole place.
    const tbc_member *bit_field; // Set when the member is one.
    size_t offset;
} tbc_path;

struct tbc_bindings {
    atomic_uint references;
    tbc_device *device;
    tbc_function *function;
    const tbc_reflection *reflection;
    tbc_place *places, **end; // Arguments come first, in source order.
    uint64_t seed;
    bool uploaded;
    tbc_arena arena;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `place` is declared.
#define EACH_BOUND(place, bindings)                                                                                    \
    for (tbc_place *place = (bindings)->places; place; place = place->next)                                            \
        if (place->info.bound)
// NOLINTEND(bugprone-macro-parentheses)

// bindings.c
tbc_place *tbc_place_add(tbc_bindings *bindings, tbc_binding info, tbc_error **err);
const tbc_layout *tbc_place_layout(tbc_bindings *bindings, tbc_place *place, tbc_error **err);
const char *tbc_place_noun(const tbc_place *place);
bool tbc_place_is_buffer(const tbc_place *place);
bool tbc_place_is_texture(const tbc_place *place);
void tbc_place_fill(tbc_place *place, const tbc_contents *contents); // Takes the contents over.
void tbc_contents_free(tbc_contents *contents);
const tbc_type *tbc_vector_type(tbc_scalar scalar, uint32_t rows, tbc_arena *arena);
const tbc_shape *tbc_shape_keep(const tbc_shape *shape, tbc_arena *arena);

// path.c
extern const char *const tbc_slot_words[4]; // By tbc_argument_kind.
bool tbc_path_find(tbc_bindings *bindings, const char *name, tbc_path *path, tbc_error **err);
tbc_place *tbc_place_find_uploaded(tbc_bindings *bindings, const char *name, tbc_error **err);

// set.c
bool tbc_bind_options_parse(tbc_bind_options *options, const char *as, bool for_texture, const char *name,
                            tbc_error **err);
bool tbc_path_find_settable(tbc_bindings *bindings, const char *name, tbc_path *path, tbc_error **err);

// The functions that take values or contents may take their block, and leave the rest for the caller to free.
bool tbc_bind_values(tbc_bindings *bindings, const tbc_path *path, tbc_values *values, const tbc_bind_options *options,
                     const tbc_array *target, tbc_error **err);

// buffer.c
const tbc_type *tbc_path_element(const tbc_path *path);
bool tbc_type_is_bytes(const tbc_type *type); // `void` or `char`.
bool tbc_bind_check_length(const tbc_bindings *bindings, const char *name, size_t length, tbc_error **err);
bool tbc_bind_buffer_values(tbc_bindings *bindings, const tbc_path *path, tbc_values *values,
                            const tbc_bind_options *options, const tbc_array *target, tbc_error **err);
bool tbc_bind_buffer_contents(tbc_bindings *bindings, const tbc_path *path, tbc_contents *contents, tbc_error **err);
bool tbc_bind_buffer_object(tbc_bindings *bindings, const tbc_path *path, tbc_buffer *buffer, size_t offset,
                            const tbc_array *holds, tbc_error **err);

// texture.c
bool tbc_bind_texture_values(tbc_bindings *bindings, tbc_place *place, tbc_values *values,
                             const tbc_bind_options *options, const tbc_array *target, tbc_error **err);
bool tbc_bind_texture_generated(tbc_bindings *bindings, tbc_place *place, const tbc_shape *size, bool random,
                                const tbc_bind_options *options, tbc_error **err);
tbc_array *tbc_texture_to_array(const tbc_texture *texture, size_t level, uint32_t flags, tbc_error **err);
bool tbc_texture_download(const tbc_place *place, tbc_error **err);

// generate.c. Fills whole items, whose block must have its size.
bool tbc_generate_iota(tbc_block *block, const tbc_layout *layout, const char *name, tbc_error **err);
bool tbc_generate_random(tbc_block *block, const tbc_layout *layout, const char *name, uint64_t seed, tbc_error **err);

// sampler.c
bool tbc_sampler_parse(const char *text, tbc_sampler_desc *desc, tbc_error **err);

// upload.c
tbc_place *tbc_place_origin(tbc_bindings *bindings, tbc_place *place, size_t *offset, tbc_error **err); // Past aliases.
bool tbc_place_ensure_buffer(tbc_bindings *bindings, tbc_place *place, tbc_error **err); // Even for a small constant.
void tbc_binding_clear(const tbc_binding *info, tbc_blit_encoder *encoder);

#endif
