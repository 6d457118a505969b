// Render pipelines.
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
