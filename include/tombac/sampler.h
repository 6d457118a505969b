// Samplers. They never change, so any thread may use one.
#ifndef TOMBAC_SAMPLER_H
#define TOMBAC_SAMPLER_H

#include "device.h"

typedef struct tbc_sampler tbc_sampler;

typedef enum tbc_filter {
    TBC_FILTER_NEAREST = 0,
    TBC_FILTER_LINEAR = 1,
} tbc_filter;

typedef enum tbc_mip_filter {
    TBC_MIP_FILTER_NONE = 0,
    TBC_MIP_FILTER_NEAREST = 1,
    TBC_MIP_FILTER_LINEAR = 2,
} tbc_mip_filter;

typedef enum tbc_address_mode {
    TBC_ADDRESS_CLAMP_TO_EDGE = 0,
    TBC_ADDRESS_MIRROR_CLAMP_TO_EDGE = 1,
    TBC_ADDRESS_REPEAT = 2,
    TBC_ADDRESS_MIRRORED_REPEAT = 3,
    TBC_ADDRESS_CLAMP_TO_ZERO = 4,
    TBC_ADDRESS_CLAMP_TO_BORDER = 5,
} tbc_address_mode;

typedef enum tbc_border_color {
    TBC_BORDER_TRANSPARENT_BLACK = 0,
    TBC_BORDER_OPAQUE_BLACK = 1,
    TBC_BORDER_OPAQUE_WHITE = 2,
} tbc_border_color;

// One more than MTLCompareFunction, so that zero can be each descriptor's own default.
typedef enum tbc_compare {
    TBC_COMPARE_DEFAULT = 0,
    TBC_COMPARE_NEVER = 1,
    TBC_COMPARE_LESS = 2,
    TBC_COMPARE_EQUAL = 3,
    TBC_COMPARE_LESS_EQUAL = 4,
    TBC_COMPARE_GREATER = 5,
    TBC_COMPARE_NOT_EQUAL = 6,
    TBC_COMPARE_GREATER_EQUAL = 7,
    TBC_COMPARE_ALWAYS = 8,
} tbc_compare;

typedef struct tbc_sampler_desc {
    tbc_filter min_filter, mag_filter;
    tbc_mip_filter mip_filter;
    tbc_address_mode address_s, address_t, address_r;
    tbc_border_color border_color;
    tbc_compare compare;     // Default: never.
    uint32_t max_anisotropy; // 1 to 16. Default: 1.
    bool pixel_coordinates;  // Needs clamping address modes, equal filters and no mip filter.
    bool has_lod_max;        // Otherwise `lod_max` is ignored, and there is no upper clamp.
    float lod_min, lod_max;
    const char *label;
} tbc_sampler_desc;

TBC_API tbc_sampler *tbc_sampler_create_sized(tbc_device *device, const tbc_sampler_desc *desc, size_t desc_size,
                                              tbc_error **err);
static inline tbc_sampler *tbc_sampler_create(tbc_device *device, const tbc_sampler_desc *desc, tbc_error **err)
{
    return tbc_sampler_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_sampler *tbc_sampler_retain(tbc_sampler *sampler);
TBC_API void tbc_sampler_release(tbc_sampler *sampler);

TBC_API uint64_t tbc_sampler_resource_id(const tbc_sampler *sampler); // What an argument buffer holds for it.

#endif
