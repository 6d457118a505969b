// Depth and stencil states.
#include "render/encoder.h"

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

static void destroy(void *object)
{
    tbc_release(((tbc_depth_stencil_state *)object)->device);
}

tbc_depth_stencil_state *tbc_depth_stencil_state_create_sized(tbc_device *device, const tbc_depth_stencil_desc *given,
                                                              size_t given_size, tbc_error **err)
{
    tbc_depth_stencil_desc desc;
    if (!tbc_require(device, "the state's device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_depth_stencil_state *state = tbc_object_create(sizeof *state, desc.label, destroy, err);
    if (!state)
        return NULL;
    state->device = tbc_retain(device);
    state->writes_depth = desc.depth_write;
    return tbc_object_finish(state, read_compare(desc.depth_compare, &state->depth_passes, err) &&
                                        read_face(&desc.back, &state->faces[0], err) &&
                                        read_face(&desc.front, &state->faces[1], err));
}

TBC_DEFINE_REFERENCES(tbc_depth_stencil_state)
