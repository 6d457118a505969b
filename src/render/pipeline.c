// Render pipelines, and depth and stencil states.
#include "render/encoder.h"

static void destroy(void *object)
{
    tbc_render_pipeline *pipeline = object;
    for (int corners = 0; corners < TBC_MOST_CORNERS; corners++) {
        tbc_release(pipeline->kernels[corners][0]);
        tbc_release(pipeline->kernels[corners][1]);
    }
    tbc_program_free(&pipeline->program);
    tbc_release(pipeline->program.desc.vertex_function);
    tbc_release(pipeline->program.desc.fragment_function);
    pthread_mutex_destroy(&pipeline->lock);
    tbc_release(pipeline->device);
}

// Leaves a reference, or NULL, in `function`.
static bool take_function(const tbc_render_pipeline_desc *desc, tbc_stage stage, tbc_function **function,
                          tbc_error **err)
{
    bool is_vertex = stage == TBC_STAGE_VERTEX;
    const char *name = is_vertex ? desc->vertex_name : desc->fragment_name;
    *function = tbc_retain(is_vertex ? desc->vertex_function : desc->fragment_function);
    if (!*function && !name)
        return !is_vertex || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "a render pipeline needs a vertex function");
    if (!*function)
        *function = tbc_function_create(desc->library, name, desc->constants, err);
    return *function && ((*function)->reflection->stage == stage ||
                         tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is not a %s function",
                                  (*function)->object.label, is_vertex ? "vertex" : "fragment"));
}

tbc_render_pipeline *tbc_render_pipeline_create_sized(tbc_device *device, const tbc_render_pipeline_desc *given,
                                                      size_t given_size, tbc_error **err)
{
    tbc_render_pipeline_desc desc;
    if (!tbc_require(device, "the pipeline's device", err) ||
        !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_function *vertex = NULL, *fragment = NULL;
    tbc_render_pipeline *pipeline = NULL;
    if (desc.sample_count > 1)
        tbc_fail(err, TBC_ERROR_UNSUPPORTED, "multisampling is not supported: sample_count is %u, and must be 1",
                 desc.sample_count);
    else if (take_function(&desc, TBC_STAGE_VERTEX, &vertex, err) &&
             take_function(&desc, TBC_STAGE_FRAGMENT, &fragment, err))
        pipeline = tbc_object_create(
            sizeof *pipeline, desc.label ? desc.label : tbc_function_name(fragment ? fragment : vertex), destroy, err);
    if (!pipeline) {
        tbc_release(vertex);
        tbc_release(fragment);
        return NULL;
    }
    pthread_mutex_init(&pipeline->lock, NULL);
    pipeline->device = tbc_retain(device);
    desc.vertex_function = vertex;
    desc.fragment_function = fragment;
    pipeline->program.desc = desc;
    return tbc_object_finish(pipeline, tbc_program_link(&pipeline->program, err));
}

TBC_DEFINE_REFERENCES(tbc_render_pipeline)

tbc_device *tbc_render_pipeline_device(const tbc_render_pipeline *pipeline)
{
    return pipeline ? pipeline->device : NULL;
}

tbc_function *tbc_render_pipeline_function(const tbc_render_pipeline *pipeline, tbc_stage stage)
{
    if (!pipeline || (stage != TBC_STAGE_VERTEX && stage != TBC_STAGE_FRAGMENT))
        return NULL;
    return stage == TBC_STAGE_VERTEX ? pipeline->program.desc.vertex_function
                                     : pipeline->program.desc.fragment_function;
}

tbc_compute_pipeline *tbc_render_pipeline_kernel(tbc_render_pipeline *pipeline, tbc_stage stage, uint32_t corners,
                                                 tbc_error **err)
{
    tbc_compute_pipeline **kept = &pipeline->kernels[corners - 1][stage == TBC_STAGE_FRAGMENT];
    pthread_mutex_lock(&pipeline->lock);
    if (!*kept) {
        const tbc_compute_pipeline_desc desc = {.function = tbc_program_kernel(&pipeline->program, stage, corners, err),
                                                .label = stage == TBC_STAGE_FRAGMENT ? pipeline->object.label : NULL};
        *kept = desc.function ? tbc_compute_pipeline_create(pipeline->device, &desc, err) : NULL;
        tbc_release(desc.function);
    }
    tbc_compute_pipeline *kernel = *kept;
    pthread_mutex_unlock(&pipeline->lock);
    return kernel;
}

// The comparisons are numbered so that one less is their TBC_PASS bits.
static bool read_compare(tbc_compare compare, uint32_t *passes, tbc_error **err)
{
    *passes = (compare ? compare : TBC_COMPARE_ALWAYS) - 1;
    return tbc_check_enum("a comparison", compare, TBC_COMPARE_ALWAYS, err);
}

static bool read_face(const tbc_stencil *given, tbc_stencil_face *face, tbc_error **err)
{
    *face = (tbc_stencil_face){.on_stencil_failure = given->on_stencil_failure,
                               .on_depth_failure = given->on_depth_failure,
                               .on_pass = given->on_pass,
                               .read_mask = ~given->ignored_bits & UINT8_MAX,
                               .write_mask = ~given->kept_bits & UINT8_MAX};
    return read_compare(given->compare, &face->passes, err) &&
           tbc_check_enum("on_stencil_failure", face->on_stencil_failure, TBC_STENCIL_DECREMENT_WRAP, err) &&
           tbc_check_enum("on_depth_failure", face->on_depth_failure, TBC_STENCIL_DECREMENT_WRAP, err) &&
           tbc_check_enum("on_pass", face->on_pass, TBC_STENCIL_DECREMENT_WRAP, err);
}

static void destroy_state(void *object)
{
    tbc_release(((tbc_depth_stencil_state *)object)->device);
}

tbc_depth_stencil_state *tbc_depth_stencil_state_create_sized(tbc_device *device, const tbc_depth_stencil_desc *given,
                                                              size_t given_size, tbc_error **err)
{
    tbc_depth_stencil_desc desc;
    if (!tbc_require(device, "the state's device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_depth_stencil_state *state = tbc_object_create(sizeof *state, desc.label, destroy_state, err);
    if (!state)
        return NULL;
    state->device = tbc_retain(device);
    state->writes_depth = desc.depth_write;
    return tbc_object_finish(state, read_compare(desc.depth_compare, &state->depth_passes, err) &&
                                        read_face(&desc.back, &state->faces[0], err) &&
                                        read_face(&desc.front, &state->faces[1], err));
}

TBC_DEFINE_REFERENCES(tbc_depth_stencil_state)
