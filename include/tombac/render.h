// Drawing: render pipelines, depth and stencil states, and render encoders. The rules of tombac.h and encoder.h hold.
// Any thread may use a pipeline or a state at any time. Structs that lie inside a descriptor will not grow.
#ifndef TOMBAC_RENDER_H
#define TOMBAC_RENDER_H

#include "encoder.h"

typedef struct tbc_render_pipeline tbc_render_pipeline;
typedef struct tbc_depth_stencil_state tbc_depth_stencil_state;
typedef struct tbc_render_encoder tbc_render_encoder;

enum { TBC_COLOR_TARGETS = 8, TBC_VERTEX_ATTRIBUTES = 31 };

// How an attribute's components lie in a buffer, where that is not one number after another.
typedef enum tbc_vertex_packing {
    TBC_VERTEX_PLAIN = 0,
    TBC_VERTEX_BGRA8 = 1,   // Four normalised uchars, blue first.
    TBC_VERTEX_RGB10A2 = 2, // Four normalised components in one int or uint.
} tbc_vertex_packing;

// MTLVertexFormatUChar4Normalized is {TBC_SCALAR_UCHAR, 4, true}. Missing components come from (0, 0, 0, 1).
typedef struct tbc_vertex_attribute {
    tbc_scalar scalar;   // Char to uint, half or float. Default: that of the function's member.
    uint32_t components; // Default: as many as the member has.
    bool normalized;     // Integers stand for 0 to 1, or -1 to 1.
    tbc_vertex_packing packing;
    uint32_t offset;       // A multiple of the scalar's size.
    uint32_t buffer_index; // In the same table as `[[buffer(n)]]`.
} tbc_vertex_attribute;

typedef enum tbc_step_function {
    TBC_STEP_PER_VERTEX = 0,
    TBC_STEP_PER_INSTANCE = 1,
    TBC_STEP_CONSTANT = 2,
} tbc_step_function;

typedef struct tbc_vertex_layout {
    uint32_t stride; // A multiple of 4. Default: to the end of its last attribute, rounded up.
    tbc_step_function step_function;
    uint32_t step_rate; // Instances for each element. Default: 1.
} tbc_vertex_layout;

typedef enum tbc_blend_factor {
    TBC_BLEND_DEFAULT = 0, // One for the source, zero for the destination.
    TBC_BLEND_ZERO = 1,
    TBC_BLEND_ONE = 2,
    TBC_BLEND_SOURCE_COLOR = 3,
    TBC_BLEND_ONE_MINUS_SOURCE_COLOR = 4,
    TBC_BLEND_SOURCE_ALPHA = 5,
    TBC_BLEND_ONE_MINUS_SOURCE_ALPHA = 6,
    TBC_BLEND_DESTINATION_COLOR = 7,
    TBC_BLEND_ONE_MINUS_DESTINATION_COLOR = 8,
    TBC_BLEND_DESTINATION_ALPHA = 9,
    TBC_BLEND_ONE_MINUS_DESTINATION_ALPHA = 10,
    TBC_BLEND_BLEND_COLOR = 11,
    TBC_BLEND_ONE_MINUS_BLEND_COLOR = 12,
    TBC_BLEND_BLEND_ALPHA = 13,
    TBC_BLEND_ONE_MINUS_BLEND_ALPHA = 14,
    TBC_BLEND_SOURCE1_COLOR = 15,
    TBC_BLEND_ONE_MINUS_SOURCE1_COLOR = 16,
    TBC_BLEND_SOURCE1_ALPHA = 17,
    TBC_BLEND_ONE_MINUS_SOURCE1_ALPHA = 18,
    TBC_BLEND_SOURCE_ALPHA_SATURATED = 19,
} tbc_blend_factor;

typedef enum tbc_blend_operation {
    TBC_BLEND_ADD = 0,
    TBC_BLEND_SUBTRACT = 1, // The destination from the source.
    TBC_BLEND_REVERSE_SUBTRACT = 2,
    TBC_BLEND_MIN = 3, // These two ignore the factors.
    TBC_BLEND_MAX = 4,
} tbc_blend_operation;

