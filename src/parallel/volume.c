// Spheres and boxes, and the simple dispatch around one.
#include <math.h>

#include "parallel/steps.h"

bool tbc_volume_check(tbc_command_buffer *commands, const char *caller, const tbc_volume *v)
{
    bool sound = isfinite(v->radius) && v->radius >= 0;
    for (int axis = 0; axis < 3; axis++)
        sound &= isfinite(v->centre[axis]) && isfinite(v->half_size[axis]) && v->half_size[axis] >= 0;
    if (!sound)
        tbc_commands_fail(commands, TBC_ERROR_INVALID_ARGUMENT,
                          "%s: the volume has centre (%g, %g, %g), half size (%g, %g, %g) and radius %g, but all must "
                          "be finite, and no size negative",
                          caller, v->centre[0], v->centre[1], v->centre[2], v->half_size[0], v->half_size[1],
                          v->half_size[2], v->radius);
    return sound;
}

void tbc_compute_encoder_dispatch_around(tbc_compute_encoder *encoder, tbc_volume volume, tbc_size grid,
                                         tbc_size group_size, uint32_t index)
{
    tbc_command_buffer *commands = tbc_compute_encoder_command_buffer(encoder);
    if (!commands || !tbc_volume_check(commands, __func__, &volume))
        return;
    const size_t ends[] = {grid.width, grid.height, grid.depth};
    const size_t steps[] = {group_size.width, group_size.height, group_size.depth};
    uint32_t origin[4] = {0};
    size_t threads[3];
    for (int axis = 0; axis < 3; axis++) {
        if (!steps[axis] || ends[axis] > UINT32_MAX) {
            tbc_commands_fail(
                commands, TBC_ERROR_INVALID_ARGUMENT,
                "%s: in %c the grid has %zu threads and a threadgroup %zu; the first must fit 32 bits, and "
                "the second must not be 0",
                __func__, "xyz"[axis], ends[axis], steps[axis]);
            return;
        }
        const double reach = (double)volume.half_size[axis] + volume.radius, step = (double)steps[axis];
        const double low = fmin(fmax(floor((volume.centre[axis] - reach) / step) * step, 0), (double)ends[axis]);
        const double high = fmin((floor((volume.centre[axis] + reach) / step) + 1) * step, (double)ends[axis]);
        origin[axis] = (uint32_t)low;
        threads[axis] = volume.centre[axis] - reach < (double)ends[axis] ? (size_t)fmax(high - low, 0) : 0;
    }
    tbc_compute_encoder_set_bytes(encoder, origin, sizeof origin, index);
    tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){threads[0], threads[1], threads[2]}, group_size);
}
