// The rasteriser's kernels for one program: macros that describe it, the Metal files, and then the user's function.
#include <string.h>

#include "base/numbers.h"
#include "format/reflection.h"
#include "render/program.h"
#include "runtime/embed.h"
#include "runtime/library.h"

TBC_EMBED(tbc_render_parameters, "render/parameters.h");
TBC_EMBED(tbc_render_common, "render/common.metal");
TBC_EMBED(tbc_render_geometry, "render/geometry.metal");
TBC_EMBED(tbc_render_setup, "render/setup.metal");
TBC_EMBED(tbc_render_targets, "render/targets.metal");
TBC_EMBED(tbc_render_tiles, "render/tiles.metal");
TBC_EMBED(tbc_render_workshop, "render/workshop.metal");

enum { POINT_BYTES = 36, SHAPE_BYTES = 124, RECORD_ALIGNMENT = 16 }; // A record, less its varyings.

uint32_t tbc_program_record_bytes(const tbc_program *program, uint32_t corners)
{
    uint32_t words = TBC_MAX(corners * program->smooth_count + program->flat_count, 1);
    return (uint32_t)tbc_round_up((corners == 1 ? POINT_BYTES : SHAPE_BYTES) + 4 * words, RECORD_ALIGNMENT);
}

static void define(tbc_text *source, const char *name, uint32_t value)
{
    tbc_text_format(source, "\n#define %s %u", name, value);
}

static void add_file(tbc_text *source, const char *name, const char *text)
{
    tbc_text_format(source, "\n#line 1 \"%s\"\n%s", name, text);
}

static void describe_attribute(tbc_text *source, const tbc_program *program, uint32_t number)
{
    const tbc_vertex_attribute *format = &program->desc.attributes[number];
    const tbc_vertex_layout *layout = &program->desc.layouts[format->buffer_index];
    bool is_signed = format->scalar == TBC_SCALAR_CHAR || format->scalar == TBC_SCALAR_SHORT;
    uint32_t scale = format->normalized ? UINT32_MAX >> (32 - 8 * tbc_scalar_size(format->scalar) + is_signed) : 0;
    tbc_text_format(source, " X(%u, %u, %uu, %uu, %u, %uu, %s, %s, %u, %uu, %u)", number, format->buffer_index,
                    format->offset, layout->stride, layout->step_function, layout->step_rate,
                    tbc_scalar_name(format->scalar), program->float_attributes >> number & 1 ? "float" : "uint",
                    format->components, scale, format->packing);
}

static void describe_setup(tbc_text *source, const tbc_program *program)
{
    define(source, "RASTERISES", !program->desc.rasterization_disabled);
    tbc_text_add(source, "\n#define VERTEX_BUFFERS(X)");
    for (uint32_t i = 0; i < TBC_BUFFER_SLOTS; i++)
        if (program->vertex_buffers >> i & 1)
            tbc_text_format(source, " X(%u)", i);
    tbc_text_add(source, "\n#define ATTRIBUTES(X)");
    for (uint32_t i = 0; i < TBC_VERTEX_ATTRIBUTES; i++)
        if (program->attributes >> i & 1)
            describe_attribute(source, program, i);
}

static void describe_blending(tbc_text *source, const tbc_color_target *target)
{
    uint32_t encoding = TBC_LAYOUT_ENCODING(tbc_pixel_format_layout(target->format));
    int lowest = encoding == TBC_ENCODING_FLOAT ? 1 : encoding == TBC_ENCODING_SNORM ? -1 : 0;
    tbc_text_format(source, ", %u, ", target->kept_channels);
    if (target->blending)
        tbc_text_format(source, "blending<%d, %u, %u, %u, %u, %u, %u>", lowest, target->rgb.source,
                        target->rgb.destination, target->rgb.operation, target->alpha.source, target->alpha.destination,
                        target->alpha.operation);
    else
        tbc_text_add(source, "void");
}

static void describe_targets(tbc_text *source, const tbc_program *program, bool written)
{
    tbc_text_format(source, "\n#define %s_TARGETS(X)", written ? "WRITTEN" : "READ");
    for (uint32_t i = 0; i < TBC_COLOR_TARGETS; i++) {
        const tbc_color_target *target = &program->desc.colors[i];
        if (!((written ? program->colors_written : program->colors_read) >> i & 1) ||
            (written && target->kept_channels == TBC_CHANNEL_ALL))
            continue;
        tbc_text_format(source, " X(%u, %s, %u", i,
                        tbc_pixel_format_get_info(target->format)->shaded == TBC_SCALAR_FLOAT ? "float" : "uint",
                        tbc_pixel_format_layout(target->format));
        if (written)
            describe_blending(source, target);
        tbc_text_add(source, ")");
    }
}