typedef struct tbc_blend {
    tbc_blend_factor source, destination;
    tbc_blend_operation operation;
} tbc_blend;

// Bits, as in MTLColorWriteMask.
typedef enum tbc_channel {
    TBC_CHANNEL_ALPHA = 1,
    TBC_CHANNEL_BLUE = 2,
    TBC_CHANNEL_GREEN = 4,
    TBC_CHANNEL_RED = 8,
    TBC_CHANNEL_ALL = 15,
} tbc_channel;

typedef struct tbc_color_target {
    tbc_pixel_format format; // Default: no target.
    bool blending;
    tbc_blend rgb, alpha;
    uint32_t kept_channels; // tbc_channel bits that are not written: the complement of Metal's write mask.
} tbc_color_target;

typedef struct tbc_render_pipeline_desc {
    tbc_function *vertex_function, *fragment_function; // With no fragment function, only depth and stencil are drawn.
    tbc_library *library; // A function that is not given is made from this, its name and the constants.
    const char *vertex_name, *fragment_name;
    const tbc_constants *constants;
    tbc_vertex_attribute attributes[TBC_VERTEX_ATTRIBUTES]; // By `[[attribute(n)]]`. Those not read are ignored.
    tbc_vertex_layout layouts[TBC_BUFFER_SLOTS];            // By buffer index.
    tbc_color_target colors[TBC_COLOR_TARGETS];
    tbc_pixel_format depth_format, stencil_format; // Default: none.
    bool rasterization_disabled;                   // Runs just the vertex function, once for each vertex.
    uint32_t sample_count;                         // Default: 1. Any other is refused.
    const char *label;                             // Default: the name of the fragment function, or the vertex one.
} tbc_render_pipeline_desc;

// Checks that the functions and formats fit each other. Machine code is built when first needed.
TBC_API tbc_render_pipeline *tbc_render_pipeline_create_sized(tbc_device *device, const tbc_render_pipeline_desc *desc,
                                                              size_t desc_size, tbc_error **err);
