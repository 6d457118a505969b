#include <float.h>

#include "base/numbers.h"
#include "runtime/backend.h"
#include "runtime/object.h"

enum { MAX_ANISOTROPY = 16 };

static void destroy(void *object)
{
    tbc_sampler *sampler = object;
    if (sampler->record_address && sampler->device->backend->sampler_destroy)
        sampler->device->backend->sampler_destroy(sampler);
    tbc_release(sampler->device);
}

static bool clamps(tbc_address_mode mode)
{
    return mode == TBC_ADDRESS_CLAMP_TO_EDGE || mode == TBC_ADDRESS_CLAMP_TO_ZERO ||
           mode == TBC_ADDRESS_CLAMP_TO_BORDER;
}

static bool pack_state(tbc_sampler *sampler, const tbc_sampler_desc *desc, tbc_error **err)
{
    const struct {
        const char *name;
        uint32_t value, largest, lowest_stored, shift;
    } fields[] = {
        {"address_s", desc->address_s, TBC_ADDRESS_CLAMP_TO_BORDER, 0, TBC_SAMPLER_ADDRESS_S},
        {"address_t", desc->address_t, TBC_ADDRESS_CLAMP_TO_BORDER, 0, TBC_SAMPLER_ADDRESS_T},
        {"address_r", desc->address_r, TBC_ADDRESS_CLAMP_TO_BORDER, 0, TBC_SAMPLER_ADDRESS_R},
        {"mag_filter", desc->mag_filter, TBC_FILTER_LINEAR, 0, TBC_SAMPLER_MAG_LINEAR},
        {"min_filter", desc->min_filter, TBC_FILTER_LINEAR, 0, TBC_SAMPLER_MIN_LINEAR},
        {"mip_filter", desc->mip_filter, TBC_MIP_FILTER_LINEAR, 0, TBC_SAMPLER_MIP_FILTER},
        {"pixel_coordinates", desc->pixel_coordinates, 1, 0, TBC_SAMPLER_PIXEL_COORDINATES},
        {"compare", desc->compare, TBC_COMPARE_ALWAYS, TBC_COMPARE_NEVER, TBC_SAMPLER_COMPARE},
        {"border_color", desc->border_color, TBC_BORDER_OPAQUE_WHITE, 0, TBC_SAMPLER_BORDER},
        {"max_anisotropy", desc->max_anisotropy, MAX_ANISOTROPY, 1, TBC_SAMPLER_ANISOTROPY},
    };
    for (size_t i = 0; i < TBC_COUNT(fields); i++) {
        if (fields[i].value > fields[i].largest)
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s has %s %u, but the largest is %u",
                            tbc_object_title("sampler", sampler).text, fields[i].name, fields[i].value,
                            fields[i].largest);
        if (fields[i].value)
            sampler->record.state |= (fields[i].value - fields[i].lowest_stored) << fields[i].shift;
    }
    return true;
}

static bool fill_record(tbc_sampler *sampler, const tbc_sampler_desc *desc, tbc_error **err)
{
    tbc_sampler_record *record = &sampler->record;
    record->lod_min = desc->lod_min;
    record->lod_max = desc->has_lod_max ? desc->lod_max : FLT_MAX;
    if (!(record->lod_min <= record->lod_max))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s has lod_min %g, which is not below its lod_max %g",
                        tbc_object_title("sampler", sampler).text, record->lod_min, record->lod_max);
    if (desc->pixel_coordinates && (!clamps(desc->address_s) || !clamps(desc->address_t) || !clamps(desc->address_r) ||
                                    desc->min_filter != desc->mag_filter || desc->mip_filter))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "%s uses pixel coordinates, which need clamping address modes, equal min and mag filters and "
                        "no mip filter",
                        tbc_object_title("sampler", sampler).text);
    return pack_state(sampler, desc, err);
}

tbc_sampler *tbc_sampler_create_sized(tbc_device *device, const tbc_sampler_desc *given, size_t given_size,
                                      tbc_error **err)
{
    tbc_sampler_desc desc;
    if (!tbc_require(device, "the sampler's device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_sampler *sampler = tbc_object_create(sizeof *sampler, desc.label, destroy, err);
    if (!sampler)
        return NULL;
    sampler->device = tbc_retain(device);
    return tbc_object_finish(sampler,
                             fill_record(sampler, &desc, err) && device->backend->sampler_create(sampler, err));
}

TBC_DEFINE_REFERENCES(tbc_sampler)

uint64_t tbc_sampler_resource_id(const tbc_sampler *sampler)
{
    return sampler ? sampler->record_address : 0;
}