// The tests come first if the function asks, or if nothing could tell. A function that can only drop its fragment is
// still spared the hidden ones, unless they would change the stencil.
static void describe_tiles(tbc_text *source, const tbc_program *program)
{
    const tbc_function *function = program->desc.fragment_function;
    tbc_kernel_traits traits = function ? function->traits : (tbc_kernel_traits){0};
    bool must_run = traits.stores || traits.logs || program->writes_depth || program->writes_stencil;
    bool is_asked = function && tbc_member_attribute(function->reflection->result, "early_fragment_tests");
    define(source, "TESTS_EARLY", is_asked || !(must_run || traits.discards || program->writes_sample_mask));
    define(source, "MAY_SKIP_HIDDEN", !must_run && !program->desc.stencil_format);
    define(source, "HAS_FRAGMENT_FUNCTION", function != NULL);
    define(source, "NEEDS_HELPERS", traits.derives || traits.sees_lanes);
    define(source, "WRITES_DEPTH", program->writes_depth);
    define(source, "WRITES_STENCIL", program->writes_stencil);
    define(source, "STENCIL_BYTES", tbc_format_bytes(program->desc.stencil_format));
    define(source, "CLIP_DISTANCES", program->clip_distances);
    define(source, "PERSPECTIVE_VARYINGS", program->perspective_count);
    describe_targets(source, program, false);
    describe_targets(source, program, true);
}

// Frees the source. Edges are watertight only if arithmetic is done as written.
static tbc_library *compile(tbc_text *source, tbc_error **err)
{
    const tbc_library_desc desc = {.source = source->data, .source_name = "<rasteriser>", .math_mode = TBC_MATH_SAFE};
    tbc_library *library = !source->failed || tbc_fail_memory(err) ? tbc_library_create(&desc, err) : NULL;
    tbc_text_free(source);
    return library;
}

tbc_library *tbc_workshop_library(tbc_error **err)
{
    tbc_text source = {0};
    add_file(&source, "parameters.h", tbc_render_parameters);
    add_file(&source, "workshop.metal", tbc_render_workshop);
    return compile(&source, err);
}

// The kernel's own buffers move past the user's slots, and its vertex buffers to the ones that they stand for.
static void move_slots(const tbc_function *function, size_t own_count, uint32_t vertex_buffers)
{
    tbc_argument *const *arguments = (tbc_argument *const *)function->reflection->arguments;
    uint32_t i = 0;
    for (; i < own_count - (size_t)__builtin_popcount(vertex_buffers); i++)
        arguments[i]->index = TBC_BUFFER_SLOTS + i;
    for (uint32_t left = vertex_buffers; left; left &= left - 1)
        arguments[i++]->index = (uint32_t)__builtin_ctz(left);
}

tbc_function *tbc_program_kernel(const tbc_program *program, tbc_stage stage, uint32_t corners, tbc_error **err)
{
    bool is_setup = stage == TBC_STAGE_VERTEX;
    tbc_text source = {0};
    define(&source, "CORNERS", corners);
    define(&source, "SMOOTH_VARYINGS", program->smooth_count);
    define(&source, "FLAT_VARYINGS", program->flat_count);
    define(&source, "RECORD_BYTES", tbc_program_record_bytes(program, corners));
    define(&source, "DEPTH_BYTES", tbc_format_bytes(program->desc.depth_format));
    (is_setup ? describe_setup : describe_tiles)(&source, program);
    add_file(&source, "parameters.h", tbc_render_parameters);
    add_file(&source, "common.metal", tbc_render_common);
    add_file(&source, is_setup ? "geometry.metal" : "targets.metal",
             is_setup ? tbc_render_geometry : tbc_render_targets);
    add_file(&source, is_setup ? "setup.metal" : "tiles.metal", is_setup ? tbc_render_setup : tbc_render_tiles);
    tbc_library *library = compile(&source, err);
    tbc_function *kernel = library ? tbc_function_create(library, is_setup ? "set_up" : "draw_tiles", NULL, err) : NULL;
    tbc_release(library);
    if (!kernel)
        return NULL;
    tbc_function *inner = is_setup ? program->desc.vertex_function : program->desc.fragment_function;
    tbc_function *joined =
        inner ? tbc_function_join(kernel, inner, is_setup ? program->vertex_links : program->fragment_links, err)
              : tbc_retain(kernel);
    if (joined)
        move_slots(joined, kernel->reflection->argument_count, is_setup ? program->vertex_buffers : 0);
    tbc_release(kernel);
    return joined;
}

const void *tbc_function_compile_stage(tbc_function *function, const char *target, size_t *size, tbc_error **err)
{
    tbc_stage stage = function ? function->reflection->stage : TBC_STAGE_KERNEL;
    if (stage == TBC_STAGE_KERNEL)
        return tbc_function_compile(function, target, size, err);
    tbc_program program = {.stands_alone = true};
    *(stage == TBC_STAGE_VERTEX ? &program.desc.vertex_function : &program.desc.fragment_function) = function;
    tbc_function *kernel = tbc_program_link(&program, err) ? tbc_program_kernel(&program, stage, 3, err) : NULL;
    const void *code = kernel ? tbc_function_compile_for(function, kernel, target, size, err) : NULL;
    tbc_release(kernel);
    tbc_program_free(&program);
    return code;
}