static inline tbc_render_pipeline *tbc_render_pipeline_create(tbc_device *device, const tbc_render_pipeline_desc *desc,
                                                              tbc_error **err)
{
    return tbc_render_pipeline_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_render_pipeline *tbc_render_pipeline_retain(tbc_render_pipeline *pipeline);
TBC_API void tbc_render_pipeline_release(tbc_render_pipeline *pipeline);

TBC_API tbc_device *tbc_render_pipeline_device(const tbc_render_pipeline *pipeline);
TBC_API tbc_function *tbc_render_pipeline_function(const tbc_render_pipeline *pipeline, tbc_stage stage); // Or NULL.

// As tbc_function_compile, for a function of any stage. A vertex or fragment function is joined with its half of the
// rasteriser, set up for triangles and for formats that suit its types.
TBC_API const void *tbc_function_compile_stage(tbc_function *function, const char *target, size_t *size,
                                               tbc_error **err);

typedef enum tbc_stencil_operation {
    TBC_STENCIL_KEEP = 0,
    TBC_STENCIL_ZERO = 1,
    TBC_STENCIL_REPLACE = 2,
    TBC_STENCIL_INCREMENT_CLAMP = 3,
    TBC_STENCIL_DECREMENT_CLAMP = 4,
    TBC_STENCIL_INVERT = 5,
    TBC_STENCIL_INCREMENT_WRAP = 6,
    TBC_STENCIL_DECREMENT_WRAP = 7,
} tbc_stencil_operation;

typedef struct tbc_stencil {
    tbc_compare compare; // The reference against what is stored. Default: always.
    tbc_stencil_operation on_stencil_failure, on_depth_failure, on_pass;
    uint32_t ignored_bits, kept_bits; // The complements of Metal's read and write masks.
} tbc_stencil;

typedef struct tbc_depth_stencil_desc {
    tbc_compare depth_compare; // Default: always.
    bool depth_write;
    tbc_stencil front, back;
    const char *label;
} tbc_depth_stencil_desc;

TBC_API tbc_depth_stencil_state *tbc_depth_stencil_state_create_sized(tbc_device *device,
                                                                      const tbc_depth_stencil_desc *desc,
                                                                      size_t desc_size, tbc_error **err);
static inline tbc_depth_stencil_state *
tbc_depth_stencil_state_create(tbc_device *device, const tbc_depth_stencil_desc *desc, tbc_error **err)
{
    return tbc_depth_stencil_state_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_depth_stencil_state *tbc_depth_stencil_state_retain(tbc_depth_stencil_state *state);
TBC_API void tbc_depth_stencil_state_release(tbc_depth_stencil_state *state);

typedef enum tbc_load_action {
    TBC_LOAD_DEFAULT = 0, // Don't care for a colour; clear for depth and stencil.
    TBC_LOAD_DONT_CARE = 1,
    TBC_LOAD_LOAD = 2,
    TBC_LOAD_CLEAR = 3,
} tbc_load_action;

typedef enum tbc_store_action {
    TBC_STORE_DEFAULT = 0, // Store for a colour; don't care for depth and stencil.
    TBC_STORE_DONT_CARE = 1,
    TBC_STORE_STORE = 2,
} tbc_store_action;

typedef struct tbc_attachment {
    tbc_texture *texture;  // Default: none.
    uint32_t level, slice; // The slice is a layer, a volume's z, or 6 * layer + face.
    tbc_load_action load;
    tbc_store_action store;
    const double *clear; // Four values for a colour, else one. Default: (0, 0, 0, 1), a depth of 1, a stencil of 0.
} tbc_attachment;

typedef struct tbc_render_pass_desc {
    tbc_attachment colors[TBC_COLOR_TARGETS], depth, stencil;
    uint32_t width, height; // Of the part that is drawn and cleared. Default: the smallest of the attachments.
    // An indirect draw of more primitives than this, over all its instances, fails the command buffer. Dispatches are
    // recorded for this many, so a smaller limit is a little faster. Default: 2^24.
    uint64_t max_indirect_primitives;
    const char *label;
} tbc_render_pass_desc;

TBC_API tbc_render_encoder *tbc_render_encoder_begin_sized(tbc_command_buffer *commands,
                                                           const tbc_render_pass_desc *desc, size_t desc_size);
static inline tbc_render_encoder *tbc_render_encoder_begin(tbc_command_buffer *commands,
                                                           const tbc_render_pass_desc *desc)
{
    return tbc_render_encoder_begin_sized(commands, desc, sizeof *desc);
}
TBC_API void tbc_render_encoder_end(tbc_render_encoder *encoder);
TBC_API tbc_render_encoder *tbc_render_encoder_retain(tbc_render_encoder *encoder);
TBC_API void tbc_render_encoder_release(tbc_render_encoder *encoder);
TBC_API tbc_command_buffer *tbc_render_encoder_command_buffer(const tbc_render_encoder *encoder);

// As for a compute encoder. `stage` is TBC_STAGE_VERTEX or TBC_STAGE_FRAGMENT; each has slots of its own.
TBC_API void tbc_render_encoder_set_pipeline(tbc_render_encoder *encoder, tbc_render_pipeline *pipeline);
TBC_API void tbc_render_encoder_set_buffer(tbc_render_encoder *encoder, tbc_stage stage, tbc_buffer *buffer,
                                           size_t offset, uint32_t index);
TBC_API void tbc_render_encoder_set_buffer_offset(tbc_render_encoder *encoder, tbc_stage stage, size_t offset,
                                                  uint32_t index);
TBC_API void tbc_render_encoder_set_bytes(tbc_render_encoder *encoder, tbc_stage stage, const void *bytes,
                                          size_t length, uint32_t index);
TBC_API void tbc_render_encoder_set_texture(tbc_render_encoder *encoder, tbc_stage stage, tbc_texture *texture,
                                            uint32_t index);
TBC_API void tbc_render_encoder_set_sampler(tbc_render_encoder *encoder, tbc_stage stage, tbc_sampler *sampler,
                                            uint32_t index);
TBC_API void tbc_render_encoder_use_buffer(tbc_render_encoder *encoder, tbc_buffer *buffer, uint32_t access);
TBC_API void tbc_render_encoder_use_texture(tbc_render_encoder *encoder, tbc_texture *texture, uint32_t access);
TBC_API void tbc_render_encoder_use_sampler(tbc_render_encoder *encoder, tbc_sampler *sampler);

// In pixels, from the top left. A size or a range of depth may be reversed.
typedef struct tbc_viewport {
    double x, y, width, height, near_depth, far_depth;
} tbc_viewport;

typedef struct tbc_scissor {
    size_t x, y, width, height; // It must lie inside the pass.
} tbc_scissor;

typedef enum tbc_cull_mode {
    TBC_CULL_NONE = 0,
    TBC_CULL_FRONT = 1,
    TBC_CULL_BACK = 2,
} tbc_cull_mode;

typedef enum tbc_winding {
    TBC_WINDING_CLOCKWISE = 0,
    TBC_WINDING_COUNTER_CLOCKWISE = 1,
} tbc_winding;

typedef enum tbc_depth_clip_mode {
    TBC_DEPTH_CLIP = 0,
    TBC_DEPTH_CLAMP = 1,
} tbc_depth_clip_mode;

// A pass starts with its whole area as viewport and scissor, depths from 0 to 1, and zero or NULL for the rest.
TBC_API void tbc_render_encoder_set_viewport(tbc_render_encoder *encoder, tbc_viewport viewport);
TBC_API void tbc_render_encoder_set_scissor(tbc_render_encoder *encoder, tbc_scissor scissor);
TBC_API void tbc_render_encoder_set_cull_mode(tbc_render_encoder *encoder, tbc_cull_mode mode);
TBC_API void tbc_render_encoder_set_front_winding(tbc_render_encoder *encoder, tbc_winding winding);
TBC_API void tbc_render_encoder_set_depth_clip_mode(tbc_render_encoder *encoder, tbc_depth_clip_mode mode);
TBC_API void tbc_render_encoder_set_depth_bias(tbc_render_encoder *encoder, float bias, float slope_scale, float clamp);
TBC_API void tbc_render_encoder_set_depth_stencil_state(tbc_render_encoder *encoder, tbc_depth_stencil_state *state);
TBC_API void tbc_render_encoder_set_stencil_reference(tbc_render_encoder *encoder, uint32_t front, uint32_t back);
TBC_API void tbc_render_encoder_set_blend_color(tbc_render_encoder *encoder, float red, float green, float blue,
                                                float alpha);

typedef enum tbc_primitive {
    TBC_PRIMITIVE_TRIANGLE = 0,
    TBC_PRIMITIVE_TRIANGLE_STRIP = 1,
    TBC_PRIMITIVE_LINE = 2,
    TBC_PRIMITIVE_LINE_STRIP = 3,
    TBC_PRIMITIVE_POINT = 4,
} tbc_primitive;

typedef enum tbc_index_type {
    TBC_INDEX_UINT16 = 0,
    TBC_INDEX_UINT32 = 1,
} tbc_index_type;

// All of Metal's draw calls in one.
typedef struct tbc_draw_desc {
    tbc_primitive primitive;
    size_t start, count;   // Of vertices, or of indices. A count of 0 draws nothing.
    size_t instance_count; // Default: 1, so skip a draw that has none.
    size_t base_instance;
    tbc_buffer *indices; // Default: none. An index of all ones ends the primitive, and the next index starts another.
    size_t index_offset; // A multiple of the index's size.
    tbc_index_type index_type;
    ptrdiff_t base_vertex; // Added to each index.
    // Replaces the starts, counts and bases above with MTLDrawPrimitivesIndirectArguments, or with `indices`
    // MTLDrawIndexedPrimitivesIndirectArguments. The device reads them when the draw runs.
    tbc_buffer *indirect;
    size_t indirect_offset; // A multiple of 4.
} tbc_draw_desc;

TBC_API void tbc_render_encoder_draw_sized(tbc_render_encoder *encoder, const tbc_draw_desc *desc, size_t desc_size);
static inline void tbc_render_encoder_draw(tbc_render_encoder *encoder, const tbc_draw_desc *desc)
{
    tbc_render_encoder_draw_sized(encoder, desc, sizeof *desc);
}

#endif
