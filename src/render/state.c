// What the kernels need to know of an encoder's viewport, scissor, and depth and stencil state.
#include "base/numbers.h"
#include "render/encoder.h"

enum { SUBPIXELS = 256 };

// The first pixel whose centre is not before `edge`, kept from `low` to `high`.
static int32_t first_pixel_from(double edge, size_t low, size_t high)
{
    double place = TBC_MAX((double)low, TBC_MIN(edge - 0.5, (double)high));
    return (int32_t)place + ((int32_t)place < place);
}

static void place_viewport(const tbc_render_encoder *encoder, tbc_raster_state *state)
{
    const tbc_viewport *view = &encoder->viewport;
    const tbc_scissor *scissor = &encoder->scissor;
    const double starts[] = {view->x, view->y}, sizes[] = {view->width, view->height};
    const size_t lows[] = {scissor->x, scissor->y},
                 highs[] = {scissor->x + scissor->width, scissor->y + scissor->height};
    for (int axis = 0; axis < 2; axis++) {
        double start = starts[axis], end = start + sizes[axis];
        state->centre[axis] = (int32_t)(axis ? encoder->height : encoder->width) / 2;
        state->scale[axis] = (float)((axis ? -0.5 : 0.5) * SUBPIXELS * sizes[axis]);
        state->offset[axis] = (float)(SUBPIXELS * ((start + end) / 2 - state->centre[axis]));
        state->low[axis] = first_pixel_from(TBC_MIN(start, end), lows[axis], highs[axis]);
        state->high[axis] = first_pixel_from(TBC_MAX(start, end), lows[axis], highs[axis]) - 1;
    }
    state->near_depth = (float)view->near_depth;
    state->far_depth = (float)view->far_depth;
}

static void set_tests(const tbc_render_encoder *encoder, tbc_raster_state *state)
{
    const tbc_depth_stencil_state *given = encoder->depth_stencil;
    const uint32_t always = TBC_PASS_LESS | TBC_PASS_EQUAL | TBC_PASS_GREATER;
    state->depth_passes = given ? given->depth_passes : always;
    state->writes_depth = given && given->writes_depth;
    for (int i = 0; i < 2; i++) {
        state->faces[i] = given ? given->faces[i] : (tbc_stencil_face){.passes = always};
        state->faces[i].reference = encoder->stencil_references[i];
    }
}

void tbc_complete_raster_state(tbc_render_encoder *encoder)
{
    place_viewport(encoder, &encoder->state);
    set_tests(encoder, &encoder->state);
}
